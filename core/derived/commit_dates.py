"""A trace in which a row with no timestamp has the time of its commit."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..model.trace import Trace
from .follower import Follower
from .git.commit_times import CommitTimes
from .git.work_tree import work_tree_of


class DatedByCommits(Follower):
    def __init__(self, original: Trace, folders: Iterable[Path]) -> None:
        """Commits are looked for in the repositories that hold these folders."""
        super().__init__(original)
        trees = dict.fromkeys(work_tree_of(Path(os.path.realpath(folder))) for folder in folders)
        self._repositories = [CommitTimes(tree) for tree in trees if tree]

    def update(self) -> None:
        start = self._first_change()
        if self.original.commit and [repository for repository in self._repositories if repository.update()]:
            start = next((p for p in range(start) if self.trace.time[p] is None and self._time(p)), start)
        self._copy_from(start, time=list(map(self._time, range(start, self.original.rows))))

    def _time(self, position: int) -> float | None:
        commit = self.original.commit[position]
        times = (repository.time_of(commit) for repository in self._repositories if commit)
        return self.original.time[position] or next(filter(None, times), None)
