"""Clears uploads that never became scans. It knows each by having written it, and touches no other file."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from firmware_bridge.files import is_scan_name, is_system_folder, write_atomically

KEPT_S = 600.0
UNCLAIMED_AFTER_S = 30.0  # a temporary name is changed long before

Stamp = list[int]  # inode, size and time of change


class Leftovers:
    """`ledger` is a file that carries the knowledge over a restart. If it is lost, the leftovers stay."""

    def __init__(self, inbox: Path, ledger: Path | None) -> None:
        self._inbox = inbox
        self._ledger = ledger
        self._stamps: dict[str, Stamp] = {}
        if ledger:
            with suppress(OSError, ValueError, TypeError):
                self._stamps = {
                    str(name): stamp for name, stamp in dict(json.loads(ledger.read_bytes())).items()
                }
        self._saved = dict(self._stamps)

    def wrote(self, path: Path) -> bool:
        """Whether FTP left this file, and nothing has changed it since."""
        return str(path) in self._stamps and self._stamps[str(path)] == _stamp(path)

    def note(self, path: Path) -> None:
        if stamp := _stamp(path):
            self._stamps[str(path)] = stamp

    def is_scan(self, path: Path) -> bool:
        folders = path.relative_to(self._inbox).parent.parts
        return is_scan_name(path.name) and not any(map(is_system_folder, folders))

    def sweep(self) -> int:
        """Gives how many leftovers are waiting to be cleared."""
        paths = [Path(name) for name in self._stamps]
        ours = [path for path in paths if path.is_relative_to(self._inbox) and self.wrote(path)]
        self._stamps = {str(path): self._stamps[str(path)] for path in ours}
        leftovers = {str(path): self._stamps[str(path)] for path in ours if not self.is_scan(path)}
        ages_s = {name: abs(time.time() - stamp[-1] / 1e9) for name, stamp in leftovers.items()}
        for name in (name for name, age_s in ages_s.items() if age_s >= KEPT_S):
            with suppress(OSError):
                Path(name).unlink()
        if self._ledger and leftovers != self._saved:
            with suppress(OSError):
                write_atomically(self._ledger, json.dumps(leftovers).encode())
                self._saved = leftovers
        return sum(age_s >= UNCLAIMED_AFTER_S for age_s in ages_s.values())


def _stamp(path: Path) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError, ValueError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns]
