"""Everything that the station puts on record: journal first, then the log and the archive."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace

from edge.daemon import logs
from edge.daemon.archivist import Archivist, Deposit
from edge.journal.losses import recent_losses
from edge.journal.memory import Memory, Unsettled
from edge.journal.records import Event, EventKind, Record, parsed
from edge.journal.writer import JournalWriter
from edge.station.disk import inbox_warning, is_full
from edge.station.settings import Settings
from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.registers import ClosedAs
from models.judging.judgement import Judgement
from models.measuring import table

_MOST_HELD_BACK = 20_000
_DRIFT_HISTORY = 2000
_OPEN_WAIT_S = 5.0
_TEND_AFTER_S = 0.05  # by then the verdict is with the PLC
_LOOK_EVERY_S = 2.0
_LOOK_CPU_SHARE = 0.001
_CRASHED = "The last run has no stop on record: it crashed, was killed or lost power, or this is a backup"

_RECENT_JUDGEMENTS = f"""
    SELECT reason, detail, score, threshold, measures FROM inspections
    WHERE id > (SELECT max(id) FROM inspections) - {10 * _DRIFT_HISTORY}
    AND bundle = ? AND code != 0 AND sha256 IS NOT NULL AND NOT check_piece
    AND closed_as IS NOT {ClosedAs.TURNED_AGAIN}
    AND ifnull(measures_version, {table.VERSION}) = {table.VERSION}
    ORDER BY id DESC LIMIT {_DRIFT_HISTORY}"""
# A journal that was begun while the daemon ran has no start, but opens with the fault that caused it.
_LEFT_RUNNING = f"""
    SELECT kind != '{EventKind.STOP}' FROM events
    WHERE kind IN ('{EventKind.START}', '{EventKind.FAULT}', '{EventKind.STOP}') ORDER BY id DESC LIMIT 1"""


class Recorder:
    """While the journal is out of order, records are held back in memory, and scans stay in the inbox."""

    def __init__(self, settings: Settings) -> None:
        self.journal = JournalWriter(settings.station.data_dir)
        self.archivist = Archivist(settings)
        self._settings = settings
        self._saved: Memory | None = None
        self._held_back: deque[Record] = deque(maxlen=_MOST_HELD_BACK)
        self._unarchived: deque[Deposit] = deque(maxlen=_MOST_HELD_BACK)
        self._to_log: list[Record] = []
        self._to_archive: list[Deposit] = []
        self._opening: Future[Memory] | None = None
        self._tend_at = 0.0
        self._losses: list[str] = []
        self._inbox_warning: str | None = None
        self._closing = threading.Event()
        threading.Thread(target=self._watch_the_disks, name="disks", daemon=True).start()

    @property
    def warnings(self) -> dict[str, str]:
        """By a key that stays the same while a sentence's figures change."""
        found = {"archive": self.archivist.warning, "inbox": self._inbox_warning}
        return {key: text for key, text in found.items() if text} | {loss: loss for loss in self._losses}

    def open(self) -> Memory:
        """Raises `Refusal` while a large journal is still being rebuilt, so that the heartbeat goes on."""
        if self._opening is None:
            self._opening = Future()
            threading.Thread(target=self._open, args=[self._opening], name="journal", daemon=True).start()
            wait([self._opening], _OPEN_WAIT_S)
        if not self._opening.done():
            raise Refusal(Reason.JOURNAL_FAILED, "The journal is being upgraded or recovered. Give it time")
        opened, self._opening = self._opening, None
        if isinstance(fault := opened.exception(), Refusal):
            raise self._with_its_likely_cause(fault)
        memory = opened.result()
        self._losses = recent_losses(self._settings.station.data_dir)
        if self._saved is None and self.journal.rows(_LEFT_RUNNING) == [(True,)]:
            self.hold_back([Event(time.time(), EventKind.WARNING, _CRASHED)])
        reopened, self._saved = self._saved is not None, memory
        # A scan that is owed by a journal found while running is not this run's to answer.
        return replace(memory, unsettled=Unsettled.OUT_OF_STEP) if reopened and memory.unsettled else memory

    def commit(self, records: Sequence[Record], memory: Memory, deposits: Sequence[Deposit] = ()) -> None:
        """Raises `Refusal` unless all of it, and all that was held back, is on disk.

        The loop calls this on every turn, and a call with nothing to write tends the journal.
        """
        self._take_the_archivists_events()
        try:
            if records or self._held_back or memory != self._saved:
                self.journal.commit([*self._held_back, *records], memory)
                self._held_back.clear()
                self._saved, self._tend_at = memory, time.monotonic() + _TEND_AFTER_S
                self._to_log += records
            elif time.monotonic() >= self._tend_at:
                self.journal.tend()
                self._tend_at = time.monotonic() + _TEND_AFTER_S
        except Refusal as fault:
            raise self._with_its_likely_cause(fault) from fault
        self._to_archive += [*self._unarchived, *deposits]
        self._unarchived.clear()

    def log_and_archive(self) -> None:
        """What has been committed. It is a step of its own so that the PLC can be told first."""
        records, deposits, self._to_log, self._to_archive = self._to_log, self._to_archive, [], []
        logs.record(records)
        for deposit in deposits:
            self.archivist.deposit(deposit)

    def hold_back(self, records: Sequence[Record], deposits: Sequence[Deposit] = ()) -> None:
        self._held_back.extend(records)
        self._unarchived.extend(replace(deposit, data=None) for deposit in deposits)
        self._to_log += records
        self.log_and_archive()

    def has_seen(self, sha256: str, pixels: str) -> bool:
        """The archive counts too, since it outlasts a damaged journal."""
        query = "SELECT 1 FROM inspections WHERE sha256 = ? OR pixels = ? LIMIT 1"
        return bool(self.journal.rows(query, sha256, pixels) or self.archivist.archive.find(sha256))

    def history(self, bundle_id: str) -> list[Judgement]:
        """What a bundle has lately made of production, oldest first."""
        with suppress(Refusal):
            rows = reversed(self.journal.rows(_RECENT_JUDGEMENTS, bundle_id))
            return [
                Judgement(reason, detail, score, threshold, measures)
                for key, detail, score, threshold, text in rows
                if (reason := Reason.from_key(key)) and (measures := parsed(text)) is not None
            ]
        return []

    def close(self) -> None:
        self._closing.set()
        self.log_and_archive()
        self.archivist.finish()
        if self._opening and not self._opening.done():
            return  # the next start takes the work up again
        self._take_the_archivists_events()
        with suppress(Refusal):
            self.journal.commit(self._held_back)
        self.journal.close()

    def _open(self, opened: Future[Memory]) -> None:
        try:
            opened.set_result(self.journal.open())
        except BaseException as error:
            opened.set_exception(error)

    def _take_the_archivists_events(self) -> None:
        while self.archivist.events:
            self.hold_back([self.archivist.events.popleft()])

    def _with_its_likely_cause(self, fault: Refusal) -> Refusal:
        cause = is_full(self._settings.station.data_dir) and self._inbox_warning
        return Refusal(fault.reason, f"{fault.detail}. {cause}") if cause else fault

    def _watch_the_disks(self) -> None:
        """In a thread, since an inbox can be large, or lie on a share that hangs."""
        while True:
            started = time.thread_time()
            self._losses = recent_losses(self._settings.station.data_dir)
            with suppress(OSError):
                self._inbox_warning = inbox_warning(self._settings)
            if self._closing.wait(max(_LOOK_EVERY_S, (time.thread_time() - started) / _LOOK_CPU_SHARE)):
                return
