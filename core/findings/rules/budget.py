"""The total is over 80% of the budget."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...text import phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from ..measures import Measure
from .base import Rule

if TYPE_CHECKING:
    from ..summary import Summary


class Budget(Rule):
    kind, severity = "budget", 50
    word, advice = later("budget"), later("Stop the loop, or raise the budget")

    def __init__(self, measure: Measure) -> None:
        self._measure = measure

    def find(self, summary: "Summary") -> Sequence[Alert]:
        measure, last = self._measure, summary.rows - 1
        limit = measure.budget(summary.settings)
        if not limit or (used := measure.of_cost(summary.totals)) <= measure.alarm_level(limit):
            return []
        first = min(last, summary.rows_within(measure.of_cost, measure.alarm_level(limit)))
        alert = Alert(self, first, last, first, rows=last - first + 1, used=used, limit=limit, subject=self.kind)
        return [alert.between(summary.time_of(first), summary.time_of(last))]

    def label(self, alert: Alert) -> str:
        return tr("budget {percent}%", percent=alert.percent)

    def title(self, summary: "Summary", alert: Alert) -> str:
        budget = self._measure.written(alert.limit)
        return tr("{percent}% of the {budget} budget used", percent=alert.percent, budget=budget)

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        return phrases.burn_rate(summary, self._measure) if summary.rows else None
