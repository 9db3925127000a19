"""Loose values from a trace, made into counts, numbers, times and safe text. None means unknown."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache
from typing import Any, cast

from .records import Better

Record = dict[str, Any]

MINUTE, HOUR, DAY = 60, 3600, 86_400
# The units in which a duration may be written: in a trace, an option, or a client's message.
SECONDS_IN: dict[str, float] = {
    **dict.fromkeys(("ms", "millis", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
}

LARGEST_COUNT = 10**12
_LARGEST_REAL = 1e18
_LAST_MOMENT = 32_503_680_000  # the year 3000
_LONGEST_TYPED = 80  # characters in a number or a date that a person typed
_LONGEST_NAME = 200

COLOUR = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~]|[0-Z\\^-~])")
# These patterns are seldom needed, so `re` is left to compile each on first use.
_BREAKS = "[\t\n\v\f\r\x85\u2028\u2029]+"
_CONTROLS = "[\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
_GROUPED_COUNT = r"(\d{1,3}(?:[,.'’\s]\d{2,3})*[,.'’\s]\d{3}|\d+)(?:[.,](?:0{1,2}|0{4,}))?"
_GROUPED_REAL = r"[-+]?\d{1,3}([,.])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[,.]\d+)"
_DOLLAR_SIGN = r"(?i)\s*(?:US ?\$|(?<![A-Z])\$|USD)\s*"
_THOUSANDS_OF_DOLLARS = r"[1-9]\d{0,2},\d{3}"
_CLOCK_DURATION = r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
_DURATION_PART = r"(\d+(?:[.,]\d+)?) ?([a-z]+)"
_DATE_IN_FIGURES = r"(?i)(\d{1,4})([-/.年])(\d\d?)[-/.月](\d{1,4})日?(?:[T ,]+(\d\d?)(:[\d:.]+)\s?([AP]M)?(.*))?"

_WORDS_FOR_NOTHING = {"", "undefined", "null", "none"}
_YES_OR_NO = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}
_HIGHER = {"high", "higher", "greater", "larger", "up", "max", "maximise", "maximize"}
_LOWER = {"low", "lower", "smaller", "down", "min", "minimise", "minimize"}


def record(value: Any) -> Record:
    """The value if it is a JSON object, or else an empty one."""
    return value if type(value) is dict else {}  # pyright: ignore[reportUnknownVariableType]


def records(value: Any) -> list[Record]:
    """The JSON objects in a list."""
    if type(value) is not list:
        return []
    return [each for each in cast("list[Any]", value) if type(each) is dict]


def is_nothing(value: Any) -> bool:
    """Whether a value says "unknown" on purpose, as opposed to being damaged."""
    if type(value) is str:
        return value.strip().lower() in _WORDS_FOR_NOTHING
    return value is None


def yes_or_no(value: Any) -> bool | None:
    if type(value) is bool:
        return value
    return _YES_OR_NO.get(text(value).strip().lower())


def direction(value: Any) -> Better | None:
    """Which way a score should go, from `higher`, `lower_is_better`, `maximize` and the like."""
    word = plain_key(text(value)).removesuffix("isbetter")
    if word in _HIGHER:
        return "higher"
    return "lower" if word in _LOWER else None


def count(value: Any) -> int | None:
    """A whole number of things. Being whole, `8,900`, `8.900` and `8 900` can only mean 8900."""
    if type(value) is int:
        return value if 0 <= value <= LARGEST_COUNT else None
    if type(value) is str:
        try:
            return count(int(value))
        except ValueError:
            return count(_typed_count(value))
    if type(value) is float and value.is_integer():
        return count(int(value))
    return None


def _typed_count(written: str) -> float | None:
    if len(written) > _LONGEST_TYPED:
        return None
    written = written.strip().lstrip("'")  # a spreadsheet's mark for text
    if grouped := re.fullmatch(_GROUPED_COUNT, written):
        return int(re.sub(r"\D", "", grouped[1]))
    has_exponent = "e" in written.lower()
    return real(written) if has_exponent else None


def real(value: Any) -> float | None:
    if type(value) is str:
        try:
            value = float(value)
        except ValueError:
            value = _typed_real(value)
    if type(value) in (int, float) and abs(value) < _LARGEST_REAL:  # which NaN is not
        return float(value)
    return None


def _typed_real(written: str) -> float | None:
    """`0,5`, `1,234.5`, `1.234,5`, `85%` or `−3`. A mark that stands alone is the decimal one."""
    written = unicodedata.normalize("NFKC", written[:_LONGEST_TYPED])
    written = re.sub(r"[\s'’]", "", written).replace("−", "-").removesuffix("%")
    if grouped := re.fullmatch(_GROUPED_REAL, written):
        written = written.replace(grouped[1], "")
    try:
        return float(written.replace(",", "."))
    except ValueError:
        return None


def amount(value: Any) -> float | None:
    """A number that cannot be negative. A whole one is an int, so that it is exported with no `.0`."""
    if type(value) is int:
        return value if 0 <= value < _LARGEST_REAL else None
    number = real(value)
    if number is None or number < 0:
        return None
    return int(number) if number.is_integer() else number


def dollars(value: Any) -> float | None:
    """An amount, also as `$1.50` or `1,50 USD`. Other currencies are unknown."""
    plain = amount(value)
    if plain is not None or not _is_typed(value):
        return plain
    number, signs = re.subn(_DOLLAR_SIGN, "", value)
    if signs and re.fullmatch(_THOUSANDS_OF_DOLLARS, number):
        number = number.replace(",", "")
    return amount(number)


def seconds(value: Any) -> float | None:
    """An amount, also as `42s`, `350ms`, `1m 30s` or `0:01:30`."""
    plain = amount(value)
    if plain is not None or not _is_typed(value):
        return plain
    written = value.strip().lower()
    if clock := re.fullmatch(_CLOCK_DURATION, written):
        return amount(HOUR * int(clock[1] or 0) + MINUTE * int(clock[2]) + float(clock[3]))
    parts = re.findall(_DURATION_PART, written)
    other_text = re.sub(_DURATION_PART, "", written).strip()
    if not parts or other_text or any(unit not in SECONDS_IN for _, unit in parts):
        return None
    total = sum(float(number.replace(",", ".")) * SECONDS_IN[unit] for number, unit in parts)
    return amount(round(total, 9))


def _is_typed(value: Any) -> bool:
    return type(value) is str and len(value) <= _LONGEST_TYPED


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
    return since_1970 if DAY < since_1970 <= _LAST_MOMENT else None


def typed_moment(value: Any) -> float | None:
    """A `moment`, also as a spreadsheet or a mail header writes it. `01/02/2027` could be two days, so it is none."""
    plain = moment(value)
    if plain is not None or not _is_typed(value):
        return plain
    if figures := re.fullmatch(_DATE_IN_FIGURES, value.strip().lstrip("'")):
        return _moment_in_figures(figures)
    return _moment_in_words(value)


def _moment_in_figures(figures: re.Match[str]) -> float | None:
    first, separator, second, third, hour, rest, half_of_day, zone = figures.groups()
    date = _iso_date(first, second, third, separator)
    if date is None or hour is None:
        return moment(date)
    if half_of_day:
        hour = int(hour) % 12 + (12 if half_of_day.upper() == "PM" else 0)
    zone = re.sub("UTC|GMT", "Z", zone.strip())
    return moment(f"{date}T{hour:0>2}{rest}{zone}")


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


def _moment_in_words(written: str) -> float | None:
    names_a_month = re.search(r"[A-Za-z]{3}.*\d{4}", written)
    has_half_of_day = re.search(r"(?i)\d ?[AP]M\b", written)  # which the parser would take for a zone
    if not names_a_month or has_half_of_day:
        return None
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    try:
        return moment(parsedate_to_datetime(written).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def text(value: Any) -> str:
    """One line of text that a terminal cannot take for a command."""
    if type(value) is not str:
        return str(value) if type(value) in (int, float) else ""
    if value.isprintable():
        return value
    cleaned = COLOUR.sub("", value)
    cleaned = re.sub(_BREAKS, " ", cleaned)
    cleaned = re.sub(_CONTROLS, "", cleaned)
    return value if cleaned == value else cleaned.strip()


def name(value: Any) -> str | None:
    """An id, or the name of a model, tool or agent."""
    if value is None:
        return None
    return text(value)[:_LONGEST_NAME] or None


@lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    """`Input Tokens`, `input_tokens` and `inputTokens` are one key; so are `Descrição` and `descricao`."""
    letters = unicodedata.normalize("NFKD", key[:60]).lower()
    return "".join(filter(str.isalnum, letters))
