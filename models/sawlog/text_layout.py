"""Where the points stand in a text file: from which line, and in which columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from firmware_bridge.errors import UserError
from models.tables import Row, as_number, find_separator, split_rows

_SEPARATORS = ";\t| ,"
_SAMPLE_ROWS = 21
_MOST_UNNAMED_COLUMNS = 12  # a point with its colour, its normal and a few readings more
_UNSEEN = re.compile(r"[-+]?(nan(\(\w+\))?|inf(inity)?|1[.,]#\w+)|#?n/?a|null|none", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_SPACE_BEFORE_UNIT = re.compile(r" +(?=[(\[]\w+[)\]])")  # it would make `X (mm)` two columns
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+")
_UNITS = frozenset({"mm", "cm", "dm", "m", "in", "ft"})
_OTHER_AXIS_NAMES = {"easting": "x", "northing": "y", "elevation": "z"}


@dataclass(frozen=True)
class Layout:
    first_line: int  # counted from 1
    separator: str
    columns: tuple[int, ...]  # of x, y and z
    columns_are_guessed: bool  # no header names the columns, and there are more than three
    announced_points: int | None  # a number that stands alone above the points


def coordinate(cell: str) -> float | None:
    """NaN where the cell says that the scanner saw nothing, and None where it is no coordinate."""
    if (number := as_number(cell)) is not None:
        return number
    return float("nan") if _UNSEEN.fullmatch(cell) else None


def is_comment(row: Row) -> bool:
    """A spreadsheet's error, such as #DIV/0!, starts with # too."""
    return row.cells[0].startswith(("#", "//")) and not _SPREADSHEET_ERROR.match(row.cells[0])


def find_layout(start: str, path: Path) -> Layout:
    """From a file's `start`: the columns that a header names x, y and z, or the first three of numbers."""
    start = _SPACE_BEFORE_UNIT.sub("", start)
    separator = find_separator(start, _SEPARATORS, _holds_a_point)
    points = (
        row for row in split_rows(start, separator) if _holds_a_point(row.cells) and not is_comment(row)
    )
    if not (samples := list(islice(points, _SAMPLE_ROWS))):
        raise UserError(
            f"{path} shows no points: each needs a line of UTF-8 text with its x, y and z. "
            "If it is no scan, move it elsewhere."
        )
    typical = samples[len(samples) // 2]  # a title may hold three numbers too
    numbers = _number_columns(typical.cells)
    first = next(row for row in samples if set(numbers[:3]) <= set(_number_columns(row.cells)))
    above = list(takewhile(lambda row: row.line < first.line, split_rows(start, separator)))
    named = _named_columns(above, typical, separator, path)
    if not named and len(numbers) > _MOST_UNNAMED_COLUMNS:
        raise UserError(
            f"{path}, line {first.line} has {len(numbers)} columns, as if it held a whole ring. "
            "Save one point to a line, or name the columns x, y and z in a header."
        )
    first_line = next((row.line for row in above if _is_damaged_point(row, len(typical.cells))), first.line)
    counts = [int(row.cells[0]) for row in above if re.fullmatch(r"\d{1,12}", separator.join(row.cells))]
    columns_are_guessed = not named and len(numbers) > 3
    announced_points = counts[-1] if counts else None
    return Layout(first_line, separator, named or numbers[:3], columns_are_guessed, announced_points)


def _number_columns(cells: Sequence[str]) -> tuple[int, ...]:
    """A cell that ends in a comma is no number: it shows that the comma is the separator."""
    return tuple(at for at, cell in enumerate(cells) if coordinate(cell) is not None and cell[-1] != ",")


def _holds_a_point(cells: Sequence[str]) -> bool:
    return len(_number_columns(cells)) >= 3


def _is_damaged_point(row: Row, width: int) -> bool:
    """A line that is as wide as the points, and mostly numbers, is no title."""
    return len(row.cells) == width and len(_number_columns(row.cells)) > width / 2


def _named_columns(above: Sequence[Row], point: Row, separator: str, path: Path) -> tuple[int, ...] | None:
    for row in reversed(above):
        names = separator.join(row.cells).lstrip("#/% ").split(separator)
        columns = _axis_columns(names, f"{path}, line {row.line}")
        if columns and len(point.cells) > len(names):
            raise UserError(
                f"{path}, line {row.line}: the points have more cells than this header. "
                "Name every column, and use semicolons if the numbers have decimal commas."
            )
        is_prose = separator == " " and len(names) > len(point.cells)  # whose words are not the columns
        if columns and not is_prose:
            return columns
        if len(names) == len(point.cells) and any(name.lower() in ("x", "y", "z") for name in names):
            raise UserError(
                f"{path}, line {row.line}: the header does not name all of x, y and z. "
                "Save the points as x, y and z, one to a line."
            )
    return None


def _axis_columns(names: Sequence[str], place: str) -> tuple[int, ...] | None:
    """Three names that differ only in the axis, such as `X (mm)` or `pos_x`. Plain x, y and z come first."""
    groups: dict[tuple[str, ...], list[tuple[str, int, frozenset[str]]]] = defaultdict(list)
    for column, name in enumerate(names):
        words = [_OTHER_AXIS_NAMES.get(word, word) for word in map(str.lower, _WORD.findall(name))]
        axes = [word for word in words if word in ("x", "y", "z")]
        rest = tuple(word for word in words if word not in {*axes, *_UNITS})
        if len(axes) == 1 and not {"n", "normal", "normals"}.intersection(rest):
            groups[rest].append((axes[0], column, _UNITS.intersection(words)))
    whole = {rest: sorted(group) for rest, group in groups.items() if len({axis for axis, *_ in group}) == 3}
    found = whole.get(()) or [each for group in whole.values() for each in group]
    if len(found) > 3:
        raise UserError(f"{place}: the header names several points to a line. Save one point to a line.")
    if len({unit for *_, units in found for unit in units}) > 1:
        raise UserError(f"{place}: x, y and z have different units. Export them in one unit.")
    return tuple(column for _, column, _ in found) or None
