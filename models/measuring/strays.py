"""False reflections that are large enough to fill a few cells."""

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import Cells
from models.measuring.grid import Field, Indices, Mask, median_of_three

_STANDS_OUT_MM, _ROWS, _COLUMNS = 0.5, 3, 4  # from the board that lies so many cells away
# Board has slopes, so it shows every height between a pit's floor and its rim. No band this wide is empty.
_GAP_MM = 0.6
_LARGEST_MM2 = 6.0
_WINDOW_PIXELS, _SHADOW_PIXELS = 9, 4  # to either side


def stray_cells(scan: Scan, cells: Cells, relief_mm: Field) -> tuple[Indices, Indices]:
    """Each shows one of a few pixels that float above or below all the board round them.

    The point of a jaw's tooth stands out too, but it has slopes that lead down to it.
    """
    rows, columns, rising = _standing_out(relief_mm)
    for reach in 1, _WINDOW_PIXELS:  # the cell's own columns are quick to look at, and clear most
        floats = _floats(scan, cells, rows, columns, rising, reach)
        rows, columns, rising = rows[floats], columns[floats], rising[floats]
    stray = rising | ~_beside_a_shadow(scan, cells, rows, columns)
    return rows[stray], columns[stray]


def _beside_a_shadow(scan: Scan, cells: Cells, rows: Indices, columns: Indices) -> Mask:
    """A small, deep pit hides its own slope and most of its floor, so the rest of it seems to float."""
    profiles, pixels = scan.counts.shape
    down, across = cells.rows.pixels(rows, _SHADOW_PIXELS, profiles), cells.columns.pixels(columns, 1, pixels)
    return np.asarray((scan.counts[down[:, None], across] == 0).all(axis=1).any(axis=0))


def _floats(scan: Scan, cells: Cells, rows: Indices, columns: Indices, rising: Mask, reach: int) -> Mask:
    """By cell: whether it lies beyond a gap in the heights round it, with few other pixels."""
    (profiles, pixels), dz_mm = scan.counts.shape, scan.geometry.dz_mm
    down = cells.rows.pixels(rows, _WINDOW_PIXELS, profiles).T[:, :, None]
    across = cells.columns.pixels(columns, reach, pixels).T[:, None]
    windows = scan.counts.take(down * pixels + across)
    windows[:, 1:] *= down[:, 1:] > down[:, :-1]  # past the scan's ends, its last profile comes again
    own = np.rint(cells.heights_mm[rows, columns] / dz_mm).astype(np.uint16)[:, None]
    windows = windows.reshape(len(rows), down.shape[1] * across.shape[2])
    # A negated count wraps round, so the lowest becomes the highest, and a missing pixel stays 0.
    windows, own = (np.where(rising[:, None], each, -each) for each in (windows, own))
    pixel_mm2 = cells.rows.gap * cells.rows.pixel_mm * cells.columns.gap * cells.columns.pixel_mm
    furthest = np.sort(windows)[:, -round(_LARGEST_MM2 / pixel_mm2) - 1 :]
    gaps = (np.diff(furthest) > _GAP_MM / dz_mm) & (furthest[:, :-1] > 0)
    return np.asarray((gaps & (furthest[:, :-1] < own)).any(axis=1))


def _standing_out(relief_mm: Field) -> tuple[Indices, Indices, Mask]:
    """The cells that stand out on all four sides, and which of them do so upwards."""
    width = relief_mm.shape[1]
    out_mm = _beyond(np.roll(relief_mm, _ROWS, 0), relief_mm, np.roll(relief_mm, -_ROWS, 0))
    rows, columns = np.divmod(np.flatnonzero(np.abs(out_mm) > _STANDS_OUT_MM), width)
    along_mm = _beyond(*(relief_mm[rows, (columns + step) % width] for step in (-_COLUMNS, 0, _COLUMNS)))
    alone = np.abs(along_mm) > _STANDS_OUT_MM
    return rows[alone], columns[alone], along_mm[alone] > 0


def _beyond(before_mm: Field, own_mm: Field, after_mm: Field) -> Field:
    return np.asarray(own_mm - median_of_three(before_mm, own_mm, after_mm))
