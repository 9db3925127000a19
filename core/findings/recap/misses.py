"""Cache misses: steps that paid in full for a context that the step before had left in the cache."""

from enum import Enum, auto
from typing import NamedTuple

from ...model.trace import Trace
from ..contexts import context_size, context_sizes
from ..summary import Summary

# Seconds that a cache lives unused. Anthropic states both; OpenAI gives the first as the least.
CACHE_LIFE, LONG_CACHE_LIFE = 300, 3600


class Cause(Enum):
    PAUSE = auto()
    MODEL = auto()
    HISTORY = auto()
    HISTORY_OR_PAUSE = auto()  # the steps have no times


class Misses(NamedTuple):
    steps: int = 0
    tokens: int = 0
    usd: float = 0  # over what cache reads would have cost
    unpriced: int = 0  # how many of the steps

    def plus(self, other: "Misses") -> "Misses":
        return Misses(
            self.steps + other.steps, self.tokens + other.tokens, self.usd + other.usd, self.unpriced + other.unpriced
        )


class CacheMisses(NamedTuple):
    total: Misses
    by_cause: dict[Cause, Misses]

    @property
    def usd(self) -> float | None:
        total = self.total
        return None if total.steps and total.unpriced == total.steps else round(total.usd, 8)

    @property
    def main_cause(self) -> Cause:
        return max(self.by_cause, key=lambda cause: self.by_cause[cause].tokens)


def cache_misses(steps: Summary) -> CacheMisses:
    annotations, trace = steps.annotations, steps.trace

    def extended(so_far: CacheMisses, start: int, stop: int) -> CacheMisses:
        total, by_cause = so_far.total, so_far.by_cause.copy()
        sizes, reads = context_sizes(trace, start, stop), trace.cache_read.span(start, stop)
        for position, size, read in zip(range(start, stop), sizes, reads, strict=True):
            # Without a drop, the step before was at most 5/4 of this one: so most steps need no look back.
            if 8 * read >= 5 * size or annotations.drops[position]:
                continue
            before = annotations.step_before(position)
            if before is not None and (tokens := _missed_tokens(trace, before, position)):
                usd = annotations.prices.of_cache_miss(trace, position, tokens)
                miss, cause = Misses(1, tokens, usd or 0, usd is None), _cause(trace, before, position)
                total, by_cause[cause] = total.plus(miss), by_cause.get(cause, Misses()).plus(miss)
        return CacheMisses(total, by_cause)

    none = CacheMisses(Misses(), {})
    if not steps.totals.cache_read and not steps.totals.cache_write:
        return none
    return annotations.checkpoints.fold(CacheMisses, steps.rows, none, extended)


def _missed_tokens(trace: Trace, before: int, position: int) -> int:
    if not (trace.cache_read[before] or trace.cache_write[before]):
        return 0
    if trace.cache_read[position] is None and trace.cache_write[position] is None:
        return 0  # the step says nothing of the cache
    cached, read = context_size(trace, before), trace.cache_read[position] or 0
    return min(cached, context_size(trace, position)) - read if 2 * read < cached else 0


def _cause(trace: Trace, before: int, position: int) -> Cause:
    then, now = trace.time[before], trace.time[position]
    life = LONG_CACHE_LIFE if trace.cache_write_1h[before] or trace.cache_write_1h[position] else CACHE_LIFE
    if then and now and now - (trace.seconds[position] or 0) - then > life:
        return Cause.PAUSE
    if trace.model[before] and trace.model[position] not in (None, trace.model[before]):
        return Cause.MODEL
    return Cause.HISTORY if then and now else Cause.HISTORY_OR_PAUSE
