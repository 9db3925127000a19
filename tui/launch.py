"""Opens the screen that a command asks for. Each screen is imported only when it is wanted."""

import os

# Textual paints on a timer's ticks; at its default of 60 a second a new row would wait 8 ms for one.
# The timer is paused while nothing changes, so this costs nothing when idle.
os.environ.setdefault("TEXTUAL_FPS", "1000")

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.theme import BUILTIN_THEMES

from ..core.live.monitor import Monitor
from ..core.live.snapshot import Snapshot
from ..core.text.i18n import tr
from ..widgets.drawing.palette import THEMES
from . import garbage
from .app import Looptop
from .cli.options import Refusal
from .cli.settings import Appearance
from .screens.page import Page
from .screens.watch import WatchScreen

if TYPE_CHECKING:
    from ..core.findings.compare import Comparison


def watch_app(monitor: Monitor, appearance: Appearance, opens_history: bool = False) -> Looptop:
    def screen() -> Page:
        if not monitor.is_overview:
            return WatchScreen(monitor.snapshots[0], opens_history=opens_history)
        from .screens.overview import OverviewScreen

        return OverviewScreen()

    return Looptop(screen, appearance, monitor)


def watch(monitor: Monitor, appearance: Appearance, opens_history: bool = False) -> int:
    return _run(partial(watch_app, monitor, appearance, opens_history), appearance)


def replay(whole: Snapshot, speed: float, paused: bool, appearance: Appearance) -> int:
    from ..core.live.replay import Replay
    from .screens.replay import ReplayScreen

    return _show(lambda: ReplayScreen(Replay(whole, speed, playing=not paused)), appearance)


def compare(comparison: "Comparison", appearance: Appearance) -> int:
    from .screens.compare import CompareScreen

    return _show(lambda: CompareScreen(comparison), appearance)


def demo(which: str, appearance: Appearance) -> int:
    from .demo.apps import DEMOS

    code = _run(partial(DEMOS[which].app, appearance), appearance)
    if not code:  # the screen has gone, and this is when it can be typed
        print(tr(DEMOS[which].next_step))
    return code


def _show(screen: Callable[[], Page], appearance: Appearance) -> int:
    return _run(partial(Looptop, screen, appearance), appearance)


def _run(make_app: Callable[[], Looptop], appearance: Appearance) -> int:
    from .terminal.run import run_on_terminal

    names = [*(theme.name for theme in THEMES), *BUILTIN_THEMES]
    if appearance.theme and appearance.theme not in names:
        why = tr("{value} is not a theme; choose from {names}", value=repr(appearance.theme), names=", ".join(names))
        raise Refusal(appearance.theme_origin + why)
    app = make_app()
    garbage.settle_in()
    if app.monitor:
        app.monitor.start(ends_first=True)
    return run_on_terminal(app)
