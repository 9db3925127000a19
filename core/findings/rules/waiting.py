"""The agent has stopped to ask a person for approval."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from ...text import figures
from ...text.i18n import later, tr
from ..alerts import Alert
from ..pace import SHORTEST_PATIENCE
from ..states import AgentState
from .base import Rule, Watch

if TYPE_CHECKING:
    from ..summary import Summary


class Wait(NamedTuple):
    turn: int
    tool: str
    since: float
    known_from: float  # later than `since` where only the time that has passed tells of it

    @property
    def is_certain(self) -> bool:
        return self.known_from == self.since


def wait_in(summary: "Summary", now: float, last_sign: float) -> Wait | None:
    """A request for approval or, where the log would not show one, a tool call that has long had no answer."""
    status, quiet_after = summary.status, summary.settings.quiet_after
    if status is None:
        return None
    if status.state is AgentState.WAITING:
        since = status.turn.last_line or last_sign
        return Wait(status.turn.index, status.turn.asks_for or "", since, since)
    allowed = SHORTEST_PATIENCE if quiet_after is None else quiet_after
    for turn, call in status.unanswered if allowed else ():
        if now - (since := call.since or last_sign) >= allowed:
            return Wait(turn.index, call.tool, since, since + allowed)
    return None


class _Subject(NamedTuple):
    turn: int
    tool: str
    is_certain: bool
    occasion: Hashable


class Waiting(Rule):
    kind, severity = "waiting", 100
    word, advice = later("waiting"), later("Answer it in the agent's terminal")
    needs_person = True

    def watch(self, summary: "Summary", watch: Watch, ongoing: Alert | None) -> Alert | None:
        wait = wait_in(summary, watch.now, watch.last_sign or watch.now)
        if wait is None or watch.has_ended:
            return None
        # Lines can come while a request is open. A step, or a tool's answer, shows that it is another request.
        turn = summary.trace.sessions.turns[wait.turn]
        occasion = (len(turn.tool_times), tuple(turn.open_calls)[:1]) if wait.is_certain else wait.since
        subject, row = _Subject(wait.turn, wait.tool, wait.is_certain, occasion), summary.rows - 1
        since = ongoing.time or wait.since if ongoing and ongoing.subject == subject else wait.since
        alert = Alert(self, row, row, row, used=max(0, int(watch.now - since)), subject=subject)
        return alert.between(since, wait.known_from)

    def is_critical(self, alert: Alert) -> bool:
        return False

    def label(self, alert: Alert) -> str:
        time = figures.span(alert.used)
        return tr("waiting {time}", time=time) if _about(alert).is_certain else tr("waiting? {time}", time=time)

    def title(self, summary: "Summary", alert: Alert) -> str:
        if _about(alert).is_certain:
            return tr("waiting for your approval")
        return tr("waiting for you, or a long command")

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        tool = _about(alert).tool or tr("a tool")
        return tr("{tool} has had no answer for {time}", tool=tool, time=figures.span(alert.used))


def _about(alert: Alert) -> _Subject:
    assert isinstance(alert.subject, _Subject)
    return alert.subject
