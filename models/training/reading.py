"""Measures a data set's scans, and refuses a data set that could only mislead."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from firmware_bridge.errors import UserError
from firmware_bridge.files import printable
from firmware_bridge.geometry import Geometry
from firmware_bridge.reasons import Refusal
from firmware_bridge.scan_file import read_scan
from models.bundle.manifest import RepeatScans
from models.dataset.cores import Core, Dataset
from models.dataset.counting import LEAST_CORES, CoreCount, count_cores
from models.fingerprint import Fingerprint, find_twins, fingerprint_of
from models.fingerprint.matching import Evidence
from models.measuring.survey import column_sd_mm, survey
from models.parallel import MANY_FILES, parallel_map
from models.training.ends import repeat_scans_of, sort_into_ends
from models.training.samples import Sample, Samples


@dataclass(frozen=True, eq=False)
class Measured:
    """`files` are those of the samples, in order. `left_out` says why each of the others is."""

    samples: Samples
    files: list[Path]
    geometry: Geometry
    simulated: bool
    left_out: dict[Path, str]
    repeat_scans: RepeatScans | None
    notes: list[str]  # on cores that lie under two names


@dataclass(frozen=True, eq=False)
class _MeasuredScan:
    file: Path
    sample: Sample
    geometry: Geometry
    digest: str
    simulated: bool

    def with_sample(self, **changes: Any) -> _MeasuredScan:
        return replace(self, sample=replace(self.sample, **changes))


@dataclass(eq=False)
class _MeasuredCore:
    core: Core
    scans: list[_MeasuredScan] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)
    matches: list[Evidence | None] = field(default_factory=list)
    fingerprint: Fingerprint | None = None  # of one scan only, so that memory grows with the cores


def measure_dataset(dataset: Dataset) -> Measured:
    workers: Literal["threads", "processes"] = "threads" if len(dataset.files) < MANY_FILES else "processes"
    cores = list(parallel_map(_measure_core, dataset.cores, "Measuring cores", workers))
    scans = [scan for core in cores for scan in core.scans]
    left_out = {file: why for core in cores for file, why in core.left_out.items()}
    if not scans:
        file, why = next(iter(left_out.items()))
        raise UserError(f"No scan in {printable(dataset.folder)} can be read. {printable(file)}: {why}.")
    _check_one_geometry(scans)
    _check_no_scan_under_two_cores(scans)
    notes = _mark_twins(cores)
    _mark_copies(cores)
    return Measured(
        Samples([scan.sample for core in cores for scan in core.scans]),
        [scan.file for scan in scans],
        scans[0].geometry,
        any(scan.simulated for scan in scans),
        left_out,
        repeat_scans_of([match for core in cores for match in core.matches]),
        notes,
    )


def count_labels(rows: Iterable[Sample]) -> CoreCount:
    return count_cores((row.identity, row.good) for row in rows if row.good is not None)


def check_enough(count: CoreCount, holder: str, when: str = "") -> None:
    if not count.enough:
        raise UserError(
            f"{holder} has {count.good} good and {count.bad} bad cores{when}. "
            f"A classifier needs both classes, with at least {LEAST_CORES} cores of each: add more."
        )


def _measure_core(core: Core) -> _MeasuredCore:
    found = _MeasuredCore(core)
    firsts: dict[str, Path] = {}
    for _, files in groupby(core.files, lambda file: file.parent):
        scans, prints = [], []
        for file in files:
            try:
                scan = read_scan(file)
            except Refusal as refusal:
                found.left_out[file] = refusal.detail
                continue
            if (first := firsts.setdefault(scan.digest, file)) != file:
                found.left_out[file] = f"It is a copy of {printable(first.name)}"
                continue
            surveyed = survey(scan)
            sample = Sample(core.name, core.good, surveyed.measures, column_sd_mm(scan))
            measured = _MeasuredScan(file, sample, scan.geometry, scan.digest, scan.simulated)
            if surveyed.relief is None:
                found.scans.append(measured)
            else:
                scans.append(measured)
                prints.append(fingerprint_of(scan, surveyed))
        ends, matches = sort_into_ends(prints)
        first_end = 1 + max((scan.sample.end for scan in found.scans), default=-1)
        found.scans += [scan.with_sample(end=first_end + n) for scan, n in zip(scans, ends, strict=True)]
        found.matches += matches
        found.fingerprint = found.fingerprint or next(filter(None, prints), None)
    return found


def _mark_twins(cores: Sequence[_MeasuredCore]) -> list[str]:
    """One core under two names would be on both sides of a split, and count twice towards the bound."""
    notes = []
    names = [each.core.name for each in cores]
    for first, second in sorted(find_twins([each.fingerprint for each in cores])):
        one, other = cores[first], cores[second]
        both = f"{one.core.name} and {other.core.name} show the same surface"
        if (one.core.good is None) != (other.core.good is None):
            continue  # gathered first, and labelled later
        if one.core.good != other.core.good:
            notes.append(f"{both}, with different labels. Unless it was used in between, one label is wrong.")
        elif names[second] != names[first]:
            notes.append(f"{both}, so they count as one core.")
            names = [names[first] if name == names[second] else name for name in names]
    for each, name in zip(cores, names, strict=True):
        if name != each.core.name:
            each.scans = [scan.with_sample(twin=name) for scan in each.scans]
    return notes


def _mark_copies(cores: Sequence[_MeasuredCore]) -> None:
    """A scan that was gathered first, and labelled later, is still one reading of the gauge."""
    gathered = {scan.digest for each in cores if each.core.good is None for scan in each.scans}
    for each in cores:
        if each.core.good is not None:
            each.scans = [scan.with_sample(copied=scan.digest in gathered) for scan in each.scans]
            if all(scan.sample.copied for scan in each.scans):
                each.matches = []


def _check_one_geometry(scans: Sequence[_MeasuredScan]) -> None:
    groups: dict[Geometry, list[Path]] = defaultdict(list)
    for scan in scans:
        groups[next(filter(scan.geometry.matches, groups), scan.geometry)].append(scan.file)
    if len(groups) > 1:
        usual, odd, *_ = sorted(groups, key=lambda geometry: -len(groups[geometry]))
        raise UserError(
            f"The scans have {len(groups)} geometries: {len(groups[usual])} are {usual}, such as "
            f"{printable(groups[usual][0])}, but {_some(groups[odd])}: {odd}. Train a bundle for each."
        )


def _check_no_scan_under_two_cores(scans: Sequence[_MeasuredScan]) -> None:
    """Empty scans are all alike, and harmless. So is the unlabelled copy of one that was labelled later."""
    firsts: dict[tuple[str, bool], Path] = {}
    for scan in scans:
        first = firsts.setdefault((scan.digest, scan.sample.good is None), scan.file)
        if first != scan.file and scan.sample.measures["missing_share"] < 1:
            raise UserError(
                f"{printable(first)} and {printable(scan.file)} are the same scan under two cores. "
                "Remove the one that is misplaced."
            )


def _some(files: list[Path]) -> str:
    more = f" and {len(files) - 3} more" if len(files) > 3 else ""
    return ", ".join(map(printable, files[:3])) + more
