"""The ensemble of shape functions: a log as three histograms over random triples of its points."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from models.sawlog.scans import Floats

BINS = 64
SAMPLES = 2**17
SHAPE = (3, BINS)  # distance, angle, area
_BLOCK = 2**13  # triples at a time, so that the work stays in the processor's cache
_STRAY_SHARE = 0.002  # of the triples: so many may hold a point that is no part of the log
_QUANTILES = (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Ranges:
    """Where the last bins end, in the scans' unit. They are common to all logs, since size decides yield."""

    distance: float
    area: float


def histograms(cloud: Floats, ranges: Ranges, seed: int = 0) -> Floats:
    """Each of the three rows sums to 1. What lies beyond its range counts in the last bin."""
    axes = _centred_axes(cloud)
    bins_per_unit = BINS / np.array([ranges.distance, np.pi, ranges.area], dtype=np.float32)
    counts = np.zeros(SHAPE)
    for draws in _draws(seed):
        for row, values in enumerate(_shape_functions(axes, draws)):
            bins = np.minimum(values * bins_per_unit[row], BINS - 1).astype(np.intp)
            counts[row] += np.bincount(bins, minlength=BINS)
    return counts / SAMPLES


def dissimilarities(queries: Floats, known: Floats) -> Floats:
    """Between two stacks of histograms: the sum of three L2 distances, with a row for each query."""
    total = np.zeros((len(queries), len(known)))
    for ours, theirs in zip(queries.swapaxes(0, 1), known.swapaxes(0, 1), strict=True):
        squares = (-2 * ours) @ theirs.T
        squares += np.vecdot(ours, ours)[:, None]
        squares += np.vecdot(theirs, theirs)
        total += np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return total


def reach(cloud: Floats) -> Ranges:
    """The ranges that this log needs. A few stray points, far from it, do not stretch them."""
    distances, _, areas = _shape_functions(_centred_axes(cloud), _draws(0)[0])
    return Ranges(*(float(np.quantile(values, 1 - _STRAY_SHARE)) for values in (distances, areas)))


def quantiles(stack: Floats) -> Floats:
    """A few quantiles of each histogram, in bins, with a row for each log. A forest splits on these."""
    below, shares = stack.cumsum(axis=2) - stack, np.maximum(stack, 1e-12)
    return np.hstack([np.clip((level - below) / shares, 0, 1).sum(axis=2) for level in _QUANTILES])


@cache
def _draws(seed: int) -> Floats:
    """Drawing costs as much as measuring, so all logs share one set of fractions of their point counts."""
    return np.random.default_rng(seed).random((SAMPLES // _BLOCK, 3, _BLOCK))


def _centred_axes(cloud: Floats) -> NDArray[np.float32]:
    """Single precision is ample once the origin lies on the log."""
    return np.ascontiguousarray((cloud - cloud[0]).T, dtype=np.float32)


def _shape_functions(axes: NDArray[np.float32], draws: Floats) -> tuple[NDArray[np.float32], ...]:
    """For each triple A, B, C: the length of AB, the angle at A, and the triangle's area."""
    corners = axes.take((draws * axes.shape[1]).astype(np.intp), axis=1)
    ux, uy, uz = corners[:, 1] - corners[:, 0]
    vx, vy, vz = corners[:, 2] - corners[:, 0]
    cross = np.sqrt((uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2 + (ux * vy - uy * vx) ** 2)
    # Adding 0 turns the -0 of a point drawn twice into 0, so that its angle is 0 however the log lies.
    dot = ux * vx + uy * vy + uz * vz + 0.0
    return np.sqrt(ux * ux + uy * uy + uz * uz), np.arctan2(cross, dot), cross / 2
