"""What the sensor could not see may be a hole, a split or a crack, or may hide one."""

from functools import reduce

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import PATCH_CELLS, PLAIN_MM, Cells
from models.measuring.grid import Mask, column_sums, dilated, eroded, quantile, row_sums, window_sums
from models.measuring.jaws import Repeats
from models.measuring.places import Reading
from models.measuring.relief import Relief

_STRETCH_MM = 30.0  # about one mark
_LONGEST_CRACK_MM = 60.0  # it is followed no further
_SHALLOW_WEIGHT = np.float32(0.15)  # against deep damage, which cannot be a wave in the board


def unseen_readings(scan: Scan, relief: Relief, repeats: Repeats) -> dict[str, Reading]:
    return _holes(relief) | _cracks(scan, relief, repeats) | _cut_off(relief) | _floor(scan, relief.cells)


def _holes(relief: Relief) -> dict[str, Reading]:
    cells = relief.cells
    holes = ~cells.seen & cells.clear_of_the_edges(3)  # the view's edges wander
    holes[~cells.taken] = False
    stretch = cells.rows.cells(_STRETCH_MM)
    thick = eroded(holes, 1)  # a ridge's shadow and an ordinary drop-out are thin
    areas_mm2 = window_sums(row_sums(thick), stretch) * cells.area_mm2
    # A split is part relief and part shadow, and wanders as it goes.
    spans_mm = row_sums(dilated(holes | relief.damage.deep, stretch // 4)[::2]) * cells.columns.cell_mm
    largest, widest = int(areas_mm2.argmax()), 2 * int(spans_mm.argmax())
    # Where marks cross the whole view, only its shadow tells a split from them.
    cells_along, last = _longest_path(holes.ravel(), 1, holes.shape[1], holes.shape[1])
    split = last // holes.shape[1]
    return {
        "split_mm": Reading(cells_along * cells.columns.cell_mm, cells.place(range(split - 8, split + 8))),
        "unseen_mm2": Reading(float(areas_mm2.max()), cells.place(range(largest, largest + stretch))),
        "break_mm": Reading(float(spans_mm.max()), cells.place(range(widest, widest + stretch // 2))),
    }


def _cracks(scan: Scan, relief: Relief, repeats: Repeats) -> dict[str, Reading]:
    """A crack too thin to see into is a line of missing pixels that, unlike drop-outs, has no break in it."""
    cells = relief.cells
    missing = scan.missing
    in_row = reduce(np.logical_or, (missing[third] for third in cells.rows.thirds()))
    gaps = reduce(np.logical_or, (in_row[:, third].copy() for third in cells.columns.thirds()))
    gaps[row_sums(gaps) > 0.9 * gaps.shape[1]] = False  # skipped profiles
    by_column = column_sums(gaps)
    gaps &= ~dilated(by_column > 2 * quantile(by_column) + len(gaps) / 8, 3)  # the edges of the view
    # A jaw's marks cast shadows of their own. A crack may have a lifted lip, but no other jaw repeats that.
    lone = (repeats.lone_mm > 0).repeat(PATCH_CELLS, axis=1).repeat(PATCH_CELLS, axis=0)
    bitten = relief.damage.deep.copy()
    bitten[: len(lone), : lone.shape[1]] &= ~lone
    gaps &= ~dilated(bitten, 3, 1)
    gaps[:, [0, -1]] = False
    width, lines = gaps.shape[1], []
    for forward, aside, cell_mm in ((1, width, cells.columns.cell_mm), (width, 1, cells.rows.cell_mm)):
        count, last = _longest_path(gaps.ravel(), forward, aside, int(_LONGEST_CRACK_MM / cell_mm))
        row, column = divmod(last, width)
        around = range(row - count, row + count), range(column - count, column + count)
        lines.append(Reading(count * cell_mm, cells.place(*around)))
    return {"crack_mm": max(lines, key=lambda line: line.value)}


def _longest_path(flags: Mask, forward: int, aside: int, most: int) -> tuple[int, int]:
    """Its length and its last place. Each step goes forward, and may go to either side as well."""
    margin = forward + aside
    padded = np.zeros(len(flags) + 2 * margin, np.bool_)
    ends, left, straight, right = (
        padded[margin - step :][: len(flags)] for step in (0, forward - aside, forward, forward + aside)
    )
    ends[:] = flags
    count = last = 0
    while count < most and ends[end := int(ends.argmax())]:
        count, last = count + 1, end
        np.logical_and(left | straight | right, flags, out=ends)
    return count, last


def _cut_off(relief: Relief) -> dict[str, Reading]:
    """The marks at the edge of the view, against those in the middle of their track. The rest is unseen."""
    cells = relief.cells
    weights = relief.damage.deep[::2] + _SHALLOW_WEIGHT * relief.damage.marked[::2]
    by_column = column_sums(np.abs(relief.heights_mm[::2]) * weights)
    edges = np.flatnonzero(cells.clear_of_the_edges(2))
    edges = edges[[0, -1]] if edges.size else np.arange(1)
    edge = int(edges[by_column[edges].argmax()])
    # A wave or two in the board must not count as a track, so each column starts with one faint mark's worth.
    faint = _SHALLOW_WEIGHT * PLAIN_MM * cells.rows.cells(_STRETCH_MM)
    place = cells.place(range(len(cells.taken)), range(edge, edge + 1))
    return {"cut_off_share": Reading(float(by_column[edge] / (by_column.max() + faint)), place)}


def _floor(scan: Scan, cells: Cells) -> dict[str, Reading]:
    """A pit that reaches the end of the measuring range may go on below it. Only pixels show that."""
    inside, stride = np.flatnonzero(cells.clear_of_the_edges(3)), cells.columns.stride
    if not inside.size:
        return {}
    across = slice(inside[0] * stride, (inside[-1] + 1) * stride, cells.columns.gap)
    # Less 1, a missing pixel wraps round to the highest value. One stray reading is not enough.
    counts = scan.counts[:: cells.rows.gap, across] - np.uint16(1)
    return {"floor_mm": Reading((int(np.maximum(counts[1:], counts[:-1]).min()) + 1) * scan.geometry.dz_mm)}
