"""A chuck repeats its marks evenly round the core. These measures say how, and what is not repeated."""

from dataclasses import dataclass

import numpy as np

from models.measuring.cells import PATCH_CELLS, PLAIN_MM, Cells
from models.measuring.grid import Field, dilated, pooled, row_sums, runs, window_sums
from models.measuring.places import Reading
from models.measuring.relief import Relief
from models.measuring.turn import Turn

_JAWS = np.arange(2, 9)  # a chuck with 9, 10 or 12 also repeats as one of these does
_MOST_JAWS = 12
_STRIDE = 3  # every third row of cells is enough for the spacing
# Jaws are not quite evenly spaced, nor is a turn's pace even: a repeat may lie this share of a turn off.
_OFF_SHARE = 0.02
_CLEAR = 2.75  # times the plain band
_PIT_ROWS = 4  # of patches: how far a ridge reaches from its pit


@dataclass(frozen=True, eq=False)
class Repeats:
    """By patch, over one turn."""

    lone_mm: Field  # damage where the next jaws left none
    lone_rise_mm: Field  # beyond what the next jaws raised
    pitless_rise_mm: Field  # the same, with no pit beside it
    spacing_mm: float  # 0 if it is unclear


def repeats_of(relief: Relief, turn: Turn) -> Repeats:
    heights_mm = (relief.heights_mm * relief.damage.marked)[: turn.rows]
    rise_mm = pooled(heights_mm, PATCH_CELLS, np.maximum).clip(0)
    depth_mm = -pooled(heights_mm, PATCH_CELLS, np.minimum)
    size_mm = np.maximum(rise_mm, depth_mm)
    clear = size_mm.max() > _CLEAR * PLAIN_MM  # else the board's own waves may repeat as well
    lone_mm = _least(size_mm * (_under_the_next_jaws(size_mm) == 0))
    odd_mm = _least((rise_mm - _under_the_next_jaws(rise_mm)).clip(0))
    loose_mm = odd_mm * ~dilated(depth_mm > 0, _PIT_ROWS, 2)  # a ridge is board that came out of a pit
    loose_mm[:_PIT_ROWS] = loose_mm[-_PIT_ROWS:] = 0  # its pit may lie beyond the scan's end
    spacing_mm = _spacing(relief.heights_mm[: turn.rows]) * turn.row_mm if clear else 0
    return Repeats(lone_mm, odd_mm, loose_mm, spacing_mm)


def jaw_readings(repeats: Repeats, cells: Cells) -> dict[str, Reading]:
    def worst(patches_mm: Field) -> Reading:
        return Reading(float(patches_mm.max()), cells.peak_place(patches_mm))

    return {
        "lone_damage_mm": worst(repeats.lone_mm),
        "lone_rise_mm": worst(repeats.lone_rise_mm),
        "pitless_rise_mm": worst(repeats.pitless_rise_mm),
        "jaw_spacing_mm": Reading(repeats.spacing_mm),
    }


def _under_the_next_jaws(values_mm: Field) -> Field:
    """For each number of jaws, the most that lies near each patch's place one jaw further on or back."""
    rows = len(values_mm)
    near_mm = dilated(np.vstack([values_mm] * 2), round(_OFF_SHARE * rows) + 1, 1)
    near_mm = np.vstack([np.maximum(near_mm[:rows], near_mm[rows:])] * 2)
    steps = np.rint(rows / _JAWS).astype(int).tolist()
    return np.array([np.maximum(near_mm[step : step + rows], near_mm[rows - step : -step]) for step in steps])


def _least(unexplained_mm: Field) -> Field:
    """For the number of jaws that explains the most."""
    least_mm: Field = unexplained_mm[np.square(unexplained_mm).sum(axis=(1, 2)).argmin()]
    return least_mm


def _spacing(heights_mm: Field) -> float:
    """In rows: the shortest shift at which, and at whose multiples, the marks clearly repeat. 0 if none does.

    A scan of less than a turn spreads the marks out, however evenly they then fall.
    """
    # Faint marks count too, and deep ones count little more, so that a weak jaw is not passed over.
    marked = np.sqrt(row_sums(np.square(heights_mm[::_STRIDE]).clip(0, 1)))
    marked = window_sums(marked, max(1, round(_OFF_SHARE * len(marked))))
    marked -= marked.mean()
    rows = len(marked)
    match = np.correlate(marked, marked, "full")[rows - 1 :] / np.arange(rows, 0, -1)
    shifts = np.arange(rows / (_MOST_JAWS + 1), 0.6 * rows, 0.5)
    multiples = np.rint(np.outer(np.arange(1, 4), shifts)).astype(np.intp)
    inside = multiples < 0.7 * rows
    comb = (match.take(multiples, mode="clip") * inside).sum(axis=0) / inside.sum(axis=0)
    if comb.max() <= match[0] / 2:
        return 0
    starts, stops = runs(comb > 0.6 * comb.max())
    return _STRIDE * float(shifts[starts[0] + comb[starts[0] : stops[0]].argmax()])
