"""The Textual app: one screen, a theme, and for a watch the way from the monitor to that screen."""

import asyncio
import time
from collections.abc import Callable

from textual.app import App
from textual.binding import Binding
from textual.driver import Driver
from textual.message import Message

from ..core.live.monitor import Monitor
from ..core.live.snapshot import Snapshot
from ..core.model.settings import Settings
from ..widgets.drawing import raster
from ..widgets.drawing.palette import THEMES, Palette
from .cli.settings import Appearance
from .screens.background import call_in
from .screens.page import Page
from .terminal.announcer import Announcer
from .terminal.driver import SleepingDriver

# Seconds between frames while rows pour in, which leave time for keys and for reading.
_SHORTEST_FRAME, _FRAME_IN_A_FLOOD, _FLOOD_RECHECK = 0.04, 0.2, 0.015
_JUST_AFTER = 0.01  # so that a tick never comes a moment before its age has changed


class Looptop(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS = [Binding("ctrl+c,ctrl+q", "quit", priority=True), Binding("ctrl+z", "suspend_process", priority=True)]

    class Changed(Message):
        """The monitor has something new."""

    def __init__(
        self, first_screen: Callable[[], Page], appearance: Appearance, monitor: Monitor | None = None
    ) -> None:
        super().__init__()
        self.appearance, self.monitor = appearance, monitor
        self.can_plot = False
        self.write_to_terminal: Callable[[str], None] = lambda sequence: None
        self._first_screen = first_screen
        self._announcer = Announcer(lambda sequence: self.write_to_terminal(sequence))
        self._change_is_posted = False
        self._last_frame = self._frame_cost = 0.0
        self._next_tick: asyncio.TimerHandle | None = None
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = appearance.theme or ("ansi-dark" if self.no_color else "dark")
        self.palette = self._palette()

    @property
    def page(self) -> Page | None:
        return self.screen if self.screen_stack and isinstance(self.screen, Page) else None

    @property
    def is_loading(self) -> bool:
        return bool(self.monitor and self.monitor.has_backlog)

    def get_default_screen(self) -> Page:
        return self._first_screen()

    def get_driver_class(self) -> type[Driver]:
        """Bells and titles go through the driver, so that they cannot land in the middle of a frame."""
        app = self

        class SharedDriver(SleepingDriver):
            def start_application_mode(self) -> None:
                super().start_application_mode()
                app.write_to_terminal = self.write

        return SharedDriver

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self._restyle())
        self.call_after_refresh(self._after_first_frame)
        if self.monitor:
            self.monitor.on_change = self._post_change
            self._post_change()

    def on_unmount(self) -> None:
        self.tick_in(None)
        if self.monitor:
            self.monitor.on_change = lambda: None

    async def _after_first_frame(self) -> None:
        self.run_worker(self._load_the_rest())

    async def _load_the_rest(self) -> None:
        """Prices and plotext each take about as long to import as Textual does, so the rows come first."""
        if self.monitor:
            self.monitor.read_on()
            while self.monitor.has_backlog:
                await asyncio.sleep(0.03)
            await asyncio.sleep(_SHORTEST_FRAME)
            self.monitor.use_list_prices()
            self.monitor.listen()
        await asyncio.to_thread(raster.warm_up)
        self.can_plot = True
        if self.page:
            self.page.redraw()

    def _post_change(self) -> None:
        """Runs on the monitor's thread. Wake-ups that come before the last was handled merge into it."""
        if not self._change_is_posted:
            self._change_is_posted = True
            self.post_message(self.Changed())

    def on_looptop_changed(self) -> None:
        pause = _FRAME_IN_A_FLOOD if self.monitor and self.monitor.is_behind else _SHORTEST_FRAME
        pause = max(pause, 3 * self._frame_cost)
        if (wait := self._last_frame + pause - time.monotonic()) > 0:
            call_in(min(wait, _FLOOD_RECHECK), self, self.on_looptop_changed)
            return
        self._change_is_posted, self._last_frame = False, time.monotonic()
        if self.monitor:
            started = time.thread_time()
            self.bring_page_up_to_date()
            fired = self.monitor.fired
            self._announcer.announce([fired.popleft() for _ in range(len(fired))], self.appearance.quiet)
            self._announcer.set_title(self.monitor.snapshots)
            self._frame_cost = time.thread_time() - started

    def bring_page_up_to_date(self) -> None:
        if self.monitor and self.page:
            self.page.catch_up(self.monitor.snapshots)

    def change_settings(self, of: Snapshot, settings: Settings) -> None:
        """The result comes as a new snapshot."""
        if self.monitor:
            self.monitor.change_settings(of.identity, settings)

    def tick_in(self, seconds: float | None) -> None:
        """Has the page's `tick` called once, in place of any earlier request. Nothing else wakes an idle screen."""
        if self._next_tick:
            self._next_tick.cancel()
        if seconds is not None:
            self._next_tick = call_in(seconds + _JUST_AFTER, self, self._tick)

    def _tick(self) -> None:
        if self.page:
            self.page.tick()

    def _palette(self) -> Palette:
        return Palette(self.current_theme, self.get_css_variables(), self.no_color)

    def _restyle(self) -> None:
        self.palette = self._palette()
        if self.page:
            self.page.restyle()

    async def action_quit(self) -> None:
        self._announcer.restore_title()
        self.exit()

    def action_next_theme(self) -> None:
        names = sorted(self.available_themes, key=lambda name: name not in ("dark", "light"))
        self.theme = names[(names.index(self.theme) + 1) % len(names)]

    def action_mute(self) -> None:
        self.appearance = self.appearance._replace(quiet=not self.appearance.quiet)
        if self.page:
            self.page.redraw()
