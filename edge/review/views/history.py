"""History, by core and by scan, and the download of just what each lists."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from itertools import chain

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from edge.history.fates import PLC_REFUSED, Fate
from edge.history.reader import END
from edge.history.rows import InspectionRow, Place
from edge.history.selection import Selection, parse_place, place_text
from edge.labels.store import readable_labels
from edge.reports.export import Lines, cores_csv, journal_csv
from edge.review.rendering import filters_of, render, station_of
from firmware_bridge.errors import UserError
from firmware_bridge.reasons import Reason

_PAGE = 50
_VERDICTS = {"scrapped": "Discarded, or not judged", "discard": "Any but approved"} | {
    fate: fate.words for fate in Fate
}
_REASONS = [*(reason.key for reason in Reason), PLC_REFUSED]


def cores(request: Request) -> Response:
    def page(selection: Selection, before: Place) -> dict[str, object]:
        with station_of(request).cores(selection) as (journal, table, closed):
            found, total = table.latest(journal, closed, _PAGE + 1, before[0]), table.count(closed)
        older = (found[_PAGE - 1].id, 0) if len(found) > _PAGE else None
        scans = [turn for core in found for turn in core.turns]
        return _listed(request, closed, older, scans) | {"items": found[:_PAGE], "total": total}

    return _history(request, "cores", page)


def scans(request: Request) -> Response:
    def page(selection: Selection, before: Place) -> dict[str, object]:
        with station_of(request).journal() as journal:
            closed = replace(selection, upto=selection.upto or journal.last_place())
            found = journal.latest_timeline(closed, _PAGE + 1, before)
        older = found[_PAGE - 1].place if len(found) > _PAGE else None
        inspections = [row for row in found if isinstance(row, InspectionRow)]
        return _listed(request, closed, older, inspections) | {"items": found[:_PAGE]}

    return _history(request, "scans", page)


def download_cores(request: Request) -> Response:
    station, selection = station_of(request), Selection.parse(**filters_of(request))
    decimal_comma = "decimal_comma" in request.query_params
    return _download(
        f"{station.name}-cores", cores_csv(station.data_dir, station.name, selection, decimal_comma)
    )


def download_scans(request: Request) -> Response:
    station, selection = station_of(request), Selection.parse(**filters_of(request))
    labels, _ = readable_labels(station.labels)  # History names the damage
    decimal_comma = "decimal_comma" in request.query_params
    return _download(
        station.name, journal_csv(station.data_dir, station.name, selection, labels, decimal_comma)
    )


def _history(request: Request, unit: str, page: Callable[[Selection, Place], dict[str, object]]) -> Response:
    asked = filters_of(request)
    before = parse_place(request.query_params.get("before", ""))
    form = {"unit": unit, "asked": asked, "verdicts": _VERDICTS, "reasons": _REASONS, "paged": bool(before)}
    try:
        selection = Selection.parse(**asked)
    except UserError as error:
        return render(request, "history", 400, **form, error=str(error), selection=None, warnings=[])
    return render(request, "history", **form, error="", **page(selection, before or END))


def _listed(
    request: Request, selection: Selection, older: Place | None, scans: list[InspectionRow]
) -> dict[str, object]:
    station = station_of(request)
    labels, damage = readable_labels(station.labels, *scans)
    return {
        "selection": selection,
        "older": older and place_text(older),
        "labels": labels,
        "warnings": [*station.losses(), *damage],
    }


def _download(name: str, pieces: Iterator[Lines]) -> Response:
    first = next(pieces)  # an error must come before the download begins
    chunks = (piece.data for piece in chain([first], pieces))
    file = re.sub(r"[^\w-]+", "-", f"coregate-{name}-{date.today()}", flags=re.ASCII)
    headers = {"Content-Disposition": f'attachment; filename="{file}.csv"'}
    return StreamingResponse(chunks, media_type="text/csv", headers=headers)
