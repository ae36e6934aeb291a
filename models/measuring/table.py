"""Every measure of a scan: its name, its unit, its words, and which way is worse."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# Stored with bundles and journal rows. Raise it whenever the same scan would measure differently.
VERSION = 2

Measures = Mapping[str, float]
Direction = Literal["above", "below", "either"]

_UNITS = {"mm": "mm", "mm2": "mm²", "mm3": "mm³", "share": "%"}


@dataclass(frozen=True)
class Measure:
    name: str
    words: str
    direction: Direction = "above"  # the side of a limit on which it is worse

    @property
    def unit(self) -> str:
        """A share is stored from 0 to 1, and shown in percent."""
        return _unit(self.name)


# What a chuck does to a core, and so what a mill may set a limit on. Each is 0 for a core with no marks.
_WEAR = (
    Measure("depth_mm", "Deepest mark"),
    Measure("mean_depth_mm", "Greatest mean depth of a mark"),
    Measure("length_mm", "Longest mark"),
    Measure("unbroken_length_mm", "Longest single slip"),
    Measure("pit_length_mm", "Longest pit"),
    Measure("width_mm", "Widest pit"),
    Measure("ridge_mm", "Highest ridge"),
    Measure("volume_mm3", "Largest pit"),
    Measure("ridge_volume_mm3", "Largest ridge"),
    Measure("total_volume_mm3", "Volume of all pits"),
    Measure("damaged_share", "Damaged share of the circumference"),
)
_CAPTURE = (
    Measure("missing_share", "Missing pixels"),
    Measure("intensity", "Mean intensity", "below"),
    Measure("standoff_mm", "Height of the wall", "either"),
    Measure("clearance_mm", "Measuring range left below the wall", "below"),
    Measure("view_mm", "Width in view", "below"),
    Measure("blind_mm", "Blind stripe round the core"),
    Measure("blank_mm", "Longest stretch with no profile"),
    Measure("turns", "Turns in the scan", "either"),
    Measure("end_step_mm", "Step between the turn's two ends"),
    Measure("grain_mm", "Length of the board's grain"),
    Measure("even_pace_share", "Evenness of the turn's pace", "below"),
    Measure("stalled_mm", "Longest stretch with no movement"),
    Measure("retraced_share", "Likeness of a stretch to its mirror image"),
)
_SURFACE = (
    Measure("marks", "Number of marks", "below"),
    Measure("out_of_round_mm", "Out-of-roundness"),
    Measure("waviness_mm", "Waviness round the core"),
    Measure("flare_mm", "Flare or groove right round the core"),
    Measure("texture_mm", "Roughness of the wall"),
    Measure("darkest_patch_share", "Brightness of the darkest patch", "below"),
    Measure("brightest_patch_share", "Brightness of the brightest patch"),
    Measure("stain_share", "Stain or tape on the bare wall"),
    Measure("glare_mm2", "Glare, as from metal"),
    Measure("cut_off_share", "Damage at the edge of the view"),
    Measure("floor_mm", "Measuring range left below the deepest pit", "below"),
    Measure("unseen_mm2", "Largest unseen patch"),
    Measure("break_mm", "Widest break in the wall"),
    Measure("split_mm", "Longest shadow along the core"),
    Measure("crack_mm", "Longest unseen line in the bare wall"),
    Measure("pitless_rise_mm", "Highest rise with no pit beside it"),
    Measure("ridge_share", "Highest ridge against the deepest mark"),
    Measure("lone_damage_mm", "Damage that no other jaw repeats"),
    Measure("lone_rise_mm", "Rise above what the other jaws raised"),
    Measure("jaw_spacing_mm", "Spacing of the jaws' marks"),
)

MEASURES = {measure.name: measure for measure in _WEAR + _CAPTURE + _SURFACE}
WEAR_MEASURES = tuple(measure.name for measure in _WEAR)


@dataclass(frozen=True)
class MethodError:
    """The standard uncertainty that remains however often a scan is repeated."""

    fixed: float  # in the measure's unit
    share: float  # of the size

    def at(self, size: float) -> float:
        return self.fixed + self.share * size


# A height is taken from a wall that is known only to the board's own unevenness.
_HEIGHT_ERROR = MethodError(0.03, 0.01)
# Each of a mark's two edges is placed to half a cell, and a turn's pace varies along the way.
_EXTENT_ERROR = MethodError(0.7, 0.015)
_VOLUME_ERROR = MethodError(0, 0.08)
METHOD_ERROR = {
    **dict.fromkeys(("depth_mm", "mean_depth_mm", "ridge_mm"), _HEIGHT_ERROR),
    **dict.fromkeys(("length_mm", "unbroken_length_mm", "pit_length_mm", "width_mm"), _EXTENT_ERROR),
    **dict.fromkeys(("volume_mm3", "ridge_volume_mm3", "total_volume_mm3"), _VOLUME_ERROR),
    "damaged_share": MethodError(0, 0.05),
}


def amount(name: str, value: float) -> str:
    """With the unit that ends the name, so it serves for the measures of earlier versions too."""
    if _unit(name) == "%":
        return f"{value:.1%}"
    digits = 0 if abs(value) >= 100 or name == "marks" else 1 if abs(value) >= 10 else 2
    return f"{value:.{digits}f} {_unit(name)}".rstrip()


def _unit(name: str) -> str:
    return _UNITS.get(name.rpartition("_")[2], "")
