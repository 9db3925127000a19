"""One line for a status bar. It holds no label, subject or reason."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len

from ..findings.states import AgentState
from ..findings.totals import has_verdicts
from ..live.snapshot import Snapshot
from ..model.sessions import Quota
from ..text import words
from ..text.i18n import tr, trn
from ..text.spans import clip, listed_within
from . import agent_phrases, phrases
from .agent_phrases import held_up_by, needs_a_look, symbol
from .model import Overview, Report

_LINE_WIDTH = 60
_WIDTH_IN_A_LIST = 100
_SHORTEST_NAME = 8


def status_line(subject: Report | Overview) -> str:
    """A loop's name is the only text in it that is not looptop's own."""
    if isinstance(subject, Report):
        mark, parts = symbol(subject.snapshot), _of_one(subject, with_growth=True)
    else:
        mark = symbol(subject.snapshots[0]) if subject.snapshots else "○"
        parts = _of_several(subject)
    return f"{mark} {listed_within(parts, _LINE_WIDTH - 2)}"


def line_among_others(report: Report) -> str:
    """For a list of loops, which has more room."""
    return f"{symbol(report.snapshot)} {listed_within(_of_one(report, with_growth=False), _WIDTH_IN_A_LIST - 2)}"


def grand_total(overview: Overview) -> list[str]:
    """Loops, dollars, tokens and keeps, as far as they are known."""
    total = overview.totals
    parts = [words.loops(len(overview.reports))]
    if dollars := phrases.total_dollars(total.usage, roomy=False):
        parts.append(dollars)
    if total.tokens is not None:
        parts.append(phrases.token_count(total.tokens, total.usage.is_floor))
    if any(has_verdicts(report.loop) for report in overview.reports):
        parts.append(words.keeps(total.keeps))
    return parts


def _of_one(report: Report, with_growth: bool) -> Sequence[str | None]:
    """The most telling first, since those at the end may not fit."""
    snapshot = report.snapshot
    standing = _standing(snapshot)
    if snapshot.is_broken:
        return standing
    if report.history:
        count, *totals = phrases.one_line(report.history.loop, snapshot.settings)
        nights = trn("{count} night", "{count} nights", len(report.history.nights))
        return [*standing[:1], nights, *totals, count]
    count, *totals = phrases.one_line(snapshot.loop, snapshot.settings, with_growth)
    totals = _unless_the_alert_says_it(totals, snapshot)
    idle = agent_phrases.idle(snapshot) if snapshot.is_idle and snapshot.agent_state is None else None
    unread = words.unreadable_lines(len(snapshot.loop.unread)) if snapshot.loop.unread else None
    return [*standing[:1], _quota(snapshot), *standing[1:], count, *totals[:1], idle, unread, *totals[1:]]


def _unless_the_alert_says_it(totals: list[str], snapshot: Snapshot) -> list[str]:
    kind = snapshot.worst.kind if snapshot.worst else None
    if kind == "context":
        return [part for part in totals if part != phrases.context_share(snapshot.loop, snapshot.settings)]
    if kind == "no_keep" and not snapshot.totals.keeps:
        return [part for part in totals if part not in (phrases.per_keep(snapshot.loop), words.keeps(0))]
    return totals


def _standing(snapshot: Snapshot) -> list[str]:
    """The agent's state and the worst alert. Of the two, the one that asks more of a person comes first."""
    if snapshot.is_broken:
        return [tr("unreadable")]
    worst, state = snapshot.worst, agent_phrases.state(snapshot)
    # The state and `_quota` tell of a quota already.
    alert = worst.label if worst and worst.kind != "quota" else None
    parts = (state, alert) if held_up_by(snapshot) else (alert, state)
    return list(dict.fromkeys(filter(None, parts)))


def _quota(snapshot: Snapshot) -> str | None:
    reading = agent_phrases.tightest_quota(snapshot)
    if reading is None:
        return None
    is_limited = snapshot.agent_state is AgentState.LIMITED
    if is_limited and reading.resets and reading.resets == agent_phrases.limited_until(snapshot):
        return None  # the state says so
    return words.quota_use(reading.used, reading.resets, snapshot.now)


def _of_several(overview: Overview) -> list[str | None]:
    """The worst loop by name, if it needs a look; then what holds for all."""
    snapshots = overview.snapshots
    loops, *spent = grand_total(overview)
    quota = _tightest_quota(snapshots)
    troubled = [snapshot for snapshot in snapshots if needs_a_look(snapshot)]
    if not troubled:
        states = Counter(agent_phrases.state(snapshot, with_time=False) for snapshot in snapshots)
        return [loops, *(f"{count} {state}" for state, count in states.items() if state), quota, *spent]

    worst, *others = troubled
    trouble = _what_is_wrong(worst)
    more = tr("+{count} more", count=len(others)) if others else None
    room = _LINE_WIDTH - cell_len(f"● : {listed_within((trouble, more), _LINE_WIDTH)}")
    name = clip(worst.name, max(_SHORTEST_NAME, room))
    return [f"{name}: {trouble}", more, None if quota == trouble else quota, loops, *spent]


def _what_is_wrong(snapshot: Snapshot) -> str:
    worst = snapshot.worst
    if worst and worst.kind == "quota" and not held_up_by(snapshot):
        return worst.label
    standing = _standing(snapshot)
    return standing[0] if standing else agent_phrases.idle(snapshot)


def _tightest_quota(snapshots: list[Snapshot]) -> str | None:
    """Loops of one agent share its plan, so the newest reading of each agent stands for all of them."""
    newest: dict[str | None, tuple[Quota, Snapshot]] = {}
    for snapshot in snapshots:
        reading, known = agent_phrases.tightest_quota(snapshot), newest.get(snapshot.agent)
        if reading and (known is None or (reading.time or 0) >= (known[0].time or 0)):
            newest[snapshot.agent] = reading, snapshot
    if not newest:
        return None
    _, tightest = max(newest.values(), key=lambda pair: pair[0].used)
    return _quota(tightest)
