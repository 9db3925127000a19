"""Loose values from a trace, made into counts, numbers, times and safe text. None means unknown."""

import math
import re
import unicodedata
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, cast

Record = dict[str, Any]

LARGEST_COUNT = 10**12
SECONDS_IN = {
    unit: size
    for size, units in {
        0.001: "ms millis millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
    }.items()
    for unit in units.split()
}

COLOUR = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~]|[0-Z\\^-~])")
_NOTHING = frozenset({"", "undefined", "null", "none"})
_PLAIN_BYTES = bytes(byte for byte in range(0x20, 0x100) if byte not in b"\x7f\xc2\xe2\xef")
_LARGEST_REAL = 1e18
_LAST_MOMENT = 32_503_680_000  # the year 3000
# Seldom needed, so left for `re` to compile on first use.
_BREAKS = "[\t\n\v\f\r\x85\u2028\u2029]+"
_CONTROLS = "[\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
_GROUPED = r"(\d{1,3}(?:[,.'’\s]\d{2,3})*[,.'’\s]\d{3}|\d+)(?:[.,](?:0{1,2}|0{4,}))?"
_GROUPED_REAL = r"[-+]?\d{1,3}([,.])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[,.]\d+)"
_DOLLAR_SIGN = r"(?i)\s*(?:US ?\$|(?<![A-Z])\$|USD)\s*"
_THOUSANDS_OF_DOLLARS = r"[1-9]\d{0,2},\d{3}"
_CLOCK_DURATION = r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
_DURATION_PART = r"(\d+(?:[.,]\d+)?) ?([a-z]+)"
_DATE_IN_FIGURES = r"(?i)(\d{1,4})([-/.年])(\d\d?)[-/.月](\d{1,4})日?(?:[T ,]+(\d\d?)(:[\d:.]+)\s?([AP]M)?(.*))?"


def record(value: Any) -> Record:
    return value if type(value) is dict else {}  # pyright: ignore[reportUnknownVariableType]  # `cast` costs a call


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
    if found := re.fullmatch(_GROUPED, written):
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
        try:
            number = float(value)
        except ValueError:
            number = _typed_real(value)
    elif type(value) is int or type(value) is float:
        number = value
    else:
        return None
    return float(number) if abs(number) < _LARGEST_REAL else None


def _typed_real(written: str) -> float:
    """`0,5`, `1,234.5`, `1.234,5`, `85%` or `−3`; else NaN. A mark that stands alone is the decimal one."""
    written = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", written[:80])).replace("−", "-").removesuffix("%")
    if grouped := re.fullmatch(_GROUPED_REAL, written):
        written = written.replace(grouped[1], "")
    try:
        return float(written.replace(",", "."))
    except ValueError:
        return math.nan


def amount(value: Any) -> float | None:
    """A number that cannot be negative."""
    number = real(value)
    if number is None or number < 0:
        return None
    return int(number) if number.is_integer() else number


def dollars(value: Any) -> float | None:
    """An amount, also as `$1.50` or `1,50 USD`. Other currencies are unknown."""
    if (plain := amount(value)) is not None:
        return plain
    if type(value) is str and len(value) < 80:
        value, signs = re.subn(_DOLLAR_SIGN, "", value)
        if signs and re.fullmatch(_THOUSANDS_OF_DOLLARS, value):
            value = value.replace(",", "")
    return amount(value)


def seconds(value: Any) -> float | None:
    """An amount, also as `42s`, `350ms`, `1m 30s` or `0:01:30`."""
    plain = amount(value)
    if plain is not None or type(value) is not str or len(value) > 80:
        return plain
    if clock := re.fullmatch(_CLOCK_DURATION, value.strip()):
        return amount(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]))
    parts = re.findall(_DURATION_PART, value.lower())
    if (
        not parts
        or re.sub(_DURATION_PART, "", value.lower()).strip()
        or any(unit not in SECONDS_IN for _, unit in parts)
    ):
        return None
    return amount(round(sum(float(number.replace(",", ".")) * SECONDS_IN[unit] for number, unit in parts), 9))


def amounts(values: Sequence[Any], read: Callable[[Any], float | None]) -> Sequence[float | None]:
    """`read` of each value; an array where all are whole."""
    kinds = set(map(type, values))
    with suppress(OverflowError, ValueError):
        if kinds == {int}:
            return array("I", values)
        if kinds <= {int, float, str}:
            numbers = list(map(float, values))
            if min(numbers) >= 0 and sum(numbers) < _LARGEST_REAL:  # which NaN is not
                return [int(number) if number.is_integer() else number for number in numbers]
    return list(map(read, values))


def moment(value: Any) -> float | None:
    """Seconds since 1970, from ISO 8601 or from seconds, milliseconds, microseconds or nanoseconds."""
    try:
        if type(value) is str and "-" in value:
            since_1970 = datetime.fromisoformat(value.strip()).timestamp()
        else:
            since_1970 = float(value)
            while _LAST_MOMENT < since_1970 < 1e20:
                since_1970 /= 1000
    except (ValueError, TypeError, OverflowError, OSError):
        return None
    return since_1970 if 86_400 < since_1970 <= _LAST_MOMENT else None


def typed_moment(value: Any) -> float | None:
    """A `moment`, also as a spreadsheet or a mail header writes it. `01/02/2027` could be two days, so it is none."""
    found = moment(value)
    if found is not None or type(value) is not str or len(value) > 80:
        return found
    if parts := re.fullmatch(_DATE_IN_FIGURES, value.strip().lstrip("'")):
        first, separator, second, third, hour, rest, half, zone = parts.groups()
        date = _iso_date(first, second, third, separator)
        if date and hour:
            hour = int(hour) % 12 + (12 if half.upper() == "PM" else 0) if half else hour
            return moment(f"{date}T{hour:0>2}{rest}{re.sub('UTC|GMT', 'Z', zone.strip())}")
        return moment(date)
    if not re.search(r"[A-Za-z]{3}.*\d{4}", value) or re.search(r"(?i)\d ?[AP]M\b", value):
        return None
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    try:
        return moment(parsedate_to_datetime(value).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def _iso_date(first: str, second: str, third: str, separator: str) -> str | None:
    if len(first) == 4:
        year, month, day = first, second, third
    elif len(third) != 4:
        return None
    elif separator == "." or int(first) > 12 or int(first) == int(second):
        day, month, year = first, second, third
    elif int(second) > 12:
        month, day, year = first, second, third
    else:
        return None
    return f"{year}-{month:0>2}-{day:0>2}"


def text(value: Any) -> str:
    """One line of text that a terminal cannot take for a command."""
    if type(value) is not str:
        return str(value) if type(value) in (int, float) else ""
    if value.isprintable():
        return value
    cleaned = re.sub(_CONTROLS, "", re.sub(_BREAKS, " ", COLOUR.sub("", value)))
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
    if value is None:
        return None
    return (value if type(value) is str and value.isprintable() else text(value))[:200] or None


@lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    """`Input Tokens`, `input_tokens` and `inputTokens` are one key; so are `Descrição` and `descricao`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", key[:60]).lower()))
