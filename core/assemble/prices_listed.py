"""List prices and context windows, from the data bundled with genai-prices. It is slow to import, so that waits."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from .price_list import price_list

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

HALF_HOUR = 1800  # no price changes at any finer time of day
_DAY = 86_400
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


class Tariff(NamedTuple):
    rates: tuple[Rates, ...]
    thresholds: tuple[int, ...] = ()  # a context above each takes the next rates, for every token
    a_search: float = 0
    a_call: float = 0

    def price(self, context: int, tokens: int, output: int, read: int, written: int, written_1h: int) -> float:
        """The counts may be differences, and so below zero."""
        rates = self.rates[bisect_left(self.thresholds, context)]
        return (
            (tokens - read - written) * rates.input
            + read * rates.cache_read
            + (written - written_1h) * rates.cache_write
            + written_1h * rates.cache_write_1h
            + output * rates.output
        )


_FREE = Tariff((Rates(0, 0, 0, 0, 0),))


def listed_window(model: str, provider: str | None = None) -> int | None:
    if model.lower().endswith(_LONG_WINDOW):
        return 1_000_000
    found = _entry(model, provider)
    return found[1].context_window if found else None


def listed_tariff(model: str, provider: str | None, tier: str | None, at: float) -> Tariff | None:
    """The prices that were in force at a time."""
    if model.lower().endswith(":free"):
        return _FREE
    period = HALF_HOUR if _changes_within_a_day(model, provider) else _DAY
    return _tariff(model, provider, tier, int(at) // period * period)


@lru_cache(maxsize=1024)
def _changes_within_a_day(model: str, provider: str | None) -> bool:
    found = _entry(model, provider)
    if found is None:
        return False
    from genai_prices.types import TimeOfDateConstraint

    conditional = found[1].prices if isinstance(found[1].prices, list) else []
    constraints = [each.constraint for each in (*conditional, *(found[1].price_variants or ()))]
    return any(isinstance(each, TimeOfDateConstraint) for each in constraints)


@lru_cache(maxsize=4096)
def _tariff(model: str, provider: str | None, tier: str | None, at: int) -> Tariff | None:
    found = _entry(model, provider)
    if found is None:
        return None
    from genai_prices.types import TieredPrices, calc_unit_price

    seller, info = found
    # Each maker names its tiers under a key of its own. A reseller's entry that is the maker's has none of them.
    has_tier = tier is not None and any(info is each for each in seller.models)
    context = dict.fromkeys(_TIER_KEYS, tier) if tier and has_tier else None
    listed = info.get_prices(datetime.fromtimestamp(at, UTC), context)
    if listed.input_mtok is None:
        return None
    read = listed.input_mtok if listed.cache_read_mtok is None else listed.cache_read_mtok
    written = listed.input_mtok if listed.cache_write_mtok is None else listed.cache_write_mtok
    prices = (listed.input_mtok, read, written, listed.cache_write_1h_mtok or written, listed.output_mtok)
    thresholds = sorted({step.start for price in prices if isinstance(price, TieredPrices) for step in price.tiers})
    contexts = (0, *(threshold + 1 for threshold in thresholds))
    return Tariff(
        tuple(Rates(*(float(calc_unit_price(price, 1, size, 10**6)) for price in prices)) for size in contexts),
        tuple(thresholds),
        a_search=float(calc_unit_price(listed.web_searches_kcount, 1, 0, 1000)),
        a_call=float(calc_unit_price(listed.requests_kcount, 1, 0, 1000)),
    )


@lru_cache(maxsize=1024)
def _entry(model: str, provider: str | None) -> "tuple[Provider, ModelInfo] | None":
    for seller, spelling in _lookups(model, provider):
        try:
            return price_list().find_provider_model(spelling, None, seller, None)
        except LookupError:
            continue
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
        yield from ((seller, model) for seller in dict.fromkeys((provider.partition(".")[0], provider)))
    if rest and written.islower():
        routed = model.removeprefix("openrouter/")
        yield from (("openrouter", spelling) for spelling in dict.fromkeys((routed, re.sub(_ROUTES, "", routed))))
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
