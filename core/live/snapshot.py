"""All that a screen or a report knows of one loop at one moment. It never changes."""

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis.alerts import Alert
from ..analysis.measures import DOLLARS
from ..analysis.rules.waiting import wait_in
from ..analysis.states import AgentState
from ..analysis.summary import Summary
from ..analysis.totals import Totals, total_of
from ..derived.stages import Stages
from ..model.trace import Trace
from ..sources.base import Change, Range, Source, State
from ..text.i18n import tr

_STALLED_FOR = 24 * 3600  # seconds at most


class Snapshot(NamedTuple):
    name: str
    summary: Summary  # of the rows that the rules run on
    state: State = State.ENDED  # the source's; an agent's is `agent_state`
    now: float | None = None  # when it was taken
    last_row_at: float | None = None  # for an agent, its last line
    is_idle: bool = False
    live_alerts: tuple[Alert, ...] = ()  # those that only a watch can know of, oldest first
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
    # Where there are both, `summary` is one of these.
    cycles: Summary | None = None
    steps: Summary | None = None
    notes: tuple[str, ...] = ()  # what to know of how the rows were made, such as that keeps are commits
    is_preview: bool = False  # just the newest rows, while the rest are read; too few to judge by

    @property
    def trace(self) -> Trace:
        return self.summary.trace

    @property
    def rows(self) -> int:
        return self.summary.rows

    @property
    def agent_state(self) -> AgentState | None:
        return self.summary.state

    def alerts(self) -> list[Alert]:
        """Of each rule, those that are active or else the latest; worst first."""
        if self.is_preview:
            return []
        latest = {alert.rule: alert for alert in self.live_alerts}.values()
        return sorted([*self.summary.alerts(self.now), *latest], key=lambda alert: alert.urgency, reverse=True)

    def active_alerts(self) -> list[Alert]:
        """Worst first."""
        if self.is_preview:
            return []
        active = [*self.summary.active_alerts(self.now), *(alert for alert in self.live_alerts if alert.active)]
        return sorted(active, key=lambda alert: alert.urgency, reverse=True)

    def worst(self) -> Alert | None:
        """The alert that gives the loop its colour: only an active one can."""
        return next(iter(self.active_alerts()), None)

    @property
    def is_broken(self) -> bool:
        return self.state in (State.FAILED, State.UNREADABLE)

    @property
    def needs_person(self) -> bool:
        """Whether the agent has asked for approval or, where its log would not show that, may have."""
        if self.agent_state is AgentState.WAITING:
            return True
        return bool(self.now and wait_in(self.summary, self.now, self.last_row_at or self.now))

    @property
    def has_stalled(self) -> bool:
        """Whether it stopped, or went quiet, without having finished."""
        if self.agent_state is None:
            # A step log is one run, which ends without a word; and a trace from last week is merely old.
            is_recent = (self.now or 0) - (self.last_row_at or 0) < _STALLED_FOR
            return self.is_idle and is_recent and not self.summary.rows_are_steps
        if self.agent_state is AgentState.FINISHED:
            return False
        return self.is_idle or self.agent_state in (AgentState.FAILED, AgentState.LIMITED)

    @property
    def urgency(self) -> tuple[bool, bool, tuple[int, ...], bool, bool]:
        """The highest comes first in a list of loops."""
        worst, is_going = self.worst(), not self.is_idle and not self.summary.is_over
        return self.needs_person, self.is_broken, worst.urgency if worst else (), self.has_stalled, is_going


def totals_of(snapshots: Sequence[Snapshot]) -> Totals:
    return total_of((each.summary for each in snapshots), has_lost_one=any(each.is_broken for each in snapshots))


def unpriced_models_of(snapshots: Sequence[Snapshot]) -> list[str]:
    return sorted({model for each in snapshots for model in each.summary.unpriced_models})


def snapshot_of(name: str, summary: Summary) -> Snapshot:
    """Of rows that have no source."""
    return Snapshot(name, summary, unread=len(summary.trace.unread))


def take_snapshot(source: Source, stages: Stages, now: float, rows: int | None = None) -> Snapshot:
    """With `rows`, as things stood when there were that many."""
    summary = stages.main.summary if rows is None else stages.main.at(rows)
    cycles, steps = (each.summary if each else None for each in (stages.cycles, stages.steps))
    if stages.cycles and not summary.is_whole:
        if stages.main is stages.cycles:
            cycles, steps = summary, summary.steps
        else:
            cycles, steps = stages.cycles.at(stages.cycles.summary.rows_ended_by(summary.rows)), summary
    last_sign = last_written(source, summary, now) if rows is None else None
    return Snapshot(
        source.name,
        summary,
        state=source.state,
        now=now,
        last_row_at=last_sign,
        is_idle=last_sign is not None and now - last_sign > summary.patience,
        progress=source.progress,
        unread=len(summary.trace.unread),
        lines=source.lines,
        problem=source.error or source.complaint(),
        change=source.change,
        changes=source.changes,
        earlier=source.earlier,
        identity=source,
        agent=source.agent,
        range=source.range,
        cycles=cycles,
        steps=steps,
        notes=(*stages.notes, *_notes_on_limits(summary)),
    )


def _notes_on_limits(summary: Summary) -> list[str]:
    settings = summary.settings
    has_limit = settings.budget_usd or DOLLARS.ceiling(settings, summary.trace.unit)
    if has_limit and settings.list_prices and summary.totals.tokens and summary.totals.usd is None:
        return [tr("no price is known, so a limit in dollars cannot raise an alert")]
    return []


def last_written(source: Source, summary: Summary, now: float) -> float | None:
    """By an agent's own clock where it has one, since a log can be touched or copied long after."""
    sessions = summary.of_steps.trace.sessions
    if not summary.rows and not sessions:
        return None
    last_line = None if sessions.latest is None else sessions.turns[sessions.latest].last_line
    moment = source.modified if source.joined_steps else last_line or source.modified
    return moment and min(now, moment)
