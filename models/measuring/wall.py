"""Step 2: where the undamaged wall lies, whatever the standoff, tilt, run-out, ovality and shake.

Each profile is levelled on its own bare wall. That would erase a mark that crosses the whole view, so such
marks are then looked for in the profiles' levels, and put back.
"""

from dataclasses import dataclass

import numpy as np

from models.measuring.across import marks_across
from models.measuring.cells import PLAIN_MM, Cells
from models.measuring.fitting import robust_weights, smoothed
from models.measuring.grid import Field, column_sums, dilated

_TILT_CYCLES = 4.0  # to a turn. Run-out has one, and ovality two
# Each pass trusts a narrower band round the last fit. As it closes in, the chuck's track may count for
# more, and the shape across the view may bend more: (band, weight added to every column, cycles across).
_PASSES = ((0.4, 0.0, 0.7), (0.2, 0.05, 1.3), (0.15, 0.3, 2.5))
_LEVEL_BAND_MM, _LEVEL_LEAST_WEIGHT = 0.2, 0.1


@dataclass(frozen=True, eq=False)
class Wall:
    heights_mm: Field
    shape_mm: Field  # by column: what is the same all the way round, such as a flared end


def fit_wall(cells: Cells) -> Wall:
    quiet = _quiet_columns(cells)
    across = np.linspace(-1, 1, len(quiet), dtype=np.float32)
    tilt_mm, shape_mm = _tilt_and_shape(cells, quiet, across)
    by_row = np.array([np.zeros_like(tilt_mm), tilt_mm, np.ones_like(tilt_mm)])
    by_column = np.array([np.ones_like(across), across, shape_mm])
    level_mm = _levels(cells.heights_mm[:, ::2] - by_row.T @ by_column[:, ::2], cells, quiet[::2])
    by_row[0] = level_mm - marks_across(level_mm, cells)
    return Wall(by_row.T @ by_column, shape_mm)


def _quiet_columns(cells: Cells) -> Field:
    """Weights that favour the columns beside the chuck's track, so that it may fill most of the view."""
    heights_mm, presence = cells.heights_mm[::3].copy(), cells.presence[::3].copy()
    lag = max(1, len(presence) // 48)  # so small a part of a turn that run-out and ovality look straight
    before, middle, after = slice(0, -2 * lag), slice(lag, -lag), slice(2 * lag, None)
    known = presence[before] * presence[middle] * presence[after]
    bend_mm = heights_mm[middle] - (heights_mm[before] + heights_mm[after]) / 2
    total_mm2 = column_sums(np.square(bend_mm).clip(0, (2 * PLAIN_MM) ** 2) * known)
    # No column is rated on a few readings, or far above the others for being a shade smoother.
    variance_mm2 = (total_mm2 + PLAIN_MM**2) / (column_sums(known) + 1e-3) + (PLAIN_MM / 4) ** 2
    variance_mm2 = np.maximum(variance_mm2, dilated(variance_mm2 * cells.in_view, 1))
    quiet: Field = (variance_mm2.min() / variance_mm2) ** 3
    return quiet


def _tilt_and_shape(cells: Cells, quiet: Field, across: Field) -> tuple[Field, Field]:
    """Both change slowly, so a sample of the profiles gives them."""
    rows = np.arange(len(cells.taken))
    sample = rows[:: max(1, len(rows) // 96)]
    residual_mm, presence = cells.heights_mm[sample], cells.presence[sample]
    tilt_mm, shape_mm = np.zeros(len(sample), np.float32), np.zeros_like(across)
    powers = np.array([np.ones_like(across), across, np.square(across)])

    def refit_tilt(weights: Field) -> None:
        weight, first, second = powers @ weights.T + 1e-12
        total_mm, moment_mm = powers[:2] @ (weights * residual_mm).T
        spread = np.maximum(second - first * first / weight, 1e-6)
        own_mm = (moment_mm - total_mm * first / weight) / spread
        step_mm = smoothed(tilt_mm + own_mm, spread, _TILT_CYCLES) - tilt_mm
        residual_mm[:] -= np.array([(total_mm - step_mm * first) / weight, step_mm]).T @ powers[:2]
        tilt_mm[:] += step_mm

    refit_tilt(presence * quiet)
    for band_mm, least_weight, cycles in _PASSES:
        # Pits are broad and ridges narrow, so of two levels the wall is the higher.
        leaning_mm = np.maximum(residual_mm, -2 * residual_mm)
        weights = robust_weights(leaning_mm, band_mm) * presence * (quiet + least_weight)
        refit_tilt(weights)
        weight = column_sums(weights) + 1e-12
        step_mm = smoothed(shape_mm + column_sums(weights * residual_mm) / weight, weight, cycles) - shape_mm
        residual_mm -= step_mm
        shape_mm += step_mm
    return np.interp(rows, sample, tilt_mm).astype(np.float32), shape_mm


def _levels(heights_mm: Field, cells: Cells, quiet: Field) -> Field:
    """Of every profile, from every second column."""
    presence = cells.presence[:, ::2].copy()
    level_mm = (heights_mm * presence) @ quiet / (presence @ quiet + 1e-30)
    residual_mm = heights_mm - level_mm[:, None]
    weights, by_column = robust_weights(residual_mm, _LEVEL_BAND_MM) * presence, quiet + _LEVEL_LEAST_WEIGHT
    level_mm += (weights * residual_mm) @ by_column / (weights @ by_column + 1e-30)
    taken = np.flatnonzero(cells.taken)
    return np.asarray(np.interp(np.arange(len(level_mm)), taken, level_mm[taken]), np.float32)
