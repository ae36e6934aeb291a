"""Weighs every rule by which a mill might condemn cores against the labels that it gave.

A cause is a size that a mill might look at, such as depth. A rule is one to three causes, each with a
limit, and condemns a core that is past any of them. A few dozen cores fit many rules, and to pick the best
one would be to approve all that its rivals condemn. So each rule gets its posterior probability by Bayes'
theorem, and the limits are drawn from all of them together.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from operator import itemgetter

import numpy as np
from scipy.special import expit, logsumexp

from models.training.samples import Flags, Values

Sizes = Mapping[str, Values]

DEPTH, LENGTH = "depth_mm", "length_mm"
# Prior odds that a mill condemns for a size: people look first at depth and length, and last at what no
# caliper shows.
_NO_CALIPER_SHOWS = "mean_depth_mm", "volume_mm3", "ridge_volume_mm3", "total_volume_mm3"
_ODDS = {DEPTH: 1.0, LENGTH: 0.5} | dict.fromkeys(_NO_CALIPER_SHOWS, 0.02)
_OTHER_ODDS = 0.1
_JOINT_ODDS = 0.5  # shared among the ways to weigh depth and length together
# The chance that a core contradicts the true rule. Measuring errs on the safe side, as by joining marks,
# so a good core past a limit says far less against that limit than a bad core inside it does.
_GOOD_PAST_LIMIT, _BAD_INSIDE_LIMITS = 0.15, 0.01
# Labels given by eye are in doubt near a limit. These are the widths of that zone that are tried, as logistic
# scales in units of the good cores' spread: from a caliper's to a glance's.
_BLURS = np.array([0.02, 0.06, 0.12])
_TRIAL_LIMITS, _KNOTS = 36, 400
_CORES_AT_A_TIME = 12  # which bounds the memory, and keeps their product within single precision
_REACH = 3.0  # how far past the good cores a limit is sought, in units of their spread


@dataclass(frozen=True, eq=False)
class Cause:
    """`measure` is None where it weighs depth and length together. Arrays run by core, blur and limit."""

    measure: str | None
    size_of: Callable[[Sizes], Values]
    limits: Values
    blurs: Values
    log_weights: Values  # the prior, and the likelihood that the good cores all pass
    bad_cores_pass: Values

    def chance_past(self, posterior: Values, sizes: Sizes) -> Values:
        """That the mill has this cause, and that a core of these sizes is past its limit."""
        size = self.size_of(sizes)
        knots = np.linspace(size.min(), size.max(), _KNOTS)
        past = expit((knots[:, None, None] - self.limits) / self.blurs[:, None])
        return np.asarray(np.interp(size, knots, (posterior * past).sum(axis=(1, 2))))


def weigh_causes(sizes: Sizes, good: Flags, excused: Flags) -> dict[Cause, Values]:
    """For each cause, the probability of each blur and limit. They sum to the chance that the mill has it.

    There is one entry for each core. A bad core is `excused` if something other than wear may explain it.
    """
    single = {
        name: _cause(name, itemgetter(name), _ODDS.get(name, _OTHER_ODDS), sizes, good) for name in sizes
    }
    formulas = list(_joint_formulas(*(_ordinary(sizes[name], good)[1] for name in (DEPTH, LENGTH))))
    joint = [_cause(None, formula, _JOINT_ODDS / len(formulas), sizes, good) for formula in formulas]
    depth, length, *others = single.pop(DEPTH), single.pop(LENGTH), *single.values()
    rules = [
        *((cause,) for cause in (depth, length, *others, *joint)),
        *combinations((depth, length, *others), 2),
        *((cause, each) for cause in (depth, length) for each in joint),
        *((depth, length, each) for each in others),
    ]
    unexplained = np.where(excused[~good], 0.5, _BAD_INSIDE_LIMITS)
    log_marginals = defaultdict(list)
    for rule in rules:
        log_posterior = _log_posterior(rule, unexplained)
        highest = log_posterior.max()
        relative = np.exp(log_posterior - highest)
        for axis, cause in enumerate(rule, 1):
            other_axes = tuple(n for n in range(1, len(rule) + 1) if n != axis)
            log_marginals[cause].append((highest, relative.sum(axis=other_axes), len(rule)))
    log_total = logsumexp(
        [high + np.log(part.sum() / shared) for each in log_marginals.values() for high, part, shared in each]
    )
    return {
        cause: np.sum([np.exp(high - log_total) * part for high, part, _ in each], axis=0)
        for cause, each in log_marginals.items()
    }


def _joint_formulas(depth_mm: float, length_mm: float) -> Iterator[Callable[[Sizes], Values]]:
    """A product, a sum, and "both deep and long", each with several weights."""

    def formula(combine: Callable[[Values, Values, float], Values], weight: float, sizes: Sizes) -> Values:
        return combine(sizes[DEPTH] / depth_mm, sizes[LENGTH] / length_mm, weight)

    for weight in 0.3, 0.4, 0.5, 0.6, 0.7:
        yield partial(formula, lambda d, n, w: d**w * n ** (1 - w), weight)
        yield partial(formula, lambda d, n, w: w * d + (1 - w) * n, weight)
        yield partial(formula, lambda d, n, w: np.minimum(d * (w + 0.5), n * (1.5 - w)), weight)


def _ordinary(size: Values, good: Flags) -> tuple[float, float]:
    """The spread of the good cores, and the size that nine in ten of them stay under."""
    low, high = np.quantile(size[good], [0.1, 0.9])
    least = max(float(np.quantile(size, 0.9)) / 5, 1e-6)  # good cores may be all alike, or unmarked
    return max(high - low, least), max(high, least)


def _cause(
    measure: str | None, size_of: Callable[[Sizes], Values], odds: float, sizes: Sizes, good: Flags
) -> Cause:
    size = size_of(sizes)
    spread, high = _ordinary(size, good)
    lowest = high - spread / 3
    limits = np.linspace(lowest, high + _REACH * spread, _TRIAL_LIMITS)
    blurs = _BLURS * spread
    passes = expit((limits - size[:, None, None]) / blurs[:, None])
    good_pass = np.log(_GOOD_PAST_LIMIT + (1 - _GOOD_PAST_LIMIT) * passes[good]).sum(axis=0)
    log_weights = good_pass + np.log(odds / _TRIAL_LIMITS)
    return Cause(measure, size_of, limits, blurs, log_weights, passes[~good].astype(np.float32))


def _log_posterior(rule: tuple[Cause, ...], unexplained: Values) -> Values:
    """Up to a constant. It has an axis for the blur, and one for the limit of each cause."""
    log_posterior = _combined(np.add, [cause.log_weights[None] for cause in rule])[0].copy()
    for start in range(0, len(unexplained), _CORES_AT_A_TIME):
        cores = slice(start, start + _CORES_AT_A_TIME)
        first, *others = (cause.bad_cores_pass[cores] for cause in rule)
        passing = _combined(np.multiply, [first * np.float32(1 - unexplained[cores, None, None]), *others])
        condemned = np.subtract(1, passing, out=passing)
        log_posterior += np.log(condemned.prod(axis=0))
    return np.asarray(log_posterior)


def _combined(combine: np.ufunc, by_cause: Sequence[Values]) -> Values:
    """Core by core and blur by blur, every limit of each cause with every limit of the others."""
    found, *others = by_cause
    for more in others:
        found = combine(found[..., None], np.expand_dims(more, tuple(range(2, found.ndim))))
    return found
