"""What is known of a batch of logs from their scans alone: their dimensions and their ESF histograms."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import partial
from pathlib import Path

import numpy as np

from firmware_bridge.errors import UserError
from firmware_bridge.files import printable
from models.sawlog import esf
from models.sawlog.cloud import read_cloud
from models.sawlog.dimensions import Dimensions, envelope, measure
from models.sawlog.scans import Floats, Tell, counted, listed, map_scans
from models.sawlog.stem import NotALog, Stem

DIMENSIONS = tuple(field.name for field in fields(Dimensions))
_MOST_TIMES_THE_USUAL_LENGTH = 5


@dataclass(frozen=True)
class Shapes:
    """A row for each log. A part is None where the method has no use for it."""

    histograms: Floats | None = None
    dimensions: Floats | None = None  # in the order of DIMENSIONS
    envelopes: Floats | None = None

    @property
    def parts(self) -> dict[str, Floats]:
        """Those that are there, by name."""
        return {name: array for name, array in vars(self).items() if array is not None}


@dataclass(frozen=True)
class Reading:
    """What is kept of one scan once its points are let go."""

    scan: Path
    unseen: int
    needed_ranges: esf.Ranges
    histograms: Floats | None
    dimensions: Dimensions | None = None
    envelope: Floats | None = None
    problem: str = ""  # why it has no dimensions


def read_scans(
    scans: Sequence[Path], tell: Tell, ranges: esf.Ranges | None = None, measured: bool = True
) -> list[Reading]:
    """With histograms only if their `ranges` are given, and with dimensions only if `measured`."""
    readings = list(map_scans(partial(_read_scan, ranges, measured), scans, "Measuring logs"))
    if holed := [f"{printable(each.scan)} ({each.unseen:,})" for each in readings if each.unseen]:
        points = counted(sum(each.unseen for each in readings), "unseen point")
        tell(f"Dropped {points}, saved as 0 0 0, NaN or the like, from {listed(holed)}.")
    return readings


def with_dimensions(shapes: Shapes, readings: Sequence[Reading]) -> Shapes:
    rows = []
    for each in readings:
        if not each.dimensions:
            raise UserError(f"{each.problem} Export it again or remove it. `--method esf` takes any shape.")
        rows.append(astuple(each.dimensions))
    return replace(
        shapes, dimensions=np.array(rows), envelopes=np.array([each.envelope for each in readings])
    )


def histograms_of(scans: Sequence[Path], ranges: esf.Ranges) -> Floats:
    return np.array(list(map_scans(partial(_scan_histograms, ranges), scans, "Describing logs")))


def common_ranges(readings: Sequence[Reading]) -> esf.Ranges:
    """One scan in another unit would squeeze all the others into a few bins, so it is refused."""
    usual = float(np.median([each.needed_ranges.distance for each in readings]))
    for each in readings:
        length = each.needed_ranges.distance
        if not usual / _MOST_TIMES_THE_USUAL_LENGTH < length < usual * _MOST_TIMES_THE_USUAL_LENGTH:
            raise UserError(
                f"{each.scan} is about {length:.4g} long, and the usual log {usual:.4g}. "
                "Export all scans in the same unit."
            )
        if not each.needed_ranges.area:
            raise UserError(f"{each.scan} is no log: its points lie on a line. Export the scan again.")
    return esf.Ranges(*np.max([astuple(each.needed_ranges) for each in readings], axis=0).tolist())


def _read_scan(ranges: esf.Ranges | None, measured: bool, scan: Path) -> Reading:
    cloud = read_cloud(scan)
    histograms = esf.histograms(cloud.points, ranges) if ranges else None
    reading = Reading(scan, cloud.unseen, esf.reach(cloud.points), histograms)
    if not measured:
        return reading
    try:
        stem = Stem.fit(cloud.points)
        return replace(reading, dimensions=measure(stem), envelope=envelope(stem))
    except NotALog as why:
        return replace(reading, problem=f"{printable(scan)} cannot be measured, since {why}.")


def _scan_histograms(ranges: esf.Ranges, scan: Path) -> Floats:
    return esf.histograms(read_cloud(scan).points, ranges)
