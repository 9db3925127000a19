"""Which of a watched loop's alerts are news."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from ..analysis.alerts import Alert
from ..analysis.rules import RULES
from ..analysis.summary import Summary

_MOST_REMEMBERED = 10_000


class Ringing:
    """An alert rings once, and again each time that its level rises."""

    def __init__(self) -> None:
        self._levels: dict[Hashable, int] = {}  # by identity, of the alerts that have rung or were there already
        self._old_rows = 0  # an alert that is over, and lies within these, is no news
        self._active: list[Alert] = []
        self._first_seen: dict[Hashable, float] = {}  # of active alerts that must last before they ring

    @property
    def is_timing(self) -> bool:
        """Whether an alert may become news with no change but the time."""
        return not self._first_seen.keys() <= self._levels.keys()

    def hush(self, summary: Summary, live: Sequence[Alert], now: float) -> None:
        """Takes all that is so at this moment as known."""
        self._note_active(summary.active_alerts(now), now)
        self._old_rows = summary.rows
        known = (alert for alert in (*self._active, *live) if self._is_due(summary, alert, now))
        self._levels = {alert.identity: alert.level for alert in known}

    def carry_over(self, before: Summary, summary: Summary, now: float) -> None:
        """To another trace. A file that was rewritten with the same trouble in it should not ring again."""
        if before.rows and before.of_steps.trace.identity is summary.of_steps.trace.identity:
            # The same steps, grouped another way.
            self._old_rows = summary.rows_ended_by(before.of_steps.rows)
            return
        recurring = [alert for alert in before.alerts(now) if _recurs(alert, before, summary)]
        self._levels = {alert.identity: alert.level for alert in recurring if alert.identity in self._levels}
        self._old_rows, self._active = max((alert.last + 1 for alert in recurring), default=0), []

    def news(
        self, summary: Summary, changed: int, live: Sequence[Alert], now: float, is_new: Callable[[Alert], bool]
    ) -> list[Alert]:
        """`changed` is the first row that is new or revised. `is_new` is False for what predates the watch."""
        ended, fired = list(self._ended(summary, changed, now)), list[Alert]()
        self._note_active(summary.active_alerts(now), now)
        for alert in (*ended, *self._active, *live):
            if alert.level > self._levels.get(alert.identity, -1) and self._is_due(summary, alert, now):
                self._levels[alert.identity] = alert.level
                if is_new(alert):
                    fired.append(alert)
        if len(self._levels) > _MOST_REMEMBERED:
            self.hush(summary, live, now)
        return fired

    def _ended(self, summary: Summary, changed: int, now: float) -> Iterator[Alert]:
        """Those that may have begun, or got worse, and then ended, all since the last look."""
        for rule in RULES if changed < summary.rows else ():
            fired_from = min([changed, *(alert.fired_at for alert in self._active if alert.rule is rule)])
            for alert in rule.episodes(summary, fired_from):
                if not alert.active and alert.last >= max(changed, self._old_rows):
                    yield alert.as_of(now)

    def _note_active(self, active: list[Alert], now: float) -> None:
        for before in self._active:
            if before.rule.is_one_while_active and (level := self._levels.get(before.identity)) is not None:
                self._levels |= {each.identity: level for each in active if each.rule is before.rule}
        self._active, seen = active, self._first_seen
        self._first_seen = {each.identity: seen.get(each.identity, now) for each in active if each.rule.rings_after}

    def _is_due(self, summary: Summary, alert: Alert, now: float) -> bool:
        rule, since = alert.rule, min(alert.time or now, self._first_seen.get(alert.identity, now))
        return now - since >= rule.rings_after and rule.rings(summary, alert)


def _recurs(alert: Alert, before: Summary, summary: Summary) -> bool:
    is_in_both = 0 <= alert.last < before.rows <= summary.rows
    return is_in_both and summary.trace.row(alert.last) == before.trace.row(alert.last)
