"""Bias and linearity: how the station's readings differ from a caliper's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Values = NDArray[np.float64]

LEAST_CORES = 3  # a line through two says nothing of its own error
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """With its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, standard_error: float, degrees_of_freedom: int) -> Estimate:
        margin = float(stats.t.ppf((1 + _CONFIDENCE) / 2, degrees_of_freedom) * standard_error)
        return cls(float(value), float(value) - margin, float(value) + margin)

    @property
    def significant(self) -> bool:
        return not self.low <= 0 <= self.high


@dataclass(frozen=True, eq=False)
class Agreement:
    """Each core counts once: its scans share the caliper's error, and the method's error on its marks."""

    references: Values
    errors: Values  # the station's reading less the reference

    @classmethod
    def of(cls, references: Sequence[float], readings: Sequence[float]) -> Agreement:
        return cls(np.array(references), np.subtract(readings, references))

    @property
    def bias(self) -> Estimate:
        return Estimate.of(self.errors.mean(), stats.sem(self.errors), len(self.errors) - 1)

    @property
    def slope(self) -> Estimate:
        """How the error grows with the size. A linear gauge has none."""
        slope, _, variance = self._line
        return Estimate.of(slope, np.sqrt(variance / self._sum_of_squares), len(self.errors) - 2)

    def bias_at(self, size: float) -> Estimate:
        slope, intercept, variance = self._line
        leverage = 1 / len(self.errors) + (size - self.references.mean()) ** 2 / self._sum_of_squares
        return Estimate.of(intercept + slope * size, np.sqrt(variance * leverage), len(self.errors) - 2)

    @property
    def _sum_of_squares(self) -> float:
        """Of the references, about their mean."""
        return float(len(self.references) * self.references.var())

    @cached_property
    def _line(self) -> tuple[float, float, float]:
        """Slope, intercept, and the variance of the errors about the line."""
        slope, intercept = np.polyfit(self.references, self.errors, 1)
        residuals = self.errors - intercept - slope * self.references
        return slope, intercept, residuals @ residuals / (len(residuals) - 2)
