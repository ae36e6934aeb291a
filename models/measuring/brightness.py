"""What the intensity shows and the heights do not: wet or oily board, tape, labels and metal."""

import numpy as np

from models.measuring.cells import PATCH_CELLS, Cells
from models.measuring.grid import Field, pooled
from models.measuring.places import Reading


def brightness_readings(cells: Cells) -> dict[str, Reading]:
    """Against the usual in the same columns, since the laser's line is dimmer towards its ends."""
    total, count = (_overlapping_sums(each) for each in (cells.intensity, cells.presence))
    light = total / np.maximum(count, 1)
    usual = np.sort(light[::4], axis=0)[len(light[::4]) // 2]
    shares = np.where((count > PATCH_CELLS**2 / 3) & (usual > 0), light / np.maximum(usual, 1), 1)
    return {
        "darkest_patch_share": Reading(float(shares.min()), cells.peak_place(-shares, 2)),
        "brightest_patch_share": Reading(float(shares.max()), cells.peak_place(shares, 2)),
    }


def _overlapping_sums(values: Field) -> Field:
    """Over a patch at every second row and column, so that one of them lies well on any small object."""
    quarters = pooled(values, 2, np.add)
    halves = quarters[:-1] + quarters[1:]
    return halves[:, :-1] + halves[:, 1:]
