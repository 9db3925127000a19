"""What is remembered of one session while its files are read, and how its lines begin and end turns."""

from bisect import bisect_right
from dataclasses import dataclass

from ...model.sessions import Ending, Turn
from ...model.trace import Trace
from ...model.values import Record
from .account import Account

_MODES_THAT_NEVER_ASK = ("bypassPermissions", "dontAsk")


def is_from_stream(line: Record) -> bool:
    return "session_id" in line and "sessionId" not in line


@dataclass(slots=True)
class Call:
    """A model call, which is written as a line for each block of its reply."""

    id: object
    position: int
    request: object
    written_usage: object
    input: int | None
    is_final: bool = False  # a line has given its stop reason
    is_answered: bool = False  # a tool's result or a prompt has come since
    tool_ids: tuple[str, ...] = ()


class Conversation:
    def __init__(self, trace: Trace, session: str) -> None:
        self.id = session
        self.turns_of = session  # while a fork repeats a turn that is known already: the session that has it
        self.account = Account(trace)
        self.latest_calls: dict[str | None, Call] = {}  # by subagent; None is the main agent
        self.next_flags: dict[str | None, int] = {}  # for each agent's next row
        self.has_stop_reasons = False
        self.without_stop_reason: list[int] = []  # rows from before it was known to have them
        self.background_agents: set[str] = set()
        self.has_spoken_last = False  # the main agent's latest call asked for no tool
        self.budget: float | None = None
        self._sessions = trace.sessions
        self._turns: list[Turn] = []
        self._awaits_prompt = True

    def turn(self, time: float | None) -> Turn:
        return self._sessions.current(self.turns_of, time)

    def turn_at(self, time: float | None) -> int | None:
        """The index of the turn that was under way at a time, if a later one has begun."""
        if time is None or len(self._turns) < 2 or time >= (self._turns[-1].started or 0):
            return None
        return self._turns[max(0, bisect_right(self._turns, time, key=lambda turn: turn.started or 0) - 1)].index

    @property
    def is_headless(self) -> bool | None:
        return self._sessions.get(self.id).headless

    @property
    def is_open(self) -> bool:
        turn = self._sessions.peek(self.turns_of)
        return turn is not None and turn.ending is None

    def describe(self, line: Record) -> None:
        """Notes what a line says of the session."""
        session = self._sessions.get(self.id)
        if session.folder is None and type(folder := line.get("cwd")) is str:
            session = session._replace(folder=folder)
        if is_from_stream(line):
            session = session._replace(headless=True, shows_requests=True)
        elif type(entry := line.get("entrypoint")) is str:
            session = session._replace(headless=entry.startswith("sdk") or entry.endswith("github-action"))
        if mode := line.get("permissionMode"):
            session = session._replace(may_ask=mode not in _MODES_THAT_NEVER_ASK)
        self._sessions.describe(session)

    def main_agent_called(self, line: Record, time: float | None) -> None:
        if self._awaits_prompt:
            self.describe(line)
        self._awaits_prompt, self.has_spoken_last = False, True
        self._sessions.current(self.turns_of, time).model_answered()

    def subagent_called(self, line: Record, time: float | None) -> None:
        if self._awaits_prompt:
            self.describe(line)
        turn = self.turn(time)
        turn.retries, turn.retrying_since, turn.retry_reason = 0, None, None

    def prompt(self, time: float | None, is_from_hook: bool = False) -> None:
        self.turns_of = self.id
        if self._awaits_prompt and self._sessions.peek(self.id):  # a subagent began it, to warm the cache
            self._turns.append(self.turn(time))
        else:
            if self.is_open and (self.has_spoken_last or is_from_hook or self.is_headless is False):
                self.turn(None).end(Ending.FINISHED)
            self._turns.append(self._sessions.begin(self.id, time))
        if is_from_hook:
            self._sessions.describe(self._sessions.get(self.id)._replace(fed_by_hook=True))
        if call := self.latest_calls.get(None):
            call.is_answered = True
        self._awaits_prompt = self.has_spoken_last = False
        self.background_agents.clear()

    def resume(self, time: float | None) -> None:
        """A background task has ended and set the agent off again, in the same cycle."""
        self.has_spoken_last = False
        self.turn(time).model_answered()

    def agent_stopped(self, time: float | None) -> None:
        if self.is_open and not self.background_agents:
            self.turn(time).end(Ending.FINISHED)

    def interrupted(self, time: float | None) -> None:
        if self.is_open:
            self.turn(time).end(Ending.CUT_OFF if self.is_headless else Ending.FINISHED)

    def process_ended(self) -> None:
        if self.is_open and self.has_spoken_last:
            self.turn(None).end(Ending.FINISHED)
        self.interrupted(None)
        self.budget = None


class Conversations:
    """The files of one trace share it."""

    def __init__(self) -> None:
        self.by_id: dict[str, Conversation] = {}
        self.prompts: dict[tuple[str, float | None], str] = {}  # the session of each, by its uuid and time
