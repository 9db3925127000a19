"""Loose values from a trace, made into counts, numbers, times and safe text. None means unknown."""

import math
import re
import unicodedata
from array import array
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, cast

Record = dict[str, Any]

LARGEST_COUNT = 10**12

COLOUR = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~]|[0-Z\\^-~])")
_BREAKS = re.compile("[\t\n\v\f\r\x85\u2028\u2029]+")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_GROUPED = re.compile(r"(\d{1,3}(?:[,.'’\s]\d{2,3})*[,.'’\s]\d{3}|\d+)(?:[.,](?:0{1,2}|0{4,}))?")
_NOTHING = frozenset({"", "undefined", "null", "none"})
_PLAIN_BYTES = bytes(byte for byte in range(0x20, 0x100) if byte not in b"\x7f\xc2\xe2\xef")
_LAST_MOMENT = 32_503_680_000  # the year 3000


def record(value: Any) -> Record:
    return cast(Record, value) if type(value) is dict else {}


def records(value: Any) -> list[Record]:
    return [each for each in cast(list[Any], value) if type(each) is dict] if type(value) is list else []


def is_nothing(value: Any) -> bool:
    """Whether a value says "unknown" on purpose, as opposed to being damaged."""
    return value is None or (type(value) is str and value.strip().lower() in _NOTHING)


def count(value: Any) -> int | None:
    """A whole number of things. Being whole, `8,900`, `8.900` and `8 900` can only mean 8900."""
    if type(value) is int:
        return value if 0 <= value <= LARGEST_COUNT else None
    if type(value) is str:
        try:
            value = int(value)
        except ValueError:
            value = _typed_count(value.strip().lstrip("'")) if len(value) < 40 else None
        return count(value)
    return count(int(value)) if type(value) is float and value.is_integer() else None


def _typed_count(written: str) -> float | None:
    if found := _GROUPED.fullmatch(written):
        return int(re.sub(r"\D", "", found[1]))
    return real(written) if "e" in written.lower() else None


def counts(values: Sequence[Any]) -> Sequence[int | None]:
    """`count` of each value; an array where all are plain."""
    kinds = set(map(type, values))
    try:
        if kinds == {int}:
            return array("I", values)
        if kinds == {str}:
            return array("I", list(map(int, values)))
    except (OverflowError, ValueError):
        pass
    return list(map(count, values))


def real(value: Any) -> float | None:
    if type(value) is str:
        value = unicodedata.normalize("NFKC", value[:80]).replace(",", ".")
    elif not isinstance(value, int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and abs(number) < 1e18 else None


def amount(value: Any) -> float | None:
    """A number that cannot be negative: seconds or dollars."""
    number = real(value)
    if number is None or number < 0:
        return None
    return int(number) if number.is_integer() else number


def amounts(values: Sequence[Any]) -> Sequence[float | None]:
    try:
        return array("I", values)
    except (OverflowError, TypeError):
        return list(map(amount, values))


def moment(value: Any) -> float | None:
    """Seconds since 1970, from ISO 8601 or from seconds, milliseconds, microseconds or nanoseconds."""
    try:
        if type(value) is str and "-" in value:
            seconds = datetime.fromisoformat(value.strip()).timestamp()
        else:
            seconds = float(value)
            while _LAST_MOMENT < seconds < 1e20:
                seconds /= 1000
    except (ValueError, TypeError, OverflowError, OSError):
        return None
    return seconds if 86_400 < seconds <= _LAST_MOMENT else None


def text(value: Any) -> str:
    """One line of text that a terminal cannot take for a command."""
    if type(value) is not str:
        return str(value) if type(value) in (int, float) else ""
    if value.isprintable():
        return value
    cleaned = _CONTROLS.sub("", _BREAKS.sub(" ", COLOUR.sub("", value)))
    return value if cleaned == value else cleaned.strip()


def encoded_lines(values: Sequence[Any]) -> bytes:
    """`text` of each value, as UTF-8 with newlines between."""
    try:
        encoded = "\n".join(values).encode()
        # Every character that `text` changes starts with one of the bytes left out here.
        if len(encoded.translate(None, _PLAIN_BYTES)) == len(values) - 1:
            return encoded
    except (TypeError, UnicodeEncodeError):
        pass
    return "\n".join(map(text, values)).encode()


def name(value: Any) -> str | None:
    """An id, or the name of a model, tool or agent."""
    return (value if type(value) is str and value.isprintable() else text(value))[:200] or None


@lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    """`Input Tokens`, `input_tokens` and `inputTokens` are one key; so are `Descrição` and `descricao`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", key[:60]).lower()))
