import csv
import io
import random
import sqlite3
from contextlib import closing
from itertools import chain

import pytest

from edge.history import stretches
from edge.history.cores import every_core, last_cores
from edge.history.reader import open_journal
from edge.history.selection import Selection
from edge.journal.records import Event, EventKind, Inspection
from edge.journal.schema import PAGE_BYTES, journal_path
from edge.reports.export import journal_csv
from firmware_bridge.errors import UserError
from firmware_bridge.registers import ClosedAs, Verdict
from models.forks import forked_map
from models.measuring.table import MEASURES, VERSION
from tests.command import json_lines
from tests.past import Past

SELECTIONS = Selection(), Selection(since=100, until=230), Selection(core=3), Selection(reason="no_scan")


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    """With cores of one turn and of more than a stretch, rows of no core, and a clock that jumps back."""
    monkeypatch.setattr(stretches, "_STRETCH", 7)
    past, rng = Past(tmp_path), random.Random(0)
    records = [Event(0, EventKind.START, "")]
    for core_id in range(1, 40):
        for _ in range(rng.choice([1, 2, 2, 3, 30])):
            at, reason = len(records) % 250, rng.choice(["worn", "no_scan"])
            code = rng.choice([Verdict.NONE, Verdict.BAD_CORE, Verdict.UNJUDGED])
            closed_as = rng.choice([ClosedAs.DISCARDED, ClosedAs.TURNED_AGAIN])
            records.append(Inspection(at, "discard", reason, "", code, core_id=core_id, closed_as=closed_as))
            records += [Event(at, EventKind.FAULT, "", reason)] * rng.choice([0, 0, 0, 2])
    past.writer.commit(records)
    return past.data_dir


@pytest.mark.parametrize("selection", SELECTIONS)
def test_stretches_add_up_to_the_whole(data_dir, selection):
    rows = list(chain.from_iterable(stretches.map_timeline(list, data_dir, selection)))
    cores = list(chain.from_iterable(stretches.map_cores(list, data_dir, selection)))
    with open_journal(data_dir) as journal:
        assert rows == list(journal.timeline(selection)) != []
        assert cores == list(every_core(journal, selection)) == last_cores(journal, selection, 999)[::-1]


def scans(count, at=0):
    return [Inspection(at + n, "discard", "worn", "", Verdict.BAD_CORE, core_id=n + 1) for n in range(count)]


def station(folder, count, at=0):
    folder.mkdir()
    past = Past(folder)
    past.writer.commit([Event(at, EventKind.START, ""), *scans(count, at)])
    past.writer.close()
    return past


def zero_page(past, name, holding):
    """The page of that table or index with its nth entry. Returns how many entries lie before that page."""
    path, before = journal_path(past.data_dir), 0
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT pageno, ncell FROM dbstat WHERE name = ? AND pagetype = 'leaf' ORDER BY path"
        pages = connection.execute(query, [name]).fetchall()
    while before + pages[0][1] < holding:
        before += pages.pop(0)[1]
    with path.open("r+b") as file:
        file.seek((pages[0][0] - 1) * PAGE_BYTES)
        file.write(bytes(PAGE_BYTES))
    return before


@pytest.mark.parametrize("mapped", [stretches.map_timeline, stretches.map_cores])
@pytest.mark.parametrize("mapper", [map, forked_map])
@pytest.mark.parametrize(
    "in_its_place", [None, (2600, 0), (3000, 0.5)], ids=["moved", "restored", "replaced"]
)
def test_a_journal_that_changes_under_the_reader_is_an_error(tmp_path, mapped, mapper, in_its_place):
    data_dir = station(tmp_path / "one", 3000).data_dir
    results = mapped(list, data_dir, Selection(), mapper)
    data_dir.rename(tmp_path / "moved")
    if in_its_place:
        station(tmp_path / "other", *in_its_place).data_dir.rename(data_dir)
    with pytest.raises(UserError, match="moved, restored or replaced"):
        next(results)


@pytest.mark.parametrize("name", ["inspections_by_core", "inspections_by_time", "events"])
def test_damage_to_what_a_list_does_not_need_costs_no_row(tmp_path, name):
    past = station(tmp_path / "one", 3000)
    zero_page(past, name, 1)
    assert [row["id"] for row in past.listed()] == list(range(1, 3001))


@pytest.mark.parametrize("row", [2400, 5000, 6000], ids=["in a stretch", "where one begins", "at the end"])
def test_the_rows_before_damage_come_and_then_the_error(tmp_path, row):
    past = station(tmp_path / "one", 6000)
    readable = zero_page(past, "inspections", row)
    listed = past.log("list", "--json", expect=2)
    ids = [each["id"] for each in json_lines(listed.stdout)]
    assert ids == list(range(1, len(ids) + 1)) and len(ids) >= readable - 100  # but for one batch
    cores = past.log("export", "--cores", expect=2)
    assert len(cores.stdout.splitlines()) >= readable - 150
    assert "cannot be read" in listed.stderr and "cannot be read" in cores.stderr


def test_with_no_readable_row_there_is_no_heading(tmp_path):
    past = station(tmp_path / "one", 300)
    zero_page(past, "inspections", 1)
    assert past.log("export", "--cores", expect=2).stdout == ""


def test_a_gap_in_the_numbers_takes_no_stretches(tmp_path):
    past = station(tmp_path / "one", 3)
    with closing(sqlite3.connect(journal_path(past.data_dir))) as connection, connection:
        connection.execute("UPDATE inspections SET id = ? WHERE id = 3", [2**50])
    found = stretches.map_timeline(list, past.data_dir, Selection(), events=False)
    assert [[row.id for row in rows] for rows in found] == [[1, 2], [2**50]]


@pytest.mark.parametrize("count", [0, 3])
def test_what_is_written_meanwhile_is_left_out(tmp_path, count):
    past = Past(tmp_path)
    past.writer.commit([Event(0, EventKind.START, ""), *scans(count)])
    rows = stretches.map_timeline(list, past.data_dir, Selection())
    cores = stretches.map_cores(list, past.data_dir, Selection())
    past.writer.commit([Event(9, EventKind.FAULT, ""), *scans(2, at=9)])
    assert (sum(map(len, rows)), sum(map(len, cores))) == (count + 1, count)


@pytest.mark.parametrize("decimal_comma", [False, True])
def test_each_measure_is_exported_in_its_own_column_however_it_was_stored(tmp_path, decimal_comma):
    usual = {name: 1.25 * place - 2 for place, name in enumerate(MEASURES)}
    stored = [usual, dict(reversed(usual.items())), usual | {"depth_mm": "=1"}, {"length_mm": 2.5}]
    past = Past(tmp_path)
    for measures in stored:
        past.verdict(measures=measures, measures_version=VERSION)
    pieces = journal_csv(past.data_dir, "", Selection(), {}, decimal_comma)
    text = b"".join(piece.data for piece in pieces).decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=";" if decimal_comma else ",")
    for row, measures in zip(rows, stored, strict=True):
        spelt = {name: str(measures.get(name, "")).replace("=", "'=") for name in MEASURES}
        point = "," if decimal_comma else "."
        assert {name: row[name] for name in MEASURES} == {n: t.replace(".", point) for n, t in spelt.items()}
