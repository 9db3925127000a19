"""A row used over 80% of the ceiling."""

from collections.abc import Iterator
from itertools import compress
from typing import TYPE_CHECKING

from ...model.columns import both, either
from ...text import phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from ..annotations import Annotations
from ..checkpoints import blocks
from ..measures import Measure
from ..streaks import Streaks
from .streak import IS_CLOSED, StreakRule

if TYPE_CHECKING:
    from ..summary import Summary


class Ceiling(StreakRule):
    kind, severity = "ceiling", 30
    word, advice = later("ceiling"), later("See what it read, or raise the limit")

    def __init__(self, measure: Measure) -> None:
        self._measure = measure

    def needed(self, annotations: Annotations) -> int:
        return 1 if self._limit(annotations) else 0

    def write(self, streaks: Streaks, annotations: Annotations, start: int, stop: int) -> None:
        level = self._measure.alarm_level(self._limit(annotations))
        sizes, is_known = self._measure.of_rows(annotations, start, stop)
        hits = bytes([size > level for size in sizes])
        # A running cycle that is over is over already; one that is under may not stay so.
        is_final = either(hits, annotations.trace.status[start:stop].translate(IS_CLOSED))
        streaks.write(start, hits, both(is_known, is_final))

    def measured(self, annotations: Annotations, alert: Alert, start: int) -> Alert:
        sizes, _ = self._measure.of_rows(annotations, start, alert.last + 1)
        return alert._replace(used=max(alert.used, *sizes), limit=self._limit(annotations))

    def reported(self, summary: "Summary") -> Iterator[Alert]:
        """Each row over the ceiling."""
        annotations = summary.annotations
        if streaks := annotations.streaks.get(self):
            limit, time = self._limit(annotations), summary.trace.time
            newest = next((alert.last for alert in self.active(summary)), None)
            for start, stop in blocks(0, summary.rows):
                if 1 in (hits := streaks.hits(start, stop)):
                    rows = zip(range(start, stop), self._measure.of_rows(annotations, start, stop)[0], strict=True)
                    for row, used in compress(rows, hits):
                        yield Alert(self, row, row, row, row == newest, 1, used, limit, False, time[row], time[row])

    def _limit(self, annotations: Annotations) -> float:
        return self._measure.ceiling(annotations.settings, annotations.trace.unit)

    def label(self, alert: Alert) -> str:
        return tr("ceiling {percent}%", percent=alert.percent)

    def title(self, summary: "Summary", alert: Alert) -> str:
        if alert.rows > 1:
            return super().title(summary, alert)
        row = phrases.row(summary.trace, alert.first)
        return tr("{row} used {percent}% of the ceiling", row=row, percent=alert.percent)

    def message(self, summary: "Summary", alert: Alert) -> str:
        """Its Portuguese for tokens is what the course's script prints."""
        values = {"row": phrases.row_range(summary.trace, alert.first, alert.last), "percent": alert.percent}
        if self._measure.is_dollars:
            ceiling = self._measure.written(alert.limit)
            return tr("{row} used {percent}% of the ceiling of {dollars}", **values, dollars=ceiling)
        return tr("{row} used {percent}% of the ceiling of {ceiling} tokens", **values, ceiling=alert.limit)
