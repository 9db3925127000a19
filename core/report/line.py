"""One line for a status bar. It holds no label, subject or reason."""

from collections import Counter

from rich.cells import cell_len, set_cell_size

from ..analysis.states import AgentState
from ..live.snapshot import Snapshot
from ..text import agent_phrases, figures, phrases
from ..text.i18n import tr
from ..text.standing import held_up_by, needs_a_look, symbol
from .model import Overview, Report

LINE_WIDTH = 60
_SHORTEST_NAME = 8


def status_line(subject: Report | Overview, width: int = LINE_WIDTH) -> str:
    """A loop's name is the only text in it that is not looptop's own."""
    if isinstance(subject, Report):
        mark, parts = symbol(subject.snapshot), _of_one(subject.snapshot)
    else:
        mark, parts = next(map(symbol, subject.snapshots), "○"), _of_several(subject, width)
    return f"{mark} {phrases.joined(parts, width - 2)}"


def grand_total(overview: Overview) -> list[str]:
    """Loops, tokens, keeps and dollars, as far as they are known."""
    total = overview.total
    tokens = phrases.at_least(figures.short(total.tokens), total.is_floor)
    has_verdicts = any(report.summary.has_verdicts for report in overview.reports)
    parts = (
        phrases.loops(len(overview.reports)),
        phrases.total_dollars(total, roomy=False),
        None if total.tokens is None else tr("{count} tokens", count=tokens),
        phrases.keeps(total.keeps) if has_verdicts else None,
    )
    return list(filter(None, parts))


def _standing(snapshot: Snapshot) -> list[str]:
    """The agent's state and the worst alert. Of the two, the one that asks more of a person comes first."""
    if snapshot.is_broken:
        return [tr("unreadable")]
    worst, state = snapshot.worst(), agent_phrases.state(snapshot)
    # The state and `_quota` tell of a quota already.
    alert = phrases.label(worst) if worst and worst.kind != "quota" else None
    return list(dict.fromkeys(filter(None, (state, alert) if held_up_by(snapshot) else (alert, state))))


def _quota(snapshot: Snapshot) -> str | None:
    reading = agent_phrases.tightest_quota(snapshot)
    if reading is None or (reading.resets and reading.resets == _waits_until(snapshot)):
        return None
    return agent_phrases.quota_use(reading.used, reading.resets, snapshot.now)


def _waits_until(snapshot: Snapshot) -> float | None:
    return agent_phrases.limited_until(snapshot) if snapshot.agent_state is AgentState.LIMITED else None


def _of_one(snapshot: Snapshot) -> list[str | None]:
    if snapshot.is_broken:
        return [*_standing(snapshot)]
    standing, (rows, *rest) = _standing(snapshot), phrases.one_line(snapshot.summary)
    idle = agent_phrases.idle(snapshot) if snapshot.is_idle and snapshot.agent_state is None else None
    unread = phrases.unread_count(snapshot.unread) if snapshot.unread else None
    return [*standing[:1], _quota(snapshot), *standing[1:], rows, *rest[:1], idle, unread, *rest[1:]]


def _of_several(overview: Overview, width: int) -> list[str | None]:
    """The worst loop by name, if it needs a look; then what holds for all."""
    snapshots = overview.snapshots
    loops, *spent = grand_total(overview)
    quota = _tightest_quota(snapshots)
    if not (troubled := list(filter(needs_a_look, snapshots))):
        states = Counter(filter(None, map(agent_phrases.state, snapshots)))
        return [loops, *(f"{count} {state}" for state, count in states.items()), quota, *spent]
    worst, others = troubled[0], len(troubled) - 1
    said = _what_is_wrong(worst)
    more = tr("+{count} more", count=others) if others else None
    room = width - cell_len(f"● : {phrases.joined((said, more), width)}")
    name = _clipped(worst.name, max(_SHORTEST_NAME, room))
    return [f"{name}: {said}", more, None if quota == said else quota, loops, *spent]


def _what_is_wrong(snapshot: Snapshot) -> str:
    worst = snapshot.worst()
    if worst and worst.kind == "quota" and not held_up_by(snapshot):
        return phrases.label(worst)
    return next(iter(_standing(snapshot)), None) or agent_phrases.idle(snapshot)


def _tightest_quota(snapshots: list[Snapshot]) -> str | None:
    """Loops of one agent share its plan, so the newest reading of each agent stands for all of them."""
    readings = [(reading, each) for each in snapshots if (reading := agent_phrases.tightest_quota(each))]
    newest = {each.agent: (reading, each) for reading, each in sorted(readings, key=lambda pair: pair[0].time or 0)}
    return _quota(max(newest.values(), key=lambda pair: pair[0].used)[1]) if newest else None


def _clipped(name: str, width: int) -> str:
    return name if cell_len(name) <= width else set_cell_size(name, width - 1) + "…"
