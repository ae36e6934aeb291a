"""The checks on this PC. Files are tried as the station's user, since root can open anything."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from edge.bundles.fit import misfit
from edge.bundles.store import BundleStore
from edge.doctor.finding import Finding, Grade
from edge.station import layout
from edge.station.disk import inbox_warning
from edge.station.ownership import as_owner_of
from edge.station.settings import Settings
from edge.station.status import STOPPED, Status
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason
from models.bundle.go_live import standing
from models.judge import Judge

_RESTART = "Run `sudo systemctl restart coregate`, or `coregate run` at a desk."
_TOLD_BY_THEIR_OWN_CHECK = {
    each.key for each in (Reason.FTP_FAILED, Reason.PLC_LINK_LOST, Reason.FOREIGN_REGISTERS, Reason.NO_BUNDLE)
}


def check_settings(config: Path, settings: Settings, status: Status) -> Iterator[Finding]:
    yield Finding(Grade.OK, f"{config}: station {settings.station.name}, {settings.capture.mode} mode")
    file = config.stat()
    if any(getattr(table, "password", None) for _, table in settings) and file.st_mode & stat.S_IROTH:
        yield Finding(Grade.WARNING, "Every user can read its passwords", f"Run `chmod 640 {config}`.")
    if status.running and file.st_mtime > (settings.station.data_dir / layout.SOCKET).stat().st_mtime:
        yield Finding(Grade.WARNING, "The file has changed since the daemon read it", _RESTART)


def check_bundles(settings: Settings) -> Iterator[Finding]:
    store = BundleStore(settings.station.data_dir)
    if not (active := store.active()):
        outcome = "the PLC decides" if settings.station.shadow else "every core is discarded"
        text = f"{Reason.NO_BUNDLE.text}, so scans are kept and {outcome}"
        yield Finding(Grade.FAILED, text, Reason.NO_BUNDLE.remedy)
    for recipe, bundle_id in active.items():
        name = f"{bundle_id} for recipe {recipe}"
        try:
            with as_owner_of(store.data_dir):
                bundle = store.load(bundle_id)
                wrong_size = misfit(store.data_dir, bundle, recipe)
            Judge(bundle)  # runs the self-test
        except UserError as error:
            yield Finding(Grade.FAILED, f"{name}: {error}", Reason.BUNDLE_DAMAGED.remedy)
            continue
        found = standing(bundle.manifest, settings.station.policy)
        if wrong_size:
            yield Finding(Grade.FAILED, wrong_size, "Roll it back, or install one for this size of core.")
        elif found.live:
            yield Finding(Grade.OK, f"{name} passes its test vectors, and is LIVE")
        else:
            yield Finding(
                Grade.WARNING,
                f"{name} passes its test vectors, but runs in SHADOW",
                " ".join(found.obstacles),
            )
        if repeats := bundle.manifest.repeat_scans:
            yield Finding(Grade.OK if repeats.clear else Grade.WARNING, f"{name}: {repeats}")


def check_inbox(settings: Settings) -> Iterator[Finding]:
    inbox = settings.capture.inbox
    with as_owner_of(settings.station.data_dir):
        try:
            os.scandir(inbox).close()
        except OSError as error:
            remedy = "Make or mount it, and let the station's user read it. Or change capture.inbox."
            yield Finding(Grade.FAILED, f"{inbox} cannot be read: {error.strerror}", remedy)
            return
        if settings.consumes and not os.access(inbox, os.W_OK, effective_ids=True):
            text = f"{inbox} cannot be written, which {'[ftp]' if settings.ftp else 'capture.consume'} needs"
            yield Finding(Grade.FAILED, text, "Let the station's user write in it.")
        else:
            yield Finding(
                Grade.OK, f"{inbox}; scans {'are moved out' if settings.consumes else 'stay in it'}"
            )
        if filling := inbox_warning(settings):
            yield Finding(Grade.WARNING, filling)


def check_daemon(status: Status) -> Iterator[Finding]:
    if not status.running:
        grade = Grade.WARNING if status.state == STOPPED else Grade.FAILED
        yield Finding(grade, f"It is {status.state}, so nothing is approved", _RESTART)
        return
    faults = [fault for fault in status.faults if fault.reason not in _TOLD_BY_THEIR_OWN_CHECK]
    yield from map(Finding.of, faults)
    if not faults:
        state = "it waits for what has failed above" if status.faults else f"its state is: {status.state}"
        yield Finding(Grade.OK, f"It answers, and {state}")
    if status.settling:
        yield Finding(Grade.WARNING, f"It is settling: {status.settling.detail}", status.settling.remedy)
    yield from (Finding(Grade.WARNING, warning) for warning in status.warnings)
