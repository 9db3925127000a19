"""What the user has asked for: limits to be warned about, what a row is, and prices."""

import re
from typing import Literal, NamedTuple

from ..text.i18n import tr
from .records import Unit
from .values import LARGEST_COUNT, SECONDS_IN, count

Since = float | Literal["last", "all"]  # a number is seconds since 1970


class OwnPrice(NamedTuple):
    """The user's price for the models that match a pattern, in dollars a million tokens."""

    pattern: str
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    window: int | None = None


class Settings(NamedTuple):
    """0 turns a rule off; None leaves it to the default."""

    ceiling: int | None = None
    ceiling_usd: float | None = None
    ceiling_is_for_cycles: bool = False  # one from a file or TETO_TOKENS, which a step is too small to be held to
    no_keep: int | None = None
    same_errors: int = 3
    window: int | None = None
    budget: int | None = None
    budget_usd: float | None = None
    quiet_after: float | None = None
    by: Unit | Literal["night"] | None = None
    since: Since | None = None
    until: float | None = None
    mine: bool = False  # a person's own sessions, in place of the night
    wants_night: bool = False  # --budget and --fail-on are about the night, even if a person has worked since
    cycle: int | None = None  # the number of the one cycle to report on
    notes: tuple[str, ...] | None = None  # patterns of the files that are no work, in place of the usual ones
    seen_as: str | None = None  # what the agent's logs call the current folder
    own_prices: tuple[OwnPrice, ...] = ()
    list_prices: bool = True  # False until a screen's first frame, since they are slow to load

    def ceiling_for(self, unit: Unit) -> int:
        if self.ceiling_is_for_cycles and unit == "step":
            return 0
        return self.ceiling or 0


def alarm_level(limit: int) -> int:
    """The most that stays within 80% of a limit."""
    return limit * 4 // 5


_SCALED = re.compile(r"(\d{1,12}(?:[.,]\d{1,6})?) ?([kmb])")
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")  # as in 1,500k, while the comma of 1,5k is a decimal mark
_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,6})?) ?(s|m|min|h|d|)")


def parse_count(written: str) -> int:
    value = count(written)
    if scaled := _SCALED.fullmatch(written.strip().lower()):
        figure, letter = scaled.groups()
        if letter == "k" and _IN_THOUSANDS.fullmatch(figure):
            figure = figure.replace(",", "")
        value = round(float(figure.replace(",", ".")) * _SCALES[letter])
    if value is None or value > LARGEST_COUNT:
        raise ValueError(tr("{value} is not a count; write 50000, 50k or 1.5M", value=repr(written)))
    return value


def parse_duration(written: str) -> float:
    found = _DURATION.fullmatch(written.strip().lower())
    if not found:
        raise ValueError(tr("{value} is not a duration; write 90s, 5m or 2h", value=repr(written)))
    return float(found[1]) * SECONDS_IN[found[2] or "s"]
