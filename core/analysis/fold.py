"""The fold. A revision, a seek and a changed limit all do the same thing: take a checkpoint and fold on from it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from ..model.settings import Settings, alarm_level
from ..model.trace import Trace
from .alerts import KINDS, Alert, each_row, episode, is_covered
from .annotations import Annotations, Window
from .breakdown import Breakdown, Spending
from .growth import Growth
from .totals import Totals

CHECKPOINT_EVERY = 4096


class Summary(NamedTuple):
    """Everything known after some number of rows. It is small, and never changes."""

    annotations: Annotations
    totals: Totals
    growth: Growth
    breakdown: Breakdown
    latest: dict[str, Alert]
    episode_counts: dict[str, int]
    outgrown: bool = False
    over_budget_from: int | None = None
    steps: "Summary | None" = None  # where rows are made of steps: what is known of those

    @property
    def trace(self) -> Trace:
        return self.annotations.trace

    @property
    def settings(self) -> Settings:
        return self.annotations.settings

    @property
    def rows_are_steps(self) -> bool:
        return self.annotations.steps

    @property
    def ceiling(self) -> int:
        return self.annotations.ceiling

    @property
    def rows(self) -> int:
        return self.totals.rows

    @property
    def has_verdicts(self) -> bool:
        return bool(self.trace.kind and self.trace.kind.verdicts) and self.totals.has_verdicts

    @property
    def window(self) -> Window | None:
        if not self.annotations.steps:
            return None
        window = self.annotations.window(self.trace.model[self.growth.latest.position] if self.growth.latest else None)
        return None if window and window.is_guess and self.outgrown else window

    @property
    def steps_left(self) -> int | None:
        return self.growth.steps_left(self.window)

    @property
    def best_score(self) -> float | None:
        return self.annotations.best_score[self.rows - 1] if self.rows else None

    @property
    def has_alerts(self) -> bool:
        """Whether a report would list any."""
        return any(self.reported_alerts())

    def alerts(self) -> list[Alert]:
        """The latest alert of each kind, active or past."""
        return [*filter(self._stands, self.latest.values()), *self._budget()]

    def episodes(self, kind: str, fired_from: int = 0) -> Iterator[Alert]:
        if kind == "budget":
            yield from (alert for alert in self._budget() if alert.first >= fired_from)
        elif self._applies(kind):
            for first in self.annotations.streaks[kind].firsts(fired_from, self.rows):
                if self._stands(alert := self._episode(kind, first)):
                    yield alert

    def fired_at(self, alert: Alert) -> int:
        """The row whose arrival raised the alert."""
        streaks = self.annotations.streaks.get(alert.kind)
        return alert.first + streaks.needed - 1 if streaks else alert.first

    def episodes_backwards(self, kind: str, started_before: int) -> Iterator[Alert]:
        if kind == "budget":
            yield from (alert for alert in self._budget() if alert.first < started_before)
        elif self._applies(kind):
            streaks, first = self.annotations.streaks[kind], started_before
            while (first := streaks.latest(min(self.rows, first + streaks.needed - 1))) is not None:
                if self._stands(alert := self._episode(kind, first)):
                    yield alert

    def reported_alerts(self) -> Iterator[Alert]:
        """By kind, then by row: each row over the ceiling, and no dry spell that has ended."""
        for kind in KINDS:
            if kind == "no_keep":
                yield from (alert for alert in self.alerts() if alert.kind == kind and alert.active)
            else:
                for alert in self.episodes(kind):
                    yield from each_row(self.annotations, alert) if kind == "ceiling" and alert.rows > 1 else [alert]

    def _episode(self, kind: str, first: int) -> Alert:
        latest = self.latest[kind]
        return latest if latest.first == first else episode(self.annotations, kind, first, self.rows)

    def _applies(self, kind: str) -> bool:
        excluded = "errors" if self.has_verdicts else "no_keep"
        return kind in self.latest and kind != excluded

    def _stands(self, alert: Alert) -> bool:
        covered = alert.kind == "errors" and self._applies("errors") and is_covered(self.annotations, alert)
        return self._applies(alert.kind) and not covered and not (alert.is_guess and self.outgrown)

    def _budget(self) -> list[Alert]:
        if self.over_budget_from is None:
            return []
        used, limit = self.totals.tokens or 0, self.annotations.settings.budget or 0
        return [Alert("budget", self.over_budget_from, self.rows - 1, True, used, limit)]

    def extended(self, stop: int) -> "Summary":
        """The summary after `stop` rows."""
        adjustments, position = self.trace.adjustments, attrgetter("position")
        due = adjustments[
            bisect_left(adjustments, self.rows, key=position) : bisect_left(adjustments, stop, key=position)
        ]
        summary = self
        for adjustment in due:
            summary = summary._with_rows(adjustment.position + 1)
            totals, crossed = summary.totals.adjusted(self.annotations, adjustment), summary.over_budget_from
            if crossed is None and self._is_over_budget(totals):
                crossed = adjustment.position
            breakdown = summary.breakdown.adjusted(adjustment)
            summary = summary._replace(totals=totals, breakdown=breakdown, over_budget_from=crossed)
        return summary._with_rows(stop)

    def _is_over_budget(self, totals: Totals) -> bool:
        budget = self.annotations.settings.budget
        return bool(budget and (totals.tokens or 0) > alarm_level(budget))

    def _with_rows(self, stop: int) -> "Summary":
        annotations, start = self.annotations, self.rows
        if stop <= start:
            return self
        totals, crossed = self.totals.extended(annotations, stop), self.over_budget_from
        if crossed is None and self._is_over_budget(totals):
            running = list(accumulate(self.trace.tokens(start, stop), initial=self.totals.tokens or 0))
            crossed = start - 1 + bisect_right(running, alarm_level(annotations.settings.budget or 0))
        spent = Spending(
            stop - start, totals.input_sum - self.totals.input_sum, totals.output_sum - self.totals.output_sum
        )
        latest, counts = self.latest.copy(), self.episode_counts.copy()
        for kind, streaks in annotations.streaks.items():
            if (first := streaks.latest(stop, fired_from=start)) is not None:
                latest[kind] = episode(annotations, kind, first, stop)
                counts[kind] = counts.get(kind, 0) + streaks.count(start, stop)
            elif kind in latest and latest[kind].active:
                latest[kind] = episode(annotations, kind, latest[kind].first, stop, so_far=latest[kind])
        return Summary(
            annotations,
            totals,
            self.growth.extended(annotations, start, stop) if annotations.steps else self.growth,
            self.breakdown.extended(annotations, start, stop, spent),
            latest,
            counts,
            self.outgrown or annotations.outgrown.find(1, start, stop) >= 0,
            crossed,
        )


class Analysis:
    """Keeps up with a trace. Only the thread that writes the trace may call `update`."""

    def __init__(self, trace: Trace, settings: Settings, steps: "Analysis | None" = None) -> None:
        """Where the rows are made of steps, `steps` is the analysis of those, which is updated first."""
        self.trace, self.settings, self.kind, self.steps = trace, settings, trace.kind, steps
        self.summary = Summary(Annotations(trace, settings), Totals(), Growth(), Breakdown.empty(), {}, {})
        self._checkpoints = [self.summary]
        self._revisions = trace.version

    def update(self) -> int:
        """Folds what is new or revised, and returns the first position that was."""
        changed = self.trace.revised_from(self._revisions, self.summary.rows)
        self._revisions = self.trace.version
        summary = self.summary
        if changed < summary.rows:
            del self._checkpoints[changed // CHECKPOINT_EVERY + 1 :]
            summary = self._checkpoints[-1]
        while summary.rows < self.trace.rows:
            stop = min(self.trace.rows, len(self._checkpoints) * CHECKPOINT_EVERY)
            if stop > changed:
                summary.annotations.write(max(summary.rows, changed), stop)
            summary = summary.extended(stop)
            if stop % CHECKPOINT_EVERY == 0:
                self._checkpoints.append(summary)
        steps = self.steps.summary if self.steps else None
        self.summary = summary if summary.steps is steps else summary._replace(steps=steps)
        return changed

    def at(self, rows: int) -> Summary:
        return self._checkpoints[rows // CHECKPOINT_EVERY].extended(rows)


def analyse(trace: Trace, settings: Settings) -> Analysis:
    analysis = Analysis(trace, settings)
    analysis.update()
    return analysis
