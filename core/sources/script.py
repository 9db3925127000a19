"""Lines that arrive on a timetable, for the rehearsal."""

import time
from collections.abc import Callable

from .base import ByteSource, State


class ScriptSource(ByteSource):
    def __init__(self, name: str, lines: list[bytes], gap: float, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(name)
        self.state = State.OPEN
        self._lines, self._gap, self._clock = lines, gap, clock
        self._started = clock()
        self._played = 0

    def pump(self) -> bool:
        if self._played == len(self._lines) or self._clock() < self._started + self._played * self._gap:
            return False
        self.reader.feed(self._lines[self._played])
        self._played += 1
        if self._played == len(self._lines):
            self.finish()
        return True
