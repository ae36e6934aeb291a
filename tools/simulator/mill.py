"""A mill: the chuck that marks its cores, their board, its rig, and the rule by which it condemns them."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from tools.simulator.board import Board
from tools.simulator.marks import Shape
from tools.simulator.rig import Rig
from tools.simulator.truth import Truth

Span = tuple[float, float]

# How far apart the classes lie at a gap of 1.
_DEPTH_GAP_MM = 0.4
_LENGTH_GAP_MM = 6.0
_SHARE_GAP = 0.2  # of the limit


class Cause(StrEnum):
    DEPTH = "depth"
    LENGTH = "length"
    EITHER = "either"
    SHARE = "share"  # how much of the track is chewed
    TOGETHER = "together"  # depth times length, so a short mark may be deeper
    SLIP = "slip"  # one long pit, however long a chain of short ones is


@dataclass(frozen=True)
class Mill:
    """The defaults are the thesis's marks (4.1.1), on its rig."""

    jaws: int = 4
    shape: Shape = Shape.RAMP
    mark_offset_mm: float = 0.0  # along the core, from the middle of the sensor's view
    width_mm: float = 24.0
    slant_deg: float = 0.0  # the most, either way
    # Of a core's worst use.
    depths_mm: Span = (0.5, 1.9)
    lengths_mm: Span = (17.0, 60.0)
    ridge_per_depth: float = 2.3
    ridge_length_mm: float = 7.0
    uses: tuple[int, int] = (1, 4)  # the fewest and the most

    condemns_for: Cause = Cause.DEPTH
    depth_limit_mm: float = 1.1
    length_limit_mm: float = 38.0  # also of a single slip
    share_limit: float = 0.3
    gap: float = 1.0  # between the classes. At 0 they touch, and below 0 they overlap, as labels by eye do

    board: Board = Board()  # noqa: RUF009  (frozen)
    rig: Rig = Rig()  # noqa: RUF009  (frozen)

    def wear(self, truth: Truth) -> float:
        """By this mill's rule: 1 at the limit, and 1.05 for a core that is 5% past it."""
        return self._wear(truth, 0.0)

    def would_label(self, truth: Truth, good: bool) -> bool:
        """No core lies within the gap. Where the classes overlap, a core may get either label."""
        return self._wear(truth, -self.gap / 2) <= 1 if good else self._wear(truth, self.gap / 2) > 1

    def with_diameter(self, diameter_mm: float) -> Mill:
        """The sensor's job is set to match, so that an image holds as many turns as before."""
        profiles = round(self.rig.geometry.profiles * diameter_mm / self.board.diameter_mm)
        rig = replace(self.rig, geometry=replace(self.rig.geometry, profiles=profiles))
        return replace(self, board=replace(self.board, diameter_mm=diameter_mm), rig=rig)

    def _wear(self, truth: Truth, gaps: float) -> float:
        """With every limit moved outwards by so many gaps."""
        depth = truth.depth_mm / (self.depth_limit_mm + gaps * _DEPTH_GAP_MM)
        length_limit_mm = self.length_limit_mm + gaps * _LENGTH_GAP_MM
        length = truth.length_mm / length_limit_mm
        return {
            Cause.DEPTH: depth,
            Cause.LENGTH: length,
            Cause.EITHER: max(depth, length),
            Cause.SHARE: truth.damaged_share / (self.share_limit * (1 + gaps * _SHARE_GAP)),
            Cause.TOGETHER: math.sqrt(depth * length),
            Cause.SLIP: truth.slip_mm / length_limit_mm,
        }[self.condemns_for]


MILLS = {
    "depth": Mill(),
    "length": Mill(jaws=3, shape=Shape.BOWL, mark_offset_mm=-11.0, condemns_for=Cause.LENGTH),
    "either": Mill(jaws=6, shape=Shape.RIBBED, mark_offset_mm=9.0, condemns_for=Cause.EITHER),
}
