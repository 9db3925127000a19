"""How the main agent's context has grown. Positions here are those of steps, whatever the loop's rows are."""

from bisect import bisect_left
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Literal, NamedTuple

from ..model.loop import Loop, once_per_loop, order_of
from ..model.records import Step
from .totals import cycles_are_turns

RECENT_STEPS = 20
_JUMPS = 5

GrowthShape = Literal["read-heavy", "compute-heavy", "flat", "bounded"]


def is_drop(before: int, size: int) -> bool:
    """Whether a context fell by over a fifth, as it does when it is compacted or pruned."""
    return 5 * size < 4 * before


class Context(NamedTuple):
    """The context of one step."""

    position: int
    size: int
    output: int | None  # None where it is unknown or may be short
    is_drop: bool


class Jump(NamedTuple):
    rise: int
    position: int
    cause: int  # the step before, whose tools' results made the rise


class Makeup(NamedTuple):
    """An estimate of what the context holds."""

    prompt: int
    own_output: int
    added: int


class Growth(NamedTuple):
    """Of one conversation."""

    steps: int = 0  # a subagent's and failed ones too
    first: Context | None = None
    last_steps: tuple[Context, ...] = ()  # the recent ones, and the one before them
    resent: int = 0
    resent_share: float | None = None
    drops: int = 0
    jumps: tuple[Jump, ...] = ()
    makeup: Makeup | None = None

    @property
    def latest(self) -> Context | None:
        return self.last_steps[-1] if self.last_steps else None

    @property
    def recent(self) -> tuple[Context, ...]:
        """The last steps, from the last drop on."""
        drops = [index for index, step in enumerate(self.last_steps) if step.is_drop]
        return self.last_steps[max(drops, default=0) :]

    @property
    def is_bounded(self) -> bool:
        """Whether it keeps being cut back, so that its rise says nothing of where it is going."""
        return sum(step.is_drop for step in self.last_steps[-RECENT_STEPS:]) >= 2

    @property
    def peak(self) -> int | None:
        """Of the recent steps."""
        return max((step.size for step in self.last_steps[-RECENT_STEPS:]), default=None)

    @property
    def multiple(self) -> float | None:
        if self.first is None or self.latest is None:
            return None
        return self.latest.size / self.first.size

    @property
    def rise(self) -> int | None:
        """Over the recent steps."""
        recent = self.recent
        if len(recent) < 2 or self.is_bounded:
            return None
        return recent[-1].size - recent[0].size

    @property
    def per_step(self) -> float | None:
        if self.rise is None:
            return None
        return self.rise / (len(self.recent) - 1)

    @property
    def shape(self) -> GrowthShape | None:
        if self.is_bounded:
            return "bounded"
        if self.rise is None:
            return None
        if self.rise <= 0:
            return "flat"
        outputs = [step.output for step in self.recent[:-1]]
        if None in outputs:
            return None
        own_output = sum(output or 0 for output in outputs)
        return "read-heavy" if 2 * own_output < self.rise else "compute-heavy"

    def steps_until(self, size: int) -> int | None:
        """How many more steps fit at the recent rate."""
        if self.latest is None or self.rise is None or self.rise <= 0:
            return None
        room = max(0, size - self.latest.size)
        return room * (len(self.recent) - 1) // self.rise


@once_per_loop
def growth(loop: Loop) -> Growth:
    """Of the conversation that made the latest step. Where steps name none, of the latest run."""
    conversation = _latest_conversation(loop.steps)
    return growth_of(loop.steps, start=_start_of(loop, conversation))


def growth_of(steps: Sequence[Step], start: int = 0) -> Growth:
    """As `growth`, of any steps, such as one cycle's. Those before `start` are not looked at."""
    own = _positions_of_latest_conversation(steps, start)
    all_sizes = [steps[position].context_size for position in own]
    positions = [position for position, size in zip(own, all_sizes, strict=True) if size]
    sizes = [size for size in all_sizes if size]
    if not sizes:
        return Growth(steps=len(own))

    # From here on, an index is one into `positions` and `sizes`.
    rises = [size - before for before, size in pairwise([sizes[0], *sizes])]
    falls = [index for index, rise in enumerate(rises) if rise < 0]
    drops = [index for index in falls if is_drop(sizes[index - 1], sizes[index])]
    largest = nlargest(_JUMPS, range(len(rises)), key=rises.__getitem__)
    resent = sum(map(min, sizes, sizes[1:]))

    def context_at(index: int) -> Context:
        step = steps[positions[index]]
        is_short = step.usage.output_is_floor or step.is_short
        output = None if is_short else step.usage.output
        return Context(positions[index], sizes[index], output, is_drop=index in drops[-RECENT_STEPS - 1 :])

    last_drop = drops[-1] if drops else 0
    prompt = min(sizes[0], sizes[last_drop], sizes[-1])
    written = sum(steps[position].usage.output or 0 for position in positions[last_drop:-1])
    own_output = min(written, sizes[-1] - prompt)
    return Growth(
        steps=len(own),
        first=context_at(0),
        last_steps=tuple(map(context_at, range(len(sizes))[-RECENT_STEPS - 1 :])),
        resent=resent,
        resent_share=resent / sum(sizes),
        drops=len(drops),
        jumps=tuple(Jump(rises[each], positions[each], positions[each - 1]) for each in largest if rises[each] > 0),
        makeup=Makeup(prompt=prompt, own_output=own_output, added=sizes[-1] - prompt - own_output),
    )


def _latest_conversation(steps: Sequence[Step]) -> str | None:
    return next((step.conversation for step in reversed(steps) if step.context_size), None)


def _start_of(loop: Loop, conversation: str | None) -> int:
    """A position that none of a conversation's steps come before. It spares going through a whole night."""
    if not cycles_are_turns(loop):
        return 0
    for cycle in loop.cycles:
        if cycle.conversation == conversation and cycle.steps:
            return bisect_left(loop.steps, min(map(order_of, cycle.steps)), key=order_of)
    return 0


def _positions_of_latest_conversation(steps: Sequence[Step], start: int) -> list[int]:
    conversation = _latest_conversation(steps)
    positions = range(start, len(steps))
    if conversation is None:
        run_start = next((position for position in reversed(positions) if steps[position].starts_run), start)
        positions = range(run_start, len(steps))
    return [position for position in positions if steps[position].conversation == conversation]


# One step against the step before it


def step_before(steps: Sequence[Step], position: int) -> int | None:
    """The main agent's step before this one in the same conversation."""
    conversation = steps[position].conversation
    if not steps[position].context_size:
        return None
    for earlier in reversed(range(position)):
        # Where steps name no conversation, each run is one.
        if conversation is None and steps[earlier + 1].starts_run:
            return None
        if steps[earlier].conversation == conversation and steps[earlier].context_size:
            return earlier
    return None


def earlier_steps(steps: Sequence[Step]) -> list[int | None]:
    """`step_before` for every step, in one pass."""
    latest: dict[str | None, int] = {}
    found: list[int | None] = []
    for position, step in enumerate(steps):
        if step.starts_run:
            latest.pop(None, None)
        if step.context_size:
            found.append(latest.get(step.conversation))
            latest[step.conversation] = position
        else:
            found.append(None)
    return found


def rise_at(steps: Sequence[Step], position: int) -> int | None:
    """How much larger a step's context is than that of the step before it."""
    before = step_before(steps, position)
    if before is None:
        return None
    return steps[position].context_size - steps[before].context_size


def is_drop_at(steps: Sequence[Step], position: int) -> bool:
    before = step_before(steps, position)
    return before is not None and is_drop(steps[before].context_size, steps[position].context_size)


def drops_in(steps: Sequence[Step], positions: range) -> list[int]:
    """The steps among these whose context dropped from that of another among them."""
    part = steps[positions.start : positions.stop]
    return [
        position
        for position, step, before in zip(positions, part, earlier_steps(part), strict=False)
        if before is not None and is_drop(part[before].context_size, step.context_size)
    ]
