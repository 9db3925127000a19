"""What an agent's loop is doing, from its logs alone."""

from enum import StrEnum
from typing import NamedTuple

from ..model.sessions import Ending, Sessions, ToolCall, Turn

# A call with no answer, in a session that others have outlived by this long, was most likely killed.
_FORGOTTEN_AFTER = 3600


class AgentState(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    RETRYING = "retrying"
    LIMITED = "limited"
    FINISHED = "finished"
    FAILED = "failed"


_AFTER = {
    Ending.FINISHED: AgentState.FINISHED,
    Ending.STOPPED: AgentState.FAILED,
    Ending.CUT_OFF: AgentState.FAILED,
    Ending.OUT_OF_QUOTA: AgentState.LIMITED,
}


class Status(NamedTuple):
    state: AgentState
    turn: Turn  # the one that gives the loop that state
    at_work: list[Turn]  # open, and not left behind
    unanswered: list[tuple[Turn, ToolCall]]  # calls that may be waiting for a person, where the log would not show it
    retrying: Turn | None

    @property
    def is_open(self) -> bool:
        return self.state in (AgentState.WORKING, AgentState.WAITING, AgentState.RETRYING)

    @property
    def is_over(self) -> bool:
        return self.state in (AgentState.FINISHED, AgentState.FAILED)


def status_of(sessions: Sessions) -> Status | None:
    """With several sessions open, what needs a person wins."""
    if sessions.latest is None:
        return None
    latest = sessions.turns[sessions.latest]
    open_turns = [turn for turn in sessions.turns if turn.ending is None]
    at_work = _not_left_behind(sessions, open_turns, latest)
    # A person can leave one terminal waiting and go on in another.
    attended = [turn for turn in open_turns if not sessions.get(turn.session).is_unattended]
    asking = next((turn for turn in (*at_work, *attended) if turn.asks_for is not None), None)
    newest = sessions.turns[-1]
    retrying = max(
        (turn for turn in at_work if turn.retries and (turn is latest or not _began_after(newest, turn))),
        key=lambda turn: turn.retries,
        default=None,
    )
    if asking:
        state, turn = AgentState.WAITING, asking
    elif retrying:
        state, turn = AgentState.RETRYING, retrying
    elif latest.ending and (not at_work or latest.ending is Ending.OUT_OF_QUOTA):
        state, turn = _AFTER[latest.ending], latest
    else:
        state, turn = AgentState.WORKING, at_work[-1] if latest.ending else latest
    return Status(state, turn, at_work, _unanswered(sessions, attended, latest), retrying)


def _began_after(later: Turn, turn: Turn) -> bool:
    """Whether `turn` has had no line since `later` began. Without times, only their order is known."""
    if later.started and turn.last_line and later.started != turn.last_line:
        return later.started > turn.last_line
    return later.index > turn.index


def _not_left_behind(sessions: Sessions, open_turns: list[Turn], latest: Turn) -> list[Turn]:
    """A turn is left behind if it was silent while a later one in its folder ran from start to end."""
    if all(turn is latest for turn in open_turns):
        return open_turns
    last_ended = {sessions.get(turn.session).folder: turn for turn in sessions.turns if turn.ending}
    return [
        turn
        for turn in open_turns
        if turn is latest
        or not ((ended := last_ended.get(sessions.get(turn.session).folder)) and _began_after(ended, turn))
    ]


def _unanswered(sessions: Sessions, attended: list[Turn], latest: Turn) -> list[tuple[Turn, ToolCall]]:
    found: list[tuple[Turn, ToolCall]] = []
    for turn in attended:
        session = sessions.get(turn.session)
        is_forgotten = (latest.last_line or 0) - (turn.last_line or latest.last_line or 0) > _FORGOTTEN_AFTER
        if session.may_ask and not session.shows_requests and not is_forgotten:
            found += [(turn, call) for call in turn.open_calls.values() if not call.is_delegated]
    return found


def open_sessions(sessions: Sessions, status: Status) -> set[str]:
    """Those at work, and a person's sessions between prompts, until a newer one takes their place."""
    found = {turn.session for turn in status.at_work}
    attended = sessions.attended()
    if attended:
        first_turns = {turn.session: turn for turn in reversed(sessions.turns) if turn.session in attended}
        last_turns = {turn.session: turn for turn in sessions.turns if turn.session in attended}
        newest = max(first_turns.values(), key=lambda turn: turn.index, default=None)
        found |= {session for session, turn in last_turns.items() if newest and not _began_after(newest, turn)}
    return found
