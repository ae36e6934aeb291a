"""A long selection, a stretch at a time. Each is read by itself, so that several processes can share them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from edge.history.cores import Core, cores_within, ids_around
from edge.history.grouping import next_core_at
from edge.history.reader import NOT_BY_TIME, in_order, open_journal
from edge.history.rows import EventRow, Row
from edge.history.selection import Selection
from models.forks import Mapper

Result = TypeVar("Result")

_STRETCH = 2500  # inspections


def map_timeline(
    work: Callable[[Iterable[Row]], Result], data_dir: Path, selection: Selection, mapper: Mapper = map
) -> Iterable[Result]:
    """What `work` makes of each stretch of inspections and events, oldest first."""
    events: dict[int, list[EventRow]] = defaultdict(list)
    where, values = selection.period.where()
    with open_journal(data_dir) as journal:
        query = f"SELECT DISTINCT id - id % {_STRETCH} FROM inspections WHERE {where}"
        firsts = [first for (first,) in journal.rows(query, values)]
        for event in journal.events(selection):
            events[event.after_id - event.after_id % _STRETCH].append(event)

    def on_stretch(first: int) -> Result:
        with open_journal(data_dir) as journal:
            inspections = journal.inspections_between(
                first, first + _STRETCH - 1, *selection.where(NOT_BY_TIME)
            )
            return work(in_order(inspections, events[first]))

    return mapper(on_stretch, sorted({*firsts, *events}))


def map_cores(
    work: Callable[[Iterable[Core]], Result], data_dir: Path, selection: Selection, mapper: Mapper = map
) -> Iterable[Result]:
    """What `work` makes of each stretch of cores, oldest first."""
    with open_journal(data_dir) as journal:
        first, last = ids_around(journal, selection)
        starts = [first]
        while start := next_core_at(journal, starts[-1] + _STRETCH, last):
            starts.append(start)

    def on_stretch(ids: tuple[int, int]) -> Result:
        with open_journal(data_dir) as journal:
            return work(cores_within(journal, selection, ids[0], ids[1] - 1))

    return mapper(on_stretch, list(pairwise([*starts, last + 1])))
