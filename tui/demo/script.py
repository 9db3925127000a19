"""A source that plays a script: what happens is made up, and comes on a timetable."""

import time
from collections.abc import Iterator

from ...core.live.snapshot import Snapshot
from ...core.live.sources.base import Source, SourceState
from ...core.text.i18n import tr
from ...core.text.spans import Line, Span, join, width_of
from ...widgets.status import activity

Script = Iterator[float]  # tells a Recorder what happens, and yields each moment that it must wait for


class ScriptedSource(Source):
    """It has a clock of its own, which starts at `start`, runs `speed` times as fast as ours, and stops at the end.

    It is also the `Host` of the screen that shows it.
    """

    def __init__(self, name: str, start: float, speed: float) -> None:
        super().__init__(name)
        self.state = SourceState.OPEN
        self.has_played = False
        self._start = start
        self._speed = speed
        self._script = self.script()
        self._began: float | None = None  # by our clock
        self._now = start
        self._due = start

    def script(self) -> Script:
        raise NotImplementedError

    def clock(self) -> float:
        return self._now

    def skip_to(self, moment: float) -> None:
        """For a script to begin with, if it does not start at the start."""
        self._start = self._now = moment
        self._began = time.monotonic()

    def pump(self) -> bool:
        if self._began is None:
            self._began = time.monotonic()
        is_early = time.monotonic() - self._began < (self._due - self._start) / self._speed
        if self.has_played or is_early:
            return False
        self._now = self.modified = self._due
        try:
            self._due = next(self._script)
        except StopIteration:
            self.has_played = True
        return True

    def status(self, snapshot: Snapshot, room: int) -> Line:
        """The title stays in view under every sheet, so that is where it says that none of this is real."""
        mark = [Span(tr("made-up"), "bold")]
        with_state = join([mark, [activity(snapshot)]])
        return with_state if width_of(with_state) <= room else mark

    def banner(self, snapshot: Snapshot, width: int) -> list[Line]:
        raise NotImplementedError
