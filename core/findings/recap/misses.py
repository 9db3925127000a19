"""Cache misses: steps that paid in full for a context that the step before had left in the cache."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from math import fsum
from typing import NamedTuple

from ...assemble.prices import Prices
from ...model.loop import Loop
from ...model.records import Step
from ...model.settings import Settings
from ...model.values import HOUR, MINUTE
from ..conversations import ByConversation
from ..growth import earlier_steps, is_drop

# How long a cache lives unused. Anthropic states both; OpenAI gives the first as the least.
CACHE_LIFE = 5 * MINUTE
LONG_CACHE_LIFE = HOUR


class MissCause(Enum):
    """What a log can show of why a step missed the cache."""

    PAUSE = auto()
    MODEL = auto()


class Miss(NamedTuple):
    tokens: int
    usd: float | None  # over what cache reads would have cost
    cause: MissCause | None


class CacheMisses(NamedTuple):
    misses: Sequence[Miss]

    @property
    def steps(self) -> int:
        return len(self.misses)

    @property
    def tokens(self) -> int:
        return sum(miss.tokens for miss in self.misses)

    @property
    def usd(self) -> float | None:
        """None if there are misses, and none has a price."""
        priced = [miss.usd for miss in self.misses if miss.usd is not None]
        if self.misses and not priced:
            return None
        return round(fsum(priced), 8)

    @property
    def usd_is_floor(self) -> bool:
        return any(miss.usd is None for miss in self.misses)

    def by_cause(self) -> dict[MissCause, "CacheMisses"]:
        """Only those whose cause the log shows."""
        groups = defaultdict[MissCause, list[Miss]](list)
        for miss in self.misses:
            if miss.cause:
                groups[miss.cause].append(miss)
        return {cause: CacheMisses(misses) for cause, misses in groups.items()}


class _MissedStep(NamedTuple):
    step: Step
    tokens: int
    cause: MissCause | None


def cache_misses(loop: Loop, settings: Settings) -> CacheMisses:
    prices = Prices(settings)
    missed = _MISSED.of_loop(loop)
    return CacheMisses([Miss(tokens, prices.of_cache_miss(step, tokens), cause) for step, tokens, cause in missed])


def _missed_among(steps: Sequence[Step]) -> list[_MissedStep]:
    missed: list[_MissedStep] = []
    for step, position_before in zip(steps, earlier_steps(steps), strict=True):
        if position_before is None:
            continue
        before = steps[position_before]
        if tokens := _missed_tokens(before, step):
            missed.append(_MissedStep(step, tokens, _cause(before, step)))
    return missed


_MISSED = ByConversation(_missed_among, joined=lambda parts: [missed for part in parts for missed in part])


def _missed_tokens(before: Step, step: Step) -> int:
    cached, read = before.context_size, step.usage.cache_read or 0
    if 2 * read >= cached or is_drop(cached, step.context_size):
        return 0
    used_the_cache = before.usage.cache_read or before.usage.cache_write
    tells_of_the_cache = step.usage.cache_read is not None or step.usage.cache_write is not None
    if not used_the_cache or not tells_of_the_cache:
        return 0
    return min(cached, step.context_size) - read


def _cause(before: Step, step: Step) -> MissCause | None:
    if before.time and step.time:
        pause = step.time - (step.seconds or 0) - before.time
        is_kept_long = before.usage.cache_write_1h or step.usage.cache_write_1h
        if pause > (LONG_CACHE_LIFE if is_kept_long else CACHE_LIFE):
            return MissCause.PAUSE
    if before.model and step.model and step.model != before.model:
        return MissCause.MODEL
    return None
