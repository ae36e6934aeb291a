"""One scan: its picture, its measures and its label form."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from edge.archive.pictures import picture_of
from edge.archive.store import DamagedScan
from edge.history.cores import core_of
from edge.history.rows import InspectionRow
from edge.labels.cores import conflicts
from edge.labels.label import MAX_NOTE, parse_good, revision
from edge.labels.labelling import Opinion
from edge.labels.store import readable_labels
from edge.review.rendering import render, station_of
from edge.review.station import Station
from firmware_bridge.errors import UserError

_PICTURES_KEPT = 64
_FORM_FIELDS = "label", "core", "note", "pixels", "seen"


def inspection(request: Request, typed: Mapping[str, str] | None = None, error: str = "") -> Response:
    """A label that was refused comes back as what was `typed`, with its `error`."""
    station = station_of(request)
    row = _row(station, request.path_params["number"])
    with station.journal() as journal:
        core, is_last = core_of(journal, row), row.id >= journal.last_place()[0]
    labels, damage = readable_labels(station.labels)
    label = labels.get(row.pixels or "")
    stored = (
        {"core": label.core, "note": label.note} if label else {"core": row.sure_core_id or "", "note": ""}
    )
    done = {} if damage else just_labelled(request)
    return render(
        request,
        "inspection",
        400 if error else 200,
        row=row,
        core=core,
        why_no_picture=_why_no_picture(station, row),
        label=label,
        labels=labels,
        conflicts=conflicts(labels.values(), [label]) if label else [],
        form=typed or stored,
        seen=revision(label),
        error=error,
        label_damage=damage,
        max_note=MAX_NOTE,
        is_last=is_last,
        queue_place=queue_place(request),
        done=done,
        progress=[] if damage else [each for each in station.progress() if each.recipe == row.recipe],
    )


async def give_label(request: Request) -> Response:
    async with request.form(max_files=0) as form:
        typed = {name: str(form.get(name, "")) for name in _FORM_FIELDS}
    return await run_in_threadpool(_give_label, request, typed)


def picture(request: Request) -> Response:
    with station_of(request).journal() as journal:
        found = journal.inspections_where("sha256 = ? ORDER BY id LIMIT 1", [request.path_params["sha256"]])
    if not found:
        raise HTTPException(404, "There is no picture: the journal has no such scan.")
    headers = {"Cache-Control": "private, max-age=86400"}
    return Response(_picture(station_of(request), found[0]), media_type="image/png", headers=headers)


def just_labelled(request: Request) -> dict[str, object]:
    """The label that was given on the page before, to be named with a way to undo it."""
    station, number = station_of(request), request.query_params.get("labelled", "")
    if not (number.isdecimal() and len(number) < 19):
        return {}
    row, labels = _row(station, int(number)), station.labels.by_scan()
    if (label := labels.get(row.pixels or "")) is None:
        return {}
    return {
        "row": row,
        "label": label,
        "seen": revision(label),
        "conflicts": conflicts(labels.values(), [label]),
    }


def queue_place(request: Request) -> int | None:
    """Counted from 0, for someone who is working through the queue of scans to label."""
    place = request.query_params.get("queue", "")
    return int(place) if place.isdecimal() and len(place) < 5 else None


def _give_label(request: Request, typed: dict[str, str]) -> Response:
    station = station_of(request)
    labeller, row = station.labeller, _row(station, request.path_params["number"])
    place = queue_place(request)
    query = {} if place is None else {"queue": place}
    try:
        if typed["pixels"] != row.pixels:
            raise UserError("The journal was replaced, and this is now another scan. Look again.")
        if typed["label"] == "undo":
            labeller.undo(row, typed["seen"])
        elif typed["label"] == "none":
            labeller.remove([row], typed["seen"])
        else:
            opinion = Opinion(row, parse_good(typed["label"]), typed["core"], typed["note"])
            labeller.give([opinion], typed["seen"])
            query["labelled"] = row.id
    except UserError as error:
        return inspection(request, None if typed["label"] == "undo" else typed, str(error))
    moves_on = place is not None and "labelled" in query
    path = "/labels/next" if moves_on else f"/inspections/{row.id}"
    return RedirectResponse(f"{path}?{urlencode(query)}".rstrip("?"), 303)


@lru_cache(_PICTURES_KEPT)
def _picture(station: Station, row: InspectionRow) -> bytes:
    return picture_of(station.archive, row.sha256, row.breach)


def _why_no_picture(station: Station, row: InspectionRow) -> str:
    if not (row.pixels and row.sha256):
        return "No whole scan came, so there is no picture."
    try:
        return "" if station.archive.read(row.sha256) else "The scan is no longer in the archive."
    except DamagedScan as damage:
        return str(damage)


def _row(station: Station, number: int) -> InspectionRow:
    with station.journal() as journal:
        found = journal.inspections_where("id = ?", [min(number, 2**62)])  # or SQLite overflows
    if not found:
        raise HTTPException(404, f"The journal has no inspection {number}.")
    return found[0]
