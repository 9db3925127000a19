"""A trace, live."""

import time

from ...core.live.loop import Loop
from ...core.live.monitor import Monitor
from ...core.model.settings import Settings
from ...core.sources.base import State
from ...core.wording import figures, phrases
from ...core.wording.i18n import later, tr
from ...widgets.drawing.lines import Line, figured, fitted
from ...widgets.footer import Key
from ...widgets.headline import live_status
from .page import EVERYWHERE, MOVING, keys
from .trace import READING, TraceScreen

MUTE = keys("m", "app.mute", "m", later("bell and notifications on or off"))


class WatchScreen(TraceScreen):
    BINDINGS = [
        *MOVING,
        keys("space", "pause", "Space", later("pause the screen; the loop goes on")),
        *READING,
        MUTE,
        *EVERYWHERE,
    ]

    def __init__(self, monitor: Monitor, loop: Loop) -> None:
        super().__init__(loop.snapshot)
        self._monitor, self._watched = monitor, loop
        self._paused = False

    def catch_up(self) -> None:
        latest = self._watched.snapshot
        if self._paused and latest.summary.settings == self.snapshot.summary.settings:
            self.tick()
        elif latest.progress and self.snapshot.progress and latest.trace.identity is self.snapshot.trace.identity:
            self.snapshot = latest  # rows that fly past cannot be read, and drawing them slows the loading
            self.tick()
        else:
            self.show_snapshot(latest)

    def on_screen_resume(self) -> None:
        self.catch_up()

    def status(self) -> Line:
        muted: Line = [(tr("muted") + phrases.DOT, "muted")] if self.looptop.appearance.quiet else []
        if not self._paused:
            return muted + live_status(self.snapshot, time.time())
        latest = self._watched.snapshot
        arrived = latest.rows - self.snapshot.rows * (latest.trace.identity is self.snapshot.trace.identity)
        return [(tr("paused"), "warn bold"), (phrases.DOT + tr("{count} new", count=phrases.tally(arrived)), "muted")]

    def offered_keys(self) -> list[Key]:
        pause = Key("Space", tr("resume") if self._paused else tr("pause"), "pause")
        back = [Key("Esc", tr("loops"), "back")] * (len(self.looptop.screen_stack) > 1)
        return back + ([pause, *self.reading_keys()] if self._paused else [*self.reading_keys(), pause])

    def settings(self) -> Settings:
        return self._watched.settings

    def set_settings(self, settings: Settings) -> None:
        self._watched.settings = settings
        self._monitor.wake()

    def action_pause(self) -> None:
        self._paused = not self._paused
        self.catch_up()
        self.redraw()


class RehearsalScreen(WatchScreen):
    def banner(self, width: int) -> list[Line]:
        cost = self.snapshot.summary.totals.tokens_per_keep
        if cost is None or self.snapshot.state is not State.ENDED:
            said = tr("a rehearsal, with no agent")
        else:
            said = tr("{tokens} tokens per keep", tokens=figures.grouped(cost))
        return [fitted([(tr("made-up"), "out bold"), *figured(phrases.DOT + said)], width)]
