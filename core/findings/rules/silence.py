"""A loop that was going has given no sign of life for too long."""

from typing import TYPE_CHECKING

from ...text import figures, phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from .base import Rule, Watch
from .waiting import wait_in

if TYPE_CHECKING:
    from ..summary import Summary


class Silence(Rule):
    kind, severity = "silence", 70
    word, advice = later("silent"), later("The loop may be hung or stopped")

    def watch(self, summary: "Summary", watch: Watch, ongoing: Alert | None) -> Alert | None:
        since, row = watch.last_sign, summary.rows - 1
        if since is None or watch.now - since <= watch.patience or not watch.was_lively:
            return None
        if (watch.has_ended and not ongoing) or not _is_expected_to_write(summary):
            return None
        if wait_in(summary, watch.now, since):
            return None
        return Alert(self, row, row, row, used=int(watch.now - since), time=since, subject=since)

    def is_critical(self, alert: Alert) -> bool:
        return True

    def label(self, alert: Alert) -> str:
        return tr("silent {time}", time=figures.span(alert.used))

    def title(self, summary: "Summary", alert: Alert) -> str:
        time = figures.span(alert.used)
        if not 0 <= alert.last < summary.rows:
            return tr("silent for {time}", time=time)
        return tr("silent for {time} after {row}", time=time, row=phrases.row(summary.trace, alert.last))


def _is_expected_to_write(summary: "Summary") -> bool:
    if summary.settings.quiet_after is not None:
        return summary.settings.quiet_after > 0
    # Where a row is written only as its turn ends, the loop always looks finished.
    has_stopped = summary.steps and summary.status and not summary.status.is_open
    return not summary.rows_are_steps and not has_stopped
