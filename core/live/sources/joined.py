"""A trace together with what is joined to it: tables of scores, and an agent's steps."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...assemble.builder import Material
from ...assemble.cuts import between
from ...model.loop import Loop
from ...model.settings import Settings
from ...text.i18n import tr
from .base import Source, SourceState

if TYPE_CHECKING:
    from ..agent_work import JoinedSteps


class JoinedSource(Source):
    """It reads its parts in turn. The joining itself is the Builder's work."""

    def __init__(
        self, own: Source, night: "JoinedSteps | None" = None, tables: Sequence[Source] = (), is_asked_for: bool = False
    ) -> None:
        """A table of scores that was not asked for is joined only if it agrees with the trace."""
        super().__init__(own.name)
        self.own = own
        self.night = night
        self.place = own.place
        self.agent = own.agent
        self.parts = [own, *tables]
        if night:
            self.agent = night.agent
            self.parts.append(night)
        self._tables = tables
        self._is_asked_for = is_asked_for
        self._has_started_night = False
        self._take_over_state()

    def material(self) -> Material:
        material = self.own.material()._replace(
            scores=tuple(table.recorder for table in self._tables),
            scores_are_asked_for=self._is_asked_for,
            is_complete=not self.has_backlog,
        )
        if self.night is None:
            return material
        return material._replace(
            agent_steps=self.night.recorder,
            work_folder=self.night.work_folder,
            trace_folder=self.place.parent if self.place else None,
            choose=self._from_last_session,
            doubts=material.doubts + self.night.material().doubts,
        )

    def pump(self) -> bool:
        more_of_own = self.own.pump()
        more_of_others = self._pump_the_others(own_is_read=not more_of_own)
        return more_of_own or more_of_others

    def wait_for_more(self) -> bool:
        if self.own.state is not SourceState.ENDED:
            more = self.own.wait_for_more()
            self._take_over_state()
            if more or self.error:
                return more
            self.own.finish()
        return self._pump_the_others(own_is_read=True)

    def finish(self) -> None:
        for part in self.parts:
            part.finish()
        self._take_over_state()

    def close(self) -> None:
        for part in self.parts:
            part.close()

    def last_written(self, loop: Loop) -> float | None:
        return self.modified if self.night else super().last_written(loop)

    def preview(self) -> Source | None:
        return None if self.night else self.own.preview()

    @property
    def lines(self) -> int:
        return self.own.lines

    @property
    def is_hopeless(self) -> bool:
        return self.own.is_hopeless

    def complaint(self) -> str | None:
        kind = self.recorder.kind
        if kind and kind.unit == "step" and (self.night or self._is_asked_for):
            return tr("this trace has steps, and only cycles can be joined")
        if self._is_asked_for:
            for table in self._tables:
                if problem := _problem_of(table):
                    return f"{table.name}: {problem}"
        if complaint := self.own.complaint():
            return complaint
        if self.night and self.state is SourceState.ENDED:
            return self.night.error  # in a watch, the agent may yet begin
        return None

    def is_still(self) -> bool:
        return all(part.is_still() for part in self.parts)

    def folders(self) -> set[Path]:
        return {folder for part in self.parts for folder in part.folders()}

    def file_names(self) -> set[str] | None:
        names: set[str] = set()
        for part in self.parts:
            theirs = part.file_names()
            if theirs is None:
                return None
            names |= theirs
        return names

    def _from_last_session(self, whole: Loop, settings: Settings, _now: float) -> Loop:
        """Under `--since last`, earlier rows would count as keeps that cost nothing."""
        if settings.since == "last" and self.range:
            return between(whole, self.range.since, None)
        return whole

    def _pump_the_others(self, own_is_read: bool) -> bool:
        more = False
        for table in self._tables:
            more |= table.pump()
        if self.night and own_is_read and not more and not self._has_started_night:
            # How far back the agent's logs are read depends on the trace's rows.
            rows = self.builder.joined_rows(self.material(), Settings(list_prices=False)).rows
            self.night.reach_back_to = [row.time for row in rows if row.time]
            self._has_started_night = True
        if self.night and self._has_started_night:
            more |= self.night.pump()
        self._take_over_state()
        return more

    def _take_over_state(self) -> None:
        """What the loop is said to be doing is what its trace is doing."""
        own = self.own
        self.recorder = own.recorder
        self.earlier = own.earlier
        self.state = own.state
        self.error = own.error
        self.change = own.change
        self.changes = own.changes
        self.progress = own.progress
        self.modified = own.modified
        self.has_backlog = any(part.has_backlog for part in self.parts)
        self.obstacles = [each for part in self.parts for each in part.obstacles]
        if self.night:
            self.range = self.night.range
            self.progress = own.progress or self.night.progress
            self.modified = max(own.modified or 0, self.night.modified or 0) or None


def _problem_of(table: Source) -> str | None:
    if problem := table.error or table.complaint():
        return problem
    rows = table.recorder.rows
    if rows and not any(row.score is not None or row.commit for row in rows):
        return tr("no column of scores or commits")
    return None
