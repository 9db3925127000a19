"""How the main agent's context has grown in the latest run."""

from heapq import nlargest
from itertools import compress
from operator import neg, sub
from typing import Literal, NamedTuple

from ..model.fields import OUTPUT_IS_FLOOR
from .annotations import Annotations, Window

RECENT_STEPS = 20
_JUMPS = 5


class Step(NamedTuple):
    position: int
    input: int
    output: int | None  # None where it is unknown or only a floor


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
    first: Step | None = None
    recent: tuple[Step, ...] = ()  # since the last drop
    floor: int = 0  # the input just after the last drop
    own_output: int = 0  # since the last drop, the latest step's included
    input_sum: int = 0
    resent: int = 0
    drops: int = 0
    jumps: tuple[Jump, ...] = ()
    latest_output: int = 0

    @property
    def latest(self) -> Step | None:
        return self.recent[-1] if self.recent else None

    @property
    def multiple(self) -> float | None:
        return self.latest.input / self.first.input if self.first and self.latest else None

    @property
    def rise(self) -> int | None:
        return self.recent[-1].input - self.recent[0].input if len(self.recent) > 1 else None

    @property
    def per_step(self) -> float | None:
        return None if self.rise is None else self.rise / (len(self.recent) - 1)

    @property
    def resent_share(self) -> float | None:
        return self.resent / self.input_sum if self.input_sum else None

    @property
    def shape(self) -> Literal["read-heavy", "compute-heavy", "flat"] | None:
        outputs = [step.output for step in self.recent[:-1]]
        if self.rise is None or (self.rise > 0 and None in outputs):
            return None
        if self.rise <= 0:
            return "flat"
        return "read-heavy" if 2 * sum(filter(None, outputs)) < self.rise else "compute-heavy"

    @property
    def makeup(self) -> Makeup | None:
        if not self.first or not self.latest:
            return None
        size = self.latest.input
        prompt = min(self.first.input, self.floor, size)
        own = min(self.own_output - self.latest_output, size - prompt)
        return Makeup(prompt, own, size - prompt - own)

    def steps_left(self, window: Window | None) -> int | None:
        if not window or not self.latest or not self.rise or self.rise < 0:
            return None
        return max(0, window.tokens - self.latest.input) * (len(self.recent) - 1) // self.rise

    def extended(self, annotations: Annotations, start: int, stop: int) -> "Growth":
        trace = annotations.trace
        if (run_start := trace.starts_run.rfind(1, start, stop)) > self.run_start:
            return Growth(run_start).extended(annotations, run_start, stop)
        wanted = annotations.in_context[start:stop]
        positions = list(compress(range(start, stop), wanted))
        if not positions:
            return self
        inputs = list(compress(trace.input.span(start, stop), wanted))
        outputs = list(compress(trace.output.span(start, stop), wanted))

        def step(position: int) -> Step:
            is_floor = trace.flags[position] & OUTPUT_IS_FLOOR
            return Step(position, trace.input[position], None if is_floor else trace.output[position])

        latest = self.latest
        before = [latest.input if latest else 0, *inputs]
        causes = [latest.position if latest else 0, *positions]
        rises = list(zip(map(sub, inputs, before), map(neg, positions), causes, strict=False))[0 if latest else 1 :]
        rises += [(jump.rise, -jump.position, jump.cause) for jump in self.jumps]
        drop = annotations.drops.rfind(1, start, stop)
        since = positions.index(drop) if drop >= 0 else 0
        kept = self if drop < 0 and latest else Growth(floor=inputs[since])
        return Growth(
            run_start=self.run_start,
            first=self.first or step(positions[0]),
            recent=(*kept.recent, *map(step, positions[since:][-RECENT_STEPS - 1 :]))[-RECENT_STEPS - 1 :],
            floor=kept.floor,
            own_output=kept.own_output + sum(outputs[since:]),
            input_sum=self.input_sum + sum(inputs),
            resent=self.resent + sum(map(min, before, inputs)),
            drops=self.drops + annotations.drops.count(1, start, stop),
            jumps=tuple(Jump(rise, -order, cause) for rise, order, cause in nlargest(_JUMPS, rises) if rise > 0),
            latest_output=outputs[-1],
        )
