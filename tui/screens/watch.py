"""A trace, live."""

import time
from collections.abc import Callable, Sequence

from ...core.analysis.summary import Summary
from ...core.live.snapshot import Snapshot
from ...core.model.settings import Settings
from ...core.text import phrases
from ...core.text.i18n import later, tr
from ...widgets.ages import Ages
from ...widgets.drawing.lines import Line, width_of
from ...widgets.footer import Key
from ...widgets.status import live_status, resets
from . import keys
from .trace import TraceScreen

_FRESH_FOR = 3600  # seconds


def rows_to_watch(snapshot: Snapshot) -> Summary:
    """One cycle makes no table and no curve, so its steps stand in until there is a second."""
    steps = snapshot.steps
    return steps if steps is not None and steps.rows and snapshot.rows <= 1 else snapshot.summary


class WatchScreen(TraceScreen):
    KEYS = (*keys.MOVING, keys.PAUSE, *keys.READING, keys.MUTE, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self._latest = snapshot  # which is not the one shown while paused
        self._asked_for: Settings | None = None  # until a snapshot has them
        self._paused = False

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        latest = next((each for each in snapshots if each.identity == self._latest.identity), self._latest)
        shown, before, self._latest = self.snapshot, self._latest, latest
        if latest.summary.settings == self._asked_for:
            self._asked_for = None
        if latest is before:
            return
        if self._paused and latest.summary.settings == shown.summary.settings:
            self.redraw_title()
        elif latest.progress and shown.progress and latest.trace.identity == shown.trace.identity:
            self.snapshot = latest  # rows that fly past cannot be read, and drawing them slows the loading
            self.redraw_title()
        else:
            self.show_snapshot(latest)

    def tick(self) -> None:
        """Mostly only the age has changed. But a quota may have been reset, or a time need its day."""
        now, then = time.time(), self.snapshot.now or 0
        is_stale = now - then > _FRESH_FOR or any(then < moment <= now for moment in resets(self.snapshot))
        if is_stale and not self._paused:
            self.show_snapshot(self._latest._replace(now=now))
        else:
            self.redraw_title()

    def usual_rows(self) -> Summary:
        return rows_to_watch(self.snapshot)

    def status(self, room: int) -> Line:
        shown, latest = self.snapshot, self._latest
        if self._paused:
            arrived = latest.rows - shown.rows if latest.trace.identity == shown.trace.identity else latest.rows
            said = tr("{count} new", count=phrases.tally(max(0, arrived)))
            return [(tr("paused"), "warn bold"), (phrases.DOT + said, "muted")]
        ages, muted = Ages(time.time()), [(tr("muted") + phrases.DOT, "muted")] if self.looptop.appearance.quiet else []
        status = live_status(shown, ages, room - width_of(muted))
        self.looptop.tick_in(ages.next_change)
        return [*muted, *status]

    def offered_keys(self) -> list[Key]:
        back = [keys.BACK.saying(later("loops"))] if len(self.looptop.screen_stack) > 1 else []
        if self._paused:
            return [*back, keys.PAUSE.saying(later("resume")), *self.reading_keys()]
        return [*back, *self.reading_keys(), keys.PAUSE]

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        self._asked_for = change(self._asked_for or self._latest.summary.settings)
        self.looptop.change_settings(self._latest, self._asked_for)

    def action_pause(self) -> None:
        self._paused = not self._paused
        self.show_snapshot(self._latest)
