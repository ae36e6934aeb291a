"""The station's own folders, as the `log` commands need them."""

from pathlib import Path
from typing import TYPE_CHECKING

from firmware_bridge.errors import UserError

if TYPE_CHECKING:
    from edge.station.settings import Settings


def data_dir_of(config: Path) -> Path:
    from edge.station.settings import load_settings

    return load_settings(config).station.data_dir


def check_outside_station(path: Path, settings: Settings) -> None:
    """The daemon would take a PNG in its inbox for a scan, and one in its archive is evidence."""
    from edge.archive.store import Archive

    for name, folder in (
        ("inbox", settings.capture.inbox),
        ("archive", Archive(settings.station.data_dir).folder),
    ):
        if path.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{path} lies in the station's {name}. Name a place outside it.")
