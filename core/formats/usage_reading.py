"""Usage objects from any producer. Once read, input includes cache reads and writes, and output includes reasoning."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from .fields import Row
from .shares import Share
from .usage_keys import holders_among, layout_of
from .values import Record, amount, count, is_nothing, name, record, records


class Usage(NamedTuple):
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None

    @classmethod
    def of(cls, row: Row) -> "Usage":
        return cls(row.input, row.output, row.cache_read, row.cache_write, row.cache_write_1h)

    def fill(self, row: Row) -> Row:
        row.input, row.output, row.cache_read, row.cache_write, row.cache_write_1h = self
        return row

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*map(_sum, self, other))

    def minus(self, other: "Usage") -> "Usage":
        return Usage(*(None if a is None else max(0, a - (b or 0)) for a, b in zip(self, other, strict=True)))

    def larger(self, other: "Usage") -> "Usage":
        """Of two reports of one call, the larger of each count."""
        return Usage(*(b if a is None else max(a, b or 0) for a, b in zip(self, other, strict=True)))

    def covers(self, other: "Usage") -> bool:
        return (self.input or 0) >= (other.input or 0) and (self.output or 0) >= (other.output or 0)

    def share(self, model: str | None, usd: float | None = None) -> Share:
        tokens, output, read, written, written_1h = (each or 0 for each in self)
        return Share(model, tokens, output, read, usd, written, written_1h)


class Call(NamedTuple):
    """All that a usage object says of one model call."""

    usage: Usage = Usage()  # of every pass, an advisor's too
    context: int | None = None
    tier: str | None = None
    searches: int | None = None
    usd: float | None = None
    advisors: tuple[tuple[str | None, Usage], ...] = ()  # with the model of each

    def fill(self, row: Row) -> Row:
        """What the usage object leaves out stays as the row has it."""
        row.context = self.context
        row.tier = self.tier or row.tier
        row.searches = self.searches or row.searches
        row.usd = row.usd if self.usd is None else self.usd
        return self.usage.fill(row)

    def shares(self, model: str | None) -> tuple[Share, ...]:
        """For `trace.shares`, with the call's own model first. Empty if that model did all the work."""
        if not self.advisors:
            return ()
        own = self.usage
        for _, advice in self.advisors:
            own = own.minus(advice)
        return (own.share(model), *(advice.share(advisor) for advisor, advice in self.advisors))


_TIERS = ("ultrafast", "fast", "priority", "flex", "batch")
_TICKS_A_DOLLAR = 10**10


def is_usage(value: Record) -> bool:
    return layout_of(tuple(value)).is_of_one_call or "inputTokenDetails" in value


def held_usage(value: Record) -> Record | None:
    """The usage object under one of a record's keys."""
    for key in holders_among(tuple(value)):
        inner = value[key]
        if type(inner) is dict and (found := record(inner) if _has_counts(record(inner)) else _billed(record(inner))):
            return found
    return None


def _has_counts(held: Record) -> bool:
    layout = layout_of(tuple(held))
    if layout.count_keys or "inputTokenDetails" in held:
        return True
    bare = {role for role, key in layout.roles if type(held[key]) is int}
    return "total" in bare or bare >= {"bare_input", "bare_output"}


def _billed(held: Record) -> Record | None:
    """Cohere's usage has two sets of counts."""
    return record(held.get("billed_units")) or None


def find_usage(value: Record) -> Record | None:
    """The usage object that a response holds, or that it is."""
    return held_usage(value) or (value if is_usage(value) else None)


def unsplit_of(usage: Record, counted: Usage) -> int | None:
    """What the total holds beyond the counts, for a usage object that lacks one of them."""
    total = next((count(usage[key]) for role, key in layout_of(tuple(usage)).roles if role == "total"), None)
    return (total and max(0, total - (counted.input or 0) - (counted.output or 0))) or None


def has_bad_count(usage: Record) -> bool:
    return any(count(usage[key]) is None and not is_nothing(usage[key]) for key in layout_of(tuple(usage)).count_keys)


def read_usage(usage: Record) -> Usage:
    return read_call(usage).usage


def read_call(usage: Record) -> Call:
    layout = layout_of(tuple(usage))
    found: Record = {}
    for role, key in layout.roles:
        value = usage[key]
        if value is None:
            continue
        if role == "details":
            _read_details(value, found)
        elif type(value) is dict and role not in ("raw", "usd"):
            _read_nested(role, value, found)
        elif role not in found or not found[role]:
            found[role] = value
    if "raw" in found and (raw := record(found["raw"])):  # the AI SDK passes on the provider's own object
        extras = read_call(raw | {"raw": None})
        counts = balanced(found)._replace(cache_write_1h=extras.usage.cache_write_1h)
        return Call(counts, None, extras.tier, extras.searches, extras.usd)
    call = call_of(found, layout.is_cache_beside or "is_cache_beside" in found)
    if call.usd is not None and usage.get("is_byok") is True:  # OpenRouter's `cost` is then only its own fee
        upstream = amount(record(usage.get("cost_details")).get("upstream_inference_cost"))
        call = call._replace(usd=None if upstream is None else call.usd + upstream)
    return _with_passes(call, records(found["iterations"])) if "iterations" in found else call


def _read_nested(role: str, value: Any, found: Record) -> None:
    if role == "cache":  # opencode's, which lies beside the input
        found |= {"cache_read": value.get("read"), "cache_write": value.get("write"), "is_cache_beside": True}
        return
    if role in ("input", "output"):  # as the AI SDK's providers give them
        found[role] = value.get("total")
    _read_details(value, found)


def _read_details(details: Any, found: Record, may_nest: bool = True) -> None:
    inner = record(details) or _unwrapped_details(details)
    for role, key in layout_of(tuple(inner)).parts:
        if (value := inner[key]) is None:
            continue
        if role != "details":
            if role not in found or not found[role]:
                found[role] = value
        elif may_nest:
            _read_details(value, found, may_nest=False)


def _unwrapped_details(details: Any) -> Record:
    """The Agents SDK wraps them in a list of one, or `json.dumps(..., default=str)` has printed them."""
    if type(details) is str:
        return dict(re.findall(r"\b(\w+)=(\d+)", details[:500]))
    return record(next(iter(records(details)), None))


def call_of(found: Record, is_cache_beside: bool = False) -> Call:
    """A call from values that are keyed by their `role_of`."""
    tier = tier_of(found["speed"]) if "speed" in found else None
    if tier is None and "tier" in found:
        tier = tier_of(found["tier"])
    searches = count(found["searches"]) if found.get("searches") else None
    usd = _dollars(found) if "usd" in found or "usd_ticks" in found else None
    return Call(balanced(found, is_cache_beside), None, tier, searches, usd)


def balanced(found: Record, is_cache_beside: bool = False) -> Usage:
    """Settles whether the cache and the reasoning lie inside the counts or beside them.

    The record's own total decides where it adds up one way or the other. Failing that, the producer's names do.
    Either way, a part cannot be larger than the count that it would be inside.
    """
    get = found.get
    tokens = count(get("input") if "input" in found else get("bare_input"))
    output = count(get("output") if "output" in found else get("bare_output"))
    if "tool_input" in found:
        tokens = _sum(tokens, count(found["tool_input"]))
    read = count(found["cache_read"]) if "cache_read" in found else None
    written, written_1h = _cache_writes(found)
    cache = (read or 0) + (written or 0)
    if tokens is None and "uncached" in found:
        tokens, is_cache_beside = count(found["uncached"]), True
    is_reasoning_beside = "thoughts" in found
    reasoning = get("thoughts") or get("reasoning")
    reasoning = (count(reasoning) or 0) if reasoning else 0
    if (cache or reasoning) and "total" in found and (total := count(found["total"])) is not None:
        beyond = total - (tokens or 0) - (output or 0)
        if beyond == 0:
            is_cache_beside = is_reasoning_beside = False
        elif beyond == cache + reasoning:
            is_cache_beside = is_reasoning_beside = True
        elif beyond in (cache, reasoning) and cache != reasoning:
            is_cache_beside, is_reasoning_beside = beyond == cache, beyond == reasoning
        elif beyond == written and tokens is not None:
            tokens, is_cache_beside = tokens + beyond, False
    if tokens is not None and (is_cache_beside or cache > tokens):
        tokens += cache
    if reasoning and (is_reasoning_beside or (output is not None and reasoning > output)):
        output = (output or 0) + reasoning
    return Usage(tokens, output, read, written, written_1h)


def _cache_writes(found: Record) -> tuple[int | None, int | None]:
    """All of them, and those kept for an hour."""
    written = count(found["cache_write"]) if "cache_write" in found else None
    for_an_hour = count(found["cache_write_1h"]) if "cache_write_1h" in found else None
    if "lifetimes" in found:
        parts = [part for part in records(found["lifetimes"]) if part.get("ttl") == "1h"]
        for_an_hour = _sum(*(count(part.get("inputTokens")) for part in parts))
    if not written and (for_an_hour or "cache_write_5m" in found):  # LangChain gives either the sum or its parts
        written = _sum(for_an_hour, count(found.get("cache_write_5m")))
    return written, for_an_hour


def _dollars(found: Record) -> float | None:
    if "usd" not in found:
        ticks = amount(found["usd_ticks"])
        return None if ticks is None else ticks / _TICKS_A_DOLLAR
    parts = record(found["usd"])
    return amount(parts.get("total", parts.get("total_cost")) if parts else found["usd"])


def tier_of(written: Any) -> str | None:
    """The tier that a `speed` or a `service_tier` names, if it is not the standard one."""
    return _tier_named(written[:40]) if type(written) is str else None


@lru_cache(maxsize=64)
def _tier_named(written: str) -> str | None:
    return next((tier for tier in _TIERS if written.lower().endswith(tier)), None)


def _with_passes(call: Call, passes: list[Record]) -> Call:
    """Anthropic's top-level counts sum a call's `message` passes, and leave out its compactions and advisors."""
    if not passes or (len(passes) == 1 and passes[0].get("type") == "message"):
        return call
    usage, context = call.usage, call.usage.input
    advisors: list[tuple[str | None, Usage]] = []
    for each in passes:
        kind, counts = each.get("type"), read_usage(each | {"iterations": None})
        if kind == "message":
            context = counts.input
        elif kind in ("compaction", "advisor_message"):
            usage = usage.plus(counts)
        if kind == "advisor_message":
            advisors.append((name(each.get("model")), counts))
    return call._replace(usage=usage, context=None if context == usage.input else context, advisors=tuple(advisors))


def _sum(*values: int | None) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
