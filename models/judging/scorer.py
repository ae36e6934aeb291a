"""The classifier, run by onnxruntime."""

import os

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray

from firmware_bridge.reasons import Reason, Refusal


class Scorer:
    """Thread-safe. The model's label is ignored, since ties fall otherwise than in scikit-learn."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # idle workers spin
        options.log_severity_level = 4  # its errors are raised, and need not also break the JSON log
        # Weights in other files would escape the signature, so they are sought where no file can be.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
        (self._input,) = self._session.get_inputs()
        self._type = np.float64 if self._input.type == "tensor(double)" else np.float32

    def scores(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """From 0 (bad) to 1 (good), one for each row."""
        rows: NDArray[np.floating] = np.asarray(inputs, self._type)
        if not np.isfinite(rows).all():  # a kNN would answer with full confidence
            raise Refusal(Reason.MODEL_FAULT, "A feature is not a finite number")
        scores = self._session.run(["probabilities"], {self._input.name: rows})[0][:, 1].astype(float)
        if not (np.abs(scores - 0.5) <= 0.5 + 1e-5).all():
            raise Refusal(Reason.MODEL_FAULT, "The model's score is not between 0 and 1")
        return np.asarray(np.clip(scores, 0, 1).round(6))  # float32 would lift a tie above its threshold
