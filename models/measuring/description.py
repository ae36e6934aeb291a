"""What `coregate decode` says of a scan."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from firmware_bridge.geometry import Geometry
from firmware_bridge.scan import Scan
from models.measuring.marks import Mark
from models.measuring.survey import survey
from models.measuring.table import MEASURES, VERSION, WEAR_MEASURES, amount

Size = tuple[float, float]  # in the direction of travel, and across it


def facts(scan: Scan) -> dict[str, Any]:
    """Heights and intensity are None where no pixel was seen."""
    seen, geometry, surveyed = ~scan.missing, scan.geometry, survey(scan)
    heights_mm: Sequence[float | None] = [None] * 3
    if seen.any():
        heights_mm = (
            geometry.z0_mm + np.percentile(scan.counts[seen], [0, 50, 100]) * geometry.dz_mm
        ).tolist()
    return {
        **asdict(geometry),
        "missing_share": float(1 - seen.mean()),
        **dict(zip(("lowest_mm", "median_mm", "highest_mm"), heights_mm, strict=True)),
        "mean_intensity": float(scan.intensity[seen].mean()) if seen.any() else None,
        "simulated": scan.simulated,
        "digest": scan.digest,
        "measures_version": VERSION,
        "measures": dict(surveyed.measures),
        "marks": [_mark(mark) for mark in surveyed.marks],
    }


def _mark(mark: Mark) -> dict[str, float]:
    sizes = asdict(mark)
    return {name: round(value, 4) for name, value in (sizes.pop("place") | sizes).items()}


def in_words(scan: Scan) -> str:
    known, geometry = facts(scan), scan.geometry
    lines = {
        "Size": str(geometry),
        "Covers": "{1:.1f} x {0:.1f} mm".format(*size_of(geometry)),
        "Origin": f"{geometry.x0_mm:g}, {geometry.y0_mm:g}, {geometry.z0_mm:g} mm",
        "Missing": f"{known['missing_share']:.1%} of pixels",
    }
    if known["median_mm"] is not None:
        lines["Heights"] = "{lowest_mm:.2f} to {highest_mm:.2f} mm, median {median_mm:.2f}".format(**known)
        lines["Intensity"] = f"{known['mean_intensity']:.0f} of 255 on average"
    if scan.simulated:
        lines["Source"] = "the simulator"
    if not (is_strip(size_of(geometry)) and "marks" in known["measures"]):
        return _table(lines)
    lines["Marks"] = str(len(known["marks"]) or "none")
    wear = [
        f"  {name:19} {amount(name, known['measures'][name]):10} {MEASURES[name].words}"
        for name in WEAR_MEASURES
        if known["marks"]
    ]
    return "\n".join([_table(lines), *wear])


def size_of(geometry: Geometry) -> Size:
    return geometry.profiles * geometry.dy_mm, geometry.columns * geometry.dx_mm


def is_strip(size_mm: Size) -> bool:
    """A core's turn is far longer than the sensor's view is wide. Scans of other things seldom are."""
    return size_mm[0] >= 2.5 * size_mm[1]


def _table(lines: dict[str, str]) -> str:
    return "\n".join(f"{name:10} {text}" for name, text in lines.items())
