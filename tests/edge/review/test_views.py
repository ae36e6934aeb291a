"""The page in Chromium, on a journal that is written by hand."""

import csv
import json

import pytest
from playwright.sync_api import expect

from edge.journal.records import EventKind, Inspection
from firmware_bridge.files import write_atomically
from firmware_bridge.reasons import Reason
from tests.bundles import bad_scan
from tests.past import HOSTILE, Past, at
from tools.bench.review_page import serving

EMPTY_VIEWS = {
    "/labels": "written limit",
    "/report": "None in this period",
    "/wear": "No core was measured",
    "/trends": "No cores",
    "/history": "Nothing is",
    "/cores": "Nothing is",
    "/": "None yet",
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    past = Past(tmp_path_factory.mktemp("views"))
    past.config.write_text(past.config.read_text().replace('"Såg 1"', json.dumps(HOSTILE)))
    past.writer.commit(
        [Inspection(at("2020-06-01") + 60 * n, "discard", "no_scan", "Late", 2) for n in range(70)]
    )
    past.event(EventKind.START)
    past.verdict(
        core_id=5, score=0.9, threshold=0.7, measures={"intensity": 130, "depth_mm": 0.5}, latency_ms=20
    )
    entry = past.verdict(Reason.WORN, scan=bad_scan(), core_id=5, file=HOSTILE, detail=HOSTILE)
    past.label(entry, False, note=HOSTILE)
    with serving(past.config) as (address, _):
        yield address


def test_names_and_notes_stay_text_and_every_view_fits_a_phone(page, url):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (*EMPTY_VIEWS, "/inspections/72"):
        page.goto(url + path)
        assert page.title().endswith(HOSTILE)
        expect(page.locator("img[src=x]")).to_have_count(0)
        if path not in ("/trends", "/wear"):
            expect(page.locator("main")).to_contain_text(HOSTILE)
        assert page.locator("html").evaluate("root => root.scrollWidth") == 360
    expect(page.get_by_label("Note")).to_have_value(HOSTILE)
    assert page.locator("img.core").first.evaluate("image => image.naturalWidth") > 500


def test_history_pages_through_a_period_and_downloads_it(page, url):
    page.goto(f"{url}/history")
    page.get_by_label("From").fill("2020-06-01T00:05")
    page.get_by_label("To", exact=True).fill("2020-06-01T01:04")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr").first).to_contain_text("01:04:00")
    expect(page.get_by_label("To", exact=True)).to_have_value("2020-06-01T01:04")
    page.get_by_role("link", name="Older").click()
    expect(page.locator("tbody tr")).to_have_count(10)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [str(number) for number in range(6, 66)]


def test_a_period_that_ends_before_it_begins_gives_the_form_back(page, url):
    page.goto(f"{url}/cores")
    page.get_by_label("From").fill("2020-06-02T00:00")
    page.get_by_label("To", exact=True).fill("2020-06-01T00:00")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("alert")).to_contain_text("before it begins")
    expect(page.get_by_label("From")).to_have_value("2020-06-02T00:00")


def test_a_report_with_only_an_end_covers_the_week_before_it(page, url):
    page.goto(f"{url}/report?until=2020-06-03")
    expect(page.locator(".report-head")).to_contain_text("2020-05-28 00:00 to 2020-06-03 23:59")
    expect(page.locator(".figures strong").first).to_have_text("70")


def test_a_bar_in_the_trends_leads_to_its_cores(page, url):
    page.goto(f"{url}/trends")
    expect(page.locator(".figures")).to_contain_text("100.0%")
    page.get_by_role("group", name="Cores").locator("rect.condemned").click()
    expect(page.locator("tbody .verdict")).to_have_text(["Discarded"])


def test_an_empty_station_has_every_view_and_a_silent_server_is_not_trusted(page, tmp_path):
    past = Past(tmp_path)
    with serving(past.config) as (url, server):
        for path, words in EMPTY_VIEWS.items():
            page.goto(url + path)
            expect(page.locator("main")).to_contain_text(words)
        for file in past.data_dir.glob("journal.db*"):
            file.unlink()
        write_atomically(past.data_dir / "journal.db", b"noise" * 1000)
        expect(page.locator(".warning")).to_contain_text("journal.db cannot be read")
        expect(page.get_by_role("heading", level=1)).to_have_text(["STOPPED"])
        expect(page.get_by_text("None yet")).to_be_hidden()
        server.kill()
        expect(page.get_by_text("NO CONTACT")).to_be_visible()
        expect(page.locator("#banner")).to_be_hidden()
