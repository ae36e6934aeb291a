"""Reads the journal beside a running daemon, after a crash, or at a desk. It can never write or lock it."""

import heapq
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from edge.history.rows import INSPECTION_SQL, EventRow, InspectionRow, Place, Row
from edge.history.selection import Selection
from edge.journal.schema import TABLES, journal_path, read_as_current
from edge.station.times import parse_span
from firmware_bridge.errors import UserError
from firmware_bridge.files import printable
from firmware_bridge.registers import ClosedAs

START: Place = (0, 0)
END: Place = (2**62, 0)
# The + keeps SQLite off the time index, from which it would sort the whole period for each page.
NOT_BY_TIME = "+at"

# Rows are fetched a batch at a time: a read left open, by a pager say, would let the daemon's WAL grow.
# A batch this small stays in the processor's cache, and never wakes Python's garbage collector.
_BATCH = 100
# A range such as 20-29 passes over rows that nobody would label.
_WORTH_A_LABEL = f"pixels NOTNULL AND NOT check_piece AND closed_as IS NOT {ClosedAs.TURNED_AGAIN}"


@contextmanager
def open_journal(data_dir: Path) -> Iterator[Journal]:
    """A station that has never run has an empty journal."""
    path = journal_path(data_dir)
    try:
        with closing(_connect(path)) as connection:
            yield Journal(connection)
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path} cannot be read: {error}. Run this as the station's user; "
            "if the file is damaged, the daemon recovers what it can when it starts."
        ) from error


def _connect(path: Path) -> sqlite3.Connection:
    if path.exists():
        # SQLite cannot make its side files on a read-only stick, where nothing can change either.
        frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable={frozen:d}"
        connection = sqlite3.connect(uri, uri=True, check_same_thread=False)  # a download changes threads
        if read_as_current(connection, path):
            return connection
        connection.close()
    empty = sqlite3.connect(":memory:", check_same_thread=False)
    empty.executescript(TABLES)
    return empty


def in_order(inspections: Iterable[Row], events: Iterable[Row], reverse: bool = False) -> Iterator[Row]:
    return heapq.merge(inspections, events, key=attrgetter("place"), reverse=reverse)


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # Lenient decoding survives damaged text but is slower by half, so `rows` turns it on only at need.
        self._lenient_text, connection.text_factory = connection.text_factory, str

    def hold_still(self) -> None:
        """From here on, all reads see one moment. Close it soon, or the daemon's WAL will grow."""
        self._connection.execute("BEGIN")

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connection.execute(query, parameters).fetchall()
        except sqlite3.OperationalError:
            self._connection.text_factory = self._lenient_text
            return self._connection.execute(query, parameters).fetchall()

    def inspections_where(self, clauses: str, parameters: Sequence[object] = ()) -> list[InspectionRow]:
        query = f"SELECT {INSPECTION_SQL} FROM inspections WHERE {clauses}"
        return list(map(InspectionRow._make, self.rows(query, parameters)))

    def has_row(self, number: int, at: float) -> bool:
        """Whether this is still the journal in which that row was seen."""
        return bool(self.rows("SELECT 1 FROM inspections WHERE id = ? AND at = ?", [number, at]))

    def last_place(self) -> Place:
        return next((item.place for item in self.latest_timeline(Selection(), 1)), START)

    def time_span(self) -> tuple[float, float] | None:
        """The earliest time in the journal, and that of its last record."""
        earliest = "SELECT min(at) FROM inspections UNION ALL SELECT min(at) FROM events"
        last = self.latest_timeline(Selection(), 1)
        return (min(at for (at,) in self.rows(earliest) if at is not None), last[0].at) if last else None

    def find(self, name: str, by_time: bool = True) -> InspectionRow:
        """By its number, as `last`, by its file's name, or as the one nearest to a time."""
        name = printable(name.strip())
        if name.isdecimal() and len(name) < 19:
            found = self.inspections_where("id = ?", [int(name)])
        elif name.lower() == "last":
            found = self.inspections_where("1 ORDER BY id DESC LIMIT 1")
        elif name.lower().endswith(".png"):
            found = self._named(name)
        else:
            found = self._nearest(*parse_span(name)) if by_time else []
        if not found and not self.inspections_where("1 LIMIT 1"):
            raise UserError(
                "The journal has no inspection yet. Check --config, or let the station judge a scan."
            )
        if not found:
            raise UserError(f"The journal has no inspection {name}. `coregate log list` shows their numbers.")
        return found[0]

    def find_all(self, names: Iterable[str]) -> list[InspectionRow]:
        """As `find`, but never by time, since the nearest scan may be another core's. 20-29 is a range."""
        found: list[InspectionRow] = []
        for name in names:
            if ends := re.fullmatch(r"(\d{1,18})-(\d{1,18})", name):
                first, last = sorted(self.find(end).id for end in ends.groups())
                found += self.inspections_where(
                    f"id BETWEEN ? AND ? AND {_WORTH_A_LABEL} ORDER BY id", [first, last]
                )
            else:
                found.append(self.find(name, by_time=False))
        return found

    def recent_recipes(self) -> set[int]:
        query = "SELECT recipe FROM inspections WHERE code AND NOT check_piece ORDER BY id DESC LIMIT 200"
        return {recipe for (recipe,) in self.rows(query)}

    def _named(self, file: str) -> list[InspectionRow]:
        found = self.inspections_where("file = ? ORDER BY id DESC LIMIT 5", [file])
        if len({row.sha256 for row in found}) > 1:
            numbers = ", ".join(str(row.id) for row in found)
            raise UserError(f"Several scans were named {file}, among them {numbers}. Give one's number.")
        return found

    def _nearest(self, start: float, end: float) -> list[InspectionRow]:
        at = (start + end) / 2
        either_side = self.inspections_where("at <= ? ORDER BY at DESC LIMIT 1", [at])
        either_side += self.inspections_where("at > ? ORDER BY at LIMIT 1", [at])
        return sorted(either_side, key=lambda row: abs(row.at - at))

    def inspections(self, selection: Selection, after_id: int = 0) -> Iterator[InspectionRow]:
        """Oldest first."""
        first, last = self.id_range(selection)
        return self.inspections_between(max(first, after_id + 1), last, *selection.where(NOT_BY_TIME))

    def inspections_between(
        self, first: int, last: int, where: str, values: Sequence[object] = ()
    ) -> Iterator[InspectionRow]:
        while batch := self._page(first, last, where, values, "id", _BATCH):
            yield from batch
            first = batch[-1].id + 1

    def events(self, selection: Selection, after: Place = START) -> list[EventRow]:
        return self._events(selection, "(after_id, id) > (?, ?) ORDER BY id", after)

    def timeline(self, selection: Selection, after: Place = START) -> Iterator[Row]:
        """Inspections and events, oldest first."""
        return in_order(self.inspections(selection, after[0]), self.events(selection, after))

    def latest(self, selection: Selection, limit: int, before: Place = END) -> list[InspectionRow]:
        """Newest first."""
        first, last = self.id_range(selection)
        last = min(last, before[0] - (before[1] == 0))
        return self._page(first, last, *selection.where(NOT_BY_TIME), "id DESC", limit)

    def latest_timeline(self, selection: Selection, limit: int, before: Place = END) -> list[Row]:
        events = self._events(selection, "(after_id, id) < (?, ?) ORDER BY id DESC LIMIT ?", (*before, limit))
        return list(islice(in_order(self.latest(selection, limit, before), events, reverse=True), limit))

    def id_range(self, selection: Selection) -> tuple[int, int]:
        """Every inspection of the selection's period lies within it. So may others, if the clock jumped."""
        if selection.since is None and selection.until is None:
            return START[0], END[0]
        where, values = selection.period.where()
        [(first, last)] = self.rows(f"SELECT min(id), max(id) FROM inspections WHERE {where}", values)
        return first or 0, last or 0

    def _page(
        self, first: int, last: int, where: str, values: Sequence[object], order: str, limit: int
    ) -> list[InspectionRow]:
        clauses = f"id BETWEEN ? AND ? AND {where} ORDER BY {order} LIMIT ?"
        return self.inspections_where(clauses, [first, last, *values, limit])

    def _events(self, selection: Selection, rest: str, parameters: Sequence[object]) -> list[EventRow]:
        where, values = selection.where_events()
        query = f"SELECT id, after_id, at, kind, detail, reason FROM events WHERE {where} AND {rest}"
        rows = self.rows(query, [*values, *parameters])
        return [EventRow(*event, id=number, after_id=after_id) for number, after_id, *event in rows]
