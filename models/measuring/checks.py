"""The checks for failed captures and strange surfaces, and how much room each leaves for what is ordinary."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from firmware_bridge.reasons import Reason


class Stage(StrEnum):
    """The first check that fails gives the reason, so causes come before their symptoms."""

    CAPTURE = "capture"  # holds for any core, so it is learnt from all scans; the rest, from good cores
    WALL = "wall"  # what no chuck does
    SIZE = "size"  # what severe chuck marks do too, so the limits on wear are heard first


@dataclass(frozen=True)
class Check:
    """Training sets the limit at `factor` times what its scans reach, and `slack` further out.

    `bound` needs no training: it holds with no bundle, and no learnt limit lies beyond it.
    """

    stage: Stage
    measure: str
    side: Literal["above", "below"]
    factor: float
    slack: float
    reason: Reason = Reason.UNFAMILIAR_SURFACE
    bound: float | None = None

    def limit(self, reached: float) -> float:
        """A value beyond this fails. One that equals it passes."""
        if self.side == "above":
            limit = max(reached, reached * self.factor) + self.slack
            return limit if self.bound is None else min(limit, self.bound)
        limit = min(reached, reached * self.factor) - self.slack
        return limit if self.bound is None else max(limit, self.bound)


CHECKS = (
    Check(Stage.CAPTURE, "standoff_mm", "below", 1, 10, Reason.NO_CORE),
    Check(Stage.CAPTURE, "standoff_mm", "above", 1, 10, Reason.NO_CORE),
    Check(Stage.CAPTURE, "clearance_mm", "below", 0, 0, Reason.OUT_OF_RANGE, bound=1),
    Check(Stage.CAPTURE, "blank_mm", "above", 1.5, 10, Reason.TURN_INCOMPLETE, bound=40),
    Check(Stage.CAPTURE, "missing_share", "above", 1.5, 0.06, Reason.DIRTY_WINDOW),
    Check(Stage.CAPTURE, "intensity", "below", 0.6, 0, Reason.DIRTY_WINDOW),
    Check(Stage.CAPTURE, "blind_mm", "above", 1, 2.5, Reason.DIRTY_WINDOW),
    Check(Stage.CAPTURE, "view_mm", "below", 1, 9, Reason.DIRTY_WINDOW),
    Check(Stage.CAPTURE, "stalled_mm", "above", 1.25, 15, Reason.TURN_STALLED),
    Check(Stage.CAPTURE, "retraced_share", "above", 1.15, 0.05, Reason.TURN_INCOMPLETE),
    Check(Stage.CAPTURE, "turns", "below", 1, 0.08, Reason.TURN_INCOMPLETE),
    Check(Stage.CAPTURE, "turns", "above", 1, 0.1, Reason.TURN_INCOMPLETE),
    Check(Stage.CAPTURE, "end_step_mm", "above", 2, 0.2, Reason.TURN_INCOMPLETE),
    Check(Stage.CAPTURE, "grain_mm", "above", 1.07, 0, Reason.TURN_INCOMPLETE),
    Check(Stage.CAPTURE, "even_pace_share", "below", 0.95, 0.1, Reason.TURN_INCOMPLETE),
    Check(Stage.WALL, "out_of_round_mm", "above", 1.6, 1),
    Check(Stage.WALL, "waviness_mm", "above", 1.6, 0.12),
    Check(Stage.WALL, "flare_mm", "above", 1.6, 0.2),
    Check(Stage.WALL, "texture_mm", "above", 2, 0.02),
    Check(Stage.SIZE, "darkest_patch_share", "below", 0.85, 0),
    Check(Stage.SIZE, "brightest_patch_share", "above", 1.15, 0),
    Check(Stage.SIZE, "glare_mm2", "above", 2, 3),
    Check(Stage.SIZE, "crack_mm", "above", 1.15, 5.5),
    Check(Stage.SIZE, "split_mm", "above", 1.3, 12),
    Check(Stage.SIZE, "break_mm", "above", 1.2, 12),
    Check(Stage.SIZE, "pitless_rise_mm", "above", 1.25, 0.7),
    Check(Stage.SIZE, "ridge_share", "above", 1.3, 0.25),
    Check(Stage.SIZE, "stain_share", "above", 1.2, 0.08),
    Check(Stage.SIZE, "damaged_share", "above", 1.3, 0.2),
    Check(Stage.SIZE, "lone_damage_mm", "above", 1.15, 0.55),
    Check(Stage.SIZE, "lone_rise_mm", "above", 1.25, 0.5),
    Check(Stage.SIZE, "depth_mm", "above", 1.3, 0.3),
    Check(Stage.SIZE, "pit_length_mm", "above", 2, 20),
    # Last, since these blame the scan, and a strange surface can cause them as well.
    Check(Stage.SIZE, "cut_off_share", "above", 1.2, 0.4, Reason.NO_MARKS),
    Check(Stage.SIZE, "floor_mm", "below", 0, 0, Reason.OUT_OF_RANGE, bound=0.2),
    Check(Stage.SIZE, "unseen_mm2", "above", 1.3, 18, Reason.DIRTY_WINDOW),
    Check(Stage.SIZE, "jaw_spacing_mm", "above", 1.1, 0, Reason.TURN_INCOMPLETE),
)
