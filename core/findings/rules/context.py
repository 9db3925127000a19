"""A conversation's context is over 80% of its window."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from operator import attrgetter
from typing import TYPE_CHECKING

from ...text import phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from ..windows import Crowding
from .base import Rule

if TYPE_CHECKING:
    from ..summary import Summary

_CLOSED_AFTER = 3600  # seconds with no step, while other conversations go on


class Context(Rule):
    kind, severity = "context", 40
    word, advice = later("context"), later("Prune old tool results, or restart")

    # A context that is cut back again and again has many episodes, so each is made only when it is asked for.

    def episodes(self, summary: "Summary", fired_from: int) -> Iterator[Alert]:
        crowdings = summary.of_steps.crowdings
        # Where rows are steps they are in order. Cycles that run side by side need not be.
        start = 0 if summary.steps else bisect_left(crowdings, fired_from, key=attrgetter("first"))
        later = (each for each in crowdings[start:] if summary.row_of_step(each.first) >= fired_from)
        return self._alerts(summary, sorted(later, key=lambda each: summary.row_of_step(each.first)))

    def backwards(self, summary: "Summary", started_before: int) -> Iterator[Alert]:
        crowdings = summary.of_steps.crowdings
        if summary.steps:
            crowdings = sorted(crowdings, key=lambda each: summary.row_of_step(each.first))
        stop = bisect_left(crowdings, started_before, key=lambda each: summary.row_of_step(each.first))
        return self._alerts(summary, reversed(crowdings[:stop]))

    def active(self, summary: "Summary") -> list[Alert]:
        steps = summary.of_steps
        # Once every session is closed there can be none, and no window need be looked up.
        if steps.status and steps.trace.conversation and not steps.open_sessions:
            return []
        going_on = sorted(steps.window_use.open.values(), key=attrgetter("first"))
        return list(self._alerts(summary, (each for each in going_on if _is_open(steps, each))))

    def current(self, summary: "Summary") -> Sequence[Alert]:
        return self.active(summary) or list(islice(self.backwards(summary, summary.rows), 1))

    def earlier(self, summary: "Summary", alert: Alert) -> int:
        steps = summary.of_steps
        earlier = takewhile(lambda each: each.first != alert.subject, steps.crowdings)
        return sum(_stands(steps, each) and not (each.goes_on and _is_open(steps, each)) for each in earlier)

    def _alerts(self, summary: "Summary", crowdings: Iterable[Crowding]) -> Iterator[Alert]:
        steps = summary.of_steps
        for each in (each for each in crowdings if _stands(steps, each)):
            first = summary.row_of_step(each.first)
            yield Alert(
                self,
                first=first,
                last=max(first, summary.row_of_step(each.last)),
                fired_at=first,
                active=each.goes_on and _is_open(steps, each),
                used=each.peak,
                limit=each.window.tokens,
                is_guess=each.window.is_guess,
                time=steps.time_of(each.first),
                last_time=steps.time_of(each.last),
                subject=each.first,
            )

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


def _stands(steps: "Summary", crowding: Crowding) -> bool:
    """Not if it rests on a guess that a larger step has proved wrong."""
    return not (crowding.window.is_guess and steps.outgrown)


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
