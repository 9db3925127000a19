"""Going through a trace's alerts by row."""

from collections.abc import Iterator
from heapq import merge

from ..live.loop import Snapshot
from .alerts import KINDS, Alert
from .fold import Summary


def first_alert_from(summary: Summary, position: int) -> int | None:
    following = (next(summary.episodes(kind, fired_from=position), None) for kind in KINDS)
    return min(map(summary.fired_at, filter(None, following)), default=None)


def next_alert(summary: Summary, position: int) -> int | None:
    return first_alert_from(summary, position + 1)


def previous_alert(summary: Summary, position: int) -> int | None:
    fired = (map(summary.fired_at, summary.episodes_backwards(kind, position)) for kind in KINDS)
    latest = (next((row for row in rows if row < position), -1) for rows in fired)
    return max((row for row in latest if row >= 0), default=None)


def history(snapshot: Snapshot) -> Iterator[Alert]:
    """Every alert, newest first."""
    by_kind = (snapshot.summary.episodes_backwards(kind, snapshot.rows) for kind in KINDS)
    return merge(reversed(snapshot.silences), *by_kind, key=lambda alert: alert.first, reverse=True)
