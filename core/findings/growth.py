"""How the main agent's context has grown in one conversation."""

from heapq import nlargest
from itertools import compress
from operator import sub
from typing import Literal, NamedTuple

from ..model.columns import both
from ..model.fields import OUTPUT_IS_FLOOR
from .annotations import Annotations, Window
from .contexts import context_size, context_sizes

RECENT_STEPS = 20
_JUMPS = 5


class Step(NamedTuple):
    position: int
    input: int  # the size of its context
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
    run_start: int = 0
    steps: int = 0  # all of the conversation's rows, a subagent's and failed ones too
    first: Step | None = None
    last_steps: tuple[Step, ...] = ()  # the recent ones, and the one before them
    after_drop: int = 0  # the context just after the last drop
    own_output: int = 0  # since the last drop, the latest step's included
    input_sum: int = 0
    resent: int = 0
    drops: int = 0
    jumps: tuple[Jump, ...] = ()
    latest_output: int = 0

    @property
    def latest(self) -> Step | None:
        return self.last_steps[-1] if self.last_steps else None

    @property
    def recent(self) -> tuple[Step, ...]:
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
        return max((step.input for step in self.last_steps[-RECENT_STEPS:]), default=None)

    @property
    def multiple(self) -> float | None:
        return self.latest.input / self.first.input if self.first and self.latest else None

    @property
    def rise(self) -> int | None:
        recent = self.recent
        return recent[-1].input - recent[0].input if len(recent) > 1 and not self.is_bounded else None

    @property
    def per_step(self) -> float | None:
        return None if self.rise is None else self.rise / (len(self.recent) - 1)

    @property
    def resent_share(self) -> float | None:
        return self.resent / self.input_sum if self.input_sum else None

    @property
    def shape(self) -> Literal["read-heavy", "compute-heavy", "flat", "bounded"] | None:
        if self.is_bounded:
            return "bounded"
        rise, outputs = self.rise, [step.output for step in self.recent[:-1]]
        if rise is None or (rise > 0 and None in outputs):
            return None
        if rise <= 0:
            return "flat"
        return "read-heavy" if 2 * sum(filter(None, outputs)) < rise else "compute-heavy"

    @property
    def makeup(self) -> Makeup | None:
        if not self.first or not self.latest:
            return None
        size = self.latest.input
        prompt = min(self.first.input, self.after_drop, size)
        own = min(self.own_output - self.latest_output, size - prompt)
        return Makeup(prompt, own, size - prompt - own)

    def steps_left(self, window: Window | None) -> int | None:
        rise = self.rise
        if not window or not self.latest or not rise or rise < 0:
            return None
        return max(0, window.tokens - self.latest.input) * (len(self.recent) - 1) // rise

    def with_steps(self, annotations: Annotations, start: int, is_ours: bytes) -> "Growth":
        """`is_ours` has a 1 for each of the conversation's rows from `start` on."""
        trace, stop = annotations.trace, start + len(is_ours)
        wanted = both(is_ours, annotations.in_context[start:stop])
        positions = list(compress(range(start, stop), wanted))
        if not positions:
            return self._replace(steps=self.steps + is_ours.count(1))
        sizes = list(compress(context_sizes(trace, start, stop), wanted))
        outputs = list(compress(trace.output.span(start, stop), wanted))
        drops = bytes(compress(annotations.drops[start:stop], wanted))
        latest, last_drop = self.latest, drops.rfind(1)
        sizes_before = [latest.input if latest else sizes[0], *sizes[:-1]]
        causes = [latest.position if latest else 0, *positions]
        rises = list(map(sub, sizes, sizes_before))
        largest = nlargest(_JUMPS, range(len(rises)), key=rises.__getitem__)
        jumps = [Jump(rises[index], positions[index], causes[index]) for index in largest if rises[index] > 0]
        new_steps = [_step(annotations, position) for position in positions[-RECENT_STEPS - 1 :]]
        carries_on = latest is not None and last_drop < 0
        return Growth(
            run_start=self.run_start,
            steps=self.steps + is_ours.count(1),
            first=self.first or _step(annotations, positions[0]),
            last_steps=(*self.last_steps, *new_steps)[-RECENT_STEPS - 1 :],
            after_drop=self.after_drop if carries_on else sizes[max(0, last_drop)],
            own_output=self.own_output + sum(outputs) if carries_on else sum(outputs[max(0, last_drop) :]),
            input_sum=self.input_sum + sum(sizes),
            resent=self.resent + sum(map(min, sizes_before, sizes)) - (0 if latest else sizes[0]),
            drops=self.drops + drops.count(1),
            jumps=tuple(sorted([*self.jumps, *jumps], key=lambda jump: (-jump.rise, jump.position))[:_JUMPS]),
            latest_output=outputs[-1],
        )


def _step(annotations: Annotations, position: int) -> Step:
    trace = annotations.trace
    output = None if trace.flags[position] & OUTPUT_IS_FLOOR else trace.output[position]
    return Step(position, context_size(trace, position), output, bool(annotations.drops[position]))


def growth_of(annotations: Annotations, rows: int) -> Growth:
    """Of the conversation that made the latest step. Where rows name none, of the latest run."""
    trace, latest = annotations.trace, annotations.in_context.rfind(1, 0, rows)
    conversation = trace.conversation.codes(latest, latest + 1)[0] if latest >= 0 else 0
    run_start = 0 if conversation else max(0, trace.starts_run.rfind(1, 0, rows))

    def extended(growth: Growth, start: int, stop: int) -> Growth:
        start = max(start, run_start)
        if start >= stop:
            return growth
        if not trace.conversation:
            return growth.with_steps(annotations, start, b"\1" * (stop - start))
        codes = trace.conversation.codes(start, stop)
        if conversation not in codes:
            return growth
        if not growth.steps:
            growth = Growth(start + codes.index(conversation))
        return growth.with_steps(annotations, start, bytes([code == conversation for code in codes]))

    return annotations.checkpoints.fold((Growth, conversation, run_start), rows, Growth(run_start), extended)
