"""A folder of scans in the sensor's place."""

import itertools
from contextlib import suppress
from pathlib import Path

from firmware_bridge.errors import UserError
from models.dataset.scan_paths import find_scans
from tools.soft_plc.proof import MOST_HELD


def ends_in(folder: Path, inbox: Path, proof: bool) -> list[list[Path]]:
    """Each end's scans. With the proof an end is a folder of repeat scans, and without it a single scan."""
    if folder.resolve().is_relative_to(inbox.resolve()):
        raise UserError(f"{folder} lies in the inbox. Feed scans from another folder.")
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give --feed a folder of scans.")
    scans = find_scans([folder])
    if not proof:
        return [[scan] for scan in scans]
    ends: dict[Path, list[Path]] = {}
    for scan in scans:
        ends.setdefault(scan.parent, []).append(scan)
    for end, repeats in ends.items():
        if len(repeats) <= MOST_HELD:
            raise UserError(
                f"{end} holds too few scans. --proof needs a folder of {MOST_HELD + 1} or more for each end."
            )
    return list(ends.values())


def copy_into(inbox: Path, scan: Path) -> None:
    """Under a name that is free, so that nothing in the inbox is lost."""
    data = scan.read_bytes()
    for number in itertools.count(1):
        with suppress(FileExistsError), (inbox / f"{scan.stem}-{number}.png").open("xb") as file:
            file.write(data)
            return
