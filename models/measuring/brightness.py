"""What the intensity shows and the heights do not: wet or oily board, tape, labels and metal."""

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import PATCH_CELLS, Cells
from models.measuring.grid import Field, pooled, quantile, window_sums
from models.measuring.places import Reading
from models.measuring.relief import Relief

# Board scatters the laser, and even a ridge that faces it is not this much brighter. Metal is.
_GLARE_SHARE = 2.1
_SATURATED = 250
_GLARE_STRETCH_MM = 15.0


def brightness_readings(scan: Scan, relief: Relief) -> dict[str, Reading]:
    return _patches(relief) | _glare(scan, relief.cells)


def _patches(relief: Relief) -> dict[str, Reading]:
    """Against the usual in the same columns, since the laser's line is dimmer towards its ends."""
    cells = relief.cells
    total, count = (_overlapping_sums(each) for each in (cells.intensity, cells.presence))
    light = total / np.maximum(count, 1)
    usual = np.sort(light[::4], axis=0)[len(light[::4]) // 2]
    shares = np.where((count > PATCH_CELLS**2 / 3) & (usual > 0), light / np.maximum(usual, 1), 1)
    # A jaw soils or burnishes what it presses, so the bare wall can be held to a closer limit.
    stains = np.abs(shares - 1) * relief.bare[2::2, 2::2][: len(shares), : shares.shape[1]]
    stains = np.minimum(stains[:-2], stains[2:])  # a stain is larger than one patch
    return {
        "darkest_patch_share": Reading(float(shares.min()), cells.peak_place(-shares, 2)),
        "brightest_patch_share": Reading(float(shares.max()), cells.peak_place(shares, 2)),
        "stain_share": Reading(float(stains.max()), cells.peak_place(stains, 2)),
    }


def _overlapping_sums(values: Field) -> Field:
    """Over a patch at every second row and column, so that one of them lies well on any small object."""
    quarters = pooled(values, 2, np.add)
    halves = quarters[:-1] + quarters[1:]
    return halves[:, :-1] + halves[:, 1:]


def _glare(scan: Scan, cells: Cells) -> dict[str, Reading]:
    """Counted in pixels, since a staple is narrower than a cell."""
    geometry, usual = scan.geometry, quantile(cells.intensity[::16][cells.seen[::16]])
    rows = np.flatnonzero(scan.intensity > min(int(_GLARE_SHARE * usual), _SATURATED)) // geometry.columns
    stretch = cells.rows.cells(_GLARE_STRETCH_MM)
    by_row = np.bincount(rows // cells.rows.stride, minlength=len(cells.taken)).astype(np.float32)
    areas_mm2 = window_sums(by_row, stretch) * geometry.dx_mm * geometry.dy_mm
    worst = int(areas_mm2.argmax())
    return {"glare_mm2": Reading(float(areas_mm2[worst]), cells.place(range(worst, worst + stretch)))}
