"""The way to a live bundle, and the queue of scans to label."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from edge.labels.queue import Suggestion, label_queue
from edge.review.rendering import render, station_of
from edge.review.station import Station
from edge.review.views.inspections import just_labelled, queue_place

_QUEUE_SHOWN = 12
_LABELS_SHOWN = 30


def labels(request: Request) -> Response:
    station = station_of(request)
    given = list(station.labels.by_scan().values())
    return render(
        request,
        "labels",
        progress=station.progress(),
        queue=_queue(station, _QUEUE_SHOWN),
        recent=given[-_LABELS_SHOWN:][::-1],
        labelled=len(given),
        done=just_labelled(request),
        queue_place=queue_place(request),
    )


def next_in_queue(request: Request) -> Response:
    """A labelled scan leaves the queue, so the next one takes its place; skipping moves one place on."""
    place = queue_place(request) or 0
    waiting = _queue(station_of(request), place + 1)[place:]
    path = f"/inspections/{waiting[0].row.id}" if waiting else "/labels"
    return RedirectResponse(f"{path}?{request.url.include_query_params(queue=place).query}", 303)


def labelled_scan(request: Request) -> Response:
    with station_of(request).journal() as journal:
        found = journal.inspections_where("pixels = ? ORDER BY id LIMIT 1", [request.path_params["pixels"]])
    if not found:
        raise HTTPException(404, "That scan was recorded in an earlier journal. Its label still counts.")
    return RedirectResponse(f"/inspections/{found[0].id}", 303)


def _queue(station: Station, limit: int) -> list[Suggestion]:
    with station.journal() as journal:
        return label_queue(journal, station.archive, station.labels.by_scan(), limit)
