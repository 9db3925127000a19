"""A recap's facts, with the ways to write its figures, so that each is written one way throughout."""

import time
from functools import cached_property

from ...findings.recap.facts import Period, Recap
from ...live.snapshot import Snapshot
from ...model.usage import Usage
from ...text import figures, spans, words
from ...text.figures import DAY, MINUTE, Written
from ...text.i18n import tr
from ...text.spans import Span
from .. import phrases

_LONGEST_QUOTE = 130
_TOLD_BY_WEEKDAY = 6 * DAY


class Story:
    """How a figure is written depends on the loop: on what its spend is told in, and on how long it ran."""

    def __init__(self, snapshot: Snapshot, marks_estimates: bool = False) -> None:
        """A page with a title need not mark its estimates, since the title tells of them once."""
        self.snapshot = snapshot
        self.loop = snapshot.loop
        self.settings = snapshot.settings
        self.totals = snapshot.totals
        self.recap = Recap(snapshot.loop, snapshot.settings, snapshot.now)
        self._is_estimate = marks_estimates and snapshot.totals.usage.usd_is_estimate

    def dollars(self, usd: float, is_floor: bool = False, written: Written = figures.dollars) -> str:
        return figures.marked(written(usd), is_estimate=self._is_estimate, is_floor=is_floor)

    def spend(self, usage: Usage, shared_by: int = 1) -> str | None:
        measure = self.recap.measure
        amount = measure.of(usage) if measure else None
        if measure is None or amount is None:
            return None
        if measure.is_dollars:
            return self.dollars(amount / shared_by, usage.usd_is_floor)
        return phrases.token_count(amount / shared_by, usage.is_floor)

    def rows(self, count: int) -> str:
        return words.rows(self.loop.unit, count, figures.grouped(count))

    def time(self, moment: float | None) -> str:
        """With as much of the date as it takes to tell it from the loop's other times."""
        period = self.recap.period
        if not moment or not period:
            return ""
        extent = max(period.ended, moment) - min(period.started, moment)
        if extent < DAY:
            return figures.clock(moment)
        if extent < _TOLD_BY_WEEKDAY:
            return f"{figures.weekday(moment)} {figures.clock(moment)}"
        return figures.dated(moment)

    def place(self, moment: float | None, position: int) -> str:
        """Its time, or else its row."""
        return self.time(moment) or phrases.row(self.loop, position)

    def row(self, position: int) -> str:
        """As `cycle 31 (23:20)`."""
        row, when = phrases.row(self.loop, position), self.time(self.loop.rows[position].time)
        return f"{row} ({when})" if when else row

    @cached_property
    def score(self) -> Written:
        """All scores have the same digits."""
        found = self.recap.score
        listed = [self.loop.rows[position].score for position, _ in self.recap.best_keeps]
        return figures.score_column([found.first, found.best, *listed] if found else [])

    def amount_of_score(self, difference: float) -> str:
        """Never rounded to nothing."""
        written = self.score(difference)
        return written if written.strip("0.,") else figures.localized(f"{difference:.2g}")

    @property
    def is_lower_better(self) -> bool:
        return self.recap.score is not None and self.recap.score.better == "lower"

    def change_of_score(self, gain: float) -> str:
        """With the sign of the way that the score moved."""
        return ("−" if self.is_lower_better else "+") + self.amount_of_score(gain)


def quoted(text: str, role: str = "") -> Span:
    """A trace's text, short enough to leave room for the rest."""
    return spans.quoted(spans.clip(text, _LONGEST_QUOTE), role)


def strong(text: str) -> Span:
    return Span(text, "bold")


def dollars(usd: float, is_floor: bool = False) -> str:
    """Without the mark of an estimate, which the title and the notes tell of once."""
    return figures.at_least(figures.dollars(usd), is_floor)


def keeps(count: int) -> str:
    return words.keeps(count, figures.grouped(count))


def period_words(period: Period, now: float, is_dated: bool) -> str:
    """Fri 22:02 to Sat 06:41 (8h 39m). What is dated will be read on another day, and in other time zones."""
    started, ended = period
    is_recent = 0 <= now - started < _TOLD_BY_WEEKDAY
    day = figures.weekday if is_recent and not is_dated else figures.date
    zone = time.strftime(" %Z", time.localtime(ended)) if is_dated else ""
    start, end = f"{day(started)} {figures.clock(started)}", figures.clock(ended)
    if figures.dated(started) == figures.dated(ended) and ended - started < MINUTE:
        return start + zone
    if figures.date(started) != figures.date(ended):
        end = f"{day(ended)} {end}"
    seconds = ended - started
    if seconds >= 2 * MINUTE:
        seconds = (ended // MINUTE - started // MINUTE) * MINUTE  # so that it agrees with the two clock times
    return tr("{start} to {end} ({length})", start=start, end=end + zone, length=length(seconds))


def length(seconds: float) -> str:
    """42s, 95m, 8h 39m, 3d 4h."""
    hours, minutes = divmod(int(seconds // MINUTE), 60)
    larger_part = figures.span(seconds)
    if hours >= 48:
        return f"{larger_part} {hours % 24}h" if hours % 24 else larger_part
    if hours >= 2 and minutes:
        return f"{larger_part} {minutes}m"
    return larger_part
