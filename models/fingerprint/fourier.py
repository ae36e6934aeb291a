"""Fourier transforms along the core, as matrices: on so few columns they are quicker than an FFT."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from models.measuring.grid import Field

Spectra = NDArray[np.complex64]


def to_spectra(profiles: Field, count: int) -> Spectra:
    """The lowest frequencies of the last axis, from 1 to `count`. Frequency 0 holds the rig's shaking."""
    columns = profiles.shape[-1]
    return np.asarray((profiles.reshape(-1, columns) @ waves(count, columns).T).view(np.complex64))


@lru_cache(maxsize=8)
def waves(count: int, columns: int) -> Field:
    """For each frequency a row of its cosine, and then one of its negative sine."""
    angles = 2 * np.pi / columns * np.outer(np.arange(1, count + 1), np.arange(columns))
    return np.stack([np.cos(angles), -np.sin(angles)], axis=1).reshape(-1, columns).astype(np.float32)
