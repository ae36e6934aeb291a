"""A scan with the rig, the seam and the waves taken out, which leaves the grain and what was done to it."""

from dataclasses import dataclass

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import Cells
from models.measuring.damage import Damage, damage_in
from models.measuring.grid import Field, Mask, dilated
from models.measuring.seam import seam_relief
from models.measuring.strays import stray_cells
from models.measuring.wall import Wall, fit_wall
from models.measuring.waves import track_columns, wave_relief

_SEAM_TRACE_SHARE = 0.4  # of its depth: what may be left of a seam where it crosses from cell to cell


@dataclass(frozen=True, eq=False)
class Relief:
    cells: Cells
    wall: Wall
    seam_mm: Field
    heights_mm: Field  # above the wall; 0 where unseen
    damage: Damage

    @property
    def bare(self) -> Mask:
        """Seen, and clear of all damage."""
        return self.cells.seen & ~dilated(self.damage.marked, 2, 2)


def relief_of(scan: Scan, cells: Cells) -> Relief:
    wall = fit_wall(cells)
    # The core's cut end is rounded and frayed, and is no mark.
    presence = cells.presence * cells.clear_of_the_edges(2).astype(np.float32)
    heights_mm = cells.heights_mm - wall.heights_mm
    heights_mm *= presence
    heights_mm[stray_cells(scan, cells, heights_mm)] = 0
    seam_mm = seam_relief(heights_mm, cells) * presence
    heights_mm -= seam_mm
    trace_mm = _SEAM_TRACE_SHARE * dilated(np.abs(seam_mm), 0, 1)
    track = track_columns(_shrunk(heights_mm, trace_mm))
    heights_mm -= wave_relief(heights_mm, cells, track) * presence
    return Relief(cells, wall, seam_mm, heights_mm, damage_in(_shrunk(heights_mm, trace_mm)))


def _shrunk(heights_mm: Field, by_mm: Field) -> Field:
    return heights_mm - np.minimum(np.maximum(heights_mm, -by_mm), by_mm)
