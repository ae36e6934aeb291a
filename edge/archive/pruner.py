"""Keeps the unlabelled scans within their quota, and the disk above its floor."""

import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from edge.archive.store import Archive, Shelf
from edge.archive.tally import Tally
from edge.station.ownership import nearest_existing

# Another program may need the room only for a moment, and a pruned scan is gone for good.
GRACE_S = 10.0
TRY_AGAIN_S = 3600.0


class Limit(StrEnum):
    QUOTA = "archive.quota_gb"
    FLOOR = "archive.min_free_gb"


@dataclass
class _Shortage:
    """Deleting frees nothing where a snapshot or a hard link holds the scans too.

    So pruning starts with one scan, and doubles its step only while the room really comes back.
    """

    since: float
    lasts: bool = False
    step_bytes: int = 1
    expected_free: float = 0
    pruned_at: float = 0

    def note_pruned(self, size: int, free_before: int, now: float) -> None:
        self.step_bytes, self.expected_free, self.pruned_at = 2 * size or 1, free_before + size / 2, now

    def pruning_helps(self, free: int, now: float) -> bool:
        if free < self.expected_free and now - self.pruned_at >= TRY_AGAIN_S:
            self.step_bytes, self.expected_free = 1, 0  # another program may have taken the room
        return free >= self.expected_free


class Pruner:
    """Takes the oldest scan of whichever kind holds more, so approvals and discards each keep a fair share.

    Nothing is deleted unless deleting can meet the limit.
    """

    def __init__(self, archive: Archive, quota_bytes: float, min_free_bytes: float) -> None:
        self.pruned: Counter[Limit] = Counter()  # scans, until the caller has reported and cleared them
        self._archive = archive
        self._quota_bytes = quota_bytes
        self._min_free_bytes = min_free_bytes
        self._labelled_at = self._last_labelling()
        self._tallies = {shelf: Tally(archive, shelf) for shelf in (Shelf.APPROVED, Shelf.DISCARDED)}
        for left_by_a_power_cut in archive.folder.glob("*/.*.draft"):
            with suppress(OSError):
                left_by_a_power_cut.unlink()
        self._shortage: _Shortage | None = None

    def added(self, shelf: Shelf, size: int) -> None:
        self._tallies[shelf].add(size)

    def has_given_up(self, size: int) -> bool:
        """After `make_room` said no: whether that was more than a passing shortage."""
        return size > self._quota_bytes or bool(self._shortage and self._shortage.lasts)

    def make_room(self, now: float, size: int = 0) -> bool:
        """Whether a further `size` bytes may now be stored."""
        self._forget_labelled()
        if size > self._quota_bytes or not self._keep_the_floor(now, size):
            return False
        self._prune(self._used_bytes + size - self._quota_bytes, Limit.QUOTA)
        return True

    def _keep_the_floor(self, now: float, size: int) -> bool:
        wanted, free = self._min_free_bytes + size, self._free_bytes()
        if free >= wanted:
            self._shortage = None
            return True
        shortage = self._shortage = self._shortage or _Shortage(now)
        shortage.lasts = now - shortage.since >= GRACE_S
        if not shortage.lasts:
            return free - size >= self._min_free_bytes / 2  # the rest is the journal's
        while 0 < wanted - free <= self._used_bytes and shortage.pruning_helps(free, now):
            deleted = self._prune(min(wanted - free, shortage.step_bytes), Limit.FLOOR)
            shortage.note_pruned(deleted, free, now)
            free = self._free_bytes()
        if free >= wanted:
            self._shortage = None
        return free >= wanted

    @property
    def _used_bytes(self) -> int:
        return sum(tally.bytes for tally in self._tallies.values())

    def _free_bytes(self) -> int:
        """On the archive's own disk, which a link or a mount can make another than the journal's."""
        return shutil.disk_usage(nearest_existing(self._archive.folder)).free

    def _prune(self, excess: float, limit: Limit) -> int:
        """Returns the size of what it took."""
        taken = 0
        while taken < excess:
            tally = max(self._tallies.values(), key=lambda each: (each.bytes, each.scans))
            if (size := tally.delete_oldest()) is None:
                break
            taken += size
            self.pruned[limit] += 1
        return taken

    def _forget_labelled(self) -> None:
        """They have moved to their own shelf, which no limit counts."""
        if (labelled_at := self._last_labelling()) != self._labelled_at:
            self._labelled_at = labelled_at
            for tally in self._tallies.values():
                tally.recount()

    def _last_labelling(self) -> int:
        with suppress(OSError):
            return (self._archive.folder / Shelf.LABELLED).stat().st_mtime_ns
        return 0
