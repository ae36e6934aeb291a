"""The size and scale of a scan, which the sensor's job decides."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Geometry:
    columns: int
    profiles: int
    dx_mm: float
    dy_mm: float
    dz_mm: float
    x0_mm: float = 0.0
    y0_mm: float = 0.0
    z0_mm: float = 0.0

    def matches(self, other: Geometry) -> bool:
        """The origin may differ, and so may the last digits of a scale, which writers round differently."""
        scales = (self.dx_mm, other.dx_mm), (self.dy_mm, other.dy_mm), (self.dz_mm, other.dz_mm)
        same_size = (self.columns, self.profiles) == (other.columns, other.profiles)
        return same_size and all(math.isclose(ours, theirs, rel_tol=1e-3) for ours, theirs in scales)

    def __str__(self) -> str:
        scale = f"{self.dx_mm:.4g} x {self.dy_mm:.4g} x {self.dz_mm:.4g} mm"
        return f"{self.columns} x {self.profiles} pixels of {scale}"


CORE_RIG = Geometry(192, 2497, dx_mm=0.38743454, dy_mm=0.38349518, dz_mm=0.004545454, x0_mm=-37.0)
