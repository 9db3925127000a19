"""What a loop cost, what it bought, and what happened on the way."""

from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from ...model.alerts import Alert
from ...model.loop import Loop
from ...model.records import KEEP, RUNNING, Row, spent_on
from ...model.settings import Settings
from ...model.usage import NOT_BILLED, Usage, add_up
from ..alerts import Alerts
from ..breakdown import Spending, spending_by_status
from ..measures import DOLLARS, TOKENS, Measure
from ..pace import suggested_ceiling
from ..scores import DIGITS, luck, score
from ..totals import counted_rows, statuses, totals, unpriced_models
from .commits import Committed, committed
from .events import Events
from .misses import CacheMisses, cache_misses

MOST_LISTED = 10
_ROUND_STREAK = 5
_FEWEST_FOR_A_CEILING = 10  # cycles with counts
_COSTLY = 1.5  # times the average


class Period(NamedTuple):
    started: float
    ended: float


class Payoff(NamedTuple):
    """The first keep that reached 90% of the gain, and the spend on either side of it."""

    position: int
    until: Usage
    after: Usage
    gain_after: float
    keeps_after: int


class EarlyStop(NamedTuple):
    """What would have come of ending the loop once it had gone `streak` cycles with no keep."""

    streak: int
    rows_saved: int
    saved: Usage
    keeps_lost: int
    gain_kept: float | None  # as a share of the gain, if there are scores


class CeilingToSet(NamedTuple):
    """A ceiling that is well clear of the usual cycle, and that some cycle went over."""

    measure: Measure
    size: float
    rings_for: list[int]  # positions


class Recap:
    """Each fact is worked out when it is first asked for."""

    def __init__(self, loop: Loop, settings: Settings, now: float) -> None:
        self.loop = loop
        self.settings = settings
        self.totals = totals(loop)
        self.score = score(loop)
        self.alerts = Alerts(loop, settings, now)

    @cached_property
    def measure(self) -> Measure | None:
        """What spend is told in. Dollars would mislead if some of the counted rows had no price."""
        if self.totals.usd and not self._has_unpriced_tokens():
            return DOLLARS
        if self.totals.tokens:
            return TOKENS
        return DOLLARS if self.totals.usd else None

    def _has_unpriced_tokens(self) -> bool:
        if not self.totals.usage.usd_is_floor:
            return False
        has_unpriced_row = any(row.usage.usd is None and row.usage.tokens for row in self.loop.rows)
        return has_unpriced_row or bool(unpriced_models(self.loop))

    def share(self, usage: Usage, rows: int) -> float:
        """Of the whole spend or, where that is unknown, of the rows."""
        whole = self.measure.of(self.totals.usage) if self.measure else None
        if not self.measure or not whole:
            return rows / self.totals.rows
        return (self.measure.of(usage) or 0) / whole

    @cached_property
    def period(self) -> Period | None:
        """From when the first row began, if that is known, to when the last ended."""
        return joint_period([_period_of(self.loop.rows), _period_of(self.loop.steps)])

    @cached_property
    def circles(self) -> list[Alert]:
        """The times when it was stuck: one that still goes on first, and then the costliest."""

        def gravity(alert: Alert) -> tuple[bool, float]:
            cost = self.measure.of(alert.usage) if self.measure and alert.usage else None
            return alert.active, cost or 0

        return sorted((alert for alert in self.alerts.reported() if alert.kind == "stuck"), key=gravity, reverse=True)

    @property
    def spent_in_circles(self) -> Usage:
        return add_up(alert.usage for alert in self.circles if alert.usage)

    # What it bought

    @property
    def could_be_luck(self) -> bool:
        """Then no keep gets credit for the gain, and no advice rests on it."""
        chance = luck(self.loop)
        return chance is not None and chance.could_be_luck

    @cached_property
    def keeps(self) -> list[int]:
        """Their positions, oldest first."""
        return [position for position, status in enumerate(statuses(self.loop)) if status == KEEP]

    @property
    def latest_keeps(self) -> list[int]:
        """Newest first."""
        return list(islice(reversed(self.keeps), MOST_LISTED))

    @cached_property
    def best_keeps(self) -> list[tuple[int, float]]:
        """Positions and gains, largest first."""
        if self.score is None:
            return []
        return nlargest(MOST_LISTED, self.score.gains(), key=lambda keep: keep[1])

    @cached_property
    def committed(self) -> Committed:
        return committed(self.loop)

    def longest_wait(self, through: int) -> int:
        """The most cycles in a row with no keep that a keep has ended, up to and including a position."""
        longest = waited = 0
        for status in statuses(self.loop)[: through + 1]:
            if status == KEEP:
                longest, waited = max(longest, waited), 0
            elif status != RUNNING:
                waited += 1
        return longest

    @cached_property
    def payoff(self) -> Payoff | None:
        score = self.score
        if score is None or score.payoff is None:
            return None
        position, rows = score.payoff, self.loop.rows
        gain_after = score.gain_of(score.best) - score.gain_of(score.best_before(position + 1))
        return Payoff(
            position=position,
            until=add_up([spent_on(rows[score.start : position]), rows[position].usage]),
            after=self._spent_after(position),
            gain_after=round(gain_after, DIGITS),
            keeps_after=sum(keep > position for keep in self.keeps),
        )

    def _spent_after(self, position: int) -> Usage:
        """With the usage that follows the row and belongs to none, such as an agent's steps after the last row."""
        rows = counted_rows(self.loop)
        return add_up([*(share.usage for share in rows[position].remainder), spent_on(rows[position + 1 :])])

    @cached_property
    def early_stop(self) -> EarlyStop | None:
        """By a round streak that is longer than any before the payoff or, with no scores, before the last keep."""
        if not self.keeps:
            return None
        paid = self.payoff.position if self.payoff else self.keeps[-1]
        streak = (self.longest_wait(through=paid) // _ROUND_STREAK + 1) * _ROUND_STREAK
        later_keeps = [keep for keep in self.keeps if keep >= paid]
        ends = [*later_keeps[1:], self.totals.rows]
        last_keep = next((keep for keep, end in zip(later_keeps, ends, strict=True) if end - keep > streak), None)
        if last_keep is None or last_keep + streak == self.totals.rows - 1:
            return None
        last = last_keep + streak
        score = self.score
        return EarlyStop(
            streak=streak,
            rows_saved=self.totals.rows - 1 - last,
            saved=self._spent_after(last),
            keeps_lost=sum(keep > last for keep in later_keeps),
            gain_kept=score.gain_of(score.best_before(last + 1)) / score.gain if score and score.gain else None,
        )

    @cached_property
    def ceiling_to_set(self) -> CeilingToSet | None:
        """None unless it would have caught something. Where one is set, only a higher one that rings less."""
        loop, counted = self.loop, self.totals.rows - self.totals.rows_without_tokens
        measure = next((each for each in (DOLLARS, TOKENS) if each.ceiling(self.settings, loop.unit)), self.measure)
        if loop.unit == "step" or measure is None or counted < _FEWEST_FOR_A_CEILING:
            return None
        size, costs = suggested_ceiling(loop, measure), [cost or 0 for cost in measure.of_rows(loop)]
        if not size or max(costs) <= size:
            return None

        def rings_for(ceiling: float) -> list[int]:
            level = measure.alarm_level(ceiling)
            return [position for position, cost in enumerate(costs) if cost > level]

        present = measure.ceiling(self.settings, loop.unit)
        if present and len(rings_for(size)) >= len(rings_for(present)):
            return None
        return CeilingToSet(measure, size, rings_for(size))

    # Where it went

    def spent_on(self, status: str) -> Spending:
        return self._by_status.get(status, Spending(rows=0, usage=NOT_BILLED))

    @cached_property
    def _by_status(self) -> dict[str, Spending]:
        return spending_by_status(self.loop)

    @cached_property
    def costliest(self) -> list[int]:
        """The rows that cost well over the average, the costliest first."""
        if self.measure is None or not self.totals.rows:
            return []
        counted = self.totals.rows - self.totals.rows_without_tokens or self.totals.rows
        notable = _COSTLY * (self.measure.of(self.totals.usage) or 0) / counted
        sizes = self.measure.of_rows(self.loop)
        costly = [position for position, size in enumerate(sizes) if size and size > notable]
        return nlargest(MOST_LISTED, costly, key=lambda position: sizes[position] or 0)

    @cached_property
    def cache_misses(self) -> CacheMisses | None:
        """None unless there are steps, and they tell of the cache."""
        if all(step.usage.cache_read is None for step in self.loop.steps):
            return None
        return cache_misses(self.loop, self.settings)

    @cached_property
    def events(self) -> Events:
        return Events(self.loop, self.settings, self.alerts)


def joint_period(periods: Sequence[Period | None]) -> Period | None:
    known = [period for period in periods if period]
    if not known:
        return None
    return Period(min(each.started for each in known), max(each.ended for each in known))


def _period_of(rows: Sequence[Row]) -> Period | None:
    times = [row.time for row in rows if row.time]
    if not times:
        return None
    first_end = min(times)
    took = next(row.seconds or 0 for row in rows if row.time == first_end)
    # A duration that would reach back beyond 1970 is a mistake in the trace.
    started = first_end - took if took < first_end else first_end
    return Period(started, max(times))
