"""Step 6: what each profile shows of the marks, as if the core were cut through there."""

from dataclasses import dataclass

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import PLAIN_MM
from models.measuring.grid import Field, Mask, column_sums, dilated, row_sums, runs
from models.measuring.relief import Relief
from models.measuring.seam import PLY_MM
from models.measuring.tip import fall_in_shadow, tip_readings

# A mark goes on for as long as this share of its width does, so a loose fibre does not lengthen it.
_WIDTH_SHARE = 0.15
# How far round the core a mark's shallow end may lie from its deep part.
_NEARBY_MM = 10.0
# The crest or trough of a wave is shorter than this, and fades out less steeply.
_LONGEST_WAVE_MM, _WAVE_SLOPE = 18.0, 0.06


@dataclass(frozen=True, eq=False)
class Sections:
    """One value for each row of cells."""

    sunk_mm: Field  # how deep the pit is over a good part of its width
    raised_mm: Field  # likewise the ridge
    depth_mm: Field  # under the gauge's tip
    ridge_mm: Field
    pit_width_mm: Field  # wherever it is below the wall
    half_width_mm: Field  # at half its depth
    pit_mm2: Field  # the area of the cut
    ridge_mm2: Field


def sections_of(scan: Scan, relief: Relief) -> Sections:
    """The relief must hold some damage."""
    cells, plain_mm, dx_mm = relief.cells, relief.plain_mm, relief.cells.columns.cell_mm
    in_track = np.flatnonzero(dilated(column_sums(relief.damaged) > 0, 1))
    track = np.s_[:, in_track[0] : in_track[-1] + 1]
    nearby = cells.rows.cells(_NEARBY_MM)
    damaged, own = relief.damaged[track], _own_cells(relief.deep[track], relief.damaged[track], nearby)
    on_seam = dilated(relief.seam_mm[track] != 0, 0, 1)
    heights_mm = relief.heights_mm[track] * (own & (damaged | ~on_seam))  # a trace of the seam may be left

    widest = dilated(row_sums(damaged & own), nearby)
    hidden = ~cells.taken | (row_sums(own & ~cells.seen[track]) > widest / 2) & (widest > 0)
    rows, rank = np.arange(len(widest)), (widest * _WIDTH_SHARE).astype(np.intp)
    ordered_mm = np.sort(heights_mm, axis=1)
    depth_mm, ridge_mm = _gauged(scan, relief, heights_mm, on_seam, track[1].start)
    # The mean over the track has little grain in it, so it need not clear the wider band of coarse board.
    weights = np.square(column_sums(damaged))
    mean_mm, spared_mm = relief.heights_mm[track] @ (weights / weights.sum()), plain_mm - PLAIN_MM
    gentle = ~dilated(np.abs(np.gradient(mean_mm, cells.rows.cell_mm)) > _WAVE_SLOPE, 1)
    sunk_mm = np.maximum(-ordered_mm[rows, rank], spared_mm - mean_mm)
    raised_mm = np.maximum(ordered_mm[rows, -1 - rank], spared_mm + mean_mm)
    pits, ridges = heights_mm < -plain_mm, heights_mm > plain_mm
    return Sections(
        sunk_mm=_carried_through(_without_waves(sunk_mm, gentle, relief), hidden),
        raised_mm=_carried_through(_without_waves(raised_mm, gentle, relief), hidden),
        depth_mm=depth_mm,
        ridge_mm=ridge_mm,
        pit_width_mm=row_sums(pits) * dx_mm,
        half_width_mm=row_sums(pits & (heights_mm < dilated(depth_mm, 3)[:, None] / -2)) * dx_mm,
        pit_mm2=row_sums(heights_mm * pits) * -dx_mm,
        ridge_mm2=row_sums(heights_mm * ridges) * dx_mm,
    )


def _own_cells(deep: Mask, damaged: Mask, nearby: int) -> Mask:
    """Those in line with a deep mark, so that coarse board beside it does not join it to the next."""
    in_line = dilated(deep, nearby, 1)
    own: Mask = in_line | dilated(damaged, 2, 1) & (row_sums(in_line) == 0)[:, None]
    return own


def _gauged(scan: Scan, relief: Relief, heights_mm: Field, on_seam: Mask, first: int) -> Field:
    """Each row's depth and ridge. As an inspector would, it keeps the tip off the seam where it can."""
    preference_mm = 2 * PLY_MM - on_seam * np.float32(PLY_MM)
    sizes_mm = np.array([-heights_mm, heights_mm])
    found = sizes_mm > relief.plain_mm
    best = ((sizes_mm + preference_mm) * found).argmax(axis=2)
    sides, rows = np.nonzero(np.take_along_axis(found, best[..., None], 2)[..., 0])
    readings_mm = np.zeros(best.shape, np.float32)
    signs = (2 * sides - 1).astype(np.float32)
    columns = first + best[sides, rows]
    # Where it cannot, the tip may have found the seam's middle, of which the cell shows only a part.
    beside = (columns + np.array([[0], [-1], [1]])).clip(0, relief.seam_mm.shape[1] - 1)
    seam_mm = relief.seam_mm[rows, beside] * signs
    readings_mm[sides, rows] = tip_readings(scan, relief, rows, columns, signs) - (
        seam_mm.max(axis=0) - seam_mm[0]
    )
    pit_rows = rows[sides == 0]
    readings_mm[0, pit_rows] += fall_in_shadow(relief, pit_rows, columns[sides == 0])
    return readings_mm.clip(0)


def _without_waves(values_mm: Field, gentle: Mask, relief: Relief) -> Field:
    """Clears each short stretch that is no deeper than the board's own waves, and fades out with no edge."""
    bare = values_mm <= 0.7 * relief.plain_mm
    fades = np.concatenate([[True], bare & gentle, [True]])
    starts, stops = runs(~bare & (values_mm < relief.faintest_mm))
    waves = (fades[starts] | fades[stops + 1]) & (stops - starts < relief.cells.rows.cells(_LONGEST_WAVE_MM))
    for rows in map(slice, starts[waves], stops[waves]):
        values_mm[rows] = 0
    return values_mm


def _carried_through(values_mm: Field, hidden: Mask) -> Field:
    """A mark is taken to go on through a shadow or a skipped profile. Bare wall stays bare."""
    known = np.flatnonzero(~hidden)
    if not known.size:
        return values_mm
    return np.maximum(values_mm, np.interp(np.arange(len(hidden)), known, values_mm[known]))
