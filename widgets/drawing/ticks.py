"""What is written under a chart: row numbers, clock times or amounts."""

import time
from bisect import bisect_left
from collections.abc import Callable

from ...core.model.trace import Trace
from ...core.text.figures import DAY
from .scale import round_steps

Tick = tuple[float, str]  # a position, which may lie between two rows, and its label
Ticker = Callable[[int], list[Tick]]  # given how many columns there are

_MINUTE, _HOUR = 60, 3600
_LABEL = 8  # columns, with the space beside it
_CLOCK_STEPS = (
    *(each * unit for unit in (1, _MINUTE) for each in (1, 2, 5, 10, 15, 30)),
    *(each * _HOUR for each in (1, 2, 3, 6, 12)),
)


def _whole_step(least: float) -> int:
    return int(next(step for step in round_steps(max(1, least)) if step >= max(1, least) and step.is_integer()))


def numbered(trace: Trace, rows: range, charted: range) -> Ticker:
    """The rows' own numbers, carried on where a forecast or a longer run takes the chart past them."""

    def number(position: int) -> int:
        return trace.number(min(position, rows[-1])) + max(0, position - rows[-1])

    def ticks(columns: int) -> list[Tick]:
        step = _whole_step((len(str(number(charted[-1]))) + 4) * (len(charted) - 1) / columns)
        positions = sorted({charted.start, *charted[-number(charted.start) % step :: step]})
        return [(position, str(number(position))) for position in positions]

    return ticks


def timed(trace: Trace, rows: range, charted: range) -> Ticker:
    """Round clock times, each between the rows that came before and after it. Without times, row numbers."""
    known = trace.time.known(rows.start, rows.stop)
    if known.count(1) * 2 <= len(rows):
        return numbered(trace, rows, charted)
    dated = range(rows.start + known.find(1), rows.start + known.rfind(1) + 1)

    def time_at(position: int) -> float:
        return trace.time.last_before(position + 1)

    first, last = time_at(dated[0]), time_at(dated[-1])
    if last - first < 1:
        return numbered(trace, rows, charted)

    def ticks(columns: int) -> list[Tick]:
        if _LABEL * len(charted) <= columns:  # each row has room for its own time
            step = 1 if last - first < _MINUTE * len(dated) else _MINUTE
            return [(position, _clock(time_at(position), step, as_date=False)) for position in dated]
        least = (last - first) * _LABEL / (columns * len(dated) / len(charted))
        step = next((step for step in _CLOCK_STEPS if step >= least), None) or _whole_step(least / DAY) * DAY
        local = time.localtime(first).tm_gmtoff
        found: list[Tick] = [(dated.start, _clock(first, step, last - first > DAY))]
        for moment in range(int((first + local) // step + 1) * step - local, int(last) + 1, step):
            after = dated[min(bisect_left(dated, moment, key=time_at), len(dated) - 1)]
            early = (time_at(after) - moment) / (time_at(after) - time_at(after - 1))
            is_new_day = last - first > DAY and (moment + local) % DAY == 0
            found.append((after - early, _clock(moment, step, is_new_day)))
        return found

    return ticks


def _clock(moment: float, step: int, as_date: bool) -> str:
    return time.strftime("%m-%d" if as_date else "%H:%M:%S" if step < _MINUTE else "%H:%M", time.localtime(moment))


def amounts(total: float, positions: int, label: Callable[[float], str]) -> Ticker:
    """For a chart whose positions stand for 0 to `total`."""

    def ticks(columns: int) -> list[Tick]:
        least = total * _LABEL / columns
        step = next(step for step in round_steps(least) if step >= least)
        return [(index * step / total * (positions - 1), label(index * step)) for index in range(int(total / step) + 1)]

    return ticks
