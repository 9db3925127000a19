"""Axes whose ticks are round numbers and fall evenly on the rows of a terminal."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_FOOT = 0.3  # of the bottom row, so that the lowest value is on a dot of its own

_MOST_ROWS_A_MARK, _FEW_MARKS = 1.5, 0.25  # a column


def round_steps(about: float) -> Iterator[float]:
    """1, 2, 2.5, 5, 10 …, from somewhat below `about`."""
    power = 10.0 ** math.floor(math.log10(about))
    while True:
        yield from (power * each for each in (1, 2, 2.5, 5))
        power *= 10


def marked_columns(rows: range, column: Callable[[int], int], first_from: Callable[[int], int | None]) -> Iterator[int]:
    """The first marked row in each column. It takes one search a column, however many rows that stands for."""
    start = rows.start
    while (position := first_from(start)) is not None and position in rows:
        yield position
        start = rows.start + bisect_right(rows, column(position), key=column)


def has_room_for(marks: int, rows: int, columns: int) -> bool:
    """Otherwise they would merge into a line, as if every row had one."""
    return rows < _MOST_ROWS_A_MARK * columns or marks <= _FEW_MARKS * columns


def rows_by_column(rows: range, column: Callable[[int], int]) -> Iterator[range]:
    """The rows that share each column."""
    start = rows.start
    while start < rows.stop:
        stop = rows.start + bisect_right(rows, column(start), key=column)
        yield range(start, stop)
        start = stop


def tick_label(value: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.6g}{suffix}"
    return f"{round(value, 9) + 0.0:.7g}"


def dollar_label(value: float) -> str:
    is_in_cents = value < 1000 and round(value, 2) == round(value, 9) and round(value, 9) % 1
    return f"${value:.2f}" if is_in_cents else "$" + tick_label(value)


def dollar_labels(ticks: Iterable[float | None]) -> Callable[[float], str]:
    """One form for all the ticks of an axis."""
    amounts = [tick for tick in ticks if tick]
    if max(amounts, default=0) >= 1000:
        return dollar_label
    digits = next((digits for digits in (0, *range(2, 9)) if all(round(each, digits) == each for each in amounts)), 9)
    return lambda value: f"${value:.{digits}f}"


class Scale(NamedTuple):
    bottom: float
    step: float
    rows_a_step: int
    first_tick: int = 0  # the lowest row that has one

    @classmethod
    def covering(cls, low: float, high: float, height: int, whole: bool) -> "Scale":
        """The scale that uses most of the height. `whole` keeps ticks to whole numbers."""
        extent = max(high - low, abs(high) * 1e-4, 1e-6) if high > low else abs(high) / 10 or 1
        choices: list[Scale] = []
        for rows in (1,) if height < 3 else (2, 3) if height < 10 else range(3, max(6, height // 3)):
            for step in round_steps(extent / height / 2):
                bottom_row = math.floor(low / step * rows + 1e-9)
                scale = cls(bottom_row * step / rows, step, rows, -bottom_row % rows)
                if scale.y(high) < height - 0.05 and (not whole or step.is_integer()):
                    if scale.first_tick + rows < height or not choices:
                        choices.append(scale)
                    break
                if step > 100 * (extent + abs(low) + 1):
                    choices.append(cls(low, step, rows))
                    break
        return max(choices, key=lambda scale: scale.rows_a_step / scale.step)

    @classmethod
    def between(cls, low: float, high: float, height: int) -> "Scale":
        """With a tick at each end, for a few rows, half of which round ticks could leave unused."""
        return cls(low, high - low, height - 1)

    def y(self, value: float) -> float:
        return _FOOT + (value - self.bottom) / self.step * self.rows_a_step

    def ticks(self, height: int) -> list[float | None]:
        """For each row, from the top."""
        return [
            None if (row - self.first_tick) % self.rows_a_step else self._value_at(row)
            for row in reversed(range(height))
        ]

    def _value_at(self, row: int) -> float:
        return float(f"{round(self.bottom + row * self.step / self.rows_a_step, 12):.12g}") + 0.0
