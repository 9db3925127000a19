"""The same error, again and again: in rows, or in a client's retries, which are no rows."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ...model.fields import ERROR, RUNNING
from ...model.trace import IS_ERROR, Trace
from ...text import figures
from ...text.i18n import later, tr
from ..alerts import Alert
from ..annotations import Annotations
from ..streaks import Streaks
from .base import Rule
from .streak import IS_CLOSED, StreakRule

if TYPE_CHECKING:
    from ..summary import Summary

_ERROR_BEFORE_ERROR = re.compile(b"%c%c*+(?=%c)" % (ERROR, RUNNING, ERROR))
# It is compiled when two reasons first differ, which spares most calls a millisecond.
_INCIDENTAL = r"""
        \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b                                   # a UUID
      | \b(?:req|msg|resp|chatcmpl|call|toolu|run|trace)[_-](?=[a-z_-]{0,40}\d)[\w-]{4,}  # a prefixed id
      | \b(?:request|trace|correlation)[ _-]?id\W{0,6}[\w-]+                              # a named id
      | \b(?!0x)[0-9a-f]{16,}\b                                                           # a bare id
      | \b\d{4}[-/]\d\d[-/]\d\d(?:T|\b)
      | (?<![\d:])\d\d?:\d\d(?::\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\ ?[ap]m\b|(?![\d:]))
      | \b1\d{9}(?:\d{3}|\.\d+)?\b                                                        # seconds since 1970
      | \b(?:\d{1,9}(?:[.,]\d{1,9})?\ ?(?:[mµn]?s|secs?|seconds?|segundos?|m|mins?|minut[eo]s?|h|hours?|horas?)){1,3}\b
    """


@lru_cache(maxsize=256)
def without_incidentals(reason: str | None) -> str:
    """An error's reason without what differs each time it happens. Exit and HTTP codes stay."""
    return re.sub(_INCIDENTAL, "…", reason or "", flags=re.VERBOSE | re.IGNORECASE)


def _changes_of_reason(trace: Trace, start: int, stop: int) -> Iterator[int]:
    """The errors among these rows that follow an error with another reason."""
    first = max(0, start - 1)
    while first > 0 and trace.status[first] == RUNNING:
        first -= 1
    for found in _ERROR_BEFORE_ERROR.finditer(trace.status[first:stop]):
        earlier, later = trace.reason[first + found.start()], trace.reason[first + found.end()]
        if earlier != later and without_incidentals(earlier) != without_incidentals(later):
            yield first + found.end()


class SameError(StreakRule):
    kind, severity = "same_error", 90
    word, advice = later("error"), later("Infrastructure/quota, not a bad idea")

    def needed(self, annotations: Annotations) -> int:
        return annotations.settings.same_errors

    def write(self, streaks: Streaks, annotations: Annotations, start: int, stop: int) -> None:
        trace = annotations.trace
        status = trace.status[start:stop]
        heard = status.translate(IS_CLOSED)
        streaks.write(start, status.translate(IS_ERROR), heard, fresh=_changes_of_reason(trace, start, stop))

    def is_critical(self, alert: Alert) -> bool:
        return True

    def label(self, alert: Alert) -> str:
        return tr("same error ×{count}", count=alert.rows)

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        return summary.trace.reason[alert.last]

    def message(self, summary: "Summary", alert: Alert) -> str:
        """Its Portuguese is what the course's script prints."""
        reason = self.detail(summary, alert) or figures.UNKNOWN
        return tr("{count} identical errors in a row: {reason}", count=alert.rows, reason=reason)


SAME_ERROR = SameError()


class Retries(Rule):
    kind, severity = SameError.kind, SameError.severity
    word, advice = later("retrying"), SameError.advice
    is_listed_when_past = False
    rings_after = 60

    def find(self, summary: "Summary") -> Sequence[Alert]:
        turn, needed, row = summary.status and summary.status.retrying, summary.settings.same_errors, summary.rows - 1
        if not turn or not 0 < needed <= turn.retries:
            return []
        # An answer ends a run of retries, and is a step.
        subject = turn.index, turn.retrying_since or summary.of_steps.rows
        return [
            Alert(self, row, row, row, rows=turn.retries, subject=subject).between(turn.retrying_since, turn.last_line)
        ]

    def is_critical(self, alert: Alert) -> bool:
        return True

    def label(self, alert: Alert) -> str:
        return tr("retrying ×{count}", count=alert.rows)

    def title(self, summary: "Summary", alert: Alert) -> str:
        return tr("{count} retries in a row", count=alert.rows)

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        turn = summary.status and summary.status.retrying
        return turn.retry_reason if turn else None
