"""Marks that cross the whole view. They show only in the profiles' levels, on top of the core's sway."""

from functools import lru_cache

import numpy as np

from models.measuring.cells import PLAIN_MM, Cells
from models.measuring.fitting import robust_weights, smoothed
from models.measuring.grid import SD_PER_MEDIAN, Field, Mask, dilated, quantile, runs, within

# A jaw leaves an edge steeper than this. A core that sways as it turns does not.
_EDGE_SLOPE = 0.06
_ON_WALL_MM, _STEP_MM = 0.11, 0.2  # how closely the wall follows its sway, and the least step down to a floor
_LONGEST_CREST_MM = 7.0
_LONGEST_FLOOR_SHARE = 0.25  # of the scan. What is flat for longer is wall, whatever step it ends in
# The sizes to expect of run-out, ovality and a third lobe; of drift; and of an unsteady hand.
_LOBES_MM, _DRIFT_MM, _WANDER_MM = (1.5, 1.5, 0.2), 3.0, 0.2
_QUICK_CYCLES = 6.0  # to a turn: once the bare wall is found, such sway can be followed on it


def marks_across(level_mm: Field, cells: Cells) -> Field:
    """The part of each level that is a mark: it has a steep edge, and stands out from the sway."""
    marks_mm = np.zeros_like(level_mm)
    relief_mm = _off_the_sway(level_mm, np.ones_like(level_mm), 1)
    slopes = np.abs(np.gradient(relief_mm, cells.rows.cell_mm))
    steep = slopes > max(_EDGE_SLOPE, min(4 * SD_PER_MEDIAN * quantile(slopes), 2 * _EDGE_SLOPE))
    if not steep.any():
        return marks_mm
    flat, top = _terraces(relief_mm, cells.taken & ~steep, cells)
    # A top may be a shallow floor between deeper ones. So a stiff fit first rises until it rests on the
    # highest of them, and a supple one then settles on those.
    relief_mm = _off_the_sway(level_mm, top + 1e-3, 0.7)
    for _ in range(3):
        relief_mm = _off_the_sway(level_mm, np.where(relief_mm > 0, flat, 0.02 * top), 0.7)
    for _ in range(2):
        weights = np.where(relief_mm > 0, flat, top) * robust_weights(relief_mm, _ON_WALL_MM)
        relief_mm = _off_the_sway(level_mm, weights, 0.25)
    relief_mm -= smoothed(relief_mm, top * robust_weights(relief_mm, _ON_WALL_MM), _QUICK_CYCLES)
    for rows in map(slice, *runs(dilated(np.abs(relief_mm) > _ON_WALL_MM, 2)), strict=True):
        if steep[rows].any() and np.abs(relief_mm[rows]).max() > 1.1 * PLAIN_MM:
            marks_mm[rows] = relief_mm[rows]
    return marks_mm


def _terraces(relief_mm: Field, gentle: Mask, cells: Cells) -> tuple[Mask, Mask]:
    """The flat stretches between edges, and those of them that may be wall: no step leads up from these."""
    size, (starts, stops) = len(gentle), runs(gentle)
    first_mm, last_mm = relief_mm[starts], relief_mm[stops - 1]
    falls_away = (relief_mm[within(starts - 2, size)] <= first_mm) & (
        relief_mm[within(stops + 1, size)] <= last_mm
    )
    crest = falls_away & (stops - starts <= cells.rows.cells(_LONGEST_CREST_MM))
    kept = (stops - starts > 2) & ~crest
    starts, stops = starts[kept], stops[kept]
    rises_mm = relief_mm[starts[1:] + 1] - relief_mm[stops[:-1] - 2]
    up, down = rises_mm > _STEP_MM, rises_mm < -_STEP_MM
    # Stretches with no step between them lie on one level, as a floor does on both sides of an old ridge.
    levels = np.append(0, np.cumsum(up | down))
    low = np.isin(levels, levels[np.append(up, False) | np.append(False, down)])
    flat, top = np.zeros((2, size), np.bool_)
    for start, stop, lower in zip(starts, stops, low, strict=False):
        flat[start:stop], top[start:stop] = True, not lower or stop - start > _LONGEST_FLOOR_SHARE * size
    return flat, top


def _off_the_sway(level_mm: Field, weights: Field, doubt_mm: float) -> Field:
    """Ridge regression. The more each level is doubted, the stiffer the fit."""
    shapes_mm = _sway_shapes(len(level_mm))
    weighted_mm = shapes_mm * weights
    terms = np.linalg.solve(
        weighted_mm @ shapes_mm.T + doubt_mm**2 * np.eye(len(shapes_mm)), weighted_mm @ level_mm
    )
    return np.asarray(level_mm - terms @ shapes_mm, np.float32)


@lru_cache(maxsize=8)
def _sway_shapes(size: int) -> Field:
    """Each at its expected size. The first is the standoff, which may be anything."""
    angles, cycles = 2 * np.pi * (np.arange(size) + 0.5) / size, np.arange(1, 17)[:, None] / 2
    lobes = [mm * wave(n * angles) for n, mm in enumerate(_LOBES_MM, 1) for wave in (np.cos, np.sin)]
    wander = _WANDER_MM * np.minimum(1, 4 / cycles**2) * np.cos(cycles * angles)
    return np.vstack([np.full(size, 100), _DRIFT_MM * angles / (2 * np.pi), *lobes, wander])
