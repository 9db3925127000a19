"""Rules that fire on some number of rows in a row."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...model.fields import RUNNING
from ..alerts import Alert
from ..annotations import Annotations
from ..streaks import PASSED_OVER, Streaks
from .base import Rule

if TYPE_CHECKING:
    from ..summary import Summary

IS_CLOSED = bytes(status != RUNNING for status in range(256))


class StreakRule(Rule):
    """It gives `needed` and `write` in place of `find`."""

    def needed(self, annotations: Annotations) -> int:
        """How many hits in a row make an alert; 0 turns the rule off."""
        raise NotImplementedError

    def write(self, streaks: Streaks, annotations: Annotations, start: int, stop: int) -> None:
        """Tells `streaks` which of these rows are hits."""
        raise NotImplementedError

    def applies(self, summary: "Summary") -> bool:
        return True

    def stands(self, summary: "Summary", alert: Alert) -> bool:
        return True

    def measured(self, annotations: Annotations, alert: Alert, start: int) -> Alert:
        """The alert with its `used` and `limit`, of which it lacks what the rows from `start` on add."""
        return alert

    def mark(self, annotations: Annotations, start: int, stop: int) -> None:
        if self not in annotations.streaks and (needed := self.needed(annotations)):
            annotations.streaks[self] = Streaks(needed)
        if streaks := annotations.streaks.get(self):
            self.write(streaks, annotations, start, stop)

    def episodes(self, summary: "Summary", fired_from: int) -> Iterator[Alert]:
        if streaks := self._streaks(summary):
            fired = max(0, fired_from) - 1
            while (fired := streaks.fires.find(1, fired + 1, summary.rows)) >= 0:
                if self.stands(summary, alert := self._fired_at(summary, fired)):
                    yield alert

    def backwards(self, summary: "Summary", started_before: int) -> Iterator[Alert]:
        if (streaks := self._streaks(summary)) and started_before > 0:
            fired = streaks.end(min(started_before, summary.rows) - 1, summary.rows)
            while (fired := streaks.fires.rfind(1, 0, fired)) >= 0:
                if self.stands(summary, alert := self._fired_at(summary, fired)):
                    yield alert

    def find(self, summary: "Summary") -> Sequence[Alert]:
        """Only the latest: the others are looked up when they are asked for."""
        latest = self._latest(summary) if self._streaks(summary) else None
        return [latest] if latest and self.stands(summary, latest) else []

    def earlier(self, summary: "Summary", alert: Alert) -> int:
        return summary.annotations.streaks[self].fires.count(1, 0, alert.fired_at)

    def _streaks(self, summary: "Summary") -> Streaks | None:
        streaks = summary.annotations.streaks.get(self)
        return streaks if streaks and summary.rows and self.applies(summary) else None

    def _fired_at(self, summary: "Summary", fired: int) -> Alert:
        for latest in summary.found(self):
            if latest.fired_at == fired:
                return latest
        return self._episode(summary.annotations, fired, summary.rows)

    def _latest(self, summary: "Summary") -> Alert | None:
        annotations = summary.annotations
        fires = annotations.streaks[self].fires

        def extended(latest: Alert | None, start: int, stop: int) -> Alert | None:
            if (fired := fires.rfind(1, start, stop)) >= 0:
                return self._episode(annotations, fired, stop)
            return self._episode(annotations, latest.fired_at, stop, latest) if latest and latest.active else latest

        return annotations.checkpoints.fold(self, summary.rows, None, extended)

    def _episode(self, annotations: Annotations, fired: int, rows: int, so_far: Alert | None = None) -> Alert:
        """As it stands after `rows` rows. `so_far` saves going over its earlier rows again."""
        streaks, time = annotations.streaks[self], annotations.trace.time
        first = so_far.first if so_far else streaks.first_of(fired)
        start, count, used = (so_far.last, so_far.rows - 1, so_far.used) if so_far else (first, 0, 0)
        end = streaks.end(start, rows)
        last = streaks.last_hit(start, end)
        count += last + 1 - start - streaks.marks.count(PASSED_OVER, start, last)
        alert = Alert(self, first, last, fired, end == rows, count, used, time=time[first], last_time=time[last])
        return self.measured(annotations, alert, start)
