"""Trains and tests an algorithm on ten splits of the scans, and scores it as the thesis does (3.6)."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from models.study.baseline import thesis_knn
from models.study.spaces import Values

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Fold = tuple[Indices, Indices]

FOLDS = 10
KNN = "kNN"
LEAST_TRAINING_SCANS = 5  # kNN asks five neighbours
_TEST_SHARE = 1 / 3
_MOST_SCANS_PER_TREE = 1000  # past this a forest gains little, and its time grows faster than the data


class Split(StrEnum):
    BY_SCAN = "by scan"
    BY_CORE = "by core"


def scaled(model: Any) -> Any:
    return make_pipeline(StandardScaler(), model)


ALGORITHMS: dict[str, Callable[[], Any]] = {
    KNN: thesis_knn,
    "Linear SVM": lambda: scaled(LinearSVC(dual=False, tol=1e-3)),  # unscaled, it does not converge
    "Decision tree": lambda: DecisionTreeClassifier(random_state=0),
    "Random forest": lambda: RandomForestClassifier(random_state=0),
}


@dataclass(frozen=True)
class Confusion:
    """Counts of scans. Positive means approved."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, good: Flags, approved: Flags) -> Confusion:
        cells = good & approved, ~good & approved, good & ~approved, ~good & ~approved
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def thesis_fpr(self) -> float:
        """Eq. 3.5: the share of the approved that is bad. 0 if none is approved."""
        return self.fp / max(self.fp + self.tp, 1)

    @property
    def fpr(self) -> float:
        """The usual rate: the share of the bad that is approved."""
        return self.fp / (self.fp + self.tn)

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def score(self) -> float:
        """Eq. 3.7."""
        return 0.0 if self.fp else self.recall


@dataclass(frozen=True)
class Trial:
    """One entry in each for every split. `trainings` score the training scans, where that is done."""

    tests: tuple[Confusion, ...]
    trainings: tuple[Confusion | None, ...]
    training_ms: tuple[float, ...]

    def each(self, figure: str) -> list[float]:
        return [getattr(test, figure) for test in self.tests]

    def mean(self, figure: str) -> float:
        return fmean(self.each(figure))

    def total(self, count: str) -> int:
        return int(sum(self.each(count)))


def make_folds(split: Split, good: Flags, core: Indices) -> list[Fold]:
    """Stratified shuffle splits, of the scans or of the cores. `core` numbers each scan's core."""
    units = core if split is Split.BY_CORE else np.arange(len(good))
    numbers, first_scans = np.unique(units, return_index=True)
    splitter = StratifiedShuffleSplit(FOLDS, test_size=_TEST_SHARE, random_state=0)
    tested = (np.isin(units, numbers[test]) for _, test in splitter.split(numbers, good[first_scans]))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def run_trial(model: Any, rows: Values, good: Flags, folds: Sequence[Fold], test_only: bool = False) -> Trial:
    tests, trainings, training_ms = [], [], []
    for training, test in folds:
        if isinstance(model, RandomForestClassifier):
            model.set_params(max_samples=min(len(training), _MOST_SCANS_PER_TREE))
        start_s = time.thread_time()
        model.fit(rows[training], good[training])
        training_ms.append(1000 * (time.thread_time() - start_s))
        approved, scored = np.zeros_like(good), test if test_only else slice(None)
        approved[scored] = model.predict(rows[scored])
        tests.append(Confusion.of(good[test], approved[test]))
        trainings.append(None if test_only else Confusion.of(good[training], approved[training]))
    return Trial(tuple(tests), tuple(trainings), tuple(training_ms))
