"""A source whose rows arrive on a timetable."""

import time
from collections.abc import Iterator

from ...core.sources.base import Source, State


class ScriptedSource(Source):
    """It has a clock of its own, which starts at `start`, runs `speed` times as fast as ours, and stops at the end."""

    def __init__(self, name: str, start: float, speed: float) -> None:
        super().__init__(name)
        self.state = State.OPEN
        self._start, self._speed = start, speed
        self._script = self.script()
        self._began: float | None = None
        self._due = self._now = start

    def script(self) -> Iterator[float]:
        """Writes to the trace, and yields each moment that it must wait for."""
        raise NotImplementedError

    def clock(self) -> float:
        return self._now

    def pump(self) -> bool:
        if self.state is State.ENDED:
            return False
        self._began = self._began or time.monotonic()
        if time.monotonic() - self._began < (self._due - self._start) / self._speed:
            return False
        self._now = self.modified = self._due
        due = next(self._script, None)
        self.trace.save()
        if due is None:
            self.finish()
        else:
            self._due = due
        return True
