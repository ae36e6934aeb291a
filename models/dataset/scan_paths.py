"""Finds the scans among the files and folders that a user names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from firmware_bridge.errors import UserError
from firmware_bridge.files import is_scan_name, is_system_folder, printable
from models.dataset.names import words


def find_scans(paths: Iterable[Path]) -> list[Path]:
    """Each file that is named, and every scan at any depth in each folder: once, and in a person's order."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UserError(
                f"{printable(path)} does not exist. Check the path, and quote it if it has spaces."
            )
        scans = list(_walk(path, frozenset())) if path.is_dir() else [path]
        if not scans:
            raise UserError(f"{printable(path)} holds no scans. Name a folder with the sensor's .png files.")
        found += scans
    return list(dict.fromkeys(found))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, except back into a folder that the walk is already inside."""
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: _counting_order(entry.name)):
        if not entry.is_dir():
            if is_scan_name(entry.name):
                yield folder / entry.name
        elif not is_system_folder(entry.name):
            yield from _walk(folder / entry.name, above | {real})


def _counting_order(name: str) -> tuple[list[str], str]:
    """Roll 9 comes before Roll 10."""
    return [word.zfill(20) if word.isdigit() else word for word in words(name)], name
