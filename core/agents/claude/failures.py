"""How Claude Code says that it stopped a turn, and what it says of the plan's quota."""

from typing import Any, NamedTuple, cast

from ...formats.drafts import TurnDraft
from ...formats.failures import is_plan_limit, reset_time
from ...formats.recorder import Recorder
from ...model.sessions import Ending
from ...model.values import Record, amount, moment, record, records, text

SYNTHETIC = "<synthetic>"  # the model of a message that the client wrote itself

_WINDOW_MINUTES = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}


class Stop(NamedTuple):
    """Why the client ended a turn before the agent had finished."""

    reason: str
    ending: Ending = Ending.STOPPED
    resets: float | None = None

    def end(self, turn: TurnDraft, recorder: Recorder) -> None:
        resets = self.resets
        if self.ending is Ending.OUT_OF_QUOTA and resets is None:
            resets = _reset_of_full_window(recorder, turn.last_line) or reset_time(self.reason, turn.last_line)
        turn.end(self.ending, self.reason, resets)


def is_failed_call(line: Record) -> bool:
    return bool(line.get("isApiErrorMessage") or line.get("error") or line.get("is_api_error_message"))


def stop_of_call(line: Record, message: Record) -> Stop:
    # Only a synthetic message is the client speaking. Any other holds the model's reply, which is never shown.
    blocks = records(message.get("content"))
    is_from_client = blocks and message.get("model") == SYNTHETIC
    reason = text(blocks[0].get("text") if is_from_client else line.get("error"))
    limits = limits_of_refusal(line)
    if limits.get("status") == "rejected":
        return Stop(reason, Ending.OUT_OF_QUOTA, moment(limits.get("resetsAt")))
    return _stop_by_its_words(reason)


def stop_of_result(result: Record) -> Stop | None:
    subtype = result.get("subtype", "success")
    if subtype != "success":
        errors = result.get("errors")
        if isinstance(errors, list) and (details := "; ".join(map(text, cast(list[Any], errors)))):
            return Stop(f"{text(subtype)}: {details}")
        return Stop(text(subtype) or "error")
    if result.get("is_error") is True:
        # Only in a failure is `result` the client's message. In any other case it is the agent's answer.
        return _stop_by_its_words(text(result.get("result")) or "error")
    return None


def _stop_by_its_words(reason: str) -> Stop:
    return Stop(reason, Ending.OUT_OF_QUOTA if is_plan_limit(reason) else Ending.STOPPED)


def retry_reason(line: Record) -> str | None:
    error = line.get("error")
    if details := record(error):
        return text(details.get("formatted") or details.get("status") or details.get("message")) or None
    return f"{text(line.get('error_status'))} {text(error)}".strip() or None


def limits_of_refusal(line: Record) -> Record:
    """The quota that a refused call reports, in a transcript or a stream."""
    details = record(line.get("apiErrorParams") or line.get("api_error_params"))
    return record(line.get("quotaLimits") or details.get("rate_limit_info"))


def read_quota(recorder: Recorder, limits: Record, time: float | None) -> None:
    windows = record(limits.get("unifiedWindows")) or {text(limits.get("rateLimitType")): limits}
    # A week has one window for all models and others for a single one. The fullest is the one that matters.
    fullest: dict[int | None, tuple[float, float | None]] = {}
    for kind, written in windows.items():
        window = record(written)
        used = amount(window.get("utilization"))
        if window.get("status") == "rejected":
            used = max(1.0, used or 0)
        if used is None:
            continue
        minutes = next((length for start, length in _WINDOW_MINUTES.items() if kind.startswith(start)), None)
        if minutes not in fullest or used > fullest[minutes][0]:
            fullest[minutes] = float(used), moment(window.get("resetsAt"))
    for minutes, (used, resets) in fullest.items():
        recorder.read_quota(used, minutes, resets, time)


def _reset_of_full_window(recorder: Recorder, now: float | None) -> float | None:
    """Where a refusal does not say when the quota resets, the readings that came just before it may."""
    latest = recorder.quota[-len(_WINDOW_MINUTES) :]
    resets = [reading.resets for reading in latest if reading.used >= 1 and reading.resets]
    return max((time for time in resets if time > (now or 0)), default=None)
