"""False reflections that are large enough to fill a cell or two."""

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import Cells
from models.measuring.grid import Field, Indices, Mask, median_of_three

_STANDS_OUT_MM = 0.5
# The camera looks in at an angle, so it cannot see the board both fall and rise this far in a pixel.
_CLIFF_MM = 0.9
_REACH, _PIXELS = 2, 5  # how far the board is looked for: in cells, and then in pixels
# The steps, in rows and in columns, to each cell that lies at that reach.
_RING = np.argwhere(np.pad(np.zeros((3, 3)), 1, constant_values=1)).T[..., None] - _REACH


def stray_cells(scan: Scan, cells: Cells, relief_mm: Field) -> tuple[Indices, Indices]:
    """Each stands out from the board on all four sides, and is cut off from it by cliffs.

    The point of a jaw's tooth stands out too, but it has slopes that lead down to it.
    """
    width = relief_mm.shape[1]
    out = _stands_out(relief_mm[: -2 * _REACH], relief_mm[_REACH:-_REACH], relief_mm[2 * _REACH :])
    rows, columns = np.divmod(np.flatnonzero(out) + _REACH * width, width)
    alone = _stands_out(*(relief_mm[rows, (columns + step) % width] for step in (-_REACH, 0, _REACH)))
    # A gouge that runs aslant stands out both ways too, but it goes on before and after.
    ring = (rows - _REACH + _RING[0]).clip(0, len(out) - 1), (columns + _RING[1]) % width
    before, after = np.split(out[ring], 2)
    alone &= ~(before.any(axis=0) & after.any(axis=0))
    rows, columns = rows[alone], columns[alone]

    profiles, pixels = scan.counts.shape
    down, across = cells.rows.pixels(rows, _PIXELS, profiles), cells.columns.pixels(columns, _PIXELS, pixels)
    lines = np.array([scan.counts[down, across[_PIXELS]], scan.counts[down[_PIXELS], across]], np.int32)
    seen = (lines[:, 1:] > 0) & (lines[:, :-1] > 0)
    cliffs = seen & (np.abs(np.diff(lines, axis=1)) * scan.geometry.dz_mm > _CLIFF_MM)
    round_the_core, along_it = cliffs.sum(axis=1)
    # A deep, short gouge has cliffs at its sides and at one end too, but it goes on for more than one row.
    one_row = _stands_out(*(relief_mm[rows + step, columns] for step in (-1, 0, 1)))
    # A speck that stands up is never damage, so it needs no cliffs.
    speck = one_row & ((round_the_core + along_it >= 2) | (relief_mm[rows, columns] > _CLIFF_MM))
    stray = speck | (round_the_core >= 2)
    return rows[stray], columns[stray]


def _stands_out(before_mm: Field, own_mm: Field, after_mm: Field) -> Mask:
    return np.asarray(np.abs(own_mm - median_of_three(before_mm, own_mm, after_mm)) > _STANDS_OUT_MM)
