"""One watched loop: a source, its analysis and a clock, published as snapshots."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ..analysis.alerts import KINDS, Alert
from ..analysis.fold import Analysis, Summary, analyse
from ..analysis.pace import RECENT_ROWS, patience
from ..derived.stages import Stages
from ..model.settings import Settings
from ..model.trace import Trace
from ..sources.base import Change, Range, Source, State

_READING_TIME = 0.05  # seconds between folds while there is more to read


class Snapshot(NamedTuple):
    """What a screen needs. It holds a row count and a summary; the rows stay in the trace."""

    name: str
    summary: Summary
    state: State = State.ENDED
    last_row_at: float | None = None
    is_idle: bool = False
    silences: tuple[Alert, ...] = ()
    progress: float | None = None
    unread: int = 0
    lines: int = 0
    problem: str | None = None
    change: Change | None = None
    changes: int = 0
    earlier: Trace | None = None
    identity: object = None  # of the loop, whose name may change or be another's too
    agent: str | None = None
    range: Range | None = None
    # Where there are both. `summary` is one of them: the one that the rules run on.
    cycles: Summary | None = None
    steps: Summary | None = None
    notes: tuple[str, ...] = ()  # what to know of how the rows were made, such as that keeps are commits

    @property
    def trace(self) -> Trace:
        return self.summary.trace

    @property
    def rows(self) -> int:
        return self.summary.rows

    def alerts(self) -> list[Alert]:
        """The latest of each kind, worst first."""
        return sorted([*self.summary.alerts(), *self.silences[-1:]], key=lambda alert: alert.urgency, reverse=True)

    def worst(self) -> Alert | None:
        """The alert that gives the loop its state: only an active one can."""
        return next((alert for alert in self.alerts() if alert.active), None)

    @property
    def is_broken(self) -> bool:
        return self.state in (State.FAILED, State.UNREADABLE)

    @property
    def urgency(self) -> tuple[bool, tuple[int, ...], bool]:
        worst = self.worst()
        return self.is_broken, worst.urgency if worst else (), not self.is_idle


def snapshot_of(name: str, summary: Summary) -> Snapshot:
    """A snapshot of a trace that is not being followed."""
    return Snapshot(name, summary, unread=len(summary.trace.unread))


def last_seen(source: Source, summary: Summary, now: float) -> Snapshot:
    """A snapshot of a source that was read once. It cannot be called silent, but it can be idle."""
    is_idle = bool(summary.rows and source.modified and now - source.modified > patience(summary, ()))
    return snapshot_of(source.name, summary)._replace(last_row_at=source.modified, is_idle=is_idle)


class Loop:
    def __init__(self, source: Source, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.source = source
        self.settings = settings  # any thread may set this; the next `advance` takes it up
        self.fired: list[Alert] = []  # by the last `advance`
        self._clock = clock
        self._stages = Stages(source, settings)
        self._announced: dict[str, int] = {}
        self._last_row_at: float | None = None
        self._gaps: deque[float] = deque(maxlen=RECENT_ROWS)
        self._patience = 0.0
        self._was_lively = False
        self._silences: tuple[Alert, ...] = ()
        self.snapshot = self._snapshot()

    def advance(self) -> bool:
        """Reads what is there, for a moment at most. True if there is more."""
        self.fired = []
        if self.source.state is State.FAILED:
            return False
        try:
            is_backlog, more = self.source.has_backlog, self._read()
            self._analyse(is_backlog)
            self._listen_for_silence()
        except Exception as error:
            self.fail(error)
            return False
        self.snapshot = self._snapshot()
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

    def _analyse(self, is_backlog: bool) -> None:
        before, settings = self._stages.main, self.settings
        summary = before.summary
        changed, now = self._stages.update(settings), self._stages.main.summary
        if now.trace.identity is not summary.trace.identity:
            # A file that was rewritten with the same trouble in it should not ring again.
            recurring = (each for each in summary.alerts() if _recurs(each, summary, now.trace))
            self._announced, self._silences = {each.kind: each.first for each in recurring}, ()
        if now is summary:
            return
        if is_backlog or settings != before.settings:
            self._announced = {alert.kind: alert.first for alert in now.alerts()}
        else:
            self._announce(now, changed)
        if changed < now.rows and (settings == before.settings or now.rows > summary.rows):
            self._note_row(is_backlog, is_new=now.rows > summary.rows)
        self._patience = patience(now, self._gaps)

    def _announce(self, summary: Summary, changed: int) -> None:
        for kind in KINDS:
            for alert in summary.episodes(kind, fired_from=changed):
                if alert.first > self._announced.get(kind, -1):
                    self._announced[kind] = alert.first
                    self.fired.append(alert)

    def _note_row(self, is_backlog: bool, is_new: bool) -> None:
        now = self._clock()
        if is_backlog:
            self._last_row_at = min(now, self.source.modified or now)
            return
        if self._last_row_at is not None and is_new:
            self._gaps.append(now - self._last_row_at)
        self._last_row_at = now
        if self._silences and self._silences[-1].active:
            self._silences = (*self._silences[:-1], self._silences[-1]._replace(active=False))

    def _age(self) -> float:
        return 0 if self._last_row_at is None else self._clock() - self._last_row_at

    def _listen_for_silence(self) -> None:
        rows, quiet_after = self._stages.main.summary.rows, self.settings.quiet_after
        if not rows or self.source.has_backlog:
            return
        is_listening = bool(quiet_after) or (quiet_after is None and self.source.trace.unit == "cycle")
        is_silent = bool(self._silences) and self._silences[-1].active
        if self._age() <= self._patience:
            self._was_lively = True
        elif is_listening and self._was_lively and (is_silent or self.source.state is not State.ENDED):
            alert = Alert("silence", rows - 1, rows - 1, used=int(self._age()))
            self._silences = (*(self._silences[:-1] if is_silent else self._silences), alert)
            self.fired += [] if is_silent else [alert]

    def _snapshot(self) -> Snapshot:
        source, summary = self.source, self._stages.main.summary
        return Snapshot(
            source.name,
            summary,
            unread=len(summary.trace.unread),
            state=source.state,
            last_row_at=self._last_row_at,
            is_idle=summary.rows > 0 and self._age() > self._patience,
            silences=self._silences,
            progress=source.progress,
            lines=source.lines,
            problem=source.error or source.complaint(),
            change=source.change,
            changes=source.changes,
            earlier=source.earlier,
            identity=self,
            agent=source.agent,
            range=source.range,
            cycles=self._stages.cycles.summary if self._stages.cycles else None,
            steps=self._stages.steps.summary if self._stages.steps else None,
            notes=self._stages.notes,
        )


def _recurs(alert: Alert, summary: Summary, trace: Trace) -> bool:
    return trace.rows >= summary.rows and trace.row(alert.last) == summary.trace.row(alert.last)


class Unreadable(Exception):
    """A source cannot be read whole. The message is for the user."""


def read_whole(source: Source, settings: Settings) -> Analysis:
    """Reads a source to its end, for `report`, `replay` and `compare`."""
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
    return analyse(source.trace, settings)
