"""Usage objects from any producer. Once read, input includes cache reads and writes, and output includes reasoning."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from .fields import Row
from .trace import Share
from .values import Record, amount, count, is_nothing, name, plain_key, record, records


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


# What a key holds, by the words in it. The first pattern that matches the whole of `plain_key` wins.
_ROLES = {
    "input": r"(input|prompt)(tokens?(count)?|evalcount)|tokens(in|input|prompt)",
    "output": r"(output|completion|candidates|response)tokens?(count)?|evalcount|tokens(out|output|completion)",
    "total": r"total(tokens?(count)?)?",
    "bare_input": r"input|prompt",
    "bare_output": r"output|completion|candidates",
    "tool_input": r"tool(useprompttokencount)?",
    "thoughts": r"thoughts?(tokens?(count)?)?",
    "reasoning": r"(output)?(reasoning|thinking)(output)?(tokens?(count)?)?",
    "usd": r"(total)?cost(usd)?",
    "usd_ticks": r"costinusdticks",
    "tier": r"servicetier|traffictype",
    "speed": r"speed",
    "searches": r"websearchrequests|numsearchqueries",
    "iterations": r"iterations",
    "raw": r"raw",
    "lifetimes": r"cachedetails",
    "details": r"(input|prompt|output|completion|cachecreation)tokens?details|servertooluse",
    None: r".*(miss|nocache|uncached|noncached|audio|image|video|text|cost|usd|price|rat(e|io)|share|details|ttl).*",
    "cache_write_1h": r".*(ephemeral|cache).*1h.*",
    "cache_write_5m": r".*(ephemeral|cache).*5m.*",
    "cache_write": r".*cache.*(writ|creat).*",
    "cache_read": r".*(cache.*(read|hit)|cached).*|cachetokens",
}
_COUNTS = frozenset({"input", "output", "tool_input", "thoughts"})
# What lies within the input or the output, and so may be given among their details.
PARTS = frozenset({"cache_read", "cache_write", "cache_write_1h", "cache_write_5m", "reasoning", "searches"})
_HOLDERS = ("usage", "usageMetadata", "usage_metadata", "token_usage", "tokenUsage")
_TIERS = ("ultrafast", "fast", "priority", "flex", "batch")
_TICKS_A_DOLLAR = 10**10
CACHE_BESIDE_INPUT = frozenset(
    {"cache_read_input_tokens", "cache_creation_input_tokens", "cacheReadInputTokens", "cacheCreationInputTokens"}
)


@lru_cache(maxsize=4096)
def role_of(key: str) -> str | None:
    """What a key of a usage object holds, however its producer spells it."""
    plain = plain_key(key)
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, plain)), None)


class _Layout(NamedTuple):
    """What can be told from an object's keys alone."""

    roles: tuple[tuple[str, str], ...]  # each with its key
    parts: tuple[tuple[str, str], ...]  # those of them that count if the object holds another's details
    count_keys: tuple[str, ...]
    is_cache_beside: bool


@lru_cache(maxsize=1024)
def _layout(keys: tuple[str, ...]) -> _Layout:
    roles = tuple((role, key) for key in keys if (role := role_of(key)))
    plain = set(map(plain_key, keys))
    # Anthropic and Bedrock count the cache apart. Codex has one of their names, but beside `cached_input_tokens`.
    has_their_names = not plain.isdisjoint(
        ("cachereadinputtokens", "cachecreationinputtokens", "cachewriteinputtokens")
    )
    is_cache_beside = has_their_names and plain.isdisjoint(("prompttokens", "cachedinputtokens"))
    count_keys = tuple(key for role, key in roles if role in _COUNTS and re.search("token|count", key.lower()))
    parts = tuple((role, key) for role, key in roles if role in PARTS or role == "details")
    return _Layout(roles, parts, count_keys, is_cache_beside)


def is_usage(value: Record) -> bool:
    return bool(_layout(tuple(value)).count_keys) or "inputTokenDetails" in value


def find_usage(value: Record) -> Record | None:
    """The usage object that a response holds, or that it is."""
    for key in _HOLDERS:
        if key in value:
            inner = record(value[key])
            if is_usage(inner) or type(inner.get("input")) is type(inner.get("output")) is int:
                return inner
    return value if is_usage(value) else None


def has_bad_count(usage: Record) -> bool:
    return any(count(usage[key]) is None and not is_nothing(usage[key]) for key in _layout(tuple(usage)).count_keys)


def read_usage(usage: Record) -> Usage:
    return read_call(usage).usage


def read_call(usage: Record) -> Call:
    layout = _layout(tuple(usage))
    found: Record = {}
    for role, key in layout.roles:
        value = usage[key]
        if value is None:
            continue
        if role == "details" or (role == "cache_write" and type(value) is dict):
            _read_details(value, found)
        elif role not in found or not found[role]:
            found[role] = value
    if "raw" in found and (raw := record(found["raw"])):  # the AI SDK passes on the provider's own object
        extras = read_call(raw | {"raw": None})
        counts = balanced(found)._replace(cache_write_1h=extras.usage.cache_write_1h)
        return Call(counts, None, extras.tier, extras.searches, extras.usd)
    call = call_of(found, layout.is_cache_beside)
    if call.usd is not None and usage.get("is_byok") is True:  # OpenRouter's `cost` is then only its own fee
        upstream = amount(record(usage.get("cost_details")).get("upstream_inference_cost"))
        call = call._replace(usd=None if upstream is None else call.usd + upstream)
    return _with_passes(call, records(found["iterations"])) if "iterations" in found else call


def _read_details(details: Any, found: Record, may_nest: bool = True) -> None:
    inner: Record = details if type(details) is dict else _unwrapped_details(details)
    for role, key in _layout(tuple(inner)).parts:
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
    return next(iter(records(details)), {})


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


def first_count(values: Record, *keys: str) -> int | None:
    for key in keys:
        if (found := values.get(key)) is not None:
            return count(found)
    return None


def _sum(*values: int | None) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
