"""When the station could not judge: stopped, crashed, faulted or settling."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path

from edge.history.fates import GATHERING_SQL
from edge.history.reader import Journal
from edge.journal.records import EventKind
from edge.station.status import STOPPED, ask_status
from firmware_bridge.errors import UserError

# From the last start before the period, since a start clears whatever stood before it.
_EVENTS = f"""
SELECT at, kind, reason, iif(kind = 'start', (SELECT at FROM inspections WHERE id = after_id), NULL)
FROM events
WHERE id >= ifnull((SELECT max(id) FROM events WHERE kind = 'start' AND at <= ?), 0) AND NOT ({GATHERING_SQL})
ORDER BY id
"""


def daemon_runs(data_dir: Path) -> bool:
    """True if this user may not ask the daemon: outages then follow from the journal alone."""
    try:
        return ask_status(data_dir).state != STOPPED
    except UserError:
        return True


def seconds_out_of_service(journal: Journal, edges: list[float], now: float, running: bool) -> list[float]:
    """For each period between two edges. An outage that still stands lasts until `now`."""
    seconds, counted_to = [0.0] * (len(edges) - 1), edges[0]
    for start, end in sorted(_outages(journal, edges[0], now, running)):
        start, end = max(start, counted_to), min(end, edges[-1], now)  # they overlap if the clock went back
        if start < end:
            for index in range(bisect_right(edges, start) - 1, bisect_left(edges, end)):
                seconds[index] += min(end, edges[index + 1]) - max(start, edges[index])
            counted_to = end
    return seconds


def _outages(journal: Journal, since: float, now: float, running: bool) -> Iterator[tuple[float, float]]:
    causes: set[str | None] = set()
    began: float | None = None
    previous: float | None = None
    for at, kind, reason, last_inspected in journal.rows(_EVENTS, [since]):
        match kind:
            case EventKind.START:
                if began is None and previous is not None:
                    began = max(previous, last_inspected or previous)  # a crash came after the last record
                causes.clear()
            case EventKind.STOP | EventKind.SETTLING:
                causes.add(kind)
            case EventKind.SETTLED:
                causes.discard(EventKind.SETTLING)
            case EventKind.FAULT:
                causes.add(reason)
            case EventKind.FAULT_CLEARED:
                causes.discard(reason)
        if causes and began is None:
            began = at
        elif not causes and began is not None:
            yield began, at
            began = None
        previous = at
    if began is not None:
        yield began, now
    elif previous is not None and not running and (span := journal.time_span()):
        yield span[1], now  # it crashed, and has not come back
