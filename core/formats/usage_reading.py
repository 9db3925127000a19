"""Usage objects from any producer. Once read, input includes cache reads and writes, and output includes reasoning."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..model.records import Step
from ..model.usage import UNKNOWN, ClientTotal, Share, Usage
from ..model.values import Record, amount, count, is_nothing, name, record, records
from .usage_keys import holders_among, keys_of

_TIERS = ("ultrafast", "fast", "priority", "flex", "batch")
_TICKS_A_DOLLAR = 10**10  # xAI's unit
_FREE_MODEL = r"(?i)(^|[-:/_ ])free($|[-:/_ ])"


class Call(NamedTuple):
    """All that a usage object says of one model call."""

    usage: Usage = UNKNOWN  # of every pass, an advisor's too
    context: int | None = None  # where that is less than the input
    tier: str | None = None
    searches: int | None = None
    advisors: tuple[Share, ...] = ()

    def step(self, model: str | None = None, **others: Any) -> Step:
        return Step(model=model, **(others | self.fields(model)))

    def fields(self, model: str | None) -> dict[str, Any]:
        """The fields of a `Step` that it tells of."""
        told: dict[str, Any] = {"usage": self.usage, "context": self.context}
        if self.tier:
            told["tier"] = self.tier
        if self.searches:
            told["searches"] = self.searches
        if self.advisors:
            told["shares"] = self.shares(model)
        return told

    def shares(self, model: str | None) -> tuple[Share, ...]:
        """The usage by model, the call's own first. Empty if that model did all the work."""
        if not self.advisors:
            return ()
        own = self.usage
        for advisor in self.advisors:
            own = own.minus(advisor.usage)
        return (Share(model, own), *self.advisors)


# Finding one


def find_usage(value: Record) -> Record | None:
    """The usage object that a response holds, or that it is."""
    return held_usage(value) or (value if is_usage(value) else None)


def is_usage(value: Record) -> bool:
    return keys_of(tuple(value)).is_of_one_call or "inputTokenDetails" in value


def held_usage(value: Record) -> Record | None:
    """The usage object under one of a record's keys."""
    for key in holders_among(tuple(value)):
        held = record(value[key])
        if held and _has_counts(held):
            return held
        if billed_units := record(held.get("billed_units")):  # Cohere's usage has two sets of counts
            return billed_units
    return None


def _has_counts(held: Record) -> bool:
    keys = keys_of(tuple(held))
    if keys.of_counts or "inputTokenDetails" in held:
        return True
    whole_numbers = {role for role, key in keys.roles if type(held[key]) is int}
    return "total" in whole_numbers or whole_numbers >= {"bare_input", "bare_output"}


def has_bad_count(usage: Record) -> bool:
    written = [usage[key] for key in keys_of(tuple(usage)).of_counts]
    return any(count(each) is None and not is_nothing(each) for each in written)


def total_in(usage: Record) -> int | None:
    return next((count(usage[key]) for role, key in keys_of(tuple(usage)).roles if role == "total"), None)


# Reading one


def read_usage(usage: Record) -> Usage:
    return read_call(usage).usage


def read_call(usage: Record) -> Call:
    values = _by_role(usage)
    if raw := record(values.get("raw")):  # the AI SDK passes on the provider's own object
        provider = read_call(raw | {"raw": None})
        counts = replace(_balanced(values), cache_write_1h=provider.usage.cache_write_1h, usd=provider.usage.usd)
        return Call(counts, tier=provider.tier, searches=provider.searches)
    call = call_of(values, is_cache_beside=keys_of(tuple(usage)).is_cache_beside or "cache" in values)
    if call.usage.usd is not None and usage.get("is_byok") is True:  # OpenRouter's `cost` is then only its own fee
        upstream = amount(record(usage.get("cost_details")).get("upstream_inference_cost"))
        usd = None if upstream is None else call.usage.usd + upstream
        call = call._replace(usage=replace(call.usage, usd=usd))
    if "iterations" in values:
        return _with_passes(call, records(values["iterations"]))
    return call


def call_of(values: Record, is_cache_beside: bool = False) -> Call:
    """A call from values that are keyed by their `role_of`."""
    usage = _balanced(values, is_cache_beside)
    if "usd" in values or "usd_ticks" in values:
        usage = replace(usage, usd=_dollars(values))
    tier = tier_of(values.get("speed")) or tier_of(values.get("tier"))
    return Call(usage, tier=tier, searches=count(values.get("searches")) or None)


def tier_of(written: Any) -> str | None:
    """The tier that a `speed` or a `service_tier` names, if it is not the standard one."""
    if type(written) is not str or not written.lower().endswith(_TIERS):
        return None
    return next(tier for tier in _TIERS if written.lower().endswith(tier))


def _by_role(usage: Record) -> Record:
    """Its values, those among its details too. Of two for one role, the first that is not 0 counts."""
    values: Record = {}
    for role, key in keys_of(tuple(usage)).roles:
        value = usage[key]
        if value is None:
            continue
        if role == "details":
            _add_details(value, values)
        elif type(value) is dict and role not in ("raw", "usd"):
            _add_nested(role, record(value), values)
        elif role != "cache" and not values.get(role):
            values[role] = value
    return values


def _add_nested(role: str, nested: Record, values: Record) -> None:
    if role == "cache":  # opencode's, which lies beside the input
        values.update(cache=nested, cache_read=nested.get("read"), cache_write=nested.get("write"))
        return
    if role in ("input", "output"):  # as the AI SDK's providers give them
        values[role] = nested.get("total")
    _add_details(nested, values)


def _add_details(written: Any, values: Record, may_nest: bool = True) -> None:
    details = record(written) or _unwrapped_details(written)
    for role, key in keys_of(tuple(details)).parts:
        value = details[key]
        if value is None:
            continue
        if role == "details":
            if may_nest:
                _add_details(value, values, may_nest=False)
        elif not values.get(role):
            values[role] = value


def _unwrapped_details(written: Any) -> Record:
    """The Agents SDK wraps them in a list of one, or `json.dumps(..., default=str)` has printed them."""
    if type(written) is str:
        return dict(re.findall(r"\b(\w+)=(\d+)", written[:500]))
    return record(next(iter(records(written)), None))


def _balanced(values: Record, is_cache_beside: bool = False) -> Usage:
    """Settles whether the cache and the reasoning lie inside the counts or beside them.

    The record's own total decides where it adds up one way or the other. Failing that, the producer's names do.
    Either way, a part cannot be larger than the count that it would be inside.
    """
    tokens_in = count(values.get("input", values.get("bare_input")))
    tokens_out = count(values.get("output", values.get("bare_output")))
    if "tool_input" in values:
        tokens_in = _sum_of_counts(tokens_in, values["tool_input"])
    if tokens_in is None and "uncached" in values:
        tokens_in, is_cache_beside = count(values["uncached"]), True
    read = count(values.get("cache_read"))
    written, written_for_an_hour = _cache_writes(values)
    cache = (read or 0) + (written or 0)
    reasoning = count(values.get("thoughts") or values.get("reasoning")) or 0
    is_reasoning_beside = "thoughts" in values

    total = count(values.get("total"))
    if total is not None and (cache or reasoning):
        beyond = total - (tokens_in or 0) - (tokens_out or 0)
        if beyond == 0:
            is_cache_beside = is_reasoning_beside = False
        elif beyond == cache + reasoning:
            is_cache_beside = is_reasoning_beside = True
        elif beyond in (cache, reasoning) and cache != reasoning:
            is_cache_beside = beyond == cache
            is_reasoning_beside = beyond == reasoning
        elif beyond == written and tokens_in is not None:  # reads inside, writes beside
            tokens_in, is_cache_beside = tokens_in + beyond, False

    if tokens_in is not None and (is_cache_beside or cache > tokens_in):
        tokens_in += cache
    if tokens_out is not None and reasoning > tokens_out:
        is_reasoning_beside = True
    if reasoning and is_reasoning_beside:
        tokens_out = (tokens_out or 0) + reasoning
    return Usage(tokens_in, tokens_out, cache_read=read, cache_write=written, cache_write_1h=written_for_an_hour)


def _cache_writes(values: Record) -> tuple[int | None, int | None]:
    """All of them, and those kept for an hour."""
    written = count(values.get("cache_write"))
    for_an_hour = count(values.get("cache_write_1h"))
    if "lifetimes" in values:  # Bedrock's
        parts = [part.get("inputTokens") for part in records(values["lifetimes"]) if part.get("ttl") == "1h"]
        for_an_hour = _sum_of_counts(*parts)
    if not written and (for_an_hour or "cache_write_5m" in values):  # LangChain gives either the sum or its parts
        written = _sum_of_counts(for_an_hour, values.get("cache_write_5m"))
    return written, for_an_hour


def _sum_of_counts(*written: Any) -> int | None:
    known = [each for each in map(count, written) if each is not None]
    return sum(known) if known else None


def _dollars(values: Record) -> float | None:
    if "usd" not in values:
        ticks = amount(values["usd_ticks"])
        return None if ticks is None else ticks / _TICKS_A_DOLLAR
    if parts := record(values["usd"]):
        return amount(parts.get("total", parts.get("total_cost")))
    return amount(values["usd"])


def _with_passes(call: Call, passes: list[Record]) -> Call:
    """Anthropic's top-level counts sum a call's `message` passes, and leave out its compactions and advisors."""
    if not passes or (len(passes) == 1 and passes[0].get("type") == "message"):
        return call
    usage, context = call.usage, call.usage.input
    advisors: list[Share] = []
    for each in passes:
        kind = each.get("type")
        counts = read_usage(each | {"iterations": None})
        if kind == "message":
            context = counts.input
        elif kind in ("compaction", "advisor_message"):
            usage = usage.plus(counts)
        if kind == "advisor_message":
            advisors.append(Share(name(each.get("model")), counts))
    return call._replace(
        usage=replace(usage, usd=call.usage.usd),
        context=None if context == usage.input else context,
        advisors=tuple(advisors),
    )


# Correcting one


def larger(earlier: Usage, later: Usage) -> Usage:
    """Of two reports of one call, the larger of each count, and the later cost."""
    return replace(
        earlier,
        input=_larger(earlier.input, later.input),
        output=_larger(earlier.output, later.output),
        cache_read=_larger(earlier.cache_read, later.cache_read),
        cache_write=_larger(earlier.cache_write, later.cache_write),
        cache_write_1h=_larger(earlier.cache_write_1h, later.cache_write_1h),
        usd=earlier.usd if later.usd is None else later.usd,
    )


def _larger(earlier: int | None, later: int | None) -> int | None:
    return later if earlier is None else max(earlier, later or 0)


def with_total(usage: Usage, total: int | None) -> Usage:
    """Where the input or the output is unknown, what a total holds beyond the other one is unsplit."""
    if total is None or None not in (usage.input, usage.output):
        return usage if usage.unsplit is None else replace(usage, unsplit=None)
    return replace(usage, unsplit=max(0, total - (usage.input or 0) - (usage.output or 0)))


def total_of(shares: Iterable[Share], usd: float | None) -> ClientTotal:
    """For a log that gives the dollars of a whole run: its counts by model, and those dollars."""
    counts: dict[str | None, Usage] = {}
    for share in shares:
        counts[share.model] = counts.get(share.model, UNKNOWN).plus(share.usage)
    return ClientTotal(tuple(Share(model, usage) for model, usage in counts.items()), usd)


def billed(usage: Usage, model: str | None) -> Usage:
    """For clients that write zeros where a call failed or gave no counts, and $0 where they know no price.

    Only a model that is named as a free one, such as `kimi-k2.5-free` or `qwen3-coder:free`, is taken at its $0.
    """
    if not usage.input and not usage.output:
        return Usage(usd=usage.usd or None)
    if usage.usd == 0 and not re.search(_FREE_MODEL, model or ""):
        return replace(usage, usd=None)
    return usage
