"""A softwood log with taper, sweep and ovality, and what a ring scanner sees of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.sawlog.scans import Floats

LENGTHS_MM = (2400, 3000, 3600, 4200, 4800)
_TRIM_MM = 50, 200  # logs are cut longer than their boards by a margin in this range
_ROUGHNESS_MM = 1.0  # bark and the scanner's noise


@dataclass(frozen=True)
class Log:
    """It lies along z with its top end at 0, and bows towards +y, as a sawyer would turn it."""

    length_mm: float
    top_diameter_mm: float
    taper_mm_per_m: float = 0.0
    sweep_mm: float = 0.0
    ovality: float = 0.0  # the long axis is this much longer than the mean, and the short one shorter
    oval_turn_rad: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        length_mm = rng.choice(LENGTHS_MM) + rng.uniform(*_TRIM_MM)
        return cls(
            length_mm=length_mm,
            top_diameter_mm=130 + 230 * rng.beta(2, 3),
            taper_mm_per_m=rng.uniform(5, 16),
            sweep_mm=abs(rng.normal(0, 0.005)) * length_mm,
            ovality=rng.uniform(0, 0.06),
            oval_turn_rad=rng.uniform(0, np.pi),
        )

    def pith_mm(self, z_mm: Floats) -> Floats:
        """The y of the centre line, which is 0 half-way between its extremes."""
        along = z_mm / self.length_mm
        return self.sweep_mm * (4 * along * (1 - along) - 0.5)

    def radius_mm(self, z_mm: Floats, bearing_rad: Floats) -> Floats:
        mean_mm = (self.top_diameter_mm + self.taper_mm_per_m * z_mm / 1000) / 2
        return mean_mm * (1 + self.ovality * np.cos(2 * (bearing_rad - self.oval_turn_rad)))

    def holds(self, x_mm: Floats, y_mm: Floats, z_mm: Floats) -> NDArray[np.bool_]:
        y_mm = y_mm - self.pith_mm(z_mm)
        return np.less_equal(np.hypot(x_mm, y_mm), self.radius_mm(z_mm, np.arctan2(y_mm, x_mm)))

    def scan(self, rng: np.random.Generator, points: int) -> Floats:
        """Evenly spaced rings, with about `points` points on a log of average length, turned at random."""
        per_ring = round(np.sqrt(points / 2))
        rings = round(points / per_ring * self.length_mm / (np.mean(LENGTHS_MM) + np.mean(_TRIM_MM)))
        z_mm, bearing_rad = np.meshgrid(
            np.linspace(0, self.length_mm, rings),
            np.linspace(0, 2 * np.pi, per_ring, endpoint=False),
            indexing="ij",
        )
        radius_mm = self.radius_mm(z_mm, bearing_rad) + rng.normal(0, _ROUGHNESS_MM, z_mm.shape)
        across = radius_mm * np.exp(1j * bearing_rad) + 1j * self.pith_mm(z_mm)
        across *= np.exp(1j * rng.uniform(0, 2 * np.pi))
        return np.stack([across.real, across.imag, z_mm], axis=-1).reshape(-1, 3)
