"""When each row of a trace ended: at its timestamp, or else when its commit was made."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..model.trace import Trace
from .git.commit_times import CommitTimes
from .git.work_tree import work_tree_of

# git's clock counts whole seconds, and the step that made a commit falls within that second.
_REST_OF_A_SECOND = 0.999


class RowEnds:
    def __init__(self, folders: Iterable[Path]) -> None:
        """Commits are looked for in the repositories that hold these folders."""
        trees = dict.fromkeys(work_tree_of(Path(os.path.realpath(folder))) for folder in folders)
        self._repositories = [CommitTimes(tree) for tree in trees if tree]
        self.ends: list[float | None] = []  # rising; None for a row with no time, or one no later than the last
        self._identity: object = None
        self._version = 0

    def update(self, trace: Trace) -> int:
        """Returns the first position whose end may have changed."""
        has_moved = bool([each for each in self._repositories if trace.commit and each.update()])
        start = trace.revised_from(self._version, len(self.ends)) if trace.identity is self._identity else 0
        self._identity, self._version = trace.identity, trace.version
        if has_moved:
            start = next((p for p in range(start) if self.ends[p] is None and self._end(trace, p)), start)
        start = max(0, start)
        del self.ends[start:]
        latest = next((end for end in reversed(self.ends) if end is not None), 0)
        for position in range(start, trace.rows):
            end = self._end(trace, position)
            self.ends.append(end if end and end > latest else None)
            latest = max(latest, end or 0)
        return start

    def _end(self, trace: Trace, position: int) -> float | None:
        if (stated := trace.time[position]) is not None:
            return stated + _REST_OF_A_SECOND if stated == int(stated) else stated
        commit = trace.commit[position]
        times = (repository.time_of(commit) for repository in self._repositories if commit)
        return next((time + _REST_OF_A_SECOND for time in times if time), None)
