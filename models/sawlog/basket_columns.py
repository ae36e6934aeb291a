"""Which columns of a table of baskets are products. It may also hold totals, measures and remarks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firmware_bridge.errors import UserError
from models.sawlog.scans import Floats, Tell
from models.tables import Row, Table, as_number

ZERO_MARKS = frozenset({"", "-", "\N{EN DASH}"})  # how pivot tables and accounts write 0
_TOTAL_NAMES = frozenset({"total", "totals", "grand total", "sum", "totalt", "summa"})
_SIZE = re.compile(r"\d\W*[x\N{MULTIPLICATION SIGN}*]\s*\d", re.IGNORECASE)
_MEASURE = re.compile(r"l[eäæ]ng|longu|pituus|diam|dia\b|durchm|taper|sweep|\boval", re.IGNORECASE)
_AMOUNT = re.compile(r"vol[uy]m|weight|\b([mcd]?m[3³]?|kg)\b", re.IGNORECASE)  # of the log, or of a product
_ROW_NUMBER_NAMES = frozenset({"", "#", "id", "index", "no", "nr", "row", "unnamed: 0"})
_MOST_PIECES_FROM_THE_POOREST_LOG = 50  # of one product: a column that is nearly always higher is no count
_MOST_NUMBERS_IN_TEXT = 0.25  # of the filled cells in a column of text
_FEWEST_LOGS_WITH_A_MEASURE = 0.9  # of all logs: a few may have been left unmeasured


@dataclass(frozen=True)
class ColumnChoice:
    """What the user said of columns, by their names in any letter case."""

    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()

    def ignores(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.ignore)

    def keeps(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.keep)

    def check_against(self, table: Table, names: Sequence[str]) -> None:
        for name in (*self.ignore, *self.keep):
            if name.casefold() not in map(str.casefold, names):
                raise UserError(f"{table.path} has no column {name!r}. Give one name to each option.")


def product_columns(table: Table, choice: ColumnChoice, tell: Tell) -> list[int]:
    """`table` has a row for each log, and the log's name first."""
    names = table.header.cells
    left_out = {column: "as asked" for column in range(1, len(names)) if choice.ignores(names[column])}
    counts = {}
    for column in sorted(set(range(1, len(names))) - set(left_out)):
        values = np.array([as_number(row.cells[column]) or 0 for row in table.rows])
        if not choice.keeps(names[column]) and (why := _why_no_product(table, column, values)):
            left_out[column] = why
        else:
            counts[column] = values
    totals, facts = ("a total", _totals), ("every log has it, and its name is no size", _facts_about_the_log)
    for why, find in totals, facts, totals:  # a fact that stands among the products hides their total
        for column in find(counts, names):
            if not choice.keeps(names[column]):
                left_out[column] = why
                del counts[column]
    if left_out:
        said = "; ".join(f"{names[column]!r} ({why})" for column, why in sorted(left_out.items()))
        tell(f"Not taken as products: {said}. To take one, add --keep NAME.")
    if not counts or not all(names[column] for column in counts):
        raise table.error(table.header, "the header must name a product in every column after the scan's.")
    return list(counts)


def count_in(table: Table, row: Row, column: int) -> float:
    count = 0.0 if row.cells[column] in ZERO_MARKS else table.number(row, column)
    if count < 0:
        product = table.header.cells[column]
        raise table.error(
            row, f"{row.cells[0]!r} has a negative count, {count:g}, of {product!r}. Correct it."
        )
    return count


def holds_text(table: Table, column: int) -> bool:
    """Where only a few cells are no numbers, they are slips, which `count_in` names."""
    cells = [row.cells[column] for row in table.rows if row.cells[column] not in ZERO_MARKS]
    return sum(as_number(cell) is not None for cell in cells) < _MOST_NUMBERS_IN_TEXT * len(cells)


def is_total_name(name: str) -> bool:
    return name.casefold().rstrip(":") in _TOTAL_NAMES


def is_measure_name(name: str, every_log_has_it: bool = True) -> bool:
    """A number in the name, as in `Length 3600` or `50 mm`, makes it a product's.

    A volume, a weight or a unit may be a product's too, so these count only if `every_log_has_it`.
    """
    words = name.replace("_", " ")
    is_measure = _MEASURE.search(words) or (every_log_has_it and _AMOUNT.search(words))
    return bool(is_measure) and not re.search(r"(?<![mM])\d", name)


def _why_no_product(table: Table, column: int, values: Floats) -> str | None:
    """Judged by this column alone. None if it may be a product."""
    name = table.header.cells[column]
    if _SIZE.search(name):
        return None
    if holds_text(table, column):
        return "text"
    if is_total_name(name):
        return "a total"
    is_consecutive = np.ptp(values) + 1 == len(set(values)) == len(values)
    if is_consecutive and name.casefold().rstrip(".") in _ROW_NUMBER_NAMES:
        return "row numbers"
    if is_measure_name(name, _every_log_has(values)):
        return "a measure of the log"
    return None


def _totals(counts: dict[int, Floats], names: Sequence[str]) -> list[int]:
    """Columns that add up the run of columns beside them, or all the others. So any language will do."""
    totals: list[int] = []
    sums = {column: values.sum() for column, values in counts.items() if values.any()}

    def adds_up(column: int, parts: list[int]) -> bool:
        name = names[column]
        if len(parts) == 1 and re.search(r"\d", name) and names[parts[0]] not in name:
            return False  # two products that happen to be equal
        return np.allclose(counts[column], sum(counts[part] for part in parts), rtol=0.002, atol=0.02)

    # In a few logs, products can add up by chance. A column that is named by a size alone is never a total.
    suspects = [column for column in sums if not _is_only_a_size(names[column])]
    for column in sorted(suspects, key=lambda column: (sums[column], -column)):  # subtotals first
        others = [other for other in sums if other != column and other not in totals]
        before, after = [c for c in reversed(others) if c < column], [c for c in others if c > column]
        for run in before, after, others:
            running = np.cumsum([sums[other] for other in run])
            lengths = np.flatnonzero(np.isclose(running, sums[column], rtol=0.01)) + 1
            if any(adds_up(column, run[:length]) for length in lengths):
                totals.append(column)
                break
    return totals


def _facts_about_the_log(counts: dict[int, Floats], names: Sequence[str]) -> list[int]:
    """No product comes from every log, but a length, a grade or a price does, whatever it is called."""
    sized = {column for column in counts if _SIZE.search(names[column])}
    always = {column for column, values in counts.items() if _every_log_has(values)}
    if sized:
        return sorted(always - sized)
    large = {
        column for column in always if np.quantile(counts[column], 0.1) > _MOST_PIECES_FROM_THE_POOREST_LOG
    }
    return sorted(large) if large != set(counts) else []


def _every_log_has(values: Floats) -> bool:
    return bool(np.mean(values != 0) >= _FEWEST_LOGS_WITH_A_MEASURE)


def _is_only_a_size(name: str) -> bool:
    return bool(_SIZE.search(name)) and not re.search(r"[^\W\d_]{3}", name)
