"""What an inspector with a depth gauge and a tape would find on a core's finished damage."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tools.simulator.fields import PIXEL_MM, Field

_TIP_PIXELS = round(1.2 / PIXEL_MM)
_DAMAGED_MM = 0.25


@dataclass(frozen=True)
class Truth:
    depth_mm: float  # the lowest that a flat tip of 1.2 mm can go, from the undamaged wall
    length_mm: float  # the longest unbroken stretch round the core that is over 0.25 mm off the wall
    damaged_share: float  # of the circumference, from 0 to 1: all such stretches together
    slip_mm: float  # the longest pit, which ends where a ridge stands that is wider than it
    ridge_mm: float


def measure(relief_mm: Field) -> Truth:
    """`relief_mm` is the damage alone, all the way round, without the board's texture or seam."""
    pit_width = np.count_nonzero(relief_mm < -_DAMAGED_MM, axis=1)
    ridge_width = np.count_nonzero(relief_mm > _DAMAGED_MM, axis=1)
    damaged = _bridged(pit_width + ridge_width > 0)
    return Truth(
        depth_mm=max(0.0, -float(_under_the_tip(relief_mm).min())),
        length_mm=_longest_mm(damaged),
        damaged_share=float(damaged.mean()),
        slip_mm=_longest_mm(_bridged(pit_width > ridge_width)),
        ridge_mm=max(0.0, float(relief_mm.max())),
    )


def _under_the_tip(relief_mm: Field) -> Field:
    """The tip rests on the highest point beneath it."""
    for _ in range(_TIP_PIXELS - 1):
        before_mm: Field = np.roll(relief_mm, 1, axis=0)
        relief_mm = np.maximum(relief_mm, before_mm)
        relief_mm = np.maximum(relief_mm[:, 1:], relief_mm[:, :-1])
    return relief_mm


def _bridged(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A break that is too short for the tip to stand in is no break, as between a pit and its ridge."""
    steps = range(_TIP_PIXELS + 1)
    grown = np.any([np.roll(rows, step) for step in steps], axis=0)
    bridged: NDArray[np.bool_] = np.all([np.roll(grown, -step) for step in steps], axis=0)
    return bridged


def _longest_mm(rows: NDArray[np.bool_]) -> float:
    breaks = np.flatnonzero(~rows)
    longest = np.diff(breaks, append=breaks[0] + len(rows)).max() - 1 if len(breaks) else len(rows)
    return float(longest * PIXEL_MM)
