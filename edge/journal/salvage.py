"""Builds a new journal from the rows that can still be read in a damaged one, which is kept as it is."""

import io
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from edge.journal import schema
from edge.journal.last_seen import LastSeen
from edge.journal.losses import record_loss
from edge.journal.pages import Pages, Value
from edge.journal.records import parsed
from edge.station import layout
from firmware_bridge.files import sync_folder

# While a file has this name, its salvage is unfinished, and is taken up again at the next start.
_AWAITING = "journal.salvage.db"
_TYPES = {"INTEGER": (int,), "REAL": (int, float), "TEXT": (str,)}
_JSON_COLUMNS = "measures", "timings_ms", "breach"
_VERSION_1_COLUMNS = 24
# A rebuilt journal, with its indexes, takes less than this many times the pages that it was read from.
_GROWTH = 2


def only_the_log_is_left(data_dir: Path) -> bool:
    """SQLite would delete a write-ahead log whose file is gone or empty, with the rows in it."""
    journal = schema.journal_path(data_dir)
    return bool(_size(Path(f"{journal}-wal")) and not (_size(journal) or (data_dir / _AWAITING).exists()))


def set_aside(data_dir: Path) -> None:
    """Before the file is closed, since closing would fold the write-ahead log into it or delete that."""
    schema.journal_path(data_dir).touch()
    _move(schema.journal_path(data_dir), data_dir / _AWAITING)


def salvage(data_dir: Path, damage: str | None) -> None:
    """Does nothing unless a journal has been set aside."""
    journal, awaiting, draft = (
        schema.journal_path(data_dir),
        data_dir / _AWAITING,
        data_dir / layout.JOURNAL_DRAFT,
    )
    if not awaiting.exists():
        return
    kept = data_dir / f"journal.damaged-{time.time_ns()}.db"
    if not journal.exists():
        _move(journal, awaiting)  # its log, if a crash came between the two renames
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as connection:
            connection.executescript(f"PRAGMA page_size = {schema.PAGE_BYTES}; PRAGMA journal_mode = MEMORY;")
            schema.bring_up_to_date(connection, 0)
            blanked = _copy_rows(awaiting, connection)
            outcome = _outcome(connection, (LastSeen.load(data_dir) or LastSeen()).inspections, blanked)
        cause = f" ({damage})" if damage else ""
        record_loss(data_dir, f"The journal was damaged{cause}, and is kept as {kept.name}. {outcome}")
        LastSeen().save(data_dir)
        draft.replace(journal)
    _move(awaiting, kept)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _move(database: Path, target: Path) -> None:
    for suffix in "", "-wal", "-shm":
        with suppress(FileNotFoundError):
            Path(f"{database}{suffix}").rename(f"{target}{suffix}")
    sync_folder(target.parent)


class _Table:
    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        columns = connection.execute(f"PRAGMA table_info({name})").fetchall()
        self.names = [column for _, column, *_ in columns]
        self._types = [_TYPES[kind] + (() if needed else (type(None),)) for _, _, kind, needed, *_ in columns]
        self._insert = f"REPLACE INTO {name} VALUES ({', '.join('?' * len(columns))})"
        self._connection = connection

    def fits(self, values: list[Value]) -> bool:
        return len(values) == len(self._types) and all(map(isinstance, values, self._types, strict=True))

    def add(self, rowid: int, values: list[Value]) -> None:
        with suppress(sqlite3.IntegrityError):  # a time that damage made NaN
            self._connection.execute(self._insert, [rowid, *values[1:]])


def _copy_rows(damaged: Path, connection: sqlite3.Connection) -> int:
    """Returns how many inspections had a JSON column that had to be left empty."""
    inspections, events = _Table(connection, "inspections"), _Table(connection, "events")
    json_columns = [inspections.names.index(name) for name in _JSON_COLUMNS]
    [(trigger,)] = connection.execute("SELECT sql FROM sqlite_schema WHERE name = 'place_event'")
    connection.execute("DROP TRIGGER place_event")  # these events have their places already
    blanked = 0
    with connection, damaged.open("rb") as file, _log_of(damaged) as log:
        pages = Pages(file, log)
        room = shutil.disk_usage(damaged.parent).free // (_GROWTH * schema.PAGE_BYTES)
        for number in pages.numbers[max(len(pages.numbers) - room, 0) :]:  # the newest, if not all fit
            for rowid, values in pages.rows(number):
                if len(values) == _VERSION_1_COLUMNS:
                    values += [None if values[json_columns[0]] == "{}" else 1, None, None, 0]
                if events.fits(values):
                    events.add(rowid, values)
                elif inspections.fits(values):
                    unreadable = [at for at in json_columns if _is_unreadable(values[at])]
                    blanked += bool(unreadable)
                    inspections.add(rowid, ["{}" if at in unreadable else v for at, v in enumerate(values)])
        connection.execute("UPDATE inspections SET breach = NULL WHERE breach = '{}'")
        connection.execute(trigger)
    return blanked


def _is_unreadable(value: Value) -> bool:
    return value is not None and parsed(value) is None


def _log_of(database: Path) -> BinaryIO:
    log = Path(f"{database}-wal")
    return log.open("rb") if log.exists() else io.BytesIO()


def _outcome(connection: sqlite3.Connection, last_seen_id: int, blanked: int) -> str:
    [(count, last_id)] = connection.execute("SELECT count(*), ifnull(max(id), 0) FROM inspections")
    last_id = max(last_id, last_seen_id)
    text = f"Inspections recovered: {count:,} of {last_id:,}."
    gaps = """
        SELECT before + 1, id - 1 FROM (
            SELECT id, lag(id, 1, 0) OVER (ORDER BY id) AS before
            FROM (SELECT id FROM inspections UNION SELECT ?)
        ) WHERE id > before + 1"""
    if found := connection.execute(gaps, [last_id + 1]).fetchall():
        spans = [str(first) if first == last else f"{first} to {last}" for first, last in found[:5]]
        text += f" Lost: numbers {', '.join(spans)}{' and more' if found[5:] else ''}."
    return text + (f" Of those recovered, {blanked:,} lost their measures or timings." if blanked else "")
