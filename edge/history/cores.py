"""Cores, as the journal's rows add up to them: each has one or two ends, and each end one or more turns."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from typing import Any, NamedTuple

from edge.history.fates import PLC_REFUSED, Fate, cause_text
from edge.history.grouping import MOST_TURNS, OF_A_CORE, CoreRow, core_rows, grouped, summed_up
from edge.history.reader import END, NOT_BY_TIME, Journal
from edge.history.rows import FATES, PLC_DID, InspectionRow
from edge.history.selection import Selection
from edge.station.times import iso

_MARGIN_ROWS = 4 * MOST_TURNS  # holds the rest of a core at the edge of a period
_BATCH = 50

_TABLE = f"""
CREATE TABLE cores (id INTEGER PRIMARY KEY, {", ".join(CoreRow._fields[1:])});
CREATE INDEX cores_by_time ON cores (at, fate, recipe);"""


class Core(NamedTuple):
    """One visit to the station. Its id and time are those of its first turn."""

    id: int
    at: float
    fate: Fate
    cause: str
    core_id: int | None
    recipe: int
    closed_as: int | None
    ends: int
    turns: list[InspectionRow]

    @classmethod
    def of(cls, row: CoreRow, turns: list[InspectionRow]) -> Core:
        first, _, at, fate, cause, core_id, recipe, _, closed_as, ends = row
        return cls(first, at, FATES[fate], cause, core_id, recipe, closed_as, ends, turns)

    @property
    def plc_did(self) -> str | None:
        return PLC_DID.get(self.closed_as)

    @property
    def deciding_turn(self) -> InspectionRow:
        for turn in reversed(self.turns):
            if turn.fate_name == self.fate and turn.cause == self.cause:
                return turn
        return self.turns[-1]

    @property
    def why(self) -> str:
        return cause_text(self.cause) if self.cause == PLC_REFUSED else self.deciding_turn.gist

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": iso(self.at),
            "core_id": self.core_id,
            "recipe": self.recipe,
            "fate": self.fate.value,
            "reason": self.cause,
            "detail": self.why,
            "plc_did": self.plc_did,
            "ends": self.ends,
            "inspections": [turn.id for turn in self.turns],
        }


class CoreTable:
    """A row for each core, in memory, on which a `Selection` works as it does on the journal."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._connection.executescript(_TABLE)

    def close(self) -> None:
        self._connection.close()

    def add(self, cores: Iterable[CoreRow]) -> None:
        insert = f"REPLACE INTO cores VALUES ({', '.join('?' * len(CoreRow._fields))})"
        with self._connection:
            self._connection.executemany(insert, cores)

    def clear(self) -> None:
        self._rows("DELETE FROM cores")

    def catch_up(self, journal: Journal) -> None:
        """Only the last core can have changed, unless the journal is a new one."""
        first, last = (
            self._rows(f"SELECT id, at FROM cores ORDER BY id {way} LIMIT 1") for way in ("", "DESC")
        )
        if not all(journal.has_row(*row) for row in first + last):
            self.clear()
            last = []
        self.add(core_rows(journal, last[0][0] if last else 0, END[0]))

    def count_by(self, column: str, selection: Selection) -> dict[Any, int]:
        """The commonest first."""
        where, values = _where(selection)
        query = f"SELECT {column}, count(*) FROM cores WHERE {where} GROUP BY 1 ORDER BY 2 DESC, 1"
        return dict(self._rows(query, values))

    def count(self, selection: Selection) -> int:
        where, values = _where(selection)
        return int(self._rows(f"SELECT count(*) FROM cores WHERE {where}", values)[0][0])

    def ids(self, selection: Selection) -> set[int]:
        where, values = _where(selection)
        return {first for (first,) in self._rows(f"SELECT id FROM cores WHERE {where}", values)}

    def spans(self, selection: Selection, most: int) -> list[tuple[int, int]]:
        """The first and last row of each core, or of an even sample if there are more than `most`."""
        where, values = _where(selection)
        query = f"SELECT id, last_id FROM cores WHERE {where} ORDER BY id"
        found = self._rows(query, values)
        return found[:: math.ceil(len(found) / most) or 1]

    def latest(self, journal: Journal, selection: Selection, limit: int, before: int = END[0]) -> list[Core]:
        """Newest first."""
        where, values = _where(selection, NOT_BY_TIME)
        query = f"SELECT * FROM cores WHERE {where} AND id < ? ORDER BY id DESC LIMIT ?"
        found = map(CoreRow._make, self._rows(query, [*values, before, limit]))
        return [
            Core.of(core, list(journal.inspections_between(core.id, core.last_id, OF_A_CORE)))
            for core in found
        ]

    def _rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(query, parameters).fetchall()


@contextmanager
def cores_between(journal: Journal, first_id: int, last_id: int) -> Iterator[CoreTable]:
    """Holds every core that has a turn in that range, whole, and a few on either side."""
    with closing(CoreTable()) as table:
        table.add(core_rows(journal, first_id - _MARGIN_ROWS, last_id + _MARGIN_ROWS))
        yield table


def cores_within(journal: Journal, selection: Selection, first_id: int, last_id: int) -> Iterator[Core]:
    """Oldest first. The range must cut no core that the selection takes."""
    groups = grouped(journal.inspections_between(first_id, last_id, OF_A_CORE))
    with closing(CoreTable()) as table:
        for batch in batched(((summed_up(turns), turns) for turns in groups), _BATCH, strict=False):
            table.add(core for core, _ in batch)
            taken = table.ids(selection)
            table.clear()
            yield from (Core.of(core, turns) for core, turns in batch if core.id in taken)


def ids_around(journal: Journal, selection: Selection) -> tuple[int, int]:
    """A range that holds every core of the selection, whole."""
    first_id, last_id = journal.id_range(selection)
    return first_id - _MARGIN_ROWS, last_id + _MARGIN_ROWS


def every_core(journal: Journal, selection: Selection) -> Iterator[Core]:
    """Oldest first."""
    return cores_within(journal, selection, *ids_around(journal, selection))


def last_cores(journal: Journal, selection: Selection, limit: int) -> list[Core]:
    """Newest first. It reads no further back than it must."""
    first_id, last_id = journal.id_range(selection)
    last_id, rows = min(last_id, journal.last_place()[0]), 4 * limit
    while True:
        start = max(first_id, last_id - rows)
        with cores_between(journal, start, last_id) as table:
            found = table.latest(journal, selection, limit)
        if start == first_id or (len(found) == limit and found[-1].id >= start):
            return found
        rows *= 8


def core_of(journal: Journal, row: InspectionRow) -> Core | None:
    """None for a row that is no production."""
    with cores_between(journal, row.id, row.id) as table:
        found = table.latest(journal, Selection(), 1, before=row.id + 1)
    return next((core for core in found if any(turn.id == row.id for turn in core.turns)), None)


def _where(selection: Selection, at: str = "at") -> tuple[str, list[object]]:
    """A core that is still being turned has no fate yet, and is not counted."""
    where, values = selection.where(at, fate="fate", cause="cause")
    return f"{where} AND fate != '{Fate.TURNED_AGAIN}'", values
