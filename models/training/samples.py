"""Measured scans, with the core and the label of each. Training never holds the scans themselves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from statistics import median

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.scan import Scan
from models.measuring.survey import column_sd_mm, survey
from models.measuring.table import Measures

Flags = NDArray[np.bool_]
Values = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Sample:
    core: str
    good: bool | None  # None where the core has no label
    measures: Measures
    column_sd_mm: Values
    end: int = 0  # scans of one core with the same number show the same marks
    twin: str | None = None  # another name under which the data set has this core
    copied: bool = False  # a labelled copy of a scan that the data set also has without a label

    @property
    def identity(self) -> str:
        """What validation deals into folds, and counts. Its marks may differ from one name to the next."""
        return self.twin or self.core

    @classmethod
    def of(cls, scan: Scan, core: str, good: bool | None) -> Sample:
        return cls(core, good, survey(scan).measures, column_sd_mm(scan))


class Samples:
    """The same, by column. `cores` numbers each scan's core, and arrays named `core_` go by that number."""

    def __init__(self, rows: Sequence[Sample]) -> None:
        self.rows = rows
        self.good: Flags = np.array([bool(row.good) for row in rows], bool)
        self.bad: Flags = np.array([row.good is not None and not row.good for row in rows], bool)
        self.core_names, self.cores = np.unique([row.core for row in rows], return_inverse=True)
        self._columns: dict[str, Values] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Values:
        """NaN where a scan lacks the measure."""
        if name not in self._columns:
            self._columns[name] = np.array([row.measures.get(name, math.nan) for row in self.rows])
        return self._columns[name]

    def where(self, chosen: Flags) -> Samples:
        return Samples(list(compress(self.rows, chosen)))

    def without_copies(self) -> Samples:
        return Samples([row for row in self.rows if not row.copied])

    @cached_property
    def column_sd_mm(self) -> Values:
        return np.array([row.column_sd_mm for row in self.rows])

    @cached_property
    def ends(self) -> Indices:
        """Numbers the end of a core that each scan shows, through the whole data set."""
        pairs = np.column_stack([self.cores, [row.end for row in self.rows]])
        return np.unique(pairs, axis=0, return_inverse=True)[1].ravel()

    def by_end(self, name: str) -> list[list[float]]:
        """The repeat readings of each end."""
        readings: list[list[float]] = [[] for _ in range(self.ends.max(initial=-1) + 1)]
        for end, value in zip(self.ends.tolist(), self[name].tolist(), strict=True):
            readings[end].append(value)
        return readings

    @cached_property
    def core_good(self) -> Flags:
        return self.core_mean(self.good) > 0.5

    def core_size(self, name: str) -> Values:
        """The median reading of the worse end."""
        return self.core_max(np.array([median(readings) for readings in self.by_end(name)])[self.ends])

    def core_mean(self, values: Values | Flags) -> Values:
        return np.bincount(self.cores, values) / np.bincount(self.cores)

    def core_max(self, values: Values) -> Values:
        highest = np.full(len(self.core_names), -np.inf)
        np.fmax.at(highest, self.cores, values)
        return highest
