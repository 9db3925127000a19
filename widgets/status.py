"""A loop's state, as a symbol and in a word or two."""

from ..core.analysis.alerts import Alert
from ..core.analysis.states import AgentState
from ..core.live.snapshot import Snapshot
from ..core.sources.base import State
from ..core.text import agent_phrases, figures, phrases
from ..core.text.i18n import later, tr
from ..core.text.standing import HELD_UP_SYMBOLS, held_up_by
from .ages import Ages
from .drawing.lines import Line, Span, width_of

_HELD_UP_ROLES = {
    AgentState.WAITING: "out bold",
    AgentState.RETRYING: "warn",
    AgentState.LIMITED: "bad",
    AgentState.FAILED: "bad",
}
_SOURCE_WORDS: dict[State, Span] = {
    State.WAITING: (later("not there yet"), "muted"),
    State.GONE: (later("removed"), "warn"),
    State.REPLACED: (later("replaced"), "warn"),
    State.ENDED: (later("ended"), "muted"),
    State.UNREADABLE: (later("unreadable"), "bad"),
    State.FAILED: (later("failed"), "bad"),
}


def alert_role(alert: Alert) -> str:
    return "bad" if alert.is_critical else "warn"


def health(snapshot: Snapshot) -> Span:
    """The symbol and colour of a loop's state."""
    if snapshot.is_broken:
        return "✖", "bad"
    if state := held_up_by(snapshot):
        return HELD_UP_SYMBOLS[state], _HELD_UP_ROLES[state]
    if worst := snapshot.worst():
        return phrases.symbol(worst), alert_role(worst)
    if snapshot.state is State.OPEN and not snapshot.is_idle and not snapshot.summary.is_over:
        return "●", "good"
    return "○", "warn" if snapshot.has_stalled else "muted"


def _is_quiet(snapshot: Snapshot) -> bool:
    return snapshot.state is State.OPEN and snapshot.is_idle and not (snapshot.summary.is_over or held_up_by(snapshot))


def activity(snapshot: Snapshot, is_narrow: bool = False) -> Span:
    """What the agent or, without one, the source is doing. It holds no age, so it stays true as time passes."""
    if snapshot.progress is not None:
        return tr("loading {percent}", percent=figures.percent(snapshot.progress)), "in"
    state = held_up_by(snapshot)
    has_stopped = state in (AgentState.LIMITED, AgentState.FAILED) or snapshot.summary.is_over
    if snapshot.state is not State.OPEN and not (snapshot.state is State.ENDED and has_stopped):
        if snapshot.state is State.WAITING and snapshot.agent:
            return tr("no session yet"), "muted"
        word, role = _SOURCE_WORDS[snapshot.state]
        return tr(word), role
    if _is_quiet(snapshot):
        return tr("idle"), "warn" if snapshot.has_stalled else "muted"
    role = _HELD_UP_ROLES[state] if state else "muted" if has_stopped else "good"
    if state is AgentState.LIMITED and (until := agent_phrases.limited_until(snapshot)):
        if until <= (snapshot.now or 0):
            return tr("ran out of quota"), role
        if is_narrow:
            return tr("no quota till {time}", time=figures.moment(until, snapshot.now)), role
    return agent_phrases.state(snapshot) or tr("live"), role


def resets(snapshot: Snapshot) -> list[float]:
    """When what the log said of its quota stops being true."""
    moments = [agent_phrases.limited_until(snapshot), *(reading.resets for reading in snapshot.summary.quota)]
    return [moment for moment in moments if moment]


def live_status(snapshot: Snapshot, ages: Ages, room: int) -> Line:
    """The state and, if there is `room`, how long ago the loop last wrote."""
    for moment in resets(snapshot):
        ages.changes_at(moment)
    word, role = activity(snapshot)
    if snapshot.last_row_at is None or snapshot.progress is not None:
        return [(word, role)]
    age = ages.since(snapshot.last_row_at)
    if _is_quiet(snapshot) or (snapshot.needs_person and snapshot.state is State.OPEN):
        return [(f"{word} {age}", role)]
    whole: Line = [(word, role), (phrases.DOT + tr("{time} ago", time=age), "muted")]
    if width_of(whole) <= room:
        return whole
    return whole[:1] if width_of(whole[:1]) <= room else [activity(snapshot, is_narrow=True)]
