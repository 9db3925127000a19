"""The cache arithmetic. Here input always includes cache reads and writes, and output includes reasoning."""

from typing import Any, NamedTuple

from .fields import Row
from .values import Record, count, is_nothing, record, records


class Usage(NamedTuple):
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None

    def fill(self, row: Row) -> Row:
        row.input, row.output, row.cache_read, row.cache_write, row.cache_write_1h = self
        return row

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*map(_sum, self, other))

    def minus(self, other: "Usage") -> "Usage":
        return Usage(*(None if a is None else max(0, a - (b or 0)) for a, b in zip(self, other, strict=True)))

    def covers(self, other: "Usage") -> bool:
        return (self.input or 0) >= (other.input or 0) and (self.output or 0) >= (other.output or 0)


_INPUT = ("input_tokens", "prompt_tokens", "inputTokens", "promptTokens")
_OUTPUT = ("output_tokens", "completion_tokens", "outputTokens", "completionTokens")
_GEMINI_INPUT = ("promptTokenCount", "prompt_token_count", "toolUsePromptTokenCount", "tool_use_prompt_token_count")
_GEMINI_OUTPUT = ("candidatesTokenCount", "candidates_token_count", "thoughtsTokenCount", "thoughts_token_count")
_GEMINI = frozenset(_GEMINI_INPUT + _GEMINI_OUTPUT)
_COUNTS = frozenset(_INPUT + _OUTPUT) | _GEMINI
CACHE_BESIDE_INPUT = frozenset(
    {"cache_read_input_tokens", "cache_creation_input_tokens", "cacheReadInputTokens", "cacheCreationInputTokens"}
)


def is_usage(value: Record) -> bool:
    return not _COUNTS.isdisjoint(value) or "inputTokenDetails" in value


def find_usage(value: Record) -> Record | None:
    """The usage object that a response holds, or that it is."""
    for key in ("usage", "usageMetadata", "usage_metadata"):
        if is_usage(inner := record(value.get(key))):
            return inner
    return value if is_usage(value) else None


def has_bad_count(usage: Record) -> bool:
    return any(count(usage[key]) is None and not is_nothing(usage[key]) for key in _COUNTS.intersection(usage))


def read_usage(usage: Record) -> Usage:
    """A usage object from any producer. Its keys tell whether its input count holds the cache."""
    if not CACHE_BESIDE_INPUT.isdisjoint(usage):
        return _anthropic(usage)
    if not _GEMINI.isdisjoint(usage):
        return Usage(
            _sum(*(count(usage.get(key)) for key in _GEMINI_INPUT)),
            _sum(*(count(usage.get(key)) for key in _GEMINI_OUTPUT)),
            first_count(usage, "cachedContentTokenCount", "cached_content_token_count"),
        )
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or usage.get("inputTokenDetails")
    flat = usage | record(details)
    return with_cache_inside(
        first_count(usage, *_INPUT),
        first_count(usage, *_OUTPUT),
        first_count(flat, "cached_tokens", "cacheReadTokens", "cached_input_tokens", "cachedInputTokens"),
        first_count(flat, "cache_write_tokens", "cacheWriteTokens", "cache_write_input_tokens"),
    )


def with_cache_inside(tokens: int | None, output: int | None, read: int | None, written: int | None) -> Usage:
    """For producers whose input should hold the cache. More cache than input shows that this one left it out."""
    cache = (read or 0) + (written or 0)
    return Usage(tokens + cache if tokens is not None and cache > tokens else tokens, output, read, written)


def first_count(values: Record, *keys: str) -> int | None:
    for key in keys:
        if (found := values.get(key)) is not None:
            return count(found)
    return None


def _anthropic(usage: Record) -> Usage:
    read = first_count(usage, "cache_read_input_tokens", "cacheReadInputTokens")
    written = first_count(usage, "cache_creation_input_tokens", "cacheCreationInputTokens")
    fresh = first_count(usage, *_INPUT)
    total = Usage(
        None if fresh is None else fresh + (read or 0) + (written or 0),
        first_count(usage, *_OUTPUT),
        read,
        written,
        count(record(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
    )
    if "iterations" in usage:
        # The top-level counts leave out a compaction that ran inside the call.
        for iteration in records(usage["iterations"]):
            if iteration.get("type") == "compaction" and "iterations" not in iteration:
                total = total.plus(_anthropic(iteration))
    return total


def _sum(*values: Any) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
