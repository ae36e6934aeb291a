"""What the daemon says of itself, and the socket on which it is asked."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from edge.station import layout
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Refusal
from models.bundle.go_live import Standing

STARTING = "starting"
STOPPED = "stopped"
NOT_RESPONDING = "not responding"
_PATIENCE_S = 3.0
_START_PATIENCE_S = 60.0


@dataclass(frozen=True)
class Fault:
    reason: str  # Reason.key
    detail: str
    remedy: str

    @classmethod
    def of(cls, refusal: Refusal) -> Fault:
        return cls(refusal.reason.key, refusal.detail, refusal.reason.remedy)


@dataclass(frozen=True)
class RunningBundle:
    recipe: int
    id: str
    live: bool
    standing: str  # LIVE or SHADOW, why, and what would change it

    @classmethod
    def of(cls, recipe: int, bundle_id: str, standing: Standing) -> RunningBundle:
        return cls(recipe, bundle_id, standing.live, str(standing))


@dataclass(frozen=True)
class Status:
    state: str  # "ready", "busy", "fault", "settling", STARTING, STOPPED or NOT_RESPONDING
    pid: int | None = None
    plc_connected: bool = False
    faults: list[Fault] = field(default_factory=list)
    settling: Fault | None = None  # what put the station out of step
    settling_left_s: float | None = None  # None while the wait has not begun
    bundles: list[RunningBundle] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    recipe_without_bundle: int | None = None  # which the PLC sends, while other recipes have one
    plc_has_block: bool = False  # offset 7 shows the block that proves which core was scanned
    plc_silent: bool = False  # it answers, but its own registers are all zero

    @property
    def running(self) -> bool:
        return self.state not in (STOPPED, NOT_RESPONDING)


def ask_status(data_dir: Path, timeout_s: float = 1.0) -> Status:
    """Asks the daemon itself, so that a dead or frozen one can never look healthy."""
    try:
        with _socket_path(data_dir) as path, socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout_s)
            connection.connect(path)
            with connection.makefile() as reply:
                text = reply.read()
        if not text:  # the process ended as it was asked
            return Status(STOPPED)
        fields = json.loads(text)
    except FileNotFoundError, ConnectionRefusedError, ConnectionResetError:
        return Status(STOPPED)
    except PermissionError:
        raise UserError(
            f"You may not open {data_dir}. Run this as the station's user, or with sudo."
        ) from None
    except OSError, ValueError:
        return Status(NOT_RESPONDING)
    fields["faults"] = [Fault(**fault) for fault in fields["faults"]]
    fields["bundles"] = [RunningBundle(**bundle) for bundle in fields["bundles"]]
    fields["settling"] = fields["settling"] and Fault(**fields["settling"])
    return Status(**fields)


class StatusServer:
    """Answers from its own thread. Only the holder of the station's lock may open it.

    `describe` gives the latest status, and when the daemon last made progress.
    """

    def __init__(self, data_dir: Path, describe: Callable[[], tuple[Status, float]]) -> None:
        self._data_dir = data_dir
        self._describe = describe
        self._socket = self._listen()
        threading.Thread(target=self._serve, name="status", daemon=True).start()

    def _listen(self) -> socket.socket | None:
        """None on a disk so full that it has no room for a name."""
        with suppress(OSError), _socket_path(self._data_dir) as path:
            Path(path).unlink(missing_ok=True)
            return socket.create_server(path, family=socket.AF_UNIX)
        return None

    def _serve(self) -> None:
        while self._socket is None:
            time.sleep(_PATIENCE_S)
            self._socket = self._listen()
        while True:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                time.sleep(_PATIENCE_S)
                continue
            status, progress_at = self._describe()
            patience_s = _START_PATIENCE_S if status.state in (STARTING, STOPPED) else _PATIENCE_S
            if time.monotonic() - progress_at > patience_s:
                status = replace(status, state=NOT_RESPONDING)
            with suppress(OSError), connection:
                connection.sendall(json.dumps(asdict(status)).encode())


@contextmanager
def _socket_path(data_dir: Path) -> Iterator[str]:
    """By way of the open folder, since a socket's path may have only 107 bytes."""
    folder = os.open(data_dir, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{layout.SOCKET}"
    finally:
        os.close(folder)
