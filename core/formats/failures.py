"""What a client's error message says of how a turn ended, and of when a spent quota starts again."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from ..model.sessions import Ending
from ..model.values import SECONDS_IN, moment

_LONGEST_MESSAGE = 2000

_PLAN_LIMIT = re.compile(
    r"(?<!not your )usage ?limit"
    r"|(?:hit|reached) your .{0,30}(?<!rate )limit"
    r"|(?:hour|weekly|session) limit (?:has been )?reached"
    r"|out of (?:extra usage|usage credits)",
    re.IGNORECASE,
)
_PROVIDER_QUOTA = re.compile(
    r"insufficient_quota"
    r"|quota (?:\w+ ){0,2}(?:exceeded|exhausted)"
    r"|(?:exceeded|exhausted) your (?:\w+ )?(?:quota|capacity)",
    re.IGNORECASE,
)

# These are seldom needed, so `re` compiles them on first use.
_STAMP = r"limit reached\|(\d+)"
_WAIT = r"(?i)(?:again|retry|resets?) (?:in|after) ~?((?:\d{1,6}(?:\.\d+)? ?[a-z]+,? ?(?:and )?)+)"
_PART_OF_WAIT = r"([\d.]+) ?([a-z]+)"
_CLOCK_TIME = r"""(?ix)
    (?:resets?|again) \s (?:at\s|on\s)?
    (?: (?P<weekday>mon|tue|wed|thu|fri|sat|sun) [a-z]* ,?\s )?
    (?: (?P<month>[a-z]{3}) [a-z]* \s (?P<day>\d\d?) (?:st|nd|rd|th)? ,?\s (?:\d{4},?\s)? )?
    (?:at\s)?
    (?P<hour>\d\d?) (?: :(?P<minute>\d\d) )? \s? (?P<half>[ap]m)?
    \s \( (?P<zone>[\w/+-]{1,60}) \)
"""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAYS_AHEAD = 366


def is_plan_limit(message: str) -> bool:
    """Whether a subscription is spent for now. A lack of credit is not that, nor is a rate limit."""
    return bool(_PLAN_LIMIT.search(message[:_LONGEST_MESSAGE]))


def ending_of(message: str) -> Ending:
    """For a client that passes on nothing but the provider's message."""
    if is_plan_limit(message) or _PROVIDER_QUOTA.search(message[:_LONGEST_MESSAGE]):
        return Ending.OUT_OF_QUOTA
    return Ending.STOPPED


def reset_time(message: str, written: float | None) -> float | None:
    """From words such as `Try again in ~42 min` or `resets 2:30pm (Asia/Tokyo)`.

    A clock time without its zone is left unknown: the log may come from another machine.
    """
    message = message[:_LONGEST_MESSAGE]
    if stamp := re.search(_STAMP, message):
        return moment(stamp[1])
    if written is None:
        return None
    if clock_time := re.search(_CLOCK_TIME, message):
        return _next_such_time(clock_time, written)
    if wait := re.search(_WAIT, message):
        parts = re.findall(_PART_OF_WAIT, wait[1].lower())
        if all(unit in SECONDS_IN for _, unit in parts):
            return written + sum(float(size) * SECONDS_IN[unit] for size, unit in parts)
    return None


def _next_such_time(words: re.Match[str], written: float) -> float | None:
    zone = _zone_named(words["zone"])
    hour, minute = int(words["hour"]), int(words["minute"] or 0)
    if words["half"]:
        hour = hour % 12 + (12 if words["half"].lower() == "pm" else 0)
    if zone is None or hour > 23 or minute > 59:
        return None
    today = datetime.fromtimestamp(written, zone).date()
    for ahead in range(_DAYS_AHEAD):
        day = today + timedelta(days=ahead)
        resets = datetime.combine(day, time(hour, minute), zone).timestamp()
        # The words leave out the seconds, so a reset within this minute is still to come.
        if resets + 60 > written and _is_the_day(day, words):
            return resets
    return None


def _is_the_day(day: date, words: re.Match[str]) -> bool:
    if words["month"]:
        return _MONTHS[day.month - 1] == words["month"].lower() and day.day == int(words["day"])
    if words["weekday"]:
        return _WEEKDAYS[day.weekday()] == words["weekday"].lower()
    return True


def _zone_named(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError  # slow to import, and seldom needed

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
