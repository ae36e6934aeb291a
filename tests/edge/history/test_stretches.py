import csv
import io
import random
from itertools import chain

import pytest

from edge.history import stretches
from edge.history.cores import every_core, last_cores
from edge.history.reader import open_journal
from edge.history.selection import Selection
from edge.journal.records import Event, EventKind, Inspection
from edge.reports.export import journal_csv
from firmware_bridge.registers import ClosedAs, Verdict
from models.measuring.table import MEASURES, VERSION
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
