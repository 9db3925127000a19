"""What the keys of a usage object hold, however their producer spells them."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..model.values import plain_key

_INPUT = "(input|prompt|request)"
_OUTPUT = "(output|completion|candidates|response|generat(ion|ed))"
_TOKENS = "tokens?(count)?"
# The first pattern that matches the whole of a `plain_key` wins.
_ROLES = {
    "input": rf"(total|num)?{_INPUT}{_TOKENS}|promptevalcount|tokens(in|input|prompt)",
    "output": rf"(total|num)?{_OUTPUT}{_TOKENS}|evalcount|tokens(out|output|completion)",
    "uncached": rf"{_INPUT}?(uncached|nocache|noncached|cachemiss){_INPUT}?{_TOKENS}",
    "total": rf"total({_TOKENS})?",
    "bare_input": r"input|prompt|in",
    "bare_output": r"output|completion|candidates|out",
    "tool_input": rf"tool(useprompttokencount)?|totaltooluse{_TOKENS}",
    "thoughts": rf"(total)?thoughts?({_TOKENS})?",
    "reasoning": rf"(total|output)?(reasoning|thinking)(output)?({_TOKENS})?",
    "usd": r"(total)?cost(usd)?",
    "usd_ticks": r"costinusdticks",
    "tier": r"servicetier|traffictype",
    "speed": r"speed",
    "searches": r"websearchrequests|numsearchqueries",
    "iterations": r"iterations",
    "raw": r"raw",
    "lifetimes": r"cachedetails",
    "cache": r"cache",
    "details": r"((input|prompt|output|completion|cachecreation)tokens?)?details|servertooluse",
    # Keys that the patterns below would take by mistake.
    None: r".*(miss|nocache|uncached|noncached|audio|image|video|text|cost|usd|price|rat(e|io)|share|details|ttl).*",
    "cache_write_1h": r".*(ephemeral|cache).*1h.*",
    "cache_write_5m": r".*(ephemeral|cache).*5m.*",
    "cache_write": r".*cache.*(writ|creat).*",
    "cache_read": r".*(cache.*(read|hit)|cached).*|cachetokens",
}
_COUNTS = frozenset({"input", "output", "uncached", "tool_input", "thoughts"})
# What lies within the input or the output, and so may be given among their details.
PARTS = frozenset({"cache_read", "cache_write", "cache_write_1h", "cache_write_5m", "reasoning", "searches"})
_HOLDER = r"(llm|api|tokens?)?usage(metadata|stats)?|tokens|tokencounts|billedunits|amazonbedrockinvocationmetrics"
_CACHE_APART = r"cache(read|creation|write)inputtoken(s|count)"  # Anthropic's and Bedrock's
_CACHE_INSIDE = ("prompttokens", "cachedinputtokens")  # LiteLLM's and Codex's, who use those names too


@lru_cache(maxsize=4096)
def role_of(key: str) -> str | None:
    plain = plain_key(key)
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, plain)), None)


@lru_cache(maxsize=1024)
def holders_among(keys: tuple[str, ...]) -> tuple[str, ...]:
    """The keys under which a usage object may lie. A bare `tokens` is the least sure, so it is last."""
    holders = [key for key in keys if re.fullmatch(_HOLDER, plain_key(key))]
    return tuple(sorted(holders, key=lambda key: plain_key(key) == "tokens"))


class UsageKeys(NamedTuple):
    """What can be told from an object's keys alone."""

    roles: list[tuple[str, str]]  # each with its key
    parts: list[tuple[str, str]]  # those of them that count if the object holds another's details
    of_counts: list[str]  # the keys that say outright that they count tokens
    is_of_one_call: bool  # `total_input_tokens` on a line of its own may be the sum of the lines above
    is_cache_beside: bool


@lru_cache(maxsize=1024)
def keys_of(keys: tuple[str, ...]) -> UsageKeys:
    roles = [(role, key) for key in keys if (role := role_of(key))]
    # Beside `input_tokens`, `total_input_tokens` is a running sum.
    own_roles = {role for role, key in roles if not _is_a_sum(key)}
    roles = [(role, key) for role, key in roles if not (_is_a_sum(key) and role in own_roles)]
    of_counts = [key for role, key in roles if role in _COUNTS and re.search("token|count", key.lower())]
    plain_keys = set(map(plain_key, keys))
    has_cache_apart = any(re.fullmatch(_CACHE_APART, key) for key in plain_keys)
    return UsageKeys(
        roles=roles,
        parts=[(role, key) for role, key in roles if role in PARTS or role == "details"],
        of_counts=of_counts,
        is_of_one_call=not all(map(_is_a_sum, of_counts)),
        is_cache_beside=has_cache_apart and plain_keys.isdisjoint(_CACHE_INSIDE),
    )


def _is_a_sum(key: str) -> bool:
    return key.lower().startswith("total")
