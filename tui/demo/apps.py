"""The demos that `looptop demo` opens."""

from collections.abc import Callable
from typing import NamedTuple

from ...core.live.monitor import Monitor
from ...core.model.settings import Settings
from ...core.text.i18n import later
from ..app import Looptop
from ..cli.settings import Appearance
from ..lesson.screen import LessonScreen
from .night import SPEED, Night
from .rehearsal import CEILING, Rehearsal
from .screen import NightScreen, RehearsalScreen


def rehearsal_app(appearance: Appearance, speed: float = 1) -> Looptop:
    monitor = Monitor([Rehearsal(speed)], Settings(ceiling=CEILING))
    return Looptop(lambda: RehearsalScreen(monitor.snapshots[0]), appearance, monitor)


def night_app(appearance: Appearance, speed: float = SPEED, start: float | None = None) -> Looptop:
    """At an infinite speed it shows the morning at once."""
    night = Night(speed, start)
    monitor = Monitor([night], Settings(), clock=night.clock)
    return Looptop(lambda: NightScreen(monitor.snapshots[0]), appearance, monitor)


def lesson_app(appearance: Appearance) -> Looptop:
    return Looptop(LessonScreen, appearance)


class Demo(NamedTuple):
    app: Callable[[Appearance], Looptop]
    next_step: str


_A_NIGHT = later("Next, a whole night of an agent's work: looptop demo night")
DEMOS = {
    "rehearsal": Demo(rehearsal_app, _A_NIGHT),
    "night": Demo(night_app, later("Next, in a folder where an agent has worked: looptop --claude (or --codex)")),
    "context": Demo(lesson_app, _A_NIGHT),
}
