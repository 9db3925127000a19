"""The Textual app: its screens' theme, and for a watch the way from the monitor to the screen that is on top."""

import asyncio
import os
import time
from collections.abc import Callable

from textual.app import App
from textual.binding import Binding
from textual.message import Message

from ..core.live.monitor import Monitor
from ..core.live.snapshot import Snapshot
from ..core.model.settings import Settings
from ..widgets.background import call_in
from ..widgets.drawing import raster
from ..widgets.drawing.content import Look
from ..widgets.drawing.palette import THEMES, Palette
from .cli.settings import Appearance
from .screens.page import Page
from .terminal.announcer import Announcer

# Seconds between frames, which leave time for keys and for reading while rows pour in.
_SHORTEST_FRAME = 0.04
_FRAME_IN_A_FLOOD = 0.2
_FLOOD_RECHECK = 0.015
_JUST_AFTER = 0.01  # so that a tick never comes a moment before its age has changed


class Looptop(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS = [Binding("ctrl+c,ctrl+q", "quit", priority=True), Binding("ctrl+z", "ctrl_z", priority=True)]

    class Changed(Message):
        """The monitor has something new."""

    def __init__(
        self, first_screen: Callable[[], Page], appearance: Appearance, monitor: Monitor | None = None
    ) -> None:
        # Without colour, only the terminal's own ink and paper are sure to be readable.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.appearance = appearance
        self.monitor = monitor
        self.is_warm = False  # whether all that the first frame did not wait for has been loaded
        self.on_ctrl_z: Callable[[], None] = lambda: None  # only a real terminal has a job to stop
        self._first_screen = first_screen
        self._shows_overview = monitor is not None and monitor.is_overview
        self._announcer = Announcer(lambda sequence: self.write_to_terminal(sequence))
        self._change_is_posted = False
        self._last_frame = 0.0
        self._frame_cost = 0.0
        self._next_tick: asyncio.TimerHandle | None = None
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = appearance.theme or ("ansi-dark" if self.no_color else "dark")
        self.palette = self._palette()

    @property
    def page(self) -> Page | None:
        if self.screen_stack and isinstance(self.screen, Page):
            return self.screen
        return None

    @property
    def is_loading(self) -> bool:
        return self.monitor is not None and self.monitor.has_backlog

    @property
    def look(self) -> Look:
        return Look(in_braille=self.appearance.braille, is_colourless=self.no_color, has_strokes=self.is_warm)

    def get_default_screen(self) -> Page:
        return self._first_screen()

    def write_to_terminal(self, sequence: str) -> None:
        """Bells and titles go the way of Textual's own, so that they cannot land in the middle of a frame."""
        if self._driver is not None:
            self._driver.write(sequence)

    # Starting and leaving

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

    def _after_first_frame(self) -> None:
        self.run_worker(self._load_the_rest())

    async def _load_the_rest(self) -> None:
        """Prices and plotext each take about as long to import as Textual does, so the rows come first."""
        if self.monitor:
            self.monitor.read_on()
            while self.monitor.has_backlog:
                await asyncio.sleep(_SHORTEST_FRAME)
            await asyncio.sleep(_SHORTEST_FRAME)
            self.monitor.use_list_prices()
            self.monitor.listen()
        await asyncio.to_thread(raster.warm_up)
        self.is_warm = True
        self._redraw()

    def action_ctrl_z(self) -> None:
        self.on_ctrl_z()

    async def action_quit(self) -> None:
        self._announcer.restore_title()
        self.exit()

    # From the monitor to the screen

    def _post_change(self) -> None:
        """Runs on the monitor's thread. Wake-ups that come before the last was handled merge into it."""
        if not self._change_is_posted:
            self._change_is_posted = True
            self.post_message(self.Changed())

    def on_looptop_changed(self) -> None:
        if self.monitor is None:
            return
        pause = _FRAME_IN_A_FLOOD if self.monitor.is_behind else _SHORTEST_FRAME
        next_frame = self._last_frame + max(pause, 3 * self._frame_cost)
        wait = next_frame - time.monotonic()
        if wait > 0:
            call_in(min(wait, _FLOOD_RECHECK), self, self.on_looptop_changed)
            return
        self._change_is_posted = False
        self._last_frame = time.monotonic()
        started = time.thread_time()
        self.bring_page_up_to_date()
        fired = self.monitor.fired
        self._announcer.announce([fired.popleft() for _ in range(len(fired))], self.appearance.quiet)
        self._announcer.set_title(self.monitor.snapshots)
        self._frame_cost = time.thread_time() - started

    def bring_page_up_to_date(self) -> None:
        if self.monitor is None or self.page is None:
            return
        if self.monitor.is_overview == self._shows_overview:
            self.page.catch_up(self.monitor.snapshots)
        elif self.monitor.is_overview or len(self.monitor.snapshots) == 1:
            self._shows_overview = self.monitor.is_overview
            self.call_later(self._start_over)

    async def _start_over(self) -> None:
        """A watch with nothing typed can go from one loop to several, and back."""
        mode = f"start {time.monotonic_ns()}"
        self.add_mode(mode, self._first_screen)  # pyright: ignore[reportUnknownMemberType]
        await self.switch_mode(mode)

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

    def _redraw(self) -> None:
        if self.page:
            self.page.redraw()

    # Appearance

    def _palette(self) -> Palette:
        return Palette(self.current_theme, self.get_css_variables(), is_colourless=self.no_color)

    def _restyle(self) -> None:
        self.palette = self._palette()
        for screen in self.screen_stack:
            for pane in screen.children:
                pane.refresh()
        self._redraw()

    def action_next_theme(self) -> None:
        own = [theme.name for theme in THEMES]
        names = own + [name for name in self.available_themes if name not in own]
        self.theme = names[(names.index(self.theme) + 1) % len(names)]

    def action_mute(self) -> None:
        self.appearance = self.appearance._replace(quiet=not self.appearance.quiet)
        self._redraw()
