"""A loop, live."""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec.structs import replace
from textual.geometry import Region

from ...core.findings.pace import latest_time
from ...core.live.snapshot import Snapshot
from ...core.model.settings import Settings
from ...core.text import figures
from ...core.text.i18n import later, tr
from ...core.text.spans import DOT, Line, Span, width_of
from ...widgets.footer import Key
from ...widgets.pane import Pane
from ...widgets.status import Ages, activity, live_status, resets
from . import keys
from .browsing import is_another_story
from .page import Placed
from .trace import TraceScreen

_FRESH_FOR = figures.HOUR
_HISTORY_IN_FOOTER = 3  # its place among the keys


class Host(Protocol):
    """Whatever shows a watch and has something to add, as a demo does."""

    def status(self, snapshot: Snapshot, room: int) -> Line:
        """In place of the loop's state, at the right of the title."""
        ...

    def banner(self, snapshot: Snapshot, width: int) -> list[Line]:
        """Lines above the footer."""
        ...


class WatchScreen(TraceScreen):
    KEYS = (*keys.MOVING, keys.PAUSE, *keys.READING, keys.HISTORY, keys.MUTE, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, snapshot: Snapshot, host: Host | None = None, opens_history: bool = False) -> None:
        self.banner = Pane()
        super().__init__(snapshot, self.banner, lets_steps_stand_in=True)
        self.back_to = later("loops")
        self._host = host
        self._latest = snapshot  # which is not the one shown while paused
        self._asked_for: Settings | None = None  # until a snapshot has them
        self._is_paused = False
        self._opens_history = opens_history  # as soon as the loop has been read

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        before, shown = self._latest, self.snapshot
        latest = self._latest = self._own_among(snapshots)
        if latest.settings == self._asked_for:
            self._asked_for = None
        if self._opens_history and not self.looptop.is_loading and latest.settings.list_prices:
            self._opens_history = False
            self.press("history")
        if latest is before:
            return
        if self._is_paused and latest.settings == shown.settings:
            self.redraw_title()
        elif latest.progress and shown.progress and not is_another_story(shown, latest):
            # Rows that fly past cannot be read, and drawing them slows the loading.
            self.browser.show(latest)
            self.redraw_title()
        else:
            self.show_snapshot(latest)

    def _own_among(self, snapshots: Sequence[Snapshot]) -> Snapshot:
        """A watch of one loop follows the monitor when that moves on to another."""
        monitor = self.looptop.monitor
        if monitor and not monitor.is_overview and len(snapshots) == 1:
            return snapshots[0]
        return next((each for each in snapshots if each.identity is self._latest.identity), self._latest)

    def tick(self) -> None:
        """Mostly only the age has changed. But a quota may have been reset, or a time need its day."""
        then, now = self.snapshot.now, time.time()
        present = replace(self._latest, now=now)
        was_reset = any(then < moment <= now for moment in resets(self.snapshot))
        is_stale = was_reset or now - then > _FRESH_FOR or activity(present) != activity(self.snapshot)
        if is_stale and not self._is_paused:
            self.show_snapshot(present)
        else:
            self.redraw_title()

    def status(self, room: int) -> Line:
        shown, latest = self.snapshot, self._latest
        if self._is_paused:
            arrived = latest.rows if is_another_story(shown, latest) else max(0, latest.rows - shown.rows)
            said = tr("{count} new", count=figures.tally(arrived))
            return [Span(tr("paused"), "accent bold"), Span(DOT + said, "muted")]
        if self._host:
            return self._host.status(shown, room)
        muted = [Span(tr("muted") + DOT, "muted")] if self.looptop.appearance.quiet else []
        ages = Ages(time.time())
        status = live_status(shown, ages, room - width_of(muted))
        self.looptop.tick_in(ages.next_change)
        return [*muted, *status]

    def offered_keys(self) -> list[Key]:
        offered = self.reading_keys()
        if self.snapshot.agent or latest_time(self.snapshot.loop.rows[-1:]):
            offered.insert(_HISTORY_IN_FOOTER, keys.HISTORY)
        if self._is_paused:
            return [keys.PAUSE.saying(later("resume")), *offered]
        return [*offered, keys.PAUSE] if self.snapshot.rows else offered

    def draw_above_footer(self, region: Region) -> list[Placed]:
        lines = self._host.banner(self.snapshot, region.width) if self._host and not self.open_sheet else []
        self.banner.show(lines)
        return [(self.banner, Region(0, region.bottom - len(lines), region.width, len(lines)))]

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        self._asked_for = change(self._asked_for or self._latest.settings)
        self.looptop.change_settings(self._latest, self._asked_for)

    def action_pause(self) -> None:
        self._is_paused = not self._is_paused
        self.show_snapshot(self._latest)

    async def action_history(self) -> None:
        from .history import HistoryScreen

        note = self._host.status(self._latest, room=self.size.width // 2) if self._host else None
        await self.looptop.push_screen(HistoryScreen(self._latest, note))
