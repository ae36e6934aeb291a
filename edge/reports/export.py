"""The journal as tables for a spreadsheet: a row for each scan and event, or one for each core."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from edge.history.cores import Core
from edge.history.fates import Fate
from edge.history.reader import Journal, open_journal
from edge.history.rows import OUTCOMES, PLC_DID, EventRow, InspectionRow, Row
from edge.history.selection import Selection
from edge.history.stretches import map_cores, map_timeline
from edge.labels.label import Label
from edge.reports.readings import MAIN_WEAR
from edge.station.times import local
from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from models.forks import Mapper
from models.measuring.table import MEASURES, VERSION
from models.spreadsheet import Cell, csv_line, csv_lines

_COLUMNS = (
    *("id", "time", "station", "event", "outcome", "verdict", "reason", "detail", "shadow", "withdrawn"),
    *("score", "threshold", "core_id", "position", "recipe", "plc_did", "label", "label_core", "note"),
    *("bundle", "latency_ms", "file", "sha256", "fate", "first_verdict", "first_reason"),
    *("breach_measure", "breach_value", "breach_limit", "measures_version"),
)
_CORE_COLUMNS = ("id", "time", "station", "core_id", "recipe", "fate", "reason", "detail", "plc_did", "ends")
_IN_A_NUMBER = b"-.0123456789"
# A bundle's scans have the same measures, so its last scored scan names them all.
_EARLIER_MEASURES = f"""
SELECT DISTINCT key FROM inspections, json_each(iif(json_valid(measures), measures, '{{{{}}}}'))
WHERE inspections.id IN (
    SELECT max(id) FROM inspections
    WHERE measures_version != {VERSION} AND score NOTNULL AND {{}} GROUP BY bundle
)"""


class Lines(NamedTuple):
    """A piece of a CSV file."""

    data: bytes
    rows: int  # below the heading


def journal_csv(
    data_dir: Path,
    station: str,
    selection: Selection,
    labels: Mapping[str, Label],
    decimal_comma: bool,
    mapper: Mapper = map,
) -> Iterator[Lines]:
    """Inspections and events in one timeline, with each scan's label and measures."""
    with open_journal(data_dir) as journal:
        measures = _measure_names(journal, selection)
    columns = [*_COLUMNS, *measures]
    usual_form = json.dumps(dict.fromkeys(measures, 0)).encode().translate(None, _IN_A_NUMBER)

    def line(row: Row) -> bytes:
        if isinstance(row, EventRow):
            return csv_line(_event_cells(row, station, columns), decimal_comma)
        cells = _inspection_cells(row, station, labels.get(row.pixels or ""))
        if numbers := _stored_numbers(row, usual_form):
            return csv_line(cells, decimal_comma, numbers)
        return csv_line([*cells, *map(row.measures.get, measures)], decimal_comma)

    body = map_timeline(lambda rows: _joined(map(line, rows)), data_dir, selection, mapper)
    return _under_heading(columns, body, decimal_comma)


def cores_csv(
    data_dir: Path, station: str, selection: Selection, decimal_comma: bool, mapper: Mapper = map
) -> Iterator[Lines]:
    def lines(cores: Iterable[Core]) -> Lines:
        return _joined(csv_line(_core_cells(core, station), decimal_comma) for core in cores)

    columns = [*_CORE_COLUMNS, "turns", "inspections", *MAIN_WEAR]
    return _under_heading(columns, map_cores(lines, data_dir, selection, mapper), decimal_comma)


def save_csv(path: Path, pieces: Iterable[Lines]) -> int:
    """The number of rows below the heading."""
    if path.suffix.lower() != ".csv":
        raise UserError(f"{path} does not end in .csv. Name a CSV file; for a data set, use --dataset.")
    rows = 0

    def counted() -> Iterator[bytes]:
        nonlocal rows
        for piece in pieces:
            rows += piece.rows
            yield piece.data

    write_atomically(path, counted())
    return rows


def _joined(lines: Iterable[bytes]) -> Lines:
    found = list(lines)
    return Lines(b"".join(found), len(found))


def _under_heading(columns: Sequence[str], body: Iterable[Lines], decimal_comma: bool) -> Iterator[Lines]:
    """The heading waits for the first rows, so that a journal that cannot be read gives no output."""
    pieces = iter(body)
    first = list(islice(pieces, 1))
    yield Lines(b"".join(csv_lines(columns, [], decimal_comma)), 0)
    yield from chain(first, pieces)


def _measure_names(journal: Journal, selection: Selection) -> list[str]:
    oldest = journal.rows(
        "SELECT measures_version FROM inspections WHERE measures_version ORDER BY id LIMIT 1"
    )
    if oldest in ([], [(VERSION,)]):
        return list(MEASURES)
    where, values = selection.where()
    earlier = [name for (name,) in journal.rows(_EARLIER_MEASURES.format(where), values)]
    return list(dict.fromkeys([*MEASURES, *earlier]))


def _stored_numbers(row: InspectionRow, usual_form: bytes) -> bytes | None:
    """The measures as the journal spells them, if it has a number for each column, in the columns' order.

    Parsing them and printing them again would take a third of an export's time.
    """
    stored = str(row.measures_json).encode()
    if stored.translate(None, _IN_A_NUMBER) != usual_form:
        return None
    return b"".join(stored[:-1].split()[1::2])  # {"depth_mm": 0.6, "length_mm": 16.4} gives 0.6,16.4


def _event_cells(event: EventRow, station: str, columns: Sequence[str]) -> list[Cell]:
    cells = {"time": local(event.at), "station": station, "event": event.kind, "reason": event.reason}
    return list(map((cells | {"detail": event.detail}).get, columns))


def _inspection_cells(row: InspectionRow, station: str, label: Label | None) -> list[Cell]:
    """`verdict`, `reason` and `detail` say what came of it: an approval that was withdrawn is a discard."""
    breach = row.breach or {}
    stood = not (row.withdrawn and row.fate is Fate.UNJUDGED)
    return [
        *(row.id, local(row.at), station, None, OUTCOMES[row.fate_name]),
        *((row.verdict, row.reason) if stood else ("discard", row.withdrawn)),
        *(row.why, "yes" if row.shadow else "no", row.withdrawn, row.score, row.threshold),
        *(row.core_id, row.position, row.recipe, PLC_DID.get(row.closed_as)),
        *((label.word, label.core, label.note) if label else (None, None, None)),
        *(row.bundle, row.latency_ms, row.file, row.sha256, row.fate_name, row.verdict, row.reason),
        *(breach.get("measure"), breach.get("value"), breach.get("limit"), row.measures_version),
    ]


def _core_cells(core: Core, station: str) -> list[Cell]:
    """Its wear is that of its worse end."""
    measured = [turn.measures for turn in core.turns if turn.measures_version == VERSION and turn.attributed]
    return [
        *(core.id, local(core.at), station, core.core_id, core.recipe, core.fate.value, core.cause, core.why),
        *(core.plc_did, core.ends, len(core.turns), " ".join([str(turn.id) for turn in core.turns])),
        *[max([each[name] for each in measured if name in each], default=None) for name in MAIN_WEAR],
    ]
