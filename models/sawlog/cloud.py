"""A scan in any format, as the points that the scanner saw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.errors import UserError
from models.sawlog.cloud_formats import READERS, check_point_count
from models.sawlog.scans import SUFFIXES, Floats
from models.sawlog.text_cloud import read_text_points

MAX_SCAN_MB = 100
_SPANS = (1e-3, 1e8)  # holds a log in any unit from metres to micrometres


@dataclass(frozen=True)
class Cloud:
    points: Floats  # N x 3, finite, in the file's own unit
    unseen: int  # placeholders that were dropped


def read_cloud(path: Path) -> Cloud:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path} is not a log scan. The name of one ends in {', '.join(SUFFIXES)}.")
    size = path.stat().st_size
    if size > MAX_SCAN_MB * 10**6:
        raise UserError(f"{path} is larger than the limit of {MAX_SCAN_MB} MB. Export it with fewer points.")
    saved = _read_points(path) if size else np.empty((0, 3))
    unseen = _unseen(saved)
    points = saved[~unseen] if unseen.any() else saved
    if not len(points):
        raise UserError(f"{path} is empty: it holds no points. Export the scan again, or remove it.")
    spans = [np.ptp(axis) for axis in points.T]
    if len(points) < 4 or min(spans) < _SPANS[0] or max(spans) > _SPANS[1]:
        box = " x ".join(f"{span:.4g}" for span in spans)
        raise UserError(f"{path} is no log: its {len(points)} points span {box}. Export the scan again.")
    return Cloud(points, len(saved) - len(points))


def _read_points(path: Path) -> Floats:
    suffix = path.suffix.lower()
    if suffix not in READERS:
        return read_text_points(path)
    try:
        points = READERS[suffix](path)
    except PermissionError, UserError:
        raise
    except Exception as error:  # the libraries have no one error for a damaged file
        kind = suffix[1:].upper()
        raise UserError(f"{path} is damaged, or is not {kind} with x, y and z. Export it again.") from error
    check_point_count(path, points.size // 3)
    return np.array(points, dtype=np.float64).reshape(-1, 3)


def _unseen(points: Floats) -> NDArray[np.bool_]:
    """Where a scanner saw nothing it writes NaN, infinity, 0 0 0, or a mark such as -9999 -9999 -9999."""
    x, y, z = points.T
    unseen: NDArray[np.bool_] = ~(np.isfinite(x) & np.isfinite(y) & np.isfinite(z))
    all_alike = (x == y) & (y == z)
    marks, counts = np.unique(x[all_alike], return_counts=True)
    unseen[all_alike] |= np.isin(x[all_alike], marks[(marks == 0) | (counts > 1)])
    return unseen
