"""Step 6: how the core moved, as told by the board's grain, which matches only where it is seen twice."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from firmware_bridge.scan import Scan
from models.measuring.cells import PLAIN_MM
from models.measuring.grain import cell_grain, pixel_grain
from models.measuring.grid import Field, Mask, longest_run, row_sums
from models.measuring.relief import Relief

_MOST_TURNS = 1.27
_START_ROWS = 40  # of cells. Over more, an uneven pace puts the two sightings out of step
_SHORT_ROWS, _CHANGE_ROWS = 14, 3
_CREEP_CELLS = 4  # how far a core may creep along its axis in one turn
# Chance gives the first, over the places that are tried, once in 25,000 scans, and the second once in 400.
_LONG_MATCH_SDS, _SHORT_MATCH_SDS = 5.5, 4.5
# Rows of cells that lie this far apart share no grain.
_UNRELATED_ROWS = 10
_ALIKE = 0.2  # five times what chance gives over that many rows, and half of it over four times as many
# The first shows in full a core that rolls back by 20 mm. The second shows a longer way back on faint grain.
_FEW_LAGS, _LAGS = 36, 64
# The inside diameters to which cores are commonly made.
_DIAMETERS_MM = (*(25.4 * inches for inches in (3, 4, 5, 6, 8, 10, 12, 16)), 150, 200, 250, 300, 305)


@dataclass(frozen=True)
class Turn:
    rows: int  # of cells, in one turn: all of them, unless the scan's end shows its start again
    row_mm: float  # how far the wall moved from one row to the next
    stalled: range  # the longest run of rows that show one and the same place
    turning_point: int  # the row about which the grain is most like its mirror image
    mirrored_share: float


def turn_of(scan: Scan, relief: Relief) -> Turn:
    grain, geometry, row_mm = cell_grain(relief), scan.geometry, relief.cells.rows.cell_mm
    rows = len(grain) - (_long_overlap(grain, relief.heights_mm) or _short_overlap(scan, relief))
    if _is_a_circumference(geometry.profiles * geometry.dy_mm):
        row_mm *= len(grain) / rows
    mirrored = _mirrored(_likeness(grain))
    stalled = _stalled(grain, relief.damage.marked)
    return Turn(rows, row_mm, stalled, int(mirrored.argmax()) // 2, float(mirrored.max()))


def _is_a_circumference(length_mm: float) -> bool:
    """If so, a scan holds more than a turn only when the encoder's wheel slips, which shortens the marks."""
    return any(abs(length_mm - np.pi * diameter_mm) < 0.7 for diameter_mm in _DIAMETERS_MM)


def _long_overlap(grain: Field, heights_mm: Field) -> int:
    """In rows of cells."""
    start, start_mm = (_changes(each[: _START_ROWS + _CHANGE_ROWS]) for each in (grain, heights_mm))
    start *= np.abs(start_mm) < PLAIN_MM  # else one jaw's edges might match the next one's
    end = _changes(grain[int(len(grain) / _MOST_TURNS) :])
    return _overlap(start, end, _CREEP_CELLS, _LONG_MATCH_SDS)


def _short_overlap(scan: Scan, relief: Relief) -> int:
    """A few rows of cells are too few to match, so this takes the pixels. It matters only to a mark there."""
    cells, damaged = relief.cells, relief.damage.marked
    if not (damaged[:_SHORT_ROWS].any() and damaged[-_SHORT_ROWS:].any()):
        return 0
    first = np.arange(0, _SHORT_ROWS * cells.rows.stride, cells.rows.gap)
    last = first + len(scan.counts) - 1 - first[-1]
    start, end = (_changes(pixel_grain(scan, each, cells.columns.gap, 3)) for each in (first, last))
    profiles = _overlap(start, end, 3 * _CREEP_CELLS, _SHORT_MATCH_SDS) * cells.rows.gap
    return round(profiles / cells.rows.stride)


def _changes(values: Field) -> Field:
    """Round the core. In these the seam, the sensor's stripes and a mark's sides match nowhere."""
    return values[_CHANGE_ROWS:] - values[:-_CHANGE_ROWS]


def _overlap(start: Field, end: Field, most_creep: int, least_sds: float) -> int:
    """How many of the last rows show the first ones again, perhaps a little to one side. 0 if none do."""
    rows, columns = start.shape
    padded = np.zeros((rows, columns + 2 * most_creep), np.float32)
    padded[:, most_creep:-most_creep] = start
    crept = padded.take(np.arange(2 * most_creep + 1)[:, None] + np.arange(columns), axis=1)
    products = (end @ crept.reshape(-1, columns).T).reshape(len(end), rows, -1)
    # Row n of the start goes with row n after each place that is tried.
    sums = np.zeros_like(products[:, 0])
    for row in range(min(rows, len(end))):
        sums[: len(end) - row] += products[row:, row]
    matches = sums.T / np.sqrt(np.minimum(np.arange(len(end), 0, -1), rows))
    if matches.max() <= least_sds * matches.std():
        return 0
    return len(end) + _CHANGE_ROWS - int(matches.max(axis=0).argmax())


def _stalled(grain: Field, damaged: Mask) -> range:
    """A jaw that slips scores lines, which stay alike as well. So the wall beside it counts for more."""
    signs = np.sign(grain) * (1 - damaged * np.float32(0.8))
    agree = signs[:-_UNRELATED_ROWS] * signs[_UNRELATED_ROWS:]
    balance, compared = row_sums(agree), row_sums(np.abs(agree))
    briefly, faintly = (
        np.convolve(balance - _ALIKE / times * compared, np.ones(times**2 * _UNRELATED_ROWS), "same") > 0
        for times in (1, 2)
    )
    return longest_run(briefly | faintly)


def _likeness(grain: Field) -> Field:
    """Of each row to those that follow it, by lag and row: 1 if all their signs agree, and about 0 by chance.

    A row's signs are the bits of one word, so that all these pairs cost as much as one would in numbers.
    """
    rows, columns = grain.shape[0], grain[:, max(0, grain.shape[1] // 2 - 32) :][:, :64]
    bits = np.zeros((2, rows + _LAGS, 64), np.bool_)
    bits[:, :rows, : columns.shape[1]] = columns > 0, columns != 0
    signs, known = sliding_window_view(np.packbits(bits).view(np.uint64).reshape(2, -1), rows, axis=1)
    both = known & known[0]
    compared, differing = (np.bitwise_count(each).view(np.int8) for each in (both, (signs ^ signs[0]) & both))
    balance: Field = (compared - differing - differing).astype(np.float32)
    return balance / max(int(compared[0].max()), 1)


def _mirrored(likeness: Field) -> Field:
    """Where a core turns back, the profiles after that point repeat those before it. For each half row."""
    first, rows = _UNRELATED_ROWS // 2, likeness.shape[1]
    few, many = totals = np.zeros((2, 2 * rows + _LAGS), np.float32)
    for lag in range(first, _LAGS):
        (few if lag < _FEW_LAGS else many)[lag : lag + 2 * rows : 2] += likeness[lag]
    many += few
    many *= ((_FEW_LAGS - first) / (_LAGS - first)) ** 0.5  # so that chance gives as much in both
    # Ribs that run round the core mirror themselves about any point, but a turning point is sharp.
    beside = (np.roll(totals, _UNRELATED_ROWS, axis=1) + np.roll(totals, -_UNRELATED_ROWS, axis=1)) / 2
    return np.asarray((totals - beside).max(axis=0) / ((_FEW_LAGS - first) / 2))
