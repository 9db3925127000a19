"""List prices and context windows, from the data bundled with genai-prices. It is slow to import, so that waits."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..model.usage import Usage
from ..model.values import DAY

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelPrice, PriceCalculation, TieredPrices

    Price = Decimal | TieredPrices | None

_HALF_HOUR = 1800  # no price changes at any finer time of day
_LONG_WINDOW = "[1m]"
_TIER_KEYS: list[str] = ["speed", "service_tier", "processing"]
_LOCAL = r"ollama|lm[ _-]?studio|llama[._-]?cpp|llamafile|(hosted_)?vllm|mlx|local"
_OWN_WEIGHTS = r"^[/.~]|distill|gguf|awq|gptq|mlx|\dbit|q\d_"  # a path, or a smaller copy of a model
_ROUTES = r":(free|batch|nitro|floor|online|thinking|exacto|extended|beta)$"  # OpenRouter's
_BEDROCK_MAKER = r"(?:[a-z-]+\.){1,2}(?=[a-z])"  # as in `us.anthropic.claude-…`
_BEDROCK_VERSION = r"(-v\d+)?:\d+(:\w+)?$"


class Rates(NamedTuple):
    """Dollars a token."""

    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float

    def cost_of(self, usage: Usage) -> float:
        """The counts may be differences, and so below zero."""
        read = usage.cache_read or 0
        written_1h = usage.cache_write_1h or 0
        written = usage.cache_write or written_1h
        fresh = 0 if usage.input is None else usage.input - read - written
        return (
            fresh * self.input
            + read * self.cache_read
            + (written - written_1h) * self.cache_write
            + written_1h * self.cache_write_1h
            + (usage.output or 0) * self.output
        )


class Tariff(NamedTuple):
    rates: tuple[Rates, ...]
    thresholds: tuple[int, ...] = ()  # a context above each takes the next rates, for every token
    a_search: float = 0
    a_call: float = 0

    def cost_of(self, usage: Usage, context: int) -> float:
        return self.rates[bisect_left(self.thresholds, context)].cost_of(usage)


_FREE = Tariff((Rates(0, 0, 0, 0, 0),))


def listed_window(model: str, provider: str | None = None) -> int | None:
    if model.lower().endswith(_LONG_WINDOW):
        return 1_000_000
    entry = _entry(model, provider)
    return entry.model.context_window if entry else None


def listed_tariff(model: str, provider: str | None, tier: str | None, at: float) -> Tariff | None:
    """The prices that were in force at a time."""
    if model.lower().endswith(":free"):
        return _FREE
    period = _HALF_HOUR if _changes_within_a_day(model, provider) else DAY
    return _tariff(model, provider, tier, at // period * period)


@lru_cache(maxsize=1024)
def _changes_within_a_day(model: str, provider: str | None) -> bool:
    entry = _entry(model, provider)
    if entry is None:
        return False
    from genai_prices.types import TimeOfDateConstraint

    prices = entry.model.prices
    conditional = [*(prices if isinstance(prices, list) else ()), *(entry.model.price_variants or ())]
    return any(isinstance(each.constraint, TimeOfDateConstraint) for each in conditional)


@lru_cache(maxsize=4096)
def _tariff(model: str, provider: str | None, tier: str | None, at: float) -> Tariff | None:
    entry = _entry(model, provider)
    if entry is None:
        return None
    # Each maker names its tiers under a key of its own. A reseller's entry that is the maker's has none of them.
    is_sellers_own = any(entry.model is each for each in entry.provider.models)
    context = dict.fromkeys(_TIER_KEYS, tier) if tier and is_sellers_own else None
    try:
        return _as_tariff(entry.model.get_prices(datetime.fromtimestamp(at, UTC), context))
    except Exception:  # the library's own failure is no reason to stop watching
        return None


def _as_tariff(listed: "ModelPrice") -> Tariff | None:
    from genai_prices.types import TieredPrices

    if listed.input_mtok is None:
        return None
    read = listed.input_mtok if listed.cache_read_mtok is None else listed.cache_read_mtok
    written = listed.input_mtok if listed.cache_write_mtok is None else listed.cache_write_mtok
    prices = (listed.input_mtok, read, written, listed.cache_write_1h_mtok or written, listed.output_mtok)
    tiered = [price for price in prices if isinstance(price, TieredPrices)]
    thresholds = sorted({tier.start for price in tiered for tier in price.tiers})
    rates: list[Rates] = []
    for context in (0, *(threshold + 1 for threshold in thresholds)):
        rates.append(Rates(*(_price_at(price, context) / 10**6 for price in prices)))
    return Tariff(
        tuple(rates),
        tuple(thresholds),
        a_search=_price_at(listed.web_searches_kcount, 0) / 1000,
        a_call=_price_at(listed.requests_kcount, 0) / 1000,
    )


def _price_at(price: "Price", context: int) -> float:
    from genai_prices.types import TieredPrices

    if not isinstance(price, TieredPrices):
        return float(price or 0)
    reached = [tier.price for tier in price.tiers if context > tier.start]
    return float(reached[-1] if reached else price.base)


@lru_cache(maxsize=1024)
def _entry(model: str, provider: str | None) -> "PriceCalculation | None":
    """The list's seller and model for a name. Pricing no tokens is the library's public way to look those up."""
    for seller, spelling in _lookups(model, provider):
        try:
            import genai_prices

            return genai_prices.calc_price(genai_prices.Usage(), spelling, provider_id=seller)
        except LookupError:
            continue
        except Exception:  # the library's own failure is no reason to stop watching
            return None
    return None


def _lookups(written: str, provider: str | None) -> Iterator[tuple[str | None, str]]:
    """Who may have sold a model and under what name, likeliest first. None is the model's maker."""
    model = written.lower().removesuffix(_LONG_WINDOW)
    provider = provider and provider.lower()
    prefix, _, rest = model.partition("/")
    if (provider and re.match(_LOCAL, provider)) or (rest and re.match(_LOCAL, prefix)):
        return
    plain = re.sub(_ROUTES, "", model)
    last = plain.rpartition("/")[2]
    on_bedrock = re.match(_BEDROCK_MAKER, last)
    if ":" in last and not on_bedrock and not last.startswith("ft:"):
        # Either `openai:gpt-5`, or a local model's tag. The maker's price would match a tag too.
        seller, _, after = last.partition(":")
        if not re.match(r"\d|latest", after):
            yield seller, after
        return
    if provider:
        # `azure.ai.openai` is sold by its first part, and `gcp.vertex_ai` is known by its last.
        yield provider.partition(".")[0], model
        yield provider, model
    if rest and written.islower():
        routed = model.removeprefix("openrouter/")
        yield "openrouter", routed
        yield "openrouter", re.sub(_ROUTES, "", routed)
    elif rest and "/" not in rest:
        return  # a name with capitals is a repository's, which anyone may serve
    if rest:
        yield prefix, rest
    if on_bedrock:
        yield "aws", last
        yield None, re.sub(_BEDROCK_VERSION, "", last[on_bedrock.end() :])
    if "@20" in last:
        yield "google", last
    if not re.search(_OWN_WEIGHTS, plain):  # the maker's price would match the name's start
        yield None, plain
        yield None, last
