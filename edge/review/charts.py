"""Charts as shapes placed in per cent. The template draws them as SVG, which fits any screen unscaled."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from edge.reports.steps import Step


@dataclass(frozen=True)
class Shape:
    kind: str  # its CSS class
    x: float
    y: float
    width: float = 0.0
    height: float = 0.0
    text: str = ""
    link: str = ""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def holding(cls, values: Iterable[float], unit: str = "") -> Axis:
        """From one round number to another, in about four steps."""
        values = list(values)
        low, high = min(values), max(values)
        least_step = (high - low or 4) / 4
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least_step)
        first = math.floor(low / step)
        marks = [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
        return cls(marks[0], marks[-1], {mark: f"{round(mark, 6):,g}{unit}" for mark in marks})

    def percent(self, value: float) -> float:
        """A value beyond the axis is drawn at its end."""
        return 100 * min(max((value - self.low) / (self.high - self.low), 0), 1)


class TimeAxis(Axis):
    """Each day of a week is named; of more periods, about five."""

    def __init__(self, edges: list[float], step: Step) -> None:
        periods = list(pairwise(edges))
        by_weekday = step is Step.DAY and len(periods) <= 8  # 7 days that begin at noon touch 8
        pattern = "%H:00" if step is Step.HOUR else "%a" if by_weekday else "%-d %b"
        named = periods if by_weekday else periods[:: math.ceil(len(periods) / 5)]
        ticks = {(start + end) / 2: time.strftime(pattern, time.localtime(start)) for start, end in named}
        super().__init__(edges[0], edges[-1], ticks)
        self.edges = edges


class Chart:
    def __init__(self, title: str, across: Axis, up: Axis, note: str = "") -> None:
        self.title, self.note = title, note
        self.legend: dict[str, str] = {}  # by CSS class
        self.boxes: list[Shape] = []
        self.dots: list[Shape] = []
        self.lines: list[Shape] = []  # from x and y, by width and height
        self._across, self._up = across, up

    def add_bar(
        self, kind: str, span: tuple[float, float], low: float, high: float, text: str, link: str = ""
    ) -> None:
        if high > low:
            left, right = map(self._across.percent, span)
            top, gap = self._y(high), 0.1 * (right - left)
            self.boxes.append(
                Shape(kind, left + gap, top, right - left - 2 * gap, self._y(low) - top, text, link)
            )

    def add_band(self, low: float, high: float) -> None:
        self.boxes.append(Shape("band", 0, self._y(high), 100, max(self._y(low) - self._y(high), 1)))

    def add_dot(self, kind: str, x: float, y: float, text: str = "", link: str = "") -> None:
        self.dots.append(Shape(kind, self._across.percent(x), self._y(y), text=text, link=link))

    def add_curve(self, kind: str, points: Iterable[tuple[float, float]]) -> None:
        placed = [(self._across.percent(x), self._y(y)) for x, y in points]
        self.lines += [Shape(kind, x, y, to_x - x, to_y - y) for (x, y), (to_x, to_y) in pairwise(placed)]

    def add_level(self, kind: str, y: float) -> None:
        self.lines.append(Shape(kind, 0, self._y(y), width=100))

    def add_upright(self, kind: str, x: float) -> None:
        self.lines.append(Shape(kind, self._across.percent(x), 0, height=100))

    @property
    def ticks_up(self) -> list[Shape]:
        return [Shape("", 0, self._y(value), text=text) for value, text in self._up.ticks.items()]

    @property
    def ticks_across(self) -> list[Shape]:
        return [
            Shape("", self._across.percent(value), 0, text=text) for value, text in self._across.ticks.items()
        ]

    def _y(self, value: float) -> float:
        return 100 - self._up.percent(value)
