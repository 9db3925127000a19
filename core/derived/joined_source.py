"""A trace together with what is joined to it: an agent's steps, and a table of scores."""

from collections.abc import Sequence
from pathlib import Path

from ..agents.night import Night
from ..sources.base import Source, State
from ..wording.i18n import tr
from .row_ends import RowEnds

# What the loop is said to be doing is what its trace is doing.
_AS_THE_TRACE = ("trace", "earlier", "state", "error", "change", "changes", "progress", "modified")


class JoinedSource(Source):
    def __init__(
        self, own: Source, night: Night | None = None, scores: Sequence[Source] = (), scores_are_asked: bool = False
    ) -> None:
        """Scores that were not asked for are joined only if they agree with the trace."""
        super().__init__(own.name)
        self.own, self.night, self.scores, self.scores_are_asked = own, night, scores, scores_are_asked
        self.place, self.agent = own.place, night.agent if night else own.agent
        self.parts = [own, *scores, *filter(None, [night])]
        self.row_ends = RowEnds(filter(None, (own.place and own.place.parent, night.work_folder))) if night else None
        self._has_started_night = False
        self._take_over()

    @property
    def lines(self) -> int:
        return self.own.lines

    @property
    def is_hopeless(self) -> bool:
        return self.own.is_hopeless

    def complaint(self) -> str | None:
        if self.night and self.trace.unit == "step":
            return tr("this trace has steps of its own; an agent's flag adds tokens to cycles")
        for table in self.scores if self.scores_are_asked else ():
            if problem := table.error or table.complaint():
                return f"{table.name}: {problem}"
            if table.trace.rows and not (table.trace.score or table.trace.commit):
                return f"{table.name}: " + tr("no column of scores or commits")
        return self.own.complaint()

    def pump(self) -> bool:
        more = self.own.pump()
        return self._pump_the_others(own_is_read=not more) or more

    def wait_for_more(self) -> bool:
        if self.own.state is not State.ENDED:
            if self.own.wait_for_more():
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

    def is_concerned_by(self, path: str) -> bool:
        return any(part.is_concerned_by(path) for part in self.parts)

    def close(self) -> None:
        for part in self.parts:
            part.close()

    def _pump_the_others(self, own_is_read: bool) -> bool:
        more = [table.pump() for table in self.scores]
        if self.night and self.row_ends and own_is_read and not self._has_started_night:
            # How far back the agent's logs are read depends on the trace's rows.
            self.row_ends.update(self.own.trace)
            self.night.reach_back_to = [end for end in self.row_ends.ends if end is not None]
            self._has_started_night = True
        if self.night and self._has_started_night:
            more.append(self.night.pump())
        self._take_over()
        return any(more)

    def _take_over(self) -> None:
        for name in _AS_THE_TRACE:
            setattr(self, name, getattr(self.own, name))
        self.has_backlog = any(part.has_backlog for part in self.parts)
        if night := self.night:
            self.range, self.progress = night.range, self.progress or night.progress
            self.modified = max(self.modified or 0, night.modified or 0) or None
