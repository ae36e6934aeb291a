"""What starts the sensor's images, and its settings against those that it had when it was commissioned."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from edge.doctor.finding import Finding, Grade
from edge.station import layout
from edge.station.ownership import as_owner_of
from edge.station.settings import Settings
from firmware_bridge.command_channel import CommandChannel
from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from firmware_bridge.reasons import Refusal

FORMAT = 1
_TRIGGER_MODE = "imageTriggerMode"
_WATCHED = "job", "exposure", "gain", "laserThreshold", _TRIGGER_MODE
_REFUSED = re.compile(r"error|unknown|invalid", re.IGNORECASE)  # "unknown command" names no mode
_MODES = re.compile(r"\b(input|none|object|command)\b", re.IGNORECASE)


def check_sensor(settings: Settings, accept: bool) -> Iterator[Finding]:
    """Replies are compared as they come, since SICK's manual does not give their wording."""
    if settings.sensor is None:
        yield Finding(Grade.UNUSED, "No [sensor] table: an input or an object must start each image")
        return
    channel = CommandChannel(settings.sensor.host, settings.sensor.port, timeout_s=3)
    try:
        now = {name: channel.ask(f"get {name}") for name in _WATCHED}
    except Refusal as refusal:
        yield Finding(Grade.FAILED, refusal.detail, "Check its power, its cable and the [sensor] settings.")
        return
    station_triggers = settings.capture.mode == "request" and bool(settings.sensor.trigger)
    if trouble := _trigger_trouble(now[_TRIGGER_MODE], station_triggers):
        yield trouble
        del now[_TRIGGER_MODE]  # or putting it right would count as a change
    yield _compare(now, settings.station.data_dir / layout.SENSOR, accept)


def _trigger_trouble(reply: str, station_triggers: bool) -> Finding | None:
    modes = set() if _REFUSED.search(reply) else {word.lower() for word in _MODES.findall(reply)}
    wanted = "Command" if station_triggers else "Input or Object"
    remedy = f"In the sensor's job, set the image trigger mode to {wanted}."
    found = f"{_TRIGGER_MODE} is {reply!r}"
    if len(modes) != 1:
        return Finding(Grade.WARNING, f"{found}, which is none of the four known modes", remedy)
    if modes == {"none"}:
        return Finding(Grade.FAILED, f"{found}: the sensor runs freely, and splices cores together", remedy)
    if station_triggers and modes != {"command"}:
        text = f"{found}, so the station's trigger starts no image"
        return Finding(Grade.WARNING, text, f'{remedy} If an input starts it, set sensor.trigger = "".')
    if not station_triggers and modes == {"command"}:
        return Finding(Grade.WARNING, f"{found}, but the station sends no trigger", remedy)
    return None


def _compare(now: dict[str, str], path: Path, accept: bool) -> Finding:
    summary = ", ".join(f"{name} {reply!r}" for name, reply in now.items())
    noted = _noted(path)
    if not accept and (changed := [name for name in now if noted.get(name, now[name]) != now[name]]):
        return Finding(
            Grade.WARNING,
            "; ".join(f"{name} was {noted[name]!r} and is {now[name]!r}" for name in changed),
            "Set it back, since the bundle was trained with it. If it is meant, add --accept-sensor once.",
        )
    if now.items() <= noted.items():
        return Finding(Grade.OK, f"{summary}; unchanged")
    with as_owner_of(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps({"format": FORMAT, "replies": noted | now}).encode())
    return Finding(Grade.OK, f"{summary}; noted for later checks")


def _noted(path: Path) -> dict[str, str | None]:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(f"{path} is from a newer coregate. Upgrade coregate; the file is untouched.")
        return dict(fields["replies"])
    except FileNotFoundError:
        return {}
    except ValueError, LookupError, TypeError:
        return dict.fromkeys(_WATCHED)  # shows as a change, which someone must accept
