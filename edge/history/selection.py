"""Which rows or cores a person asked for. One selection gives a count, its link and its export."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from edge.history.fates import (
    APPROVALS,
    BAD_CORES,
    CAUSE_SQL,
    DISCARDED,
    FATE_SQL,
    GATHERING_SQL,
    PLC_REFUSED,
    REFUSALS,
    Fate,
)
from edge.history.rows import Place
from edge.journal.records import EventKind
from edge.station.times import exact, local, parse_span
from firmware_bridge.errors import UserError
from firmware_bridge.files import printable
from firmware_bridge.reasons import Reason
from firmware_bridge.registers import WORD_MAX, ClosedAs

VERDICTS: dict[str, tuple[Fate, ...]] = {
    **{fate.value: (fate,) for fate in Fate},
    "approve": APPROVALS,
    "approved": APPROVALS,
    "discard": REFUSALS,
    "discarded": REFUSALS,
    "bad_core": BAD_CORES,
    "scrapped": DISCARDED,
}
_VERDICT_WORDS = {fates: word for word, fates in reversed(VERDICTS.items())}
_CLOSED_AS = {each.name.lower(): each for each in ClosedAs}


@dataclass(frozen=True)
class Selection:
    since: float | None = None
    until: float | None = None
    fates: tuple[Fate, ...] = ()
    reason: str | None = None
    core: int | None = None
    recipe: int | None = None
    bundle: str | None = None  # the start of its id
    closed_as: ClosedAs | None = None
    event: str | None = None  # only events of this kind
    upto: Place | None = None  # where the journal ended when the selection was shown

    FILTERS = ("since", "until", "verdict", "reason", "core", "recipe", "bundle", "plc", "event", "upto")

    @classmethod
    def parse(
        cls,
        since: str = "",
        until: str = "",
        verdict: str = "",
        reason: str = "",
        core: str = "",
        recipe: str = "",
        bundle: str = "",
        plc: str = "",
        event: str = "",
        upto: str = "",
    ) -> Selection:
        start = parse_span(since)[0] if since.strip() else None
        end = parse_span(until)[1] if until.strip() else None
        if start is not None and end is not None and end <= start:
            raise UserError(f"The period ends ({local(end)}) before it begins ({local(start)}). Swap them.")
        return cls(
            since=start,
            until=end,
            fates=VERDICTS[_one_of(VERDICTS, verdict, "a verdict")] if verdict.strip() else (),
            reason=_reason(reason.strip()) if reason.strip() else None,
            core=_register(core.strip(), "core"),
            recipe=_register(recipe.strip(), "recipe"),
            bundle=printable(bundle.strip().lower()) or None,
            closed_as=_CLOSED_AS[_one_of(_CLOSED_AS, plc, "what a PLC does")] if plc.strip() else None,
            event=_one_of(EventKind, event, "an event") if event.strip() else None,
            upto=parse_place(upto),
        )

    @property
    def query(self) -> str:
        """For a link. `parse` reads it back as this very selection, at any later time."""
        texts = {
            "since": self.since is not None and exact(self.since),
            "until": self.until is not None and exact(self.until),
            "verdict": _VERDICT_WORDS.get(self.fates),
            "reason": self.reason,
            "core": self.core is not None and str(self.core),
            "recipe": self.recipe is not None and str(self.recipe),
            "bundle": self.bundle,
            "plc": self.closed_as and self.closed_as.name.lower(),
            "event": self.event,
            "upto": self.upto and place_text(self.upto),
        }
        return urlencode({name: text for name, text in texts.items() if text})

    @property
    def period(self) -> Selection:
        return Selection(self.since, self.until, upto=self.upto)

    @property
    def takes_events(self) -> bool:
        """Events have no verdict, core, recipe or bundle, so a filter on those leaves them out."""
        return replace(self, reason=None, event=None) == self.period

    def covers(self, at: float) -> bool:
        return (self.since is None or at >= self.since) and (self.until is None or at < self.until)

    def where(self, at: str = "at", fate: str = FATE_SQL, cause: str = CAUSE_SQL) -> tuple[str, list[object]]:
        """An SQL condition on inspections, and its parameters. Another table names its own columns."""
        condition, values = _all_of(
            {
                f"{at} >= ?": self.since,
                f"{at} < ?": self.until,
                f"{cause} = ?": self.reason,
                "core_id = ?": self.core,
                "recipe = ?": self.recipe,
                "instr(bundle, ?) = 1": self.bundle,
                "closed_as = ?": self.closed_as,
                "+id <= ?": self.upto and self.upto[0],
            }
        )
        if self.fates:
            condition += f" AND {fate} IN ({', '.join(repr(each.value) for each in self.fates)})"
        return "0" if self.event else condition, [] if self.event else values

    def where_events(self) -> tuple[str, list[object]]:
        if not self.takes_events:
            return "0", []
        condition, values = _all_of(
            {"at >= ?": self.since, "at < ?": self.until, "reason = ?": self.reason, "kind = ?": self.event}
        )
        if self.event == EventKind.FAULT:
            condition += f" AND NOT ({GATHERING_SQL})"
        if self.upto:
            return f"{condition} AND (after_id, id) <= (?, ?)", [*values, *self.upto]
        return condition, values


def parse_place(text: str) -> Place | None:
    found = re.fullmatch(r"(\d{1,18})\.(\d{1,18})", text)
    return (int(found[1]), int(found[2])) if found else None


def place_text(place: Place) -> str:
    return "{}.{}".format(*place)


def _all_of(tests: dict[str, object]) -> tuple[str, list[object]]:
    asked = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(asked) or "1", list(asked.values())


def _reason(text: str) -> str:
    by_number = {str(reason.number): reason.key for reason in Reason}
    return by_number.get(text) or _one_of([*by_number.values(), PLC_REFUSED], text, "a reason")


def _one_of(names: Iterable[str], text: str, what: str) -> str:
    name = "_".join(text.lower().replace("-", " ").split())
    [nearest] = difflib.get_close_matches(name, list(names), n=1, cutoff=0)
    if nearest != name:
        raise UserError(f"{text!r} is not {what}. Did you mean {nearest}?")
    return name


def _register(text: str, what: str) -> int | None:
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) <= WORD_MAX):
        raise UserError(f"{text!r} is not a {what} number. Give the PLC's, from 0 to {WORD_MAX}.")
    return int(text)
