"""What an agent's loop is doing, from its logs alone, and whether it waits for a person."""

from collections.abc import Sequence
from enum import StrEnum
from statistics import median
from typing import NamedTuple

from ..model.loop import Loop, once_per_loop
from ..model.sessions import Ending, ToolCall, Turn
from ..model.settings import Settings
from ..model.values import HOUR
from .pace import SHORTEST_PATIENCE

# A call with no answer, in a session that others have outlived by this long, was most likely killed.
_FORGOTTEN_AFTER = HOUR
_FEWEST_LONG_CALLS = 3


class AgentState(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    RETRYING = "retrying"
    LIMITED = "limited"
    FINISHED = "finished"
    FAILED = "failed"


_STATE_AFTER = {
    Ending.FINISHED: AgentState.FINISHED,
    Ending.STOPPED: AgentState.FAILED,
    Ending.CUT_OFF: AgentState.FAILED,
    Ending.OUT_OF_QUOTA: AgentState.LIMITED,
}


class Status(NamedTuple):
    state: AgentState
    turn: Turn  # the one that gives the loop that state
    latest: Turn  # of the loop's own turns, the one that was last heard of
    at_work: list[Turn]
    retrying: Turn | None

    @property
    def is_open(self) -> bool:
        return self.state in (AgentState.WORKING, AgentState.WAITING, AgentState.RETRYING)

    @property
    def is_over(self) -> bool:
        return self.state in (AgentState.FINISHED, AgentState.FAILED)


class Wait(NamedTuple):
    turn: Turn
    tool: str
    since: float
    known_from: float  # later than `since` where only the time that has passed tells of it

    @property
    def is_certain(self) -> bool:
        return self.known_from == self.since


@once_per_loop
def status(loop: Loop) -> Status | None:
    """With several sessions open, what needs a person wins. Turns tell only of the present, so a replay has none."""
    turns = _own_turns(loop)
    if not loop.is_whole or not turns:
        return None
    latest = _last_heard_of(loop, turns)
    at_work = [turn for turn in turns if turn.is_at_work]
    retrying = _most_retried(at_work, latest, newest=turns[-1])
    # A person can leave one terminal waiting and go on in another, or beside a night.
    asking = [turn for turn in (*at_work, *_open_attended_turns(loop)) if turn.asks_for is not None]

    if asking:
        state, turn = AgentState.WAITING, asking[0]
    elif retrying:
        state, turn = AgentState.RETRYING, retrying
    elif latest.ending is None:
        state, turn = AgentState.WORKING, latest
    elif at_work and latest.ending is not Ending.OUT_OF_QUOTA:
        state, turn = AgentState.WORKING, at_work[-1]
    else:
        state, turn = _STATE_AFTER[latest.ending], latest
    return Status(state=state, turn=turn, latest=latest, at_work=at_work, retrying=retrying)


def agent_state(loop: Loop) -> AgentState | None:
    found = status(loop)
    return found.state if found else None


def is_over(loop: Loop) -> bool:
    found = status(loop)
    return found is not None and found.is_over


@once_per_loop
def open_sessions(loop: Loop) -> set[str]:
    """Those at work, and a person's sessions between prompts, until a newer one takes their place."""
    sessions = {turn.session.id for turn in loop.turns if turn.is_at_work}
    last_turns: dict[str, Turn] = {}
    newest_first_turn = None
    for turn in loop.turns:
        if turn.session.id not in last_turns and not turn.is_unattended:
            newest_first_turn = turn
        last_turns[turn.session.id] = turn
    if newest_first_turn is None:
        return sessions
    for session, turn in last_turns.items():
        if not turn.is_unattended and not _began_after(newest_first_turn, turn):
            sessions.add(session)
    return sessions


def _own_turns(loop: Loop) -> Sequence[Turn]:
    """A night is shown without a person's prompts, and those without the night."""
    if loop.is_night:
        return [turn for turn in loop.turns if not turn.is_mine]
    if loop.cycles and all(cycle.is_mine for cycle in loop.cycles):
        return [turn for turn in loop.turns if turn.is_mine]
    return loop.turns


def _last_heard_of(loop: Loop, turns: Sequence[Turn]) -> Turn:
    latest = loop.latest_turn
    if latest and any(turn.key == latest.key for turn in reversed(turns)):
        return latest
    return max(reversed(turns), key=lambda turn: turn.last_line or 0)


@once_per_loop
def _open_attended_turns(loop: Loop) -> list[Turn]:
    return [turn for turn in loop.turns if turn.ending is None and not turn.is_unattended]


def _most_retried(at_work: list[Turn], latest: Turn, newest: Turn) -> Turn | None:
    """One that fell silent before the newest turn began is not retrying any more."""
    retrying = [turn for turn in at_work if turn.retries]
    still_heard = [turn for turn in retrying if turn.key == latest.key or not _began_after(newest, turn)]
    return max(still_heard, key=lambda turn: turn.retries, default=None)


def _began_after(later: Turn, turn: Turn) -> bool:
    """Whether `turn` has had no line since `later` began. Without times, only their order is known."""
    if later.started and turn.last_line and later.started != turn.last_line:
        return later.started > turn.last_line
    return later.order > turn.order


# Waiting for a person


def needs_person(loop: Loop, settings: Settings, now: float, last_sign: float | None) -> bool:
    return wait_in(loop, settings, now, last_sign) is not None


def wait_in(loop: Loop, settings: Settings, now: float, last_sign: float | None) -> Wait | None:
    """A request for approval or, where the log would not show one, a tool call that has long had no answer."""
    found = status(loop)
    if found is None:
        return None
    last_sign = last_sign or now
    if found.state is AgentState.WAITING:
        since = found.turn.session.waits_since or found.turn.last_line or last_sign
        return Wait(found.turn, tool=found.turn.asks_for or "", since=since, known_from=since)
    if settings.quiet_after == 0:
        return None
    for turn, call, usual_seconds in _calls_that_may_be_waiting(loop):
        since = call.started or last_sign
        allowed = max(settings.quiet_after or SHORTEST_PATIENCE, 2 * usual_seconds)
        if now - since >= allowed:
            return Wait(turn, tool=call.name, since=since, known_from=since + allowed)
    return None


@once_per_loop
def _calls_that_may_be_waiting(loop: Loop) -> list[tuple[Turn, ToolCall, float]]:
    """Each with how long such a call usually takes."""
    last_line = loop.latest_turn.last_line if loop.latest_turn else None
    found: list[tuple[Turn, ToolCall, float]] = []
    for turn in _open_attended_turns(loop):
        is_forgotten = last_line and turn.last_line and last_line - turn.last_line > _FORGOTTEN_AFTER
        if is_forgotten or turn.session.shows_requests or not turn.session.may_ask:
            continue
        for call in turn.open_calls:
            if call.subagent is None and not call.runs_a_subagent:
                found.append((turn, call, _usual_seconds(loop, turn.session.id, call)))
    return found


def _usual_seconds(loop: Loop, session: str, call: ToolCall) -> float:
    """How long this tool has usually taken in the session.

    A shell runs both training and `git status`, so its median alone would hide the long runs. They count as usual
    when they are a tenth of its calls, or when this very call has taken that long.
    """
    of_tool: list[float] = []
    of_same_call: list[float] = []
    earlier_calls = (each for turn in loop.turns if turn.session.id == session for each in turn.calls)
    for each in earlier_calls:
        if each.name == call.name and each.started and each.ended:
            of_tool.append(each.ended - each.started)
            if call.call_hash is not None and each.call_hash == call.call_hash:
                of_same_call.append(each.ended - each.started)

    usual = [median(durations) for durations in (of_tool, of_same_call) if durations]
    long_calls = max(_FEWEST_LONG_CALLS, len(of_tool) // 10)
    if len(of_tool) >= long_calls:
        usual.append(sorted(of_tool)[-long_calls])
    return max(usual, default=0)
