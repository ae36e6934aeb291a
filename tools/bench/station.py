"""The real daemon against the soft PLC: from the closed file to the verdict, and what it costs to run.

It needs socat on PATH.
"""

import ftplib
import io
import os
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import imageio.v3 as iio
import numpy as np

from edge.station.settings import FtpTable, Settings, load_settings
from edge.station.settings_template import create_station
from edge.station.status import ask_status
from firmware_bridge.geometry import CORE_RIG, Geometry
from firmware_bridge.scan_file import encode
from models.parallel import parallel_map
from tools import desk
from tools.bench.common import (
    TEN_TIMES,
    fresh_scan,
    heading,
    median_ms,
    row,
    timed_inspection,
    trained_bundle,
    write_scan,
)
from tools.bench.null_modem import null_modem, rtu_url
from tools.soft_plc.block import Timers
from tools.soft_plc.opcua_server import NodeServer, loopback_target
from tools.soft_plc.plc import SoftPlc
from tools.soft_plc.server import RegisterServer

_IDLE_S = 3


@dataclass(frozen=True)
class Setup:
    name: str
    mode: str
    by_ftp: bool = False
    link: Literal["tcp", "rtu", "opc ua"] = "tcp"
    old_files: int = 0
    geometry: Geometry = CORE_RIG
    cores: int = 100


SETUPS = (
    Setup("Request mode", "request"),
    Setup("Folder mode", "folder"),
    Setup("Request mode, by FTP", "request", by_ftp=True),
    Setup("Request mode, over OPC UA", "request", link="opc ua"),
    Setup("Request mode, over Modbus RTU, without the time on the wire", "request", link="rtu"),
    Setup("Request mode, 10,000 old files", "request", old_files=10_000),
    Setup("Request mode, ten times the heights", "request", geometry=TEN_TIMES, cores=15),
)


def main() -> None:
    files = {}
    for geometry, cores in {setup.geometry: setup.cores for setup in SETUPS}.items():
        files[geometry] = list(parallel_map(partial(_file, geometry), range(cores), "Simulating scans"))
        trained_bundle(geometry)
    heading(
        "",
        "imageio ms",
        "Median ms",
        "p99 ms",
        "Median / imageio",
        "p99 / imageio",
        "Ready s",
        "Peak MB",
        "Idle CPU",
    )
    for setup in SETUPS:
        with tempfile.TemporaryDirectory() as scratch:
            _run(setup, files[setup.geometry], Path(scratch))


def _file(geometry: Geometry, number: int) -> bytes:
    return encode(fresh_scan(geometry, number), compress_level=9)


def _run(setup: Setup, files: Sequence[bytes], folder: Path) -> None:
    with _soft_plc(setup, folder) as (plc, link):
        config = _prepare(setup, link, folder)
        settings, started = load_settings(config), time.monotonic()
        with desk.daemon(config) as process:
            while ask_status(settings.station.data_dir).state != "ready":  # it reads the old files first
                time.sleep(0.01)
            ready_s = time.monotonic() - started
            latencies_ms, decodes_ms = [], []
            for number, data in enumerate(files):
                latencies_ms.append(_latency_ms(plc, settings, number, data))
                time.sleep(0.05)  # the station archives the scan
                decodes_ms.append(median_ms(partial(iio.imread, data), 1))
            idle_share, peak_mb = _idle_share(process.pid), _peak_mb(process.pid)
    decode_ms, (median, p99) = statistics.median(decodes_ms), np.percentile(latencies_ms, [50, 99])
    figures = decode_ms, median, p99, median / decode_ms, p99 / decode_ms
    row(
        setup.name,
        *(f"{each:.1f}" for each in figures),
        f"{ready_s:.2f}",
        f"{peak_mb:.0f}",
        f"{idle_share:.1%}",
    )


@contextmanager
def _soft_plc(setup: Setup, folder: Path) -> Iterator[tuple[SoftPlc, Mapping[str, object]]]:
    """With the settings by which a station reaches it."""
    plc_on = partial(SoftPlc, folder_mode=setup.mode == "folder", timers=Timers(settle_ms=0))
    if setup.link == "opc ua":
        with plc_on(nodes := NodeServer(loopback_target(folder / "plc"))) as plc:
            yield plc, nodes.station_settings
    elif setup.link == "rtu":
        with null_modem(folder) as (near, far), plc_on(RegisterServer(rtu_url(far))) as plc:
            yield plc, {"plc.url": rtu_url(near), "plc.base": 0}
    else:
        with plc_on() as plc:
            yield plc, {"plc.url": plc.url, "plc.base": 0}


def _prepare(setup: Setup, link: Mapping[str, object], folder: Path) -> Path:
    chosen = {"capture.mode": setup.mode, "capture.min_scan_s": 0.02, **link}
    if setup.by_ftp:
        chosen |= {"ftp.listen": "127.0.0.1", "ftp.port": desk.free_port()}
    config = create_station(folder, {**chosen, **desk.RELAXED})
    desk.install_trusted(config, trained_bundle(setup.geometry))
    (folder / "old").write_bytes(encode(fresh_scan(CORE_RIG, 10**6)))
    for number in range(setup.old_files):
        os.link(folder / "old", folder / "inbox" / f"old-{number}.png")
    return config


def _latency_ms(plc: SoftPlc, settings: Settings, number: int, data: bytes) -> float:
    name = f"Job_0_{number:04}_Neutral.png"
    deliver = partial(write_scan, settings.capture.inbox / name, data)
    if settings.ftp:
        deliver = partial(_upload, settings.ftp, name, data)
    turn_s = 0.15 + number % 7 * 0.007  # out of step with the station's polling
    closed_at, decided_at = timed_inspection(plc, deliver, turn_s)
    return 1000 * (decided_at - closed_at)


def _upload(ftp: FtpTable, name: str, data: bytes) -> float:
    """Returns when the last byte was sent, since only the station sees the file close."""
    sent_at = []
    with ftplib.FTP() as client:
        client.connect(ftp.listen, ftp.port)
        client.login(ftp.user, ftp.password)
        client.storbinary(
            f"STOR {name}", io.BytesIO(data), callback=lambda _: sent_at.append(time.monotonic())
        )
    return sent_at[-1]


def _idle_share(pid: int) -> float:
    def cpu_s() -> float:
        threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    before_s = cpu_s()
    time.sleep(_IDLE_S)
    return (cpu_s() - before_s) / _IDLE_S


def _peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


if __name__ == "__main__":
    main()
