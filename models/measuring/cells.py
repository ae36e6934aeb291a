"""Step 1: pixels to cells the size of a gauge's tip, which stray readings and small drop-outs do not move."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.scan import Scan
from models.measuring.grid import (
    Field,
    Indices,
    Mask,
    column_sums,
    dilated,
    eroded,
    median_of_three,
    row_sums,
    within,
)
from models.measuring.places import Place

TIP_MM = 1.2
# Relief within this of the wall is the board's own unevenness, and no damage. The rule is 0.25 mm; a
# little less is taken, so that noise does not break a mark that only just meets it.
PLAIN_MM = 0.23
# Brightness and repeats are compared in squares of so many cells: about 5 mm, the size of a screw's head.
PATCH_CELLS = 4
# What lies this far below the wall is the rig, in a column with over this share of it and less of wall.
_BACKGROUND_MM, _BACKGROUND_SHARE = 7.0, 0.1
# Less than this cannot be levelled: the rows and columns of cells, and the share of them that was seen.
_LEAST_ROWS, _LEAST_COLUMNS, _LEAST_SEEN_SHARE = 64, 8, 0.1


@dataclass(frozen=True)
class Sampling:
    """Along one axis: a cell starts every `stride` pixels, and takes three pixels that lie `gap` apart."""

    pixel_mm: float
    stride: int
    gap: int

    @classmethod
    def of(cls, pixel_mm: float) -> Sampling:
        return cls(pixel_mm, max(1, round(TIP_MM / pixel_mm)), max(1, round(TIP_MM / 3 / pixel_mm)))

    @property
    def cell_mm(self) -> float:
        return self.stride * self.pixel_mm

    def cells(self, length_mm: float) -> int:
        return max(1, round(length_mm / self.cell_mm))

    def pixels(self, cells: Indices, reach: int, size: int) -> Indices:
        """A column for each cell: its middle pixel, and `reach` more to either side that lie `gap` apart."""
        return within(cells * self.stride + self.gap * np.arange(1 - reach, 2 + reach)[:, None], size)

    def thirds(self) -> tuple[slice, slice, slice]:
        gap, stride = self.gap, self.stride
        return slice(0, -2 * gap, stride), slice(gap, -gap, stride), slice(2 * gap, None, stride)


@dataclass(frozen=True, eq=False)
class Cells:
    """Heights count from the far end of the measuring range. They and the intensity are 0 where unseen."""

    heights_mm: Field
    intensity: Field
    seen: Mask
    presence: Field  # `seen` as 1 or 0, to multiply by
    rows: Sampling
    columns: Sampling
    taken: Mask  # by row: False for profiles that the sensor skipped
    in_view: Mask  # by column: False past the sensor's view, past the core's end, and behind dirt

    @property
    def area_mm2(self) -> float:
        return self.rows.cell_mm * self.columns.cell_mm

    def clear_of_the_edges(self, columns: int) -> Mask:
        """By column: in view, and so far from both its edges. A blind stripe inside the view is no edge."""
        after_first, before_last = (np.logical_or.accumulate(self.in_view[::way])[::way] for way in (1, -1))
        return eroded(after_first & before_last, columns) & self.in_view

    def place(self, rows: range, columns: range | None = None) -> Place:
        """Right across the view, unless columns are given."""
        width = len(self.in_view)
        columns = range(max(columns.start, 0), min(columns.stop, width)) if columns else range(width)
        dy_mm, dx_mm = self.rows.cell_mm, self.columns.cell_mm
        return Place(rows.start * dy_mm, rows.stop * dy_mm, columns.start * dx_mm, columns.stop * dx_mm)

    def peak_place(self, patches: Field, stride: int = PATCH_CELLS) -> Place:
        """Of the patch with the greatest value, and its neighbours. A patch starts every `stride` cells."""
        peak = divmod(int(patches.argmax()), patches.shape[1])
        return self.place(*(range(at * stride - PATCH_CELLS, at * stride + 2 * PATCH_CELLS) for at in peak))


def cells_of(scan: Scan) -> Cells | None:
    """None if there is too little to find a wall in."""
    rows, columns = Sampling.of(scan.geometry.dy_mm), Sampling.of(scan.geometry.dx_mm)
    counts = _medians(scan.counts, rows, columns)
    _clear_background(counts, _BACKGROUND_MM / scan.geometry.dz_mm)
    seen = counts > 0
    if len(seen) < _LEAST_ROWS or np.count_nonzero(seen) <= _LEAST_SEEN_SHARE * seen.size:
        return None
    presence = seen.view(np.uint8).astype(np.float32)
    by_row, by_column = row_sums(presence), column_sums(presence)
    taken, in_view = by_row > by_row.max() / 4, by_column > by_column.max() / 2
    if np.count_nonzero(in_view) < _LEAST_COLUMNS:
        return None
    heights_mm = counts.astype(np.float32) * scan.geometry.dz_mm
    intensity = _medians(scan.intensity, rows, columns).astype(np.float32) * presence
    return Cells(heights_mm, intensity, seen, presence, rows, columns, taken, in_view)


def _clear_background(counts: NDArray[np.uint16], least_drop: float) -> None:
    """Where the view runs past the core's end, the sensor may see the rig. That counts as unseen."""

    def far_below(rows: NDArray[np.uint16]) -> Mask:
        wall = np.sort(rows, axis=1)[:, rows.shape[1] * 3 // 4, None]
        below: Mask = (rows > 0) & (rows < wall - least_drop)
        return below

    if not counts.size:
        return
    sample = counts[::16]
    below = far_below(sample)
    if np.count_nonzero(below) <= _BACKGROUND_SHARE * len(sample):
        return
    # A column that shows wall for part of the turn is no end: a piece has broken out of it.
    no_wall = ((sample > 0) & ~below).mean(axis=0) < _BACKGROUND_SHARE
    if (past_the_end := no_wall & (below.mean(axis=0) > _BACKGROUND_SHARE)).any():
        counts[far_below(counts) & dilated(past_the_end, 4)] = 0  # the end wanders as the core turns


def _medians[T: (np.uint8, np.uint16)](pixels: NDArray[T], rows: Sampling, columns: Sampling) -> NDArray[T]:
    """Of three profiles, and then of three columns. Of two readings it takes the higher; one is too few.

    A missing pixel is 0, so taking 1 away wraps it round to the highest value, and adding 1 brings it back.
    """
    one = pixels.dtype.type(1)
    down = median_of_three(*(pixels[third] - one for third in rows.thirds()))
    return median_of_three(*(down[:, third].copy() for third in columns.thirds())) + one
