"""What Codex says of the plan's quota."""

from ...formats.drafts import TurnDraft
from ...formats.failures import is_plan_limit, reset_time
from ...formats.recorder import Recorder
from ...model.sessions import Ending, Quota
from ...model.values import MINUTE, Record, amount, count, moment, record

_BETWEEN_EQUAL_READINGS = MINUTE  # each call repeats the reading


class PlanWindows:
    """The last reading of each window. All the files of a loop share it."""

    def __init__(self) -> None:
        self._latest: dict[int | None, Quota] = {}
        self._has_main_limit = False

    def read(self, recorder: Recorder, limits: Record, time: float | None) -> None:
        is_main_limit = limits.get("limit_id") in (None, "codex")
        self._has_main_limit |= is_main_limit
        for key in ("primary", "secondary"):
            reading = _reading_of(record(limits.get(key)), time)
            if reading is None or self._is_repeat(reading):
                continue
            # Some models have a limit of their own. Beside the main one, it matters only once it is spent.
            if is_main_limit or not self._has_main_limit or reading.used >= 1:
                self._latest[reading.minutes] = reading
                recorder.read_quota(reading.used, reading.minutes, reading.resets, time)

    def end_with_error(self, turn: TurnDraft, error: str) -> None:
        """A lack of credit has the same error code as a plan's limit, so only the words tell them apart."""
        if not is_plan_limit(error):
            turn.end(Ending.STOPPED, error)
            return
        resets = [each.resets for each in self._latest.values() if each.used >= 1 and each.resets]
        turn.end(Ending.OUT_OF_QUOTA, error, max(resets, default=None) or reset_time(error, turn.last_line))

    def _is_repeat(self, reading: Quota) -> bool:
        last = self._latest.get(reading.minutes)
        if last is None or (last.used, last.resets) != (reading.used, reading.resets):
            return False
        return abs((reading.time or 0) - (last.time or 0)) < _BETWEEN_EQUAL_READINGS


def _reading_of(window: Record, time: float | None) -> Quota | None:
    percent = amount(window.get("used_percent")) if window else None
    if percent is None:
        return None
    resets, wait = moment(window.get("resets_at")), amount(window.get("resets_in_seconds"))
    if resets is None and time and wait is not None:
        resets = time + wait
    return Quota(used=percent / 100, minutes=count(window.get("window_minutes")), resets=resets, time=time)
