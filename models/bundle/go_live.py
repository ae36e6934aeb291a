"""What validation proves about a bundle, and whether that lets it decide (LIVE) or only watch (SHADOW)."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from models.measuring.table import amount

if TYPE_CHECKING:
    from models.bundle.manifest import Gauge, Manifest

OUTDATED = (
    "It was trained on the measures of an earlier release, which are known to approve some bad cores, and "
    "its limits do not hold for today's: train again."
)
# Six standard deviations as a share of the limit, up to which a gauge is fit for use, and good.
FIT_GAUGE, GOOD_GAUGE = 0.30, 0.15
CORES_NEAR_LIMIT = 5
_LEAST_REPEATS = 10  # degrees of freedom: with these, a standard deviation is known to about a quarter
_CONFIDENCE = 0.95
_MOST_CORES = 1_000_000


@dataclass(frozen=True)
class Evidence:
    """Figures from validation by core. A bad core is missed if any of its scans was approved."""

    good_cores: int
    bad_cores: int
    bad_cores_missed: int
    recall: float
    simulated: bool

    @property
    def false_approve_bound(self) -> float:
        """The one-sided 95% Clopper-Pearson bound on the share of bad cores that is approved."""
        steps = 10**9
        missed, cores = self.bad_cores_missed, self.bad_cores
        return bisect_left(range(steps), True, key=lambda n: _proves(n / steps, missed, cores)) / steps


@dataclass(frozen=True)
class Policy:
    max_false_approve: float = 0.05
    min_recall: float = 0.5
    allow_simulated: bool = False
    shadow: bool = False


@dataclass(frozen=True)
class Standing:
    """`obstacles` says, for each thing that keeps the bundle in shadow, what would remove it."""

    obstacles: tuple[str, ...]
    grounds: str  # for going LIVE

    @property
    def live(self) -> bool:
        return not self.obstacles

    def __str__(self) -> str:
        if self.live:
            return f"LIVE: {self.grounds}, so its approvals count."
        return "SHADOW: " + " ".join(self.obstacles)


def standing(manifest: Manifest, policy: Policy) -> Standing:
    """Written limits need a fit gauge. Limits that were only learnt need proof from enough bad cores."""
    evidence = manifest.evidence
    obstacles = [OUTDATED] if manifest.outdated else []
    if written := manifest.written_limits_mm():
        faults = (gauge_faults(name, limit, manifest.gauge.get(name)) for name, limit in written.items())
        obstacles += dict.fromkeys(chain(*faults))
    else:
        obstacles += _unproven(evidence, policy)
    if _keeps_too_few(evidence, policy, only_if_proven=bool(written)):
        obstacles.append(
            f"It keeps {evidence.recall:.0%} of good cores, and station.min_recall is "
            f"{policy.min_recall:.0%}. Check the labels that the model card doubts, or add cores."
        )
    if evidence.simulated and not policy.allow_simulated:
        obstacles.append(
            "It was trained on simulated scans. Train on real ones, or set station.allow_simulated at a desk."
        )
    if policy.shadow:
        obstacles.append("station.shadow is true. Set it to false to let the station decide.")
    grounds = (
        "the gauge is fit for the written limits" if written else "validation meets the station's limits"
    )
    return Standing(tuple(obstacles), grounds)


def _unproven(evidence: Evidence, policy: Policy) -> Iterator[str]:
    if not _proves(policy.max_false_approve, evidence.bad_cores_missed, evidence.bad_cores):
        needed = bad_cores_needed(policy.max_false_approve, evidence.bad_cores_missed)
        yield (
            f"{evidence.bad_cores} bad cores with {evidence.bad_cores_missed} missed prove only that at most "
            f"{evidence.false_approve_bound:.1%} of bad cores are approved, and station.max_false_approve is "
            f"{policy.max_false_approve:.1%}. That takes {needed - evidence.bad_cores} more bad cores "
            f"({needed} in all) with no further miss."
        )


def _keeps_too_few(evidence: Evidence, policy: Policy, only_if_proven: bool) -> bool:
    """Written limits come with few cores, and among those a low recall may be chance."""
    if only_if_proven and evidence.recall < policy.min_recall:
        return _proves(policy.min_recall, round(evidence.recall * evidence.good_cores), evidence.good_cores)
    return not evidence.recall >= policy.min_recall


def gauge_faults(name: str, limit: float, gauge: Gauge | None) -> Iterator[str]:
    if gauge is None or gauge.degrees_of_freedom < _LEAST_REPEATS:
        yield (
            f"{gauge.degrees_of_freedom if gauge else 0} repeat scans are too few to show that the gauge is "
            f"fit, which takes {_LEAST_REPEATS}. Scan one end of ten cores three times, and try again."
        )
        return
    if gauge.share_of(limit) > FIT_GAUGE:
        yield (
            f"Repeat scans disagree on {name}: six standard deviations are {gauge.share_of(limit):.1%} of "
            f"its limit, and may be {FIT_GAUGE:.0%}. Clean the window, steady the sensor and the turn, and "
            "scan again. `coregate gauge` shows which cores scatter."
        )
    near = sum(size >= limit / 2 for size in gauge.largest_cores)
    if near < CORES_NEAR_LIMIT:
        yield (
            f"Only {near} cores reach half of the limit on {name}, so the gauge is untried at that size. "
            f"Add {CORES_NEAR_LIMIT - near} more with {amount(name, limit / 2)} or over, and try again."
        )


def bad_cores_needed(max_false_approve: float, missed: int = 0) -> int:
    return bisect_left(range(_MOST_CORES), True, key=lambda cores: _proves(max_false_approve, missed, cores))


def _proves(share: float, missed: int, cores: int) -> bool:
    """Whether so few misses would be too unlikely if `share` of bad cores were approved.

    Summed here because `status` and the daemon cannot afford to import scipy.stats.
    """
    if share >= 1:
        return True
    if share <= 0 or missed >= cores:
        return False
    chance = sum(
        math.exp(math.log(math.comb(cores, k)) + k * math.log(share) + (cores - k) * math.log1p(-share))
        for k in range(missed + 1)
    )
    return chance <= 1 - _CONFIDENCE
