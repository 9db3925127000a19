"""The demos that `looptop demo` opens."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from ...core.live.monitor import Monitor
from ...core.model.settings import Settings
from ...core.text.i18n import later
from ..app import Looptop
from ..cli.settings import Appearance
from ..lesson.screen import LessonScreen
from ..screens.watch import WatchScreen
from . import night
from .rehearsal import CEILING, Rehearsal
from .script import ScriptedSource


def rehearsal_app(appearance: Appearance, speed: float = 1) -> Looptop:
    return playing(Rehearsal(speed), Settings(ceiling=CEILING), appearance)


def night_app(appearance: Appearance, speed: float = night.SPEED, evening: datetime | None = None) -> Looptop:
    """At an infinite speed it shows the morning at once."""
    return playing(night.NightDemo(speed, evening), night.SETTINGS, appearance)


def lesson_app(appearance: Appearance) -> Looptop:
    return Looptop(LessonScreen, appearance)


def playing(source: ScriptedSource, settings: Settings, appearance: Appearance) -> Looptop:
    monitor = Monitor([source], settings, clock=source.clock)
    # The first frame has rows, and not a word of waiting for them.
    while monitor.advance():
        pass
    return Looptop(lambda: WatchScreen(monitor.snapshots[0], host=source), appearance, monitor)


class Demo(NamedTuple):
    app: Callable[[Appearance], Looptop]
    next_step: str


_A_NIGHT = later("Next, a whole night of an agent's work: looptop demo night")
DEMOS = {
    "rehearsal": Demo(rehearsal_app, _A_NIGHT),
    "night": Demo(night_app, later("Next, in a folder where an agent has worked: looptop")),
    "context": Demo(lesson_app, _A_NIGHT),
}
