"""The views that count and chart a period: Trends, Wear and the report."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from starlette.requests import Request
from starlette.responses import Response

from edge.history.selection import Selection
from edge.reports.outages import daemon_runs
from edge.reports.periods import period_edges
from edge.reports.steps import Step
from edge.reports.summary import summarise
from edge.review.charts import TimeAxis
from edge.review.control_chart import check_piece_charts
from edge.review.rendering import filters_of, render, station_of
from edge.review.report import report_values
from edge.review.trends import cores_chart, rate_charts, rig_charts
from edge.review.wear import wear_by_recipe
from firmware_bridge.errors import UserError


@dataclass(frozen=True)
class Span:
    key: str  # in the address
    name: str
    step: Step
    periods: int


_DAY = Span("day", "24 hours", Step.HOUR, 24)
_WEEK = Span("week", "7 days", Step.DAY, 7)
_MONTH = Span("month", "30 days", Step.DAY, 30)
_YEAR = Span("year", "A year", Step.WEEK, 52)
_SPANS = _DAY, _WEEK, _MONTH, _YEAR


def trends(request: Request) -> Response:
    station, span = station_of(request), _span(request, _WEEK)
    running, manifests = daemon_runs(station.data_dir), station.manifests()
    with station.cores(_recipe_filter(request)) as (journal, cores, selection):
        edges = period_edges(journal, selection, span.step, span.periods)
        summary = summarise(journal, cores, selection, span.step, edges, running)
        axis = TimeAxis(edges, span.step)
        recipes = sorted(cores.count_by("recipe", summary.whole.tally.selection.period))
        shown = recipes if selection.recipe is None else [selection.recipe]
        manifest = manifests.get(shown[0]) if len(shown) == 1 else None
        rig = rig_charts(journal, cores, summary.whole.tally.selection, axis, manifest)
    return render(
        request,
        "trends",
        summary=summary,
        charts=[cores_chart(summary, axis), *rate_charts(summary, axis), *rig],
        span=span,
        spans=_SPANS,
        recipes=recipes,
    )


def wear(request: Request) -> Response:
    station, span = station_of(request), _span(request, _MONTH)
    with station.cores(_recipe_filter(request)) as (journal, cores, selection):
        axis = TimeAxis(period_edges(journal, selection, span.step, span.periods), span.step)
        selection = replace(selection, since=axis.edges[0], until=axis.edges[-1])
        recipes = sorted(cores.count_by("recipe", selection.period))
        sections = wear_by_recipe(journal, cores, selection, axis, station.manifests())
        checks, troubles = check_piece_charts(journal, station.settings, axis)
    return render(
        request,
        "wear",
        selection=selection,
        sections=sections,
        checks=checks,
        warnings=[*station.status().warnings, *troubles],
        span=span,
        spans=_SPANS,
        recipes=recipes,
    )


def report(request: Request) -> Response:
    station, periods = station_of(request), _usual_periods(date.today())
    asked = {name: text for name, text in filters_of(request).items() if name in ("since", "until", "recipe")}
    asked = asked if asked.keys() & {"since", "until"} else asked | periods["This week"]
    form = {"asked": asked, "periods": periods}
    try:
        selection = Selection.parse(**asked)
        return render(
            request, "report", **form, error="", selection=selection, **report_values(station, selection)
        )
    except UserError as error:
        return render(request, "report", 400, **form, error=str(error), selection=None)


def _usual_periods(today: date) -> dict[str, dict[str, str]]:
    day = timedelta(days=1)
    monday, first = today - today.weekday() * day, today.replace(day=1)
    return {
        "Last 8 hours": {"since": "8h"},
        "Yesterday": {"since": "yesterday", "until": "yesterday"},
        "This week": {"since": str(monday)},
        "Last week": {"since": str(monday - 7 * day), "until": str(monday - day)},
        "This month": {"since": str(first)},
        "Last month": {"since": str((first - day).replace(day=1)), "until": str(first - day)},
    }


def _span(request: Request, usual: Span) -> Span:
    return next((span for span in _SPANS if span.key == request.query_params.get("span")), usual)


def _recipe_filter(request: Request) -> Selection:
    return Selection.parse(recipe=request.query_params.get("recipe", ""))
