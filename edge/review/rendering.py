"""Fills the templates. Jinja escapes every value, so names and notes stay text."""

from datetime import date, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from edge.history.fates import Fate, cause_text
from edge.history.rows import InspectionRow
from edge.history.selection import Selection
from edge.reports import facts
from edge.reports.readings import MAIN_WEAR
from edge.reports.summary import Count
from edge.review.station import Station
from edge.review.wear import main_wear
from edge.station.times import duration, local
from models.measuring.table import amount


def link(count: Count) -> str:
    """To the list of just what was counted."""
    return f"/{'history' if count.selection.event else 'cores'}?{count.selection.query}"


def _when(at: float) -> str:
    """Today's times need no date."""
    return local(at).removeprefix(f"{date.today()} ")


def _time_field(at: float | None) -> str:
    return "" if at is None else datetime.fromtimestamp(at).isoformat(timespec="minutes")


def _with_code(text: str) -> Markup:
    """Remedies put commands between backquotes."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in parts)


_templates = Environment(
    loader=PackageLoader("edge.review"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    local=local,
    with_code=_with_code,
    when=_when,
    time_field=_time_field,
    duration=duration,
    percent=facts.percent,
    cause_text=cause_text,
    link=link,
    main_wear=main_wear,
    grouped="{:,}".format,
    placed="{:.2f}%".format,  # a position or a size in a chart
)
_templates.tests["inspection"] = lambda item: isinstance(item, InspectionRow)
_templates.tests["fate"] = lambda item: isinstance(item, Fate)
_templates.globals.update(facts=facts, amount=amount, Fate=Fate, MAIN_WEAR=MAIN_WEAR)


def compile_templates() -> None:
    """At start, so that the first visitor does not wait for it."""
    for name in _templates.list_templates():
        _templates.get_template(name)


def station_of(request: Request) -> Station:
    station: Station = request.app.state.station
    return station


def filters_of(request: Request) -> dict[str, str]:
    return {name: text for name in Selection.FILTERS if (text := request.query_params.get(name))}


def fill(template: str, /, **values: object) -> str:
    return _templates.get_template(f"{template}.html").render(values)


def render(request: Request, template: str, status_code: int = 200, /, **values: object) -> HTMLResponse:
    page = fill(template, **values, request=request, station=station_of(request).name, linked=True)
    return HTMLResponse(page, status_code)
