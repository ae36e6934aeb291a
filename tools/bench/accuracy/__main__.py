"""python -m tools.bench.accuracy [--parts ...] [--mills N ... | --folders TRAINING FRESH] [--cache DIR]"""

import argparse
from dataclasses import replace
from pathlib import Path

from tools.bench.accuracy import parts
from tools.bench.accuracy.scans import SIZES_TABLE, Scanner
from tools.bench.accuracy.trial import Trial
from tools.simulator import draw_mill

# Kept for reporting: 30 have a gap, and 5 have none. Develop on lower numbers.
REPORTING_MILLS = list(range(6001, 6036))
_TRAINING_CORES, _SCANS_OF_EACH = 40, 3
_DEFAULT_PARTS = ["labels", "written", "strange"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Accuracy on cores that training has not seen.")
    parser.add_argument("--parts", nargs="+", choices=[*_DEFAULT_PARTS, "remounted"], default=_DEFAULT_PARTS)
    parser.add_argument(
        "--mills", nargs="+", type=int, default=REPORTING_MILLS, help="of the simulator's family"
    )
    parser.add_argument("--fresh-cores", type=int, default=200, help="for each mill, half of them good")
    parser.add_argument("--strange", type=int, default=3, help="scans of each kind, for each mill")
    parser.add_argument(
        "--folders",
        nargs=2,
        type=Path,
        action="append",
        metavar=("TRAINING", "FRESH"),
        help=f"labelled data sets, in place of the simulator. Each may hold {SIZES_TABLE}, with the true "
        "depth_mm, length_mm and wear (1 at the limit) of each core. A folder named strange beside FRESH "
        "holds strange surfaces, in a folder for each kind",
    )
    parser.add_argument("--cache", type=Path, help="a folder of your own for scans and measures; 1 MB a scan")
    chosen = parser.parse_args()
    scanner = Scanner(chosen.cache)
    mills = {number: draw_mill(number) for number in ([] if chosen.folders else chosen.mills)}
    simulated = {
        mill: Trial(
            f"{number}: {mill.condemns_for}",
            mill.gap > 0,
            scanner.training_set(mill, _TRAINING_CORES, _SCANS_OF_EACH),
            scanner.fresh_set(mill, chosen.fresh_cores),
        )
        for number, mill in mills.items()
    }
    outside = [Trial.of_folders(scanner, *pair) for pair in chosen.folders or []]
    trials = [*simulated.values(), *outside]
    for name in chosen.parts:
        if name == "strange":
            sets = [(trial, scanner.strange_set(mill, chosen.strange)) for mill, trial in simulated.items()]
            folders = [fresh.with_name("strange") for _, fresh in chosen.folders or []]
            sets += [
                (t, scanner.folder(each)) for t, each in zip(outside, folders, strict=True) if each.is_dir()
            ]
            lines = parts.strange(sets)
        elif name == "remounted":
            moved = {mill: replace(mill.rig, standoff_mm=3, shift_mm=5, tilt_deg=1) for mill in simulated}
            fresh = {mill: scanner.fresh_set(mill, chosen.fresh_cores, rig) for mill, rig in moved.items()}
            lines = parts.labels([replace(trial, fresh=fresh[mill]) for mill, trial in simulated.items()])
        else:
            lines = {"labels": parts.labels, "written": parts.written}[name](trials)
        print(f"\n### {name}\n")
        for line in lines:
            print(line, flush=True)


if __name__ == "__main__":
    main()
