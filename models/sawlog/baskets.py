"""The logs whose yield is known: each scan matched with its row in the table of baskets."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from firmware_bridge.errors import UserError
from models.sawlog.basket_columns import ZERO_MARKS, ColumnChoice, count_in, is_total_name, product_columns
from models.sawlog.basket_list import is_list, pivoted
from models.sawlog.scans import Floats, Tell, find_scans, listed
from models.tables import Row, Table, as_number, read_table


@dataclass(frozen=True)
class KnownLogs:
    scans: tuple[Path, ...]
    products: tuple[str, ...]
    baskets: Floats  # a row for each scan, a column for each product

    def require(self, logs: int) -> None:
        if len(self.scans) < logs:
            raise UserError(
                f"This needs at least {logs} logs with baskets, and has {len(self.scans)}. Add more."
            )


def read_known_logs(folder: Path, table_path: Path, tell: Tell, choice: ColumnChoice) -> KnownLogs:
    """In the order of the scans' names, so that sorting the table changes no result."""
    scans = find_scans([folder], tell, but_not=[table_path])
    scan_keys = [{_key(scan.name), _key(scan.stem)} for scan in scans]
    table = _with_names_first(_without_group_names(read_table(table_path), scan_keys), scan_keys)
    headings = table.header.cells
    logs = _rows_by_scan(table, scans, folder, tell)
    if lacking := [scan for scan in scans if scan not in logs]:
        others = f" (nor have {len(lacking) - 1} more scans)" if lacking[1:] else ""
        raise UserError(f"{lacking[0]} has no basket in {table_path}{others}. Add its row, or move it away.")
    groups = [logs[scan] for scan in scans]
    if is_list(table, groups, choice):
        table = pivoted(table, groups, choice, tell)
    else:
        table = replace(table, rows=tuple(_only_row(table, rows) for rows in groups))
    choice.check_against(table, [*headings, *table.header.cells])
    columns = product_columns(table, choice, tell)
    baskets = np.array([_basket(table, row, columns) for row in table.rows])
    return KnownLogs(tuple(scans), tuple(table.header.cells[column] for column in columns), baskets)


def _without_group_names(table: Table, scan_keys: list[set[str]]) -> Table:
    """Names for groups of columns may stand above the header. They leave gaps, and the header does not."""
    if all(table.header.cells) or not table.rows:
        return table
    below = table.rows[0]
    all_differ = len(set(map(str.casefold, below.cells))) == len(below.cells)
    all_words = all(cell and as_number(cell) is None for cell in below.cells)
    if all_differ and all_words and not _scans_named(below.cells, scan_keys):
        return Table(table.path, below, table.rows[1:])
    return table


def _scans_named(cells: Iterable[str], scan_keys: list[set[str]]) -> int:
    """`scan_keys` has, for each scan, its name with and without the extension."""
    named = {_cell_key(cell) for cell in set(cells)}
    return sum(not named.isdisjoint(keys) for keys in scan_keys)


def _with_names_first(table: Table, scan_keys: list[set[str]]) -> Table:
    """The names are in the first of the columns that name the most scans."""

    def scans_named(column: int) -> int:
        return _scans_named((row.cells[column] for row in table.rows), scan_keys)

    if scans_named(0) == len(scan_keys):
        return table
    at = max(range(len(table.header.cells)), key=scans_named)
    if scans_named(at) < len(scan_keys) / 2:  # counts can look like a few scans' names
        return table
    header, *rows = (
        Row(row.line, (row.cells[at], *row.cells[:at], *row.cells[at + 1 :]))
        for row in (table.header, *table.rows)
    )
    return Table(table.path, header, tuple(rows))


def _rows_by_scan(table: Table, scans: list[Path], folder: Path, tell: Tell) -> dict[Path, list[Row]]:
    by_name, by_stem = defaultdict(list), defaultdict(list)
    for scan in scans:
        by_name[_key(scan.name)].append(scan)
        by_stem[_key(scan.stem)].append(scan)
    logs: dict[Path, list[Row]] = defaultdict(list)
    unmatched = []
    for row in table.rows:
        key = _cell_key(name := row.cells[0])
        match by_name.get(key) or by_stem.get(key):
            case [scan]:
                logs[scan].append(row)
            case [first, second, *_]:
                raise table.error(row, f"{name!r} could be {first} or {second}. Rename or remove one.")
            case _:
                unmatched.append(row)
    others = _not_notes(table, unmatched, logs.values())
    if strays := _not_totals(table, others):
        if not (name := strays[0].cells[0]):
            raise table.error(strays[0], "this row names no scan. Write the scan's name on every row.")
        raise table.error(
            strays[0], f"{name!r} has no scan in {folder}. Correct the name, or remove the row."
        )
    if others:
        tell(f"Left out as totals in {table.path}: line {listed([str(row.line) for row in others])}.")
    return logs


def _not_notes(table: Table, unmatched: list[Row], logs: Iterable[list[Row]]) -> list[Row]:
    """A note is the header again on a new page, a line of text, or a row of units."""
    if not unmatched:
        return []
    of_logs = {(column, cell) for rows in logs for row in rows for column, cell in enumerate(row.cells)}

    def is_note(row: Row) -> bool:
        name, *rest = row.cells
        if name:
            return row.cells == table.header.cells or (" " in name and not any(rest))
        # Merged cells leave a log's name on its first row alone. The rows below it hold products, not units.
        has_product = any(
            (column, cell) in of_logs for column, cell in enumerate(row.cells) if cell not in ZERO_MARKS
        )
        return not has_product and all(as_number(cell) is None for cell in rest)

    return [row for row in unmatched if not is_note(row)]


def _not_totals(table: Table, others: list[Row]) -> list[Row]:
    """A total adds up all the logs' rows, or those since the last total. So it is known in any language."""
    if not others:
        return []
    numbers = np.array([[as_number(cell) or 0 for cell in row.cells[1:]] for row in table.rows])
    places = np.searchsorted([row.line for row in table.rows], [row.line for row in others])
    whole = np.delete(numbers, places, axis=0).sum(axis=0)

    def adds_up(row: Floats, sums: Floats) -> bool:
        """Most of it does, since it may give the mean of a length."""
        return bool(row.any() and np.isclose(row, sums, rtol=0.002)[row != 0].mean() >= 0.5)

    strays = []
    for row, before, place in zip(others, [-1, *places], places, strict=False):
        block = numbers[before + 1 : place]
        is_subtotal = len(block) > 1 and np.allclose(numbers[place], block.sum(axis=0)) and block.any()
        if not (is_total_name(row.cells[0]) or is_subtotal or adds_up(numbers[place], whole)):
            strays.append(row)
    return strays


def _only_row(table: Table, rows: list[Row]) -> Row:
    if rows[1:]:
        problem = f"{rows[1].cells[0]!r} already has a basket on line {rows[0].line}. Remove one."
        raise table.error(rows[1], problem)
    return rows[0]


def _cell_key(cell: str) -> str:
    return _key(PureWindowsPath(cell).name)  # which also parts a path at forward slashes


def _key(name: str) -> str:
    """macOS spells å in a file's name as two characters, and a spreadsheet turns the name 0012 into 12."""
    key = unicodedata.normalize("NFC", name).strip().casefold()
    return key.lstrip("0") or "0" if key.isdecimal() else key


def _basket(table: Table, row: Row, columns: list[int]) -> list[float]:
    if not any(row.cells[column] for column in columns):
        raise table.error(row, f"the basket of {row.cells[0]!r} is blank. Write 0 if the log gave nothing.")
    return [count_in(table, row, column) for column in columns]
