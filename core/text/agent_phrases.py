"""The words for what an agent is doing, and for its plan's quota. Only names and numbers from the log are in them."""

import time
from typing import TYPE_CHECKING

from rich.cells import cell_len

from ..analysis.states import AgentState
from ..model.sessions import Quota
from . import figures
from .i18n import later, tr
from .phrases import DOT

if TYPE_CHECKING:
    from ..live.snapshot import Snapshot

_STATES = {
    AgentState.WORKING: later("working"),
    AgentState.WAITING: later("waiting"),
    AgentState.RETRYING: later("retrying"),
    AgentState.LIMITED: later("out of quota"),
    AgentState.FINISHED: later("finished"),
    AgentState.FAILED: later("failed"),
}


def idle(snapshot: "Snapshot") -> str:
    return f"{tr('idle')} {figures.span(_now(snapshot) - (snapshot.last_row_at or 0))}"


def state(snapshot: "Snapshot") -> str | None:
    """`working`, `waiting`, `retrying ×7`, `out of quota until 05:00`, `finished`, `failed` or `idle 6h`."""
    status = snapshot.summary.status
    if status is None:
        return None
    if status.state is AgentState.WORKING and snapshot.needs_person:
        # A watch has an alert, which tells for how long.
        return tr("waiting?") if snapshot.live_alerts or not snapshot.is_idle else tr("waiting?") + DOT + idle(snapshot)
    if snapshot.is_idle and status.state in (AgentState.WORKING, AgentState.RETRYING):
        return idle(snapshot)
    if status.state is AgentState.RETRYING:
        return tr("retrying ×{count}", count=status.turn.retries)
    if status.state is AgentState.LIMITED:
        return out_of_quota(limited_until(snapshot), _now(snapshot))
    return tr(_STATES[status.state])


def limited_until(snapshot: "Snapshot") -> float | None:
    """When the client says that it may go on, or else when the windows that are used up reset."""
    status = snapshot.summary.status
    used_up = [each.resets for each in snapshot.summary.quota if each.used >= 1 and each.resets]
    return (status.turn.resets if status else None) or max(used_up, default=None)


def doing(snapshot: "Snapshot") -> str | None:
    """`in exec` or `asks to use Bash`, while a tool call is open."""
    status = snapshot.summary.status
    if status is None or not status.is_open:
        return None
    if status.turn.asks_for:
        return tr("asks to use {tool}", tool=status.turn.asks_for)
    calls = list(status.turn.open_calls.values())
    return tr("in {tool}", tool=calls[-1].tool) if calls and calls[-1].tool else None


def tightest_quota(snapshot: "Snapshot") -> Quota | None:
    """The window that is most used. A reading from before its reset says nothing of the present."""
    current = (each for each in snapshot.summary.quota if not each.resets or each.resets > _now(snapshot))
    return max(current, key=lambda each: (min(each.used, 1), each.resets or 0), default=None)


def quota(snapshot: "Snapshot", width: int | None = None) -> str | None:
    """`quota 93% · resets 05:00`, or the longest form that fits. The time is never cut: the words go first."""
    if (reading := tightest_quota(snapshot)) is None:
        return None
    now, percent = _now(snapshot), figures.percent(reading.used)
    forms = [tr("quota {percent}", percent=percent)]
    if reading.resets:
        at = figures.moment(reading.resets, now)
        longest = f"{forms[0]}{DOT}{resets(reading.resets, now)}"
        forms = [longest, quota_use(reading.used, reading.resets, now), f"{percent} ↻{at}", f"↻{at}"]
    return next((form for form in forms if width is None or cell_len(form) <= width), forms[-1])


def resets(moment: float | None, now: float | None = None) -> str | None:
    if moment is None:
        return None
    if moment <= (time.time() if now is None else now):
        return tr("was reset {time}", time=figures.moment(moment, now))
    return tr("resets {time}", time=figures.moment(moment, now))


def quota_use(used: float, until: float | None, now: float | None = None) -> str:
    percent = figures.percent(used)
    if until is None:
        return tr("quota {percent}", percent=percent)
    return tr("quota {percent} until {time}", percent=percent, time=figures.moment(until, now))


def out_of_quota(until: float | None, now: float | None = None) -> str:
    if until is None:
        return tr("out of quota")
    if until <= (time.time() if now is None else now):
        return tr("ran out of quota")
    return tr("out of quota until {time}", time=figures.moment(until, now))


def _now(snapshot: "Snapshot") -> float:
    return time.time() if snapshot.now is None else snapshot.now
