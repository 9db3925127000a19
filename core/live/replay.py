"""A finished trace, and a place in it."""

from ..analysis.pace import duration
from ..analysis.summary import Summary
from ..model.settings import Settings
from .loop import Reading
from .snapshot import Snapshot, take_snapshot

SHORTEST_GAP, LONGEST_GAP = 0.2, 2.0
_UNTIMED_GAP = 0.8
SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)


class Replay:
    def __init__(self, reading: Reading, speed: float = 1, playing: bool = True) -> None:
        self._reading, self.speed, self.playing = reading, speed, playing
        self.shown = min(1, self.length)

    @property
    def whole(self) -> Summary:
        return self._reading.stages.main.summary

    @property
    def length(self) -> int:
        return self.whole.rows

    def snapshot(self) -> Snapshot:
        """As a watch would have had it after the last row shown."""
        source, stages, as_read = self._reading
        then = self.whole.trace.time.last_before(self.shown) or as_read.now or 0
        return take_snapshot(source, stages, then, self.shown)._replace(change=None, progress=None)

    def seek(self, shown: int) -> None:
        self.shown = min(max(1, shown), self.length)
        self.playing &= self.shown < self.length

    def set_settings(self, settings: Settings) -> None:
        self._reading.stages.update(settings)

    def change_speed(self, faster: bool) -> None:
        others = [speed for speed in SPEEDS if (speed > self.speed if faster else speed < self.speed)]
        self.speed = others[0 if faster else -1] if others else self.speed

    def next_frame(self, at_least: float) -> tuple[int, float]:
        """How many rows to show next, and after how long. High speeds take several rows a frame."""
        shown, wait = self.shown, 0.0
        while shown < self.length and wait < at_least:
            seconds = duration(self.whole.trace, shown)
            wait += (_UNTIMED_GAP if seconds is None else min(max(seconds, SHORTEST_GAP), LONGEST_GAP)) / self.speed
            shown += 1
        return shown, wait
