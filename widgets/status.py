"""A loop's state, as a symbol and in a word or two, and how long ago it last wrote."""

from ..core.findings.quota import latest_readings
from ..core.findings.states import AgentState, is_over
from ..core.live.snapshot import Snapshot
from ..core.live.sources.base import SourceState
from ..core.model.alerts import Alert
from ..core.report import agent_phrases
from ..core.text import figures
from ..core.text.figures import DAY, HOUR, MINUTE
from ..core.text.i18n import later, tr
from ..core.text.spans import DOT, Line, Span, width_of

_HELD_UP_ROLES = {
    AgentState.WAITING: "warn bold",
    AgentState.RETRYING: "warn",
    AgentState.LIMITED: "bad",
    AgentState.FAILED: "bad",
}
_SOURCE_WORDS = {
    SourceState.WAITING: Span(later("not there yet"), "muted"),
    SourceState.GONE: Span(later("removed"), "warn"),
    SourceState.REPLACED: Span(later("replaced"), "warn"),
    SourceState.ENDED: Span(later("ended"), "muted"),
    SourceState.UNREADABLE: Span(later("unreadable"), "bad"),
    SourceState.FAILED: Span(later("failed"), "bad"),
}
# Below each age, in seconds, its text moves in steps of this size.
_AGE_STEPS = ((10, 1), (2 * MINUTE, 10), (2 * HOUR, MINUTE), (2 * DAY, HOUR))


class Ages:
    """Writes how long ago things were, and knows when one of those texts will change. Until then a screen can sleep."""

    def __init__(self, now: float, are_many: bool = False) -> None:
        """Many ages each change at a moment of their own, so they are gathered: one may be half a step late."""
        self.now = now
        self.next_change: float | None = None  # in seconds from now
        self._are_many = are_many

    def since(self, moment: float) -> str:
        age = max(0, self.now - moment)
        step = next((step for below, step in _AGE_STEPS if age < below), DAY)
        wait = step - age % step
        if self._are_many:
            wait = max(wait, step / 2, 1)
        self.changes_at(self.now + wait)
        return figures.span(age // step * step)

    def changes_at(self, moment: float) -> None:
        wait = moment - self.now
        if wait > 0 and (self.next_change is None or wait < self.next_change):
            self.next_change = wait


def alert_role(alert: Alert) -> str:
    return "bad" if alert.is_critical else "warn"


def health(snapshot: Snapshot) -> Span:
    """The symbol and colour of a loop's state."""
    if snapshot.is_broken:
        return Span("✖", "bad")
    if state := agent_phrases.held_up_by(snapshot):
        return Span(agent_phrases.HELD_UP_SYMBOLS[state], _HELD_UP_ROLES[state])
    if snapshot.worst:
        return Span(snapshot.worst.symbol, alert_role(snapshot.worst))
    is_open = snapshot.source_state is SourceState.OPEN and not _has_nothing_yet(snapshot)
    if is_open and agent_phrases.symbol(snapshot) == "●":
        return Span("●", "good")
    return Span("○", "warn" if snapshot.has_stalled else "muted")


def activity(snapshot: Snapshot, is_narrow: bool = False) -> Span:
    """What the agent or, without one, the source is doing. It stays true as time passes."""
    if snapshot.progress is not None:
        return Span(tr("loading {percent}", percent=figures.percent(snapshot.progress)), "muted")
    if said := _of_source(snapshot):
        return said
    if _has_nothing_yet(snapshot):
        return Span(tr("no rows yet"), "muted")
    if _is_quiet(snapshot):
        return Span(tr("idle"), "warn" if snapshot.has_stalled else "muted")
    state = agent_phrases.held_up_by(snapshot)
    if state is AgentState.LIMITED and is_narrow:
        until = agent_phrases.limited_until(snapshot)
        if until and until > snapshot.now:
            return Span(tr("no quota till {time}", time=figures.moment(until, snapshot.now)), _HELD_UP_ROLES[state])
    word = agent_phrases.state(snapshot, with_time=False) or tr("live")
    if state:
        return Span(word, _HELD_UP_ROLES[state])
    if is_over(snapshot.loop):
        return Span(word, "muted")
    # Under an alert, being at work is no sign of health.
    return Span(word, "" if snapshot.worst else "good")


def _of_source(snapshot: Snapshot) -> Span | None:
    """None while it is open, and where how the agent ended says more than that the source did."""
    state = snapshot.source_state
    has_stopped = is_over(snapshot.loop) or snapshot.agent_state is AgentState.LIMITED
    if state is SourceState.OPEN or (state is SourceState.ENDED and has_stopped):
        return None
    if state is SourceState.WAITING and snapshot.agent:
        return Span(tr("no session yet"), "muted")
    word, role = _SOURCE_WORDS[state]
    return Span(tr(word), role)


def _has_nothing_yet(snapshot: Snapshot) -> bool:
    return not snapshot.loop.rows and snapshot.agent_state is None


def _is_quiet(snapshot: Snapshot) -> bool:
    """Whether it has gone silent, with nothing to say why."""
    if snapshot.source_state is not SourceState.OPEN or not snapshot.is_idle:
        return False
    return not is_over(snapshot.loop) and not agent_phrases.held_up_by(snapshot)


def resets(snapshot: Snapshot) -> list[float]:
    """When what the log said of its quota stops being true."""
    moments = [reading.resets for reading in latest_readings(snapshot.loop)]
    return [moment for moment in [agent_phrases.limited_until(snapshot), *moments] if moment]


def live_status(snapshot: Snapshot, ages: Ages, room: int) -> Line:
    """The fullest way of saying the state and its age that fits in `room`."""
    for moment in resets(snapshot):
        ages.changes_at(moment)
    state = activity(snapshot)
    forms: list[Line] = [[state], [activity(snapshot, is_narrow=True)]]
    if snapshot.last_row_at is not None and snapshot.progress is None:
        forms = _with_age(snapshot, state, ages.since(snapshot.last_row_at)) + forms
    return next((form for form in forms if width_of(form) <= room), forms[-1])


def _with_age(snapshot: Snapshot, state: Span, age: str) -> list[Line]:
    """The longest first."""
    is_open = snapshot.source_state is SourceState.OPEN
    if _is_quiet(snapshot) or (snapshot.needs_person and is_open):
        return [[Span(f"{state.text} {age}", state.role)]]
    ago = tr("{time} ago", time=age)
    if is_open and snapshot.agent_state is None:
        # A trace does not say whether its loop still runs.
        return [[Span(tr("updated {time} ago", time=age), "muted")], [Span(ago, "muted")]]
    forms = [[state, Span(DOT + ago, "muted")]]
    if is_open and snapshot.agent_state is AgentState.WORKING and (doing := agent_phrases.doing(snapshot)):
        forms = [[Span(doing, state.role), Span(DOT + age, "muted")], [Span(doing, state.role)], *forms]
    return forms
