"""What a row cost: at the user's own price, else as the log reports it, else at the list price."""

import time
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TypeVar

from msgspec.structs import replace

from ..model.records import ERROR, Row, Step
from ..model.settings import OwnPrice, Settings
from ..model.usage import Share, Usage, add_up
from .list_prices import Rates, Tariff, listed_tariff, listed_window

AnyRow = TypeVar("AnyRow", bound=Row)

# How makers' prices for the kinds of token usually compare. That is enough to share out dollars that a client has
# reported, and it spares loading the price list.
_USUAL_RATES = Rates(input=1, cache_read=0.1, cache_write=1.25, cache_write_1h=2, output=5)


def weight_of(usage: Usage) -> float:
    return _USUAL_RATES.cost_of(usage) + (usage.unsplit or 0)


def with_dollars(shares: tuple[Share, ...], usd: float | None) -> tuple[Share, ...]:
    """Shares out a reported sum. What their own dollars leave of it goes to those that have none, or else to all."""
    if usd is None:
        return shares
    rest = usd - sum(share.usage.usd or 0 for share in shares)
    takers = [share for share in shares if share.usage.usd is None] or list(shares)
    # One more for each, since all of them may have no tokens.
    whole = sum(weight_of(share.usage) + 1 for share in takers)

    def with_its_part(share: Share) -> Share:
        if share not in takers:
            return share
        part = rest * (weight_of(share.usage) + 1) / whole
        return Share(share.model, replace(share.usage, usd=(share.usage.usd or 0) + part))

    return tuple(map(with_its_part, shares))


class Prices:
    def __init__(self, settings: Settings) -> None:
        self._own = settings.own_prices
        self._uses_list = settings.list_prices

    def is_own(self, model: str | None) -> bool:
        return bool(self._own) and _own_tariff(self._own, model) is not None

    def own_window(self, model: str | None) -> int | None:
        return next((each.window for each in _matching(self._own, model) if each.window), None)

    def listed_window(self, model: str, provider: str | None = None) -> int | None:
        return listed_window(model, provider) if self._uses_list else None

    def priced(self, row: AnyRow) -> AnyRow:
        """With its dollars settled. Most rows of a plain trace are settled as they are."""
        if isinstance(row, Step):
            row = _with_what_is_sure(row)
        if row.shares:
            return self._priced_by_model(row)
        if not self._own and (row.model is None or row.usage.usd is not None):
            return row
        usage = self._settled(row, Share(row.model, row.usage), with_fees=True)
        if usage is row.usage:
            return row
        return replace(row, usage=usage, usd_is_added=row.usage.usd is None)

    def estimate(self, beside: Row, share: Share) -> Usage:
        """For usage that no row carries. It was bought when and where the row beside it was."""
        tariff = self._tariff(beside, share.model)
        if tariff is None:
            return share.usage
        return replace(share.usage, usd=tariff.cost_of(share.usage, context=0), usd_is_estimate=True)

    def of_cache_miss(self, step: Step, tokens: int) -> float | None:
        """What `tokens` of a step's input cost over reading them from the cache."""
        tariff = self._tariff(step, step.model)
        if tariff is None:
            return None
        # A prefix that missed is the first thing to be written again.
        written = min(tokens, step.usage.cache_write or 0)
        written_1h = min(written, step.usage.cache_write_1h or 0)
        missed = Usage(input=tokens, cache_write=written, cache_write_1h=written_1h)
        hit = Usage(input=tokens, cache_read=tokens)
        context = _context_of(step, Share(step.model, step.usage))
        return tariff.cost_of(missed, context) - tariff.cost_of(hit, context)

    def _priced_by_model(self, row: AnyRow) -> AnyRow:
        shares = with_dollars(row.shares, row.usage.usd)
        shares = tuple(Share(each.model, self._settled(row, each, with_fees=each is shares[0])) for each in shares)
        paid = add_up(share.usage for share in shares)
        usage = replace(
            row.usage,
            usd=paid.usd,
            usd_is_estimate=paid.usd_is_estimate,
            usd_is_floor=paid.usd_is_floor or row.usage.usd_is_floor,
        )
        return replace(row, usage=usage, shares=shares, usd_is_added=row.usage.usd is None)

    def _settled(self, row: Row, share: Share, with_fees: bool) -> Usage:
        usage = share.usage
        is_split = usage.input is not None or usage.output is not None
        if not is_split or (usage.usd is not None and not self.is_own(share.model)):
            return usage
        tariff = self._tariff(row, share.model)
        if tariff is None:
            return usage
        usd = tariff.cost_of(usage, _context_of(row, share))
        if with_fees:
            usd += (row.searches or 0) * tariff.a_search + tariff.a_call
        return replace(usage, usd=usd, usd_is_estimate=True, usd_is_floor=usage.usd_is_floor or usage.is_floor)

    def _tariff(self, row: Row, model: str | None) -> Tariff | None:
        if self.is_own(model):
            return _own_tariff(self._own, model)
        if not model or not self._uses_list:
            return None
        tier = row.tier if model == row.model else None
        return listed_tariff(model, row.provider, tier, row.time or time.time())


def _with_what_is_sure(step: Step) -> Step:
    """A provider bills no call that it refuses, and dollars for too few tokens are too few."""
    usage = step.usage
    if usage.is_floor:
        return replace(step, usage=replace(usage, usd_is_floor=True))
    if step.status == ERROR and usage.tokens is None and usage.usd is None:
        return replace(step, usage=replace(usage, was_billed=False))
    return step


def _context_of(row: Row, share: Share) -> int:
    """How long the prompt was, which can raise the rates. A cycle is many calls, so its input does not tell."""
    if not isinstance(row, Step):
        return 0
    if row.context and share.model == row.model:
        return row.context
    return share.usage.input or 0


@lru_cache(maxsize=1024)
def _matching(prices: tuple[OwnPrice, ...], model: str | None) -> list[OwnPrice]:
    """The most specific first. A pattern may leave out a prefix such as `openrouter/qwen/`."""
    whole = (model or "").lower()
    names = (whole, whole.partition("/")[2] or whole, whole.rpartition("/")[2])

    def matches(price: OwnPrice) -> bool:
        pattern = price.pattern.lower()
        return pattern == whole or any(fnmatchcase(name, pattern) for name in names)

    return sorted(filter(matches, prices), key=lambda each: -len(each.pattern.replace("*", "")))


@lru_cache(maxsize=1024)
def _own_tariff(prices: tuple[OwnPrice, ...], model: str | None) -> Tariff | None:
    for each in _matching(prices, model):
        if each.input is None or each.output is None:
            continue
        read = each.input if each.cache_read is None else each.cache_read
        written = each.input if each.cache_write is None else each.cache_write
        a_million = (each.input, read, written, written, each.output)
        return Tariff((Rates(*(price / 10**6 for price in a_million)),))
    return None
