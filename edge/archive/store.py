"""The station's copies of scans: plain files named by their SHA-256, on three shelves."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from edge.station import layout
from firmware_bridge.errors import UserError
from firmware_bridge.files import sync_folder, write_atomically


class Shelf(StrEnum):
    """The last is never pruned."""

    APPROVED = "approved"
    DISCARDED = "discarded"
    LABELLED = "labelled"


class DamagedScan(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"The archived scan {path} is damaged. Copy it back from a backup, or delete it.")


class Archive:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / layout.ARCHIVE

    def path(self, shelf: Shelf, sha256: str) -> Path:
        return self.folder / shelf / f"{sha256}.png"

    def find(self, sha256: str) -> Path | None:
        paths = (self.path(shelf, sha256) for shelf in Shelf)
        return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113  (never raises)

    def listing(self, shelf: Shelf) -> Iterator[tuple[int, str, int]]:
        """Each scan's time of storing in ns, its hash and its size."""
        with suppress(OSError), os.scandir(self.folder / shelf) as entries:
            for entry in (each for each in entries if each.name.endswith(".png")):
                with suppress(OSError):  # pruned meanwhile
                    status = entry.stat()
                    yield status.st_mtime_ns, entry.name.removesuffix(".png"), status.st_size

    def oldest_first(self, shelf: Shelf) -> list[tuple[str, int]]:
        """Each scan's hash and size."""
        return [(sha256, size) for _, sha256, size in sorted(self.listing(shelf))]

    def read(self, sha256: str) -> bytes | None:
        """None if it has been pruned. Raises `DamagedScan` if its bytes are not those that were stored."""
        for shelf in Shelf:  # the order in which a scan that is being labelled moves
            path = self.path(shelf, sha256)
            try:
                data = path.read_bytes()
            except FileNotFoundError:
                continue
            if hashlib.sha256(data).hexdigest() != sha256:
                raise DamagedScan(path)
            return data
        return None

    def add(self, shelf: Shelf, sha256: str, data: bytes) -> bool:
        """False if it was there already. A damaged copy is mended."""
        if found := self.find(sha256):
            if found.read_bytes() != data:
                write_atomically(found, data)
            return False
        path = self.path(shelf, sha256)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
        return True

    def keep_for_good(self, sha256: str) -> bool:
        """Moves a scan out of the pruner's reach. False if it is gone already."""
        found, kept = self.find(sha256), self.path(Shelf.LABELLED, sha256)
        if found is None:
            return False
        kept.parent.mkdir(exist_ok=True)
        try:
            found.replace(kept)
        except FileNotFoundError:
            return kept.is_file()
        sync_folder(kept.parent)
        return True
