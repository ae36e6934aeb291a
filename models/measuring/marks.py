"""Step 8: finds the marks as unbroken stretches of damaged profiles, and measures each."""

from dataclasses import dataclass

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import PLAIN_MM
from models.measuring.grid import Field, row_sums, runs
from models.measuring.places import Place
from models.measuring.relief import Relief
from models.measuring.sections import sections_of
from models.measuring.turn import Turn

# A strip of wall narrower than this gives a jaw nothing to bear on, so the marks beside it count as one.
_BRIDGED_MM = 1.8
# A toothed jaw leaves a row of pits that are each this short, and may lie this far apart.
_TOOTH_MM, _BETWEEN_TEETH_MM = 6.0, 3.0

_Stretch = tuple[float, float]  # a start and a length, in rows and parts of a row


@dataclass(frozen=True)
class Mark:
    """Pits and ridges that run into each other. Lengths run round the core, and the width along it."""

    place: Place
    depth_mm: float
    mean_depth_mm: float
    length_mm: float
    unbroken_length_mm: float
    pit_length_mm: float
    width_mm: float
    ridge_mm: float
    volume_mm3: float
    ridge_volume_mm3: float


def find_marks(scan: Scan, relief: Relief, turn: Turn) -> list[Mark]:
    """In order round the core. What a scan shows twice is counted once."""
    if not relief.damage.marked.any():
        return []
    sections = sections_of(scan, relief)
    dy_mm, dx_mm = relief.cells.rows.cell_mm, relief.cells.columns.cell_mm
    # A jaw flattens what it slides over, so a ridge that is larger than the pit beside it ends one slip.
    standing = (sections.ridge_mm2 > sections.pit_mm2)[: turn.rows]
    sunk_mm, raised_mm = sections.sunk_mm[: turn.rows], sections.raised_mm[: turn.rows]
    pit_rows = _lengths_by_row(_stretches(sunk_mm * ~standing, turn.row_mm), turn.rows)
    ridge_rows = _lengths_by_row(_stretches(raised_mm * standing, turn.row_mm, bridged=False), turn.rows)
    damaged = relief.damage.marked[: turn.rows]
    width = damaged.shape[1]
    # How far the damage reaches from the right edge of the view, and from the left.
    reaches = [
        (width - each.argmax(axis=1)) * (row_sums(damaged) > 0) for each in (damaged, damaged[:, ::-1])
    ]
    sizes_mm = [each[: turn.rows] for each in (sections.depth_mm, sections.ridge_mm, sections.half_width_mm)]
    cuts = [
        each[: turn.rows] * turn.row_mm
        for each in (sections.pit_mm2, sections.ridge_mm2, sections.pit_width_mm)
    ]

    stretches = _stretches(np.maximum(sunk_mm, raised_mm), turn.row_mm)
    peaks = _by_stretch(np.maximum, [*sizes_mm, pit_rows, ridge_rows, *reaches], stretches)
    marks = []
    for (start, length), peak, total in zip(
        stretches, peaks, _by_stretch(np.add, cuts, stretches), strict=True
    ):
        depth_mm, ridge_mm, width_mm, pit, ridge, leftward, rightward = peak
        volume_mm3, ridge_volume_mm3, area_mm2 = total
        if not rightward:
            continue
        start_mm = (start + 0.5) * dy_mm
        marks.append(
            Mark(
                Place(start_mm, start_mm + length * dy_mm, (width - leftward) * dx_mm, rightward * dx_mm),
                depth_mm=depth_mm,
                mean_depth_mm=volume_mm3 / area_mm2 if area_mm2 else 0,
                length_mm=length * turn.row_mm,
                unbroken_length_mm=min(pit + ridge, length) * turn.row_mm,
                pit_length_mm=pit * turn.row_mm,
                width_mm=width_mm,
                ridge_mm=ridge_mm,
                volume_mm3=volume_mm3,
                ridge_volume_mm3=ridge_volume_mm3,
            )
        )
    return marks


def _lengths_by_row(stretches: list[_Stretch], rows: int) -> Field:
    """Each stretch's length in its middle row, and 0 elsewhere."""
    lengths = np.zeros(rows)
    for start, length in stretches:
        lengths[int(start + length / 2 + 0.5) % rows] = length
    return lengths


def _by_stretch(combine: np.ufunc, series: list[Field], stretches: list[_Stretch]) -> list[list[float]]:
    """For each stretch, what each series gives over its rows."""
    bounds = np.array([(start, start + length + 1) for start, length in stretches], np.intp).ravel()
    round_again = np.hstack([series, series, np.zeros((len(series), 1))])
    combined: list[list[float]] = combine.reduceat(round_again, bounds, axis=1)[:, ::2].T.tolist()
    return combined


def _stretches(values_mm: Field, row_mm: float, bridged: bool = True) -> list[_Stretch]:
    """Where values round a circle leave the plain band, over short breaks if it is `bridged`."""
    rows, lowest = len(values_mm), int(values_mm.argmin())
    if values_mm[lowest] > PLAIN_MM:
        return [(0, rows)]
    # Cut open at the lowest value, so that no stretch lies across the ends.
    excess_mm = np.concatenate([values_mm[lowest:], values_mm[: lowest + 1]]) - PLAIN_MM
    excess_mm = excess_mm.clip(-PLAIN_MM, PLAIN_MM)  # so a sheer edge falls midway between two rows
    starts, ends = (
        (after - excess_mm[after] / (excess_mm[after] - excess_mm[after - 1]) + lowest).tolist()
        for after in runs(excess_mm > 0)
    )
    gaps = [
        (end, start) for end, start in zip(ends, starts[1:] + [s + rows for s in starts[:1]], strict=True)
    ]
    teeth = [end - start < _TOOTH_MM / row_mm for start, end in zip(starts, ends, strict=True)]
    breaks = [
        (end, start)
        for (end, start), before, after in zip(gaps, teeth, teeth[1:] + teeth[:1], strict=True)
        if not bridged or (start - end) * row_mm >= (_BETWEEN_TEETH_MM if before and after else _BRIDGED_MM)
    ]
    if gaps and not breaks:
        return [(0, rows)]
    pairs = zip(breaks, breaks[1:] + breaks[:1], strict=True)
    return sorted((start % rows, (end - start) % rows) for (_, start), (end, _) in pairs)
