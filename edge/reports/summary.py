"""Cores by their fate, faults and time out of service, by hour, day or week."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from edge.history.cores import CoreTable
from edge.history.fates import DISCARDED, REFUSALS, Fate
from edge.history.reader import Journal
from edge.history.selection import Selection
from edge.journal.records import EventKind
from edge.reports.outages import seconds_out_of_service
from edge.reports.steps import Step
from edge.station.times import duration


@dataclass(frozen=True)
class Count:
    """A number of cores or events, with the selection that lists just those."""

    number: int
    selection: Selection


@dataclass(frozen=True)
class Tally:
    selection: Selection
    by_fate: Mapping[str, int]

    @classmethod
    def of(cls, cores: CoreTable, selection: Selection) -> Tally:
        return cls(selection, cores.count_by("fate", selection))

    def count(self, *fates: Fate) -> Count:
        """With no fate: every core."""
        number = sum(self.by_fate.get(fate, 0) for fate in fates or self.by_fate)
        return Count(number, replace(self.selection, fates=fates))

    @property
    def cores(self) -> int:
        return self.count().number

    @property
    def discarded(self) -> Count:
        return self.count(*DISCARDED)

    @property
    def discard_rate(self) -> float | None:
        return self.discarded.number / self.cores if self.cores else None

    @property
    def fates(self) -> list[Fate]:
        """The columns to show: those of each way of running in which a core came, or else the live ones."""
        live, shadow = [Fate.KEPT, Fate.CONDEMNED], [Fate.WOULD_KEEP, Fate.WOULD_DISCARD]
        seen = [fate for way in (live, shadow, [Fate.GATHERED]) if self.count(*way).number for fate in way]
        return [*(seen or live), Fate.UNJUDGED]


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    tally: Tally
    faults: Count
    out_of_service_s: float


@dataclass(frozen=True)
class Summary:
    step: Step
    periods: list[Period]
    whole: Period
    before: Tally  # of the equally long time that ends where this one starts
    reasons: dict[str, Count]  # of cores that were not approved, the commonest first
    faults: dict[str, Count]
    unanswered: Count  # requests on which the PLC gave up before any scan: cores lost, with no verdict

    @property
    def comparison(self) -> str | None:
        now, before = self.whole.tally.discard_rate, self.before.discard_rate
        if now is None or before is None:
            return None
        length = duration(self.whole.end - self.whole.start)
        return f"{now:.1%} discarded, against {before:.1%} in the {length} before."


def with_time_before(edges: Sequence[float]) -> Selection:
    """The period between these edges, and the equally long one before it, with which it is compared."""
    return Selection(2 * edges[0] - edges[-1], edges[-1])


def summarise(
    journal: Journal, cores: CoreTable, selection: Selection, step: Step, edges: list[float], running: bool
) -> Summary:
    """`running` is whether the daemon runs now, which its journal cannot tell."""

    def period(start: float, end: float, out_of_service_s: float) -> Period:
        chosen = replace(selection, since=start, until=end)
        faults = _events(journal, replace(chosen.period, event=EventKind.FAULT))
        return Period(start, end, Tally.of(cores, chosen), faults, out_of_service_s)

    down_s = seconds_out_of_service(journal, edges, time.time(), running)
    whole = period(edges[0], edges[-1], sum(down_s))
    refused, faults = whole.tally.count(*REFUSALS).selection, whole.faults.selection
    where, values = faults.where_events()
    query = f"SELECT reason, count(*) FROM events WHERE {where} AND reason NOTNULL GROUP BY 1 ORDER BY 2 DESC"
    return Summary(
        step,
        [period(*span, seconds) for span, seconds in zip(pairwise(edges), down_s, strict=True)],
        whole,
        Tally.of(cores, replace(selection, since=with_time_before(edges).since, until=edges[0])),
        _by_reason(cores.count_by("cause", refused), refused),
        _by_reason(dict(journal.rows(query, values)), faults),
        _events(journal, replace(faults, event=EventKind.UNANSWERED)),
    )


def _by_reason(numbers: Mapping[str, int], selection: Selection) -> dict[str, Count]:
    return {key: Count(number, replace(selection, reason=key)) for key, number in numbers.items()}


def _events(journal: Journal, selection: Selection) -> Count:
    where, values = selection.where_events()
    return Count(journal.rows(f"SELECT count(*) FROM events WHERE {where}", values)[0][0], selection)
