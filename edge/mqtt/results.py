"""The results that the broker has not yet confirmed. The journal is the queue, and a bookmark says how far.

The journal amends only its newest result. So it is enough to watch that one, and all that follow it.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from edge.journal import schema
from edge.journal.audit import connect_read_only
from edge.journal.records import parsed
from edge.station import layout
from edge.station.times import iso
from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from firmware_bridge.registers import ClosedAs, Verdict

FORMAT = 1
RESENT_DAYS = 7  # if the bookmark is damaged
_BATCH = 100
_CLOSES = {None: 0, ClosedAs.TURNED_AGAIN: 1}  # each may still give way to a final close
_COLUMNS = """id, at, verdict, reason, detail, code, shadow, withdrawn, closed_as, check_piece, core_id,
    position, recipe, result_id, same_surface, score, threshold, bundle, sha256, measures_version, measures,
    breach"""

Result = dict[str, Any]


class Bookmark(NamedTuple):
    """The last result that was confirmed. Its time tells whether the journal is still the same one."""

    id: int
    at: float
    revision: int


class Outbox:
    def __init__(self, data_dir: Path) -> None:
        """With no bookmark yet it starts after the newest result, and sends none of the station's past."""
        self._journal = schema.journal_path(data_dir)
        self._path = data_dir / layout.MQTT
        self._saved: Bookmark | None = None
        self._followed: int | None = None  # a handle that stays with the journal, should it be moved away
        self._follow_journal()
        self.bookmark_was_damaged = False
        try:
            self._bookmark = self._saved = self._load()
        except FileNotFoundError:
            self._bookmark = self._newest()
        except OSError, ValueError, LookupError, TypeError:
            self._bookmark = Bookmark(0, time.time() - RESENT_DAYS * 86_400, 0)
            self.bookmark_was_damaged = True

    def waiting(self) -> list[Result]:
        """The oldest of them, in order. Raises `sqlite3.Error`."""
        with _reading(connect_read_only(self._journal)) as journal:
            if not self._has_bookmark(journal) and (left_behind := self._in_moved_journal()):
                return left_behind
            self._follow_journal()
            return self._unconfirmed(journal)

    def confirm(self, result: Result) -> None:
        self._bookmark = _bookmark_of(result)

    def save(self) -> None:
        """Until it is saved, a crash means only that some results are sent again. Raises `OSError`."""
        if self._bookmark != self._saved:
            write_atomically(self._path, json.dumps({"format": FORMAT, **self._bookmark._asdict()}).encode())
            self._saved = self._bookmark

    def _load(self) -> Bookmark:
        fields = json.loads(self._path.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(
                f"{self._path} is from a newer coregate. Upgrade coregate; the file is untouched."
            )
        return Bookmark(int(fields["id"]), float(fields["at"]), int(fields["revision"]))

    def _newest(self) -> Bookmark:
        with suppress(sqlite3.Error), _reading(connect_read_only(self._journal)) as journal:
            query = f"SELECT {_COLUMNS} FROM inspections WHERE code != 0 ORDER BY id DESC LIMIT 1"
            row = journal.execute(query).fetchone()
            return _bookmark_of(_result(row)) if row else Bookmark(0, 0.0, 0)
        return Bookmark(0, time.time(), 0)

    def _has_bookmark(self, journal: sqlite3.Connection) -> bool:
        query = "SELECT 1 FROM inspections WHERE id = ? AND at = ?"
        return bool(journal.execute(query, self._bookmark[:2]).fetchone())

    def _unconfirmed(self, journal: sqlite3.Connection) -> list[Result]:
        mark = self._bookmark
        if self._has_bookmark(journal):
            first = mark.id
        else:  # another journal, in which the numbers mean other rows
            query = "SELECT min(id) FROM inspections INDEXED BY inspections_by_time WHERE at >= ?"
            [first] = journal.execute(query, [mark.at]).fetchone()
        query = f"SELECT {_COLUMNS} FROM inspections WHERE id >= ? AND code != 0 ORDER BY id LIMIT {_BATCH}"
        results = map(_result, journal.execute(query, [first]))
        return [result for result in results if _bookmark_of(result) != mark]

    def _follow_journal(self) -> None:
        """By O_PATH, since closing any other kind of handle would drop the daemon's locks on the file."""
        with suppress(OSError):
            former, self._followed = self._followed, os.open(self._journal, os.O_PATH)
            if former is not None:
                os.close(former)

    def _in_moved_journal(self) -> list[Result]:
        """The daemon finishes with a moved journal before it starts a new one, so that file stands still."""
        with suppress(OSError, sqlite3.Error):
            moved = Path(f"/proc/self/fd/{self._followed}").readlink()
            if not moved.samefile(self._journal):
                with _reading(sqlite3.connect(f"{moved.as_uri()}?mode=ro&immutable=1", uri=True)) as journal:
                    return self._unconfirmed(journal)
        return []


@contextmanager
def _reading(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """For one look only, since the daemon may have replaced the file by the next, or be about to."""
    with closing(connection) as journal:
        journal.row_factory = sqlite3.Row
        journal.text_factory = lambda text: text.decode(errors="replace")
        journal.execute("BEGIN")
        yield journal


def _bookmark_of(result: Result) -> Bookmark:
    return Bookmark(result["id"], result["at"], result["revision"])


def _result(row: sqlite3.Row) -> Result:
    return dict(row) | {
        "time": _time(row["at"]),
        "revision": (row["withdrawn"] is not None) + _CLOSES.get(row["closed_as"], 2),
        "approved": row["code"] == Verdict.APPROVE and row["withdrawn"] is None,
        "shadow": bool(row["shadow"]),
        "check_piece": bool(row["check_piece"]),
        "measures": parsed(row["measures"]),
        "breach": parsed(row["breach"]),
    }


def _time(at: float) -> str | None:
    """None for a damaged one, which must not hold up all the results behind it."""
    with suppress(ValueError, TypeError, OverflowError, OSError):
        return iso(at)
    return None
