"""Step 7: what each profile shows of the marks, as if the core were cut through there."""

from dataclasses import dataclass

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.grid import Field, Mask, column_sums, dilated, row_sums
from models.measuring.relief import Relief
from models.measuring.tip import gauged

_IN_LINE_MM = 10.0  # what is unseen this far before or behind a mark may hide more of it


@dataclass(frozen=True, eq=False)
class Sections:
    """One value for each row of cells."""

    sunk_mm: Field  # these two say where a mark starts and ends
    raised_mm: Field
    depth_mm: Field  # under the gauge's tip
    ridge_mm: Field
    pit_width_mm: Field  # wherever it is below the wall
    half_width_mm: Field  # at half its depth
    pit_mm2: Field  # the area of the cut
    ridge_mm2: Field


def sections_of(scan: Scan, relief: Relief) -> Sections:
    """The relief must hold some damage."""
    cells, damage, dx_mm = relief.cells, relief.damage, relief.cells.columns.cell_mm
    in_track = np.flatnonzero(column_sums(damage.marked))
    track = np.s_[:, in_track[0] : in_track[-1] + 1]
    heights_mm = relief.heights_mm[track] * damage.marked[track]
    in_line = dilated(damage.marked[track], cells.rows.cells(_IN_LINE_MM))
    hidden = ~cells.taken | (row_sums(in_line & ~cells.seen[track]) > row_sums(in_line) / 2)
    depth_mm, ridge_mm = gauged(scan, relief, heights_mm, track[1])
    return Sections(
        sunk_mm=_carried_through(damage.sunk_mm, hidden),
        raised_mm=_carried_through(damage.raised_mm, hidden),
        depth_mm=depth_mm,
        ridge_mm=ridge_mm,
        pit_width_mm=row_sums(heights_mm < 0) * dx_mm,
        half_width_mm=row_sums(heights_mm < dilated(depth_mm, 3)[:, None] / -2) * dx_mm,
        pit_mm2=row_sums(np.minimum(heights_mm, 0)) * -dx_mm,
        ridge_mm2=row_sums(np.maximum(heights_mm, 0)) * dx_mm,
    )


def _carried_through(values_mm: Field, hidden: Mask) -> Field:
    """A mark is taken to go on through a shadow or a skipped profile. Bare wall stays bare."""
    known = np.flatnonzero(~hidden)
    if not known.size:
        return values_mm
    return np.maximum(values_mm, np.interp(np.arange(len(hidden)), known, values_mm[known]))
