"""The thesis's comparisons between feature spaces: t-test, forward selection and repeatability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from models.study.baseline import thesis_knn
from models.study.spaces import Values
from models.study.trials import Flags, Fold, Indices, Trial, run_trial


@dataclass(frozen=True)
class TTest:
    """`t` and `p` are None where the difference is the same in every split."""

    difference: float
    t: float | None = None
    p: float | None = None


def paired_t_test(one: Sequence[float], other: Sequence[float]) -> TTest:
    """Student's. Eq. 3.8 as printed takes absolute differences, and divides by their variance."""
    differences = np.subtract(one, other)
    if np.ptp(differences) < 1e-12:
        return TTest(float(differences.mean()))
    result = stats.ttest_rel(one, other)
    return TTest(float(differences.mean()), float(result.statistic), float(result.pvalue))


def forward_selection(spaces: Mapping[str, Values], good: Flags, folds: Sequence[Fold]) -> dict[str, Trial]:
    """The spaces in the order that raises kNN's recall most, each tried together with those before it."""
    chosen: dict[str, Trial] = {}
    while left := [name for name in spaces if name not in chosen]:
        trials = {}
        for name in left:
            rows = np.hstack([spaces[part] for part in (*chosen, name)])
            trials[name] = run_trial(thesis_knn(), rows, good, folds, test_only=True)
        best, trial = max(trials.items(), key=lambda item: item[1].mean("recall"))
        chosen[best] = trial
    return chosen


@dataclass(frozen=True)
class Repeatability:
    """Mean Spearman correlations between two scans. None where the data set has no such pair."""

    same_core: float | None
    two_good_cores: float | None
    good_and_bad: float | None


def repeatability(rows: Values, good: Flags, core: Indices) -> Repeatability:
    """Over all pairs. A correlation is the product of two unit vectors, so sums do without pairing them."""
    ranks = stats.rankdata(rows, axis=1) - (rows.shape[1] + 1) / 2
    lengths = np.linalg.norm(ranks, axis=1)
    varies = lengths > 0  # a flat curve has no correlation
    units, good, core = ranks[varies] / lengths[varies, None], good[varies], core[varies]
    # With a last entry of 1, the same sums count the pairs.
    entries = np.column_stack([units, np.ones(len(units))])
    by_core = np.zeros((2, core.max(initial=0) + 1, entries.shape[1]))
    np.add.at(by_core, (good.astype(int), core), entries)
    bads, goods = by_core
    return Repeatability(
        _mean_product((by_core**2).sum(axis=(0, 1)) - (entries**2).sum(axis=0)),
        _mean_product(goods.sum(axis=0) ** 2 - (goods**2).sum(axis=0)),
        _mean_product(goods.sum(axis=0) * bads.sum(axis=0)),
    )


def _mean_product(sums: Values) -> float | None:
    return float(sums[:-1].sum() / sums[-1]) if sums[-1] else None
