"""A chart's axes: which cell a value or a slot falls in, and ticks that are round and evenly spaced."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...core.text import figures
from ...core.text.figures import DAY, HOUR, MINUTE

_SLACK = 1e-9
_WIDEST_PITCH = 7  # columns for one bar, with its gap, on a narrow chart
_FEWEST_BARS = 8  # that a wide one leaves room for
_LEAST_FILL = 2 / 3  # of the plot, that a neater layout must still use
_LEAST_FOR_ROUND_TICKS = 8  # rows, on an axis that does not start at zero


def round_steps(least: float) -> Iterator[float]:
    """1, 2, 2.5, 5, 10 and so on, from `least` up."""
    power = 10.0 ** math.floor(math.log10(least))
    while True:
        for factor in (1, 2, 2.5, 5):
            if power * factor >= least * (1 - _SLACK):
                yield power * factor
        power *= 10


def whole_step(least: float) -> int:
    return int(next(step for step in round_steps(max(1, least)) if step.is_integer()))


class Scale(NamedTuple):
    """The vertical axis. Rows count from 0 at the bottom, and a row's value is at its middle, where its tick is."""

    lowest: float  # the value of the bottom row
    per_row: float
    ticked_rows: range

    @classmethod
    def from_zero(cls, high: float, height: int, is_whole: bool) -> "Scale":
        """Zero is on the axis, in the row below the plot. `is_whole` keeps the ticks to whole numbers."""
        choices: list[Scale] = []
        for rows in _rows_between_ticks(height):
            least = (high or 1) * rows / (height + 0.5)
            step = whole_step(least) if is_whole else next(round_steps(least))
            choices.append(cls(step / rows, step / rows, range(rows - 1, height, rows)))
        return min(choices, key=lambda scale: scale.per_row)

    @classmethod
    def through(cls, line: float, high: float, height: int) -> "Scale | None":
        """From zero, with a row exactly at `line`. None if that would leave much of the height unused."""
        rows = min(height, math.floor(line * (height + 0.5) / high))
        if rows < 2 or high * rows / line < _LEAST_FILL * height:
            return None
        spacings = (rows // parts for parts in (4, 2) if rows % parts == 0)
        spacing = next((each for each in spacings if each >= _rows_between_ticks(height).start), rows)
        return cls(line / rows, line / rows, range(spacing - 1, height, spacing))

    @classmethod
    def between(cls, low: float, high: float, height: int) -> "Scale":
        if high - low <= abs(high) * _SLACK:
            step = next(round_steps(abs(high) / 20 or 1))
            middle = height // 2
            return cls(low - middle * step, step, range(middle, middle + 1))
        if height < _LEAST_FOR_ROUND_TICKS:
            # Round ticks could leave half of so few rows unused, so there is one at each end.
            gaps = max(1, height - 1)
            return cls(low, (high - low) / gaps, range(0, height, gaps))
        choices = [cls._rounded(low, high, height, rows) for rows in _rows_between_ticks(height)]
        return min(choices, key=lambda scale: scale.per_row)

    @classmethod
    def _rounded(cls, low: float, high: float, height: int, rows: int) -> "Scale":
        steps = round_steps((high - low) * rows / height)
        while True:
            per_row = next(steps) / rows
            rows_from_zero = round(low / per_row)
            scale = cls(rows_from_zero * per_row, per_row, range(-rows_from_zero % rows, height, rows))
            if scale.y(high) < height:
                return scale

    def y(self, value: float) -> float:
        """In rows above the bottom edge."""
        return 0.5 + (value - self.lowest) / self.per_row

    def holds(self, value: float, height: int) -> bool:
        """Also what is between the plot and its axis."""
        return -0.5 - _SLACK <= self.y(value) <= height

    def row(self, value: float) -> int:
        return math.ceil(self.y(value) - _SLACK) - 1

    def ticks(self) -> dict[int, float]:
        """By row. The rounding takes off what floating point adds, and `+ 0.0` the sign of a zero."""
        digits = 6 - math.floor(math.log10(self.per_row))
        return {row: round(self.lowest + row * self.per_row, digits) + 0.0 for row in self.ticked_rows}


def _rows_between_ticks(height: int) -> range:
    if height < 4:
        return range(max(1, height), max(1, height) + 1)
    if height < 10:
        return range(2, height // 2 + 1)
    return range(3, max(6, height // 3))


class Slots(NamedTuple):
    """The horizontal axis: `length` evenly spaced slots, each for one row of the table."""

    length: int
    pitch: float  # columns for each

    @classmethod
    def filling(cls, length: int, columns: int) -> "Slots":
        return cls(length, columns / max(1, length))

    @classmethod
    def for_bars(cls, length: int, columns: int) -> "Slots":
        """All equally wide, unless that would leave much of the chart empty."""
        widest = max(_WIDEST_PITCH, columns // _FEWEST_BARS)
        pitch = min(widest, columns // max(1, length))
        if pitch == widest or pitch * length >= _LEAST_FILL * columns:
            return cls(length, pitch)
        return cls.filling(length, columns)

    @property
    def are_crowded(self) -> bool:
        return self.pitch < 1

    def x(self, slot: float) -> float:
        return (slot + 0.5) * self.pitch

    def column(self, slot: float) -> int:
        """Its middle one, or the left one of two."""
        return max(0, math.ceil(self.x(slot) - _SLACK) - 1)

    def under(self, column: int) -> range:
        """The slots that a column shows."""
        if self.are_crowded:
            start, stop = (math.floor(edge / self.pitch + 0.5 + _SLACK) for edge in (column, column + 1))
        else:
            start = int((column + 0.5) / self.pitch)
            stop = start + 1
        return range(min(start, self.length), min(stop, self.length))


Tick = tuple[float, str]  # a slot and its label
Ticker = Callable[[float], Iterable[Tick]]  # given how many columns a slot has

_BETWEEN_LABELS = 4  # columns
_CLOCK_STEPS = (
    *(1, 2, 5, 10, 15, 30),
    *(minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 4, 6, 12, 24)),
)
_MOST_UNEVEN = 1.3  # the widest gap between ticks, over the narrowest


def numbered(count: int, number: Callable[[int], int]) -> Ticker:
    """Round numbers, where the slots' own numbers go up by one."""

    def ticks(pitch: float) -> list[Tick]:
        room = len(str(number(count - 1))) + _BETWEEN_LABELS
        step = whole_step(room / pitch)
        return [(slot, str(number(slot))) for slot in range(-number(0) % step, count, step)]

    return ticks


def labelled_evenly(count: int, label: Callable[[int], str]) -> Ticker:
    """The labels of slots that are equally far apart, from the first."""

    def ticks(pitch: float) -> list[Tick]:
        room = max(len(label(0)), len(label(count - 1))) + _BETWEEN_LABELS
        step = math.ceil(room / pitch)
        return [(slot, label(slot)) for slot in range(0, count, step)]

    return ticks


def clock_times(moments: Sequence[float], otherwise: Ticker) -> Ticker:
    """Round times, if the rows came evenly enough for those to be evenly spaced."""
    span = moments[-1] - moments[0]

    def written(moment: float, step: float) -> str:
        return time.strftime(_time_form(span, step), time.localtime(moment))

    def ticks(pitch: float) -> Iterable[Tick]:
        room = len(written(moments[0], step=span / 10)) + _BETWEEN_LABELS
        least = span * room / (pitch * (len(moments) - 1))
        step = next((step for step in _CLOCK_STEPS if step >= least), None)
        found = _round_times(moments, step) if step else []
        if step and _are_even([slot for slot, _ in found], len(moments)):
            return [(slot, written(moment, step)) for slot, moment in found]
        return otherwise(pitch)

    return ticks


def _are_even(slots: Sequence[float], count: int) -> bool:
    """Whether they are about equally far apart, and reach from one end to the other."""
    gaps = [after - before for before, after in pairwise(slots)]
    return bool(gaps) and max(slots[0], *gaps, count - 1 - slots[-1]) <= _MOST_UNEVEN * min(gaps)


def _round_times(moments: Sequence[float], step: float) -> list[tuple[float, float]]:
    """Each with its place among the slots, which may be between two."""
    local = moments[0] + time.localtime(moments[0]).tm_gmtoff
    moment = moments[0] + -local % step
    found: list[tuple[float, float]] = []
    while moment <= moments[-1]:
        after = min(max(1, bisect_left(moments, moment)), len(moments) - 1)
        earlier, later = moments[after - 1], moments[after]
        share = (moment - earlier) / (later - earlier) if later > earlier else 0
        found.append((after - 1 + share, moment))
        moment += step
    return found


def _time_form(span: float, step: float) -> str:
    """As coarse as it can be while neighbouring labels still differ."""
    if step >= DAY:
        return figures.day_form()
    if span > DAY:
        return figures.day_form() + " %H:%M"
    return "%H:%M" if step >= MINUTE else "%H:%M:%S"


def amounts(total: float, count: int, written: figures.Written) -> Ticker:
    """For slots that stand for 0 to `total`."""

    def ticks(pitch: float) -> list[Tick]:
        room = len(written(total)) + _BETWEEN_LABELS
        step = next(round_steps(total * room / (pitch * count)))
        values = [index * step for index in range(int(total / step) + 1)]
        return [(value / total * (count - 1), written(value)) for value in values]

    return ticks


def count_label(value: float) -> str:
    """As short as it is exact: 50k, 2.5M."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return figures.localized(f"{value / size:.4g}") + suffix
    return figures.localized(f"{value:.4g}")


def dollar_labels(values: Iterable[float]) -> figures.Written:
    """One form for all the ticks of an axis, with no more decimals than they need."""
    values = list(values)
    if max(values, default=0) >= 1000:
        return lambda value: "$" + count_label(value)

    def are_exact(digits: int) -> bool:
        return all(math.isclose(round(value, digits), value) for value in values)

    digits = next(filter(are_exact, (0, 2, 3, 4, 5, 6)), 2)
    return lambda value: "$" + figures.decimal(value, digits)
