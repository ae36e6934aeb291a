"""k-nearest-neighbour regression of baskets, on any dissimilarity."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.sawlog.scans import Floats, Indices

K_CHOICES = (1, 5, 10, 20)
# `among` needs each log's 20 nearest in a training fold, which holds at least 54% of the logs.
# The odds that fewer of its 128 nearest are in the fold are below 1e-19.
_NEAREST_KEPT = 128
_CELLS_AT_A_TIME = 2**19


@dataclass(frozen=True)
class Neighbours:
    """For each query, the known logs that are nearest, in order. Unlike a full matrix, it grows linearly."""

    logs: Indices
    dissimilarities: Floats

    @classmethod
    def find(cls, rows: Callable[[slice], Floats], queries: int, known: int) -> Self:
        """`rows` gives the dissimilarities from a slice of the queries to all known logs."""
        kept, step = min(_NEAREST_KEPT, known), max(1, _CELLS_AT_A_TIME // known)
        found = cls(np.empty((queries, kept), np.intp), np.empty((queries, kept)))
        for start in range(0, queries, step):
            part = slice(start, start + step)
            block = rows(part)
            logs = np.argpartition(block, kept - 1)[:, :kept]
            values = np.take_along_axis(block, logs, axis=1)
            order = np.lexsort((logs, values))
            found.logs[part] = np.take_along_axis(logs, order, axis=1)
            found.dissimilarities[part] = np.take_along_axis(values, order, axis=1)
        return found

    @classmethod
    def from_matrix(cls, matrix: Floats) -> Self:
        return cls.find(matrix.__getitem__, *matrix.shape)

    def among(self, queries: Indices, known: Indices) -> Neighbours:
        """Of logs ranked against themselves: those of `queries`, as if only the logs `known` were known."""
        kept = min(max(K_CHOICES), len(known))
        is_known = np.isin(self.logs[queries], known)
        chosen = is_known & (is_known.cumsum(axis=1) <= kept)
        shape = len(queries), kept
        return Neighbours(
            self.logs[queries][chosen].reshape(shape), self.dissimilarities[queries][chosen].reshape(shape)
        )

    def mean_basket(self, baskets: Floats, k: int) -> Floats:
        """Of each query's k nearest logs."""
        mean: Floats = baskets[self.logs[:, :k]].mean(axis=1)
        return mean
