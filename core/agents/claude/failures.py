"""How Claude Code says that it stopped a turn, and what it says of the plan's quota."""

import re
from typing import Any, NamedTuple, cast

from ...model.sessions import Ending, Quota, Turn
from ...model.trace import Trace
from ...model.values import Record, amount, moment, record, records, text

SYNTHETIC = "<synthetic>"  # the model of a message that the client wrote itself

_WINDOW_MINUTES = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}
_PLAN_LIMIT = re.compile(
    r"(?:hit|reached) your .{0,30}(?<!rate )limit"
    r"|(?:usage|hour|weekly|session) limit (?:has been )?reached(?:\|(\d+))?",
    re.IGNORECASE,
)


class Failure(NamedTuple):
    ending: Ending
    reason: str
    resets: float | None = None


def failed_call(line: Record, message: Record) -> Failure:
    # Only a synthetic message is the client speaking; any other holds the model's reply.
    blocks = records(message.get("content")) if message.get("model") == SYNTHETIC else []
    reason = text(blocks[0].get("text") if blocks else line.get("error"))
    limits = refusal_limits(line)
    if limits.get("status") == "rejected":
        return Failure(Ending.OUT_OF_QUOTA, reason, moment(limits.get("resetsAt")))
    return _by_its_words(reason)


def failed_result(result: Record) -> Failure | None:
    """`result` is the client's message only in a failure. In any other case it is the agent's answer."""
    subtype = result.get("subtype", "success")
    if subtype != "success":
        errors = result.get("errors")
        details = "; ".join(map(text, cast(list[Any], errors))) if isinstance(errors, list) else ""
        return Failure(Ending.STOPPED, f"{text(subtype)}: {details}" if details else text(subtype) or "error")
    return _by_its_words(text(result.get("result")) or "error") if result.get("is_error") is True else None


def _by_its_words(reason: str) -> Failure:
    if found := _PLAN_LIMIT.search(reason):
        return Failure(Ending.OUT_OF_QUOTA, reason, moment(found[1]))
    return Failure(Ending.STOPPED, reason)


def end_with(failure: Failure, turn: Turn, trace: Trace) -> None:
    """Where a refusal does not say when the quota resets, the reading that came just before it may."""
    resets = failure.resets
    if failure.ending is Ending.OUT_OF_QUOTA and resets is None:
        full = (each for each in trace.sessions.quota[-len(_WINDOW_MINUTES) :] if each.used >= 1)
        resets = max(
            (each.resets for each in full if each.resets and each.resets > (turn.last_line or 0)), default=None
        )
    turn.end(failure.ending, failure.reason, resets)


def retry_reason(line: Record) -> str | None:
    error = line.get("error")
    if details := record(error):
        return text(details.get("formatted") or details.get("status") or details.get("message")) or None
    return f"{text(line.get('error_status'))} {text(error)}".strip() or None


def refusal_limits(line: Record) -> Record:
    """The quota that a refused call reports, in a transcript or a stream."""
    details = record(line.get("apiErrorParams") or line.get("api_error_params"))
    return record(line.get("quotaLimits") or details.get("rate_limit_info"))


def read_quota(trace: Trace, limits: Record, time: float | None) -> None:
    windows = record(limits.get("unifiedWindows")) or {text(limits.get("rateLimitType")): limits}
    fullest: dict[int | None, Quota] = {}  # a week has a window for all models and others for one
    for kind, value in windows.items():
        window = record(value)
        used = amount(window.get("utilization"))
        if window.get("status") == "rejected":
            used = max(1.0, used or 0)
        minutes = next((length for start, length in _WINDOW_MINUTES.items() if kind.startswith(start)), None)
        if used is not None and (minutes not in fullest or used > fullest[minutes].used):
            fullest[minutes] = Quota(
                float(used), minutes, moment(window.get("resetsAt")), time, trace.next_position - 1
            )
    for reading in fullest.values():
        trace.sessions.read_quota(reading)
