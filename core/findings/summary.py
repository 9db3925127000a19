"""Everything known after some number of rows. It never changes; each figure is worked out when first asked for."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from operator import attrgetter
from typing import TYPE_CHECKING

from ..model.sessions import Quota
from ..model.settings import Settings
from ..model.trace import Trace
from .alerts import Alert
from .annotations import Annotations, Window
from .breakdown import Breakdown
from .checkpoints import last_within
from .cost import Cost
from .growth import Growth, growth_of
from .pace import patience
from .quota import Quotas
from .rules import RULES, Rule
from .states import AgentState, Status, open_sessions, status_of
from .totals import Totals
from .windows import Crowding, WindowUse

if TYPE_CHECKING:
    from .scores import Score


class Summary:
    def __init__(
        self, annotations: Annotations, rows: int, steps: "Summary | None" = None, is_whole: bool = True
    ) -> None:
        self.annotations, self.rows = annotations, rows
        self.steps = steps  # where rows are made of steps: what is known of those
        self.is_whole = is_whole  # False part of the way through a replay
        self.trace: Trace = annotations.trace
        self.settings: Settings = annotations.settings
        self.rows_are_steps: bool = annotations.steps
        self.ceiling: int = annotations.ceiling
        self._found: dict[Rule, Sequence[Alert]] = {}

    @property
    def of_steps(self) -> "Summary":
        """The summary whose positions those of growth are."""
        return self.steps or self

    def row_of_step(self, step: int) -> int:
        """The row that a step is in. For one that is in none yet, the last row."""
        row = self.trace.row_of_step[step] if self.steps and step >= 0 else step
        return self.rows - 1 if row is None else min(row, self.rows - 1)

    def rows_ended_by(self, steps: int) -> int:
        """How many rows, from the first on, lie wholly within this many steps."""
        if not self.steps:
            return min(steps, self.rows)
        last_steps = enumerate(self.trace.last_step.values(0, self.rows))
        return next((row for row, step in last_steps if step is not None and step >= steps), self.rows)

    @cached_property
    def patience(self) -> float:
        """How many seconds without a row are too many."""
        return patience(self, ())

    def time_of(self, position: int) -> float | None:
        return self.trace.time[position] if position >= 0 else None

    # Tokens and dollars

    @cached_property
    def totals(self) -> Totals:
        return self.totals_after(self.rows)

    def totals_after(self, rows: int) -> Totals:
        ledger = self.annotations.ledger
        return self.annotations.checkpoints.fold(Totals, rows, Totals(), lambda s, a, b: s.extended(ledger, a, b))

    def rows_within(self, measure: Callable[[Cost], float], level: float) -> int:
        """How many rows it takes, from the first on, before one brings the total over `level`."""
        return last_within(self.rows, lambda rows: measure(self.totals_after(rows)) <= level)

    def dollars(self, start: int, stop: int) -> list[float | None]:
        """Where any row has a price, one that used no tokens has cost 0."""
        dollars = self.annotations.ledger.dollars(start, stop)
        if None not in dollars or self.totals.usd is None:
            return dollars
        is_free = self.annotations.ledger.is_free(start, stop)
        return [0.0 if usd is None and free else usd for usd, free in zip(dollars, is_free, strict=True)]

    def row_usd(self, position: int) -> tuple[float, bool] | None:
        """A row's dollars, and whether they are an estimate."""
        usd = self.dollars(position, position + 1)[0]
        return None if usd is None else (usd, self.annotations.ledger.is_estimate(position))

    @property
    def unpriced_models(self) -> list[str]:
        return sorted(self.totals.unpriced_models | self.of_steps.totals.unpriced_models)

    @cached_property
    def breakdown(self) -> Breakdown:
        if (steps := self.steps) and (joined := self.trace.joined):
            known = steps.breakdown.of_a_join(joined, steps.annotations, steps.rows, self.annotations, self.rows)
            return known.with_the_rest_of(self.totals)
        if steps:
            return steps.breakdown
        annotations, empty = self.annotations, Breakdown({}, {}, {}, {})
        return annotations.checkpoints.fold(Breakdown, self.rows, empty, lambda s, a, b: s.extended(annotations, a, b))

    # Verdicts and scores

    @property
    def has_verdicts(self) -> bool:
        return bool(self.trace.kind and self.trace.kind.verdicts) and self.totals.has_verdicts

    @cached_property
    def score(self) -> "Score | None":
        trace, checkpoints = self.trace, self.annotations.checkpoints
        if not trace.score:
            return None
        from .scores import Scores  # most traces have none, and start-up is most of a `--line`

        return checkpoints.fold(Scores, self.rows, Scores(), lambda s, a, b: s.extended(trace, a, b)).score()

    @property
    def best_score(self) -> float | None:
        return self.score.best if self.score else None

    # The context

    @cached_property
    def growth(self) -> Growth:
        if self.steps:
            return self.steps.growth
        return growth_of(self.annotations, self.rows) if self.rows_are_steps else Growth()

    @cached_property
    def window_use(self) -> WindowUse:
        annotations, empty = self.annotations, WindowUse((), {})
        if not self.rows_are_steps or self.settings.window == 0:
            return empty
        return annotations.checkpoints.fold(WindowUse, self.rows, empty, lambda s, a, b: s.extended(annotations, a, b))

    @cached_property
    def crowdings(self) -> list[Crowding]:
        return self.window_use.crowdings()

    @property
    def outgrown(self) -> bool:
        return self.of_steps.window_use.outgrown

    @cached_property
    def window(self) -> Window | None:
        """Of the newest conversation."""
        if not self.rows_are_steps:
            return self.steps.window if self.steps else None
        trace, latest = self.trace, self.growth.latest
        model = (trace.model[latest.position], trace.provider[latest.position]) if latest else (None, None)
        window = self.annotations.window(*model)
        return None if window and window.is_guess and self.outgrown else window

    @property
    def steps_left(self) -> int | None:
        return None if self.is_over else self.growth.steps_left(self.window)

    # An agent's sessions

    @cached_property
    def status(self) -> Status | None:
        """Sessions tell only how things stand now, so there is none part of the way through a replay."""
        if not self.is_whole:
            return None
        return self.steps.status if self.steps else status_of(self.trace.sessions)

    @property
    def state(self) -> AgentState | None:
        return self.status.state if self.status else None

    @property
    def is_over(self) -> bool:
        return self.status is not None and self.status.is_over

    @cached_property
    def open_sessions(self) -> set[str]:
        return open_sessions(self.trace.sessions, self.status) if self.status else set()

    @cached_property
    def quotas(self) -> Quotas:
        if self.steps:
            return self.steps.quotas
        readings, checkpoints = self.trace.sessions.quota, self.annotations.quota_checkpoints
        count = len(readings) if self.is_whole else bisect_left(readings, self.rows, key=attrgetter("position"))
        return checkpoints.fold(Quotas, count, Quotas({}, {}, {}, []), lambda s, a, b: s.extended(readings[a:b], a))

    @cached_property
    def quota(self) -> list[Quota]:
        """The last reading of each window, the shortest window first."""
        return sorted(self.quotas.latest.values(), key=lambda reading: reading.minutes or 0)

    # Alerts. A quota's ends by the clock, so these take the time: by default the present, or in a replay the row's.

    def found(self, rule: Rule) -> Sequence[Alert]:
        if rule not in self._found:
            self._found[rule] = rule.find(self)
        return self._found[rule]

    def clock(self, now: float | None = None) -> float:
        if not self.is_whole:
            return self.trace.time.last_before(self.rows) or 0
        return time.time() if now is None else now

    def alerts(self, now: float | None = None) -> list[Alert]:
        """Of each rule, those that are active or else the latest."""
        now = self.clock(now)
        return [alert.as_of(now) for rule in RULES for alert in rule.current(self)]

    @cached_property
    def _active(self) -> list[Alert]:
        return [alert for rule in RULES for alert in rule.active(self)]

    def active_alerts(self, now: float | None = None) -> list[Alert]:
        now = self.clock(now)
        return [alert for each in self._active if (alert := each.as_of(now)).active]

    def reported_alerts(self, now: float | None = None) -> Iterator[Alert]:
        """By kind, then by row."""
        now = self.clock(now)
        return (alert.as_of(now) for rule in RULES for alert in rule.reported(self))

    @property
    def has_alerts(self) -> bool:
        """Whether a report would list any."""
        return any(self.reported_alerts())

    def episodes(self, fired_from: int = -1) -> Iterator[Alert]:
        """In the order that they fired."""
        each, now = (rule.episodes(self, fired_from) for rule in RULES), self.clock()
        return (alert.as_of(now) for alert in merge(*each, key=attrgetter("fired_at")))

    def episodes_backwards(self, kind: str | None, started_before: int, now: float | None = None) -> Iterator[Alert]:
        each = (rule.backwards(self, started_before) for rule in RULES if kind in (None, rule.kind))
        now = self.clock(now)
        return (alert.as_of(now) for alert in merge(*each, key=attrgetter("first"), reverse=True))

    def earlier(self, alert: Alert) -> int:
        """How many of its rule's episodes came before this one."""
        return alert.rule.earlier(self, alert)
