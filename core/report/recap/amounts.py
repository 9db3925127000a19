"""The figures in a recap's sentences, each written one way throughout."""

import time
from collections.abc import Callable
from functools import cached_property

from ...analysis.cost import Cost
from ...analysis.recap.facts import Period, Recap
from ...text import figures, phrases
from ...text.i18n import tr
from .layout import Span, Tone, cut

_LONGEST_QUOTE = 130
_TOLD_BY_WEEKDAY = 6 * figures.DAY


def quoted(text: str, tone: Tone = "plain") -> Span:
    """A trace's text, short enough to leave room for the rest."""
    return cut([Span(text, tone, is_quoted=True)], _LONGEST_QUOTE)[0]


def strong(text: str) -> Span:
    return Span(text, "strong")


def dollars(usd: float, is_floor: bool = False) -> str:
    """Without the mark of an estimate, which the title and the notes tell of once."""
    return phrases.at_least(figures.dollars(usd), is_floor)


def tokens(count: float, is_floor: bool = False) -> str:
    return tr("{count} tokens", count=phrases.at_least(figures.short(count), is_floor))


def period_words(period: Period, now: float | None, is_dated: bool) -> str:
    """Fri 22:02 to Sat 06:41 (8h 39m). What is dated will be read on another day, and in other time zones."""
    by_weekday = not is_dated and 0 <= (time.time() if now is None else now) - period.start < _TOLD_BY_WEEKDAY
    first_day, last_day = (figures.weekday(each) if by_weekday else _date(each) for each in period)
    start, end = f"{first_day} {figures.clock(period.start)}", figures.clock(period.end)
    zone = time.strftime(" %Z", time.localtime(period.end)) if is_dated else ""
    if _date(period.start) != _date(period.end):
        end = f"{last_day} {end}"
    elif end == figures.clock(period.start) and period.end - period.start < 60:
        return start + zone
    seconds = period.end - period.start
    by_the_clock = seconds if seconds < 120 else 60 * (period.end // 60 - period.start // 60)
    return tr("{start} to {end} ({length})", start=start, end=end + zone, length=length(by_the_clock))


def length(seconds: float) -> str:
    """42s, 95m, 8h 39m, 3d 4h."""
    hours, minutes = divmod(int(seconds // 60), 60)
    larger, rest = figures.span(seconds), f"{hours % 24}h" if hours >= 48 else f"{minutes}m"
    return larger if hours < 2 or rest.startswith("0") else f"{larger} {rest}"


def _date(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


class Figures:
    """Those that depend on the loop: on what its spend is told in, how long it ran, and its scores' digits."""

    def __init__(self, recap: Recap) -> None:
        self.recap, self.summary, self.trace, self.totals = recap, recap.summary, recap.trace, recap.totals

    def spend(self, cost: Cost, shared_by: int = 1) -> str | None:
        measure = self.recap.measure
        if measure and measure.is_dollars:
            return None if cost.usd is None else dollars(cost.usd / shared_by, cost.usd_is_floor)
        return None if not measure or cost.tokens is None else tokens(cost.tokens / shared_by, cost.is_floor)

    def rows(self, count: int) -> str:
        return phrases.rows(self.trace.unit, count, figures.grouped(count))

    def time(self, moment: float | None) -> str:
        """With as much of the date as it takes to tell it from the loop's other times."""
        period = self.recap.period
        if not moment or not period:
            return ""
        extent = max(period.end, moment) - min(period.start, moment)
        if extent < figures.DAY:
            return figures.clock(moment)
        return f"{figures.weekday(moment) if extent < _TOLD_BY_WEEKDAY else _date(moment)} {figures.clock(moment)}"

    def row(self, position: int) -> str:
        """cycle 31 (23:20)"""
        row, when = phrases.row(self.trace, position), self.time(self.trace.time[position])
        return f"{row} ({when})" if when else row

    @cached_property
    def score(self) -> Callable[[float], str]:
        score = self.summary.score
        listed = [self.trace.score[position] for position, _ in self.recap.best_keeps]
        return figures.score_column([score.first, score.best, *listed] if score else [])

    def gain(self, gain: float) -> str:
        """With the sign of the way that the score moved."""
        written = self.score(gain)
        is_lower = self.summary.score and self.summary.score.better == "lower"
        return ("−" if is_lower else "+") + (written if written.strip("0.") else f"{gain:.2g}")
