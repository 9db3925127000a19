"""What a cycle takes from its steps, and the steps of several cycles in one order."""

from collections.abc import Sequence
from itertools import chain, pairwise

from msgspec.structs import replace

from ..model.loop import order_of
from ..model.records import ERROR, Cycle, Step, spent_on
from ..model.sessions import Ending
from ..model.usage import Share, Usage
from .prices import weight_of


def made_of(cycle: Cycle, steps: Sequence[Step]) -> Cycle:
    """The cycle with these priced steps, which are then its tokens and dollars."""
    inputs = [step.usage.input for step in steps if step.usage.input is not None]
    return replace(
        cycle,
        usage=spent_on(steps),
        steps=tuple(steps),
        step_count=len(steps),
        peak_input=max(inputs, default=None),
        calls=tuple(call for step in steps for call in step.calls),
        shares=(),
    )


def at_its_own_cost(cycle: Cycle, steps: Sequence[Step]) -> Cycle:
    """As `made_of`, but dollars that the trace gives for the cycle stand, and are shared among its steps."""
    own_usd = cycle.usage.usd
    if own_usd is None:
        return made_of(cycle, steps)
    spent = spent_on(steps)
    by_dollars = bool(spent.usd) and not spent.usd_is_floor
    whole = (spent.usd or 0) if by_dollars else weight_of(spent)
    if whole <= 0:
        return replace(made_of(cycle, steps), usage=replace(spent, usd=own_usd, was_billed=True))

    def its_part(usage: Usage) -> Usage:
        size = (usage.usd or 0) if by_dollars else weight_of(usage)
        return replace(usage, usd=own_usd * size / whole, usd_is_estimate=False, usd_is_floor=False)

    def their_parts(shares: tuple[Share, ...]) -> tuple[Share, ...]:
        return tuple(Share(share.model, its_part(share.usage)) for share in shares)

    shared = [
        replace(
            step,
            usage=its_part(step.usage),
            shares=their_parts(step.shares),
            remainder=their_parts(step.remainder),
            usd_is_added=True,
        )
        for step in steps
    ]
    return made_of(cycle, shared)


def lacks_its_usage(cycle: Cycle) -> bool:
    """Whether it finished with replies and no counts, as when a newer client writes them elsewhere."""
    if cycle.usage.tokens or cycle.turn is None or cycle.turn.ending is not Ending.FINISHED:
        return False
    return any(step.status != ERROR for step in cycle.steps)


def last_main_step(steps: Sequence[Step]) -> Step | None:
    return next((step for step in reversed(steps) if not step.is_aside), None)


def model_of(steps: Sequence[Step]) -> str | None:
    """The one that the main agent last used."""
    last = last_main_step(steps)
    return last.model if last and last.usage.input else None


def seconds_between(started: float | None, ended: float | None) -> int | None:
    if not started or not ended or ended < started:
        return None
    return round(ended - started)


def steps_in_order(cycles: Sequence[Cycle]) -> tuple[Step, ...]:
    """Sessions that ran side by side have their steps interleaved."""
    groups = [cycle.steps for cycle in cycles if cycle.steps]
    steps = tuple(chain.from_iterable(groups))
    if not steps or steps[0].order is None:
        return steps
    overlap = any(order_of(earlier[-1]) > order_of(later[0]) for earlier, later in pairwise(groups))
    return tuple(sorted(steps, key=order_of)) if overlap else steps
