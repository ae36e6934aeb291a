"""Whether two fingerprints show one surface, weighed against what chance gives.

Evidence is a likelihood ratio, in powers of ten. Between unrelated surfaces its mean is at most 1, so by
Markov's inequality it reaches 6 in at most one pair in a million. No threshold here comes from training.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import zip_longest

import numpy as np

from firmware_bridge.registers import SameSurface
from models.fingerprint.grain import Fingerprint
from models.fingerprint.windows import Correlations, correlate
from models.measuring.grid import Field

SAME_EVIDENCE = 6.0
_DOUBTFUL_EVIDENCE = 2.0

# What a true match is expected to be like. A wrong guess loses evidence, and cannot make up any.
_EXPECTED_SDS = 4.0  # where half a window or more shows wall
_LOST_WINDOWS = 0.1  # to dirt, or to the part of a turn that one scan missed
_JUMPS = 0.05  # as where the other scan ends, and its start takes over
_USUAL_PACE_ERROR, _MOST_PACE_ERROR = 0.03, 0.2
_CREEP = 0.2  # the chance of one step to either side, from one window to the next
# No window counts for more than this, however well it matches.
_MOST_SDS = 6.0
# The pace is not known finely enough to follow a match row by row.
_POOLED_ROWS = 3
_ROUNDING_SD = 12**-0.5  # of a place that is rounded to a whole row


@dataclass(frozen=True)
class Evidence:
    anywhere: float  # that the scans share some surface
    throughout: float  # the same without the best third of the turn, which a spliced image may share


def compare(a: Fingerprint | None, b: Fingerprint | None) -> SameSurface:
    return reading(evidence(a, b))


def reading(found: Evidence | None) -> SameSurface:
    if found and found.throughout >= SAME_EVIDENCE:
        return SameSurface.SAME
    return SameSurface.OTHER if found and found.anywhere < _DOUBTFUL_EVIDENCE else SameSurface.UNSURE


def evidence(a: Fingerprint | None, b: Fingerprint | None) -> Evidence | None:
    """None if the two cannot be compared."""
    if a is None or b is None or not a.geometry.matches(b.geometry):
        return None
    gains = _gain_by_window(correlate(a.grain, b.grain))
    third = math.ceil(len(gains) / 3)
    best_third = max(sum((gains + gains)[first : first + third]) for first in range(len(gains)))
    return Evidence(sum(gains), sum(gains) - max(best_third, 0))


def _gain_by_window(found: Correlations) -> list[float]:
    """The forward algorithm: where each window matched says where the next one should."""
    expected = _EXPECTED_SDS * np.sqrt(np.minimum(2 * found.shared_wall, 1))
    by_row = np.exp(expected * (np.minimum(found.sds, _MOST_SDS) - expected / 2))
    pooled = [by_row[..., first : first - _POOLED_ROWS : _POOLED_ROWS] for first in range(_POOLED_ROWS)]
    ratios = _LOST_WINDOWS + (1 - _LOST_WINDOWS) / _POOLED_ROWS * reduce(np.add, pooled)
    shifts = ratios.shape[1]
    creep = (1 - 2 * _CREEP) * np.eye(shifts) + _CREEP * (np.eye(shifts, k=1) + np.eye(shifts, k=-1))
    belief = np.full_like(ratios[0], 1 / ratios[0].size)
    gains = []
    hops = np.diff(found.starts // _POOLED_ROWS).tolist()
    for window, rows_to_next in zip_longest(ratios, hops):
        belief *= window
        gain = float(belief.sum())
        gains.append(math.log10(gain))
        if rows_to_next:
            belief = _moved_on((creep * ((1 - _JUMPS) / gain)).astype(np.float32) @ belief, rows_to_next)
    return gains


def _moved_on(belief: Field, rows: int) -> Field:
    """By about so many rows. What is missing from a sum of 1 is spread over all places."""
    moved = np.zeros_like(belief)
    moved[:, rows:] = belief[:, :-rows]
    moved = np.convolve(moved.ravel(), _pace_errors(rows), "same").reshape(belief.shape)
    moved += (1 - moved.sum()) / moved.size
    return moved


@lru_cache(maxsize=64)
def _pace_errors(rows: int) -> Field:
    """The chance of each error in a move of so many rows."""
    reach = math.ceil(_MOST_PACE_ERROR * rows)
    errors = np.arange(-reach, reach + 1, dtype=np.float32)
    spread: Field = 1 / (1 + (errors / (_ROUNDING_SD + _USUAL_PACE_ERROR * rows)) ** 2)  # with long tails
    return spread / float(spread.sum())
