"""The rows of a loop. None of these ever changes: a revised row is a new record.

Loop ─ cycles ─ Cycle ─ steps ─── Step ─ calls ─ ToolCall
                      └ commits ─ Commit
"""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from .sessions import Order, ToolCall, Turn
from .usage import UNKNOWN, Share, Usage, add_up

Unit = Literal["cycle", "step"]
Better = Literal["higher", "lower"]

# A row's status is one of these, or the trace's own word.
OK, KEEP, DISCARD, ERROR, RUNNING = "ok", "keep", "discard", "error", "running"


class Row(Struct, frozen=True, gc=False):
    """What cycles and steps have in common."""

    n: int | None = None  # the trace's own number
    usage: Usage = UNKNOWN
    status: str = OK
    seconds: float | None = None
    time: float | None = None  # when it ended
    label: str | None = None  # the loop's own words; `title` is what to show
    reason: str | None = None
    model: str | None = None
    provider: str | None = None
    tier: str | None = None  # fast, priority, flex or batch
    searches: int | None = None
    agent: str | None = None
    calls: tuple[ToolCall, ...] = ()
    score: float | None = None
    score_name: str | None = None
    better: Better | None = None  # only as the trace states it
    base: float | None = None  # the score that this attempt had to beat
    segment: int | None = None  # scores of different segments are not compared
    commit: str | None = None
    conversation: str | None = None  # for an agent, its session's id
    starts_run: bool = False  # its numbering restarts here, or the log says so
    shares: tuple[Share, ...] = ()  # `usage` by model, where several made it; its own model first
    remainder: tuple[Share, ...] = ()  # what a client's total held beyond the rows up to this one; not in `usage`
    usd_is_added: bool = False  # the log gave it no dollars: they are an estimate, or its part of a client's total
    saved: Mapping[str, Any] | None = None  # what a saved report says of its commits, files, lines, session and branch

    @property
    def title(self) -> str | None:
        return self.label

    @property
    def parts(self) -> tuple[Share, ...]:
        """`usage` by model."""
        return self.shares or (Share(self.model, self.usage),)

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(call.name for call in self.calls)

    @property
    def failed_tools(self) -> tuple[str, ...]:
        return tuple(call.name for call in self.calls if call.failed)


class Step(Row, frozen=True, gc=False):
    """One call to the model."""

    context: int | None = None  # where that is less than its input, which sums several passes
    is_aside: bool = False  # not the main conversation's: in the totals, off the context curve
    is_compacted: bool = False  # the first after a compaction
    is_short: bool = False  # its own output count is too low, and a client's total has made up for it
    subagent: str | None = None  # the id of the subagent's conversation; `agent` is its name
    order: Order | None = None  # of an agent's step

    @property
    def context_size(self) -> int:
        """0 for a call that is no step of the main conversation."""
        if self.is_aside:
            return 0
        return self.context or self.usage.input or 0


class Lines(NamedTuple):
    added: int = 0
    removed: int = 0


class Holds(Enum):
    """What a commit holds."""

    WORK = auto()
    NOTES = auto()
    REVERT = auto()
    NOTHING_NEW = auto()


class Commit(Struct, frozen=True, gc=False):
    id: str
    subject: str
    time: float
    holds: Holds = Holds.WORK
    stands: bool = True
    is_guess: bool = False  # another cycle may have made it
    files: tuple[str, ...] = ()  # those that are work
    notes: tuple[str, ...] = ()
    count_lines: Callable[[], Lines] = Lines  # of `files`; slow the first time, so ask only for what is shown

    @property
    def is_kept(self) -> bool:
        return self.stands and self.holds is Holds.WORK


class Cycle(Row, frozen=True, gc=False):
    """One attempt. Where it has steps, its `usage` is theirs with their remainders, and its `calls` are theirs."""

    steps: tuple[Step, ...] = ()
    step_count: int | None = None  # a trace can give this and the next without the steps
    peak_input: int | None = None
    commits: tuple[Commit, ...] = ()  # its own, whatever became of them, oldest first
    turn: Turn | None = None
    keep_is_guess: bool = False

    @property
    def started(self) -> float | None:
        if self.turn:
            return self.turn.started
        if self.time is None:
            return None
        return self.time - (self.seconds or 0)

    @property
    def is_mine(self) -> bool:
        """Whether it is known to be a person's own prompt."""
        return self.turn is not None and self.turn.is_mine

    @property
    def is_attended(self) -> bool:
        """Whether a person may have been there. A trace's own cycles never are."""
        return self.turn is not None and not self.turn.is_unattended

    @property
    def kept_commits(self) -> list[Commit]:
        return [commit for commit in self.commits if commit.is_kept]

    @property
    def has_only_notes(self) -> bool:
        """Whether notes are all that it has to show."""
        standing = {commit.holds for commit in self.commits if commit.stands}
        return Holds.NOTES in standing and not any(commit.holds is Holds.WORK for commit in self.commits)

    @property
    def standing_commits(self) -> int:
        if self.saved:
            return self.saved.get("commits") or 0
        return sum(commit.stands for commit in self.commits)

    @property
    def title(self) -> str | None:
        """A keep goes by the commit that changed the most lines of work."""
        if self.label or not self.commits:
            return self.label
        kept = self.kept_commits
        if len(kept) > 1:
            return max(reversed(kept), key=lambda commit: sum(commit.count_lines())).subject
        work = kept or [commit for commit in self.commits if commit.holds is Holds.WORK]
        return (work or self.commits)[-1].subject

    @property
    def files(self) -> int:
        """How many files its kept commits changed, notes aside."""
        return len({path for commit in self.kept_commits for path in commit.files})

    @property
    def lines(self) -> Lines:
        counted = [commit.count_lines() for commit in self.kept_commits]
        return Lines(added=sum(each.added for each in counted), removed=sum(each.removed for each in counted))


class AgentCycle(Cycle, frozen=True, gc=True, weakref=True):
    """Made of a turn's steps. It is a little larger than a trace's, so that `once_per_cycle` can tell when it goes."""


def spent_on(rows: Sequence[Row]) -> Usage:
    """All that some rows came to, with their remainders."""
    usages = [row.usage for row in rows]
    usages += [share.usage for row in rows if row.remainder for share in row.remainder]
    return add_up(usages)
