"""Chooses among the inspections whose scans the archive still has."""

import json

from edge.archive.store import Archive
from edge.history.fates import PRODUCTION
from edge.history.reader import NOT_BY_TIME, Journal
from edge.history.rows import InspectionRow
from edge.history.selection import Selection
from firmware_bridge.errors import UserError

# A number that comes again after longer is a core that has been in a chuck since, or another core.
_LONGEST_VISIT_S = 12 * 3600


def archived_rows(journal: Journal, archive: Archive, selection: Selection) -> list[InspectionRow]:
    """Oldest first. The archive is far smaller than the journal, so the search starts from it."""
    where, values = selection.where(NOT_BY_TIME)
    listed = json.dumps([path.stem for path in archive.folder.glob("*/*.png")])
    clauses = f"sha256 IN (SELECT value FROM json_each(?)) AND {where} ORDER BY id"
    return journal.inspections_where(clauses, [listed, *values])


def shows_its_core(row: InspectionRow) -> bool:
    """A whole scan of production, which is surely of the core that the PLC announced."""
    return bool(row.pixels and row.sha256) and row.fate in PRODUCTION and row.attributed


def last_visit(rows: list[InspectionRow]) -> list[InspectionRow]:
    """Of the rows of one core, those from its latest visit to the station."""
    return [row for row in rows if abs(rows[-1].at - row.at) < _LONGEST_VISIT_S]


def choose_recipe(asked: int | None, present: set[int]) -> int:
    """A bundle serves one kind of core, so a data set or a replay takes one recipe."""
    if asked is not None:
        return asked
    if len(present) > 1 and 0 not in present:
        raise UserError(f"The scans are of recipes {', '.join(map(str, sorted(present)))}. Give --recipe.")
    return min(present, default=0)
