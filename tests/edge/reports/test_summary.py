import json
import time

import pytest

from edge.history.cores import cores_between
from edge.history.reader import open_journal
from edge.history.selection import Selection
from edge.journal.records import EventKind, Inspection
from edge.reports.periods import period_edges
from edge.reports.steps import Step
from edge.reports.summary import summarise
from edge.station.times import duration, local
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason
from firmware_bridge.registers import ClosedAs
from tests.past import Past, at


@pytest.fixture
def past(tmp_path):
    return Past(tmp_path)


def summary(past, step=Step.DAY, running=True, **filters):
    selection = Selection.parse(**filters)
    with (
        open_journal(past.data_dir) as journal,
        cores_between(journal, *journal.id_range(Selection())) as cores,
    ):
        return summarise(journal, cores, selection, step, period_edges(journal, selection, step), running)


def as_json(past, *filters):
    return json.loads(past.log("summary", "--json", *filters).stdout)


def test_only_what_the_station_threw_out_counts_as_discarded(past):
    past.verdict()
    past.verdict(code=3, shadow=True)
    past.verdict(Reason.WORN, code=4, shadow=True)
    past.verdict(Reason.NO_BUNDLE, code=4, shadow=True)
    past.verdict(withdrawn="not_alone")
    past.verdict(Reason.OLD_FILE, code=0, latency_ms=9999)
    past.verdict(Reason.CHECK_PIECE, check_piece=True)
    found = as_json(past)
    assert found["cores"] == {
        "count": 5,
        "kept": 1,
        "would_keep": 1,
        "would_discard": 1,
        "gathered": 1,
        "unjudged": 1,
        "condemned": 0,
        "discard_rate": 0.2,
        "discard_rate_before": None,
        "reasons": {"worn": 1, "not_alone": 1},
    }
    ends = [found[key] for key in ("verdicts", "approved", "bad_core", "unjudged", "no_result", "median_ms")]
    assert ends == [4, 2, 1, 1, 1, None]


def test_a_withdrawal_after_the_plc_reused_the_core_leaves_it_approved_and_says_both(past):
    past.verdict(withdrawn="not_alone", closed_as=ClosedAs.DISCARDED)
    row = past.verdict(withdrawn="not_alone", closed_as=ClosedAs.REUSED)
    assert summary(past).whole.tally.by_fate == {"kept": 1, "unjudged": 1}
    assert row.headline == "Approved"
    assert "withdrawn, but the PLC had already reused the core" in row.gist
    assert [each["id"] for each in past.listed("--verdict", "approve", "--reason", "not_alone")] == [row.id]


def test_it_compares_with_the_week_before(past):
    for day, reason in (1, Reason.WORN), (2, Reason.APPROVED), (8, Reason.APPROVED), (14, Reason.APPROVED):
        past.verdict(reason, f"2020-06-{day:02} 12:00")
    found = summary(past, until="2020-06-14")
    assert [period.tally.cores for period in found.periods] == [1, 0, 0, 0, 0, 0, 1]
    assert found.comparison == "0.0% discarded, against 50.0% in the 7 days before."


@pytest.mark.parametrize(("last", "running"), [(EventKind.FAULT, True), (EventKind.BUNDLE, False)])
def test_after_a_fault_or_a_crash_three_days_ago_the_last_24_hours_are_out_of_service(past, last, running):
    then = local(time.time() - 3 * 86_400)
    past.event(EventKind.START, then)
    past.verdict(when=then)
    past.event(last, then, "plc_link_lost")
    whole = summary(past, Step.HOUR, running).whole
    assert (whole.tally.cores, duration(whole.out_of_service_s)) == (0, "24 h")


def test_latency_is_given_to_programs_only(past):
    past.writer.commit(
        [Inspection(time.time(), "discard", "worn", "", 1, latency_ms=n) for n in range(200, 0, -1)]
    )
    found = as_json(past)
    assert (found["median_ms"], found["p99_ms"]) == (100, 198)
    assert " ms" not in past.log("summary").stdout


def test_shadow_verdicts_stand_beside_the_plants_in_cores_and_money(past):
    past.config.write_text(past.config.read_text().replace("[capture]", "core_price = 250\n[capture]"))
    good, bad = {"code": 3}, {"reason": Reason.WORN, "code": 4}
    reused, discarded = {"closed_as": ClosedAs.REUSED}, {"closed_as": ClosedAs.DISCARDED}
    cores = [
        [good | reused, good | reused],
        [good | reused, good | discarded],
        [good | discarded, good | discarded],
        [good | discarded],
        [good | reused, bad | reused],
        [bad | reused, good | discarded],
        [good, good],
    ]
    for core_id, ends in enumerate(cores, 1):
        for position, end in enumerate(ends, 1):
            past.verdict(core_id=core_id, position=position, shadow=True, **end)
    found = as_json(past)["savings"]
    keys = (
        "both_kept",
        "would_have_kept",
        "would_have_stopped",
        "both_discarded",
        "not_compared",
        "kept_on_one_end",
    )
    assert ([found[key] for key in keys], found["net_value"]) == ([1, 3, 1, 1, 1, 1], 500)
    assert "kept 3 cores (750 SEK) that the plant discarded, and stopped 1 core" in past.log("summary").stdout


def test_time_out_of_service_counts_overlapping_causes_once(past):
    for clock, kind, reason in [
        ("08:00", EventKind.START, None),
        ("08:50", EventKind.FAULT, "plc_link_lost"),
        ("08:55", EventKind.SETTLING, "plc_link_lost"),
        ("09:05", EventKind.FAULT_CLEARED, "plc_link_lost"),
        ("09:05", EventKind.UNANSWERED, None),
        ("09:06", EventKind.SETTLED, None),
        ("10:00", EventKind.FAULT, "no_inbox"),
        ("10:10", EventKind.STOP, None),
        ("10:30", EventKind.START, None),
    ]:
        past.event(kind, f"2020-06-01 {clock}", reason)
    past.verdict(when="2020-06-01 11:40")
    past.event(EventKind.START, "2020-06-01 11:45")  # after a crash
    found = summary(past, Step.HOUR, since="2020-06-01 08:00", until="2020-06-01 11:59")
    assert [period.out_of_service_s / 60 for period in found.periods] == [10, 6, 30, 5]
    assert [period.faults.number for period in found.periods] == [1, 0, 1, 0]
    assert found.unanswered.number == 1
    assert {key: count.number for key, count in found.faults.items()} == {"plc_link_lost": 1, "no_inbox": 1}
    assert summary(past, since="2020-06-01 09:00", until="2020-06-01 09:59").whole.out_of_service_s == 360


def test_a_station_with_no_bundle_is_out_of_service_unless_it_gathers(past):
    for hour, verdict in ("08", 2), ("09", None), ("10", 4):
        past.event(EventKind.START, f"2020-06-01 {hour}:00")
        past.event(EventKind.FAULT, f"2020-06-01 {hour}:00", "no_bundle")
        if verdict:
            past.verdict(Reason.NO_BUNDLE, f"2020-06-01 {hour}:30", code=verdict)
    found = summary(past, Step.HOUR, since="2020-06-01 08:00", until="2020-06-01 10:59")
    assert [period.out_of_service_s / 60 for period in found.periods] == [60, 60, 0]
    assert [period.faults.number for period in found.periods] == [1, 1, 0]
    with open_journal(past.data_dir) as journal:
        assert (
            len(journal.events(found.faults["no_bundle"].selection)) == found.faults["no_bundle"].number == 2
        )


def test_the_day_on_which_summer_time_ends_has_25_hours(past, in_sweden):
    midnight = at("2026-10-25")
    past.writer.commit([Inspection(midnight + 3600 * hour, "discard", "worn", "", 1) for hour in range(26)])
    days = summary(past, since="2026-10-25", until="2026-10-26").periods
    hours = summary(past, Step.HOUR, since="2026-10-25", until="2026-10-25").periods
    assert [day.tally.cores for day in days] == [25, 1]
    assert [hour.tally.cores for hour in hours] == [1] * 25
    assert len({Step.HOUR.name_of(hour.start) for hour in hours}) == 25


def test_a_record_from_a_reset_clock_does_not_stretch_the_usual_summary(past):
    past.verdict(when="1980-01-01 00:00")
    past.verdict()
    assert summary(past).whole.tally.cores == 1
    with pytest.raises(UserError, match="10,000 hours"):
        summary(past, Step.HOUR, since="1975-01-01")
