"""Archiving, in a thread of its own so that a slow disk delays no verdict."""

import hashlib
import math
import queue
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace

from edge.archive.pruner import Pruner
from edge.archive.store import Archive, Shelf
from edge.journal.records import Event, EventKind
from edge.station.disk import GB
from edge.station.settings import Settings
from firmware_bridge.files import is_scan_name
from firmware_bridge.png import SIGNATURE
from firmware_bridge.reasons import Refusal
from firmware_bridge.scan_file import read_bytes

_PAUSE_S = 1.0
_MOST_POSTPONED = 20_000
_REPORT_EVERY_S = 3600
_NO_ROOM = "Scans are not archived: there is no room within the [archive] settings. Free some disk space."


@dataclass(frozen=True)
class Deposit:
    name: str  # in the inbox
    sha256: str
    data: bytes | None  # None: read it from the inbox again
    shelf: Shelf
    fresh: bool = False  # it came during this run, and was not found lying in the inbox


class Archivist:
    """Only scans leave the inbox, only if the settings say so, and only once their copy is on disk.

    The one exception is a fresh scan in the FTP inbox while the archive has no room for good.
    """

    def __init__(self, settings: Settings) -> None:
        self.archive = Archive(settings.station.data_dir)
        self.warning: str | None = None
        self.events: deque[Event] = deque()  # for the recorder to take
        self._settings = settings
        self._reported_at: dict[str, float] = {}
        self._deposits: queue.Queue[Deposit | None] = queue.Queue(maxsize=16)
        self._postponed: deque[Deposit] = deque(maxlen=_MOST_POSTPONED)
        self._thread = threading.Thread(target=self._run, name="archivist", daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        return self._deposits.empty()

    def deposit(self, deposit: Deposit) -> None:
        """One that holds its data may have to wait for room in the queue."""
        if deposit.data is None:
            self._postponed.append(deposit)
        else:
            self._deposits.put(replace(deposit, fresh=True))

    def finish(self) -> None:
        self._deposits.put(None)
        self._thread.join()

    def _run(self) -> None:
        limits = self._settings.archive
        pruner = Pruner(self.archive, limits.quota_gb * GB, limits.min_free_gb * GB)
        while True:
            try:
                deposit = self._deposits.get(timeout=_PAUSE_S)
            except queue.Empty:
                with suppress(OSError):  # whatever else fills the disk, the journal needs room
                    pruner.make_room(time.monotonic())
            else:
                if deposit is None:
                    self._report_pruning(pruner, every_s=0)
                    return
                self._keep(deposit, pruner)
            while self._postponed and self.idle and self._keep(self._postponed.popleft(), pruner):
                pass
            self._report_pruning(pruner, _REPORT_EVERY_S)

    def _report_pruning(self, pruner: Pruner, every_s: float) -> None:
        """At once when it begins, and then in sums, since a full archive loses a scan for each new one."""
        now = time.monotonic()
        for limit in list(pruner.pruned):
            if now >= self._reported_at.get(limit, -math.inf) + every_s:
                self._reported_at[limit] = now
                detail = f"Old scans deleted from the archive, to keep {limit}: {pruner.pruned.pop(limit):,}"
                self.events.append(Event(time.time(), EventKind.PRUNED, detail))

    def _keep(self, deposit: Deposit, pruner: Pruner) -> bool:
        data = self._still_in_inbox(deposit) if deposit.data is None else deposit.data
        if data is None:
            return True
        try:
            fits = pruner.make_room(time.monotonic(), len(data))
            if fits and self.archive.add(deposit.shelf, deposit.sha256, data):
                pruner.added(deposit.shelf, len(data))
            # Left in the FTP inbox, scans would take the room that the floor keeps for the journal.
            expendable = deposit.fresh and self._settings.ftp is not None
            done = fits or (expendable and pruner.has_given_up(len(data)))
            if done and self._may_remove(deposit, data):
                (self._settings.capture.inbox / deposit.name).unlink(missing_ok=True)
            self.warning = None if fits else _NO_ROOM
        except OSError as error:
            self.warning = f"Scans cannot be archived ({error.strerror}). Check the disk and its permissions."
            done = False
        if not done:
            self._postponed.append(replace(deposit, data=None))
        return done

    def _may_remove(self, deposit: Deposit, data: bytes) -> bool:
        is_scan = is_scan_name(deposit.name) or data.startswith(SIGNATURE)
        return self._settings.consumes and is_scan and self._still_in_inbox(deposit) is not None

    def _still_in_inbox(self, deposit: Deposit) -> bytes | None:
        """Names recur, so the file may by now be the next scan."""
        with suppress(Refusal):
            data = read_bytes(self._settings.capture.inbox / deposit.name)
            if hashlib.sha256(data).hexdigest() == deposit.sha256:
                return data
        return None
