"""How well the fingerprint parts repeat scans from other cores: `python -m tools.bench.fingerprint`."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, permutations
from pathlib import Path
from statistics import median

from firmware_bridge.registers import SameSurface
from firmware_bridge.scan import Scan
from firmware_bridge.scan_file import read_scan
from models.dataset.cores import read_dataset
from models.fingerprint import Fingerprint, compare, find_twins, fingerprint_of
from models.measuring.survey import survey
from models.parallel import with_progress
from tools.simulator import draw_mill, make_core, scan_core, spliced

_FIRST_DRAW = 4000  # the fingerprint was developed on earlier draws
_READINGS = SameSurface.SAME, SameSurface.UNSURE, SameSurface.OTHER


class Trial:
    def __init__(self) -> None:
        self.readings: dict[str, Counter[SameSurface]] = defaultdict(Counter)
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def run(self, cores: Iterable[list[Scan]]) -> None:
        """One mill's cores, each as two or more scans of one end."""
        scans = list(cores)
        prints = [[self._print_of(scan) for scan in core] for core in scans]
        for core in prints:
            for one, other in pairwise(core):
                self._compare("Repeat scans", one, other)
        for core, other_core in permutations(prints, 2):
            self._compare("Different cores", core[0], other_core[1])
        for first in range(0, len(scans) - 1, 4):
            splice = self._print_of(spliced(scans[first][0], scans[first + 1][0]))
            for share, whole in ("90%", prints[first][1]), ("10%", prints[first + 1][1]):
                for one, other in (splice, whole), (whole, splice):
                    self._compare(f"A spliced image, and the core that gave {share}", one, other)

    def report(self) -> None:
        print("| Pairs | Number | Same | Unsure | Other |\n|---|---|---|---|---|")
        for name, counts in self.readings.items():
            shares = (f"{counts[each]:,} ({counts[each] / counts.total():.2%})" for each in _READINGS)
            print(f"| {name} | {counts.total():,} | {' | '.join(shares)} |")
        print(", ".join(f"{name} {1e3 * median(each):.1f} ms" for name, each in self.seconds.items()))

    def _print_of(self, scan: Scan) -> Fingerprint | None:
        surveyed = survey(scan)
        started = time.process_time()
        found = fingerprint_of(scan, surveyed)
        self.seconds["Median processor time: making"].append(time.process_time() - started)
        return found

    def _compare(self, name: str, one: Fingerprint | None, other: Fingerprint | None) -> None:
        started = time.process_time()
        self.readings[name][compare(one, other)] += 1
        self.seconds["comparing"].append(time.process_time() - started)


def _simulated(draw: int, cores: int) -> Iterator[list[Scan]]:
    mill = draw_mill(draw)
    for seed in range(cores):
        core = make_core(mill, seed % 2 == 0, seed)
        yield [scan_core(core, mill.rig, turn) for turn in range(2)]


def _stored(folder: Path) -> Iterator[list[Scan]]:
    for core in read_dataset(folder, need_labels=False).cores:
        if len(core.files) > 1:
            yield [read_scan(file) for file in core.files[:3]]


def _twins(cores: int, planted: int = 20) -> None:
    mill = draw_mill(_FIRST_DRAW)
    turns = [(seed, 0) for seed in range(cores)] + [(seed, 1) for seed in range(min(planted, cores))]
    scans = (scan_core(make_core(mill, seed % 2 == 0, seed), mill.rig, turn) for seed, turn in turns)
    prints = [fingerprint_of(scan, survey(scan)) for scan in with_progress(scans, len(turns), "Cores")]
    started = time.process_time()
    found = find_twins(prints)
    true = sum(turns[one][0] == turns[other][0] for one, other in found)
    print(
        f"Among {len(turns):,} names: found {true} of {len(turns) - cores} twins and "
        f"{len(found) - true} false ones, in {time.process_time() - started:.1f} s of processor time."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="data sets to use instead of simulated mills")
    parser.add_argument("--mills", type=int, default=30, help="draws of the family")
    parser.add_argument("--cores", type=int, default=34, help="of each mill")
    parser.add_argument("--twins", type=int, metavar="CORES", help="only look for twins, among so many")
    asked = parser.parse_args()
    if asked.twins:
        _twins(asked.twins)
        return
    draws = range(_FIRST_DRAW, _FIRST_DRAW + asked.mills)
    mills = [_stored(folder) for folder in asked.folders] or [_simulated(draw, asked.cores) for draw in draws]
    trial = Trial()
    for cores in with_progress(mills, len(mills), "Mills"):
        trial.run(cores)
    trial.report()


if __name__ == "__main__":
    main()
