"""What an agent's logs tell besides its model calls: sessions, their turns, tool calls and the plan's quota."""

from enum import Enum, auto
from typing import Literal

from msgspec import Struct

# A place among all that was recorded: its time, and then how much was recorded before it.
Order = tuple[float, int]

# What a client says of a session outside its log. `gone` means that its process has died.
ClientState = Literal["working", "waiting", "idle", "gone"]


class Session(Struct, frozen=True, gc=False):
    """One conversation with an agent."""

    id: str
    folder: str | None = None  # where it began to work
    headless: bool | None = None  # None where the log does not say
    may_ask: bool = True  # False in a mode that never asks for approval
    shows_requests: bool = False  # whether a request for approval would be seen
    client_state: ClientState | None = None
    waits_since: float | None = None  # where the client says when its present request for an answer began


class ToolCall(Struct, frozen=True, gc=False):
    name: str
    started: float | None = None
    ended: float | None = None
    failed: bool = False
    is_answered: bool = True
    subagent: str | None = None  # the id of the conversation that made it; None for the main one
    runs_a_subagent: bool = False
    tries_a_commit: bool = False  # it is a shell command that has `git commit`
    edits: tuple[str, ...] = ()  # the paths that an edit tool was given
    call_hash: int | None = None  # of the tool and its arguments, where the log has them
    result_hash: int | None = None  # only if it failed, or the same call was made before in its turn
    is_repeat: bool = False  # an earlier call of its turn and conversation had both hashes


class Ending(Enum):
    FINISHED = auto()  # by the agent, or interrupted by a person
    STOPPED = auto()  # by the client: an API failure, a turn or budget limit
    OUT_OF_QUOTA = auto()
    CUT_OFF = auto()  # its process ended with the turn open


class Turn(Struct, frozen=True, gc=False):
    """One prompt's work, apart from what it cost. A turn that has called the model, or is open, is a cycle."""

    session: Session
    order: Order
    started: float | None = None
    last_line: float | None = None
    ending: Ending | None = None  # None while it is open
    reason: str | None = None  # the client's message, if it stopped the turn
    resets: float | None = None  # when out of quota
    calls: tuple[ToolCall, ...] = ()  # its subagents' too, and those whose step has not been written yet
    open_calls: tuple[ToolCall, ...] = ()
    asks_for: str | None = None  # the tool whose request for approval has no answer yet; "" if it is not named
    retries: int = 0  # in a row, up to now
    retrying_since: float | None = None
    retry_reason: str | None = None
    denied: tuple[str, ...] = ()  # tools
    prompt_hash: int | None = None  # digits aside
    folders: tuple[str, ...] = ()  # where it and its subagents worked, the main agent's first
    branch: str | None = None
    is_unattended: bool = False
    is_mine: bool = False  # known to be a person's own prompt; neither holds where the log does not say
    is_abandoned: bool = False  # open, and silent while a later turn in its work tree ran from start to end

    @property
    def key(self) -> int:
        """Tells it from the loop's other turns, and stays the same as the turn goes on."""
        return self.order[1]

    @property
    def is_at_work(self) -> bool:
        return self.ending is None and not self.is_abandoned


class Quota(Struct, frozen=True, gc=False):
    """One reading of one window of a plan."""

    used: float  # 1 is all
    minutes: int | None
    resets: float | None
    time: float | None
    order: Order = (0, 0)
