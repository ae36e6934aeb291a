"""The daemon's loop. One thread does all that a verdict needs, so a heartbeat means that all of it works."""

import os
import threading
import time
from contextlib import suppress
from importlib.metadata import version

from edge.daemon import systemd
from edge.daemon.bulletin import Bulletin
from edge.daemon.coordinator import Coordinator
from edge.daemon.handshake.events import Stopping, Tick
from edge.daemon.inspection import Inspector
from edge.daemon.intake import Intake
from edge.daemon.logs import log
from edge.daemon.plc_side import PlcSide
from edge.daemon.recorder import Recorder
from edge.daemon.rows import note
from edge.daemon.running_bundles import RunningBundles
from edge.journal.records import EventKind
from edge.station import layout
from edge.station.settings import Settings
from edge.station.status import STARTING, STOPPED, Fault, Status
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason, Refusal
from firmware_bridge.registers import PlcBlock, State

_LONGEST_SLEEP_S = 0.05
_CHORES_S = 0.5


class Daemon:
    def __init__(self, settings: Settings) -> None:
        self.status = Status(STARTING, os.getpid())
        self.progress_at = time.monotonic()
        self._settings = settings
        self._stopping = False
        self._woken = threading.Event()
        self._recorder = Recorder(settings)
        self._coordinator = Coordinator(settings, self._recorder)
        self._bundles = RunningBundles(settings.station, self._recorder.history)
        self._inspector = Inspector(settings, self._bundles)
        self._intake = Intake(settings, self._coordinator, self._recorder, self._inspector, self._woken.set)
        self._plc = PlcSide(settings, self._coordinator, self._inspector.closed)
        self._bulletin = Bulletin()
        self._ftp = None
        if ftp := settings.ftp:
            from firmware_bridge.ftp_intake import FtpIntake

            inbox, ledger = settings.capture.inbox, settings.station.data_dir / layout.FTP_UPLOADS
            self._ftp = FtpIntake(
                ftp.listen, ftp.port, ftp.user, ftp.password, inbox, ftp.passive_ports, ledger=ledger
            )
        self._publisher = None
        if settings.mqtt:
            from edge.mqtt import Publisher

            self._publisher = Publisher(settings, lambda: self.status)
        self._chores_at = 0.0

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def run(self) -> None:
        self._start()
        why = Refusal(Reason.STOPPED)
        try:
            while not self._stopping:
                self._turn()
                self._sleep()
            self._plc.take_last_look()
        except UserError as error:
            why = Refusal(Reason.STOPPED, str(error))
            raise
        except Exception as error:
            log.exception("crashed")
            why = Refusal(Reason.INTERNAL_ERROR, f"An unforeseen error: {error!r}")
            raise SystemExit(1) from error
        finally:
            self._shut_down(why)

    def _start(self) -> None:
        station, mode = self._settings.station, self._settings.capture.mode
        started = note(EventKind.START, f"coregate {version('coregate')} runs {station.name} in {mode} mode")
        self._recorder.hold_back([started])
        self._coordinator.tend_journal(time.monotonic())
        self._bundles.refresh(time.monotonic())
        self._bundles.finish_loading()
        self._intake.look(time.monotonic())  # what the inbox holds now is old
        self._do_chores(time.monotonic())
        if self._publisher:
            self._publisher.start()
        systemd.notify("READY=1")

    def _turn(self) -> None:
        self._woken.clear()
        now = time.monotonic()
        if not self._coordinator.state.busy:
            self._bundles.refresh(now)
        self._plc.poll(now)
        was_busy = self._coordinator.state.busy
        self._intake.look(time.monotonic())
        if self._coordinator.state.busy and not was_busy:  # folder mode: which recipe is this new core's?
            self._plc.read()
        self._plc.notice_stall(time.monotonic())
        self._intake.take_next_scan(time.monotonic())
        self._coordinator.handle(Tick())
        self._plc.publish(self._troubles)
        self._intake.old_files.record()
        if now >= self._chores_at:
            self._do_chores(now)
        self._report()
        self._recorder.log_and_archive()

    def _sleep(self) -> None:
        if not (self._intake.inbox.has_work or self._intake.old_files.has_work):
            wake_at = min(self._plc.poll_at, self._coordinator.state.list_at)
            self._woken.wait(min(max(wake_at - time.monotonic(), 0), _LONGEST_SLEEP_S))

    def _do_chores(self, now: float) -> None:
        self._chores_at = now + _CHORES_S
        data_dir = self._settings.station.data_dir
        if not (data_dir / layout.LOCK).exists():  # only a new start can take the lock again
            raise UserError(
                f"{data_dir} has been removed or unmounted. Restore it, and start the station again."
            )
        self._coordinator.tend_journal(now)
        if self._inspector.check:
            self._inspector.check.refresh()
        self._tend_ftp()
        systemd.notify("WATCHDOG=1")

    def _tend_ftp(self) -> None:
        if self._ftp and not self._ftp.alive:
            try:
                self._ftp.start()
            except Refusal as fault:
                self._coordinator.raise_fault(fault)
            else:
                self._coordinator.clear_fault(Reason.FTP_FAILED)

    @property
    def _troubles(self) -> list[Refusal]:
        """Faults under which the station still takes scans."""
        failure = self._inspector.check and self._inspector.check.failure
        return [*self._bundles.troubles, *([failure] if failure else [])]

    @property
    def _recipe_without_bundle(self) -> int | None:
        """An idle PLC may show recipe 0 and mean nothing by it."""
        recipe = self._plc.last_read.recipe or self._intake.last_recipe
        return recipe if recipe is not None and self._bundles.lacks(recipe) else None

    def _warnings(self) -> dict[str, str]:
        parts = self._recorder, self._plc, self._inspector.check, self._ftp, self._publisher
        warnings = {key: text for part in parts if part for key, text in part.warnings.items()}
        if (recipe := self._recipe_without_bundle) is not None:
            warnings[f"recipe {recipe}"] = (
                f"The PLC sends recipe {recipe}, which has no bundle. {Reason.UNKNOWN_RECIPE.remedy}"
            )
        return warnings

    def _report(self) -> None:
        state, troubles, now = self._coordinator.state, self._troubles, time.monotonic()
        if news := self._bulletin.update(self._bundles.running, troubles, self._warnings()):
            self._coordinator.record(news)
        self.progress_at = now
        self.status = Status(
            State(self._plc.registers(troubles).state).name.lower(),
            os.getpid(),
            self._plc.connected,
            [Fault.of(self._plc.latest_word_on(fault)) for fault in (*state.faults, *troubles)],
            Fault.of(state.settling) if state.settling else None,
            None if state.settled_at is None else max(state.settled_at - now, 0),
            [running.about for running in self._bundles.running],
            self._bulletin.warnings,
            self._recipe_without_bundle,
            plc_has_block=self._plc.has_block,
            plc_silent=self._plc.connected and self._plc.last_read == PlcBlock(),
        )

    def _shut_down(self, why: Refusal) -> None:
        systemd.notify("STOPPING=1")
        self.status = Status(STOPPED)
        with suppress(Exception):  # a crash may have left anything behind, and the PLC must still be told
            self._coordinator.handle(Stopping(why))
        self._plc.sign_off()
        self._coordinator.record([note(EventKind.STOP, why)])
        if self._ftp:
            self._ftp.stop()
        if self._publisher:
            self._publisher.stop()
        self._intake.inbox.close()
        self._recorder.close()
