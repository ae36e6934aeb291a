"""Everything that is measured on a scan. The trainer, `classify` and the station all measure through here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.scan import Scan
from models.measuring.brightness import brightness_readings
from models.measuring.capture import capture_readings, rig_readings
from models.measuring.cells import cells_of
from models.measuring.form import form_readings
from models.measuring.jaws import jaw_readings, repeats_of
from models.measuring.marks import Mark, find_marks
from models.measuring.places import Place, Reading
from models.measuring.relief import Relief, relief_of
from models.measuring.table import MEASURES, Measures
from models.measuring.turn import turn_of
from models.measuring.unseen import unseen_readings

_OF_A_MARK = [name for name in MEASURES if name in Mark.__annotations__]
_FAINT_MM = 0.3  # added to a depth, so that faint marks do not give a large share


@dataclass(frozen=True, eq=False)
class Survey:
    """Where too little is seen to find a wall, there is no relief, and only the rig is measured."""

    measures: Measures  # finite numbers, by their names in the table
    marks: tuple[Mark, ...] = ()
    relief: Relief | None = None
    places: Mapping[str, Place] = field(default_factory=dict)  # of the measures that have one


def survey(scan: Scan) -> Survey:
    readings, marks, relief = rig_readings(scan), [], None
    if cells := cells_of(scan):
        relief = relief_of(scan, cells)
        turn = turn_of(scan, relief)
        marks, repeats = find_marks(scan, relief, turn), repeats_of(relief, turn)
        readings |= _wear(marks, turn.rows * turn.row_mm) | capture_readings(scan, relief, turn)
        readings |= form_readings(relief) | jaw_readings(repeats, cells)
        readings |= brightness_readings(scan, relief) | unseen_readings(scan, relief, repeats)
    # A measure that is not finite is left out, and so fails its check.
    found = {
        name: readings[name] for name in MEASURES if name in readings and math.isfinite(readings[name].value)
    }
    return Survey(
        {name: round(float(reading.value), 4) for name, reading in found.items()},
        tuple(marks),
        relief,
        {name: reading.place for name, reading in found.items() if reading.place and reading.value},
    )


def column_sd_mm(scan: Scan) -> NDArray[np.float64]:
    """The thesis's best feature: each column's standard deviation, here of the pixels that were seen."""
    counts = scan.counts.astype(float)
    seen = np.maximum(np.count_nonzero(scan.counts, axis=0), 1)
    variance = np.einsum("ij,ij->j", counts, counts) / seen - np.square(counts.sum(axis=0) / seen)
    sd_mm: NDArray[np.float64] = np.sqrt(variance.clip(0)) * scan.geometry.dz_mm
    return sd_mm


def _wear(marks: list[Mark], circumference_mm: float) -> dict[str, Reading]:
    """Of the worst mark in each respect, and then of all the marks together."""
    readings = dict.fromkeys(_OF_A_MARK, Reading(0))
    for name in _OF_A_MARK if marks else ():
        worst = max(marks, key=attrgetter(name))
        readings[name] = Reading(getattr(worst, name), worst.place)
    return readings | {
        "marks": Reading(len(marks)),
        # Ridges come out of pits. If they dwarf them, the pits' floors were taken for the wall.
        "ridge_share": Reading(readings["ridge_mm"].value / (readings["depth_mm"].value + _FAINT_MM)),
        "total_volume_mm3": Reading(sum(mark.volume_mm3 for mark in marks)),
        "damaged_share": Reading(sum(mark.length_mm for mark in marks) / circumference_mm),
    }
