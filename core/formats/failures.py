"""What a provider's error message says of how a turn ended, for clients that pass on nothing but the message."""

import re

from ..model.sessions import Ending

_OUT_OF_QUOTA = re.compile(
    r"usage ?limit|insufficient_quota|quota (?:\w+ ){0,2}(?:exceeded|exhausted)"
    r"|(?:exceeded|exhausted) your (?:\w+ )?(?:quota|capacity)",
    re.IGNORECASE,
)
_WAIT = re.compile(r"(?:again|retry|resets?) (?:in|after) ~?((?:\d{1,6}(?:\.\d+)? ?[a-z]+,? ?)+)", re.IGNORECASE)
_PART = re.compile(r"([\d.]+) ?(ms|[dhms])")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LONGEST_MESSAGE = 2000


def ending_of(message: str) -> Ending:
    return Ending.OUT_OF_QUOTA if _OUT_OF_QUOTA.search(message[:_LONGEST_MESSAGE]) else Ending.STOPPED


def reset_time(message: str, written: float | None) -> float | None:
    """From words such as `Try again in ~42 min` or `will reset after 3h2m1s`."""
    wait = _WAIT.search(message[:_LONGEST_MESSAGE])
    parts = _PART.findall(wait[1].lower()) if wait else []
    return written + sum(float(size) * _SECONDS[unit] for size, unit in parts) if written and parts else None
