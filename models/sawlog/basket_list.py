"""Baskets as a list, with a row for each product of each log, as databases write them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from firmware_bridge.errors import UserError
from models.sawlog.basket_columns import ColumnChoice, count_in, holds_text, is_measure_name
from models.sawlog.scans import Tell
from models.tables import MAX_TABLE_MB, Row, Table

Logs = Sequence[Sequence[Row]]  # each log's rows

_PRODUCT_NAME = re.compile(
    r"(produ[ck]t|produit|arti(cle|kel)|item|sortiment|dimension|tuote)s?[ _]?(name|code|id|nr|no)?",
    re.IGNORECASE,
)


def is_list(table: Table, logs: Logs, choice: ColumnChoice) -> bool:
    """A row or two that are repeated in an ordinary table are a mistake, and make no list."""
    repeated = sum(len(rows) > 1 for rows in logs)
    if repeated >= len(logs) / 4:
        return bool(_product_candidates(table, logs, choice)) or len(_varying(table, logs, choice)) > 1
    named = [
        column for column in _columns(table, choice) if _PRODUCT_NAME.fullmatch(table.header.cells[column])
    ]
    return any(holds_text(table, column) for column in named)


def pivoted(table: Table, logs: Logs, choice: ColumnChoice, tell: Tell) -> Table:
    """With a row for each log and a column for each product."""
    product, count = _product_and_count(table, logs, choice)
    names = table.header.cells
    counting = f"its count in {names[count]!r}" if count else "one piece to a row"
    tell(f"Reading {table.path} as a list, with the product in {names[product]!r} and {counting}.")
    spellings: dict[str, str] = {}
    baskets = []
    for rows in logs:
        basket: dict[str, float] = defaultdict(float)
        lines: dict[tuple[str, ...], int] = {}  # a repeated row of one piece is just another piece
        for row in rows:
            name = row.cells[product]
            pieces = count_in(table, row, count) if count else float(bool(name))
            if pieces > 1 and lines.setdefault(row.cells, row.line) != row.line:
                raise table.error(row, f"this repeats line {lines[row.cells]}. Remove one, or add them up.")
            if name:
                basket[spellings.setdefault(name.casefold(), name)] += pieces
            elif pieces:
                raise table.error(row, f"{row.cells[0]!r} has a count, but no product. Name it.")
        baskets.append(basket)
    products = sorted(spellings.values(), key=_natural_order)
    if len(products) * len(logs) > MAX_TABLE_MB * 10**6:
        raise UserError(
            f"{table.path} names {len(products):,} products in {names[product]!r}. Check that column."
        )
    wide = (
        Row(
            rows[0].line,
            (rows[0].cells[0], *(repr(basket[name]) if name in basket else "0" for name in products)),
        )
        for rows, basket in zip(logs, baskets, strict=True)
    )
    return Table(table.path, Row(table.header.line, (names[0], *products)), tuple(wide))


def _product_and_count(table: Table, logs: Logs, choice: ColumnChoice) -> tuple[int, int | None]:
    names = table.header.cells
    products = _product_candidates(table, logs, choice)
    counts = [
        column
        for column in _columns(table, choice)
        if column not in products and names[column] and not holds_text(table, column)
        if any(row.cells[column] for row in table.rows)
    ]
    kept = [column for column in counts if choice.keeps(names[column])]
    counts = kept or [column for column in counts if not is_measure_name(names[column])]
    if len(counts) > 1:  # one that is the same all through each log describes the log
        varying = _varying(table, logs, choice)
        counts = [column for column in counts if column in varying] or counts
    if len(products) != 1 or len(counts) > 1:
        unclear = ", ".join(repr(names[column]) for column in (products if products[1:] else counts)[:10])
        raise table.error(
            table.header,
            "where a log has several rows, one column must name the product and one count it. "
            f"That is unclear among {unclear}. "
            "Head the product's column `product`, and leave others out with --ignore NAME.",
        )
    return products[0], counts[0] if counts else None


def _product_candidates(table: Table, logs: Logs, choice: ColumnChoice) -> list[int]:
    """By its name, or else the text that tells a log's rows apart and, unlike a remark, fills them all."""
    columns = _columns(table, choice)
    return [column for column in columns if _PRODUCT_NAME.fullmatch(table.header.cells[column])] or [
        column
        for column in _varying(table, logs, choice)
        if holds_text(table, column) and all(row.cells[column] for rows in logs if rows[1:] for row in rows)
    ]


def _varying(table: Table, logs: Logs, choice: ColumnChoice) -> list[int]:
    """The columns that differ between the rows of one log."""
    return [
        column
        for column in _columns(table, choice)
        if any(row.cells[column] != rows[0].cells[column] for rows in logs for row in rows)
    ]


def _columns(table: Table, choice: ColumnChoice) -> list[int]:
    """All but the scan's, and those that the user said to ignore."""
    return [column for column, name in enumerate(table.header.cells) if column and not choice.ignores(name)]


def _natural_order(name: str) -> list[str]:
    """25x75 before 25x100."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]
