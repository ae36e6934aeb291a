"""From scikit-learn to ONNX, with proof that nothing changed on the way."""

import warnings

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from firmware_bridge.errors import UserError
from models.judging.scorer import Scorer
from models.training.classifiers import Classifier
from models.training.samples import Samples, Values

# skl2onnx 1.21 imports a module of which scikit-learn 1.10 warns, and no user can do anything about that.
with warnings.catch_warnings(action="ignore", category=UserWarning):
    from skl2onnx import to_onnx

_TOLERANCE = 1e-3


def export(classifier: Classifier, samples: Samples, threshold: float) -> bytes:
    """Refuses unless onnxruntime gives every sample the same score and verdict as scikit-learn."""
    inputs = classifier.inputs(samples)
    model = _converted(classifier, inputs)
    ours, theirs = Scorer(model).scores(inputs), classifier.scores(samples)
    differing = (np.abs(ours - theirs) > _TOLERANCE) | ((ours > threshold) != (theirs > threshold))
    if differing.any():
        other = "rf" if classifier.method.model == "knn" else "knn"
        raise UserError(
            f"onnxruntime and scikit-learn score {differing.sum()} of {len(inputs)} scans differently, "
            f"so no bundle was made. Try --model {other}."
        )
    return model


def _converted(classifier: Classifier, inputs: Values) -> bytes:
    if classifier.method.model == "rf":
        model = to_onnx(classifier.estimator, inputs[:1].astype(np.float32), options={"zipmap": False})
    else:
        # cdist is many times faster than the default, but finds the same neighbours only in double precision.
        options = {KNeighborsClassifier: {"zipmap": False, "optim": "cdist"}}
        model = to_onnx(classifier.estimator, inputs[:1], options=options)
    return bytes(model.SerializeToString())
