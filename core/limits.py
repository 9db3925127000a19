"""What the user has asked to be warned about."""

import re
from typing import NamedTuple

from .i18n import tr
from .trace import Unit
from .values import LARGEST_COUNT, count


class Limits(NamedTuple):
    """0 turns a rule off; None leaves it to the default."""

    ceiling: int | None = None
    cycle_ceiling: int | None = None  # TETO_TOKENS, which a step is too small to be held to
    no_keep: int | None = None
    same_errors: int = 3
    window: int | None = None
    budget: int | None = None
    quiet_after: float | None = None

    def ceiling_for(self, unit: Unit) -> int:
        if self.ceiling is None and unit == "cycle":
            return self.cycle_ceiling or 0
        return self.ceiling or 0


def alarm_level(limit: int) -> int:
    """The most that stays within 80% of a limit."""
    return limit * 4 // 5


_SCALED = re.compile(r"(\d{1,12}(?:[.,]\d{1,6})?) ?([kmb])")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,6})?) ?(s|m|min|h|d|)")
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}


def parse_count(written: str) -> int:
    scaled = _SCALED.fullmatch(written.strip().lower())
    value = round(float(scaled[1].replace(",", ".")) * 1000 ** " kmb".index(scaled[2])) if scaled else count(written)
    if value is None or value > LARGEST_COUNT:
        raise ValueError(tr("{value} is not a count; write 50000, 50k or 1.5M", value=repr(written)))
    return value


def parse_duration(written: str) -> float:
    found = _DURATION.fullmatch(written.strip().lower())
    if not found:
        raise ValueError(tr("{value} is not a duration; write 90s, 5m or 2h", value=repr(written)))
    return float(found[1]) * _SECONDS_IN[found[2]]
