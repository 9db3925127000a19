"""How an agent's loop stands now, as a sentence of its recap."""

from ...findings.states import AgentState, status
from ...text.i18n import later, tr
from ...text.spans import Line, Span, phrase
from .. import agent_phrases
from .story import Story, quoted, strong


def standing(story: Story) -> Line:
    """Nothing, if it has simply finished."""
    snapshot, found = story.snapshot, status(story.loop)
    if snapshot.is_broken:
        return phrase(later("It cannot be read: {why}"), why=quoted(snapshot.problem or "", "bad"))
    if stopped := next((alert for alert in snapshot.active_alerts if alert.kind == "stopped"), None):
        return [Span(tr("It has started no cycle since {time}.", time=story.time(stopped.time)), "warn")]
    if found is None or found.state is AgentState.FINISHED:
        return []

    def at_its_last_line(state: Span) -> Line:
        when = story.time(found.turn.last_line)
        return phrase(later("{state} at {time}"), state=state, time=when) if when else [state]

    if found.state is AgentState.LIMITED:
        state = at_its_last_line(Span(tr("It ran out of quota"), "bad"))
        if until := story.time(agent_phrases.limited_until(snapshot)):
            return phrase(later("{state}, until {time}."), state=state, time=strong(until))
        return phrase(later("{state}."), state=state)
    if found.state is AgentState.FAILED:
        state = at_its_last_line(Span(tr("It stopped on an error"), "bad"))
        if found.turn.reason:
            return phrase(later("{state}: {reason}"), state=state, reason=quoted(found.turn.reason))
        return phrase(later("{state}."), state=state)
    if found.state is AgentState.WAITING:
        return [Span(tr("It is waiting for your answer."), "warn")]
    if snapshot.needs_person:
        return [Span(tr("It is waiting for you, or for a long command."), "warn")]
    if snapshot.is_idle:
        state = at_its_last_line(Span(tr("It went quiet"), "warn"))
        return phrase(later("{state}, with its work unfinished."), state=state)
    if found.state is AgentState.RETRYING:
        return [Span(tr("It is retrying a call that failed."), "warn")]
    return [Span(tr("The loop is still at work."))]


def told_reason(story: Story) -> str | None:
    """The error that `standing` quotes, so that nothing else need."""
    found = status(story.loop)
    return found.turn.reason if found and found.state is AgentState.FAILED else None
