"""Finding the scans of logs and working through them. Also the types and words that the package shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.errors import UserError
from firmware_bridge.files import is_system_folder, printable
from models.parallel import parallel_map

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Tell = Callable[[str], None]  # gives the user a sentence about their input, at once

SUFFIXES = (".xyz", ".csv", ".txt", ".asc", ".pts", ".npy", ".ply", ".pcd", ".las", ".laz")
BASKETS_NAME = "baskets.csv"
_SCANS_WORTH_PROCESSES = 200
_MOST_NAMED = 20


def find_scans(paths: Iterable[Path], tell: Tell, but_not: Iterable[Path] = ()) -> list[Path]:
    """Each file once. Folders are searched at any depth, past hidden files and a table of baskets."""
    found: dict[Path, Path] = {}
    others: list[Path] = []
    known = {path.resolve() for path in but_not}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist. Check the path.")
        scans = [path]
        if path.is_dir():
            files = [file for file in _files_in(path) if file.resolve() not in known]
            scans = [file for file in files if _is_scan(file)]
            others += [file for file in files if not _is_scan(file)]
        if not scans:
            raise UserError(f"{path} holds no scans. Their names end in {', '.join(SUFFIXES)}.")
        for scan in scans:
            found.setdefault(scan.resolve(), scan)
    if others:
        kinds = listed(sorted({printable(file.suffix.lower()) or "none" for file in others}))
        names = listed([printable(file) for file in others])
        tell(f"{counted(len(others), 'file')} left out, whose extension ({kinds}) is not a scan's: {names}.")
    return list(found.values())


def _files_in(folder: Path) -> Iterator[Path]:
    """A link to a folder is not followed, but is given, so that the user hears of it."""
    for path in sorted(folder.rglob("*")):
        hidden = any(map(is_system_folder, path.relative_to(folder).parent.parts)) or path.name[0] == "."
        if not hidden and path.name.lower() != BASKETS_NAME and (path.is_symlink() or not path.is_dir()):
            yield path


def _is_scan(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def map_scans[Item, Result](
    work: Callable[[Item], Result], scans: Sequence[Item], description: str
) -> Iterator[Result]:
    """Parsing text holds the interpreter's lock, so a large batch repays the start of processes."""
    many = len(scans) > _SCANS_WORTH_PROCESSES
    return parallel_map(work, scans, description, prefer="processes" if many else "threads")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
