"""Going through a trace's alerts by row."""

from collections.abc import Iterator
from heapq import merge

from ..live.snapshot import Snapshot
from .alerts import Alert
from .rules import RULES
from .summary import Summary


def first_alert_from(summary: Summary, position: int) -> int | None:
    return next((alert.fired_at for alert in summary.episodes(fired_from=max(0, position))), None)


def next_alert(summary: Summary, position: int) -> int | None:
    return first_alert_from(summary, position + 1)


def previous_alert(summary: Summary, position: int) -> int | None:
    latest = (
        next((alert.fired_at for alert in rule.backwards(summary, position) if alert.fired_at < position), -1)
        for rule in RULES
    )
    return max((row for row in latest if row >= 0), default=None)


def history(snapshot: Snapshot) -> Iterator[Alert]:
    """Every alert, newest first."""
    of_rows = snapshot.summary.episodes_backwards(None, snapshot.rows, snapshot.now)
    return merge(reversed(snapshot.live_alerts), of_rows, key=lambda alert: alert.first, reverse=True)
