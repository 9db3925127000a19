"""List prices and context windows, from the data bundled with genai-prices. It is slow to import, so that waits."""

from bisect import bisect_left
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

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


def window_of(model: str) -> int | None:
    info = _model(model)
    return info.context_window if info else None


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
