"""A plan's quota, as the log reports it: the latest reading of each window, and the times spent near its end."""

from collections import defaultdict
from typing import NamedTuple

from ..model.loop import Loop, once_per_loop
from ..model.sessions import Quota
from ..model.values import MINUTE

ALARM = 0.8
_RECENT_RISES = 20
_DRIFT = 10 * MINUTE  # by which two readings of one period can differ about its reset


class HighUse(NamedTuple):
    """Readings of one window that are over the alarm level, with no reset among them."""

    first: Quota
    last: Quota
    peak: float
    goes_on: bool = False
    runs_out: float | None = None  # when it will all be used at the recent rate, if that is before the reset


@once_per_loop
def latest_readings(loop: Loop) -> list[Quota]:
    """The last reading of each window, the shortest window first."""
    latest = {reading.minutes: reading for reading in loop.quota}
    return sorted(latest.values(), key=lambda reading: reading.minutes or 0)


def tightest_reading(loop: Loop, now: float) -> Quota | None:
    """Of the window that is most used. A reading from before its reset says nothing of the present."""
    current = [reading for reading in latest_readings(loop) if not reading.resets or reading.resets > now]
    return max(current, key=lambda reading: (min(reading.used, 1), reading.resets or 0), default=None)


@once_per_loop
def high_uses(loop: Loop) -> list[HighUse]:
    """Oldest first."""
    crowded_windows = {reading.minutes for reading in loop.quota if reading.used > ALARM}
    by_window = defaultdict[int | None, list[Quota]](list)
    for reading in loop.quota if crowded_windows else ():
        by_window[reading.minutes].append(reading)
    found = [use for window in crowded_windows for use in _high_uses_of(by_window[window])]
    return sorted(found, key=lambda use: use.first.order)


def _high_uses_of(readings: list[Quota]) -> list[HighUse]:
    """The readings are of one window."""
    spells: list[list[Quota]] = []
    before = None
    for reading in readings:
        if reading.used > ALARM:
            if before is None or before.used <= ALARM or _was_reset(before, reading):
                spells.append([])
            spells[-1].append(reading)
        before = reading

    uses = [HighUse(first=spell[0], last=spell[-1], peak=max(each.used for each in spell)) for spell in spells]
    if readings[-1].used > ALARM:
        uses[-1] = uses[-1]._replace(goes_on=True, runs_out=_when_it_runs_out(readings))
    return uses


def _when_it_runs_out(readings: list[Quota]) -> float | None:
    first, last = _recent_rises(readings)[0], readings[-1]
    if not (first.time and last.time and last.resets) or last.time <= first.time:
        return None
    if not first.used < last.used < 1:
        return None
    per_second = (last.used - first.used) / (last.time - first.time)
    moment = last.time + (1 - last.used) / per_second
    return moment if moment < last.resets else None


def _recent_rises(readings: list[Quota]) -> list[Quota]:
    """The latest readings that were higher than those before them, since the last reset."""
    before = readings[0]
    rises = [before]
    for reading in readings:
        if reading.used < rises[0].used or _was_reset(before, reading):
            rises = [reading]
        elif reading.used > rises[-1].used:
            rises = [*rises, reading][-_RECENT_RISES:]
        before = reading
    return rises


def _was_reset(before: Quota, reading: Quota) -> bool:
    if not before.resets or reading.resets == before.resets:
        return False
    if reading.time:
        return reading.time >= before.resets
    return (reading.resets or 0) - before.resets > _DRIFT
