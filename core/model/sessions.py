"""An agent's sessions and their turns, as its logs tell of them. A turn is one prompt's work."""

from copy import copy
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple


class Session(NamedTuple):
    id: str
    folder: str | None = None  # where it works
    headless: bool | None = None  # None where the log does not say
    fed_by_hook: bool = False
    may_ask: bool = True  # False in a mode that never asks for approval
    shows_requests: bool = False  # whether the log would show a request for approval
    prompts: int = 0

    @property
    def is_unattended(self) -> bool:
        return self.fed_by_hook or (self.prompts <= 1 if self.headless is None else self.headless)


class Ending(Enum):
    FINISHED = auto()  # by the agent, or interrupted by a person
    STOPPED = auto()  # by the client: an API failure, a turn or budget limit
    OUT_OF_QUOTA = auto()
    CUT_OFF = auto()  # its process ended with the turn open


class ToolCall(NamedTuple):
    tool: str
    since: float | None
    is_delegated: bool = False  # a subagent's own call, or the call that runs a subagent


class Quota(NamedTuple):
    """One reading of one window of a plan."""

    used: float  # 1 is all
    minutes: int | None
    resets: float | None
    time: float | None
    position: int  # of the latest row when it was read; -1 before the first


@dataclass(slots=True)
class Turn:
    """Get one from `Sessions.begin` or `Sessions.current` for each line, and do not keep it: they note the change."""

    index: int
    session: str
    started: float | None = None
    last_line: float | None = None
    ending: Ending | None = None  # None while it is open
    reason: str | None = None  # the client's message, if it stopped the turn
    resets: float | None = None  # when out of quota
    open_calls: dict[str, ToolCall] = field(default_factory=dict[str, ToolCall])
    tool_times: list[tuple[float, float]] = field(default_factory=list[tuple[float, float]])
    asks_for: str | None = None  # the tool whose request for approval has no answer yet
    retries: int = 0  # in a row, up to now
    retrying_since: float | None = None
    retry_reason: str | None = None
    denied: tuple[str, ...] = ()

    def model_answered(self) -> None:
        """The main agent is at work, also after an ending: a background task can set a finished turn off again."""
        self.ending = self.reason = self.resets = None
        self._stop_waiting()

    def tool_called(self, call: str, tool: str, is_delegated: bool = False) -> None:
        self.open_calls[call] = ToolCall(tool, self.last_line, is_delegated)

    def tool_answered(self, call: str) -> None:
        self.asks_for = None
        if (answered := self.open_calls.pop(call, None)) and answered.since and self.last_line:
            self.tool_times.append((answered.since, self.last_line))

    def retried(self, reason: str | None) -> None:
        self.retries, self.retry_reason = self.retries + 1, reason
        self.retrying_since = self.retrying_since or self.last_line

    def tool_denied(self, tool: str) -> None:
        if tool not in self.denied:
            self.denied = (*self.denied, tool)

    def end(self, ending: Ending, reason: str | None = None, resets: float | None = None) -> None:
        self.ending, self.reason, self.resets = ending, reason, resets
        self.open_calls.clear()
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        self.asks_for, self.retries, self.retrying_since, self.retry_reason = None, 0, None, None


class Sessions:
    def __init__(self) -> None:
        self.by_id: dict[str, Session] = {}
        self.turns: list[Turn] = []
        self.quota: list[Quota] = []
        self.latest: int | None = None  # the turn that was last heard of
        self.version = 0  # rises with every change
        self._current: dict[str, Turn] = {}
        self._unshared: set[int] = set()  # the turns that no frozen copy has
        self._frozen: Sessions | None = None

    def __bool__(self) -> bool:
        return bool(self.turns)

    def describe(self, session: Session) -> None:
        """Stores a changed `self.get(id)`."""
        if self.by_id.get(session.id) != session:
            self.by_id[session.id] = session
            self.version += 1

    def get(self, session: str) -> Session:
        return self.by_id.get(session) or Session(session)

    def begin(self, session: str, time: float | None) -> Turn:
        """A prompt. A turn of the session that is still open was cut off, unless its reader ended it first."""
        known = self.get(session)
        return self.begin_in(known._replace(prompts=known.prompts + 1), time)

    def begin_in(self, session: Session, time: float | None) -> Turn:
        """As `begin`, for a reader that knows the whole session, with this prompt counted."""
        if (before := self._current.get(session.id)) and before.ending is None:
            self.current(session.id, None).end(Ending.CUT_OFF)
        self.by_id[session.id], self.latest = session, len(self.turns)
        turn = self._current[session.id] = Turn(self.latest, session.id, time, time or None)
        self.turns.append(turn)
        self._unshared.add(turn.index)
        self.version += 1
        return turn

    def current(self, session: str, time: float | None) -> Turn:
        """The session's latest turn, which has a line at `time`. One begins if the log showed no prompt."""
        turn = self._current.get(session)
        if turn is None:
            return self.begin(session, time)
        if turn.index not in self._unshared:
            turn = replace(turn, open_calls=turn.open_calls.copy(), tool_times=turn.tool_times.copy())
            self._current[session] = self.turns[turn.index] = turn
            self._unshared.add(turn.index)
        if time and time > (turn.last_line or 0):
            turn.started, turn.last_line = turn.started or time, time
        self.latest = turn.index
        self.version += 1
        return turn

    def peek(self, session: str | None) -> Turn | None:
        """The session's latest turn, only to be read."""
        return self._current.get(session) if session else None

    def read_quota(self, reading: Quota) -> None:
        self.quota.append(reading)
        self.version += 1

    def frozen(self) -> "Sessions":
        """A copy that never changes. A turn that has not changed is the same object as in the last copy."""
        if self._frozen is None or self._frozen.version != self.version:
            self._unshared, self._frozen = set(), None
            frozen = copy(self)
            frozen.by_id, frozen.turns, frozen.quota = self.by_id.copy(), self.turns.copy(), self.quota.copy()
            frozen._current, frozen._frozen = {}, frozen
            self._frozen = frozen
        return self._frozen

    def is_attended(self, turn: int | None) -> bool:
        """Whether the turn with this index is a person's."""
        return turn is not None and not self.get(self.turns[turn].session).is_unattended

    def attended(self) -> set[str]:
        return {session.id for session in self.by_id.values() if not session.is_unattended}

    @property
    def has_unattended(self) -> bool:
        return any(session.is_unattended for session in self.by_id.values() if session.prompts)
