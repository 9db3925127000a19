"""A conversation's context is over 80% of its window."""

from ...model.alerts import Alert, Rule
from ...model.loop import Loop, once_per_loop, run_starts_of_steps
from ...model.records import Step
from ...model.settings import Settings
from ...model.values import HOUR
from ...text import figures, words
from ...text.i18n import later, tr
from ..growth import step_before
from ..states import open_sessions, status
from ..windows import crowdings, is_outgrown

_CLOSED_AFTER = HOUR  # with no step, while other conversations go on


class FullContext(Rule):
    kind = "context"
    severity = 40
    word = later("context")
    advice = later("Prune old tool results, or restart")

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        found = crowdings(loop, settings)
        if is_outgrown(loop, settings):
            found = [crowding for crowding in found if not crowding.window.is_guess]
        return [
            Alert(
                rule=self,
                first=crowding.first_row,
                last=crowding.last_row,
                fired_at=crowding.first_row,
                active=crowding.goes_on and _may_go_on(loop, crowding.last_step),
                used=crowding.peak,
                limit=crowding.window.tokens,
                is_guess=crowding.window.is_guess,
                time=crowding.first_step.time,
                last_time=crowding.last_step.time,
                # A cycle can hold several of them, and an agent's step keeps its order when rows are regrouped.
                subject=crowding.first_step.order or (crowding.first_row, crowding.first_step.n),
            )
            for crowding in found
        ]

    def is_critical(self, alert: Alert) -> bool:
        return alert.percent >= 100

    def label(self, alert: Alert) -> str:
        percent = figures.marked(str(alert.percent), is_estimate=alert.is_guess)
        return tr("context {percent}%", percent=percent)

    def title(self, loop: Loop, alert: Alert) -> str:
        values = {"percent": alert.percent, "window": words.window_size(int(alert.limit), alert.is_guess)}
        if alert.is_guess:
            return tr("context at {percent}% of {window} (a guess)", **values)
        return tr("context at {percent}% of {window}", **values)

    def message(self, loop: Loop, alert: Alert) -> str:
        if alert.first < 0:
            return self.title(loop, alert)
        return f"{self.title(loop, alert)}, {alert.row_range(loop)}"

    def hint(self, alert: Alert) -> str:
        if alert.is_guess:
            return tr("--window gives its real size")
        return super().hint(alert)


def _may_go_on(loop: Loop, last: Step) -> bool:
    """Whether the conversation of this step is still open. Where no session tells, other conversations' steps do."""
    if last.conversation is None:
        return True
    if status(loop) and last.conversation in _session_ids(loop):
        return last.conversation in open_sessions(loop)

    steps = loop.steps
    if last.time and steps[-1].time and steps[-1].time - last.time > _CLOSED_AFTER:
        return False
    position = _last_positions(loop)[last.conversation]
    if _start_of_latest_run(loop) <= position:
        return True
    # A newer one has begun, which ends this one unless it is known to run beside others.
    before = step_before(steps, position)
    return before is not None and any(step.context_size for step in steps[before + 1 : position])


@once_per_loop
def _session_ids(loop: Loop) -> set[str]:
    return {turn.session.id for turn in loop.turns}


@once_per_loop
def _last_positions(loop: Loop) -> dict[str | None, int]:
    return {step.conversation: position for position, step in enumerate(loop.steps) if step.context_size}


@once_per_loop
def _start_of_latest_run(loop: Loop) -> int:
    return max(run_starts_of_steps(loop.steps), default=0)
