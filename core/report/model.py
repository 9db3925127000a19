"""What a report is about, whatever form it is printed in: one loop, or several."""

import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..assemble.cuts import in_unit
from ..live.snapshot import Snapshot, totals_of, unpriced_models_of
from ..live.sources.base import Source
from ..model.alerts import Alert
from ..model.loop import Loop
from ..model.values import Record
from ..text import figures
from ..text.i18n import tr, trn
from ..text.spans import listed

if TYPE_CHECKING:
    from ..findings.history import History

# Only JSON waits for the count of earlier sessions. The other forms give it if it is there at once, as it mostly is.
AT_ONCE = 0.2  # seconds


class Report:
    """One loop. With a history its rows are nights, and the snapshot is of the latest one."""

    def __init__(self, snapshot: Snapshot, history: "History | None" = None) -> None:
        self.snapshot = snapshot
        self.history = history
        self.name = snapshot.name
        self.loop = snapshot.loop
        self.settings = snapshot.settings

    @property
    def since(self) -> float | None:
        """From when it counts, if that is not simply the first row."""
        if self.history and self.history.nights:
            return self.history.nights[0].started
        if self.snapshot.range:
            return self.snapshot.range.since
        asked = self.settings.since
        if not isinstance(asked, float | int) or self._has_no_times():
            return None
        return asked

    def _has_no_times(self) -> bool:
        return bool(self.loop.rows) and not any(row.time for row in self.loop.rows)

    def earlier_sessions(self) -> int | None:
        """Counting them can take a while."""
        return self.snapshot.range.count_earlier() if self.snapshot.range else None

    def cycle_among_others(self) -> tuple[Loop, int] | None:
        """With `--cycle`, the whole loop and that cycle's position in it, so that it can be set against the rest."""
        source = self.snapshot.identity
        if self.settings.cycle is None or len(self.loop.cycles) != 1:
            return None
        if not isinstance(source, Source):
            return self.loop, 0
        whole = in_unit(source.build(self.settings._replace(cycle=None), self.snapshot.now), "cycle")
        positions = [position for position in range(len(whole.cycles)) if whole.number(position) == self.settings.cycle]
        return (whole, positions[-1]) if positions else (self.loop, 0)

    def alerts(self) -> Iterator[Alert]:
        return self.snapshot.alerts.reported()

    @property
    def has_alerts(self) -> bool:
        return self.snapshot.alerts.has_reported

    def number(self, position: int) -> int | None:
        """An alert on a quota or on retries can come before any row."""
        return self.loop.number(position) if position >= 0 else None

    def alert_fields(self, alert: Alert, message: str) -> Record:
        return {
            "kind": alert.kind,
            "first": self.number(alert.first),
            "last": self.number(alert.last),
            "message": message,
            "active": alert.active,
            "critical": alert.is_critical,
            "time": figures.utc(alert.time) if alert.time else None,
            **alert.extra_fields,
        }

    @property
    def notes(self) -> list[str]:
        """What to know of how the rows were made, and of what they leave out."""
        settings = self.settings
        notes = own_notes(self.snapshot)
        if isinstance(settings.since, float | int) and self._has_no_times():
            notes.append(tr("--since leaves out nothing, as no row has a time"))
        if settings.until and self._has_no_times():
            notes.append(tr("--until leaves out nothing, as no row has a time"))
        if settings.by == "step" and self.loop.rows and self.loop.unit != "step":
            notes.append(tr("--by step changes nothing, as the trace has only cycles"))
        return list(dict.fromkeys(notes))

    def scope_notes(self, with_range: bool = True) -> list[str]:
        """The notes, after the range of time that is counted. A recap's title has that already."""
        if self.settings.cycle is not None:
            return self.notes
        until = None if self._has_no_times() else self.settings.until
        counted = _counted(self.since, until) if with_range else None
        left_out = self._sessions_left_out() if self.since is not None else None
        scope = listed(counted, left_out and f"{left_out} (--since all)")
        return [scope, *self.notes] if scope else self.notes

    def _sessions_left_out(self) -> str | None:
        if not self.snapshot.range or self.history:
            return None
        counts: list[int | None] = []
        counter = threading.Thread(target=lambda: counts.append(self.earlier_sessions()), name="counter", daemon=True)
        counter.start()
        counter.join(AT_ONCE)
        if not counts:
            return tr("any earlier sessions are left out")
        if not counts[0]:
            return None
        return trn("{count} earlier session left out", "{count} earlier sessions left out", counts[0])


class Overview:
    """Several loops, worst first."""

    def __init__(self, snapshots: Iterable[Snapshot]) -> None:
        self.reports = sorted(map(Report, snapshots), key=_badness, reverse=True)
        self.snapshots = [report.snapshot for report in self.reports]
        self.totals = totals_of(self.snapshots)

    @property
    def unpriced_models(self) -> list[str]:
        return unpriced_models_of(self.snapshots)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for report in self.reports for note in report.notes))

    def scope_notes(self) -> list[str]:
        since = min((report.since for report in self.reports if report.since is not None), default=None)
        until = next((report.settings.until for report in self.reports), None)
        counted = _counted(since, until)
        return [counted, *self.notes] if counted else self.notes


def own_notes(snapshot: Snapshot) -> list[str]:
    """How its rows were made, and what they leave out."""
    loop = snapshot.loop
    notes = [*snapshot.notes, *loop.cautions, *loop.doubts]
    if snapshot.totals.usage.input_is_floor and not loop.doubts:
        notes.append(calls_left_out())
    return notes


def calls_left_out() -> str:
    return tr("the log leaves out some calls, so the totals are a minimum (≥)")


def _badness(report: Report) -> tuple[object, ...]:
    """As on screen, but an alert that has ended also sets the exit code, so it beats merely being at work."""
    *trouble, is_going = report.snapshot.urgency
    return *trouble, report.has_alerts, is_going


def _counted(since: float | None, until: float | None) -> str | None:
    if since is not None and until is not None:
        return tr("counted from {start} until {end}", start=figures.dated(since), end=figures.dated(until))
    if since is not None:
        return tr("counted since {time}", time=figures.dated(since))
    if until is not None:
        return tr("counted until {time}", time=figures.dated(until))
    return None
