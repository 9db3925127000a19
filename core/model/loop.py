"""All that is known of one loop. It never changes: after a new line, a new one is built."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary, finalize

from msgspec import Struct, field

from .records import AgentCycle, Cycle, Row, Step, Unit
from .sessions import Order, Quota, Turn
from .unread import UnreadLine
from .usage import Usage

Result = TypeVar("Result")


class Kind(NamedTuple):
    """What a format's rows are."""

    name: str
    unit: Unit
    verdicts: bool = False  # whether rows can be keeps and discards
    no_keep: int = 5  # how many cycles in a row with no keep are too many


class Mine(NamedTuple):
    """A person's own prompts beside a night."""

    prompts: int
    usage: Usage


class Loop(Struct, frozen=True, eq=False, weakref=True):
    kind: Kind | None = None  # None until a line has been recognised
    unit: Unit = "cycle"  # what its rows are
    cycles: tuple[Cycle, ...] = ()  # in the order of their times; in a step log that shows no prompts, its runs
    steps: tuple[Step, ...] = ()
    later_steps: tuple[Step, ...] = ()  # of a join: those after the last cycle, which count in its totals
    has_both: bool = False  # whether both its cycles and its steps are worth showing
    has_verdicts: bool = False  # whether its cycles can be keeps and discards
    turns: tuple[Turn, ...] = ()  # also those that are no cycle here, such as a person's beside a night
    latest_turn: Turn | None = None  # the one that was last heard of
    quota: tuple[Quota, ...] = ()
    windows: Mapping[str | None, int] = field(default_factory=dict[str | None, int])  # by model, as the log gives them
    unread: tuple[UnreadLine, ...] = ()
    notes: tuple[str, ...] = ()  # what to know of how the rows were made
    cautions: tuple[str, ...] = ()  # what could not be seen or was left out, which the user must be told
    doubts: tuple[str, ...] = ()  # why its totals are a floor, where no row shows that
    since: float | None = None  # from when it counts, if not simply from its first row
    until: float | None = None
    mine: Mine | None = None
    is_night: bool = False  # whether its cycles are an agent's unattended ones, chosen from its sessions
    is_whole: bool = True  # False part of the way through a replay

    @property
    def rows(self) -> Sequence[Row]:
        return self.steps if self.unit == "step" else self.cycles

    def number(self, position: int) -> int:
        """What a row is called: the trace's own number, or else its place from 1."""
        own = self.rows[position].n
        return position + 1 if own is None else own

    def position_at(self, order: Order) -> int:
        """Of the latest row that had begun by then; -1 before the first."""
        return bisect_right(self.rows, order, key=order_of) - 1


def order_of(row: Row) -> Order:
    if isinstance(row, Step) and row.order:
        return row.order
    if isinstance(row, Cycle) and row.turn:
        return row.turn.order
    return row.time or 0, 0


def once_per_loop(function: Callable[[Loop], Result]) -> Callable[[Loop], Result]:
    """Remembers a result for as long as its loop lives. The result must not hold the loop itself."""
    results = WeakKeyDictionary[Loop, Result]()

    @wraps(function)
    def remembered(loop: Loop) -> Result:
        if loop not in results:
            results[loop] = function(loop)
        return results[loop]

    return remembered


def once_per_cycle(function: Callable[[Cycle], Result]) -> Callable[[Cycle], Result]:
    """The same for an agent's cycle, which is the same record in each new loop until it changes."""
    results: dict[int, Result] = {}  # by identity, since comparing two cycles would go through all their steps

    @wraps(function)
    def remembered(cycle: Cycle) -> Result:
        if not isinstance(cycle, AgentCycle):
            return function(cycle)
        key = id(cycle)
        if key not in results:
            results[key] = function(cycle)
            finalize(cycle, results.pop, key).atexit = False
        return results[key]

    return remembered


@once_per_loop
def run_starts(loop: Loop) -> list[int]:
    """The positions of the rows that begin a later run: a restarted numbering, or a new conversation."""
    if loop.unit == "step":
        return run_starts_of_steps(loop.steps)
    starts: list[int] = []
    conversation = loop.cycles[0].conversation if loop.cycles else None
    for position, cycle in enumerate(loop.cycles):
        if position and (cycle.starts_run or cycle.conversation != conversation):
            starts.append(position)
        conversation = cycle.conversation
    return starts


def run_starts_of_steps(steps: Sequence[Step]) -> list[int]:
    starts: list[int] = []
    seen: set[str] = set()
    for position, step in enumerate(steps):
        is_new = step.conversation is not None and step.conversation not in seen and not step.is_aside
        if position and (step.starts_run or (is_new and seen)):
            starts.append(position)
        if is_new and step.conversation is not None:
            seen.add(step.conversation)
    return starts


@once_per_loop
def cycle_of_steps(loop: Loop) -> list[int]:
    """For each step, the position of its cycle. One that is in none goes with the step before it; -1 at the start."""
    position_of = {id(step): position for position, cycle in enumerate(loop.cycles) for step in cycle.steps}
    positions: list[int] = []
    latest = -1
    for step in loop.steps:
        latest = position_of.get(id(step), latest)
        positions.append(latest)
    return positions
