"""Step 3: the seam of the innermost ply, a spiral that would else deepen the marks and join them up."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.measuring.cells import Cells
from models.measuring.grid import Field, column_sums, dilated, median_of_three

# A gap or an overlap between two edges of a ply is no deeper or higher than the ply is thick.
PLY_MM = 0.6
_WIDEST_MM = 3.5
# The seam advances by the ply's width in one turn.
_PITCH_MM = 50.0, 250.0
_SLOPE_LAG_MM = 45.0
# It runs on through most of so many bands round the core. A mark crosses it in one or two.
_BAND_MM, _BANDS = 32.0, 7
_FAINT_MM = 0.05  # under the error that is allowed in a depth
_STRIDE = 3  # every third row is enough


def seam_relief(relief_mm: Field, cells: Cells) -> Field:
    """The thin relief that stays the same along the spiral: 0 for most cells."""
    thin_mm, known = _thin_relief(relief_mm[::_STRIDE], cells)
    rows, columns = relief_mm.shape
    shifts = np.rint(_slope(thin_mm, cells) * np.arange(rows)).astype(np.intp)
    # A bin for each line that runs parallel to the seam, in each band.
    bands, lines = np.arange(rows) // cells.rows.cells(_BAND_MM), columns + abs(int(shifts[-1]))
    first_bins = bands * lines + shifts.max() - shifts
    bins = (first_bins[::_STRIDE, None] + np.arange(columns)).ravel()
    total_mm, count = (
        np.bincount(bins, each.ravel(), (bands[-1] + 1) * lines).reshape(-1, lines)
        for each in (thin_mm, known)
    )
    seam_mm = _median_of_bands(total_mm / np.where(count > 1, count, np.nan))
    seam_mm *= dilated(np.abs(seam_mm) > _FAINT_MM, 0, 1)
    by_cell_mm: Field = sliding_window_view(seam_mm.ravel(), columns)[first_bins]
    return by_cell_mm


def _thin_relief(relief_mm: Field, cells: Cells) -> tuple[Field, Field]:
    """How far each cell lies below or above the board on both sides of it; and 1 where that may be a seam."""
    reach = min(cells.columns.cells(_WIDEST_MM), relief_mm.shape[1] // 4)
    flat_mm = relief_mm.ravel()
    beside_mm = median_of_three(np.roll(flat_mm, reach), flat_mm, np.roll(flat_mm, -reach))
    thin_mm = (flat_mm - beside_mm).reshape(relief_mm.shape)
    usable = ~dilated(np.abs(thin_mm) > PLY_MM, 1, 1) & ~dilated(~cells.seen[::_STRIDE], 0, reach)
    usable[:, :reach] = usable[:, -reach:] = False
    known = usable.view(np.uint8).astype(np.float32)
    return thin_mm * known, known


def _slope(thin_mm: Field, cells: Cells) -> float:
    """In columns for each row: the shift at which profiles best match those a little further on."""
    rows, columns = thin_mm.shape
    thin_mm = thin_mm - column_sums(thin_mm) / rows  # the sensor's stripes match at no shift
    # Quiet columns count for more, or a ribbed jaw's furrows would drown the seam.
    thin_mm /= column_sums(np.square(thin_mm)) / rows + _FAINT_MM**2
    lag = min(cells.rows.cells(_SLOPE_LAG_MM / _STRIDE), rows // 8)
    products, places = thin_mm[:-lag].T @ thin_mm[lag:], np.arange(columns)
    matches = np.bincount((places - places[:, None] + places[-1]).ravel(), products.ravel())
    shifts = np.arange(len(matches)) - places[-1]
    least, most = (pitch_mm / cells.columns.cell_mm * lag / rows for pitch_mm in _PITCH_MM)
    possible = (np.abs(shifts) >= int(least)) & (np.abs(shifts) <= most + 1)
    best = 1 + int(np.argmax(np.where(possible, matches, -np.inf)[1:-1]))
    before, peak, after = matches[best - 1 : best + 2].tolist()
    vertex = (after - before) / max(2 * (2 * peak - before - after), 1e-12)  # of a parabola through the three
    return (int(shifts[best]) + min(max(vertex, -0.5), 0.5)) / (lag * _STRIDE)


def _median_of_bands(means_mm: Field) -> Field:
    """Along each line, leaving out NaN. Of two middle values it takes the one nearer 0; one is too few."""
    bands, lines = means_mm.shape
    padded_mm = np.full((bands + _BANDS - 1, lines), np.nan, np.float32)
    padded_mm[_BANDS // 2 : _BANDS // 2 + bands] = means_mm
    nearby_mm = np.array([padded_mm[first : first + bands].ravel() for first in range(_BANDS)])
    # Only a few lines can hold a seam, and only those are sorted.
    bins = np.flatnonzero(dilated((np.abs(nearby_mm) > _FAINT_MM).sum(axis=0, dtype=np.uint8) > 1, 1))
    ordered_mm = np.sort(nearby_mm[:, bins], axis=0)
    known, each = np.isfinite(ordered_mm).sum(axis=0), np.arange(len(bins))
    middle_mm = np.clip(0, ordered_mm[(known - 1) // 2, each], ordered_mm[known // 2, each])
    medians_mm = np.zeros(means_mm.shape, np.float32)
    medians_mm.put(bins, np.where(known > 1, middle_mm, 0))
    return medians_mm
