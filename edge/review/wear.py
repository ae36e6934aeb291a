"""Wear against its limits, over time and as a distribution."""

import statistics
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from edge.history.cores import CoreTable
from edge.history.fates import Fate
from edge.history.reader import Journal
from edge.history.rows import InspectionRow
from edge.history.selection import Selection
from edge.reports.facts import measure_words
from edge.reports.readings import MAIN_WEAR, Reading, Readings, readings, thinned
from edge.review.charts import Axis, Chart, TimeAxis
from models.bundle.manifest import Manifest
from models.measuring.table import MEASURES, VERSION, amount

_BINS_PER_TICK = 10
_MOST_RECIPES = 8  # the commonest. A rarer one is shown when it is chosen by itself


@dataclass(frozen=True)
class RecipeWear:
    """Each recipe has limits of its own, so recipes never share a chart."""

    recipe: int
    readings: Readings
    charts: list[Chart]


def main_wear(scan: InspectionRow) -> dict[str, float]:
    """Empty if the scan was not judged, or was measured by an earlier version."""
    if scan.remedy or scan.measures_version != VERSION:
        return {}
    return {name: scan.measures[name] for name in MAIN_WEAR if name in scan.measures}


def wear_by_recipe(
    journal: Journal,
    cores: CoreTable,
    selection: Selection,
    axis: TimeAxis,
    manifests: Mapping[int, Manifest],
) -> list[RecipeWear]:
    sections = []
    for recipe in sorted(list(cores.count_by("recipe", selection))[:_MOST_RECIPES]):
        manifest = manifests.get(recipe)
        written = manifest.written_limits_mm() if manifest else {}
        names = list(dict.fromkeys([*MAIN_WEAR, *written]))
        found, charts = readings(journal, cores, replace(selection, recipe=recipe), names), []
        for name in names:
            # A capture that failed measures its own fault, and not the core.
            if ends := [end for end in found.ends if name in end.values and end.fate is not Fate.UNJUDGED]:
                limits = _limits(name, manifest) if manifest else {}
                charts += _wear_charts(name, ends, limits, axis)
        sections.append(RecipeWear(recipe, found, charts))
    return sections


def _limits(name: str, manifest: Manifest) -> dict[str, tuple[str, float]]:
    """By CSS class: its words and its value."""
    limits = {
        "limit": ("Approves up to", manifest.limits_in_force().get(name)),
        "written": ("Written limit", manifest.written_limits_mm().get(name)),
    }
    return {
        kind: (f"{words} {amount(name, at)}", at) for kind, (words, at) in limits.items() if at is not None
    }


def _wear_charts(
    name: str, ends: list[Reading], limits: dict[str, tuple[str, float]], axis: TimeAxis
) -> list[Chart]:
    values = sorted(end.values[name] for end in ends)
    # One wild reading must not flatten the rest. It is drawn at the edge.
    scale = Axis.holding(
        [0, values[round(0.99 * (len(values) - 1))], *(1.1 * at for _, at in limits.values())]
    )
    if MEASURES[name].unit == "%":
        scale = replace(scale, ticks={share: f"{round(100 * share, 4):g}" for share in scale.ticks})
    over_time, distribution = _over_time(name, ends, axis, scale), _distribution(name, values, scale)
    for kind, (words, at) in limits.items():
        over_time.add_level(kind, at)
        distribution.add_upright(kind, at)
        over_time.legend[kind] = words
    return [over_time, distribution]


def _over_time(name: str, ends: list[Reading], axis: TimeAxis, scale: Axis) -> Chart:
    chart, by_period = Chart(f"{measure_words(name)}, {MEASURES[name].unit}", axis, scale), defaultdict(list)
    for end in thinned(ends):
        chart.add_dot(
            end.fate, end.at, end.values[name], amount(name, end.values[name]), f"/inspections/{end.id}"
        )
    for end in ends:
        by_period[bisect_right(axis.edges, end.at)].append(end)
    chart.add_curve(
        "median",
        (
            (
                statistics.fmean(end.at for end in period),
                statistics.median(end.values[name] for end in period),
            )
            for _, period in sorted(by_period.items())
        ),
    )
    chart.legend["median"] = "Median"
    return chart


def _distribution(name: str, values: list[float], scale: Axis) -> Chart:
    bins = _BINS_PER_TICK * (len(scale.ticks) - 1)
    width = scale.high / bins
    counts = Counter(min(int(value / width), bins - 1) for value in values)
    shares = {index: 100 * count / len(values) for index, count in counts.items()}
    median, high = (amount(name, values[round(share * (len(values) - 1))]) for share in (0.5, 0.95))
    note = f"Half of the ends are within {median}, and 95% within {high}."
    chart = Chart(
        f"Ends by {measure_words(name).lower()}, {MEASURES[name].unit}",
        scale,
        Axis.holding([0, *shares.values()], "%"),
        note,
    )
    for index, share in shares.items():
        span = index * width, (index + 1) * width
        chart.add_bar("plain", span, 0, share, f"From {amount(name, span[0])}: {share:.1f}%")
    return chart
