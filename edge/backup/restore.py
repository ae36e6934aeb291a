"""Brings a station back from a backup. What it finds in its way is set aside, never deleted."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge.backup.contents import (
    CONFIG,
    DATA,
    Contents,
    Progress,
    StoredFile,
    copy_out,
    named_files,
    read_back,
)
from edge.journal.last_seen import LastSeen
from edge.journal.losses import record_loss
from edge.station import layout
from edge.station.check_piece import ask_for_reading
from edge.station.disk import refuse_network_share, size_in_words
from edge.station.ownership import as_owner_of, nearest_existing, sole_use_of
from edge.station.settings import Settings, load_settings, parse_settings
from firmware_bridge.errors import UserError
from firmware_bridge.files import sync_folder, write_atomically

_DRAFT = ".restore-draft"
_STAYS = {layout.LOCK, layout.SET_ASIDE, layout.UNFINISHED_RESTORE, _DRAFT, "lost+found"}
_SCANS = f"{DATA}/{layout.ARCHIVE}/"
# A station is whole without one of these, so damage to one does not stop a restore.
_DISPENSABLE = _SCANS, f"{DATA}/{layout.LOGS}/"


@dataclass(frozen=True)
class Restored:
    contents: Contents
    data_dir: Path
    set_aside: list[Path]
    damaged: list[str]  # in the backup, and so left out
    to_do: list[str]


def restore(backup: Path, config: Path, keep_settings: bool = False, progress: Progress = iter) -> Restored:
    """Nothing changes until the whole backup has been copied to the station's disk and checked."""
    contents, stamp = Contents.read(backup), time.strftime("%Y%m%d-%H%M%S")
    stored_settings = {
        name: _read(backup, name, file) for name, file in contents.files.items() if not name.startswith(DATA)
    }
    text = stored_settings[CONFIG].decode("utf-8-sig")
    settings = load_settings(config) if keep_settings else parse_settings(text, config)
    data_dir = settings.station.data_dir
    refuse_network_share(data_dir)
    _check_places(contents, data_dir)
    with sole_use_of(data_dir):
        try:
            damaged = _stage(backup, contents, data_dir, progress)
            set_aside, to_do = (
                ([], []) if keep_settings else _put_settings(stored_settings, settings, config, stamp)
            )
            with as_owner_of(data_dir):
                set_aside += _swap(settings, config, contents, stamp)
        finally:
            shutil.rmtree(data_dir / _DRAFT, ignore_errors=True)
    inbox = settings.capture.inbox
    if inbox.resolve().is_relative_to(config.absolute().parent.resolve()):  # elsewhere it may be a share
        with as_owner_of(inbox):
            inbox.mkdir(parents=True, exist_ok=True)
    elif not inbox.is_dir():
        to_do.append(f"Make or mount the inbox, {inbox}.")
    if settings.check:
        to_do.append(f"Scan the check piece, core {settings.check.core_id}, before any production.")
    return Restored(contents, data_dir, set_aside, damaged, to_do)


def check(backup: Path, progress: Progress = iter) -> list[str]:
    """The names of its files that are missing or damaged."""
    files = Contents.read(backup).files
    return [name for name in progress(list(files)) if not _is_sound(backup / name, files[name])]


def _is_sound(path: Path, file: StoredFile) -> bool:
    with suppress(OSError):
        return path.is_file() and read_back(path) == file.sha256
    return False


def _read(backup: Path, name: str, file: StoredFile) -> bytes:
    if not _is_sound(backup / name, file):
        raise _unusable(backup / name)
    return (backup / name).read_bytes()


def _unusable(path: Path) -> UserError:
    return UserError(f"{path} is missing or damaged, so nothing was restored. Use another backup.")


def _lies_elsewhere(path: Path) -> bool:
    return path.is_symlink() or path.is_mount()


def _goes_straight_in(name: str, data_dir: Path) -> bool:
    """An archive on its own disk stays there. Scans are named by their content, so they can be merged."""
    return name.startswith(_SCANS) and _lies_elsewhere(data_dir / layout.ARCHIVE)


def _check_places(contents: Contents, data_dir: Path) -> None:
    for path in data_dir.glob("*"):
        if path.name != layout.ARCHIVE and _lies_elsewhere(path):
            raise UserError(
                f"{path} is a link or a mount, which a restore cannot set aside. Remove it first."
            )
    size = sum(file.size for name, file in contents.files.items() if not _goes_straight_in(name, data_dir))
    free = shutil.disk_usage(nearest_existing(data_dir)).free
    if size > free:
        raise UserError(
            f"The backup holds {size_in_words(size)}, and {data_dir} has {size_in_words(free)} free. "
            "A restore deletes nothing, so make room first."
        )


def _stage(backup: Path, contents: Contents, data_dir: Path, progress: Progress) -> list[str]:
    """Copies the data into a draft folder. Returns the names that were left out as damaged."""
    damaged, draft = [], data_dir / _DRAFT
    with as_owner_of(data_dir):
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
    for name in progress([name for name in contents.files if name.startswith(DATA)]):
        copy = (data_dir if _goes_straight_in(name, data_dir) else draft) / name.removeprefix(f"{DATA}/")
        file = contents.files[name]
        if not (_is_sound(copy, file) or _copy_in(backup / name, copy, file, data_dir)):
            if not name.startswith(_DISPENSABLE):
                raise _unusable(backup / name)
            damaged.append(name)
    for folder, _, _ in os.walk(draft):
        sync_folder(Path(folder))
    return damaged


def _copy_in(source: Path, copy: Path, file: StoredFile, data_dir: Path) -> bool:
    if not source.is_file():
        return False
    with source.open("rb") as stored, as_owner_of(data_dir):
        copy.parent.mkdir(parents=True, exist_ok=True)
        part = copy.with_name(f".{copy.name}.draft")
        part.touch(0o600 if file.private else 0o666)
        with part.open("wb") as target:
            sound = copy_out(stored, target) == file.sha256
        status = os.fstat(stored.fileno())
        os.utime(part, ns=(status.st_atime_ns, status.st_mtime_ns))
        if sound:
            part.replace(copy)
        part.unlink(missing_ok=True)
    return sound


def _put_settings(
    stored: dict[str, bytes], settings: Settings, config: Path, stamp: str
) -> tuple[list[Path], list[str]]:
    """Returns what was set aside, and what is left to do. A backup writes nowhere but beside the settings."""
    set_aside, to_do, folder = [], [], config.absolute().parent.resolve()
    for name, path in (named_files(settings) | {CONFIG: config}).items():
        if name not in stored or (path.is_file() and path.read_bytes() == stored[name]):
            continue
        if not path.parent.resolve().is_relative_to(folder):
            to_do.append(f"Copy the backup's {name} to {path}.")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            set_aside.append(_unused(path.with_name(f"{path.name}.before-{stamp}")))
            write_atomically(set_aside[-1], path.read_bytes(), 0o640)
        write_atomically(path, stored[name], 0o640)
    return set_aside, to_do


def _swap(settings: Settings, config: Path, contents: Contents, stamp: str) -> list[Path]:
    """Entry by entry, since `data_dir` may be a mount point. No daemon starts on a half-done swap."""
    data_dir = settings.station.data_dir
    marker, aside = data_dir / layout.UNFINISHED_RESTORE, _unused(data_dir / layout.SET_ASIDE / stamp)
    in_use = [config.resolve(), *(path.resolve() for path in named_files(settings).values())]
    write_atomically(marker, b"")
    for path in sorted(data_dir.iterdir()):
        needed = any(each.is_relative_to(path.resolve()) for each in in_use)
        if not (needed or path.name in _STAYS or _lies_elsewhere(path)):
            aside.mkdir(parents=True, exist_ok=True)
            path.rename(aside / path.name)
    for path in sorted((data_dir / _DRAFT).iterdir()):
        if not (data_dir / path.name).exists():
            path.rename(data_dir / path.name)
    LastSeen().save(data_dir)  # so that the station settles
    if settings.check:  # the backup cannot know of a check that failed after it was made
        ask_for_reading(data_dir, settings.check)
    later = f" Anything recorded later is in {aside}." if aside.exists() else ""
    record_loss(data_dir, f"The station was restored from a backup of {contents.made:%Y-%m-%d %H:%M}.{later}")
    sync_folder(data_dir)
    marker.unlink()
    sync_folder(data_dir)
    return [aside] if aside.exists() else []


def _unused(path: Path) -> Path:
    return _unused(path.with_name(f"{path.name}+")) if path.exists() else path
