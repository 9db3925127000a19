"""A finished trace, played back."""

from asyncio import TimerHandle
from collections.abc import Callable
from functools import partial

from textual.geometry import Region

from ...core.analysis import navigation
from ...core.live.replay import Replay
from ...core.model.settings import Settings
from ...core.text import phrases
from ...core.text.i18n import later, tr
from ...widgets.drawing.lines import Line
from ...widgets.footer import Key
from ...widgets.timeline import Timeline
from . import keys
from .background import call_in
from .page import Placed
from .trace import TraceScreen

_SHORTEST_FRAME = 0.05


class ReplayScreen(TraceScreen):
    KEYS = (keys.PLAY, keys.STEP, keys.SPEED, *keys.MOVING, *keys.READING, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay.snapshot())
        self.timeline = Timeline()
        self._replay = replay
        self._next_frame: TimerHandle | None = None

    def on_mount(self) -> None:
        self._go(self._replay.shown)

    def status(self, room: int) -> Line:
        replay = self._replay
        state = (f"▶ {replay.speed:g}×", "good") if replay.playing else (f"{tr('paused')} {replay.speed:g}×", "warn")
        return [state, (f"{phrases.DOT}{replay.shown}/{replay.length}", "muted")]

    def offered_keys(self) -> list[Key]:
        play = keys.PLAY.saying(later("pause")) if self._replay.playing else keys.PLAY
        return [play, keys.STEP, keys.SPEED, keys.NEXT_ALERT, *self.reading_keys()]

    def draw_above_footer(self, width: int, y: int) -> list[Placed]:
        self.timeline.draw(self._replay.whole, self._replay.shown, width)
        return [(self.timeline, Region(0, y, width, 1))]

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        self._replay.set_settings(change(self.snapshot.summary.settings))
        self._go(self._replay.shown)

    def _go(self, shown: int) -> None:
        replay = self._replay
        replay.seek(shown)
        if self._next_frame:
            self._next_frame.cancel()
        if replay.playing:
            following, wait = replay.next_frame(_SHORTEST_FRAME)
            self._next_frame = call_in(wait, self, partial(self._play_on, shown=replay.shown, following=following))
        self.show_snapshot(replay.snapshot())

    def _play_on(self, shown: int, following: int) -> None:
        """Unless a key came while this frame was in the queue."""
        if self._replay.playing and self._replay.shown == shown:
            self._go(following)

    def _stop_at(self, shown: int) -> None:
        self._replay.playing, self.view.cursor = False, None
        self.dismissed.clear()
        self._go(shown)

    def action_play(self) -> None:
        replay = self._replay
        replay.playing = not replay.playing
        self._go(1 if replay.shown == replay.length else replay.shown)

    def action_step(self, rows: int) -> None:
        self._stop_at(self._replay.shown + rows)

    def action_speed(self, faster: bool) -> None:
        self._replay.change_speed(faster)
        self._go(self._replay.shown)

    def action_jump(self, direction: int) -> None:
        if self.open_sheet:
            super().action_jump(direction)
        else:
            self._stop_at(direction * self._replay.length)

    def action_alert(self, direction: int) -> None:
        find = navigation.next_alert if direction > 0 else navigation.previous_alert
        if (position := find(self._replay.whole, self._replay.shown - 1)) is not None:
            self._stop_at(position + 1)

    def on_timeline_clicked(self, event: Timeline.Clicked) -> None:
        self._stop_at(event.shown)
