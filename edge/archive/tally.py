"""How much one shelf of the archive holds, and which of its scans are next to go."""

import heapq
import time

from edge.archive.store import Archive, Shelf

_LOOK_AHEAD = 2000


class Tally:
    """Knows only the oldest scans by name, so that a larger archive takes no more memory."""

    def __init__(self, archive: Archive, shelf: Shelf) -> None:
        self._archive = archive
        self._shelf = shelf
        self.recount()

    def recount(self) -> None:
        self.scans = self.bytes = 0
        self._next: list[tuple[int, str, int]] = []  # the oldest last
        for _, _, size in self._archive.listing(self._shelf):
            self.add(size)

    def add(self, size: int) -> None:
        self.scans += 1
        self.bytes += size

    def delete_oldest(self) -> int | None:
        """Its size. None if the tally was out of date, as when that scan has just been labelled."""
        if not self._next:
            self._next = self._oldest()[::-1]
        if not self._next:
            self.recount()
            return None
        _, sha256, size = self._next.pop()
        self.scans -= 1
        self.bytes -= size
        try:
            self._archive.path(self._shelf, sha256).unlink()
        except FileNotFoundError:
            self.recount()
            return None
        return size

    def _oldest(self) -> list[tuple[int, str, int]]:
        """A scan that is dated in the future came before the clock was set back."""
        now_ns, listing = time.time_ns(), self._archive.listing(self._shelf)
        return heapq.nsmallest(_LOOK_AHEAD, listing, key=lambda scan: (scan[0] <= now_ns, scan))
