"""What the speed benchmarks share: their inputs, their clocks and their tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from firmware_bridge.geometry import Geometry
from firmware_bridge.reasons import Reason
from firmware_bridge.scan import Scan
from models.bundle.file import Bundle
from models.training.samples import Sample, Samples
from models.training.trainer import train_on
from tools.simulator import MILLS, Rig, make_core, resampled, scan_core
from tools.soft_plc.plc import SoftPlc

MILL = MILLS["either"]
TEN_TIMES = resampled(608, 7888)  # as many heights as ten core scans


def fresh_scan(geometry: Geometry, number: int) -> Scan:
    """Of a core that `trained_bundle` has not seen. Every fifth is bad."""
    return scan_core(make_core(MILL, number % 5 > 0, 7_000_000 + number), Rig(geometry), number)


@cache
def trained_bundle(geometry: Geometry) -> Bundle:
    cores = {f"Roll {number}": make_core(MILL, number % 2 == 0, 6_000_000 + number) for number in range(28)}
    samples = [
        Sample.of(scan_core(core, Rig(geometry), turn), name, core.good)
        for name, core in cores.items()
        for turn in range(3)
    ]
    return train_on(Samples(samples), fresh_scan(geometry, 1), True, key=Ed25519PrivateKey.generate()).bundle


def times_ms(work: Callable[[], object], runs: int) -> list[float]:
    return [1000 * seconds for seconds in timeit.repeat(work, number=1, repeat=runs)]


def median_ms(work: Callable[[], object], runs: int) -> float:
    return statistics.median(times_ms(work, runs))


def timed_inspection(
    plc: SoftPlc, deliver: Callable[[], float], turn_s: float, core_id: int = 0
) -> tuple[float, float]:
    """When the scan was delivered, which `deliver` returns, and when the PLC had its verdict."""
    delivered_at: list[float] = []
    outcome = plc.inspect(lambda: delivered_at.append(deliver()), core_id, turn_s=turn_s)
    reason = outcome.reason
    if not (reason and (reason is Reason.APPROVED or reason.condemns or reason.blames_the_scan)):
        raise RuntimeError(f"The station did not look at the scan: {outcome}")
    return delivered_at[0], outcome.decided_at


def write_scan(path: Path, data: bytes) -> float:
    """Returns when the one write began, by time.monotonic.

    The station that it wakes may take this processor, so a clock read after the close can be late.
    """
    with path.open("wb") as file:
        written_at = time.monotonic()
        file.write(data)
    return written_at


@dataclass(frozen=True)
class Cost:
    wall_s: float
    peak_mb: float  # of its largest process


def cost_of(*command: object, environment: dict[str, str] | None = None) -> Cost:
    """Start-up included. Exit 1 is a finding, such as a scan that could not be judged, and no failure."""
    with tempfile.TemporaryFile("w+") as errors, tempfile.NamedTemporaryFile("r") as peak:
        # A child's peak starts at its parent's size, so a small process stands between.
        launcher = (sys.executable, "-S", Path(__file__).with_name("launcher.py"), peak.name)
        subprocess.run(
            [str(word) for word in (*launcher, *command)],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | (environment or {}),
            check=True,
        )
        code, wall_s, peak_kb = map(float, peak.read().split())
        errors.seek(0)
        complaint = errors.read()
    if code not in (0, 1) or "Traceback" in complaint:
        raise RuntimeError(f"{command} failed: {complaint[-2000:]}")
    return Cost(wall_s, peak_kb / 1024)


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
