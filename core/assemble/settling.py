"""A client's own total is trusted over the sum of its steps, which can lack whole calls and some output.

Each step gets its part of the dollars. What is left of the tokens and the dollars is the last step's `remainder`.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ..model.records import Row, Step
from ..model.usage import ClientTotal, Share, Usage, add_up, by_model
from .prices import AnyRow, Prices, weight_of, with_dollars

_ROUNDING = 1e-9
_NOTHING = Usage(input=0, output=0)

ByModel = Mapping[str | None, Usage]


def settled(rows: Sequence[AnyRow], total: ClientTotal, prices: Prices) -> list[AnyRow]:
    """The rows as they were told, in order, and at least one."""
    told = _told_by_model(total, rows[0])
    counted = by_model(share for row in rows if _is_counted(row, total) for share in row.parts)
    rates = _rates(told, rows, prices)
    paid = [_paid(row, rates, prices) for row in rows]

    paid_by_model = by_model(share for row in paid for share in row.parts)
    remainder: list[Share] = []
    for model in dict.fromkeys([*told, *paid_by_model]):
        own = told.get(model, _NOTHING)
        beyond = _difference(own, counted.get(model, _NOTHING))
        if rates.get(model) is None:
            beyond = prices.estimate(rows[-1], Share(model, beyond)) if beyond.input or beyond.output else beyond
        else:
            beyond = replace(beyond, usd=(own.usd or 0) - (paid_by_model.get(model, _NOTHING).usd or 0))
        if beyond.input or beyond.output or beyond.cache_read or abs(beyond.usd or 0) > _ROUNDING:
            remainder.append(Share(model, beyond))
    paid[-1] = replace(paid[-1], remainder=(*paid[-1].remainder, *remainder))
    return paid


def with_remainder(row: AnyRow, total: ClientTotal, prices: Prices) -> AnyRow:
    """For a total that holds no row at all, and comes after this one."""
    remainder = list(row.remainder)
    for model, usage in _told_by_model(total, row).items():
        if usage.usd is None or prices.is_own(model):
            usage = prices.estimate(row, Share(model, usage))
        remainder.append(Share(model, usage))
    return replace(row, remainder=tuple(remainder))


def _told_by_model(total: ClientTotal, first: Row) -> ByModel:
    """A total that names no model is of the rows' own."""
    shares = total.shares or (Share(None, _NOTHING),)
    named = tuple(Share(share.model or first.model, share.usage) for share in shares)
    return by_model(with_dollars(named, total.usd))


def _is_counted(row: Row, total: ClientTotal) -> bool:
    return total.counts_asides or not (isinstance(row, Step) and row.is_aside)


def _rates(told: ByModel, rows: Sequence[Row], prices: Prices) -> dict[str | None, float | None]:
    """For each model, the reported dollars for a unit of weight. None where it is priced like any other row."""
    unpaid = by_model(share for row in rows if row.usage.usd is None for share in row.parts)
    paid = by_model(share for row in rows if row.usage.usd is not None for share in row.parts)
    models = dict.fromkeys([*told, *unpaid, *paid])
    rates: dict[str | None, float | None] = {}
    for model in models:
        # A gateway can give the steps another model's name than the total has. Then all share one rate.
        pool = [model] if model in told else list(models)
        reported = [told[each] for each in pool if each in told]
        if prices.is_own(model) or any(usage.usd is None for usage in reported):
            rates[model] = None
            continue
        all_of_it = add_up(reported)
        own = add_up(paid[each] for each in pool if each in paid)
        of_rows = sum(weight_of(unpaid[each]) for each in pool if each in unpaid)
        weight = max(of_rows, weight_of(all_of_it) - weight_of(own))
        dollars = max(0, (all_of_it.usd or 0) - (own.usd or 0))
        rates[model] = dollars / weight if weight > 0 else 0
    return rates


def _paid(row: AnyRow, rates: Mapping[str | None, float | None], prices: Prices) -> AnyRow:
    """With its part of the dollars, and no floor: the total has made up for what it lacks."""
    usage = row.usage
    if usage.is_floor or usage.usd_is_floor:
        usage = replace(usage, input_is_floor=False, output_is_floor=False, usd_is_floor=False)
        is_short = {"is_short": row.usage.output_is_floor} if isinstance(row, Step) else {}
        row = replace(row, usage=usage, **is_short)
    if usage.tokens is None:
        return replace(row, usage=replace(usage, was_billed=usage.usd is not None))
    if usage.usd is not None:
        return prices.priced(row)
    if row.shares:
        shares = tuple(Share(each.model, _at_rate(each.usage, rates.get(each.model))) for each in row.shares)
        return prices.priced(replace(row, shares=shares))
    rate = rates.get(row.model)
    if rate is None:
        return prices.priced(row)
    return replace(row, usage=_at_rate(usage, rate), usd_is_added=True)


def _at_rate(usage: Usage, rate: float | None) -> Usage:
    return usage if rate is None else replace(usage, usd=rate * weight_of(usage))


def _difference(whole: Usage, part: Usage) -> Usage:
    """It can be below zero: the total is right, also where its steps say more."""
    return Usage(
        input=(whole.input or 0) - (part.input or 0),
        output=(whole.output or 0) - (part.output or 0),
        cache_read=(whole.cache_read or 0) - (part.cache_read or 0) or None,
        cache_write=(whole.cache_write or 0) - (part.cache_write or 0) or None,
        cache_write_1h=(whole.cache_write_1h or 0) - (part.cache_write_1h or 0) or None,
    )
