"""Smooth curves through readings of which many are not to be trusted."""

from functools import lru_cache

import numpy as np

from models.measuring.grid import Field


def robust_weights(residual_mm: Field, band_mm: float) -> Field:
    """Geman and McClure's: 1 on the fit, a quarter at the band's edge, and next to nothing beyond it."""
    return np.square(band_mm**2 / (band_mm**2 + np.square(residual_mm)))


def smoothed(values: Field, weights: Field, cycles: float) -> Field:
    """Weighted least squares that follows waves of up to so many cycles, and bridges values of no weight.

    It is a second-order Butterworth filter where the weights are even.
    """
    waves, penalty = _waves(len(values), cycles)
    weighted = waves * (weights / (float(weights.sum()) + 1e-30))
    terms = np.linalg.solve(weighted @ waves.T + penalty, weighted @ values)
    return np.asarray(terms @ waves, np.float32)


@lru_cache(maxsize=32)
def _waves(size: int, cycles: float) -> tuple[Field, Field]:
    """A line and a parabola, so that the two ends need not meet, and then cosines; and each one's cost."""
    way = (np.arange(size) + 0.5) / size
    counts = np.arange(1, 4 * cycles + 1) / 2
    waves = np.vstack([np.ones(size), way, np.square(2 * way - 1), np.cos(2 * np.pi * np.outer(counts, way))])
    mean_squares = waves[2:].var(axis=1)
    costs = mean_squares * (np.array([0.5, *counts]) / cycles) ** 4
    return waves, np.diag(np.array([0, 0, *costs]) + 1e-12)
