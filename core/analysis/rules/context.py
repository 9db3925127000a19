"""A conversation's context is over 80% of its window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...wording import phrases
from ...wording.i18n import later, tr
from ..alerts import Alert
from ..windows import Crowding
from .base import Rule

if TYPE_CHECKING:
    from ..summary import Summary

_CLOSED_AFTER = 3600  # seconds with no step, while other conversations go on


class Context(Rule):
    kind, severity = "context", 40
    word, advice = later("context"), later("Prune old tool results, or restart")

    def find(self, summary: "Summary") -> Sequence[Alert]:
        steps = summary.of_steps
        crowdings, time = steps.window_use.crowdings, steps.trace.time
        return [
            Alert(
                self,
                first=summary.row_of_step(each.first),
                last=max(summary.row_of_step(each.first), summary.row_of_step(each.last)),
                fired_at=summary.row_of_step(each.first),
                active=each.goes_on and _is_open(steps, each),
                used=each.peak,
                limit=each.window.tokens,
                is_guess=each.window.is_guess,
                time=time[each.first],
                last_time=time[each.last],
                subject=("step", each.first),
            )
            for each in crowdings
            if not (each.window.is_guess and steps.outgrown)
        ]

    def active(self, summary: "Summary") -> list[Alert]:
        # Once every session is closed there can be none, and no window need be looked up.
        steps = summary.of_steps
        is_all_closed = steps.status and steps.trace.conversation and not steps.open_sessions
        return [] if is_all_closed else super().active(summary)

    def label(self, alert: Alert) -> str:
        return phrases.guessed(tr("context {percent}%", percent=alert.percent), alert.is_guess)

    def title(self, summary: "Summary", alert: Alert) -> str:
        window = phrases.window_size(int(alert.limit), alert.is_guess)
        return tr("context at {percent}% of {window}", percent=alert.percent, window=window)

    def message(self, summary: "Summary", alert: Alert) -> str:
        if alert.first < 0:
            return self.title(summary, alert)
        return f"{self.title(summary, alert)}, {phrases.row_range(summary.trace, alert.first, alert.last)}"

    def hint(self, alert: Alert) -> str:
        return tr("? marks a guess: --window sets it") if alert.is_guess else super().hint(alert)


def _is_open(steps: "Summary", crowding: Crowding) -> bool:
    """Whether its conversation may yet go on. Where no session tells, other conversations' steps do."""
    trace, last = steps.trace, crowding.last
    if (conversation := trace.conversation[last]) is None:
        return True
    if steps.status and conversation in trace.sessions.by_id:
        return conversation in steps.open_sessions
    then, now = trace.time[last], trace.time[steps.rows - 1]
    if then and now and now - then > _CLOSED_AFTER:
        return False
    if trace.starts_run.find(1, last + 1, steps.rows) < 0:
        return True
    # A newer one has begun, which ends this one unless it is known to run beside others.
    before = steps.annotations.step_before(last)
    return before is not None and steps.annotations.in_context.find(1, before + 1, last) >= 0
