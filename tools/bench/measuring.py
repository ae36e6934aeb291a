"""How true, how repeatable and how fast the measuring is: `python -m tools.bench.measuring`."""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path

import imageio.v3 as iio
import numpy as np

from firmware_bridge.scan import Scan
from firmware_bridge.scan_file import encode, read_scan
from models.measuring.survey import survey
from models.parallel import with_progress
from tools.bench.common import heading, row
from tools.simulator import MILLS, Rig, draw_mill, make_core, scan_core

_FIRST_DRAW = 6000  # the measuring was developed on earlier draws
_JAWS = "Lug", "Ribbed", "Narrow", "Wide and shallow", "Across the view"  # in the order of their draws
_ALLOWED_MM = {"depth_mm": 0.1, "length_mm": 3.0}

Core = tuple[Mapping[str, float], list[Scan]]  # its true sizes, and two scans
Errors = list[list[float]]  # of one core: by measure, and then by scan


def _simulated(draw: int, cores: int, even: bool) -> Iterator[Core]:
    mill = draw_mill(draw)
    if even:
        mill = replace(mill, board=replace(mill.board, cockle_mm=0))
    for seed in range(cores):
        core = make_core(mill, seed % 2 == 0, seed)
        yield asdict(core.truth), [scan_core(core, mill.rig, turn) for turn in range(2)]


def _stored(folder: Path) -> Iterator[Core]:
    for name, sizes in json.loads((folder / "truth.json").read_text())["cores"].items():
        yield sizes, [read_scan(file) for file in sorted((folder / name).glob("*.png"))[:2]]


def _errors_mm(cores: Iterable[Core]) -> Iterator[Errors]:
    for truth, scans in cores:
        readings = [survey(scan).measures for scan in scans]
        yield [[each[name] - truth[name] for each in readings] for name in _ALLOWED_MM]


def _report(name: str, errors_mm: list[Errors]) -> None:
    cells = []
    for each_mm, allowed_mm in zip(np.swapaxes(errors_mm, 0, 1), _ALLOWED_MM.values(), strict=True):
        low, middle, high = np.percentile(each_mm, [5, 50, 95])
        cells += [
            f"{np.mean(np.abs(each_mm) <= allowed_mm):.0%}",
            f"{low:+.2f}, {middle:+.2f}, {high:+.2f}",
            f"{np.percentile(np.ptp(each_mm, axis=1), 90):.2f}",
        ]
    row(name, str(len(errors_mm)), *cells)


def _speed(runs: int = 60) -> None:
    seconds = []
    for seed in range(runs):
        scan = scan_core(make_core(MILLS["either"], seed % 2 == 0, seed), Rig(), 0)
        png, started = encode(scan), time.process_time()
        iio.imread(png)
        decoded = time.process_time()
        survey(scan)
        seconds.append((time.process_time() - decoded, decoded - started))
    ours_ms, theirs_ms = 1000 * np.median(seconds, axis=0)
    print(f"\nMedian processor time: measuring {ours_ms:.1f} ms, imageio's decoding {theirs_ms:.1f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="data sets with a truth.json, to use instead")
    parser.add_argument("--mills", type=int, default=30, help="draws of the family; 0 gives the speed alone")
    parser.add_argument("--cores", type=int, default=20, help="of each mill")
    parser.add_argument("--even-board", action="store_true", help="with no waves, which the truth leaves out")
    asked = parser.parse_args()
    mills = [(folder.name, _stored(folder)) for folder in asked.folders] or [
        (_JAWS[draw % len(_JAWS)], _simulated(draw, asked.cores, asked.even_board))
        for draw in range(_FIRST_DRAW, _FIRST_DRAW + asked.mills)
    ]
    errors_mm: dict[str, list[Errors]] = defaultdict(list)
    for name, cores in with_progress(mills, len(mills), "Mills"):
        errors_mm[name] += list(_errors_mm(cores))
    if errors_mm:
        columns = "within {} mm", "error: 5%, median, 95%", "two scans differ by, 90%"
        titles = (f"{name} {text.format(size)}" for name, size in _ALLOWED_MM.items() for text in columns)
        heading("Mills", "Cores", *titles)
        for name, errors in [*errors_mm.items(), ("All", [e for each in errors_mm.values() for e in each])]:
            _report(name, errors)
    _speed()


if __name__ == "__main__":
    main()
