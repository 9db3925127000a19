"""Too many cycles in a row have had no keep."""

from typing import TYPE_CHECKING

from ...model.columns import one_where
from ...model.fields import DISCARD, ERROR, KEEP, OK, OTHER
from ...text.i18n import later, tr
from ..alerts import Alert
from ..annotations import Annotations
from ..streaks import Streaks
from .same_error import SAME_ERROR
from .streak import IS_CLOSED, StreakRule

if TYPE_CHECKING:
    from ..summary import Summary

_IS_NO_KEEP = one_where(OK, DISCARD, ERROR, OTHER)


def rows_allowed(annotations: Annotations) -> int:
    """`--no-keep`, or else what is usual for the format."""
    if annotations.settings.no_keep is not None:
        return annotations.settings.no_keep
    return annotations.trace.kind.no_keep if annotations.trace.kind else 0


class NoKeep(StreakRule):
    kind, severity = "no_keep", 20
    word, advice = later("no keep"), later("Out of ideas? Change the goal")
    is_listed_when_past = False

    def needed(self, annotations: Annotations) -> int:
        return rows_allowed(annotations) if annotations.trace.kind and annotations.trace.kind.verdicts else 0

    def write(self, streaks: Streaks, annotations: Annotations, start: int, stop: int) -> None:
        trace = annotations.trace
        status, sessions = trace.status[start:stop], trace.sessions
        heard = status.translate(IS_CLOSED)
        # A person's prompt need not end in a commit.
        turns: list[int | None] = trace.turn.values(start, stop) if trace.turn else []
        for index, turn in enumerate(turns):
            if sessions.is_attended(turn):
                heard[index] = status[index] == KEEP
        streaks.write(start, status.translate(_IS_NO_KEEP), heard)

    def applies(self, summary: "Summary") -> bool:
        return summary.has_verdicts

    def is_critical(self, alert: Alert) -> bool:
        return False

    def rings(self, summary: "Summary", alert: Alert) -> bool:
        """Only once it is longer than any that a keep has ended, and not while an error loop explains it."""
        if not alert.active or SAME_ERROR.active(summary):
            return False
        if alert.rows > summary.totals.longest_before_a_keep:
            return True
        # That figure counts a person's cycles too.
        return bool(summary.trace.turn) and all(each.rows < alert.rows for each in self.backwards(summary, alert.first))

    def label(self, alert: Alert) -> str:
        return tr("no keep ×{count}", count=alert.rows)

    def message(self, summary: "Summary", alert: Alert) -> str:
        """Its Portuguese is what the course's script prints."""
        return tr("{count} cycles in a row with no keep", count=alert.rows)
