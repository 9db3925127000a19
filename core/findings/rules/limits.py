"""The user's limits, in tokens or dollars: a ceiling for each row, and a budget for them all."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.records import RUNNING, Row
from ...model.settings import Settings
from ...text import words
from ...text.i18n import later, tr
from ..blocks import blocks
from ..measures import Measure
from ..pace import burn_rate
from ..streaks import Search, Streak, streaks
from ..totals import spent_in, totals

_TOO_FEW_FOR_TOKENS = 1000  # a limit below this was probably meant in dollars


class _Limit(Rule):
    def __init__(self, measure: Measure) -> None:
        self._measure = measure

    def hint(self, alert: Alert) -> str:
        if not self._measure.is_dollars and alert.limit < _TOO_FEW_FOR_TOKENS:
            return tr("That is tokens. For dollars, add usd")
        return super().hint(alert)


class Ceiling(_Limit):
    """A row used over 80% of the ceiling."""

    kind = "ceiling"
    severity = 30
    word = later("ceiling")
    advice = later("See what it read, or raise the limit")

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        limit = self._measure.ceiling(settings, loop.unit)
        if not limit:
            return []
        level = self._measure.alarm_level(limit)
        return streaks(loop, _OverTheCeiling(needed=1, rule=self, measure=self._measure, limit=limit, level=level))

    def reported(self, loop: Loop, alerts: list[Alert]) -> Iterator[Alert]:
        """Each row that is over the ceiling has a line of its own."""
        for alert in alerts:
            sizes = self._measure.of_rows(loop)
            level = self._measure.alarm_level(alert.limit)
            for row in range(alert.first, alert.last + 1):
                size, time = sizes[row], loop.rows[row].time
                if size is not None and size > level:
                    yield Alert(
                        rule=self,
                        first=row,
                        last=row,
                        fired_at=row,
                        active=alert.active and row == alert.last,
                        used=size,
                        limit=alert.limit,
                        time=time,
                        last_time=time,
                    )

    def is_critical(self, alert: Alert) -> bool:
        return alert.percent >= 100

    def label(self, alert: Alert) -> str:
        return tr("ceiling {percent}%", percent=alert.percent)

    def title(self, loop: Loop, alert: Alert) -> str:
        if alert.rows > 1:
            return super().title(loop, alert)
        return tr("{row} used {percent}% of the ceiling", row=alert.row_range(loop), percent=alert.percent)

    def message(self, loop: Loop, alert: Alert) -> str:
        """It names the costliest row. Its Portuguese for tokens is what the course's script prints."""
        costliest = self._measure.of_rows(loop).index(alert.used, alert.first)
        values = {"row": words.row(loop.unit, loop.number(costliest)), "percent": alert.percent}
        if self._measure.is_dollars:
            ceiling = self._measure.written(alert.limit)
            return tr("{row} used {percent}% of the ceiling of {dollars}", **values, dollars=ceiling)
        return tr("{row} used {percent}% of the ceiling of {ceiling} tokens", **values, ceiling=alert.limit)


@dataclass(frozen=True)
class _OverTheCeiling(Search[Alert]):
    rule: Rule
    measure: Measure
    limit: float
    level: float

    def judge(self, row: Row) -> bool | None:
        """None where it cannot be told. A running cycle counts as soon as it passes the alarm level."""
        size = self.measure.of_row(row)
        if size is not None and size > self.level:
            return True
        if size is None or row.status == RUNNING:
            return None
        return False

    def found(self, loop: Loop, streak: Streak) -> Alert:
        sizes = self.measure.of_rows(loop)
        peak = max([sizes[position] or 0 for position in streak.positions])
        return streak.as_alert(self.rule, loop, self.needed, used=peak, limit=self.limit)


class Budget(_Limit):
    """The total is over 80% of the budget."""

    kind = "budget"
    severity = 50
    word = later("budget")
    advice = later("Stop the loop, or raise the budget")

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        limit = self._measure.budget(settings)
        if not limit:
            return []
        used = self._measure.of(totals(loop).usage) or 0
        level = self._measure.alarm_level(limit)
        if used <= level:
            return []
        rows = loop.rows
        first, last = self._first_row_over(loop, level), len(rows) - 1
        alert = Alert(
            rule=self,
            first=first,
            last=last,
            fired_at=first,
            rows=last - first + 1,
            used=used,
            limit=limit,
            time=rows[first].time if rows else None,
            last_time=rows[last].time if rows else None,
            subject=self.kind,
        )
        return [alert]

    def _first_row_over(self, loop: Loop, level: float) -> int:
        spent = 0
        for block in blocks(loop):
            in_block = self._measure.of(spent_in(block)) or 0
            if spent + in_block <= level:
                spent += in_block
                continue
            for position, row in enumerate(block.rows, block.start):
                spent += self._measure.of_row(row) or 0
                spent += sum(self._measure.of(share.usage) or 0 for share in row.remainder)
                if spent > level:
                    return position
        return len(loop.rows) - 1

    def is_critical(self, alert: Alert) -> bool:
        return alert.percent >= 100

    def explains_a_stop(self, alert: Alert) -> bool:
        return alert.is_critical

    def label(self, alert: Alert) -> str:
        return tr("budget {percent}%", percent=alert.percent)

    def title(self, loop: Loop, alert: Alert) -> str:
        budget = self._measure.written(alert.limit)
        return tr("{percent}% of the {budget} budget used", percent=alert.percent, budget=budget)

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        return burn_rate(loop, self._measure, alert.limit) if loop.rows else None
