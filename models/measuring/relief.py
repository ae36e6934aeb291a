"""A scan with the rig, the seam and the waves taken out, which leaves the grain and what was done to it."""

from dataclasses import dataclass

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import PLAIN_MM, Cells
from models.measuring.grid import SD_PER_MEDIAN, Field, Mask, dilated, eroded, quantile
from models.measuring.seam import seam_relief
from models.measuring.strays import stray_cells
from models.measuring.wall import Wall, fit_wall
from models.measuring.waves import track_columns, wave_relief

# On coarse board, damage is what stands out by this many of the wall's standard deviations.
_PLAIN_SDS = 3.0
_SAMPLE = 5  # every so many rows tell how uneven the board is
_TROUGH_PER_CREST = 1.8  # at worst, among the dozen waves in a turn


@dataclass(frozen=True, eq=False)
class Relief:
    cells: Cells
    wall: Wall
    seam_mm: Field
    heights_mm: Field  # above the wall; 0 where unseen
    texture_mm: float  # the standard deviation of the bare wall
    plain_mm: float  # relief within this is no damage
    faintest_mm: float  # what stays within this may be a wave that is left in the track
    deep: Mask  # well beyond the plain band, up or down
    damaged: Mask  # deep; or shallow, and either broad or in the track
    bare: Mask  # seen, and clear of all damage


def relief_of(scan: Scan, cells: Cells) -> Relief:
    wall = fit_wall(cells)
    # The core's cut end is rounded and frayed, and is no mark.
    presence = cells.presence * cells.clear_of_the_edges(2).astype(np.float32)
    heights_mm = cells.heights_mm - wall.heights_mm
    heights_mm *= presence
    heights_mm[stray_cells(scan, cells, heights_mm)] = 0
    seam_mm = seam_relief(heights_mm, cells)
    seam_mm *= presence
    heights_mm -= seam_mm
    track = track_columns(heights_mm)
    heights_mm -= wave_relief(heights_mm, cells, track) * presence

    size_mm, broad_mm = np.abs(heights_mm), _broad_means(heights_mm)
    # Nothing but the board itself lifts the wall gently, so what lies above it tells how uneven the board is.
    clear = ~dilated(dilated(size_mm > 2 * PLAIN_MM, 3)[::_SAMPLE], 0, 3)
    fine_mm, waves_mm = (each[::_SAMPLE][clear] for each in (heights_mm, broad_mm))
    texture_mm = _spread(fine_mm)
    plain_mm = _plain(texture_mm)
    faintest_mm = min(_TROUGH_PER_CREST * quantile(waves_mm, 0.998) + texture_mm, 2.5 * PLAIN_MM)

    deep = _without_specks(size_mm > plain_mm + PLAIN_MM)
    damaged = deep | (size_mm > PLAIN_MM) & dilated(np.abs(broad_mm) > _plain(_spread(waves_mm)), 1, 1)
    # What is both shallow and narrow counts only in the track, and clear of the seam.
    damaged |= _without_specks((size_mm > plain_mm + 2 * texture_mm) & track & ~dilated(seam_mm != 0, 0, 1))
    bare = cells.seen & ~dilated(damaged, 2, 2)
    return Relief(cells, wall, seam_mm, heights_mm, texture_mm, plain_mm, faintest_mm, deep, damaged, bare)


def _spread(heights_mm: Field) -> float:
    return SD_PER_MEDIAN * quantile(heights_mm.compress(heights_mm > 0))


def _plain(spread_mm: float) -> float:
    return min(max(PLAIN_MM, _PLAIN_SDS * spread_mm), 2 * PLAIN_MM)


def _broad_means(heights_mm: Field) -> Field:
    """Over three rows and five columns, which is wider than a seam. No one cell counts for much."""
    width = heights_mm.shape[1]
    flat_mm = np.zeros(heights_mm.size + 2 * width + 4, np.float32)
    heights_mm.ravel().clip(-2 * PLAIN_MM, 2 * PLAIN_MM, out=flat_mm[width + 2 : -width - 2])
    flat_mm = flat_mm[: -2 * width] + flat_mm[width:-width] + flat_mm[2 * width :]
    pairs_mm = flat_mm[:-1] + flat_mm[1:]
    means_mm: Field = (pairs_mm[:-3] + pairs_mm[2:-1] + flat_mm[4:]) / 15
    return means_mm.reshape(heights_mm.shape)


def _without_specks(mask: Mask) -> Mask:
    """A crumb or a cluster of stray readings fills a cell or two, but not three in a line."""
    return mask & dilated(eroded(mask, 1) | eroded(mask, 0, 1), 2, 2)
