"""All that a screen or a report knows of one loop at one moment. It never changes."""

import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..findings import states
from ..findings.alerts import Alerts
from ..findings.measures import has_unpriced_limit
from ..findings.pace import patience
from ..findings.states import AgentState
from ..findings.totals import Totals, total_of, totals, unpriced_models
from ..model.alerts import Alert
from ..model.loop import Loop
from ..model.settings import Settings
from ..model.values import DAY
from ..tail.following import Change
from ..tail.listing import Obstacle
from ..text.i18n import tr
from .sources.base import Part, Range, Source, SourceState, describe_obstacles


class Snapshot(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    loop: Loop
    settings: Settings
    now: float  # when it was taken
    # Worked out beforehand, so that a screen need not
    totals: Totals
    alerts: Alerts
    active_alerts: tuple[Alert, ...]  # worst first
    # Which loop it is
    identity: object = None  # its source, since a name may change
    agent: str | None = None
    part: Part | None = None
    range: Range | None = None
    notes: tuple[str, ...] = ()  # what to know of how the rows were made, such as that keeps are commits
    earlier: Loop | None = None  # the run that this one replaced
    # How its source is doing
    source_state: SourceState = SourceState.ENDED
    problem: str | None = None  # why there is nothing to show, or nothing new
    obstacles: tuple[Obstacle, ...] = ()  # what had to be left out
    progress: float | None = None
    is_preview: bool = False  # just the newest rows, while the rest are read; too few to judge by
    lines: int = 0
    change: Change | None = None  # the latest, of `changes` in all
    changes: int = 0
    last_row_at: float | None = None  # for an agent, its last line
    is_idle: bool = False

    @property
    def rows(self) -> int:
        return len(self.loop.rows)

    @property
    def agent_state(self) -> AgentState | None:
        return states.agent_state(self.loop)

    @property
    def worst(self) -> Alert | None:
        """The alert that gives the loop its colour: only an active one can."""
        return self.active_alerts[0] if self.active_alerts else None

    @property
    def troubles(self) -> tuple[str, ...]:
        """Its obstacles, as sentences."""
        return describe_obstacles(self.obstacles)

    @property
    def is_broken(self) -> bool:
        return self.source_state in (SourceState.FAILED, SourceState.UNREADABLE)

    @property
    def needs_person(self) -> bool:
        """Whether the agent has asked for approval or, where its log would not show that, may have."""
        return states.needs_person(self.loop, self.settings, self.now, self.last_row_at or self.now)

    @property
    def has_stalled(self) -> bool:
        """Whether it stopped, or went quiet, without having finished."""
        state = self.agent_state
        if state is None:
            # A step log is one run, which ends without a word; and a trace from last week is merely old.
            is_recent = self.now - (self.last_row_at or 0) < DAY
            return self.is_idle and is_recent and self.loop.unit == "cycle"
        if state is AgentState.FINISHED:
            return False
        return self.is_idle or state in (AgentState.FAILED, AgentState.LIMITED)

    @property
    def urgency(self) -> tuple[bool, bool, tuple[int, ...], bool, bool]:
        """The highest comes first in a list of loops."""
        of_worst_alert = self.worst.urgency if self.worst else ()
        is_going = not self.is_idle and not states.is_over(self.loop)
        return self.needs_person, self.is_broken, of_worst_alert, self.has_stalled, is_going


def snapshot_of(
    name: str, loop: Loop, settings: Settings, now: float | None = None, watched: Sequence[Alert] = ()
) -> Snapshot:
    """Of a loop by itself. `watched` are the alerts that only a live watch can know of, oldest first."""
    if now is None:
        now = time.time()
    alerts = Alerts(loop, settings, now, watched)
    return Snapshot(
        name=name,
        loop=loop,
        settings=settings,
        now=now,
        totals=totals(loop),
        alerts=alerts,
        active_alerts=tuple(alerts.active()),
        notes=(*loop.notes, *_notes_on_limits(loop, settings)),
    )


def take_snapshot(
    source: Source, loop: Loop, settings: Settings, now: float, watched: Sequence[Alert] = ()
) -> Snapshot:
    """Of a loop that was built from this source, and of how the source is doing."""
    snapshot = snapshot_of(source.name, loop, settings, now, watched)
    last_row_at = last_sign_of(source, loop, now)
    return replace(
        snapshot,
        identity=source,
        agent=source.agent,
        part=source.part,
        range=source.range,
        notes=(*source.notes, *snapshot.notes),
        source_state=source.state,
        problem=source.error or source.complaint(),
        obstacles=tuple(source.obstacles),
        progress=source.progress,
        lines=source.lines,
        change=source.change,
        changes=source.changes,
        last_row_at=last_row_at,
        is_idle=last_row_at is not None and now - last_row_at > patience(loop, settings),
    )


def last_sign_of(source: Source, loop: Loop, now: float) -> float | None:
    """When the loop last showed life, as far as its files tell."""
    if not loop.rows and not loop.turns:
        return None
    written = source.last_written(loop)
    return min(now, written) if written else None


def totals_of(snapshots: Sequence[Snapshot]) -> Totals:
    has_lost_one = any(each.is_broken for each in snapshots)
    return total_of([each.loop for each in snapshots], has_lost_one=has_lost_one)


def unpriced_models_of(snapshots: Sequence[Snapshot]) -> list[str]:
    return sorted({model for each in snapshots for model in unpriced_models(each.loop)})


def _notes_on_limits(loop: Loop, settings: Settings) -> list[str]:
    if settings.list_prices and has_unpriced_limit(loop, settings):
        return [tr("no price is known, so a limit in dollars cannot raise an alert")]
    return []
