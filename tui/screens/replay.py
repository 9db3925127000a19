"""A finished trace, played back."""

from asyncio import TimerHandle
from collections.abc import Callable
from copy import copy
from functools import partial

from textual.geometry import Region

from ...core.live.replay import Replay
from ...core.live.snapshot import Snapshot
from ...core.model.settings import Settings
from ...core.text import figures
from ...core.text.i18n import later, tr
from ...core.text.spans import DOT, Line, Span
from ...widgets.background import Background, call_in
from ...widgets.footer import Key
from ...widgets.gauges import gauges_of
from ...widgets.timeline import Timeline
from . import keys
from .page import Placed
from .trace import TraceScreen

_SHORTEST_FRAME = 0.05  # seconds
_MOST_AT_ONCE = 3_000  # rows


class ReplayScreen(TraceScreen):
    KEYS = (keys.PLAY, keys.STEP, keys.SPEED, *keys.MOVING, *keys.READING, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, replay: Replay) -> None:
        self.timeline = Timeline()
        super().__init__(replay.snapshot(), self.timeline)
        self._replay = replay
        self._next_frame: TimerHandle | None = None
        self._moments = Background[Snapshot](self, self._show_the_moment)
        self._wanted: tuple[Snapshot, int] | None = None  # the whole, and how many rows of it

    def on_mount(self) -> None:
        self._go_to(self._replay.shown)

    def status(self, room: int) -> Line:
        replay = self._replay
        speed = figures.localized(f"{replay.speed:g}×")
        state = f"▶ {speed}" if replay.playing else f"{tr('paused')} {speed}"
        return [Span(state, "accent bold"), Span(f"{DOT}{replay.shown}/{replay.length}", "muted")]

    def offered_keys(self) -> list[Key]:
        play = keys.PLAY.saying(later("pause")) if self._replay.playing else keys.PLAY
        return [play, keys.STEP, keys.SPEED, keys.NEXT_ALERT, *self.reading_keys()]

    def draw_above_footer(self, region: Region) -> list[Placed]:
        self.timeline.draw(self._replay.whole, self._replay.shown, region.width)
        return [(self.timeline, Region(0, region.bottom - 1, region.width, 1))]

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        self._replay.set_settings(change(self.snapshot.settings))
        self._go_to(self._replay.shown)

    def _go_to(self, shown: int) -> None:
        replay = self._replay
        replay.seek(shown)
        if self._next_frame:
            self._next_frame.cancel()
        self._show_the_moment()
        if replay.playing:
            following, wait = replay.next_frame(_SHORTEST_FRAME)
            self._next_frame = call_in(wait, self, partial(self._play_on, shown=replay.shown, following=following))

    def _show_the_moment(self) -> None:
        """In a long trace the timeline moves at once, and the rest follows when it has been worked out."""
        replay = self._replay
        if len(replay.whole.loop.cycles) + len(replay.whole.loop.steps) <= _MOST_AT_ONCE:
            self.show_snapshot(replay.snapshot())
            return
        if self._wanted != (replay.whole, replay.shown):
            self._wanted = replay.whole, replay.shown
        ready = self._moments.latest(self._wanted, partial(_worked_out, copy(replay)))
        self.show_snapshot(ready or self.snapshot)

    def _play_on(self, shown: int, following: int) -> None:
        """Unless a key came while this frame was in the queue."""
        if self._replay.playing and self._replay.shown == shown:
            self._go_to(following)

    def _stop_at(self, shown: int) -> None:
        self._replay.playing = False
        self.browser.view.select(None)
        self.dismissed.clear()
        self._go_to(shown)

    def action_play(self) -> None:
        """At the end, it starts again."""
        replay = self._replay
        replay.playing = not replay.playing
        self._go_to(1 if replay.shown == replay.length else replay.shown)

    def action_step(self, rows: int) -> None:
        self._stop_at(self._replay.shown + rows)

    def action_speed(self, faster: bool) -> None:
        self._replay.change_speed(faster)
        self._go_to(self._replay.shown)

    def action_jump(self, direction: int) -> None:
        if self.open_sheet:
            super().action_jump(direction)
        else:
            self._stop_at(self._replay.length if direction > 0 else 1)

    def action_alert(self, direction: int) -> None:
        alerts = self._replay.whole.alerts
        find = alerts.next_after if direction > 0 else alerts.previous_before
        position = find(self._replay.shown - 1)
        if position is not None:
            self._stop_at(position + 1)

    def on_timeline_clicked(self, event: Timeline.Clicked) -> None:
        self._stop_at(event.shown)


def _worked_out(replay: Replay) -> Snapshot:
    """A loop remembers its findings, so asking for the slow ones here spares the screen's thread."""
    snapshot = replay.snapshot()
    gauges_of(snapshot, snapshot.loop)
    for alert in snapshot.alerts.shown():
        snapshot.alerts.earlier(alert)
    return snapshot
