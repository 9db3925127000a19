"""From what a source has read to analyses: the derived traces lie between the two."""

from typing import TYPE_CHECKING

from ..analysis.fold import Analysis
from ..model.settings import Settings
from ..model.trace import Trace
from ..sources.base import Source
from .since import Start

if TYPE_CHECKING:
    from .cycles import Cycles
    from .with_steps import WithSteps


class Stages:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        self.main = Analysis(source.trace, settings)  # of the rows that the rules run on
        # Where there are both, `main` is one of these.
        self.cycles: Analysis | None = None
        self.steps: Analysis | None = None
        self.notes: tuple[str, ...] = ()
        self._own_rows, self._joined_steps = Start(), Start()
        self._grouped: Cycles | None = None
        self._joined: WithSteps | None = None

    def update(self, settings: Settings) -> int:
        """Takes up what is new, and returns the first position of `main` that was. `main` may be a new one after it."""
        source = self._source
        # An agent's flag has chosen its sessions already, so that only a time is left to cut at.
        moment = settings.since if isinstance(settings.since, float | int) else None
        since = moment if source.range else settings.since
        if source.joined_steps and settings.since == "last":
            since = source.range and source.range.since  # earlier rows would count as keeps that cost nothing
        own = self._own_rows.of(source.trace, since, source.has_backlog)
        if source.joined_steps and own.unit == "cycle":
            return self._update_both(self._joined_steps.of(source.joined_steps.trace, moment, False), settings, own)
        if own.unit == "step" and (own.sessions or settings.by == "cycle"):
            return self._update_both(own, settings)
        self.cycles = self.steps = None
        self.main = _kept(self.main, own, settings)
        return self.main.update()

    def _update_both(self, steps: Trace, settings: Settings, joined_to: Trace | None = None) -> int:
        is_a_night = self._source.has_many_logs and steps.sessions.has_unattended
        by_cycle = settings.by == "cycle" or (settings.by is None and (joined_to is not None or is_a_night))
        no_ceiling = settings._replace(ceiling=None, ceiling_usd=None)  # a ceiling is for one kind of row
        if self.steps is None or self.steps.trace is not steps:
            self._grouped = self._joined = None
        self.steps = _kept(self.steps, steps, no_ceiling if by_cycle else settings)
        changed_step = self.steps.update()
        cycles = self._join(joined_to, self.steps, changed_step) if joined_to else self._group(self.steps, changed_step)
        self.cycles = _kept(self.cycles, cycles, settings if by_cycle else no_ceiling, self.steps)
        changed_cycle = self.cycles.update()
        self.main = self.cycles if by_cycle else self.steps
        return changed_cycle if by_cycle else changed_step

    # A plain trace needs neither of the next two, so their modules are imported late.

    def _group(self, steps: Analysis, changed: int) -> Trace:
        if self._grouped is None:
            from .cycles import Cycles

            self._grouped = Cycles(self._source.work_folder, self._source.made_up_commits)
        self._grouped.update(steps.summary, changed, self._own_rows.moment)
        self.notes = self._grouped.judge.notes
        return self._grouped.trace

    def _join(self, own: Trace, steps: Analysis, changed: int) -> Trace:
        if self._joined is None or self._joined.original is not own:
            from .with_steps import WithSteps

            self._joined = WithSteps(own)
        self._joined.update(steps.summary, changed)
        return self._joined.trace


def _kept(analysis: Analysis | None, trace: Trace, settings: Settings, steps: Analysis | None = None) -> Analysis:
    """The analysis as it is, if it is still one of these."""
    is_same = analysis and analysis.trace is trace and analysis.steps is steps
    if analysis and is_same and analysis.kind == trace.kind and analysis.settings == settings:
        return analysis
    return Analysis(trace, settings, steps)
