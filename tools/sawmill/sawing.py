"""Cant sawing: planks from a block through the log's middle, and thin boards from the slabs beside it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from tools.sawmill.log import LENGTHS_MM, Log

KERF_MM = 4
PLANK_MM, PLANK_WIDTHS_MM = 50, (100, 150, 200)
BOARD_MM, BOARD_WIDTHS_MM = 25, (75, 100, 150)
_MOST_PLANKS = 7
_MOST_BOARDS_A_SIDE = 3
_STEP_MM = 100


@dataclass(frozen=True)
class Lumber:
    thickness_mm: int
    width_mm: int
    length_mm: int

    @property
    def name(self) -> str:
        return f"{self.thickness_mm}x{self.width_mm}x{self.length_mm}"

    @property
    def volume_mm3(self) -> int:
        return self.thickness_mm * self.width_mm * self.length_mm


PRODUCTS = tuple(
    Lumber(thickness_mm, width_mm, length_mm)
    for thickness_mm, widths_mm in ((BOARD_MM, BOARD_WIDTHS_MM), (PLANK_MM, PLANK_WIDTHS_MM))
    for width_mm, length_mm in product(widths_mm, LENGTHS_MM)
)


def saw(log: Log) -> Counter[Lumber]:
    """The basket of the pattern that yields the most. A plank counts double, as it fetches more."""

    def worth(pieces: list[Lumber]) -> int:
        return sum(piece.volume_mm3 * (2 if piece.thickness_mm == PLANK_MM else 1) for piece in pieces)

    patterns = ([*_planks(log, cant_mm), *_side_boards(log, cant_mm)] for cant_mm in PLANK_WIDTHS_MM)
    return Counter(piece for piece in max(patterns, key=worth) if piece.length_mm)


def _planks(log: Log, cant_mm: int) -> list[Lumber]:
    """The saws are centred on a plank or on a cut, whichever gives more."""

    def row(count: int) -> list[Lumber]:
        centres_mm = (np.arange(count) - (count - 1) / 2) * (PLANK_MM + KERF_MM)
        return [Lumber(PLANK_MM, cant_mm, _clear_mm(log, 0, y, cant_mm, PLANK_MM)) for y in centres_mm]

    rows = row(_MOST_PLANKS), row(_MOST_PLANKS - 1)
    return max(rows, key=lambda planks: sum(plank.length_mm for plank in planks))


def _side_boards(log: Log, cant_mm: int) -> Iterator[Lumber]:
    for side, layer in product((-1, 1), range(_MOST_BOARDS_A_SIDE)):
        x_mm = side * (cant_mm / 2 + KERF_MM + BOARD_MM / 2 + layer * (BOARD_MM + KERF_MM))
        edged = (
            Lumber(BOARD_MM, width, _clear_mm(log, x_mm, 0, BOARD_MM, width)) for width in BOARD_WIDTHS_MM
        )
        yield max(edged, key=lambda board: board.volume_mm3)


def _clear_mm(log: Log, x_mm: float, y_mm: float, across_mm: float, up_mm: float) -> int:
    """The longest stock length over which a rectangle centred on (x, y) has its corners in wood, or 0."""
    corners_x = x_mm + across_mm / 2 * np.array([[-1.0], [-1], [1], [1]])
    corners_y = y_mm + up_mm / 2 * np.array([[-1.0], [1], [-1], [1]])
    inside = log.holds(corners_x, corners_y, np.arange(0.0, log.length_mm, _STEP_MM)).all(axis=0)
    # The steps at which a corner is outside the wood, with one more beyond each end.
    wane = np.flatnonzero(np.concatenate([[True], ~inside, [True]]))
    clear_mm = (np.diff(wane).max() - 2) * _STEP_MM
    return max((length_mm for length_mm in LENGTHS_MM if length_mm <= clear_mm), default=0)
