"""Which files are scans, and how a file is written so that a power cut cannot tear it."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

# What operating systems and file servers keep on a disk for themselves: thumbnails, snapshots, deleted files.
_SYSTEM_PREFIXES = (".", "@")
_SYSTEM_FOLDERS = frozenset(
    {"#recycle", "#snapshot", "~snapshot", "~snapsht", "trashbox", "_recycle", "recycle.bin", "recycle bin"}
    | {"$recycle.bin", "recycler", "recycled", "system volume information", "dfsrprivate", "found.000"}
    | {"__macosx", "network trash folder", "temporary items", "thevolumesettingsfolder", "lost+found"}
)


def is_system_folder(name: str) -> bool:
    """Neither the station nor training looks inside one."""
    return name.startswith(_SYSTEM_PREFIXES) or name.lower() in _SYSTEM_FOLDERS


def is_scan_name(name: str) -> bool:
    """Hidden files are left out, among them the `._` twins that macOS leaves on a stick."""
    return name.lower().endswith(".png") and not name.startswith(".")


def printable(name: str | Path) -> str:
    """A file's name as text that can be stored and shown, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def write_atomically(path: Path, data: bytes | Iterable[bytes], mode: int = 0o666) -> None:
    """On return the data is on disk. If interrupted, `path` still holds what it held before."""
    draft = path.parent / f".{secrets.token_hex(8)}.draft"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
