"""A trace together with what is joined to it: a table of scores, and an agent's steps."""

from collections.abc import Sequence
from pathlib import Path

from ..agents.night import Night
from ..model.trace import Trace
from ..sources.base import Source, State
from ..wording.i18n import tr
from .commit_dates import DatedByCommits
from .scores import WithScores, agrees, matches

# What the loop is said to be doing is what its trace is doing.
_AS_THE_TRACE = ("earlier", "state", "error", "change", "changes", "progress", "modified")


class JoinedSource(Source):
    def __init__(
        self, own: Source, night: Night | None = None, tables: Sequence[Source] = (), is_asked_for: bool = False
    ) -> None:
        """A table of scores that was not asked for is joined only if it agrees with the trace."""
        super().__init__(own.name)
        self.own, self.night, self._tables, self._is_asked_for = own, night, tables, is_asked_for
        self.place, self.agent = own.place, night.agent if night else own.agent
        self.joined_steps = night
        self.parts = [own, *tables, *filter(None, [night])]
        self._scored: WithScores | None = None
        self._scored_from: object = None
        self._dated: DatedByCommits | None = None
        self._has_started_night = False
        self._take_over()

    @property
    def lines(self) -> int:
        return self.own.lines

    @property
    def is_hopeless(self) -> bool:
        return self.own.is_hopeless

    def complaint(self) -> str | None:
        if (self.night or self._is_asked_for) and self.trace.unit == "step":
            return tr("this trace has steps, and only cycles can be joined")
        for table in self._tables if self._is_asked_for else ():
            if problem := table.error or table.complaint():
                return f"{table.name}: {problem}"
            if table.trace.rows and not (table.trace.score or table.trace.commit):
                return f"{table.name}: " + tr("no column of scores or commits")
        return self.own.complaint() or (self.night.error if self.night and self.state is State.ENDED else None)

    def preview(self) -> Source | None:
        return None if self.night else self.own.preview()

    def pump(self) -> bool:
        more = self.own.pump()
        return self._pump_the_others(own_is_read=not more) or more

    def wait_for_more(self) -> bool:
        if self.own.state is not State.ENDED:
            if self.own.wait_for_more():
                self._take_over(joins=False)
                return True
            if self.own.error:
                self._take_over()
                return False
            self.own.finish()
        return self._pump_the_others(own_is_read=True)

    def finish(self) -> None:
        for part in self.parts:
            part.finish()
        self._take_over()

    def folders(self) -> set[Path]:
        return set[Path]().union(*(part.folders() for part in self.parts))

    def is_still(self) -> bool:
        return all(part.is_still() for part in self.parts)

    def file_names(self) -> set[str] | None:
        names = [part.file_names() for part in self.parts]
        return None if None in names else set[str]().union(*filter(None, names))

    def close(self) -> None:
        for part in self.parts:
            part.close()

    def _pump_the_others(self, own_is_read: bool) -> bool:
        more = any([table.pump() for table in self._tables])  # noqa: C419 (each must have its turn)
        if self.night and own_is_read and not more and not self._has_started_night:
            # How far back the agent's logs are read depends on the trace's rows.
            self._take_over()
            self.night.reach_back_to = list(filter(None, self.trace.time.span(0, self.trace.rows)))
            self._has_started_night = True
        if self.night and self._has_started_night:
            more |= self.night.pump()
        self._take_over(joins=own_is_read or not self.own.has_backlog)
        return more

    def _take_over(self, joins: bool = True) -> None:
        for name in _AS_THE_TRACE:
            setattr(self, name, getattr(self.own, name))
        self.has_backlog = any(part.has_backlog for part in self.parts)
        self.trace = self._with_times(self._with_scores(self.own.trace)) if joins else self.own.trace
        if night := self.night:
            self.range, self.progress = night.range, self.progress or night.progress
            self.modified = max(self.modified or 0, night.modified or 0) or None

    def _with_scores(self, trace: Trace) -> Trace:
        tables = [each.trace for each in self._tables if each.trace.score or each.trace.commit]
        if not tables or trace.unit == "step" or (trace.score and not self._is_asked_for):
            return trace
        versions = [(each.identity, each.version, each.rows) for each in (trace, *tables)]
        if versions != self._scored_from:
            self._scored_from, scored, self._scored = versions, self._scored, None
            for table in tables:
                matched = matches(trace, table)
                if self._is_asked_for or agrees(trace, table, matched):
                    is_same = scored and scored.original is trace and scored.table is table
                    self._scored = scored if scored and is_same else WithScores(trace, table)
                    self._scored.update(matched)
                    break
        return self._scored.trace if self._scored else trace

    def _with_times(self, trace: Trace) -> Trace:
        if self.night is None:
            return trace
        if self._dated is None or self._dated.original is not trace:
            folders = (self.own.place and self.own.place.parent, self.night.work_folder)
            self._dated = DatedByCommits(trace, filter(None, folders))
        self._dated.update()
        return self._dated.trace
