"""What one line is to suffer, and its station's settings."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tools.bench.faults.mishaps import LINK_MISHAPS, MISHAPS, NONE, Mishap
from tools.bench.faults.sensor import FTP_PASSWORD, FTP_USER
from tools.desk import RELAXED
from tools.soft_plc.block import Timers

MIN_SCAN_S = 0.01
_HOLD_S = 0.3
_MISHAPS_PER_MODE = 600  # each costs seconds, and a core only a tenth of one
_LARGEST_SHARE = 0.25
_CORES_PER_LINE = 3_300  # more lines wait side by side, but each one polls
_OUTLIVED = [mishap for mishap in MISHAPS if not mishap.ends_daemon]


@dataclass(frozen=True)
class Plan:
    seed: int
    mode: str
    cores: int
    mishaps: Sequence[Mishap]
    mishap_share: float = _LARGEST_SHARE
    ftp: bool = False
    opc_ua: bool = False
    proof: bool = True
    late_scan_s: float = 2.0

    def __str__(self) -> str:
        return f"{self.group}, {'FTP' if self.ftp else 'plain folder'}, seed {self.seed}"

    @property
    def group(self) -> str:
        kind = "no faults" if not self.mishaps else "OPC UA" if self.opc_ua else "Modbus"
        return f"{self.mode} mode, {kind}{'' if self.proof else ', proof off'}"

    @property
    def timers(self) -> Timers:
        late_ms = round(1000 * self.late_scan_s)
        settle_ms = late_ms + round(1000 * _HOLD_S)
        return Timers(1000, ready_ms=settle_ms + 10_000, verdict_ms=late_ms * 7 // 10, settle_ms=settle_ms)

    def deal(self, rng: random.Random) -> Iterator[Mishap]:
        """One for each core. Each kind comes once before any comes again."""
        while True:
            for mishap in rng.sample(self.mishaps, len(self.mishaps)) or [NONE]:
                while rng.random() > self.mishap_share:
                    yield NONE
                yield mishap

    def settings(self, ftp_port: int) -> dict[str, object]:
        ftp = {
            "ftp.listen": "127.0.0.1",
            "ftp.port": ftp_port,
            "ftp.user": FTP_USER,
            "ftp.password": FTP_PASSWORD,
        }
        return {
            **RELAXED,
            **(ftp if self.ftp else {}),
            "archive.quota_gb": 0.004,
            "archive.min_free_gb": 0.01,
            "capture.mode": self.mode,
            "capture.min_scan_s": MIN_SCAN_S,
            "capture.scan_timeout_s": self.late_scan_s / 2,
            "capture.late_scan_s": self.late_scan_s,
            "capture.hold_s": _HOLD_S,
        }


def full_run(cores: int, seed: int, proof: bool = True) -> list[Plan]:
    """In each mode, Modbus lines share `cores`. The first one's daemon is never ended, so that a leak shows.

    Two short lines come on top: one with the link's mishaps over OPC UA, and one with none.
    """
    lines, share = 2 + cores // _CORES_PER_LINE, min(_MISHAPS_PER_MODE / cores, _LARGEST_SHARE)
    short = max(cores // 100, 60)
    plans = []
    for mode in "request", "folder":
        for line in range(lines):
            plans.append(
                Plan(0, mode, (cores + line) // lines, MISHAPS if line else _OUTLIVED, share, line % 2 == 0)
            )
        plans += [Plan(0, mode, short, LINK_MISHAPS, opc_ua=True), Plan(0, mode, short, ())]
    return [replace(plan, seed=1000 * seed + number, proof=proof) for number, plan in enumerate(plans)]


def long_run(cores: int, seed: int, proof: bool = True) -> list[Plan]:
    """One daemon takes every core, and meets each mishap that it outlives about twice.

    It is in folder mode, where a core waits for no poll of the PLC.
    """
    share = min(2 * len(_OUTLIVED) / cores, _LARGEST_SHARE)
    return [Plan(seed, "folder", cores, _OUTLIVED, share, ftp=True, proof=proof)]
