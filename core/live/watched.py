"""One loop under watch: it reads its source, publishes snapshots, and says which alerts have just fired."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import asdict, replace

from ..assemble.builder import assemble
from ..assemble.cuts import first_rows
from ..findings.alerts import Alerts, watched_alerts
from ..findings.pace import RECENT_ROWS, patience
from ..findings.quota import latest_readings
from ..formats.recorder import Recorder
from ..model.alerts import Alert, Watch
from ..model.loop import Loop
from ..model.settings import Settings
from ..tail.pacing import Pace
from ..text import words
from .ringing import Ringing
from .snapshot import Snapshot, last_sign_of, snapshot_of, take_snapshot
from .sources.base import Source, SourceState, last_line_of

_READING_TIME = 0.05  # seconds, before the other loops get their turn
_LONGEST_PREVIEW = 0.3  # seconds of CPU
# A large loop is worked out less often. These are the shares of a core that it may take.
_SHARE_WHILE_READING = 0.15
_SHARE_WHEN_CAUGHT_UP = 0.5
_MOST_PAST_ALERTS = 200  # of those that only a watch knows


class _Extent(NamedTuple):
    """What changes when a loop writes, and not when git or the settings do."""

    run: Recorder
    cycles: int = 0
    steps: int = 0
    tokens: int | None = None  # of the last row, which may be revised
    last_line: float | None = None


class _Pulse:
    """When a loop last showed life, and how long it usually takes."""

    def __init__(self, source: Source) -> None:
        self.last_sign: float | None = None
        self.patience = 0.0  # how many seconds without a sign are too many
        self.was_lively = False  # at some time during the watch
        self._source = source
        self._extent = _Extent(run=source.recorder)
        self._last_row_at: float | None = None
        self._gaps: deque[float] = deque(maxlen=RECENT_ROWS)

    def is_idle(self, now: float) -> bool:
        return self.last_sign is not None and now - self.last_sign > self.patience

    def note(self, loop: Loop, settings: Settings, now: float, is_backlog: bool) -> None:
        before = self._extent
        self._extent = _Extent(
            run=self._source.recorder,
            cycles=len(loop.cycles),
            steps=len(loop.steps),
            tokens=loop.rows[-1].usage.tokens if loop.rows else None,
            last_line=last_line_of(loop),
        )
        if is_backlog:
            self.last_sign = last_sign_of(self._source, loop, now)
        elif (loop.rows or loop.turns) and self._has_written(before):
            if self._extent.cycles > before.cycles:
                self._note_new_cycle(now)
            self.last_sign = now
        self.patience = patience(loop, settings, self._gaps)
        if self.last_sign is not None and not self._source.has_backlog and not self.is_idle(now):
            self.was_lively = True

    def _has_written(self, before: _Extent) -> bool:
        if self._source.has_many_logs and self._extent.last_line:
            return self._extent.last_line != before.last_line  # older sessions can bring more rows at any time
        return self._extent != before

    def _note_new_cycle(self, now: float) -> None:
        previous = self._last_row_at or self.last_sign
        if previous:
            self._gaps.append(now - previous)
        self._last_row_at = now


class WatchedLoop:
    def __init__(
        self, source: Source, settings: Settings, clock: Callable[[], float] = time.time, began: float | None = None
    ) -> None:
        """`began` is when the watch did, if that was before this loop was found."""
        self.source = source
        self.settings = settings  # any thread may set this; the next `advance` takes it up
        self.snapshot = take_snapshot(source, Loop(), settings, clock())
        self.fired: list[Alert] = []  # by the last `advance`
        self.has_backlog = source.has_backlog  # `snapshot` still lacks some of what was there before
        self.put_off_for: float | None = None  # seconds, if the last `advance` left the working out for later
        self._clock = clock
        self._began = began or clock()
        self._known_until = self._began  # what is dated before this was heard of, or is no news
        self._recorder: Recorder = source.recorder
        self._earlier: tuple[Recorder, Loop] | None = None
        self._pulse = _Pulse(source)
        self._ringing = Ringing(self._began)
        self._live_alerts: tuple[Alert, ...] = ()  # the alerts that only a watch can know of, oldest first
        self._pace_while_reading = Pace(_SHARE_WHILE_READING)
        self._pace_when_caught_up = Pace(_SHARE_WHEN_CAUGHT_UP)

    def show_preview(self) -> None:
        """Shows the newest rows until the backlog has been read, if the source has a way to."""
        preview = self.source.preview()
        if preview is None:
            return
        deadline = time.thread_time() + _LONGEST_PREVIEW
        while preview.pump():
            if time.thread_time() > deadline:
                return  # a few sessions can have subagents of any size, and the first frame waits for this
        now = self._clock()
        snapshot = take_snapshot(preview, preview.build(self.settings, now), self.settings, now)
        if snapshot.is_broken or not snapshot.rows:
            return
        self.snapshot = replace(
            snapshot,
            name=self.source.name,
            identity=self.source,
            is_preview=True,
            progress=0.0,
            # A streak or a budget cannot be judged by a part.
            alerts=Alerts(Loop(), self.settings, now),
            active_alerts=(),
        )

    def advance(self, may_put_off: bool = False) -> bool:
        """Reads what is there, for a moment at most, and brings `snapshot` up to date. True if there is more."""
        self.fired = []
        self.put_off_for = None
        if self.source.state is SourceState.FAILED:
            return False
        try:
            more = self._read()
            self._catch_up(more, may_put_off)
        except Exception as error:
            self.fail(error)
            return False
        return more

    def fail(self, error: Exception) -> None:
        problem = words.own_fault(error)
        self.source.state = SourceState.FAILED
        self.source.error = problem
        self.source.close()
        self.snapshot = replace(self.snapshot, source_state=SourceState.FAILED, problem=problem, progress=None)
        self.has_backlog = False

    def _read(self) -> bool:
        deadline = time.monotonic() + _READING_TIME
        while self.source.pump():
            self.has_backlog |= self.source.has_backlog  # a source that starts over has one again
            if time.monotonic() > deadline:
                return True
        return False

    def _catch_up(self, has_more: bool, may_put_off: bool) -> None:
        pace = self._pace_while_reading if has_more else self._pace_when_caught_up
        keeps_preview = self.snapshot.is_preview and self.source.has_backlog
        if keeps_preview or (has_more and not pace.is_due):
            self._show_progress()
        elif may_put_off and not pace.is_due:
            self.put_off_for = pace.seconds_left
        else:
            with pace:
                self._rebuild_snapshot(self.settings, self._clock())

    def _show_progress(self) -> None:
        if self.source.progress is not None:
            self.snapshot = replace(self.snapshot, progress=self.source.progress)

    def _rebuild_snapshot(self, settings: Settings, now: float) -> None:
        before = self.snapshot
        loop = self.source.build(settings, now)
        if self.source.recorder is not self._recorder:
            self._recorder = self.source.recorder
            self._ringing.carry_over(before, loop)
            self._live_alerts = ()
        self._pulse.note(loop, settings, now, is_backlog=self.has_backlog)
        if not self.source.has_backlog:
            self._update_live_alerts(loop, settings, now)
        snapshot = self._snapshot(loop, settings, now)
        if not self.source.has_backlog:
            self._ring(before, snapshot)
            self._known_until = now
        # Only a new snapshot wakes the screen, and time alone can make an alert ring.
        if self.fired or not _shows_the_same(before, snapshot):
            self.snapshot = snapshot
        self.has_backlog = self.source.has_backlog

    def _update_live_alerts(self, loop: Loop, settings: Settings, now: float) -> None:
        watch = Watch(
            now=now,
            last_sign=self._pulse.last_sign,
            patience=self._pulse.patience,
            was_lively=self._pulse.was_lively,
            has_ended=self.source.state is SourceState.ENDED,
            began=self._began,
        )
        ongoing = [alert for alert in self._live_alerts if alert.active]
        active = watched_alerts(loop, settings, watch, ongoing)
        if ongoing or active:
            going_on = {alert.identity for alert in active}
            past = [replace(alert, active=False) for alert in self._live_alerts if alert.identity not in going_on]
            self._live_alerts = (*past[-_MOST_PAST_ALERTS:], *active)

    def _snapshot(self, loop: Loop, settings: Settings, now: float) -> Snapshot:
        return replace(
            take_snapshot(self.source, loop, settings, now, self._live_alerts),
            last_row_at=self._pulse.last_sign,
            is_idle=self._pulse.is_idle(now),
            earlier=self._earlier_loop(settings),
        )

    def _earlier_loop(self, settings: Settings) -> Loop | None:
        recorder = self.source.earlier
        if recorder is None:
            return None
        if self._earlier is None or self._earlier[0] is not recorder:
            self._earlier = recorder, assemble(recorder, settings)
        return self._earlier[1]

    def _ring(self, before: Snapshot, snapshot: Snapshot) -> None:
        if self.has_backlog:
            self._ring_after_backlog(snapshot)
            return
        if snapshot.settings != before.settings:
            # What other settings make of the rows so far is no news, but rows may have come at the same moment.
            self._ringing.start_again(self._as_of(before, snapshot))
        self.fired = self._ringing.news(snapshot)

    def _as_of(self, before: Snapshot, snapshot: Snapshot) -> Snapshot:
        """`snapshot` without the rows that have come since `before`."""
        count = len(before.loop.steps if snapshot.loop.unit == "step" else before.loop.cycles)
        if count >= snapshot.rows:
            return snapshot
        return snapshot_of(snapshot.name, first_rows(snapshot.loop, count), snapshot.settings, snapshot.now)

    def _ring_after_backlog(self, snapshot: Snapshot) -> None:
        """An agent's loop can be found a few seconds after its first lines, and only their times tell."""
        if self.source.has_many_logs and (self._pulse.last_sign or 0) >= self._known_until:
            news = self._ringing.news(snapshot)
            self.fired = [alert for alert in news if (alert.time or 0) >= self._known_until]
        self._ringing.hush(snapshot)


def _shows_the_same(old: Snapshot, new: Snapshot) -> bool:
    if _looks_of(old) != _looks_of(new):
        return False
    resets = [reading.resets for reading in latest_readings(new.loop) if reading.resets]
    return not any(old.now < reset <= new.now for reset in resets)


def _looks_of(snapshot: Snapshot) -> dict[str, object]:
    """All of it that can be seen. A screen counts the time on by itself."""
    looks = asdict(snapshot)
    del looks["now"], looks["alerts"], looks["totals"]
    looks["active_alerts"] = [(alert.identity, alert.level, alert.label) for alert in snapshot.active_alerts]
    return looks
