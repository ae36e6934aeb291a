"""Trying methods on known logs that are held out, and choosing one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from models.parallel import parallel_map
from models.sawlog import forest, knn
from models.sawlog.baskets import KnownLogs
from models.sawlog.esf import Ranges
from models.sawlog.methods import Learner, Method, features, neighbours
from models.sawlog.scans import Floats, Indices, Tell
from models.sawlog.shapes import Shapes, common_ranges, histograms_of, read_scans, with_dimensions

FOLDS = 5
_STANDARD_ERRORS = 2  # by which a method with ESF must beat the best without it


class Trial(Protocol):
    """One method on all the known logs, any of which can be held out."""

    def ks(self, train_logs: int) -> Sequence[int]: ...

    def predict(self, train: Indices, test: Indices, ks: Sequence[int]) -> list[Floats]:
        """The baskets of the logs `test`, from those of `train` alone, with each k."""


@dataclass(frozen=True)
class KnnTrial:
    among_themselves: knn.Neighbours
    baskets: Floats

    def ks(self, train_logs: int) -> Sequence[int]:
        return [k for k in knn.K_CHOICES if k <= train_logs]

    def predict(self, train: Indices, test: Indices, ks: Sequence[int]) -> list[Floats]:
        nearest = self.among_themselves.among(test, train)
        return [nearest.mean_basket(self.baskets, k) for k in ks]


@dataclass(frozen=True)
class ForestTrial:
    features: Floats
    baskets: Floats

    def ks(self, train_logs: int) -> Sequence[int]:
        return [k for k in forest.K_CHOICES if k <= train_logs]

    def predict(self, train: Indices, test: Indices, ks: Sequence[int]) -> list[Floats]:
        known = self.features[train], self.baskets[train]
        return [forest.Forest.grow(*known, k).predict(self.features[test], *known) for k in ks]


@dataclass(frozen=True)
class Validation:
    """With the k that did best."""

    k: int
    squared_errors: Floats  # of each log while it was held out

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.squared_errors.mean()))


def describe(known: KnownLogs, methods: Sequence[Method], tell: Tell) -> tuple[Shapes, Ranges, list[Method]]:
    """The shapes that `methods` need, ESF's ranges, and those of the methods that these scans allow."""
    readings = read_scans(
        known.scans, tell, measured=any(each.description.has_dimensions for each in methods)
    )
    ranges = common_ranges(readings)
    problems = [each.problem for each in readings if each.problem]
    by_esf = [method for method in methods if not method.description.has_dimensions]
    if len(problems) > len(readings) / 2 and by_esf:  # the scanner's fault, and not a few files'
        tell(f"{problems[0]} Nor can most of the others, so no dimensions are used.")
        methods = by_esf
    shapes = Shapes()
    if any(method.description.has_dimensions for method in methods):
        shapes = with_dimensions(shapes, readings)
    if any(method.description.has_esf for method in methods):
        shapes = replace(shapes, histograms=histograms_of(known.scans, ranges))
    return shapes, ranges, list(methods)


def trial_of(method: Method, shapes: Shapes, baskets: Floats) -> Trial:
    part = method.description.part_of(shapes)
    if method.learner is Learner.FOREST:
        return ForestTrial(features(part, part), baskets)
    return KnnTrial(neighbours(part, part), baskets)


def cross_validate(trial: Trial, baskets: Floats, logs: Indices) -> Validation:
    """Over five folds of `logs` alone."""
    from sklearn.model_selection import KFold  # slow to load, and predicting does not need it

    folds = list(KFold(FOLDS, shuffle=True, random_state=0).split(logs))
    ks = trial.ks(min(len(train) for train, _ in folds))
    errors = np.empty((len(ks), len(logs)))
    for train, test in folds:
        predicted = trial.predict(logs[train], logs[test], ks)
        errors[:, test] = np.square(predicted - baskets[logs[test]]).sum(axis=2)
    best = int(np.mean([np.sqrt(errors[:, test].mean(axis=1)) for _, test in folds], axis=0).argmin())
    return Validation(ks[best], errors[best])


def validate_all(trials: dict[Method, Trial], baskets: Floats) -> dict[Method, Validation]:
    validate = partial(cross_validate, baskets=baskets, logs=np.arange(len(baskets)))
    return dict(zip(trials, parallel_map(validate, list(trials.values()), "Trying methods"), strict=True))


def choose(validations: dict[Method, Validation]) -> Method:
    """The lowest RMSE. ESF changes with the scanner, which validation cannot show, so it must win clearly."""
    ranked = sorted(validations, key=lambda method: validations[method].rmse)
    without_esf = next((method for method in ranked if not method.description.has_esf), ranked[0])
    gains = validations[without_esf].squared_errors - validations[ranked[0]].squared_errors
    return ranked[0] if gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)) else without_esf
