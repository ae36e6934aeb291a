"""How well predicted baskets match real ones. Both have a row for each log and a column for each product."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from models.sawlog.scans import Floats

_EPSILON = 1e-12


def rmse(predicted: Floats, real: Floats) -> float:
    """Squared errors are summed over the products, and averaged over the logs."""
    return float(np.sqrt(np.square(predicted - real).sum(axis=1).mean()))


def prediction_production(predicted: Floats, real: Floats) -> float:
    """From 0 to 1. Products that are neither predicted nor produced are left out of a log's score."""
    products = ((predicted > 0) | (real > 0)).sum(axis=1)
    prediction = np.minimum(1, predicted / np.maximum(real, _EPSILON)).sum(axis=1)
    production = np.minimum(1, real / np.maximum(predicted, _EPSILON)).sum(axis=1)
    return _mean_share(prediction * production, np.square(products, dtype=np.float64))


def basket_f1(predicted: Floats, real: Floats) -> float:
    """From 0 to 1: 2 TP / (2 TP + FP + FN), whose divisor is all pieces predicted plus all produced."""
    return _mean_share(2 * np.minimum(predicted, real).sum(axis=1), (predicted + real).sum(axis=1))


def _mean_share(parts: Floats, wholes: Floats) -> float:
    """A log that gave nothing, and was predicted to, scores 1."""
    return float(np.divide(parts, wholes, out=np.ones(len(parts)), where=wholes > 0).mean())


SCORES = {"rmse": rmse, "prediction_production": prediction_production, "f1": basket_f1}


@dataclass(frozen=True)
class TTest:
    t: float
    p: float


def corrected_t_test(first: Floats, second: Floats, train_logs: int, test_logs: int) -> TTest | None:
    """Nadeau and Bengio's two-sided test on scores from the same splits. None if the gap never varies."""
    differences = first - second
    splits = len(differences)
    variance = (1 / splits + test_logs / train_logs) * differences.var(ddof=1)
    if not variance:
        return None
    t = float(differences.mean() / np.sqrt(variance))
    return TTest(t, float(2 * stdtr(splits - 1, -abs(t))))
