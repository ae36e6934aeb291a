"""The files at the top of a USB stick. Anyone may have written them, so no link is followed."""

import os
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from firmware_bridge.errors import UserError
from firmware_bridge.files import printable, write_atomically
from models.bundle.file import MANIFEST, MAX_BUNDLE_BYTES, Bundle, parse_bundle
from tools.appliance.request import Request, seal, unseal

REQUEST, RESULT = "coregate-request.json", "coregate-result.txt"
_COPIED_BUNDLES, _REQUESTS = "coregate-bundle-*.zip", "coregate-request*.json"
_MAX_TEXT_BYTES = 50_000
_FIRST_NAME_AT = 30  # in any zip


@dataclass(frozen=True)
class Stick:
    folder: Path
    bundles: tuple[Path, ...]
    requests: tuple[Path, ...]

    @classmethod
    def at(cls, folder: Path) -> Stick:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Name the one at which the stick is mounted.")
        with os.scandir(folder) as entries:
            plain = (Path(entry) for entry in entries if entry.is_file(follow_symlinks=False))
            files = sorted(path for path in plain if not path.name.startswith("."))
        requests = tuple(path for path in files if fnmatch(path.name.lower(), _REQUESTS))
        return cls(folder, tuple(filter(_is_bundle, files)), requests)

    def bundle(self) -> Bundle | None:
        return parse_bundle(_only(self.bundles, "bundle", MAX_BUNDLE_BYTES)) if self.bundles else None

    def request(self) -> tuple[Request, str] | None:
        return unseal(_only(self.requests, "request", _MAX_TEXT_BYTES)) if self.requests else None

    def results(self) -> str:
        """What stations have written so far, newest first."""
        with suppress(OSError):
            return _head(self.folder / RESULT, _MAX_TEXT_BYTES).decode("utf-8-sig", errors="replace")
        return ""

    def write_results(self, text: str) -> None:
        data = "\r\n".join(text.splitlines()).encode("utf-8-sig", errors="replace")  # for any Notepad
        # Removed first: that makes room on a full stick, and an old result must not pass for this one.
        (self.folder / RESULT).unlink(missing_ok=True)
        write_atomically(self.folder / RESULT, data)


def prepare(folder: Path, bundle: Bundle | None, request: Request | None) -> None:
    """Replaces what an earlier call put there, and the results. Other files stay, support exports too."""
    stick = Stick.at(folder)
    if theirs := [path for path in stick.bundles if not fnmatch(path.name, _COPIED_BUNDLES)]:
        raise UserError(f"The stick already holds a bundle, {printable(theirs[0])}. Move that off it first.")
    # The request goes on first: without it, the bundle would be meant for recipe 0 of any station.
    files = {REQUEST: seal(request)} if request else {}
    if bundle:
        files[_COPIED_BUNDLES.replace("*", bundle.id)] = bundle.data
    for old in (*stick.bundles, *stick.requests, folder / RESULT):
        old.unlink(missing_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)


def _is_bundle(path: Path) -> bool:
    """By its first bytes, so that it may have any name, and so that half of one gets an answer."""
    if fnmatch(path.name.lower(), _COPIED_BUNDLES):
        return True
    with suppress(OSError):
        head = _head(path, _FIRST_NAME_AT + len(MANIFEST))
        return head.startswith(b"PK") and head[_FIRST_NAME_AT:] == MANIFEST.encode()
    return False


def _only(paths: tuple[Path, ...], kind: str, max_bytes: int) -> bytes:
    if len(paths) > 1:
        names = ", ".join(printable(path.name) for path in paths[:5])
        raise UserError(f"The stick holds {len(paths)} {kind}s ({names}). Leave only one on it.")
    if paths[0].stat().st_size > max_bytes:
        name = printable(paths[0].name)
        raise UserError(f"{name} is over {max_bytes:,} bytes, more than any {kind}. Prepare the stick again.")
    return _head(paths[0], max_bytes)


def _head(path: Path, size: int) -> bytes:
    with open(
        path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
    ) as file:
        return file.read(size) or b""
