"""A station at a desk: the real daemon in a process of its own, for the demo, benchmarks and tests."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from edge.bundles.changes import install
from edge.bundles.store import BundleStore
from edge.station.settings import load_settings
from edge.station.status import STARTING, ask_status
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason
from models.bundle.file import Bundle
from models.bundle.go_live import Standing

# -P: a folder named `tools` or `models` in the working directory must not stand in for ours.
COREGATE = (sys.executable, "-P", "-m", "tools.cli")
# What lets a bundle from a few simulated cores go live. No mill should run with these.
RELAXED: Mapping[str, object] = {"station.allow_simulated": True, "station.max_false_approve": 0.5}
_START_S = 60.0
_NO_PLC = Reason.PLC_LINK_LOST.key, Reason.FOREIGN_REGISTERS.key


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def install_trusted(config: Path, bundle: Bundle, recipe: int = 0) -> Standing:
    station = load_settings(config).station
    store = BundleStore(station.data_dir)
    return install(store, bundle, station.policy, recipe=recipe, trust=True, allow_shadow=True)


@contextmanager
def daemon(config: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Yields once it has reached the PLC or found a fault. Its output goes to daemon.log, beside `config`."""
    data_dir, output = load_settings(config).station.data_dir, config.with_name("daemon.log")
    command = [*COREGATE, "run", "--config", str(config)]
    with output.open("ab") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + _START_S
            while not _is_up(data_dir, process.pid):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise UserError(f"The daemon did not start: {output.read_text()[-500:].strip()}")
                time.sleep(0.01)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()


def _is_up(data_dir: Path, pid: int) -> bool:
    status = ask_status(data_dir)
    no_plc = any(fault.reason in _NO_PLC for fault in status.faults)
    return status.pid == pid and status.state not in (STARTING, "busy") and (status.plc_connected or no_plc)
