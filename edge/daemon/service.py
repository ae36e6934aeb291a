"""The daemon as a process: its lock, its log, its status socket and its signals."""

import ctypes
import gc
import os
import signal
from pathlib import Path

from edge.daemon import logs
from edge.daemon.loop import Daemon
from edge.station import layout
from edge.station.disk import refuse_network_share
from edge.station.ownership import sole_use_of
from edge.station.settings import Settings
from edge.station.status import StatusServer
from firmware_bridge.errors import UserError

_M_ARENA_MAX = -8  # from glibc's malloc.h


def run_station(settings: Settings) -> None:
    """Until SIGTERM or Ctrl-C."""
    data_dir = settings.station.data_dir
    refuse_network_share(data_dir)
    _refuse_root(data_dir)
    _share_one_heap()
    with sole_use_of(data_dir):
        _refuse_unfinished_restore(data_dir)
        logs.start(data_dir)
        daemon = Daemon(settings)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: daemon.stop())
        StatusServer(data_dir, lambda: (daemon.status, daemon.progress_at))
        gc.freeze()  # a full collection of all that is loaded would take longer than a verdict
        daemon.run()


def _share_one_heap() -> None:
    """Else each thread that has once held a scan keeps megabytes that no other can use."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # not every C library has it
        mallopt(_M_ARENA_MAX, 1)


def _refuse_root(data_dir: Path) -> None:
    if os.geteuid() == 0 and data_dir.exists() and data_dir.stat().st_uid != 0:
        raise UserError(
            f"{data_dir} belongs to {data_dir.owner()}, who could not open what root would leave there. "
            "Start the station with `systemctl start coregate`, or as that user."
        )


def _refuse_unfinished_restore(data_dir: Path) -> None:
    if (data_dir / layout.UNFINISHED_RESTORE).exists():
        raise UserError(f"A restore into {data_dir} was cut short. Run `coregate restore` again.")
