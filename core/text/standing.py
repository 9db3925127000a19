"""How a loop stands, for whatever shows it at a glance. Nothing here holds a label, a subject or a reason."""

from typing import TYPE_CHECKING

from ..analysis.states import AgentState
from . import phrases

if TYPE_CHECKING:
    from ..live.snapshot import Snapshot

# Each has a shape of its own, so that they can be told apart without colour.
HELD_UP_SYMBOLS = {
    AgentState.WAITING: "◆",
    AgentState.RETRYING: "↻",
    AgentState.LIMITED: "■",
    AgentState.FAILED: "✖",
}


def held_up_by(snapshot: "Snapshot") -> AgentState | None:
    """The agent's state, if that says more than any alert."""
    state = AgentState.WAITING if snapshot.needs_person else snapshot.agent_state
    has_given_up = state is AgentState.RETRYING and snapshot.is_idle
    return state if state in HELD_UP_SYMBOLS and not has_given_up else None


def symbol(snapshot: "Snapshot") -> str:
    """For a loop that was read once."""
    if snapshot.is_broken:
        return "✖"
    if state := held_up_by(snapshot):
        return HELD_UP_SYMBOLS[state]
    worst = snapshot.worst()
    return "○" if not worst and (snapshot.is_idle or snapshot.summary.is_over) else phrases.symbol(worst)


def needs_a_look(snapshot: "Snapshot") -> bool:
    return snapshot.is_broken or snapshot.needs_person or snapshot.has_stalled or snapshot.worst() is not None
