"""A trace without verdicts has had nothing but errors for too long."""

from typing import TYPE_CHECKING

from ...model.trace import IS_ERROR
from ...text import phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from ..annotations import Annotations
from ..streaks import START, Streaks
from .no_keep import rows_allowed
from .same_error import SAME_ERROR
from .streak import IS_CLOSED, StreakRule

if TYPE_CHECKING:
    from ..summary import Summary


class Errors(StreakRule):
    kind, severity = "errors", 80
    word, advice = later("errors"), later("Nothing gets through: check the logs")

    def needed(self, annotations: Annotations) -> int:
        return rows_allowed(annotations)

    def write(self, streaks: Streaks, annotations: Annotations, start: int, stop: int) -> None:
        status = annotations.trace.status[start:stop]
        streaks.write(start, status.translate(IS_ERROR), status.translate(IS_CLOSED))

    def applies(self, summary: "Summary") -> bool:
        return not summary.has_verdicts

    def stands(self, summary: "Summary", alert: Alert) -> bool:
        """Not if each of its rows is in an alert about the same error."""
        same, rows = summary.annotations.streaks.get(SAME_ERROR), (alert.first, alert.last + 1)
        return not same or same.marks.count(START, *rows) > same.fires.count(1, *rows)

    def earlier(self, summary: "Summary", alert: Alert) -> int:
        """None are counted, since most earlier ones do not stand."""
        return 0

    def is_critical(self, alert: Alert) -> bool:
        return True

    def label(self, alert: Alert) -> str:
        return tr("errors ×{count}", count=alert.rows)

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        return summary.trace.reason[alert.last]

    def message(self, summary: "Summary", alert: Alert) -> str:
        where = phrases.row_range(summary.trace, alert.first, alert.last)
        return tr("{count} errors in a row, {rows}", count=alert.rows, rows=where)
