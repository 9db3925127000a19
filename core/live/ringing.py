"""Which of a watched loop's alerts are news. An alert rings once, and again each time that its level rises."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from ..model.alerts import Alert, Rule
from ..model.loop import Loop, order_of
from ..model.records import Cycle, Row, Step
from ..model.sessions import Order
from ..model.values import MINUTE
from .snapshot import Snapshot

_WRITTEN_WITHIN = 5 * MINUTE  # of its own time, an agent's step is in the log


class Ringing:
    def __init__(self, began: float) -> None:
        self._began = began  # the watch
        self._levels: dict[Hashable, int] = {}  # by key, of the alerts that have rung or were there already
        self._active: dict[Hashable, Alert] = {}  # by key, at the last look
        self._first_seen: dict[Hashable, float] = {}  # of those
        self._loop = Loop()  # at the last look
        self._looked_at = began
        self._night_until: Order | None = None  # the last cycle of the latest night
        self._has_rung_for_a_guess = False
        # What is no news, since it was there at the last `hush`
        self._hushed_at = began
        self._old_rows = 0
        self._old_cycles = 0  # those of an agent that are older than the watch

    def hush(self, snapshot: Snapshot) -> None:
        """Takes all that is so in this snapshot as known."""
        self._note_active(snapshot)
        for key, alert in self._active.items():
            if self._is_ripe(key, alert, snapshot.now):
                self._levels[key] = alert.level
        self._hushed_at = snapshot.now
        self._old_rows = snapshot.rows
        self._old_cycles = self._count_old_cycles(snapshot.loop)

    def start_again(self, snapshot: Snapshot) -> None:
        """Like `hush`, where the alerts so far were of other limits, and may ring anew under these."""
        self._levels = {}
        self._active = {}
        self.hush(snapshot)

    def carry_over(self, before: Snapshot, loop: Loop) -> None:
        """To a new run. A file that was rewritten with the same trouble in it should not ring again."""
        recurring = [alert for alert in before.alerts.shown() if _recurs(alert, before.loop, loop)]
        keys = {_key_of(alert, before.loop) for alert in recurring}
        self._levels = {key: level for key, level in self._levels.items() if key in keys}
        self._active = {}
        self._old_rows = max((alert.last + 1 for alert in recurring), default=0)

    def news(self, snapshot: Snapshot) -> list[Alert]:
        """The alerts that ring now. One that is only to be logged has `is_news` off."""
        loop = snapshot.loop
        ended = {} if loop is self._loop else dict(self._lately_ended(snapshot))
        self._note_active(snapshot)
        fired: list[Alert] = []
        for key, alert in (ended | self._active).items():
            if alert.level > self._levels.get(key, -1) and self._is_ripe(key, alert, snapshot.now):
                self._levels[key] = alert.level
                if not self._came_with_old_history(alert, loop):
                    fired.append(self._once_for_guesses(alert))
        return fired

    def _is_ripe(self, key: Hashable, alert: Alert, now: float) -> bool:
        return alert.is_news and alert.is_due(now, first_seen=self._first_seen.get(key, now))

    def _lately_ended(self, snapshot: Snapshot) -> Iterator[tuple[Hashable, Alert]]:
        """An alert may begin, or get worse, and then end, all between two looks."""
        loop = snapshot.loop
        for alert in snapshot.alerts.episodes():
            if not alert.active and alert.last >= 0 and self._is_new_row(loop, alert.last):
                yield _key_of(alert, loop), alert

    def _is_new_row(self, loop: Loop, position: int) -> bool:
        row = loop.rows[position]
        if row.time and _is_an_agents(row):
            # Older rows can come into view too, as when a person's own work takes the place of a night.
            return row.time >= max(self._hushed_at, self._looked_at - _WRITTEN_WITHIN)
        return position >= self._old_rows

    def _note_active(self, snapshot: Snapshot) -> None:
        loop = snapshot.loop
        if loop.is_night and loop.cycles:
            self._note_night(loop)
        is_regrouped = bool(self._loop.rows) and loop.unit != self._loop.unit
        level_of: dict[Rule, int] = {}  # of troubles that go on, perhaps under another key
        for key, alert in self._active.items():
            if key in self._levels and (is_regrouped or alert.rule.is_one_while_active):
                level_of[alert.rule] = self._levels[key]
        self._loop = loop
        self._looked_at = snapshot.now
        self._active = {_key_of(alert, loop): alert for alert in snapshot.active_alerts}
        self._first_seen = {key: self._first_seen.get(key, snapshot.now) for key in self._active}
        for key, alert in self._active.items():
            if alert.rule in level_of:
                self._levels[key] = level_of[alert.rule]

    def _note_night(self, night: Loop) -> None:
        """Each night starts afresh, with its budget. Only a person's wait goes on from one to the next."""
        if self._night_until and order_of(night.cycles[0]) > self._night_until:
            waits = [key for key, alert in self._active.items() if alert.rule.needs_person]
            self._levels = {key: self._levels[key] for key in waits if key in self._levels}
        self._night_until = order_of(night.cycles[-1])

    def _came_with_old_history(self, alert: Alert, loop: Loop) -> bool:
        """An old session that is resumed joins the loop with all that happened in it."""
        is_old = alert.last_time is not None and alert.last_time < self._began
        return is_old and self._count_old_cycles(loop) > self._old_cycles

    def _count_old_cycles(self, loop: Loop) -> int:
        return sum(1 for cycle in loop.cycles if cycle.turn and (cycle.started or self._began) < self._began)

    def _once_for_guesses(self, alert: Alert) -> Alert:
        """A wrong guess of the context window would otherwise ring in every cycle."""
        if not alert.is_guess:
            return alert
        if self._has_rung_for_a_guess:
            return replace(alert, is_news=False)
        self._has_rung_for_a_guess = True
        return alert


def _key_of(alert: Alert, loop: Loop) -> Hashable:
    """Like its identity. But an agent's rows move, as when a new night begins or a subagent's steps are read late."""
    if alert.subject is not None or not 0 <= alert.first < len(loop.rows):
        return alert.identity
    row = loop.rows[alert.first]
    return (alert.rule, order_of(row)) if _is_an_agents(row) else alert.identity


def _is_an_agents(row: Row) -> bool:
    if isinstance(row, Step):
        return row.order is not None
    return isinstance(row, Cycle) and row.turn is not None


def _recurs(alert: Alert, before: Loop, after: Loop) -> bool:
    is_in_both = 0 <= alert.last < len(before.rows) <= len(after.rows)
    return is_in_both and after.rows[alert.last] == before.rows[alert.last]
