"""The journal as tables for a spreadsheet: a row for each scan and event, or one for each core."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from edge.history.cores import Core, every_core
from edge.history.fates import Fate
from edge.history.reader import Journal, open_journal
from edge.history.rows import OUTCOMES, PLC_DID, EventRow, InspectionRow
from edge.history.selection import Selection
from edge.labels.label import Label
from edge.reports.readings import MAIN_WEAR
from edge.station.times import local
from firmware_bridge.errors import UserError
from firmware_bridge.files import write_atomically
from models.measuring.table import MEASURES, VERSION
from models.spreadsheet import Cell, csv_lines

_COLUMNS = (
    *("id", "time", "station", "event", "outcome", "verdict", "reason", "detail", "shadow", "withdrawn"),
    *("score", "threshold", "core_id", "position", "recipe", "plc_did", "label", "label_core", "note"),
    *("bundle", "latency_ms", "file", "sha256", "fate", "first_verdict", "first_reason"),
    *("breach_measure", "breach_value", "breach_limit", "measures_version"),
)
_CORE_COLUMNS = ("id", "time", "station", "core_id", "recipe", "fate", "reason", "detail", "plc_did", "ends")
# A bundle's scans have the same measures, so its last scored scan names them all.
_EARLIER_MEASURES = f"""
SELECT DISTINCT key FROM inspections, json_each(iif(json_valid(measures), measures, '{{{{}}}}'))
WHERE inspections.id IN (
    SELECT max(id) FROM inspections
    WHERE measures_version != {VERSION} AND score NOTNULL AND {{}} GROUP BY bundle
)"""


def journal_csv(
    data_dir: Path, station: str, selection: Selection, labels: Mapping[str, Label], decimal_comma: bool
) -> Iterator[bytes]:
    """Inspections and events in one timeline, with each scan's label and measures."""
    with open_journal(data_dir) as journal:
        measures = _measure_names(journal, selection)
        columns = [*_COLUMNS, *measures]
        rows = (
            _event_cells(row, station, columns)
            if isinstance(row, EventRow)
            else _inspection_cells(row, station, labels.get(row.pixels or ""), measures)
            for row in journal.timeline(selection)
        )
        yield from csv_lines(columns, rows, decimal_comma)


def cores_csv(data_dir: Path, station: str, selection: Selection, decimal_comma: bool) -> Iterator[bytes]:
    with open_journal(data_dir) as journal:
        rows = (_core_cells(core, station) for core in every_core(journal, selection))
        yield from csv_lines([*_CORE_COLUMNS, "turns", "inspections", *MAIN_WEAR], rows, decimal_comma)


def save_csv(path: Path, lines: Iterable[bytes]) -> int:
    """The number of rows below the heading."""
    if path.suffix.lower() != ".csv":
        raise UserError(f"{path} does not end in .csv. Name a CSV file; for a data set, use --dataset.")
    written = count()
    write_atomically(path, (line for line, _ in zip(lines, written, strict=False)))
    return next(written) - 2  # the byte order mark comes as a line of its own


def _measure_names(journal: Journal, selection: Selection) -> list[str]:
    oldest = journal.rows(
        "SELECT measures_version FROM inspections WHERE measures_version ORDER BY id LIMIT 1"
    )
    if oldest in ([], [(VERSION,)]):
        return list(MEASURES)
    where, values = selection.where()
    earlier = [name for (name,) in journal.rows(_EARLIER_MEASURES.format(where), values)]
    return list(dict.fromkeys([*MEASURES, *earlier]))


def _event_cells(event: EventRow, station: str, columns: Sequence[str]) -> list[Cell]:
    cells = {"time": local(event.at), "station": station, "event": event.kind, "reason": event.reason}
    return list(map((cells | {"detail": event.detail}).get, columns))


def _inspection_cells(row: InspectionRow, station: str, label: Label | None, names: list[str]) -> list[Cell]:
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
        *map(row.measures.get, names),
    ]


def _core_cells(core: Core, station: str) -> list[Cell]:
    """Its wear is that of its worse end."""
    measured = [turn.measures for turn in core.turns if turn.measures_version == VERSION and turn.attributed]
    return [
        *(core.id, local(core.at), station, core.core_id, core.recipe, core.fate.value, core.cause, core.why),
        *(core.plc_did, core.ends, len(core.turns), " ".join(str(turn.id) for turn in core.turns)),
        *(max((each[name] for each in measured if name in each), default=None) for name in MAIN_WEAR),
    ]
