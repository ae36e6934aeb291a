"""`/metrics`, for Prometheus."""

import statistics
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edge.bundles.drift import SIGNS
from edge.history.fates import PRODUCTION
from edge.history.reader import Journal
from edge.history.selection import Selection
from edge.reports.readings import MAIN_WEAR
from edge.review.station import Station
from edge.station import layout
from edge.station.status import NOT_RESPONDING, STARTING, STOPPED, Status
from firmware_bridge.errors import UserError
from firmware_bridge.registers import Verdict
from models.measuring.table import VERSION

_RECENT = 100
_RECENT_MEASURES = *(sign.measure for sign in SIGNS), *MAIN_WEAR
_STATES = ("ready", "busy", "settling", "fault", STARTING, STOPPED, NOT_RESPONDING)
_VERDICT_NAMES = {verdict.value: verdict.name.lower() for verdict in Verdict}


class StationMetrics(Collector):
    def __init__(self, station: Station) -> None:
        self._station = station
        self._lock = threading.Lock()
        self._verdicts: Counter[tuple[str, ...]] = Counter()
        self._counted: tuple[int, float] = (0, 0.0)  # the last row's id and time

    def collect(self) -> Iterable[Metric]:
        """A file that cannot be read is named, and costs only its own metrics."""
        yield from _of_status(self._station.status())
        unreadable = {layout.JOURNAL: False, layout.LABELS: False}
        for file, read in (layout.JOURNAL, self._of_journal), (layout.LABELS, self._of_labels):
            try:
                yield from list(read())
            except UserError, OSError:
                unreadable[file] = True
        yield _gauges("unreadable", "1 if the page cannot read the file", "file", unreadable)

    def _of_journal(self) -> Iterator[Metric]:
        with self._station.journal() as journal:
            yield self._count_verdicts(journal)
            yield from _of_recent(journal)
        today = self._station.latest().today
        yield _gauges(
            "cores_today",
            "Cores since midnight",
            "fate",
            {fate: today.count(fate).number for fate in PRODUCTION},
        )

    def _of_labels(self) -> Iterator[Metric]:
        progress = {str(each.recipe): each for each in self._station.progress()}
        have = {recipe: each.cores.bad for recipe, each in progress.items()}
        yield _gauges("go_live_bad_cores", "Bad cores labelled or trained on", "recipe", have)
        needed = {recipe: 0 if each.written_limits else each.needed for recipe, each in progress.items()}
        yield _gauges("go_live_needed", "Bad cores needed to go live", "recipe", needed)

    def _count_verdicts(self, journal: Journal) -> Metric:
        """As first given, since a counter may not fall when a verdict is withdrawn."""
        family = CounterMetricFamily("coregate_verdicts", "Verdicts given", labels=["verdict", "reason"])
        with self._lock:
            if not journal.has_row(*self._counted):
                self._verdicts, self._counted = Counter(), (0, 0.0)  # the journal is a new one
            if last := journal.latest(Selection(), 1):
                query = (
                    "SELECT code, reason, count(*) FROM inspections WHERE id > ? AND id <= ? GROUP BY 1, 2"
                )
                for code, reason, count in journal.rows(query, [self._counted[0], last[0].id]):
                    self._verdicts[_VERDICT_NAMES.get(code, str(code)), reason] += count
                self._counted = last[0].id, last[0].at
            for labels, count in self._verdicts.items():
                family.add_metric(labels, count)
        return family


def _of_status(status: Status) -> Iterator[Metric]:
    yield GaugeMetricFamily("coregate_up", "Whether the daemon answers", status.running)
    yield GaugeMetricFamily("coregate_plc_connected", "Whether the PLC answers", status.plc_connected)
    yield GaugeMetricFamily(
        "coregate_warnings", "Warnings that stand, such as of drift", len(status.warnings)
    )
    yield _gauges("state", "The daemon's state", "state", {state: state == status.state for state in _STATES})
    yield _gauges("fault", "Faults that stand", "reason", {fault.reason: 1 for fault in status.faults})
    live = {str(bundle.recipe): bundle.live for bundle in status.bundles}
    yield _gauges("live", "1 if the recipe's bundle decides, 0 in shadow", "recipe", live)


def _of_recent(journal: Journal) -> Iterator[Metric]:
    recent = [row for row in journal.latest(Selection(), _RECENT) if row.code]
    if recent:
        yield GaugeMetricFamily("coregate_last_verdict_timestamp_seconds", "Its Unix time", recent[0].at)
    measured = [row.measures for row in recent if row.measures_version == VERSION and not row.check_piece]
    series = {
        "latency_seconds": [row.latency_ms / 1000 for row in recent if row.latency_ms is not None],
        **{name: [each[name] for each in measured if name in each] for name in _RECENT_MEASURES},
    }
    for name, values in series.items():
        if values:
            meaning = f"The median of the last {_RECENT} scans"
            yield GaugeMetricFamily(f"coregate_recent_{name}", meaning, statistics.median(values))


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"coregate_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
