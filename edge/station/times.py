"""Times as people type and read them, always on the station's own clock."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import cache
from time import localtime

from firmware_bridge.errors import UserError

_UNITS = ("seconds", "minutes", "hours", "days", "weeks")
_DAYS_AGO = {"today": 0, "yesterday": 1}


def parse_span(text: str) -> tuple[float, float]:
    """Where the named time begins and ends: a date lasts its whole day, and 14:10 its whole minute."""
    with suppress(ValueError, OverflowError):
        start, length = _span(" ".join(text.lower().split()), datetime.now())
        if start.year >= 1900:  # so that a summary can count back from it
            return start.timestamp(), (start + length).timestamp()
    raise UserError(
        f"{text!r} is not a time that can be read in one way only. "
        "Write 8h, 7d, today, 14:10, 2027-01-31 or '2027-01-31 14:10'."
    )


def _span(text: str, now: datetime) -> tuple[datetime, timedelta]:
    if ago := re.fullmatch(r"(\d+(?:[.,]\d{1,2})?) ?([a-z]+)(?: ago)?", text):
        [unit] = (unit for unit in _UNITS if unit.startswith(ago[2]))
        # From a fixed offset, so that 8h is eight hours on the night that summer time ends.
        return now.astimezone() - timedelta(**{unit: float(ago[1].replace(",", "."))}), timedelta()
    if clock := _clock(text):
        start = datetime.combine(now, clock[0])
        return start - timedelta(days=start > now), clock[1]
    day_text, clock_text = [*re.split(r" |(?<=\d)t", text, maxsplit=1), ""][:2]
    day = _day(day_text, now.date())
    if not clock_text:
        return datetime.combine(day, time()), timedelta(days=1)
    if clock := _clock(clock_text):
        return datetime.combine(day, clock[0]), clock[1]
    return datetime.combine(day, time.fromisoformat(clock_text.upper())), timedelta()


def _day(text: str, today: date) -> date:
    if text in _DAYS_AGO:
        return today - timedelta(days=_DAYS_AGO[text])
    return datetime.strptime(re.sub(r"[/.]", "-", text), "%Y-%m-%d").date()


def _clock(text: str) -> tuple[time, timedelta] | None:
    found = re.fullmatch(r"(\d\d?)[:.](\d\d)(?:[:.](\d\d))?", text)
    if not found:
        return None
    return time(*map(int, found.groups("0"))), timedelta(seconds=1 if found[3] else 60)  # type: ignore[arg-type]


def local(at: float) -> str:
    """As spreadsheets recognise it."""
    return datetime.fromtimestamp(at).isoformat(" ", "seconds")


def iso(at: float) -> str:
    """`astimezone` would take twice as long, which shows in a listing of the whole journal."""
    return datetime.fromtimestamp(at).isoformat("T", "milliseconds") + _offset(localtime(at).tm_gmtoff)


@cache
def _offset(seconds: int) -> str:
    """Such as +01:00."""
    return time(tzinfo=timezone(timedelta(seconds=seconds))).isoformat().removeprefix("00:00:00")


def exact(at: float) -> str:
    """With its offset, which tells the two 02:00 apart on the night that summer time ends."""
    return datetime.fromtimestamp(at).astimezone().isoformat()


def duration(seconds: float) -> str:
    minutes, hours = round(seconds / 60), round(seconds / 3600)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if minutes < 90:
        return f"{minutes} min"
    if hours < 48:
        return f"{minutes // 60} h {minutes % 60} min".removesuffix(" 0 min")
    return f"{hours // 24} days {hours % 24} h".removesuffix(" 0 h")
