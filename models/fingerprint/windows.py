"""Short windows of one fingerprint, each correlated with every place in another."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from models.fingerprint.fourier import to_spectra, waves
from models.measuring.grid import Field, Indices, window_sums

Grain = NDArray[np.int8]

# A window is 26 mm long: over so little, even a turn that is 15% out stays in step.
WINDOW_ROWS = 14
_MOST_WINDOWS = 12
# 11 mm either way along the core, for play in where it is laid, and creep as it turns.
MOST_SHIFT = 6


@dataclass(frozen=True, eq=False)
class Correlations:
    starts: Indices  # each window's first row
    sds: Field  # windows x shifts x rows of the other scan, in standard deviations of chance
    shared_wall: Field  # windows x 1 x rows: how much wall both show there, from 0 to 1


def correlate(ours: Grain, theirs: Grain) -> Correlations:
    our_wall, their_wall = _wall_by_row(ours), _wall_by_row(theirs)
    starts = _window_starts(our_wall)
    rows = starts[:, None] + np.arange(WINDOW_ROWS)
    sums = _sums_of_products(ours[rows], theirs)
    shared = (our_wall[rows] @ sliding_window_view(their_wall, WINDOW_ROWS).T.copy())[:, None] + 1e-3
    # Nearly every place is a mismatch, so the sums themselves show what chance gives for so much wall.
    variance = np.einsum("wsr,wsr->ws", sums, sums)[..., None] / shared.sum(axis=2, keepdims=True)
    sums *= 1 / np.sqrt(variance + 1e-9)
    sums *= 1 / np.sqrt(shared)
    return Correlations(starts, sums, shared / shared.max())


def _wall_by_row(grain: Grain) -> Field:
    """As the grain's power, since that is what a correlation's scatter follows."""
    values = grain.reshape(len(grain), -1).astype(np.float32)
    power: Field = np.einsum("ij,ij->i", values, values)
    power /= power.max() + 1
    return power


def _window_starts(wall: Field) -> Indices:
    """One in each equal sector of the scan, where that has the most wall. No two overlap."""
    windows = min(_MOST_WINDOWS, len(wall) // WINDOW_ROWS)
    sector = len(wall) // windows
    firsts = sector * np.arange(windows)
    choices = window_sums(wall, WINDOW_ROWS)[firsts[:, None] + np.arange(sector - WINDOW_ROWS + 1)]
    starts: Indices = firsts + choices.argmax(axis=1)
    return starts


def _sums_of_products(windows: Grain, whole: Grain) -> Field:
    """Windows x shifts x rows. Along the core this is a Fourier transform, and round it a matrix product."""
    _, planes, columns = whole.shape
    count = (columns - 1) // 2
    ours, theirs = (to_spectra(grain.astype(np.float32), count).T.copy() for grain in (windows, whole))
    ours = ours.conj().reshape(count, len(windows), -1)
    places = sliding_window_view(theirs, ours.shape[2], axis=1)[:, ::planes]
    cross = np.empty((len(windows), 2 * count, places.shape[1]), np.float32)
    for frequency in range(count):  # one at a time, so that the copy stays in the cache
        products = ours[frequency] @ places[frequency].copy().T
        cross[:, 2 * frequency], cross[:, 2 * frequency + 1] = products.real, products.imag
    return np.asarray(waves(count, columns).T[np.arange(-MOST_SHIFT, MOST_SHIFT + 1)] @ cross)
