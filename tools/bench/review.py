"""Review at 100,000 inspections: every view and query, and the page's cost to the daemon.

It needs the `dev` extra, and chromium on PATH.
"""

import itertools
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from edge.history.reader import open_journal
from edge.history.selection import Selection
from edge.station.settings_template import create_station
from firmware_bridge.geometry import CORE_RIG
from firmware_bridge.scan_file import encode
from models.judge import Judge
from tools import desk
from tools.bench.common import (
    cost_of,
    fresh_scan,
    heading,
    row,
    timed_inspection,
    times_ms,
    trained_bundle,
    write_scan,
)
from tools.bench.review_history import write_history
from tools.bench.review_page import browsing, serving
from tools.soft_plc.plc import SoftPlc

INSPECTIONS = 100_000
DAYS = 90
CORES_A_ROUND = 20
ROUNDS = 2

# Filters that match nothing are the slowest, since they look at every row.
VIEWS = (
    *("/", "/live/now", "/history", "/history?since=30d&verdict=discard", "/history?until=80d"),
    *("/history?core=9", "/history?reason=file_cut", "/history?bundle=none", "/history?before=5000.0"),
    *("/trends?span=day", "/trends?span=month", "/trends?span=year", "/trends?span=year&recipe=0"),
    *("/cores", "/cores?reason=file_cut", "/wear", "/wear?span=year", "/report", "/report?since=90d"),
    *("/inspections/5", f"/inspections/{INSPECTIONS}", "/labels", "/labels/next", "/metrics"),
)
QUERIES = (
    "list -n 1",  # start-up alone
    *("list", "list --since 8h", "list --core 9", "list --reason file_cut", "list --json --since 1d"),
    *("show 5", "show 14:10", "queue", f"label {INSPECTIONS} good", "export --since 1d"),
    *(
        "cores",
        "cores --since 1d",
        "summary",
        "summary --by week --since 90d",
        "summary --by hour --since 90d",
    ),
)
WHOLE_JOURNAL = ("list --json", "export", "export --cores")


class Line:
    """A soft PLC, and fresh cores for it to present."""

    def __init__(self, folder: Path, plc: SoftPlc) -> None:
        chosen = {"capture.mode": "request", "capture.min_scan_s": 0.0, "plc.url": plc.url, "plc.base": 0}
        self.config = create_station(folder, {**chosen, **desk.RELAXED})
        self.data_dir, self._inbox = folder / "data", folder / "inbox"
        self._plc, self._numbers = plc, itertools.count(50_001)

    def inspect(self) -> tuple[int, float, float]:
        """The core's number, when its file was closed, and when the PLC had its verdict."""
        number = next(self._numbers)
        data = encode(fresh_scan(CORE_RIG, number), compress_level=1)
        deliver = partial(write_scan, self._inbox / f"{number}.png", data)
        return number, *timed_inspection(self._plc, deliver, turn_s=0.1, core_id=number)


def main() -> None:
    with ExitStack() as parts:
        line = Line(Path(parts.enter_context(tempfile.TemporaryDirectory())), parts.enter_context(SoftPlc()))
        judge = Judge(trained_bundle(CORE_RIG))
        desk.install_trusted(line.config, judge.bundle)
        write_history(line.data_dir, judge, INSPECTIONS, DAYS)
        parts.enter_context(desk.daemon(line.config))
        url, _ = parts.enter_context(serving(line.config))
        _time_views(url, line.data_dir)
        _time_queries(line.config)
        _time_daemon(line, url)
        _time_page(line, url)


def _time_views(url: str, data_dir: Path) -> None:
    with open_journal(data_dir) as journal:
        scans = journal.latest(Selection(), 5)
    pictures = iter(f"{url}/pictures/{entry.sha256}.png" for entry in scans)
    form = urlencode({"label": "good", "core": "1", "pixels": scans[0].pixels}).encode()
    label = partial(Request, f"{url}/inspections/{scans[0].id}", form, {"Origin": url})
    work: dict[str, Callable[[], None]] = {f"`{path}`": partial(_fetch, url + path) for path in VIEWS}
    work |= {
        "A picture, never drawn before": lambda: _fetch(next(pictures)),
        "A label": lambda: _fetch(label()),
    }
    heading("View", "Median ms", "Slowest of 5")
    for name, fetch in work.items():
        found_ms = times_ms(fetch, 5)
        row(name, f"{statistics.median(found_ms):.0f}", f"{max(found_ms):.0f}")


def _time_queries(config: Path) -> None:
    heading("`coregate log`", "Median ms, start-up included")
    for query in QUERIES + WHOLE_JOURNAL:
        runs = range(3 if query in QUERIES else 1)
        costs = [cost_of(*desk.COREGATE, "log", *query.split(), "--config", config) for _ in runs]
        row(f"`{query}`", f"{1000 * statistics.median(cost.wall_s for cost in costs):.0f}")


def _time_daemon(line: Line, url: str) -> None:
    """In alternating rounds, so that a change in the machine's load falls on both alike."""
    latencies_ms: dict[str, list[float]] = {"Not in use": [], "Asked for every view without pause": []}
    for _, (name, found) in itertools.product(range(ROUNDS), latencies_ms.items()):
        with ExitStack() as visitors:
            if name != "Not in use":
                visitors.enter_context(_visitor(url))
            for _ in range(CORES_A_ROUND):
                _, closed_at, decided_at = line.inspect()
                found.append(1000 * (decided_at - closed_at))
    heading("The page", "File closed to verdict in the PLC: median ms", "95th percentile")
    for name, found in latencies_ms.items():
        row(name, f"{statistics.median(found):.1f}", f"{statistics.quantiles(found, n=20)[-1]:.1f}")


def _time_page(line: Line, url: str) -> None:
    waits_ms = []
    with browsing(shutil.which("chromium") or "chromium") as browser:
        page = browser.new_page(bypass_csp=True)  # for wait_for_function
        page.goto(url)
        for turn in range(14):
            time.sleep(turn % 7 * 0.05)  # out of step with the page's polling
            number, _, decided_at = line.inspect()
            page.wait_for_function("core => last.innerText.includes(core)", arg=f"core {number}")
            waits_ms.append(1000 * (time.monotonic() - decided_at))
    median, slowest = statistics.median(waits_ms), max(waits_ms)
    print(f"\nA verdict shows in Chromium after {median:.0f} ms (median of 14; slowest {slowest:.0f} ms).")


@contextmanager
def _visitor(url: str) -> Iterator[None]:
    leaving = threading.Event()

    def browse() -> None:
        for path in itertools.takewhile(lambda _: not leaving.is_set(), itertools.cycle(VIEWS)):
            _fetch(url + path)

    thread = threading.Thread(target=browse)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()


def _fetch(request: str | Request) -> None:
    with urlopen(request) as answer:
        answer.read()


if __name__ == "__main__":
    main()
