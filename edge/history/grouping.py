"""Which of the journal's rows are one core, and what that core came to."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from edge.history.fates import CAUSE_SQL, FATE_SQL, PLC_REFUSED, Fate
from edge.history.reader import Journal
from edge.history.rows import InspectionRow
from firmware_bridge.registers import ClosedAs

# Past these, the same number is a new core: one that has come back, or the PLC never changes the number.
_LONGEST_PAUSE_S = 3600
MOST_TURNS = 24
_BATCH = 2000

OF_A_CORE = "code AND NOT check_piece"
_TURNS = f"""
SELECT id, at, {FATE_SQL}, {CAUSE_SQL}, core_id, position, recipe, bundle, closed_as
FROM inspections WHERE id BETWEEN ? AND ? AND {OF_A_CORE} ORDER BY id LIMIT ?"""
_RANK: dict[str, int] = {fate: rank for rank, fate in enumerate(Fate)}
_NOT_REUSED = ClosedAs.DISCARDED, ClosedAs.GAVE_UP


class _Turn(NamedTuple):
    """All of an `InspectionRow` that grouping needs. It is read in less than half the time."""

    id: int
    at: float
    fate_name: str
    cause: str
    core_id: int | None
    position: int | None
    recipe: int
    bundle: str | None
    closed_as: int | None


class CoreRow(NamedTuple):
    """Its id and time are those of its first turn."""

    id: int
    last_id: int
    at: float
    fate: str
    cause: str
    core_id: int | None
    recipe: int
    bundle: str | None
    closed_as: int | None  # reused only if the PLC passed every end
    ends: int


def core_rows(journal: Journal, first_id: int, last_id: int) -> Iterator[CoreRow]:
    return map(summed_up, grouped(_turns(journal, first_id, last_id)))


def next_core_at(journal: Journal, first_id: int, last_id: int) -> int | None:
    """A row in that range that begins a core, wherever the grouping was begun."""
    turns = pairwise(_turns(journal, first_id, last_id, at_a_time=4))
    return next((turn.id for before, turn in turns if not _same_core(before, turn)), None)


def _turns(journal: Journal, first_id: int, last_id: int, at_a_time: int = _BATCH) -> Iterator[_Turn]:
    while batch := journal.rows(_TURNS, [first_id, last_id, at_a_time]):
        yield from map(_Turn._make, batch)
        first_id = batch[-1][0] + 1


def grouped[Turn: (_Turn, InspectionRow)](turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    core: list[Turn] = []
    for turn in turns:
        if core and (len(core) == MOST_TURNS or not _same_core(core[-1], turn)):
            yield core
            core = []
        core.append(turn)
    if core:
        yield core


def _same_core[Turn: (_Turn, InspectionRow)](before: Turn, turn: Turn) -> bool:
    if turn.core_id != before.core_id or turn.recipe != before.recipe:
        return False
    next_end = (turn.position or 0) > before.position if before.position else False
    follows = bool(turn.core_id) or next_end or before.fate_name == Fate.TURNED_AGAIN
    return follows and abs(turn.at - before.at) < _LONGEST_PAUSE_S


def summed_up[Turn: (_Turn, InspectionRow)](turns: list[Turn]) -> CoreRow:
    """An end has the fate of its last turn. If the PLC does not say which end it is, each counts as one."""
    ends = {turn.position or -turn.id: turn for turn in turns if turn.fate_name != Fate.TURNED_AGAIN}.values()
    worst = min(ends, key=lambda end: _RANK[end.fate_name], default=turns[-1])
    closings = {end.closed_as for end in ends}
    if not closings.isdisjoint(_NOT_REUSED):
        closed_as: int | None = ClosedAs.DISCARDED if ClosedAs.DISCARDED in closings else ClosedAs.GAVE_UP
    else:
        closed_as = ClosedAs.REUSED if ClosedAs.REUSED in closings else None
    refused = worst.fate_name == Fate.KEPT and closed_as in _NOT_REUSED
    fate, cause = (Fate.UNJUDGED, PLC_REFUSED) if refused else (worst.fate_name, worst.cause)
    first = turns[0]
    about = first.core_id, first.recipe, worst.bundle
    return CoreRow(first.id, turns[-1].id, first.at, fate, cause, *about, closed_as, min(len(ends), 2))
