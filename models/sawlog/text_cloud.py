"""Points as text, one to a line."""

import csv
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from firmware_bridge.errors import UserError
from models.sawlog.cloud_formats import check_point_count
from models.sawlog.scans import Floats
from models.sawlog.text_layout import Layout, coordinate, find_layout, is_comment
from models.tables import split_rows

MAX_LINE = 100_000  # characters
_BLOCK = MAX_LINE  # so that no longer line can hide inside one

# NumPy warns of blank lines. Scans are read in threads, where `catch_warnings` is not safe.
warnings.filterwarnings("ignore", r"loadtxt: input contained no data|Input line \d+ contained no data")


def read_text_points(path: Path) -> Floats:
    """NaN where the scanner saw nothing."""
    layout, parts, count = None, [np.empty((0, 3))], 0
    try:
        for line, block in _blocks(path):
            if layout is None:
                layout = find_layout(block, path)
                line, block = layout.first_line, block.split("\n", layout.first_line - 1)[-1]
            parts.append(_parse(block, line, layout, path))
            check_point_count(path, count := count + len(parts[-1]))
    except csv.Error as error:
        raise UserError(f"{path} has a quotation mark that is never closed. Remove it.") from error
    points = np.vstack(parts)
    if layout:
        _check_meaning(points, layout, path)
    return points


def _blocks(path: Path) -> Iterator[tuple[int, str]]:
    """Whole lines, and the number of the first. Only ASCII matters, so a title may be in any code page."""
    line = 1
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while block := file.read(_BLOCK):
            block += file.readline(MAX_LINE)
            if len(block) - block.rfind("\n", 0, -1) > MAX_LINE:
                raise UserError(
                    f"{path} has a line of over {MAX_LINE:,} characters. Save one point to a line."
                )
            yield line, block
            line += block.count("\n")


def _parse(block: str, line: int, layout: Layout, path: Path) -> Floats:
    """NumPy is far quicker, but takes only lines of plain numbers."""
    try:
        return np.loadtxt(
            (block if layout.separator == "," else block.replace(",", ".")).split("\n"),
            comments=None,
            delimiter=layout.separator.strip(" ") or None,
            usecols=layout.columns,
            quotechar='"',
            ndmin=2,
        )
    except ValueError:
        return np.array(list(_parse_by_cell(block, line, layout, path))).reshape(-1, 3)


def _parse_by_cell(block: str, line: int, layout: Layout, path: Path) -> Iterator[list[float | None]]:
    lines = block.split("\n")
    for row in split_rows(block, layout.separator):
        if is_comment(row):
            continue
        text = lines[row.line - 1]
        # A table may leave an unseen point's cells blank, but keeps their separators.
        blanks = text.count(layout.separator) + 1 - len(row.cells) if layout.separator != " " else 0
        cells = row.cells + ("",) * blanks
        point = [
            coordinate(cells[column] or "nan") if column < len(cells) else None for column in layout.columns
        ]
        if None in point:
            raise UserError(
                f"{path}, line {line + row.line - 1}: {text[:60]!r} is not a point's x, y and z. "
                "Write them as plain numbers, such as -1250.5, or remove the line."
            )
        yield point


def _check_meaning(points: Floats, layout: Layout, path: Path) -> None:
    """Refuses numbers that parse, but are not the log's coordinates."""
    announced = layout.announced_points
    if path.suffix.lower() == ".pts" and announced not in (None, len(points)):
        raise UserError(f"{path} announces {announced:,} points, and holds {len(points):,}. Export it again.")
    finite = np.isfinite(points)
    if layout.columns_are_guessed and _is_a_counter(points[finite[:, 0], 0]):
        raise UserError(
            f"{path}: the first column seems to be an id, a ring's number or a time, and not x. "
            "Name the columns in a header, such as: id x y z"
        )
    if any(_has_thousands_marks(np.abs(axis[kept])) for axis, kept in zip(points.T, finite.T, strict=True)):
        raise UserError(f"{path} seems to write 1436 as 1,436 or 1.436. Save it with no thousands separator.")


def _is_a_counter(values: Floats) -> bool:
    """It always rises, or takes steps of one and may start again at each ring, or does so once sorted."""
    if len(values) < 2:
        return False
    steps = np.diff(values)
    starts_again = (steps < 0) & (values[1:] == values[0])
    counts = (steps == 0) | (steps == 1) | starts_again
    return bool((steps > 0).all() or counts.all() or (np.diff(np.sort(values)) == 1).all())


def _has_thousands_marks(sizes: Floats) -> bool:
    """Misread so, a column has whole numbers up to 999, and fractions only among its small ones."""
    fractions = sizes[sizes != np.floor(sizes)]
    return bool(len(fractions) and 1 < fractions.min() <= fractions.max() < 30 and 500 < sizes.max() < 1000)
