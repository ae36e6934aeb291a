"""The journal's rows as they are read back."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from orjson import Fragment, JSONDecodeError, loads

from edge.history.fates import APPROVALS, FATE_SQL, Fate, cause_text
from edge.journal.records import Event, EventKind
from edge.station.times import iso
from firmware_bridge.reasons import Reason
from firmware_bridge.registers import ClosedAs

Place = tuple[int, int]  # in the timeline: an inspection's id, then the id of an event that follows it

FATES = {fate.value: fate for fate in Fate}  # five times as quick as Fate(name)
OUTCOMES = {fate.value: fate.outcome for fate in Fate}
PLC_DID: dict[int | None, str] = {each: each.name.lower().replace("_", " ") for each in ClosedAs}
_OF_ITS_OWN_SCAN = {reason.key for reason in Reason if not reason.doubts_whose_scan}
_UNUSED = Fate.NO_RESULT, Fate.TURNED_AGAIN
_END_OF_GIST = re.compile("[;:] ")
_TROUBLE = EventKind.FAULT, EventKind.SETTLING, EventKind.WITHDRAWN, EventKind.UNANSWERED, EventKind.WARNING


class InspectionRow(NamedTuple):
    """An `Inspection`, with its number and fate.

    It is a tuple whose JSON stays text until it is asked for, since an export reads a million of them.
    """

    id: int
    at: float
    verdict: str
    reason: str
    detail: str
    code: int
    shadow: int
    score: float | None
    threshold: float | None
    latency_ms: float | None
    file: str | None
    stamp: str | None
    sha256: str | None
    pixels: str | None
    bundle: str | None
    recipe: int
    result_id: int | None
    token: int | None
    core_id: int | None
    position: int | None
    closed_as: int | None
    withdrawn: str | None
    measures_version: int | None
    same_surface: int | None
    check_piece: int
    fate_name: str
    measures_json: str
    timings_json: str
    breach_json: str

    @property
    def fate(self) -> Fate:
        return FATES[self.fate_name]

    @property
    def measures(self) -> dict[str, float]:
        try:
            measures: dict[str, float] = loads(self.measures_json)
        except JSONDecodeError:
            return {}
        return measures

    @property
    def timings_ms(self) -> dict[str, float]:
        return dict(loads(self.timings_json))

    @property
    def breach(self) -> dict[str, Any] | None:
        breach: dict[str, Any] | None = loads(self.breach_json)
        return breach

    @property
    def place(self) -> Place:
        return self.id, 0

    @property
    def withdrawn_in_time(self) -> bool:
        return bool(self.withdrawn) and self.closed_as != ClosedAs.REUSED

    @property
    def headline(self) -> str:
        return "Withdrawn" if self.withdrawn and self.fate is Fate.UNJUDGED else self.fate.words

    @property
    def cause(self) -> str:
        return self.withdrawn or self.reason

    @property
    def why(self) -> str:
        if not self.withdrawn:
            return self.detail
        too_late = "" if self.withdrawn_in_time else ", but the PLC had already reused the core"
        return f"{cause_text(self.withdrawn)}, so the verdict ({self.verdict}) was withdrawn{too_late}"

    @property
    def gist(self) -> str:
        """For a list, in which every approval would otherwise repeat the limits."""
        return _END_OF_GIST.split(self.why)[0] if self.fate in APPROVALS else self.why

    @property
    def remedy(self) -> str | None:
        reason = Reason.from_key(self.cause)
        return reason.remedy if reason and self.fate is Fate.UNJUDGED else None

    @property
    def plc_did(self) -> str | None:
        """With this end. The PLC may pass one end, and discard the core for the other."""
        return "passed" if self.closed_as == ClosedAs.REUSED else PLC_DID.get(self.closed_as)

    @property
    def attributed(self) -> bool:
        """Whether the scan was taken for the one that the PLC awaited, so that its content decided."""
        return self.reason in _OF_ITS_OWN_SCAN and not (self.withdrawn or self.fate_name in _UNUSED)

    @property
    def sure_core_id(self) -> int | None:
        """The PLC's number for the core, unless it is in doubt which core the scan shows."""
        return self.core_id if self.core_id and self.attributed else None

    def as_json(self) -> dict[str, object]:
        """Holds `Fragment`s, which only orjson can write."""
        return {
            "id": self.id,
            "time": iso(self.at),
            "file": self.file,
            "verdict": self.verdict,
            "reason": self.reason,
            "score": self.score,
            "threshold": self.threshold,
            "detail": self.detail,
            "breach": Fragment(self.breach_json),
            "outcome": OUTCOMES[self.fate_name],
            "fate": self.fate_name,
            "shadow": bool(self.shadow),
            "withdrawn": self.withdrawn,
            "core_id": self.core_id,
            "position": self.position,
            "recipe": self.recipe,
            "check_piece": bool(self.check_piece),
            "plc_did": PLC_DID.get(self.closed_as),
            "measures": Fragment(self.measures_json) if self.measures else {},
            "measures_version": self.measures_version,
            "timings_ms": Fragment(self.timings_json),
            "latency_ms": self.latency_ms,
            "bundle": self.bundle,
            "at": self.at,
            "code": self.code,
            "closed_as": self.closed_as,
            "same_surface": self.same_surface,
            "result_id": self.result_id,
            "token": self.token,
            "stamp": self.stamp,
            "sha256": self.sha256,
            "pixels": self.pixels,
        }


# A row whose JSON a disk has damaged is still shown, without it. The measures are checked as they are parsed.
_DERIVED = {
    "fate_name": FATE_SQL,
    "measures_json": "measures",
    "timings_json": "iif(json_valid(timings_ms), timings_ms, '{}')",
    "breach_json": "iif(breach NOTNULL AND json_valid(breach), breach, 'null')",
}
INSPECTION_SQL = ", ".join(_DERIVED.get(name, name) for name in InspectionRow._fields)


@dataclass(frozen=True, kw_only=True)
class EventRow(Event):
    id: int
    after_id: int  # the inspection that it follows

    @property
    def place(self) -> Place:
        return self.after_id, self.id

    @property
    def headline(self) -> str:
        return self.kind.replace("_", " ").capitalize()

    @property
    def troubling(self) -> bool:
        return self.kind in _TROUBLE


Row = InspectionRow | EventRow
