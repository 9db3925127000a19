"""How a loop stands, at a glance: what its agent is doing, and its plan's quota.

Nothing here holds a label, a commit's subject or a reason, so it may go into a title or a status bar.
"""

from ..findings.pace import next_cycle_due
from ..findings.quota import latest_readings, tightest_reading
from ..findings.states import AgentState, Status, is_over, status
from ..live.snapshot import Snapshot
from ..model.sessions import Quota
from ..text import figures, words
from ..text.i18n import tr
from ..text.spans import listed

# Each has a shape of its own, so that they can be told apart without colour.
HELD_UP_SYMBOLS = {
    AgentState.WAITING: "◆",
    AgentState.RETRYING: "↻",
    AgentState.LIMITED: "■",
    AgentState.FAILED: "✖",
}
_LEFT_AFTER = figures.HOUR  # a person's session that has been still for so long is not waiting for their next prompt


def held_up_by(snapshot: Snapshot) -> AgentState | None:
    """The agent's state, if that says more than any alert."""
    if snapshot.needs_person:
        return AgentState.WAITING
    found = snapshot.agent_state
    has_given_up = found is AgentState.RETRYING and snapshot.is_idle
    if found not in HELD_UP_SYMBOLS or has_given_up:
        return None
    return found


def symbol(snapshot: Snapshot) -> str:
    """For a loop that was read once."""
    if snapshot.is_broken:
        return "✖"
    if held_up := held_up_by(snapshot):
        return HELD_UP_SYMBOLS[held_up]
    if snapshot.worst:
        return snapshot.worst.symbol
    if is_between_cycles(snapshot):
        return "●"
    if snapshot.is_idle or is_over(snapshot.loop):
        return "○"
    return "●"


def needs_a_look(snapshot: Snapshot) -> bool:
    return snapshot.is_broken or snapshot.needs_person or snapshot.has_stalled or snapshot.worst is not None


def idle(snapshot: Snapshot) -> str:
    return f"{tr('idle')} {_time_since(snapshot, snapshot.last_row_at)}"


def state(snapshot: Snapshot, with_time: bool = True) -> str | None:
    """As `working`, `retrying ×7`, `out of quota until 05:00`, `idle 6h`, `your turn` or `stopped 1h ago`."""
    found = status(snapshot.loop)
    if found is None:
        return None
    if found.state is AgentState.WORKING and snapshot.needs_person:
        # In a watch, an alert tells for how long.
        has_alert = any(alert.rule.needs_person for alert in snapshot.active_alerts)
        return listed(tr("waiting?"), idle(snapshot) if snapshot.is_idle and not has_alert else None)
    match found.state:
        case AgentState.WORKING | AgentState.RETRYING if snapshot.is_idle:
            return idle(snapshot)
        case AgentState.WORKING:
            return tr("working")
        case AgentState.WAITING:
            return tr("waiting")
        case AgentState.RETRYING:
            return tr("retrying ×{count}", count=found.turn.retries)
        case AgentState.LIMITED:
            return words.out_of_quota(limited_until(snapshot), snapshot.now)
        case AgentState.FAILED:
            return tr("failed")
        case AgentState.FINISHED:
            return _after_a_turn(snapshot, found, with_time)


def is_between_cycles(snapshot: Snapshot) -> bool:
    """Whether a night's last cycle has finished, and it is not yet late for the next."""
    if snapshot.agent_state is not AgentState.FINISHED or not _is_a_loop(snapshot):
        return False
    due = next_cycle_due(snapshot.loop, snapshot.settings)
    return due is not None and snapshot.now < due


def _is_a_loop(snapshot: Snapshot) -> bool:
    """One unattended cycle may have been all that was asked for."""
    return snapshot.loop.is_night and len(snapshot.loop.cycles) > 1


def _after_a_turn(snapshot: Snapshot, found: Status, with_time: bool) -> str:
    turn = found.latest
    if is_between_cycles(snapshot):
        return tr("between cycles")
    if _is_a_loop(snapshot) and turn.last_line:
        return tr("stopped {time} ago", time=_time_since(snapshot, turn.last_line)) if with_time else tr("stopped")
    client = turn.session.client_state
    is_recent = snapshot.now - (turn.last_line or 0) < _LEFT_AFTER
    if turn.is_mine and (client == "idle" or (client is None and is_recent)):
        return tr("your turn")
    return tr("finished")


def _time_since(snapshot: Snapshot, moment: float | None) -> str:
    return figures.span(snapshot.now - (moment or 0))


def doing(snapshot: Snapshot) -> str | None:
    """`running Bash` or `asks to use Bash`, while a tool call is open."""
    found = status(snapshot.loop)
    if found is None or not found.is_open:
        return None
    turn = found.turn
    if turn.asks_for:
        return tr("asks to use {tool}", tool=turn.asks_for)
    if turn.open_calls and turn.open_calls[-1].name and found.state is not AgentState.WAITING:
        return tr("running {tool}", tool=turn.open_calls[-1].name)
    return None


def limited_until(snapshot: Snapshot) -> float | None:
    """When the client says that it may go on, or else when the windows that are used up reset."""
    found = status(snapshot.loop)
    if found and found.turn.resets:
        return found.turn.resets
    return max((each.resets for each in latest_readings(snapshot.loop) if each.used >= 1 and each.resets), default=None)


def tightest_quota(snapshot: Snapshot) -> Quota | None:
    return tightest_reading(snapshot.loop, snapshot.now)
