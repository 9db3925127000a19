"""One loop: watched, and published as snapshots, or read once."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ..analysis.alerts import Alert
from ..analysis.pace import RECENT_ROWS, patience
from ..analysis.rules import RULES
from ..analysis.rules.base import Watch
from ..analysis.summary import Summary
from ..derived.stages import Stages
from ..model.settings import Settings
from ..sources.base import Source, State
from .ringing import Ringing
from .snapshot import Snapshot, last_written, take_snapshot

_READING_TIME = 0.05  # seconds between folds while there is more to read
_MOST_LIVE_ALERTS = 200


class Loop:
    def __init__(
        self, source: Source, settings: Settings, clock: Callable[[], float] = time.time, began: float | None = None
    ) -> None:
        """`began` is when the watch did, if that was before this loop was found."""
        self.source = source
        self.settings = settings  # any thread may set this; the next `advance` takes it up
        self.fired: list[Alert] = []  # by the last `advance`
        self._clock, self._began = clock, began or clock()
        self._stages = Stages(source, settings)
        self._analysed_with = settings
        self._ringing = Ringing()
        self._old_sessions = 0  # how many there were before the watch began
        self._last_sign: float | None = None  # of life
        self._last_row_at: float | None = None
        self._gaps: deque[float] = deque(maxlen=RECENT_ROWS)
        self._patience = 0.0
        self._was_lively = False
        self._live_alerts: tuple[Alert, ...] = ()
        self.snapshot = self._snapshot(clock())

    def advance(self) -> bool:
        """Reads what is there, for a moment at most. True if there is more."""
        self.fired = []
        if self.source.state is State.FAILED:
            return False
        try:
            is_backlog, more = self.source.has_backlog, self._read()
            self._analyse(is_backlog, self._clock())
        except Exception as error:
            self.fail(error)
            return False
        return more

    def fail(self, error: Exception) -> None:
        # Only the type: a message could quote the trace.
        self.source.state, self.source.error = State.FAILED, type(error).__name__
        self.source.close()
        self.snapshot = self.snapshot._replace(state=State.FAILED, problem=self.source.error, progress=None)

    def _read(self) -> bool:
        deadline = time.monotonic() + _READING_TIME
        while self.source.pump():
            if time.monotonic() > deadline:
                return True
        return False

    def _analyse(self, is_backlog: bool, now: float) -> None:
        before, settings = self._stages.main.summary, self.settings
        has_other_settings, self._analysed_with = settings != self._analysed_with, settings
        changed, summary = self._stages.update(settings), self._stages.main.summary
        if summary.trace.identity is not before.trace.identity:
            self._ringing.carry_over(before, summary, now)
            self._live_alerts = ()
        if is_backlog:
            self._last_sign = last_written(self.source, summary, now)
            self._old_sessions = len(summary.of_steps.trace.sessions.by_id)
        elif _has_written(before, summary):
            self._note_sign_of_life(now, is_new_row=summary.rows > before.rows)
        if summary is not before:
            self._patience = patience(summary, self._gaps)
        if not self.source.has_backlog:
            live = self._watch(summary, now)
            if is_backlog:
                self._hear_backlog(summary, live, now)
            elif has_other_settings:
                # What they make of the rows so far is no news, but rows may have come at the same moment.
                self._ringing.hush(self._stages.main.at(before.rows), live, now)
                self.fired = self._ringing.news(summary, before.rows, live, now, self._is_new)
            elif summary is not before or live or self._ringing.is_timing:
                self.fired = self._ringing.news(summary, changed, live, now, self._is_new)
        snapshot = self._snapshot(now)
        # Only a new snapshot wakes whoever announces, and time alone can make an alert ring.
        if self.fired or not _shows_the_same(self.snapshot, snapshot):
            self.snapshot = snapshot

    def _hear_backlog(self, summary: Summary, live: list[Alert], now: float) -> None:
        """An agent's loop can be found a few seconds after its first lines, and only their times tell."""
        if self.source.has_many_logs and (self._last_sign or 0) >= self._began:
            self.fired = self._ringing.news(summary, 0, live, now, lambda alert: (alert.time or 0) >= self._began)
        self._ringing.hush(summary, live, now)

    def _is_new(self, alert: Alert) -> bool:
        """An old session that is resumed joins the loop with its whole history."""
        sessions = self._stages.main.summary.of_steps.trace.sessions
        has_one_joined = self.source.has_many_logs and len(sessions.by_id) > self._old_sessions
        return not has_one_joined or (alert.last_time or self._began) >= self._began

    def _note_sign_of_life(self, now: float, is_new_row: bool) -> None:
        if is_new_row:
            if previous := self._last_row_at or self._last_sign:
                self._gaps.append(now - previous)
            self._last_row_at = now
        self._last_sign = now

    def _is_idle(self, now: float) -> bool:
        return self._last_sign is not None and now - self._last_sign > self._patience

    def _watch(self, summary: Summary, now: float) -> list[Alert]:
        """Brings the live alerts up to date, and returns those that are active."""
        self._was_lively |= self._last_sign is not None and not self._is_idle(now)
        watch = Watch(now, self._last_sign, self._patience, self._was_lively, self.source.state is State.ENDED)
        ongoing = {alert.rule: alert for alert in self._live_alerts if alert.active}
        active = [alert for rule in RULES if (alert := rule.watch(summary, watch, ongoing.get(rule)))]
        if ongoing or active:
            going_on = {alert.identity for alert in active}
            past = [each._replace(active=False) for each in self._live_alerts if each.identity not in going_on]
            self._live_alerts = (*past[-_MOST_LIVE_ALERTS:], *active)
        return active

    def _snapshot(self, now: float) -> Snapshot:
        snapshot = take_snapshot(self.source, self._stages, now)
        return snapshot._replace(last_row_at=self._last_sign, is_idle=self._is_idle(now), live_alerts=self._live_alerts)


def _shows_the_same(old: Snapshot, new: Snapshot) -> bool:
    """A screen that is given no new snapshot stays asleep."""
    if new._replace(now=old.now, live_alerts=old.live_alerts) != old:
        return False
    if _words_of(new.live_alerts) != _words_of(old.live_alerts):
        return False
    return not any((old.now or 0) < (reading.resets or 0) <= (new.now or 0) for reading in new.summary.quota)


def _words_of(live_alerts: tuple[Alert, ...]) -> list[object]:
    return [(alert.identity, alert.active, alert.rule.label(alert)) for alert in live_alerts[-len(RULES) :]]


def _has_written(before: Summary, summary: Summary) -> bool:
    """Whether the loop has, as opposed to the settings or git having changed."""
    steps = summary.of_steps.trace
    has_anything = bool(summary.rows or steps.rows or steps.sessions.version)
    return has_anything and summary is not before and _extent(summary) != _extent(before)


def _extent(summary: Summary) -> tuple[object, ...]:
    steps = summary.of_steps.trace
    return steps.identity, summary.rows, steps.rows, steps.sessions.version, steps.rows and steps.version


class Unreadable(Exception):
    """A source cannot be read whole. The message is for the user."""


class Reading(NamedTuple):
    source: Source
    stages: Stages
    snapshot: Snapshot


def read_once(source: Source, settings: Settings) -> Reading:
    """Reads a source to its end. It cannot be called silent, but it can be idle."""
    try:
        while source.wait_for_more() and not source.is_hopeless:
            pass
    except OSError as failure:
        source.error = failure.strerror
    error = source.error
    source.finish()
    source.close()
    if problem := error or source.complaint():
        raise Unreadable(problem)
    stages = Stages(source, settings)
    stages.update(settings)
    return Reading(source, stages, take_snapshot(source, stages, time.time()))
