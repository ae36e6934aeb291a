"""Step 5: what is damage, and what is the board's own grain or one of its waves.

Each profile is averaged over windows of a few widths along the core. A narrow window finds a gouge or a rib.
A wide one has little grain left in it, and so finds a shallow dent in coarse board.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from models.measuring.cells import PLAIN_MM
from models.measuring.grid import SD_PER_MEDIAN, Field, Mask, dilated, quantile, runs

_WIDTHS = 1, 3, 9  # in cells
# In standard deviations of the grain that is left in a window. Grain adds about the first to the deepest of
# a wide mark's windows, and seldom the second to any on the bare wall.
_CHANCE_SDS, _SURE_SDS = 1.0, 2.5
_TROUGH_PER_CREST = 1.8  # at worst, among the dozen waves in a turn
# Of a wave, fewer rows than this leave the plain band, and it climbs less than this within two rows.
_WAVE_ROWS, _EDGE_MM = 15, 0.2
_SAMPLE_STRIDE = 5  # every so many rows tell how uneven the board is


@dataclass(frozen=True, eq=False)
class Damage:
    texture_mm: float  # the standard deviation of the bare wall
    sunk_mm: Field  # by row: how far the profile falls below the wall, less the grain
    raised_mm: Field
    marked: Mask  # beyond the plain band, up or down, and neither grain nor a wave
    deep: Mask  # twice as far, up or down


def damage_in(heights_mm: Field) -> Damage:
    size_mm, (windows, widths) = np.abs(heights_mm), _windows(heights_mm.shape[1])
    means_mm, deep = windows @ heights_mm.T, size_mm > 2 * PLAIN_MM  # the means by window, then by row

    # A jaw mostly presses down, so what rises from the wall away from deep damage tells how uneven it is.
    clear = ~dilated(dilated(deep, 3)[::_SAMPLE_STRIDE], 0, 3)
    wall_mm, widest = heights_mm[::_SAMPLE_STRIDE][clear], widths[:, 0] == _WIDTHS[-1]
    texture_mm = SD_PER_MEDIAN * quantile(wall_mm[wall_mm > 0])
    crest_mm = quantile(means_mm[widest, ::_SAMPLE_STRIDE][windows[widest] @ ~clear.T == 0], 0.998)
    grain_mm = texture_mm / np.sqrt(widths)

    sure = np.abs(means_mm) > PLAIN_MM + _SURE_SDS * grain_mm
    marked = _without_specks((sure.T @ windows > 0) & (size_mm > PLAIN_MM))
    sunk_mm = -(means_mm + _CHANCE_SDS * grain_mm).min(axis=0)
    raised_mm = (means_mm - _CHANCE_SDS * grain_mm).max(axis=0)
    trough_mm = min(_TROUGH_PER_CREST * crest_mm + texture_mm, 2 * PLAIN_MM)
    for each_mm in sunk_mm, raised_mm:
        for rows in _waves(each_mm, trough_mm):
            each_mm[rows] = 0
    marked[np.maximum(sunk_mm, raised_mm) <= PLAIN_MM] = False
    return Damage(texture_mm, sunk_mm, raised_mm, marked, _without_specks(deep))


def _waves(size_mm: Field, trough_mm: float) -> list[slice]:
    """The stretches that are short, have no edge, and are no deeper than the board's own waves."""
    edges = dilated(np.abs(np.gradient(size_mm)) > _EDGE_MM / 2, 1)
    jaws = np.append(0, np.cumsum(edges | (size_mm > trough_mm)))
    starts, stops = runs(size_mm > PLAIN_MM)
    waves = (stops - starts < _WAVE_ROWS) & (jaws[starts] == jaws[stops])
    return list(map(slice, starts[waves], stops[waves], strict=True))


@lru_cache(maxsize=8)
def _windows(columns: int) -> tuple[Field, Field]:
    """A row of weights for each window, and its width."""
    middles = [np.arange(0, columns, max(width // 3, 1)) for width in _WIDTHS]
    widths = np.repeat(_WIDTHS, [len(each) for each in middles]).astype(np.float32)[:, None]
    inside = np.abs(np.arange(columns) - np.concatenate(middles)[:, None]) < widths / 2
    return inside / widths, widths


def _without_specks(mask: Mask) -> Mask:
    """A crumb or a cluster of stray readings fills a cell or two, but not three in a line."""
    flat, width, middles = mask.ravel(), mask.shape[1], np.zeros(mask.size, np.bool_)
    for step in 1, width - 1, width, width + 1:
        middles[step:-step] |= flat[: -2 * step] & flat[step:-step] & flat[2 * step :]
    return mask & dilated(middles.reshape(mask.shape), 2, 2)
