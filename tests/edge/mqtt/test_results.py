import sqlite3
import time
from contextlib import closing

import pytest

from edge.journal.records import Amendment, Inspection
from edge.journal.writer import JournalWriter
from edge.mqtt.results import Outbox
from firmware_bridge.errors import UserError
from firmware_bridge.registers import ClosedAs, Verdict


def approval(number, **fields):
    row = {"at": time.time(), "code": Verdict.APPROVE, "measures": {"depth_mm": 0.5}, "result_id": number}
    return Inspection(verdict="approve", reason="approved", detail="", core_id=number, **row | fields)


def record(data_dir, *records):
    with closing(JournalWriter(data_dir)) as journal:
        journal.open()
        journal.commit(records)


def send(outbox):
    """The core and revision of each result that was waiting."""
    results = outbox.waiting()
    if results:
        outbox.confirm(results[-1])
    outbox.save()
    return [(result["core_id"], result["revision"]) for result in results]


def test_it_starts_after_the_past_and_leaves_out_files_that_no_core_awaited(tmp_path):
    record(tmp_path, approval(1))
    outbox = Outbox(tmp_path)
    record(tmp_path, approval(2, code=0), approval(3))
    assert (send(outbox), send(outbox)) == ([(3, 0)], [])


def test_a_later_withdrawal_or_close_is_sent_even_across_a_restart_and_behind_newer_results(tmp_path):
    record(tmp_path)
    outbox = Outbox(tmp_path)
    record(tmp_path, approval(1))
    assert outbox.waiting()[0]["approved"]
    send(outbox)
    record(tmp_path, approval(7, code=0), Amendment(1, withdrawn="two_scans"))
    assert not outbox.waiting()[0]["approved"]
    assert send(outbox) == [(1, 1)]
    record(tmp_path, Amendment(1, closed_as=ClosedAs.TURNED_AGAIN))
    assert send(outbox) == [(1, 2)]
    record(tmp_path, Amendment(1, closed_as=ClosedAs.DISCARDED), approval(2), approval(3))
    assert send(Outbox(tmp_path)) == [(1, 3), (2, 0), (3, 0)]
    assert send(Outbox(tmp_path)) == []


def test_a_new_journal_is_sent_from_its_start_though_its_numbers_recur(tmp_path):
    record(tmp_path)
    outbox = Outbox(tmp_path)
    record(tmp_path, approval(1), approval(2))
    send(outbox)
    for path in tmp_path.glob("journal.db*"):
        path.unlink()
    record(tmp_path, approval(3), approval(4), approval(5))
    assert send(outbox) == [(3, 0), (4, 0), (5, 0)]


def test_what_was_unsent_in_a_journal_that_is_moved_away_goes_out_first(tmp_path):
    record(tmp_path, approval(1))
    outbox = Outbox(tmp_path)
    record(tmp_path, approval(2), approval(3))
    (tmp_path / "old").mkdir()
    (tmp_path / "journal.db").rename(tmp_path / "old/2026.db")
    for side_file in tmp_path.glob("journal.db-*"):
        side_file.unlink()
    record(tmp_path, approval(4))
    assert [send(outbox) for _ in range(3)] == [[(2, 0), (3, 0)], [(4, 0)], []]
    assert [path.name for path in (tmp_path / "old").iterdir()] == ["2026.db"]


def test_a_clock_that_is_set_back_loses_nothing(tmp_path):
    record(tmp_path, approval(1))
    outbox = Outbox(tmp_path)
    record(tmp_path, approval(2, at=1000.0))
    assert send(outbox) == [(2, 0)]


def test_a_damaged_field_holds_nothing_up(tmp_path):
    record(tmp_path)
    outbox = Outbox(tmp_path)
    record(tmp_path, approval(1), approval(2), approval(3))
    with closing(sqlite3.connect(tmp_path / "journal.db")) as journal, journal:
        journal.execute("UPDATE inspections SET measures = CAST(x'7bff' AS TEXT) WHERE id = 1")
        journal.execute("UPDATE inspections SET at = 1e300 WHERE id = 2")
    assert [result["measures"] for result in outbox.waiting()] == [None, {"depth_mm": 0.5}, {"depth_mm": 0.5}]


def test_a_damaged_bookmark_sends_the_last_week_again_and_a_newer_one_is_left_alone(tmp_path):
    record(tmp_path, approval(1, at=time.time() - 8 * 86_400), approval(2))
    (tmp_path / "mqtt.json").write_bytes(bytes(40))
    assert send(Outbox(tmp_path)) == [(2, 0)]
    (tmp_path / "mqtt.json").write_text('{"format": 2}')
    with pytest.raises(UserError, match="newer coregate"):
        Outbox(tmp_path)
