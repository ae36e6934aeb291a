"""Puts what the PLC sees into words."""

from collections.abc import Iterator

from edge.station.settings import Settings
from firmware_bridge.reasons import Reason
from firmware_bridge.registers import SameSurface, State, StationBlock, Verdict
from tools.soft_plc.plc import reason_of

VERDICT_WORDS: dict[int, str] = {
    Verdict.APPROVE: "APPROVE",
    Verdict.BAD_CORE: "DISCARD (bad core)",
    Verdict.UNJUDGED: "DISCARD (could not judge)",
    Verdict.SHADOW_APPROVE: "SHADOW (would approve)",
    Verdict.SHADOW_BAD_CORE: "SHADOW (would discard)",
}
_SURFACE_WORDS: dict[int, str] = {
    SameSurface.SAME: "It shows the same surface as the scan before.",
    SameSurface.OTHER: "It shows another surface than the scan before.",
    SameSurface.UNSURE: "Whether it shows the same surface as the scan before is not known.",
}


class Narrator:
    """Says each change once. Ready and busy alternate with every core, so they count as one."""

    def __init__(self, settings: Settings, proof: bool) -> None:
        self._proof = proof
        self._late_scan_s = settings.capture.late_scan_s
        self._shadow = settings.station.shadow
        self._condition = ""
        self._result: tuple[int, ...] = ()

    def changes(self, station: StationBlock, alive: bool) -> Iterator[str]:
        result = station.result_id, station.result_token, station.verdict
        if station.verdict != Verdict.NONE and result != self._result:
            self._result = result
            yield _describe_result(station)
            if self._proof and station.verdict != Verdict.UNJUDGED:
                yield _SURFACE_WORDS.get(station.same_surface, "It lacks same_surface: upgrade the station.")
        if (condition := self._describe_condition(station, alive)) != self._condition:
            self._condition = condition
            yield condition

    def _describe_condition(self, station: StationBlock, alive: bool) -> str:
        if not alive or station.state == State.STOPPED:
            return "Waiting for the station. Start it with `coregate run`."
        if station.fault == Reason.PLC_LINK_LOST.number:  # only its first write on a new link says so
            return self._condition
        if station.state == State.SETTLING:
            return f"The station is out of step, and settles for {self._late_scan_s:g} s."
        if self._shadow and station.fault == Reason.NO_BUNDLE.number:
            return "The station is ready. It has no bundle, so it only gathers scans."
        if station.state == State.FAULT or station.fault:  # with no bundle, it still gets busy
            return f"The station has a fault. {_explain(station.fault)}"
        return "The station is ready."


def _describe_result(station: StationBlock) -> str:
    reason = reason_of(station.reason)
    if station.verdict == Verdict.SHADOW_BAD_CORE and reason and not reason.condemns:
        return f"Result {station.result_id}: GATHERED (not judged, so the plant decides). {reason.text}."
    if reason is Reason.CHECK_PIECE:
        return f"Result {station.result_id}: CHECK PIECE (never reused). `coregate check` shows its reading."
    verdict = VERDICT_WORDS.get(station.verdict, f"DISCARD (unknown verdict {station.verdict})")
    score = "" if station.verdict == Verdict.UNJUDGED else f", score {station.score / 1000:.3f}"
    return f"Result {station.result_id}: {verdict}{score}. {_explain(station.reason)}"


def _explain(number: int) -> str:
    reason = reason_of(number)
    if reason is None:
        return f"Reason {number}."
    remedy = "" if reason is Reason.APPROVED or reason.condemns else f" {reason.remedy}"
    return f"{reason.text} (reason {number}).{remedy}"
