"""Going through a trace's alerts by row."""

from collections.abc import Iterator
from heapq import merge

from .analysis.alerts import KINDS, Alert
from .analysis.fold import Summary
from .loop import Snapshot


def fired_at(summary: Summary, alert: Alert) -> int:
    """The row whose arrival raised the alert."""
    streaks = summary.marks.streaks.get(alert.kind)
    return alert.first + streaks.needed - 1 if streaks else alert.first


def next_alert(summary: Summary, position: int) -> int | None:
    following = (next(summary.episodes(kind, fired_from=position + 1), None) for kind in KINDS)
    return min((fired_at(summary, alert) for alert in following if alert), default=None)


def previous_alert(summary: Summary, position: int) -> int | None:
    fired = ((fired_at(summary, alert) for alert in summary.episodes_backwards(kind, position)) for kind in KINDS)
    latest = (next((row for row in rows if row < position), -1) for rows in fired)
    return max((row for row in latest if row >= 0), default=None)


def history(snapshot: Snapshot) -> Iterator[Alert]:
    """Every alert, newest first."""
    by_kind = (snapshot.summary.episodes_backwards(kind, snapshot.rows) for kind in KINDS)
    return merge(reversed(snapshot.silences), *by_kind, key=lambda alert: alert.first, reverse=True)
