"""A transcript has a usage object for each call, nearly always of one plain shape, which is read here directly."""

from operator import itemgetter

from ...model.usage import Call, Usage, read_call
from ...model.values import LARGEST_COUNT, Record

_COUNTS = itemgetter("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_PLAIN_KEYS = frozenset(
    {"input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation"}
    | {"output_tokens_details", "server_tool_use", "service_tier", "speed", "iterations"}
    | {"inference_geo", "fallback_credit"}
)
_STANDARD = (None, "standard")


def read_counts(usage: Record) -> Call:
    """`read_call`, several times quicker on the usual object."""
    try:
        fresh, output, read, written = _COUNTS(usage)
        is_plain = 0 <= fresh | output | read | written <= LARGEST_COUNT  # only whole numbers can be joined so
        for_an_hour = None
        if is_plain and len(usage) > 4:
            is_plain = _has_no_extras(usage)
            if lifetimes := usage.get("cache_creation"):
                for_an_hour = lifetimes["ephemeral_1h_input_tokens"]
                for_minutes = lifetimes["ephemeral_5m_input_tokens"]
                is_plain = is_plain and for_an_hour | for_minutes >= 0 and for_an_hour + for_minutes == written
    except (LookupError, TypeError, AttributeError):
        return read_call(usage)
    return Call(Usage(fresh + read + written, output, read, written, for_an_hour)) if is_plain else read_call(usage)


def _has_no_extras(usage: Record) -> bool:
    passes, server_tools = usage.get("iterations"), usage.get("server_tool_use")
    return (
        usage.keys() <= _PLAIN_KEYS
        and usage.get("speed") in _STANDARD
        and usage.get("service_tier") in _STANDARD
        and not (server_tools and server_tools.get("web_search_requests"))
        and (not passes or (len(passes) == 1 and passes[0]["type"] == "message"))
    )
