"""What the values of options may be. Each parser raises `ValueError` with a sentence for the user."""

import re
import time
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from ...core.model.settings import parse_count, parse_duration
from ...core.model.values import real
from ...core.text.i18n import tr

_NUMBER = r"(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,12}(?:[.,]\d+)?|\.\d+)"
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"


class Limit(NamedTuple):
    """One of the two is set."""

    tokens: int | None = None
    usd: float | None = None


def parse_limit(written: str) -> Limit:
    plain = written.strip().lower()
    try:
        if "$" not in plain and "usd" not in plain:
            return Limit(tokens=parse_count(written))
    except ValueError:
        pass
    found = re.fullmatch(rf"\$? ?{_NUMBER} ?usd|\$ ?{_NUMBER}|{_NUMBER} ?\$", plain)
    if not found:
        raise ValueError(tr("{value} is not a count or dollars; write 50000, 50k, 1.5M or 40usd", value=repr(written)))
    number = next(filter(None, found.groups()))
    return Limit(usd=float(number.replace(",", "" if re.fullmatch(_GROUPED, number) else ".")))


def parse_since(written: str, now: float | None = None) -> float | Literal["last", "all"]:
    """Seconds since 1970. A time with no zone is local, and a time of day is the latest one that has passed."""
    plain, now = written.strip().lower(), time.time() if now is None else now
    if plain in ("last", "all"):
        return plain
    try:
        if plain.endswith(("s", "m", "min", "h", "d")):
            return max(0, now - parse_duration(plain))
        if clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", plain):
            hour, minute, second = map(int, clock.groups("0"))
            today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=second, microsecond=0)
            return (today if today.timestamp() <= now else today - timedelta(days=1)).timestamp()
        return max(0, datetime.fromisoformat(plain.upper()).timestamp())
    except (ValueError, OverflowError, OSError):
        raise ValueError(
            tr("{value} is not a start; write 8h, 22:00, 2027-01-01, last or all", value=repr(written))
        ) from None


def parse_speed(written: str) -> float:
    speed = real(written.lower().rstrip("x×"))
    if speed is None or not 0.01 <= speed <= 10_000:
        raise ValueError(tr("{value} is not a speed; write 0.5, 2 or 10", value=repr(written)))
    return speed


def parse_rise(written: str) -> float:
    """A share of 1. The sign is required, since 0.1 could mean a tenth or a thousandth."""
    plain = written.strip()
    percent = real(plain.removesuffix("%")) if plain.endswith("%") or plain == "0" else None
    if percent is None or percent < 0:
        raise ValueError(tr("{value} is not a percentage; write 10%", value=repr(written)))
    return percent / 100
