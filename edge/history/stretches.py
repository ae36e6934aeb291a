"""A long selection, a stretch at a time. Each is read by itself, so that several processes can share them."""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from edge.history.cores import Core, cores_within, ids_around
from edge.history.grouping import next_core_at
from edge.history.reader import END, NOT_BY_TIME, Journal, in_order, open_journal
from edge.history.rows import EventRow, Row
from edge.history.selection import Selection
from edge.journal.schema import journal_path
from firmware_bridge.errors import UserError
from models.forks import Mapper

_Ids = tuple[int, int]  # the first and the last

_STRETCH = 2500  # inspections


class _LastRow(NamedTuple):
    id: int
    at: float


_NO_ROW, _UNREADABLE = _LastRow(0, 0), _LastRow(END[0], 0)


class _Plan(NamedTuple):
    data_dir: Path
    last_row: _LastRow  # by which the journal is known again
    stretches: list[_Ids]


def map_timeline[Result](
    work: Callable[[Iterable[Row]], Result],
    data_dir: Path,
    selection: Selection,
    mapper: Mapper = map,
    events: bool = True,
) -> Iterator[Result]:
    """What `work` makes of each stretch of inspections and events, oldest first."""
    with open_journal(data_dir) as journal:
        journal.hold_still()
        plan = _plan(data_dir, journal, journal.id_range(selection), _next_row_at)
        firsts = [first for first, _ in plan.stretches]
        events_from: dict[int, list[EventRow]] = defaultdict(list)
        for event in journal.events(selection) if events else []:
            events_from[firsts[bisect_right(firsts, event.after_id, lo=1) - 1]].append(event)

    def read(journal: Journal, ids: _Ids) -> Iterator[Row]:
        inspections = journal.inspections_between(*ids, *selection.where(NOT_BY_TIME))
        return in_order(inspections, events_from[ids[0]])

    return _map(work, read, plan, mapper)


def map_cores[Result](
    work: Callable[[Iterable[Core]], Result], data_dir: Path, selection: Selection, mapper: Mapper = map
) -> Iterator[Result]:
    """What `work` makes of each stretch of cores, oldest first."""
    with open_journal(data_dir) as journal:
        plan = _plan(data_dir, journal, ids_around(journal, selection), next_core_at)
    return _map(work, lambda journal, ids: cores_within(journal, selection, *ids), plan, mapper)


def _plan(
    data_dir: Path, journal: Journal, ids: _Ids, next_start: Callable[[Journal, int, int], int | None]
) -> _Plan:
    """It leaves out what the daemon writes from now on."""
    last_row = _last_row(journal)
    starts, last = [ids[0]], min(ids[1], last_row.id)
    with suppress(sqlite3.DatabaseError):  # the last stretch takes the rest, and meets the damage in its turn
        while start := next_start(journal, starts[-1] + _STRETCH, last):
            starts.append(start)
    return _Plan(data_dir, last_row, [(first, end - 1) for first, end in pairwise([*starts, last + 1])])


def _next_row_at(journal: Journal, first_id: int, last_id: int) -> int | None:
    query = "SELECT id FROM inspections WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 1"
    return next((number for (number,) in journal.rows(query, [first_id, last_id])), None)


def _last_row(journal: Journal) -> _LastRow:
    try:
        found = journal.rows("SELECT id, at FROM inspections ORDER BY id DESC LIMIT 1")
    except sqlite3.DatabaseError:
        return _UNREADABLE
    return _LastRow(*found[0]) if found else _NO_ROW


def _map[Item, Result](
    work: Callable[[Iterable[Item]], Result],
    read: Callable[[Journal, _Ids], Iterator[Item]],
    plan: _Plan,
    mapper: Mapper,
) -> Iterator[Result]:
    """An error comes after the result of what was read before it."""

    def items_of(ids: _Ids) -> Generator[Item]:
        with open_journal(plan.data_dir) as journal:
            _check_same(journal, plan)
            yield from read(journal, ids)

    def on_stretch(ids: _Ids) -> tuple[Result, list[UserError]]:
        errors: list[UserError] = []
        with closing(items_of(ids)) as items:
            first = list(islice(items, 1))  # with nothing read, the error comes alone
            return work(chain(first, _until_error(items, errors))), errors

    for result, errors in mapper(on_stretch, plan.stretches):
        yield result
        if errors:
            raise errors[0]


def _until_error[Item](items: Iterator[Item], errors: list[UserError]) -> Iterator[Item]:
    try:
        yield from items
    except UserError as error:
        errors.append(error)


def _check_same(journal: Journal, plan: _Plan) -> None:
    if plan.last_row not in (_NO_ROW, _last_row(journal)) and not journal.has_row(*plan.last_row):
        raise UserError(
            f"{journal_path(plan.data_dir)} was moved, restored or replaced while it was being read, "
            "so the output is not whole. Try again."
        )
