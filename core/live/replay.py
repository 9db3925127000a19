"""A finished trace, and a place in it."""

from msgspec.structs import replace

from ..assemble.cuts import first_rows
from ..findings.pace import duration, latest_time
from ..model.settings import Settings
from .snapshot import Snapshot, snapshot_of, take_snapshot
from .sources.base import Source

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)

# At speed 1, a row comes after as many seconds as it took, within these bounds.
SHORTEST_GAP = 0.2
LONGEST_GAP = 2.0
_UNTIMED_GAP = 0.8
# A short trace would then be over before it could be followed, so its rows come more slowly.
_SHORTEST_SHOW = 12.0
_EASY_GAP = 1.5


class Replay:
    def __init__(self, whole: Snapshot, speed: float = 1, playing: bool = True) -> None:
        self.whole = whole
        self.speed = speed
        self.playing = playing
        self.shown = min(1, self.length)
        self._latest: Snapshot | None = None

    @property
    def length(self) -> int:
        return self.whole.rows

    def snapshot(self) -> Snapshot:
        """As a live watch would have had it after the last row shown."""
        if self._latest is None or self._latest.rows != self.shown:
            self._latest = self._snapshot_after(self.shown)
        return self._latest

    def seek(self, shown: int) -> None:
        self.shown = min(max(1, shown), self.length)
        if self.shown == self.length:
            self.playing = False

    def set_settings(self, settings: Settings) -> None:
        whole = self.whole
        source = whole.identity
        if isinstance(source, Source):
            self.whole = take_snapshot(source, source.build(settings, whole.now), settings, whole.now)
        else:
            self.whole = snapshot_of(whole.name, whole.loop, settings, whole.now)
        self.shown = min(self.shown, self.length)
        self._latest = None

    def change_speed(self, faster: bool) -> None:
        if faster:
            self.speed = min((speed for speed in SPEEDS if speed > self.speed), default=self.speed)
        else:
            self.speed = max((speed for speed in SPEEDS if speed < self.speed), default=self.speed)

    def next_frame(self, at_least: float) -> tuple[int, float]:
        """How many rows to show next, and after how long. High speeds take several rows a frame."""
        shown = self.shown
        wait = 0.0
        while shown < self.length and wait < at_least:
            wait += self._gap_before(shown) / self.speed
            shown += 1
        return shown, wait

    def _gap_before(self, position: int) -> float:
        seconds = duration(self.whole.loop.rows, position)
        if seconds is None:
            seconds = _UNTIMED_GAP
        shortest = max(SHORTEST_GAP, min(_EASY_GAP, _SHORTEST_SHOW / self.length))
        return min(max(seconds, shortest), LONGEST_GAP)

    def _snapshot_after(self, rows: int) -> Snapshot:
        whole = self.whole
        loop = first_rows(whole.loop, rows)
        then = snapshot_of(whole.name, loop, whole.settings, now=latest_time(loop.rows) or whole.now)
        return replace(
            whole,
            loop=loop,
            now=then.now,
            totals=then.totals,
            alerts=then.alerts,
            active_alerts=then.active_alerts,
            last_row_at=None,
            is_idle=False,
        )
