"""The model that a planner fits once and predicts with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from firmware_bridge.files import printable
from models.sawlog import esf
from models.sawlog.baskets import KnownLogs
from models.sawlog.dimensions import Dimensions
from models.sawlog.forest import Forest
from models.sawlog.methods import Learner, Method, features, neighbours
from models.sawlog.scans import Floats, Tell, counted
from models.sawlog.shapes import Shapes, read_scans, with_dimensions
from models.sawlog.trials import FOLDS, Validation, choose, describe, trial_of, validate_all

NEAREST_SHOWN = 3  # a prediction holds at least so many, and with kNN all k
# However few or alike the known logs are, `unlike_above` stays above the sampling noise between two scans
# of one log, and below the dissimilarity of a log to itself in another unit.
_UNLIKE_BOUNDS = (0.05, 0.3)


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]
    products: tuple[str, ...]
    baskets: Floats
    shapes: Shapes
    ranges: esf.Ranges
    k: int
    unlike_above: float  # a log is flagged if its dissimilarity to every known log is greater
    forest: Forest | None = None  # without one, it is kNN


@dataclass(frozen=True)
class Prediction:
    scan: Path
    basket: Floats
    nearest: tuple[tuple[str, float], ...]  # known logs and their dissimilarities, the nearest first
    unlike: bool
    dimensions: Dimensions | None
    unseen_points: int


def fit(
    known: KnownLogs, methods: Sequence[Method], tell: Tell
) -> tuple[Model, Method, dict[Method, Validation]]:
    """The model, its method, and how each method did in cross-validation."""
    known.require(FOLDS)
    shapes, ranges, methods = describe(known, methods, tell)
    baskets = known.baskets
    validations = validate_all({method: trial_of(method, shapes, baskets) for method in methods}, baskets)
    method = choose(validations)
    shapes, k = method.description.part_of(shapes), validations[method].k
    forest = Forest.grow(features(shapes, shapes), baskets, k) if method.learner is Learner.FOREST else None
    names = tuple(printable(scan.name) for scan in known.scans)
    model = Model(names, known.products, baskets, shapes, ranges, k, _unlike_above(shapes), forest)
    return model, method, validations


def predict(model: Model, scans: Sequence[Path], tell: Tell) -> list[Prediction]:
    known = model.shapes
    has_esf = known.histograms is not None
    readings = read_scans(scans, tell, model.ranges if has_esf else None)
    shapes = Shapes(np.array([each.histograms for each in readings]) if has_esf else None)
    if known.dimensions is not None:
        shapes = with_dimensions(shapes, readings)
    elif problems := [each.problem for each in readings if each.problem]:
        tell(f"No dimensions are given for {counted(len(problems), 'log')}. {problems[0]}")
    near = neighbours(shapes, known)
    if model.forest:
        baskets = model.forest.predict(features(shapes, known), features(known, known), model.baskets)
    else:
        baskets = near.mean_basket(model.baskets, model.k)
    shown = max(0 if model.forest else model.k, NEAREST_SHOWN)
    predictions = []
    for each, basket, logs, gaps in zip(readings, baskets, near.logs, near.dissimilarities, strict=True):
        nearest = tuple((model.names[log], float(gap)) for log, gap in zip(logs[:shown], gaps, strict=False))
        unlike = bool(gaps[0] > model.unlike_above)
        predictions.append(Prediction(each.scan, basket, nearest, unlike, each.dimensions, each.unseen))
    return predictions


def _unlike_above(known: Shapes) -> float:
    """Twice the gap within which 99% of the known logs have another."""
    to_nearest_other = neighbours(known, known).dissimilarities[:, 1]
    return float(np.clip(2 * np.quantile(to_nearest_other, 0.99), *_UNLIKE_BOUNDS))
