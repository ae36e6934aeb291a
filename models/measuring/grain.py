"""The board's fine pattern of height and brightness, by which a place on the wall is known again."""

import numpy as np

from firmware_bridge.scan import Scan
from models.measuring.cells import Cells
from models.measuring.grid import Field, Indices, Mask, column_sums, quantile, window_sums
from models.measuring.places import Reading
from models.measuring.relief import Relief

# The grain is sampled in so many bands round the core, over lags of up to about 5 mm.
_BANDS, _BAND_PROFILES, _LAGS = 24, 24, 13
_LEAST_GRAIN_SHARE = 0.04  # of the variance: seven times what noise gives by chance
# For each lag, the weights that average the pairs of a band's profiles that lie so far apart.
_MEAN_AT_LAG = np.array(
    [np.eye(_BAND_PROFILES, k=lag).ravel() / (_BAND_PROFILES - lag) for lag in range(_LAGS + 1)], np.float32
)


def cell_grain(relief: Relief) -> Field:
    """Less the sensor's own stripes, as the wall shows them: a jaw leaves stripes too."""
    cells = relief.cells
    grain, both = _grain(relief.heights_mm, cells.intensity, cells.seen, 1)
    wall = both * ~relief.damage.marked
    grain -= column_sums(grain * wall) / (column_sums(wall) + 1)
    grain *= both
    return grain


def pixel_grain(scan: Scan, profiles: Indices, stride: int, apart: int) -> Field:
    """Of those profiles, in every `stride`-th column. Steps are taken over `apart` such columns."""
    counts, intensity = (each[profiles, ::stride] for each in (scan.counts, scan.intensity))
    return _grain(counts.astype(np.float32), intensity.astype(np.float32), counts > 0, apart)[0]


def grain_readings(scan: Scan, cells: Cells) -> dict[str, Reading]:
    """A core that lags behind the encoder draws its grain out, and a wheel that slips a while squeezes it.

    The sensor's noise is alike at no lag and its stripes at every lag, so neither counts.
    """
    band = np.arange(_BAND_PROFILES) * cells.rows.gap
    firsts = np.linspace(0, len(scan.counts) - 1 - band[-1], _BANDS).astype(np.intp)
    grain = pixel_grain(scan, (firsts[:, None] + band).ravel(), cells.columns.stride, 1)
    grain = grain.reshape(_BANDS, _BAND_PROFILES, -1)
    by_band = _MEAN_AT_LAG @ (grain @ grain.swapaxes(1, 2).copy()).reshape(_BANDS, -1).T
    # From the longest lag to the shortest, so that it rises.
    likeness = np.maximum.accumulate(by_band[:0:-1].sum(axis=1))
    lag = float(np.interp((likeness[0] + likeness[-1]) / 2, likeness, np.arange(_LAGS, 0, -1)))
    shows_grain = likeness[-1] - likeness[0] > _LEAST_GRAIN_SHARE * by_band[0].sum()
    # Where the core stands still, profiles are as alike far apart as close together, and this falls to 0.
    close = window_sums((by_band[1:3].mean(axis=0) - by_band[8]) / (by_band[0] + 1e-6), _BANDS // 5 + 1)
    return {
        "grain_mm": Reading(lag * cells.rows.gap * cells.rows.pixel_mm if shows_grain else 0),
        "even_pace_share": Reading(max(float(close.min()), 0) / max(float(close.max()), 1e-6)),
    }


def _grain(heights: Field, intensity: Field, seen: Mask, apart: int) -> tuple[Field, Field]:
    """The steps between columns that lie so far apart; and 1 where both were seen."""
    both = _with_next(seen.view(np.uint8).astype(np.float32), apart, np.multiply)
    both[:, -apart:] = 0  # their next is in another profile
    grain, stride = np.zeros_like(both), len(both) // 24 + 1
    for values in (heights, intensity):
        steps = _with_next(values, apart, np.subtract)
        steps *= 1 / (quantile(np.abs(steps[::stride][both[::stride] > 0]), 0.75) + 1e-6)
        grain += steps.clip(-1, 1, out=steps)  # so that a mark's edge counts for no more than a fibre
    grain *= both
    return grain, both


def _with_next(values: Field, apart: int, combine: np.ufunc) -> Field:
    """Each value with one further on. Taken as one long row, which is faster."""
    combined = np.zeros(values.shape, np.float32)
    combine(values.ravel()[:-apart], values.ravel()[apart:], out=combined.ravel()[:-apart])
    return combined
