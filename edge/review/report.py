"""One printable report on a period. The page shows it, and `log report` writes it as a file."""

import time
from importlib.resources import files

from markupsafe import Markup

from edge.history.selection import Selection
from edge.reports.outages import daemon_runs
from edge.reports.periods import period_edges
from edge.reports.savings import savings
from edge.reports.steps import Step
from edge.reports.summary import summarise
from edge.review.charts import TimeAxis
from edge.review.control_chart import check_piece_charts
from edge.review.rendering import fill
from edge.review.station import Station
from edge.review.trends import cores_chart
from edge.review.wear import wear_by_recipe
from edge.station.settings import Settings

REPORT_MARK = "coregate report"
_DAY_S = 86_400


def report_values(station: Station, selection: Selection) -> dict[str, object]:
    now, running = time.time(), daemon_runs(station.data_dir)
    step = _step_for(selection, now)
    with station.cores(selection) as (journal, cores, closed):
        axis = TimeAxis(period_edges(journal, closed, step), step)
        summary = summarise(journal, cores, closed, step, axis.edges, running)
        tally = summary.whole.tally
        checks, troubles = check_piece_charts(journal, station.settings, axis)
        return {
            "summary": summary,
            "savings": savings(cores, tally, station.settings.station),
            "chart": cores_chart(summary, axis),
            "sections": wear_by_recipe(journal, cores, tally.selection, axis, station.manifests()),
            "checks": checks,
            "warnings": [*station.losses(), *troubles],
            "made_at": now,
        }


def _step_for(selection: Selection, now: float) -> Step:
    """A period with no start goes by days, and so gets the seven before its end."""
    if selection.since is None:
        return Step.DAY
    length_s = min(selection.until or now, now) - selection.since
    return Step.HOUR if length_s < 1.5 * _DAY_S else Step.DAY if length_s < 45 * _DAY_S else Step.WEEK


def report_file(settings: Settings, selection: Selection) -> str:
    """It holds its own style, and no link, so it can be sent."""
    sheets = (
        files("edge.review") / "static" / f"{name}.css" for name in ("base", "parts", "charts", "report")
    )
    style = Markup("\n".join(sheet.read_text() for sheet in sheets))
    values = report_values(Station(settings), selection)
    return fill(
        "report_file", **values, station=settings.station.name, style=style, mark=REPORT_MARK, linked=False
    )
