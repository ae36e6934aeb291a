"""CSV that a spreadsheet opens as meant: letters intact, numbers as numbers, text never as a formula."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import orjson

Cell = str | int | float | None

# In a row as JSON: text that begins as a formula does, or with some kind of space.
_LIKE_A_FORMULA = re.compile(rb'"[ =+@\-\xc2\xe1-\xe3]')


def csv_lines(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], decimal_comma: bool = False
) -> Iterator[bytes]:
    """The file, a row at a time. With `decimal_comma`, semicolons part the cells, as in most of Europe."""
    yield codecs.BOM_UTF8  # without it, Excel reads å as two other letters
    for row in chain([header], rows):
        yield csv_line(row, decimal_comma)


def csv_line(row: Sequence[Cell], decimal_comma: bool, numbers: bytes = b"") -> bytes:
    """`numbers` are further cells, already written out with commas between them: 1.5,-2.0"""
    line = (not decimal_comma and _plain_line(row)) or _careful_line(row, decimal_comma)
    if not numbers:
        return line + b"\r\n"
    if decimal_comma:
        return b'%b;"%b"\r\n' % (line, numbers.replace(b",", b'";"').replace(b".", b","))
    return b"%b,%b\r\n" % (line, numbers)


def _plain_line(row: Sequence[Cell]) -> bytes | None:
    """A JSON array of numbers and harmless text is a line of CSV, and takes a tenth of the time to write."""
    try:
        line = orjson.dumps(["" if cell is None else cell for cell in row])
    except orjson.JSONEncodeError:
        return None
    needs_care = b"\\" in line or b"null" in line or _LIKE_A_FORMULA.search(line)  # null stands for NaN
    return None if needs_care else line[1:-1]


def _careful_line(row: Sequence[Cell], decimal_comma: bool) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if decimal_comma else ",", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([_written(cell, decimal_comma) for cell in row])
    return text.getvalue().removesuffix("\r\n").encode(errors="backslashreplace")


def _written(cell: Cell, decimal_comma: bool) -> Cell:
    if isinstance(cell, str):
        is_formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell
    if cell is None or not math.isfinite(cell):
        return None
    return str(cell).replace(".", ",") if decimal_comma and not isinstance(cell, int) else cell
