"""The fingerprint: the fine relief and brightness of the bare wall, without what all cores share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.geometry import Geometry
from firmware_bridge.scan import Scan
from models.fingerprint.fourier import to_spectra, waves
from models.measuring.grid import Field, Mask, column_sums, dilated, quantile
from models.measuring.relief import Relief
from models.measuring.survey import Survey

# A fingerprint keeps the lower five eighths of the cells' frequencies. The rest is mostly noise.
_KEPT = 0.625
# The highest that it keeps count for a quarter, so that a match survives a shift of half a step.
_TAPER = 2.6
# The grain is clipped here, so that no few points can carry a match.
_MOST_SDS = 2
# With less wall than three windows of a comparison, a repeat scan could read as another core.
_LEAST_WALL_MM2 = 5000.0
# With less than nine, too few windows find wall in both scans.
_AMPLE_WALL_MM2 = 16_000.0
_LEAST_ROWS, _LEAST_COLUMNS = 136, 24  # of cells: six windows, and room to shift them


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """About 40 kB for a 12-inch core."""

    geometry: Geometry
    grain: NDArray[np.int8]  # rows x (relief, brightness) x columns, about 1.9 mm apart; 0 off the wall


def fingerprint_of(scan: Scan, surveyed: Survey) -> Fingerprint | None:
    """None if the scan shows too little bare wall. Marks are left out: one chuck makes them alike."""
    if (relief := surveyed.relief) is None:
        return None
    wall = _wall(relief)
    bare = wall[:, 1:] & wall[:, :-1]
    rows, columns = bare.shape
    wall_mm2 = np.count_nonzero(bare) * relief.cells.area_mm2
    if rows < _LEAST_ROWS or columns < _LEAST_COLUMNS or wall_mm2 < _LEAST_WALL_MM2:
        return None
    weights = bare.astype(np.float32)
    slopes = np.stack([_slopes(values, weights) for values in (relief.heights_mm, relief.cells.intensity)])
    white = _whitened(slopes)
    on_wall = bare[_cells_under(rows)][:, _cells_under(columns)]
    white = white[:, : len(on_wall)] * on_wall
    sd = np.sqrt(np.square(white).sum() / (len(white) * np.count_nonzero(on_wall) + 1))
    white *= 127 / (_MOST_SDS * sd + 1e-12)
    return Fingerprint(scan.geometry, white.clip(-127, 127).swapaxes(0, 1).astype(np.int8, order="C"))


def _wall(relief: Relief) -> Mask:
    """Well clear of the marks, or where that leaves little, one cell clear of them along each profile.

    That is the way the slopes are taken, and one chuck makes the slopes of the marks' rims alike.
    """
    if np.count_nonzero(relief.bare) * relief.cells.area_mm2 >= _AMPLE_WALL_MM2:
        return relief.bare
    return relief.cells.seen & ~dilated(relief.damage.marked, 0, 1)


def _slopes(values: Field, weights: Field) -> Field:
    """Slopes along each profile hide the rig's shaking. Each column's mean is the sensor's stripe."""
    slopes = (values[:, 1:] - values[:, :-1]) * weights
    slopes -= column_sums(slopes) / (column_sums(weights) + 1)
    slopes *= weights
    most = quantile(np.abs(slopes[::8][weights[::8] > 0]), 0.9)
    return slopes.clip(-most, most, out=slopes)


def _whitened(planes: Field) -> Field:
    """Every frequency gets one weight. A seam, or any regular pattern, fills few of them and so drops out."""
    rows = -(-planes.shape[1] // 32) * 32  # a size that transforms quickly
    half, columns = int(_KEPT * rows / 2), int(_KEPT * planes.shape[2])
    count = (columns - 1) // 2
    along = to_spectra(planes, count).reshape(len(planes), -1, count)
    spectra = np.fft.fft(along, rows, axis=1, norm="ortho")
    spectra = np.concatenate([spectra[:, :half], spectra[:, -half:]], axis=1)
    taper = np.outer(
        np.cos(_TAPER * np.fft.fftfreq(2 * half)), np.cos(_TAPER * np.arange(1, count + 1) / columns)
    )
    spectra *= taper.astype(np.float32) / (np.abs(spectra) + 1e-12)
    return np.asarray(
        np.ascontiguousarray(np.fft.ifft(spectra, axis=1)).view(np.float32) @ waves(count, columns)
    )


def _cells_under(cells: int) -> NDArray[np.intp]:
    return np.rint(np.arange(int(_KEPT * cells)) / _KEPT).astype(np.intp)
