"""Step 5: what is damage, and what is the board's own grain or one of its waves.

Each profile is averaged over windows of a few widths along the core. A narrow window finds a gouge or a rib.
A wide one has little grain left in it, and so finds a shallow dent in coarse board.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from models.measuring.cells import PLAIN_MM
from models.measuring.grid import SD_PER_MEDIAN, Field, Mask, dilated, eroded, quantile

_WIDTHS = 1, 3, 9  # in cells
# In standard deviations of the grain that is left in a window: what the greatest of a mark's windows gains
# by chance, and what few on the bare wall reach.
_CHANCE_SDS, _SURE_SDS = 1.0, 2.5
_DEEP_MM = 2 * PLAIN_MM
_TROUGH_PER_CREST = 1.8  # at worst, among the dozen waves in a turn
_EDGE_MM = 0.15  # within two rows
_SAMPLE = 5  # every so many rows tell how uneven the board is


@dataclass(frozen=True, eq=False)
class Damage:
    texture_mm: float  # the standard deviation of the bare wall
    sunk_mm: Field  # by row: how far the profile falls below the wall, less the grain
    raised_mm: Field
    marked: Mask  # beyond the plain band, up or down, and neither grain nor a wave
    deep: Mask


def damage_in(heights_mm: Field) -> Damage:
    size_mm, (windows, widths) = np.abs(heights_mm), _windows(heights_mm.shape[1])
    means_mm, deep = windows @ heights_mm.T, size_mm > _DEEP_MM  # the means by window, then by row

    # Nothing but the board itself lifts the wall gently, so what lies above it tells how uneven the board is.
    clear = ~dilated(dilated(deep, 3)[::_SAMPLE], 0, 3)
    wall_mm, widest = heights_mm[::_SAMPLE][clear], widths[:, 0] == _WIDTHS[-1]
    texture_mm = SD_PER_MEDIAN * quantile(wall_mm[wall_mm > 0])
    crest_mm = quantile(means_mm[widest, ::_SAMPLE][windows[widest] @ ~clear.T == 0], 0.998)
    grain_mm, wave_mm = texture_mm / np.sqrt(widths), min(_TROUGH_PER_CREST * crest_mm + texture_mm, _DEEP_MM)

    # A mark stands out from the grain. It also stands out from the waves, or else it has an edge.
    edges = np.zeros(means_mm.shape, np.bool_)
    edges[:, 1:-1] = np.abs(means_mm[:, 2:] - means_mm[:, :-2]) > _EDGE_MM + _SURE_SDS * grain_mm
    sizes_mm = np.abs(means_mm)
    sure = (sizes_mm > PLAIN_MM + _SURE_SDS * grain_mm) & ((sizes_mm > wave_mm) | dilated(edges, 0, 2))
    return Damage(
        texture_mm,
        sunk_mm=-(means_mm + _CHANCE_SDS * grain_mm).min(axis=0),
        raised_mm=(means_mm - _CHANCE_SDS * grain_mm).max(axis=0),
        marked=_without_specks((sure.T @ windows > 0) & (size_mm > PLAIN_MM)),
        deep=_without_specks(deep),
    )


@lru_cache(maxsize=8)
def _windows(columns: int) -> tuple[Field, Field]:
    """A row of weights for each window, and its width."""
    places = np.arange(columns)
    widths, middles = np.array([(width, at) for width in _WIDTHS for at in places[:: width // 3 or 1]]).T[
        ..., None
    ]
    return ((np.abs(places - middles) <= widths // 2) / widths).astype(np.float32), widths.astype(np.float32)


def _without_specks(mask: Mask) -> Mask:
    """A crumb or a cluster of stray readings fills a cell or two, but not three in a line."""
    return mask & dilated(eroded(mask, 1) | eroded(mask, 0, 1), 2, 2)
