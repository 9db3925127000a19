"""List prices and context windows, from the data bundled with genai-prices. It is slow to import, so that waits."""

import time
from bisect import bisect_left
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..model.settings import Settings
from ..model.trace import Trace

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


class _Rates(NamedTuple):
    """Dollars a token."""

    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float


class Tariff(NamedTuple):
    tier_starts: list[int]
    tiers: list[_Rates]

    def price(self, context: int, tokens: int, output: int, read: int, written: int, written_1h: int) -> float:
        """`context` picks the tier: long prompts cost more for every token."""
        rates = self.tiers[bisect_left(self.tier_starts, context)]
        return (
            max(0, tokens - read - written) * rates.input
            + read * rates.cache_read
            + max(0, written - written_1h) * rates.cache_write
            + written_1h * rates.cache_write_1h
            + output * rates.output
        )


@lru_cache(maxsize=1024)
def _model(name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    # Gateways write "openai/gpt-5"; the maker's list price is the estimate there too.
    for spelling in dict.fromkeys((name, name.rpartition("/")[2])):
        try:
            return get_snapshot().find_provider_model(spelling, None, None, None)[1]
        except LookupError:
            continue
    return None


@lru_cache(maxsize=4096)
def tariff_of(model: str, half_hour: int) -> Tariff | None:
    """The prices in force at a time, counted in half hours since 1970: some change by date or time of day."""
    from genai_prices.types import TieredPrices, calc_unit_price

    info = _model(model)
    listed = info and info.get_prices(datetime.fromtimestamp(half_hour * 1800, UTC))
    if not listed or listed.input_mtok is None:
        return None
    read = listed.input_mtok if listed.cache_read_mtok is None else listed.cache_read_mtok
    written = listed.input_mtok if listed.cache_write_mtok is None else listed.cache_write_mtok
    prices = (listed.input_mtok, read, written, listed.cache_write_1h_mtok or written, listed.output_mtok)
    starts = sorted({tier.start for price in prices if isinstance(price, TieredPrices) for tier in price.tiers})
    return Tariff(
        starts,
        [_Rates(*(float(calc_unit_price(price, 1, start + 1, 10**6)) for price in prices)) for start in (-1, *starts)],
    )


class Prices:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def window_of(self, model: str) -> int | None:
        info = _model(model) if self._settings.list_prices else None
        return info.context_window if info else None

    def estimates(self, trace: Trace, start: int, stop: int) -> list[float | None]:
        """What each row probably cost, where looptop's figure is to be used and not the trace's."""
        now, is_steps = time.time(), trace.unit == "step"
        columns = (trace.input, trace.output, trace.cache_read, trace.cache_write, trace.cache_write_1h)
        estimates: list[float | None] = []
        for model, at, reported, counted, *usage in zip(
            trace.model.values(start, stop),
            trace.time.span(start, stop),
            trace.usd.known(start, stop),
            trace.has_tokens(start, stop),
            *(column.span(start, stop) for column in columns),
            strict=True,
        ):
            is_wanted = counted and not reported and self._settings.list_prices
            tariff = tariff_of(model, int(at or now) // 1800) if model and is_wanted else None
            # A cycle is many calls, so its input says nothing about the tier.
            estimates.append(tariff.price(usage[0] if is_steps else 0, *usage) if tariff else None)
        return estimates
