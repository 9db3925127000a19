"""What a loop cost, what it bought, and what happened on the way.

Whatever takes a pass over the rows is a fold, so that the recap after one more row costs little at any length.
"""

from bisect import bisect_left
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import compress
from operator import itemgetter, sub
from typing import NamedTuple

from ...model.fields import DISCARD, KEEP
from ...model.trace import IS_KEEP
from ..cost import Cost
from ..measures import DOLLARS, TOKENS, Measure
from ..scores import Score
from ..summary import Summary
from ..totals import Totals
from .events import Events
from .misses import CacheMisses, cache_misses
from .spending import Spent, costliest, spent_by_status

MOST_LISTED = 10
_ROUND_STREAK = 5
_COSTLY = 1.5  # times the average


class Payoff(NamedTuple):
    """The first keep that reached 90% of the gain, and the spend on either side of it."""

    position: int
    until: Cost
    after: Cost
    gain_after: float


class EarlyStop(NamedTuple):
    """What would have come of ending the loop once it had gone `streak` cycles with no keep."""

    streak: int
    rows_saved: int
    saved: Cost
    gain_kept: float | None  # as a share of the gain, if there are scores


class Period(NamedTuple):
    start: float
    end: float


class Recap:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.trace, self.totals = summary, summary.trace, summary.totals

    @cached_property
    def measure(self) -> Measure | None:
        """What spend is told in. Dollars would mislead if some of the counted rows had no price."""
        totals = self.totals
        if totals.usd and not self.summary.unpriced_models and totals.usd_floors <= totals.floors + totals.incomplete:
            return DOLLARS
        return TOKENS if totals.tokens else DOLLARS if totals.usd else None

    def share(self, cost: Cost, rows: int) -> float:
        """Of the whole spend or, where that is unknown, of the rows."""
        if self.measure is None:
            return rows / self.summary.rows
        return self.measure.of_cost(cost) / self.measure.of_cost(self.totals)

    @cached_property
    def period(self) -> Period | None:
        """From when the first row began, if that is known, to when the last ended."""
        return joint_period([_period_of(each) for each in {self.summary, self.summary.of_steps}])

    # What it bought

    @cached_property
    def before_score(self) -> Totals:
        """What was spent on earlier metrics and segments."""
        score = self.summary.score
        return self.summary.totals_after(score.start) if score and score.start else Totals()

    @cached_property
    def best_keeps(self) -> list[tuple[int, float]]:
        """Positions and gains, largest first."""
        score = self.summary.score
        return _best_keeps(self.summary, score) if score else []

    @cached_property
    def latest_keeps(self) -> list[int]:
        """Newest first."""
        found, position = list[int](), self.summary.rows
        while len(found) < MOST_LISTED and (position := self.trace.status.rfind(KEEP, 0, position)) >= 0:
            found.append(position)
        return found

    @cached_property
    def undone_commits(self) -> int:
        """Of an agent's cycles, where a discard has a commit only if that was reset away or reverted."""
        trace, rows = self.trace, self.summary.rows
        if not trace.turn or not trace.commit:
            return 0
        return bytes(compress(trace.status[:rows], trace.commit.values(0, rows))).count(DISCARD)

    @cached_property
    def payoff(self) -> Payoff | None:
        score = self.summary.score
        if score is None or (position := score.payoff) is None:
            return None
        through = self._spent_through(position)
        gain_after = (score.gain or 0) - score.gain_of(score.best_before(position + 1))
        return Payoff(position, through - self.before_score, self.totals - through, round(gain_after, 12))

    def _spent_through(self, position: int) -> Cost:
        """Without the usage that follows the row and belongs to none, such as an agent's steps after the last row."""
        before = self.summary.totals_after(position) if position else Cost()
        return before + self.summary.annotations.ledger.cost_of_rows(position, position + 1)

    @cached_property
    def early_stop(self) -> EarlyStop | None:
        """By a round streak that is longer than any before the payoff or, with no scores, before the last keep."""
        summary, score = self.summary, self.summary.score
        if not self.latest_keeps:
            return None
        paid = self.payoff.position if self.payoff else self.latest_keeps[0]
        streak = (summary.totals_after(paid + 1).longest_before_a_keep // _ROUND_STREAK + 1) * _ROUND_STREAK
        start = self.trace.status[: summary.rows].translate(IS_KEEP).find(bytes(streak), paid)
        if start < 0 or (stop := start + streak) == summary.rows:
            return None
        kept = score.gain_of(score.best_before(stop)) / score.gain if score and score.gain else None
        return EarlyStop(streak, summary.rows - stop, self.totals - self._spent_through(stop - 1), kept)

    # Where it went

    @cached_property
    def spent_on(self) -> dict[int, Spent]:
        """By status."""
        return spent_by_status(self.summary)

    @cached_property
    def costliest(self) -> list[int]:
        """The rows that cost well over the average, the costliest first."""
        if self.measure is None or not self.summary.rows:
            return []
        counted = self.totals.rows - self.totals.rows_without_tokens or self.totals.rows
        notable = _COSTLY * self.measure.of_cost(self.totals) / counted
        return [position for size, position in costliest(self.summary, self.measure, MOST_LISTED) if size > notable]

    @cached_property
    def cache_misses(self) -> CacheMisses | None:
        """None unless there are steps, and they tell of the cache."""
        steps = self.summary.of_steps
        return cache_misses(steps) if steps.rows_are_steps and steps.totals.with_cache else None

    @cached_property
    def events(self) -> Events:
        return Events(self.summary)


@lru_cache(maxsize=1)
def recap_of(summary: Summary) -> Recap:
    """A screen asks again at each redraw."""
    return Recap(summary)


def _best_keeps(summary: Summary, score: Score) -> list[tuple[int, float]]:
    def extended(best: list[tuple[int, float]], start: int, stop: int) -> list[tuple[int, float]]:
        # With the record before these rows, which the first of theirs is measured from.
        part = slice(max(0, bisect_left(score.records, start) - 1), bisect_left(score.records, stop))
        values = score.values[part]
        largest = max(map(abs, map(sub, values[1:], values)), default=0)
        if len(best) == MOST_LISTED and largest <= best[-1][1] * (1 + 1e-9):
            return best
        gains = score._replace(records=score.records[part], values=values).gains()
        return nlargest(MOST_LISTED, best + [each for each in gains if each[0] >= start], key=itemgetter(1))

    series = _best_keeps, score.start, score.better, score.first
    return summary.annotations.checkpoints.fold(series, summary.rows, [], extended)


def joint_period(periods: list[Period | None]) -> Period | None:
    known = [period for period in periods if period]
    return Period(min(each.start for each in known), max(each.end for each in known)) if known else None


def _period_of(summary: Summary) -> Period | None:
    trace = summary.trace

    def extended(so_far: Period | None, start: int, stop: int) -> Period | None:
        times: list[float] = trace.time.span(start, stop).tolist()
        if not (end := max(times, default=0)):
            return so_far
        first_end = min(filter(None, times))
        took = trace.seconds[start + times.index(first_end)] or 0
        return joint_period([so_far, Period(first_end - took if took < first_end else first_end, end)])

    return summary.annotations.checkpoints.fold(Period, summary.rows, None, extended) if trace.time else None
