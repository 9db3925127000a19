"""Opens the screen that a command asks for."""

import os

# Textual paints on a timer's ticks; at its default of 60 a second a new row would wait 8 ms for one.
# The timer is paused while nothing changes, so this costs nothing when idle.
os.environ.setdefault("TEXTUAL_FPS", "1000")
# numpy only sorts here; starting a pool of threads for linear algebra would delay the first sort.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import gc
from collections.abc import Callable

from textual.theme import BUILTIN_THEMES

from ..core.analysis.compare import Comparison
from ..core.live.loop import Reading
from ..core.live.monitor import Monitor
from ..core.live.replay import Replay
from ..core.text.i18n import tr
from ..widgets.drawing.palette import THEMES
from .app import Looptop
from .cli.options import Refusal
from .cli.settings import Appearance
from .screens.page import Page
from .screens.watch import WatchScreen
from .terminal.run import run_on_terminal


def watch_app(monitor: Monitor, appearance: Appearance) -> Looptop:
    if len(monitor.snapshots) == 1 and not monitor.finders:
        return Looptop(lambda: WatchScreen(monitor.snapshots[0]), appearance, monitor)
    from .screens.overview import OverviewScreen

    return Looptop(OverviewScreen, appearance, monitor)


def watch(monitor: Monitor, appearance: Appearance) -> int:
    return _run(lambda: watch_app(monitor, appearance), appearance)


def replay(reading: Reading, speed: float, paused: bool, appearance: Appearance) -> int:
    from .screens.replay import ReplayScreen

    return _show(lambda: ReplayScreen(Replay(reading, speed, playing=not paused)), appearance)


def compare(comparison: Comparison, appearance: Appearance) -> int:
    from .screens.compare import CompareScreen

    return _show(lambda: CompareScreen(comparison), appearance)


def demo(which: str, appearance: Appearance) -> int:
    from .demo.apps import DEMOS

    code = _run(lambda: DEMOS[which].app(appearance), appearance)
    if not code:  # the screen has gone, and this is when it can be typed
        print(tr(DEMOS[which].next_step))
    return code


def _show(screen: Callable[[], Page], appearance: Appearance) -> int:
    return _run(lambda: Looptop(screen, appearance), appearance)


def _run(make_app: Callable[[], Looptop], appearance: Appearance) -> int:
    names = [*(theme.name for theme in THEMES), *BUILTIN_THEMES]
    if (theme := appearance.theme) and theme not in names:
        why = tr("{value} is not a theme; choose from {names}", value=repr(theme), names=", ".join(names))
        raise Refusal(appearance.theme_origin + why)
    app = make_app()
    gc.freeze()  # what the imports made lives for good, so no collection need look at it
    if app.monitor:
        app.monitor.start(ends_first=True)
    return run_on_terminal(app)
