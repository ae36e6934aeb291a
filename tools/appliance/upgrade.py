"""What an upgrade does to the station's data, and how that is undone if the new release fails."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from edge.bundles.changes import install
from edge.bundles.store import BundleStore
from edge.journal import schema
from edge.journal.audit import connect_read_only
from edge.station import layout
from edge.station.ownership import as_owner_of
from edge.station.settings import Settings
from edge.station.status import Status
from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from models.bundle.file import Bundle
from models.bundle.go_live import standing


@dataclass(frozen=True)
class DataUpgrade:
    """Made before anything changes, since it remembers what to go back to."""

    settings: Settings
    new_bundles: Mapping[int, Bundle]  # by recipe
    journal_version: int | None  # None if there is no journal that can be read
    index: bytes | None
    signers: frozenset[str]

    @classmethod
    def plan(cls, settings: Settings, new_bundles: Mapping[int, Bundle]) -> DataUpgrade:
        data_dir = settings.station.data_dir
        store = BundleStore(data_dir)
        with as_owner_of(data_dir):
            index = store.index_path.read_bytes() if store.index_path.exists() else None
            return cls(settings, new_bundles, _journal_version(data_dir), index, frozenset(store.signers()))

    @property
    def data_dir(self) -> Path:
        return self.settings.station.data_dir

    def check_stays_live(self, before: Status | None) -> None:
        store, policy = BundleStore(self.data_dir), self.settings.station.policy
        for recipe, bundle_id in self._live_now(before).items():
            bundle = self.new_bundles.get(recipe) or store.load(bundle_id)
            if not (after := standing(bundle.manifest, policy)).live:
                raise UserError(
                    f"Recipe {recipe} is LIVE, and after the upgrade bundle {bundle.id} would run in {after} "
                    f"Train with this release and add --bundle {f'{recipe}=' if recipe else ''}FILE, "
                    "or add --allow-shadow to leave the decision to the PLC."
                )

    def install_bundles(self, trust: bool) -> None:
        store, policy = BundleStore(self.data_dir), self.settings.station.policy
        for recipe, bundle in self.new_bundles.items():
            install(store, bundle, policy, recipe=recipe, trust=trust, allow_shadow=True)

    def undo(self) -> None:
        """With the daemon stopped. The old release can read neither a newer journal nor a newer bundle."""
        store = BundleStore(self.data_dir)
        index_path = store.index_path
        with as_owner_of(self.data_dir):
            for signer in {bundle.signer for bundle in self.new_bundles.values()} - self.signers:
                (store.trusted_folder / signer).unlink(missing_ok=True)
            if self.new_bundles and self.index is None:
                index_path.unlink(missing_ok=True)
            elif self.new_bundles and self.index:
                write_atomically(index_path, self.index)
            if self.journal_version != schema.VERSION == _journal_version(self.data_dir):
                with closing(sqlite3.connect(schema.journal_path(self.data_dir))) as connection:
                    schema.revert(connection)
                (self.data_dir / layout.JOURNAL_LAST_SEEN).unlink(missing_ok=True)

    def _live_now(self, before: Status | None) -> dict[int, str]:
        if before and before.running:
            return {each.recipe: each.id for each in before.bundles if each.live}
        # A stopped station of release 1: LIVE is each bundle against which nothing speaks but its age.
        store, live = BundleStore(self.data_dir), {}
        for recipe, bundle_id in store.active().items() if self.journal_version == 1 else ():
            with suppress(UserError):  # a damaged bundle approves nothing today either
                manifest = store.load(bundle_id).manifest
                if len(standing(manifest, self.settings.station.policy).obstacles) <= manifest.outdated:
                    live[recipe] = bundle_id
        return live


def _journal_version(data_dir: Path) -> int | None:
    path = schema.journal_path(data_dir)
    with suppress(sqlite3.Error), closing(connect_read_only(path)) as connection:
        return schema.version_of(connection, path)
    return None
