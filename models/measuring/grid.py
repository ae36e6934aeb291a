"""Small operations on grids, in NumPy alone. Rows run round the core, and columns along it."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating[Any]]  # float32 wherever it is large
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

# The median absolute value of a normal distribution is its standard deviation over this.
SD_PER_MEDIAN = 1.4826


def quantile(values: Field, share: float = 0.5) -> float:
    """Several times faster than NumPy's own, since it does not interpolate. 0 if there are no values."""
    if not values.size:
        return 0.0
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def dilated[T: np.generic](values: NDArray[T], rows: int, columns: int = 0) -> NDArray[T]:
    """The greatest value within so many rows and columns. No value may be negative."""
    grid = values.reshape(len(values), -1)
    width = grid.shape[1] + columns
    # Padded and flat, since NumPy is slow over many short rows.
    flat = np.zeros((len(grid) + 2 * rows) * width + 2 * columns, values.dtype)
    size, first = len(grid) * width, rows * width + columns
    flat[first : first + size].reshape(-1, width)[:, : grid.shape[1]] = grid
    for reach, stride in ((rows, width), (columns, 1)):
        covered = 1
        while step := min(covered, 2 * reach + 1 - covered):
            flat = np.maximum(flat[: -step * stride], flat[step * stride :])
            covered += step
    return np.ascontiguousarray(flat.reshape(-1, width)[:, : grid.shape[1]]).reshape(values.shape)


def eroded(mask: Mask, rows: int, columns: int = 0) -> Mask:
    """Where the mask holds throughout so many rows and columns either way."""
    return ~dilated(~mask, rows, columns)


def within(places: Indices, size: int) -> Indices:
    """As `clip`, which is slow on small arrays."""
    return np.minimum(np.maximum(places, 0), size - 1)


def median_of_three[T: np.number](a: NDArray[T], b: NDArray[T], c: NDArray[T]) -> NDArray[T]:
    median: NDArray[T] = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return median


def pooled(values: Field, size: int, combine: np.ufunc) -> Field:
    """One value for each square of `size` cells. A part of a square at the edge is left out."""
    rows, columns = (count // size * size for count in values.shape)
    down = reduce(combine, (values[first:rows:size] for first in range(size)))
    return reduce(combine, (down[:, first:columns:size] for first in range(size)))


def row_sums(values: Field | Mask) -> Field:
    """As a product, since NumPy is slow to sum many short rows."""
    return np.asarray(_as_float(values) @ np.ones(values.shape[1], np.float32))


def column_sums(values: Field | Mask) -> Field:
    return np.asarray(np.ones(len(values), np.float32) @ _as_float(values))


def _as_float(values: Field | Mask) -> Field:
    return (values.view(np.uint8) if values.dtype == np.bool_ else values).astype(np.float32, copy=False)


def window_sums(values: Field, rows: int) -> Field:
    """Over every stretch of so many rows, or over all of them if there are fewer."""
    return np.convolve(values, np.ones(min(rows, len(values)), np.float32), "valid")


def runs(flags: Mask) -> tuple[Indices, Indices]:
    """Where each run of True starts, and where it stops."""
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def longest_run(flags: Mask) -> range:
    starts, stops = runs(flags)
    return max(map(range, starts.tolist(), stops.tolist(), strict=True), key=len, default=range(0))
