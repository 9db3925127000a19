"""What usage cost: at the user's own price, else as the trace reports it, else at the list price."""

import time
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, NamedTuple

from ..model.columns import both, either
from ..model.settings import OwnPrice, Settings
from ..model.shares import Adjustment, Share
from ..model.trace import Trace
from .prices_listed import HALF_HOUR, Rates, Tariff, listed_tariff, listed_window

_ROUNDING = 1e-9


class Charge(NamedTuple):
    """One model's part of a cost."""

    model: str | None
    usd: float | None  # None where the model has no price
    source: Literal["own", "trace", "list"]


class Settlement(NamedTuple):
    """What an adjustment does to the dollars."""

    charges: list[Charge]
    replaces: tuple[int, ...] = ()  # rows whose own dollars, or lack of them, no longer count


class Prices:
    def __init__(self, settings: Settings) -> None:
        self._own = settings.own_prices
        self._uses_list = settings.list_prices

    def is_own(self, model: str | None) -> bool:
        return self._own_tariff(model) is not None

    def own_window(self, model: str | None) -> int | None:
        return next((each.window for each in _matching(self._own, model) if each.window), None)

    def window_of(self, model: str, provider: str | None = None) -> int | None:
        """The window that the price list gives."""
        return listed_window(model, provider) if self._uses_list else None

    def estimates(self, trace: Trace, start: int, stop: int) -> list[float | None]:
        """What each row probably cost, where looptop's figure is to be used and not the trace's."""
        reported = trace.usd.known(start, stop)
        if not self._own and not (self._uses_list and trace.model and 0 in reported):
            return [None] * (stop - start)
        estimates = self._of_whole_rows(trace, start, stop, reported)
        for position in filter(trace.shares.__contains__, range(start, stop) if trace.shares else ()):
            is_wanted = not reported[position - start] or any(self.is_own(s.model) for s in trace.shares[position])
            is_wanted = is_wanted and not any(_made_of_steps(trace, position, position + 1))
            charges = self.of_row(trace, position) if is_wanted else []
            known = [charge.usd for charge in charges if charge.usd is not None]
            estimates[position - start] = sum(known) if known else None
        return estimates

    def _of_whole_rows(self, trace: Trace, start: int, stop: int, reported: bytearray) -> list[float | None]:
        now, is_steps = time.time(), trace.unit == "step"
        tariffs: dict[object, Tariff | None] = {}
        estimates: list[float | None] = []
        for key, counted, is_derived, context, searches, tokens, output, read, written, written_1h in zip(
            zip(
                *(column.values(start, stop) for column in (trace.model, trace.provider, trace.tier)),
                [(at or now) // HALF_HOUR for at in trace.time.span(start, stop)],
                reported,
                strict=True,
            ),
            either(trace.input.known(start, stop), trace.output.known(start, stop)),
            _made_of_steps(trace, start, stop),
            *(column.span(start, stop) for column in (trace.context, trace.searches, trace.input, trace.output)),
            *(column.span(start, stop) for column in (trace.cache_read, trace.cache_write, trace.cache_write_1h)),
            strict=True,
        ):
            if not counted or is_derived:
                estimates.append(None)
                continue
            if key not in tariffs:
                model, provider, tier, half_hour, is_reported = key
                at = half_hour * HALF_HOUR
                tariffs[key] = self._own_tariff(model) if is_reported else self._tariff(model, provider, tier, at)
            if tariff := tariffs[key]:
                if written < written_1h or tokens < read + written:  # the input is unknown, or leaves out the cache
                    written = max(written, written_1h)
                    tokens = max(tokens, read + written)
                # A cycle is many calls, so its input says nothing about how long a prompt was.
                usd = tariff.price((context or tokens) if is_steps else 0, tokens, output, read, written, written_1h)
                estimates.append(usd + searches * tariff.a_search + tariff.a_call)
            else:
                estimates.append(None)
        return estimates

    def of_row(self, trace: Trace, position: int) -> list[Charge]:
        """A charge for each of `trace.shares[position]`."""
        shares, reported = trace.shares[position], trace.usd[position]
        if reported is not None and (charges := self._reported(shares, reported)) is not None:
            by_model = {charge.model: charge for charge in charges}
            return [
                self._estimate(trace, position, share)
                if self.is_own(share.model)
                else by_model.pop(share.model, Charge(share.model, 0, "trace"))
                for share in shares
            ]
        is_step = trace.unit == "step"
        charges = [self._estimate(trace, position, share, share.input if is_step else 0) for share in shares[1:]]
        context = (trace.context[position] or shares[0].input) if is_step else 0
        first = self._estimate(trace, position, shares[0], context)
        if first.usd is not None and (searches := trace.searches[position]):
            tariff = self._row_tariff(trace, position, first.model)
            first = first._replace(usd=first.usd + searches * (tariff.a_search if tariff else 0))
        return [first, *charges]

    def of_adjustment(self, trace: Trace, adjustment: Adjustment) -> Settlement:
        shares = _by_model(adjustment.shares)
        reported = None if adjustment.usd is None else self._reported(shares, adjustment.usd)
        estimated = [
            self._estimate(trace, adjustment.position, share)
            for share in shares
            if (share.input or share.output) and (reported is None or self.is_own(share.model))
        ]
        if reported is None:
            return Settlement(estimated)
        replaces = adjustment.settles
        if self._own:
            replaces = tuple(position for position in replaces if not self.is_own(trace.model[position]))
        return Settlement(reported + estimated, replaces)

    def of_cache_miss(self, trace: Trace, position: int, tokens: int) -> float | None:
        """What `tokens` of a step's input cost over reading them from the cache."""
        tariff = self._row_tariff(trace, position, trace.model[position])
        if tariff is None:
            return None
        # A prefix that missed is the first thing to be written again.
        written = min(tokens, trace.cache_write[position] or 0)
        written_1h = min(written, trace.cache_write_1h[position] or 0)
        context = trace.context[position] or trace.input[position] or 0
        paid = tariff.price(context, tokens, 0, 0, written, written_1h)
        return paid - tariff.price(context, tokens, 0, tokens, 0, 0)

    def _reported(self, shares: Sequence[Share], usd: float) -> list[Charge] | None:
        """A reported sum by model, less the models with own prices. None if their part of it cannot be told."""
        own = [share for share in shares if self.is_own(share.model)]
        others = [share for share in shares if not self.is_own(share.model)]
        if own and (not others or any(share.usd is None for share in own)):
            return None
        rest = usd - sum(share.usd or 0 for share in (*own, *others))
        parts = {share.model: share.usd or 0.0 for share in others}
        if abs(rest) > _ROUNDING or not parts:
            largest = max(others, key=lambda share: (share.usd is None, share.input)).model if others else None
            parts[largest] = parts.get(largest, 0) + rest
        return [Charge(model, part, "trace") for model, part in parts.items()]

    def _estimate(self, trace: Trace, position: int, share: Share, context: int = 0) -> Charge:
        tariff = self._row_tariff(trace, position, share.model)
        source = "own" if self.is_own(share.model) else "list"
        if tariff is None:
            return Charge(share.model, None, source)
        counts = (share.input, share.output, share.cache_read, share.cache_write, share.cache_write_1h)
        return Charge(share.model, tariff.price(context, *counts), source)

    def _row_tariff(self, trace: Trace, position: int, model: str | None) -> Tariff | None:
        tier = trace.tier[position] if model == trace.model[position] else None
        return self._tariff(model, trace.provider[position], tier, trace.time[position] or time.time())

    def _tariff(self, model: str | None, provider: str | None, tier: str | None, at: float) -> Tariff | None:
        own = self._own_tariff(model)
        return listed_tariff(model, provider, tier, at) if own is None and model and self._uses_list else own

    def _own_tariff(self, model: str | None) -> Tariff | None:
        return _own_tariff(self._own, model) if self._own else None


def _made_of_steps(trace: Trace, start: int, stop: int) -> bytes:
    """Such rows have their steps' dollars already. A loop's own count of its steps does not make one."""
    return both(trace.steps.known(start, stop), trace.last_step.known(start, stop))


def _by_model(shares: Iterable[Share]) -> list[Share]:
    sums: dict[str | None, Share] = {}
    for share in shares:
        before = sums.get(share.model)
        sums[share.model] = (
            share
            if before is None
            else Share(
                share.model,
                before.input + share.input,
                before.output + share.output,
                before.cache_read + share.cache_read,
                before.usd if share.usd is None else share.usd + (before.usd or 0),
                before.cache_write + share.cache_write,
                before.cache_write_1h + share.cache_write_1h,
            )
        )
    return list(sums.values())


@lru_cache(maxsize=1024)
def _matching(prices: tuple[OwnPrice, ...], model: str | None) -> list[OwnPrice]:
    """The most specific first. A pattern may leave out a prefix such as `openrouter/qwen/`."""
    whole = (model or "").lower()
    names = (whole, whole.partition("/")[2] or whole, whole.rpartition("/")[2])
    found = [
        each
        for each in prices
        if each.pattern.lower() == whole or any(fnmatchcase(name, each.pattern.lower()) for name in names)
    ]
    return sorted(found, key=lambda each: -len(each.pattern.replace("*", "")))


@lru_cache(maxsize=1024)
def _own_tariff(prices: tuple[OwnPrice, ...], model: str | None) -> Tariff | None:
    for each in _matching(prices, model):
        if each.input is not None and each.output is not None:
            read = each.input if each.cache_read is None else each.cache_read
            written = each.input if each.cache_write is None else each.cache_write
            return Tariff((Rates(*(price / 10**6 for price in (each.input, read, written, written, each.output))),))
    return None
