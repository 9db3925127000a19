"""A loop that was going has gone quiet: in the middle of its work, or between two cycles. Only a watch can know."""

from ...model.alerts import Alert, Rule, Watch
from ...model.loop import Loop
from ...model.settings import Settings
from ...text import figures, words
from ...text.i18n import later, tr
from ..pace import next_cycle_due, pauses
from ..states import AgentState, status, wait_in

_FEWEST_CYCLES = 5  # fewer may have been all that was asked for


class Silence(Rule):
    """Nothing has been written for too long."""

    kind = "silence"
    severity = 70
    word = later("silent")
    advice = later("The loop may be hung or stopped")

    def watch(self, loop: Loop, settings: Settings, watch: Watch, ongoing: Alert | None) -> Alert | None:
        since = watch.last_sign
        if since is None or watch.now - since <= watch.patience or not watch.was_lively:
            return None
        if (watch.has_ended and not ongoing) or not _is_expected_to_write(loop, settings):
            return None
        wait = wait_in(loop, settings, watch.now, since)
        if wait and not (loop.is_night and wait.turn.is_mine):
            return None
        row = len(loop.rows) - 1
        return Alert(
            rule=self, first=row, last=row, fired_at=row, used=int(watch.now - since), time=since, subject=since
        )

    def is_critical(self, alert: Alert) -> bool:
        return True

    def explains_a_stop(self, alert: Alert) -> bool:
        return True

    def label(self, alert: Alert) -> str:
        return tr("silent {time}", time=figures.span(alert.used))

    def title(self, loop: Loop, alert: Alert) -> str:
        time = figures.span(alert.used)
        if not 0 <= alert.last < len(loop.rows):
            return tr("silent for {time}", time=time)
        return tr("silent for {time} after {row}", time=time, row=alert.row_range(loop))


def _is_expected_to_write(loop: Loop, settings: Settings) -> bool:
    if settings.quiet_after is not None:
        return settings.quiet_after > 0
    if loop.unit == "step":
        return False
    found = status(loop)
    # Where a row is written only as its turn ends, the loop always looks finished.
    if found is None or not (loop.has_both or loop.steps):
        return True
    return bool(found.at_work) and found.state is not AgentState.LIMITED


class Stopped(Rule):
    """A night has started no new cycle for too long. It may simply be done, so this has no bell."""

    kind = "stopped"
    severity = 10
    word = later("stopped")
    advice = later("If it is not done, check its script")
    has_bell = False

    def watch(self, loop: Loop, settings: Settings, watch: Watch, ongoing: Alert | None) -> Alert | None:
        if not loop.is_night or len(loop.cycles) < _FEWEST_CYCLES or settings.quiet_after == 0 or watch.has_ended:
            return None
        between, due = pauses(loop), next_cycle_due(loop, settings)
        # One that was overdue when the watch began is merely over.
        if between is None or due is None or not watch.began < due <= watch.now:
            return None
        row = len(loop.rows) - 1
        return Alert(
            rule=self,
            first=row,
            last=row,
            fired_at=row,
            rows=len(loop.cycles),
            used=int(watch.now - between.last_began),
            time=between.last_began,
            last_time=due,
            subject=loop.cycles[-1].started,
        )

    def label(self, alert: Alert) -> str:
        return tr("stopped {time} ago", time=figures.span(alert.used))

    def title(self, loop: Loop, alert: Alert) -> str:
        cycles = words.rows("cycle", alert.rows)
        return tr("stopped {time} ago, after {cycles}", time=figures.span(alert.used), cycles=cycles)
