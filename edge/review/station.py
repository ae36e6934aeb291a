"""What the views know of the station. Whatever is slow to work out is kept until its files change."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from edge.archive.store import Archive
from edge.bundles.store import BundleStore
from edge.history.cores import Core, CoreTable, core_of, cores_between, last_cores
from edge.history.reader import Journal, open_journal
from edge.history.rows import InspectionRow
from edge.history.selection import Selection
from edge.journal.losses import recent_losses
from edge.labels.labelling import Labeller
from edge.labels.progress import Progress, active_manifests, station_progress
from edge.reports.summary import Tally
from edge.station.settings import Settings
from edge.station.status import Status, ask_status
from firmware_bridge.errors import UserError
from models.bundle.manifest import Manifest

_LAST_CORES = 12


@dataclass(frozen=True)
class LatestCores:
    scan: InspectionRow | None  # the last that got a verdict
    core: Core | None  # which that scan belongs to
    cores: list[Core]  # newest first
    today: Tally
    recipes: frozenset[int]


class Station:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.name, self.data_dir = settings.station.name, settings.station.data_dir
        self.archive = Archive(self.data_dir)
        self.labeller = Labeller(self.data_dir)
        self.labels = self.labeller.store
        self._bundles = BundleStore(self.data_dir)
        self._cores, self._cores_lock = CoreTable(), threading.Lock()
        # A stamp changes with its files. It is an argument only so that the cache then misses.
        self._manifests = lru_cache(1)(lambda _stamp: active_manifests(self.data_dir))
        self._progress = lru_cache(1)(
            lambda recipes, *_stamps: station_progress(self.data_dir, settings.station.policy, recipes)
        )
        self._latest = lru_cache(1)(lambda scan, _day: self._read_latest(scan))

    def status(self) -> Status:
        """Never kept: a stopped daemon must not show as its last good state."""
        return ask_status(self.data_dir)

    def losses(self) -> list[str]:
        return recent_losses(self.data_dir)

    def journal(self) -> AbstractContextManager[Journal]:
        return open_journal(self.data_dir)

    @contextmanager
    def cores(self, selection: Selection) -> Iterator[tuple[Journal, CoreTable, Selection]]:
        """The selection is cut off at the journal's last row, so a link lists no core that came later."""
        with self._cores_lock, self.journal() as journal:
            closed = replace(selection, upto=selection.upto or journal.last_place())
            self._cores.catch_up(journal)
            yield journal, self._cores, closed

    def warm_up(self) -> None:
        """A long journal takes seconds to read the first time. A view will name any damage."""
        with suppress(UserError, OSError), self.cores(Selection()):
            pass

    def latest(self) -> LatestCores:
        """It does without the table of all cores, so the first screen never waits for a long report."""
        with self.journal() as journal:
            last = journal.inspections_where("code != 0 ORDER BY id DESC LIMIT 1")
        return self._latest(last[0] if last else None, date.today())

    def manifests(self) -> dict[int, Manifest]:
        return self._manifests(self._bundles.stamp())

    def bundle_id(self, recipe: int) -> str | None:
        return self._bundles.active().get(recipe)

    def progress(self) -> list[Progress]:
        recipes: frozenset[int] = frozenset()
        with suppress(UserError):  # the labels outlive a journal
            recipes = self.latest().recipes
        return self._progress(recipes, self._bundles.stamp(), self.labels.stamp())

    def _read_latest(self, scan: InspectionRow | None) -> LatestCores:
        today = Selection.parse(since="today", until="today")
        with self.journal() as journal, cores_between(journal, *journal.id_range(today)) as cores:
            return LatestCores(
                scan,
                scan and core_of(journal, scan),
                last_cores(journal, Selection(), _LAST_CORES),
                Tally.of(cores, today),
                frozenset(journal.recent_recipes()),
            )
