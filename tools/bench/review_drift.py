"""Whether a warning comes before a fouling window or a worn chuck costs cores, and none otherwise.

It judges some 25,000 scans, and so is run by itself.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, pairwise
from statistics import fmean

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.bundles.drift import DriftWatch
from firmware_bridge.reasons import Reason
from models.judge import Judge
from models.judging.judgement import Judgement
from models.training.samples import Sample, Samples
from models.training.trainer import train_on
from tools.bench.common import heading, row
from tools.simulator import MILLS, Mill, Rig, make_core, scan_core

STEADY_CORES = 2000
RECALL_CORES = 200
FOULING_STEP = 0.05
RESAMPLED_CORES = 50_000
DEEPER_A_CORE = 0.0005  # so twice as deep after 2,000 cores
_COLUMNS = (
    "Mill",
    f"Warnings in {STEADY_CORES:,} steady cores",
    "Warned at fouling: slow, fast",
    "Recall: clean, when warned",
    "Recall 5 points down at",
)


def main(seed: int = 700_000) -> None:
    heading(*_COLUMNS)
    chucks = {}
    for name, mill in MILLS.items():
        seed += 100_000
        judge = trained_judge(mill, cores=27, scans=5, seed=seed)
        slow, fast = (first_warning(judge, mill, cores, seed + 20_000 + cores) for cores in (2000, 300))
        clean, warned = (recall(judge, mill, at, RECALL_CORES, seed + 30_000) for at in (0, max(slow, fast)))
        levels = (step * FOULING_STEP for step in count(1))
        fall = next(
            at for at in levels if recall(judge, mill, at, RECALL_CORES, seed + 30_000) <= clean - 0.05
        )
        false_alarms = steady_warnings(judge, mill, STEADY_CORES, seed + 10_000)
        row(name, str(false_alarms), f"{slow:.2f}, {fast:.2f}", f"{clean:.1%}, {warned:.1%}", f"{fall:.2f}")
        chucks[name] = worn_chuck(judge, mill, seed + 40_000)
    heading(
        "Mill",
        f"Wear warnings in {RESAMPLED_CORES:,} steady cores",
        "Warned at a rise of",
        "Good cores lost by then",
    )
    for name, cells in chucks.items():
        row(name, *cells)


def trained_judge(mill: Mill, cores: int, scans: int, seed: int) -> Judge:
    made, rig = [make_core(mill, n % 2 == 0, seed + n) for n in range(cores)], Rig()
    samples = [
        Sample.of(scan_core(core, rig, n), str(core.seed), core.good) for core in made for n in range(scans)
    ]
    probe = scan_core(made[0], rig, 0)
    return Judge(train_on(Samples(samples), probe, True, key=Ed25519PrivateKey.generate()).bundle)


def steady_warnings(judge: Judge, mill: Mill, cores: int, seed: int) -> int:
    """After how many of the scans a warning stood."""
    watch, stood = DriftWatch(judge.bundle.manifest), 0
    for number in range(cores):
        for judgement in _both_ends(judge, mill, 0.0, seed + number):
            watch.add(judgement)
            stood += bool(watch.warnings)
    return stood


def first_warning(judge: Judge, mill: Mill, cores: int, seed: int) -> float:
    """The fouling at which it says to clean a window that goes from clean to opaque over `cores` scans."""
    watch = DriftWatch(judge.bundle.manifest)
    for number in range(cores):
        watch.add(next(_both_ends(judge, mill, number / cores, seed + number)))
        if any("clean the window" in sentence for sentence in watch.warnings.values()):
            return number / cores
    return 1.0


def worn_chuck(judge: Judge, mill: Mill, seed: int) -> tuple[str, str, str]:
    """Good cores are measured once and drawn again at random, at last with their depth scaled up."""
    rng, watch = random.Random(seed), DriftWatch(judge.bundle.manifest)
    measured = [
        judge.judge(scan_core(make_core(mill, True, seed + n), Rig(), 0)) for n in range(RECALL_CORES)
    ]
    kept = [each for each in measured if each.approved]
    limit_mm = judge.bundle.manifest.wear_limits_mm().get("depth_mm", math.inf)

    def warns(rise: float) -> bool:
        core = rng.choice(kept)
        depth_mm = core.measures["depth_mm"] * (1 + rise)
        reason = Reason.APPROVED if depth_mm <= limit_mm else Reason.WORN
        for _ in range(2):
            watch.add(replace(core, reason=reason, measures={**core.measures, "depth_mm": depth_mm}))
        return bool(watch.warnings.keys() & {"depth_mm", "length_mm"})

    steady = [warns(0) for _ in range(RESAMPLED_CORES)]
    rise = next((n * DEEPER_A_CORE for n in range(2000) if warns(n * DEEPER_A_CORE)), math.inf)
    lost = fmean(core.measures["depth_mm"] * (1 + rise) > limit_mm for core in kept)
    return str(sum(now > before for before, now in pairwise(steady))), f"{rise:.0%}", f"{lost:.0%}"


def recall(judge: Judge, mill: Mill, fouling: float, cores: int, seed: int) -> float:
    rig = Rig(fouling=fouling)
    scans = (scan_core(make_core(mill, True, seed + number), rig, 0) for number in range(cores))
    return sum(judge.judge(scan).approved for scan in scans) / cores


def _both_ends(judge: Judge, mill: Mill, fouling: float, seed: int) -> Iterator[Judgement]:
    """Every third core is bad."""
    core, rig = make_core(mill, seed % 3 > 0, seed), Rig(fouling=fouling)
    return (judge.judge(scan_core(core, rig, end)) for end in range(2))


if __name__ == "__main__":
    main()
