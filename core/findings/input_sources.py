"""Why a cycle cost what it did.

Every token of input was first put into the context by something, and is paid for again at each step for as long as it
stays there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from ..assemble.cuts import in_unit
from ..model.loop import Loop, once_per_loop
from ..model.records import ERROR, RUNNING, Step
from ..text.i18n import later, tr
from .conversations import ByConversation
from .growth import earlier_steps, is_drop
from .measures import Measure, measure_of
from .totals import statuses

# Any other source is a tool's name.
START, OUTPUT, PROMPTS, SUBAGENTS = later("start"), later("output"), later("prompts"), later("subagents")

_FEWEST_FOR_A_MEDIAN = 3  # cycles

Tokens = dict[str, float]  # by source


class InputSource(NamedTuple):
    source: str
    tokens: int


class CarriedRise(NamedTuple):
    tokens: int  # less the model's own output
    tools: tuple[str, ...]  # those that it came after; none if it was a prompt's
    step: int  # the one that called them, counted from 1 in its cycle
    steps: int  # that carried it
    share: float  # of the cycle's input


class CycleFacts(NamedTuple):
    times_median: float | None
    input_from: list[InputSource]
    rise: CarriedRise | None  # the largest
    steps: int
    failed_calls: int
    repeats: int
    compactions: int


def source_name(source: str) -> str:
    return tr(source) if source in (START, OUTPUT, PROMPTS, SUBAGENTS) else source


@once_per_loop
def input_from(loop: Loop) -> list[InputSource]:
    """Largest first. They add up to the steps' input."""
    return _in_whole_tokens(_PAID.of_loop(loop))


def cycle_facts(loop: Loop, position: int) -> CycleFacts:
    """The context that the cycle inherits counts as its start."""
    cycle = loop.cycles[position]
    measure = measure_of(cycle.usage)
    cost, usual = measure.of(cycle.usage), _median_cost(loop, measure)
    return CycleFacts(
        times_median=cost / usual if cost and usual else None,
        input_from=_in_whole_tokens(_PAID.of_cycle(cycle)),
        rise=_largest_rise(cycle.steps),
        steps=cycle.step_count or len(cycle.steps),
        failed_calls=sum(call.failed for call in cycle.calls),
        repeats=sum(call.is_repeat for call in cycle.calls),
        compactions=sum(step.is_compacted for step in cycle.steps),
    )


def _paid_for(steps: Iterable[Step]) -> Tokens:
    paid = defaultdict[str, float](float)
    latest: dict[str | None, tuple[Step, Tokens]] = {}  # by conversation: its last step, and what that context held
    for step in steps:
        if step.starts_run:
            latest.pop(None, None)  # where steps name no conversation, each run is one
        if not step.usage.input:
            continue
        if step.is_aside:
            paid[SUBAGENTS] += step.usage.input
            continue
        if step.conversation in latest:
            held = _held_after(*latest[step.conversation], size=step.context_size)
        else:
            held: Tokens = {START: step.context_size}
        latest[step.conversation] = step, held
        # One call can go over its context several times.
        _add(paid, held, times=step.usage.input / step.context_size)
    return paid


def _held_after(before: Step, held: Tokens, size: int) -> Tokens:
    """What a context of this size holds, given the step before it and what that one held."""
    if is_drop(before.context_size, size):
        return {START: size}
    rise = size - before.context_size
    if rise < 0:
        return {source: tokens * size / before.context_size for source, tokens in held.items()}
    own_output = min(rise, before.usage.output or 0)
    held = held | {OUTPUT: held.get(OUTPUT, 0) + own_output}
    sources = before.tools or (PROMPTS,)
    for source in sources:
        held[source] = held.get(source, 0) + (rise - own_output) / len(sources)
    return held


def _add(total: defaultdict[str, float], part: Tokens, times: float = 1) -> None:
    for source, tokens in part.items():
        total[source] += tokens * times


def _added_up(parts: Iterable[Tokens]) -> Tokens:
    total = defaultdict[str, float](float)
    for part in parts:
        _add(total, part)
    return total


_PAID = ByConversation(_paid_for, joined=_added_up)


def _in_whole_tokens(paid: Tokens) -> list[InputSource]:
    """The largest source takes up what rounding leaves over."""
    if not paid:
        return []
    rounded = {source: round(tokens) for source, tokens in paid.items()}
    largest = max(rounded, key=rounded.__getitem__)
    rounded[largest] += round(sum(paid.values())) - sum(rounded.values())
    sources = [InputSource(source, tokens) for source, tokens in rounded.items() if tokens]
    return sorted(sources, key=lambda each: (-each.tokens, each.source))


@once_per_loop
def _known_medians(loop: Loop) -> dict[Measure, float | None]:
    return {}


def _median_cost(loop: Loop, measure: Measure) -> float | None:
    """Of the cycles that ran to their end."""
    known = _known_medians(loop)
    if measure not in known:
        of_cycles = in_unit(loop, "cycle")
        outcomes = zip(measure.of_rows(of_cycles), statuses(of_cycles), strict=True)
        costs = [cost for cost, status in outcomes if cost and status not in (ERROR, RUNNING)]
        known[measure] = median(costs) if len(costs) >= _FEWEST_FOR_A_MEDIAN else None
    return known[measure]


def _largest_rise(steps: Sequence[Step]) -> CarriedRise | None:
    tokens = first_carrier = cause = 0
    for position, before in enumerate(earlier_steps(steps)):
        if before is None:
            continue
        rise = steps[position].context_size - steps[before].context_size - (steps[before].usage.output or 0)
        if rise > tokens:
            tokens, first_carrier, cause = rise, position, before
    if not tokens:
        return None
    carried = _what_is_left_of(tokens, steps[first_carrier:])
    all_input = sum(step.usage.input or 0 for step in steps)
    return CarriedRise(
        tokens=tokens,
        tools=tuple(dict.fromkeys(steps[cause].tools)),
        step=cause + 1,
        steps=len(carried),
        share=min(1, sum(carried) / all_input) if all_input else 0,
    )


def _what_is_left_of(tokens: float, steps: Sequence[Step]) -> list[float]:
    """At each of the steps that carried these tokens, from the first until the context dropped."""
    left: list[float] = []
    before = steps[0].context_size
    for step in steps:
        size = step.context_size
        if not size or step.conversation != steps[0].conversation:
            continue
        if is_drop(before, size):
            break
        tokens *= min(1, size / before)
        left.append(tokens)
        before = size
    return left
