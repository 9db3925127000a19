"""A plan's quota, as the log reports it: the latest reading of each window, and the stretches spent near its end."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.sessions import Quota

ALARM = 0.8
_RECENT_RISES = 20
_DRIFT = 600  # seconds by which two readings of one period can differ about its reset


class HighUse(NamedTuple):
    """Readings of one window that are over the alarm level, with no reset among them."""

    number: int  # of the first, among all readings
    first: Quota
    last: Quota
    peak: float
    is_latest: bool = True


class Quotas(NamedTuple):
    # By the window's minutes.
    latest: dict[int | None, Quota]
    rises: dict[int | None, tuple[Quota, ...]]  # the recent readings that were higher than the one before
    open: dict[int | None, int]  # an index in `high_uses`
    high_uses: list[HighUse]

    def extended(self, readings: Sequence[Quota], start: int) -> "Quotas":
        new = Quotas(self.latest.copy(), self.rises.copy(), self.open.copy(), self.high_uses.copy())
        for number, reading in enumerate(readings, start):
            new._take(number, reading)
        return new

    def _take(self, number: int, reading: Quota) -> None:
        window, before = reading.minutes, self.latest.get(reading.minutes)
        self.latest[window] = reading
        was_reset = before is not None and _was_reset(before, reading)
        if before is None or was_reset or reading.used < self.rises[window][0].used:
            self.rises[window] = (reading,)
        elif reading.used > self.rises[window][-1].used:
            self.rises[window] = (*self.rises[window], reading)[-_RECENT_RISES:]
        if window in self.open and (was_reset or reading.used <= ALARM):
            index = self.open.pop(window)
            self.high_uses[index] = self.high_uses[index]._replace(is_latest=False)
        if window in self.open:
            use = self.high_uses[self.open[window]]
            self.high_uses[self.open[window]] = use._replace(last=reading, peak=max(use.peak, reading.used))
        elif reading.used > ALARM:
            self.open[window] = len(self.high_uses)
            self.high_uses.append(HighUse(number, reading, reading, reading.used))

    def runs_out(self, window: int | None) -> float | None:
        """When it will all be used at the recent rate, if that is before the reset."""
        first, last = self.rises[window][0], self.latest[window]
        if not (first.time and last.time and last.resets) or last.time <= first.time:
            return None
        if not first.used < last.used < 1:
            return None
        moment = last.time + (1 - last.used) * (last.time - first.time) / (last.used - first.used)
        return moment if moment < last.resets else None


def _was_reset(before: Quota, reading: Quota) -> bool:
    if not before.resets or reading.resets == before.resets:
        return False
    if reading.time:
        return reading.time >= before.resets
    return (reading.resets or 0) - before.resets > _DRIFT
