"""A loop's alerts, as the screen, a report and the bell ask for them."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ..model.alerts import Alert, Rule, Watch
from ..model.loop import Loop, once_per_loop
from ..model.settings import Settings
from .pace import latest_time
from .rules import RULES, STOPPED


class Alerts:
    """All that the rules say of one loop at one moment. Each rule runs when it is first needed."""

    def __init__(self, loop: Loop, settings: Settings, now: float, watched: Sequence[Alert] = ()) -> None:
        """`watched` are the alerts that only a live watch knows of, oldest first."""
        self._loop = loop
        self._settings = settings
        self._watched = watched
        # In a replay, the present is when the last row was written.
        self._now = now if loop.is_whole else latest_time(loop.rows) or 0

    def of_rule(self, rule: Rule) -> list[Alert]:
        """Oldest first."""
        if rule.goes_by_the_clock:
            return rule.find(self._loop, self._settings, self._now)
        known = _known_alerts(self._loop)
        key = rule, self._settings
        if key not in known:
            known[key] = rule.find(self._loop, self._settings, self._now)
        return known[key]

    def active(self) -> list[Alert]:
        """Worst first."""
        return _worst_first([alert for alert in chain(self._of_rows(), self._watched) if alert.active])

    def worst(self) -> Alert | None:
        """The alert that gives the loop its colour, which only an active one can."""
        return next(iter(self.active()), None)

    def shown(self) -> list[Alert]:
        """Of each rule, those that are active or else the latest; worst first."""
        shown: list[Alert] = []
        for rule in RULES:
            found = self.of_rule(rule) or [alert for alert in self._watched if alert.rule is rule]
            shown += [alert for alert in found if alert.active] or found[-1:]
        return _worst_first(shown)

    def reported(self) -> Iterator[Alert]:
        """Those that a report lists: by kind, then by row."""
        for rule in RULES:
            yield from rule.reported(self._loop, self.of_rule(rule))

    @property
    def has_reported(self) -> bool:
        return next(self.reported(), None) is not None

    def episodes(self) -> list[Alert]:
        """Those about rows, in the order that they fired."""
        return sorted(self._of_rows(), key=lambda alert: alert.fired_at)

    def history(self) -> list[Alert]:
        """Every alert, newest first."""
        by_rule = (alert for rule in RULES for alert in reversed(self.of_rule(rule)))
        return sorted(chain(reversed(self._watched), by_rule), key=lambda alert: alert.first, reverse=True)

    def earlier(self, alert: Alert) -> int:
        """How many episodes of its rule began before this one, and are over."""
        return sum(each.first < alert.first and not each.active for each in self.of_rule(alert.rule))

    # Going through the rows at which alerts fired

    def first_from(self, position: int) -> int | None:
        position = max(0, position)
        return min((alert.fired_at for alert in self._of_rows() if alert.fired_at >= position), default=None)

    def next_after(self, position: int) -> int | None:
        return self.first_from(position + 1)

    def previous_before(self, position: int) -> int | None:
        return max((alert.fired_at for alert in self._of_rows() if 0 <= alert.fired_at < position), default=None)

    def _of_rows(self) -> Iterator[Alert]:
        return chain.from_iterable(map(self.of_rule, RULES))


def watched_alerts(loop: Loop, settings: Settings, watch: Watch, ongoing: Sequence[Alert] = ()) -> list[Alert]:
    """The active alerts that take a live watch to know. `ongoing` are those of the last look."""
    ongoing_by_rule = {alert.rule: alert for alert in ongoing}
    found = [alert for rule in RULES if (alert := rule.watch(loop, settings, watch, ongoing_by_rule.get(rule)))]
    if any(alert.rule is STOPPED for alert in found):
        active = Alerts(loop, settings, watch.now, watched=found).active()
        if any(alert.rule.explains_a_stop(alert) for alert in active):
            return [alert for alert in found if alert.rule is not STOPPED]
    return found


@once_per_loop
def _known_alerts(loop: Loop) -> dict[tuple[Rule, Settings], list[Alert]]:
    return {}


def _worst_first(alerts: list[Alert]) -> list[Alert]:
    return sorted(alerts, key=lambda alert: alert.urgency, reverse=True)
