"""The ICP dissimilarity of every ordered pair of logs, each computed once."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from joblib import cpu_count

from models.parallel import parallel_map
from models.sawlog.cloud import read_cloud
from models.sawlog.icp import Surface, dissimilarity
from models.sawlog.scans import Floats

_TILE = 12  # a task holds two groups of this many clouds, so memory does not grow with the number of logs
_TIMED_PAIRS = 12


def all_pairs(scans: Sequence[Path], announce: Callable[[int, float], None]) -> Floats:
    """Row i, column j lays log i on log j. `announce` is first told the pairs and the seconds to come."""
    matrix = np.full((len(scans), len(scans)), np.nan)
    np.fill_diagonal(matrix, 0)
    pairs = len(scans) * (len(scans) - 1)
    announce(pairs, pairs * _seconds_per_pair(scans, matrix) / cpu_count())

    def fill(tile: tuple[range, range]) -> None:
        surfaces = {log: Surface(read_cloud(scans[log]).points) for log in {*tile[0], *tile[1]}}
        for source, target in product(*tile):
            if np.isnan(matrix[source, target]):
                matrix[source, target] = dissimilarity(surfaces[source], surfaces[target])

    groups = [range(len(scans))[start : start + _TILE] for start in range(0, len(scans), _TILE)]
    for _ in parallel_map(fill, list(product(groups, groups)), "Aligning logs"):
        pass
    return matrix


def _seconds_per_pair(scans: Sequence[Path], matrix: Floats) -> float:
    """Times a few pairs, chosen at random, and enters their results."""
    chain = np.random.default_rng(0).permutation(len(scans))[: _TIMED_PAIRS + 1].tolist()
    surfaces = {log: Surface(read_cloud(scans[log]).points) for log in chain}
    start = time.perf_counter()
    for source, target in pairwise(chain):
        matrix[source, target] = dissimilarity(surfaces[source], surfaces[target])
    return (time.perf_counter() - start) / (len(chain) - 1)
