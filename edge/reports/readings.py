"""Measures of the scanned ends, for charts of wear and of the rig."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edge.history.cores import CoreTable
from edge.history.fates import FATE_SQL, PRODUCTION, Fate
from edge.history.reader import NOT_BY_TIME, Journal
from edge.history.selection import Selection
from models.measuring.table import VERSION

MAIN_WEAR = "depth_mm", "length_mm"  # shown whatever the bundle has limits on
MOST_CORES = 1000
_MOST_DOTS = 500
_MOST_CHECKS = 400


@dataclass(frozen=True)
class Reading:
    id: int
    at: float
    fate: Fate
    position: int
    values: dict[str, float]


@dataclass(frozen=True)
class Readings:
    """Only of today's version of the measures: an earlier depth is not the same quantity."""

    ends: list[Reading]
    sampled: bool
    has_earlier_version: bool


def readings(journal: Journal, cores: CoreTable, selection: Selection, names: Sequence[str]) -> Readings:
    """Of the selection's cores, or of an even sample of them."""
    spans = cores.spans(selection, MOST_CORES)
    ids = [number for first, last in spans for number in range(first, last + 1)]
    where, values = Selection(fates=PRODUCTION).where()
    clauses = f"id IN (SELECT value FROM json_each(?)) AND {where}"
    found = _read(journal, names, clauses, [json.dumps(ids), *values])
    return Readings(
        [reading for version, reading in found if version == VERSION],
        sampled=len(spans) < cores.count(selection),
        has_earlier_version=any(version != VERSION for version, _ in found),
    )


def check_piece_readings(
    journal: Journal, period: Selection, core_id: int, names: Sequence[str]
) -> list[Reading]:
    where, values = replace(period, core=core_id, reason="check_piece").where(NOT_BY_TIME)
    clauses = f"{where} AND measures_version = {VERSION} ORDER BY id DESC LIMIT {_MOST_CHECKS}"
    return [reading for _, reading in reversed(_read(journal, names, clauses, values))]


def thinned(ends: list[Reading]) -> list[Reading]:
    """No more than a chart can show. An odd step takes from both ends of the cores."""
    return ends[:: math.ceil(len(ends) / _MOST_DOTS) | 1]


def _read(
    journal: Journal, names: Sequence[str], clauses: str, values: list[object]
) -> list[tuple[int, Reading]]:
    columns = ", ".join(["json_extract(measures, ?)"] * len(names))
    query = f"""
        SELECT measures_version, id, at, {FATE_SQL}, ifnull(position, 0), {columns}
        FROM inspections WHERE measures_version NOTNULL AND json_valid(measures) AND {clauses}"""
    return [
        (version, Reading(number, at, Fate(fate), position, _known(names, measured)))
        for version, number, at, fate, position, *measured in journal.rows(
            query, [*(f"$.{name}" for name in names), *values]
        )
    ]


def _known(names: Sequence[str], values: Sequence[float | None]) -> dict[str, float]:
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}
