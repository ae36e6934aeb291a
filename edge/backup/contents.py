"""A backup is a folder of plain files, and a list of them with their checksums.

backup.json            the list, written last
settings/station.toml  with each file that a setting names, as settings/TABLE.KEY
data/                  the station's data_dir
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import AfterValidator, AwareDatetime, BaseModel, ValidationError

from edge.station.settings import Settings
from firmware_bridge.errors import UserError

FORMAT = 1
LIST, DATA, SETTINGS = "backup.json", "data", "settings"
CONFIG = f"{SETTINGS}/station.toml"
_CHUNK_BYTES = 1 << 20

# Goes through names, and may show how far it has come.
Progress = Callable[[Sequence[str]], Iterable[str]]


def _stays_inside(name: str) -> str:
    top, *rest = name.split("/")
    if top not in (DATA, SETTINGS) or not rest or {"", ".", ".."} & set(rest) or "\0" in name:
        raise ValueError("not a name inside a backup")
    return name


class StoredFile(BaseModel, frozen=True):
    sha256: str
    size: int
    private: bool = False  # only its owner may read it, which a stick's file system cannot record


class Contents(BaseModel, frozen=True):
    format: int = FORMAT
    station: str
    made: AwareDatetime
    files: dict[Annotated[str, AfterValidator(_stays_inside)], StoredFile]
    damage: list[str] = []  # what was already damaged at the station

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())

    @classmethod
    def read(cls, backup: Path) -> Contents:
        if not (backup / LIST).is_file():
            inside = sorted(path.parent for path in backup.glob(f"coregate-backup-*/{LIST}"))
            hint = f"Did you mean {inside[-1]}?" if inside else "Name a folder that `coregate backup` made."
            raise UserError(f"{backup} is not a finished backup. {hint}")
        try:
            contents = cls.model_validate_json((backup / LIST).read_bytes())
        except ValidationError:
            contents = None
        if contents is None or contents.format > FORMAT or CONFIG not in contents.files:
            raise UserError(f"{backup / LIST} is damaged, or from a newer coregate. Use another backup.")
        return contents


def named_files(settings: Settings) -> dict[str, Path]:
    """Each path in the settings, by the name that it has in a backup if it is a file."""
    return {
        f"{SETTINGS}/{table}.{key}": value
        for table, values in settings
        for key, value in values or ()
        if isinstance(value, Path)
    }


def copy_out(source: BinaryIO, target: BinaryIO) -> str:
    """Returns the SHA-256 of what was read, which is on disk by then."""
    digest = hashlib.sha256()
    while chunk := source.read(_CHUNK_BYTES):
        digest.update(chunk)
        target.write(chunk)
    target.flush()
    os.fsync(target.fileno())
    return digest.hexdigest()


def read_back(path: Path) -> str:
    """The SHA-256 of what the disk holds, and not of what the kernel remembers writing."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return hashlib.file_digest(file, "sha256").hexdigest()
