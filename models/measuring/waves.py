"""Step 4: the board's own waves, which a gauge leaves out by standing on the wall beside the mark."""

from functools import lru_cache

import numpy as np

from models.measuring.cells import PLAIN_MM, Cells
from models.measuring.grid import Field, Mask, column_sums, dilated, quantile

# The distance along the core over which waves stay alike, and their usual size.
_ALIKE_MM, _WAVE_MM = 14.0, 0.06
# A bend of this size within two rows is a jaw's edge, if it is also this many times the usual.
_EDGE_MM, _EDGE_PER_USUAL = 0.12, 6
# The track ends where its edges are a tenth of those in its middle, or no more than chance leaves.
_TRACK_SHARE, _LEAST_EDGES = 0.1, 8
# A dented column is sunk in so many times the rows in which it is raised, and in so many more.
_SUNK_PER_RAISED, _LEAST_DENT_ROWS = 8, 8


def track_columns(relief_mm: Field) -> Mask:
    """Those that the jaws run in. A jaw leaves edges, or at least dents; a wave rises as far as it falls."""
    bends_mm = (relief_mm[2:-2] - (relief_mm[4:] + relief_mm[:-4]) / 2).clip(-0.5, 0.5)
    sizes_mm = np.abs(bends_mm)
    edges = column_sums(sizes_mm > max(_EDGE_MM, _EDGE_PER_USUAL * quantile(sizes_mm[::16])))
    sample_mm = relief_mm[::3].clip(-1, 1)
    sunk, raised = column_sums(sample_mm < -PLAIN_MM), column_sums(sample_mm > PLAIN_MM)
    dented = sunk > _SUNK_PER_RAISED * raised + _LEAST_DENT_ROWS
    edged = _with_sides(edges > max(_TRACK_SHARE * float(edges.max()), _LEAST_EDGES), bends_mm)
    return edged | dilated(_with_sides(dented, sample_mm), 1)


def _with_sides(middle: Mask, relief_mm: Field) -> Mask:
    """A mark's sides may be too faint to find, but they rise and fall in step with its middle."""
    in_step = (relief_mm @ middle.astype(np.float32)) @ relief_mm
    widened: Mask = middle | (in_step > _TRACK_SHARE * in_step.max())
    return widened


def wave_relief(relief_mm: Field, cells: Cells, track: Mask) -> Field:
    """Kriging, from the columns beside the track. With no track to go by, a soft dent might be a wave."""
    beside = cells.clear_of_the_edges(2) & ~track & track.any()
    shapes = _wave_shapes(len(beside), cells.columns.cell_mm)
    grain_mm = quantile(np.abs(relief_mm[::16, 2:] - relief_mm[::16, :-2]))
    doubt = (grain_mm / _WAVE_MM) ** 2 + 0.05  # or coarse grain would be carried into the track
    known = shapes * beside
    weights = np.linalg.solve(known @ shapes.T + doubt * np.eye(len(shapes)), known).astype(np.float32)
    # Damage beside the track counts for no more than a wave does.
    sizes_mm = relief_mm.clip(-1.5 * PLAIN_MM, 1.5 * PLAIN_MM) @ (weights.T / 5)
    rows_mm = np.concatenate([sizes_mm[:2], sizes_mm, sizes_mm[-2:]])
    pairs_mm = rows_mm[:-1] + rows_mm[1:]
    waves_mm: Field = (pairs_mm[:-3] + pairs_mm[2:-1] + rows_mm[4:]) @ shapes  # over five rows
    return waves_mm


@lru_cache(maxsize=8)
def _wave_shapes(columns: int, cell_mm: float) -> Field:
    """The few shapes along the core that make up nearly any wave, each at its expected size."""
    along_mm = np.arange(columns) * cell_mm
    variances, shapes = np.linalg.eigh(
        np.exp(-0.5 * np.square((along_mm[:, None] - along_mm) / _ALIKE_MM)) + 0.5
    )
    kept = variances > 1e-3
    return np.ascontiguousarray((shapes[:, kept] * np.sqrt(variances[kept])).T, np.float32)
