"""What the values of options may be. Each parser raises `ValueError` with a sentence for the user."""

import os
import re
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from ...core.model.settings import Since, parse_count, parse_duration
from ...core.model.values import real
from ...core.text.i18n import tr

_DOLLARS = re.compile(r"(?:\$ ?)?(?P<number>[\d.,]+) ?(?:usd|\$)?")
_GROUPED_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"\d{1,12}(?:[.,]\d+)?|\.\d+")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")
_EARLIEST = 1.0  # seconds since 1970; 0 stands for no time at all
_SLOWEST, _FASTEST = 0.01, 10_000


class Limit(NamedTuple):
    """One of the two is set."""

    tokens: int | None = None
    usd: float | None = None


def parse_limit(written: str) -> Limit:
    plain = written.strip().lower()
    try:
        if "$" in plain or "usd" in plain:
            return Limit(usd=_dollars(plain))
        return Limit(tokens=parse_count(written))
    except ValueError:
        why = tr("{value} is not a count or dollars; write 50000, 50k, 1.5M or 40usd", value=repr(written))
        raise ValueError(why) from None


def _dollars(plain: str) -> float:
    """A comma parts thousands in 1,200, and is a decimal mark in 0,5."""
    found = _DOLLARS.fullmatch(plain)
    number = found["number"] if found else ""
    if _GROUPED_IN_THOUSANDS.fullmatch(number):
        return float(number.replace(",", ""))
    if _DECIMAL.fullmatch(number):
        return float(number.replace(",", "."))
    raise ValueError(plain)


def parse_since(written: str, now: float | None = None) -> Since:
    plain = written.strip().lower()
    if plain in ("last", "all"):
        return plain
    moment = _moment(plain, now or time.time())
    if moment is None:
        raise ValueError(tr("{value} is not a start; write 8h, 22:00, 2027-01-01, last or all", value=repr(written)))
    return moment


def parse_until(written: str, now: float | None = None) -> float:
    moment = _moment(written.strip().lower(), now or time.time())
    if moment is None:
        raise ValueError(tr("{value} is not an end; write 8h, 07:00 or 2027-01-02", value=repr(written)))
    return moment


def _moment(plain: str, now: float) -> float | None:
    """Seconds since 1970, from a duration ago, a time of day or a date. A time with no zone is local."""
    time_of_day = _TIME_OF_DAY.fullmatch(plain)
    try:
        if time_of_day:
            return _last_time_it_was(*map(int, time_of_day.groups("0")), now=now)
        if plain.endswith(("s", "m", "min", "h", "d")):
            return max(_EARLIEST, now - parse_duration(plain))
        return max(_EARLIEST, datetime.fromisoformat(plain.upper()).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def _last_time_it_was(hour: int, minute: int, second: int, *, now: float) -> float:
    today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=second, microsecond=0)
    if today.timestamp() <= now:
        return today.timestamp()
    return (today - timedelta(days=1)).timestamp()


def parse_cycle(written: str) -> int:
    plain = written.strip()
    if not re.fullmatch(r"[0-9]{1,15}", plain):
        raise ValueError(tr("{value} is not a cycle's number; write one such as 15", value=repr(written)))
    return int(plain)


def parse_seen_as(written: str) -> str:
    """The folder is elsewhere, so nothing on this machine can complete its path."""
    if not os.path.isabs(written) or "\0" in written:
        raise ValueError(tr("{value} is not a whole path; write one such as /workspace", value=repr(written)))
    return os.path.normpath(written)


def parse_speed(written: str) -> float:
    speed = real(written.lower().rstrip("x×"))
    if speed is None or not _SLOWEST <= speed <= _FASTEST:
        raise ValueError(tr("{value} is not a speed; write 0.5, 2 or 10", value=repr(written)))
    return speed


def parse_rise(written: str) -> float:
    """A share of 1. The percent sign is required, since 0.1 could mean a tenth or a thousandth."""
    plain = written.strip()
    percent = real(plain.removesuffix("%"))
    has_sign = plain.endswith("%") or plain == "0"
    if not has_sign or percent is None or percent < 0:
        raise ValueError(tr("{value} is not a percentage; write 10%", value=repr(written)))
    return percent / 100
