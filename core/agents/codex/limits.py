"""What Codex says of the plan's quota."""

from ...model.sessions import Ending, Quota
from ...model.trace import Trace
from ...model.values import Record, amount, count, moment, record

_SECONDS_BETWEEN_EQUAL_READINGS = 60  # each call repeats the reading


def ending_of(error: str) -> Ending:
    """A lack of credit has the same error code as a plan's limit, so only the words tell them apart."""
    return Ending.OUT_OF_QUOTA if "usage limit" in error.lower() else Ending.STOPPED


class Windows:
    """The last reading of each window. The files of one trace share it."""

    def __init__(self) -> None:
        self._latest: dict[int | None, Quota] = {}
        self._has_main_limit = False

    @property
    def resets(self) -> float | None:
        """When the last of the full windows starts again."""
        return max((each.resets for each in self._latest.values() if each.used >= 1 and each.resets), default=None)

    def read(self, trace: Trace, limits: Record, time: float | None) -> None:
        is_main_limit = limits.get("limit_id") in (None, "codex")  # some models have a limit of their own
        self._has_main_limit |= is_main_limit
        for window in (record(limits.get("primary")), record(limits.get("secondary"))):
            percent = amount(window.get("used_percent")) if window else None
            if percent is None or (self._has_main_limit and not is_main_limit and percent < 100):
                continue
            resets, wait = moment(window.get("resets_at")), amount(window.get("resets_in_seconds"))
            if resets is None and time and wait is not None:
                resets = time + wait
            self._note(
                trace, Quota(percent / 100, count(window.get("window_minutes")), resets, time, trace.next_position - 1)
            )

    def _note(self, trace: Trace, reading: Quota) -> None:
        last = self._latest.get(reading.minutes)
        is_repeat = last and (last.used, last.resets) == (reading.used, reading.resets)
        if not (last and is_repeat and (reading.time or 0) - (last.time or 0) < _SECONDS_BETWEEN_EQUAL_READINGS):
            self._latest[reading.minutes] = reading
            trace.sessions.read_quota(reading)
