"""A depth gauge: what a 1.2 mm tip reads at its best place near a cell, from the scan's own pixels."""

from functools import lru_cache

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import PLAIN_MM, TIP_MM, Sampling
from models.measuring.grid import Field, Indices, column_sums, dilated, within
from models.measuring.relief import Relief
from models.measuring.seam import PLY_MM

_REACH = 2
_OFFSETS = np.arange(-_REACH, _REACH + 1)[:, None]
# Board that the camera can see falls no further than this within two pixels. A stray reading does.
_FURTHEST_MM = 1.0
# A dip of up to this many of the wall's standard deviations is the board's grain.
_GRAIN_SDS = 4.5
# A reading goes this share of the way to the mean round it. All the way reads a sloping floor too shallow.
_PULL = 0.65
_SHADOW_ROWS = 5  # of cells: what a ridge of 4 mm casts on the pit behind it
_STEEPEST_FLOOR = 0.1  # anything steeper is a pit's wall, which ends at the floor


def gauged(scan: Scan, relief: Relief, marks_mm: Field, track: slice) -> Field:
    """Each row's depth, and each row's ridge. `marks_mm` is the damage alone, in the columns of the track."""
    # As an inspector would, it keeps the tip off the seam where it can.
    preference_mm = 2 * PLY_MM - dilated(relief.seam_mm[:, track] != 0, 0, 1) * np.float32(PLY_MM)
    sizes_mm = np.array([-marks_mm, marks_mm])
    best = ((sizes_mm + preference_mm) * (sizes_mm > 0)).argmax(axis=2)
    sides, rows = np.nonzero(np.take_along_axis(sizes_mm, best[..., None], 2)[..., 0] > 0)
    columns, pits = track.start + best[sides, rows], sides == 0
    signs = (2 * sides - 1).astype(np.float32)
    # Where it cannot, the tip may have found the seam's middle, of which the cell shows only a part.
    beside = within(columns + np.array([[0], [-1], [1]]), relief.seam_mm.shape[1])
    seam_mm = relief.seam_mm[rows, beside] * signs
    readings_mm = np.zeros(best.shape, np.float32)
    readings_mm[sides, rows] = (
        _readings(scan, relief, rows, columns, signs) - seam_mm.max(axis=0) + seam_mm[0]
    )
    readings_mm[0, rows[pits]] += _fall_in_shadow(relief, rows[pits], columns[pits])
    return readings_mm.clip(0)


def _readings(scan: Scan, relief: Relief, rows: Indices, columns: Indices, signs: Field) -> Field:
    """Depths below the wall where the sign is -1, and heights above it where it is 1."""
    cells, (profiles, width) = relief.cells, scan.counts.shape
    down, across = cells.rows.pixels(rows, _REACH, profiles), cells.columns.pixels(columns, _REACH, width)
    counts = scan.counts.take(down[:, None] * width + across).reshape(len(down) * len(across), len(rows))
    from_cell_mm = (counts.astype(np.float32) * scan.geometry.dz_mm - cells.heights_mm[rows, columns]) * signs
    from_cell_mm = np.maximum(from_cell_mm, -_FURTHEST_MM) * ((counts > 0) & (from_cell_mm < _FURTHEST_MM))
    further_mm = (_placings(cells.rows, cells.columns) @ from_cell_mm).max(axis=0)
    readings_mm = relief.heights_mm[rows, columns] * signs + further_mm
    return _without_grain(readings_mm, relief, rows, columns, signs)


def _fall_in_shadow(relief: Relief, rows: Indices, columns: Indices) -> Field:
    """A floor that is still falling where it enters a shadow is taken to go on falling, for half of it."""
    cells, (height, width) = relief.cells, relief.heights_mm.shape
    # By direction, then step, then cell.
    onward = within(rows + np.multiply.outer([-1, 1], np.arange(1, _SHADOW_ROWS + 1))[..., None], height)
    places = onward * width + columns
    shadowed = ~cells.seen.take(places) & cells.taken[onward]
    if not shadowed[:, 0].any():
        return np.zeros(len(rows))
    behind_mm = relief.heights_mm.take(places[::-1])
    slopes_mm = (behind_mm[:, -1] - behind_mm[:, 0]) / (_SHADOW_ROWS - 1)
    on_the_floor = behind_mm.max(axis=1) < -PLAIN_MM
    falls_mm = slopes_mm.clip(0, _STEEPEST_FLOOR * cells.rows.cell_mm) * on_the_floor
    return np.asarray((falls_mm * np.logical_and.accumulate(shadowed, axis=1).sum(axis=1) / 2).max(axis=0))


def _without_grain(
    readings_mm: Field, relief: Relief, rows: Indices, columns: Indices, signs: Field
) -> Field:
    """Lee's sigma filter: each reading is averaged with the cells round it that differ by grain alone.

    Else the greatest of many readings on a flat floor would be too great. A sharp point keeps its own.
    """
    height, width = relief.heights_mm.shape
    near = (within(rows + _OFFSETS, height) * width)[:, None] + within(columns + _OFFSETS, width)
    apart_mm = relief.heights_mm.take(near.reshape(_OFFSETS.size**2, len(rows))) * signs - readings_mm
    alike = np.abs(apart_mm) < _GRAIN_SDS * relief.damage.texture_mm
    return readings_mm + _PULL * column_sums(apart_mm * alike) / (column_sums(alike) + 1)


@lru_cache(maxsize=8)
def _placings(rows: Sampling, columns: Sampling) -> Field:
    """For the tip on a cell's middle and on the eight pixels round that, the share that each pixel bears."""
    return np.kron(_bearing(rows), _bearing(columns)).astype(np.float32)


def _bearing(sampling: Sampling) -> Field:
    half = TIP_MM / 2 / (sampling.gap * sampling.pixel_mm)
    cover = (half + 0.5 - np.abs(_OFFSETS.T - _OFFSETS[1:-1])).clip(0, 1)
    return np.asarray(cover / cover.sum(axis=1, keepdims=True))
