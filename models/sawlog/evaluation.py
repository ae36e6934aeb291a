"""The experiment of Chabanet et al. (2022): the methods, scored on the same 30 random splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import ShuffleSplit

from models.parallel import parallel_map
from models.sawlog.baskets import KnownLogs
from models.sawlog.icp_pairs import all_pairs
from models.sawlog.knn import Neighbours
from models.sawlog.methods import PAPERS, Learner, Method
from models.sawlog.scans import Floats, Indices, Tell
from models.sawlog.scores import SCORES, TTest, corrected_t_test
from models.sawlog.trials import (
    KnnTrial,
    Trial,
    Validation,
    choose,
    cross_validate,
    describe,
    trial_of,
    validate_all,
)

SPLITS = 30
TRAIN_SHARE = 1500 / 2219  # as in the paper
FEWEST_LOGS = 7  # leaves one training log for each fold
BASELINE, ICP, SYMMETRIC_ICP = "mean basket", "ICP", "symmetric ICP"

Split = tuple[Indices, Indices]


@dataclass(frozen=True)
class Result:
    scores: dict[str, Floats]  # by the names in SCORES, a value for each split
    ks: tuple[int, ...] = ()  # the k of each split


@dataclass(frozen=True)
class Evaluation:
    train_logs: int
    test_logs: int
    products: tuple[str, ...]
    results: dict[str, Result]
    chosen: str  # the method that `fit` takes for these logs

    def t_tests(self) -> dict[str, dict[str, TTest | None]]:
        """ESF against every rival, on each score. A positive t means that ESF's figure is the higher."""
        esf = self.results[PAPERS.name].scores
        return {
            rival: {
                score: corrected_t_test(esf[score], result.scores[score], self.train_logs, self.test_logs)
                for score in SCORES
            }
            for rival, result in self.results.items()
            if rival not in (BASELINE, PAPERS.name)
        }


def evaluate(
    known: KnownLogs,
    methods: Sequence[Method],
    seed: int,
    tell: Tell,
    announce_icp: Callable[[int, float], None] | None = None,
) -> Evaluation:
    """ICP is tried only with `announce_icp`, which is told its pairs and the seconds that they will take."""
    known.require(FEWEST_LOGS)
    baskets, train_logs = known.baskets, round(len(known.scans) * TRAIN_SHARE)
    test_logs = len(known.scans) - train_logs
    splitter = ShuffleSplit(SPLITS, train_size=train_logs, test_size=test_logs, random_state=seed)
    splits = list(splitter.split(baskets))
    # This reads every scan, so a bad one shows before hours go into ICP.
    shapes, _, possible = describe(known, list(dict.fromkeys([PAPERS, *methods])), tell)
    trials = {method: trial_of(method, shapes, baskets) for method in possible}
    validations = validate_all({each: trials[each] for each in methods if each in trials} or trials, baskets)
    results = {BASELINE: _mean_basket(baskets, splits)}
    if announce_icp:
        one_way = all_pairs(known.scans, announce_icp)
        for name, matrix in (ICP, one_way), (SYMMETRIC_ICP, one_way + one_way.T):
            results[name] = _scored(name, KnnTrial(Neighbours.from_matrix(matrix), baskets), baskets, splits)
    chosen = choose(validations)
    for method in _worth_scoring(list(trials), validations, chosen):
        # To choose between its two values of k within each split, a forest would take eight times as long.
        k = validations[method].k if method.learner is Learner.FOREST else None
        results[method.name] = _scored(method.name, trials[method], baskets, splits, k)
    return Evaluation(train_logs, test_logs, known.products, results, chosen.name)


def _worth_scoring(
    methods: list[Method], validations: dict[Method, Validation], chosen: Method
) -> list[Method]:
    """Forests take most of the time, so only the best is scored, unless they alone were asked for."""
    forests = [method for method in validations if method.learner is Learner.FOREST]
    if len(forests) in (0, len(validations)):
        return methods
    best = chosen if chosen in forests else min(forests, key=lambda method: validations[method].rmse)
    return [method for method in methods if method == best or method not in forests]


def _mean_basket(baskets: Floats, splits: list[Split]) -> Result:
    scores = [
        _score(np.tile(baskets[train].mean(axis=0), (len(test), 1)), baskets[test]) for train, test in splits
    ]
    return Result(_by_name(scores))


def _scored(name: str, trial: Trial, baskets: Floats, splits: list[Split], k: int | None = None) -> Result:
    def on_split(split: Split) -> tuple[int, list[float]]:
        train, test = split
        chosen = k or cross_validate(trial, baskets, train).k
        return chosen, _score(trial.predict(train, test, [chosen])[0], baskets[test])

    ks, scores = zip(*parallel_map(on_split, splits, f"Scoring {name}"), strict=True)
    return Result(_by_name(scores), ks)


def _score(predicted: Floats, real: Floats) -> list[float]:
    return [score(predicted, real) for score in SCORES.values()]


def _by_name(scores: Sequence[list[float]]) -> dict[str, Floats]:
    return dict(zip(SCORES, np.transpose(scores), strict=True))
