"""What the Recorder holds of an agent's sessions while their lines still come. core/assemble makes records of it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from msgspec.structs import replace

from ..model.records import Cycle, Step
from ..model.sessions import Ending, Order, Session, ToolCall
from ..model.usage import ClientTotal


class Origin(Enum):
    """What began a turn."""

    PROMPT = auto()  # typed by a person, or given to a headless run
    CLIENT = auto()  # the client by itself: a scheduled tick, a goal's next turn, an extension's continuation
    HOOK = auto()  # a Stop hook's feedback


@dataclass(slots=True, eq=False)
class Changes:
    """Counts what a Recorder has been told, so that whoever builds from it can tell what is new."""

    count: int = 0
    latest_time: float = 0

    def note(self) -> int:
        self.count += 1
        return self.count

    def place(self, time: float | None) -> Order:
        """What has no time goes with the latest thing that had one."""
        self.latest_time = time or self.latest_time
        return self.latest_time, self.note()


@dataclass(slots=True, eq=False)
class SessionDraft:
    session: Session
    changes: Changes
    turns: "list[TurnDraft]" = field(default_factory=list["TurnDraft"])
    version: int = 0

    def changed(self) -> int:
        self.version = self.changes.note()
        return self.version

    def turn_at(self, time: float | None) -> "TurnDraft":
        """The turn that was under way at a time. There must be one."""
        latest = self.turns[-1]
        if time is None or time >= (latest.started or 0):
            return latest
        begun = bisect_right(self.turns, time, key=lambda turn: turn.started or 0)
        return self.turns[max(0, begun - 1)]


@dataclass(slots=True, eq=False)
class TurnDraft:
    """Its fields are those of `Turn`. Get it from `Speaker.turn` for each line, which notes the change."""

    of: SessionDraft
    order: Order
    origin: Origin | None = None  # None where the log showed no prompt
    headless: bool | None = None  # as the session was then: it can be resumed the other way
    started: float | None = None
    last_line: float | None = None
    ending: Ending | None = None
    reason: str | None = None
    resets: float | None = None
    asks_for: str | None = None
    retries: int = 0
    retrying_since: float | None = None
    retry_reason: str | None = None
    denied: tuple[str, ...] = ()
    prompt_hash: int | None = None
    folders: tuple[str, ...] = ()
    branch: str | None = None
    steps: "list[StepDraft]" = field(default_factory=list["StepDraft"])
    calls: "list[CallDraft]" = field(default_factory=list["CallDraft"])
    first_open_call: int = 0  # calls before this one were left without an answer when the turn ended
    row: Cycle | None = None  # where the client tells of the whole turn at once, and of no step
    version: int = 0
    heard: int = 0  # when its own latest line was read, as a count of changes

    def changed(self) -> None:
        """It does the session's `changed` itself, since it runs several times for each line."""
        changes = self.of.changes
        changes.count += 1
        self.version = self.of.version = changes.count

    def model_answered(self) -> None:
        """The main agent is at work, also after an ending: a background task can set a finished turn off again."""
        self.ending = self.reason = self.resets = None
        self.stop_waiting()

    def retried(self, reason: str | None) -> None:
        self.retries += 1
        self.retry_reason = reason
        self.retrying_since = self.retrying_since or self.last_line

    def tool_denied(self, tool: str) -> None:
        if tool not in self.denied:
            self.denied = (*self.denied, tool)

    def end(self, ending: Ending, reason: str | None = None, resets: float | None = None) -> None:
        self.ending, self.reason, self.resets = ending, reason, resets
        self.first_open_call = len(self.calls)
        self.stop_waiting()

    def stop_waiting(self) -> None:
        self.asks_for = None
        self.retries = 0
        self.retrying_since = self.retry_reason = None


@dataclass(slots=True, eq=False)
class CallDraft:
    call: ToolCall
    turn: TurnDraft
    step: "StepDraft | None" = None

    def revise(self, **changes: Any) -> None:
        self.call = replace(self.call, **changes)
        if self.step:
            self.step.changed()
        self.turn.changed()


@dataclass(slots=True, eq=False)
class StepDraft:
    """A reader may keep one, to revise its step when a later line says more."""

    step: Step
    turn: TurnDraft
    calls: tuple[CallDraft, ...] = ()
    total: "TotalDraft | None" = None  # the client's total that holds it
    later_totals: tuple[ClientTotal, ...] = ()  # those that came after it, and hold no step at all
    version: int = 0

    def changed(self) -> None:
        self.turn.changed()
        self.version = self.turn.version
        if self.total:
            self.total.changed()

    def take_back(self) -> None:
        """It was no call of its own after all."""
        self.changed()
        self.turn.steps.remove(self)
        self.total = None

    def revise(self, **changes: Any) -> None:
        """With fields of `Step`."""
        self.step = replace(self.step, **changes)
        self.changed()

    def revise_usage(self, **changes: Any) -> None:
        """With fields of `Usage`, as in `revise_usage(input_is_floor=True)`."""
        self.revise(usage=replace(self.step.usage, **changes))


@dataclass(slots=True, eq=False)
class TotalDraft:
    total: ClientTotal
    steps: list[StepDraft] = field(default_factory=list[StepDraft])
    turns: set[TurnDraft] = field(default_factory=set[TurnDraft])  # of those steps
    version: int = 0

    def hold(self, *steps: StepDraft) -> None:
        """Also for steps that are read after the total, as a subagent's can be."""
        for step in steps:
            step.total = self
            self.steps.append(step)
            self.turns.add(step.turn)
        self.changed()

    def release(self, turn: TurnDraft) -> None:
        """It does not hold this turn's steps after all, as when their process was killed."""
        self.changed()
        for step in turn.steps:
            if step.total is self:
                step.total = None
        self.steps = [step for step in self.steps if step.turn is not turn]
        self.turns.discard(turn)

    def changed(self) -> None:
        """Its dollars fall on all its steps, so a change to one changes each of their turns."""
        self.version += 1
        for turn in self.turns:
            turn.changed()
