"""The commits since a time: their order, and which descends from which."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from heapq import heappop, heappush

from .repository import Repository, StoredCommit


def walk_back(repository: Repository, tips: Iterable[str], since: float) -> dict[str, StoredCommit]:
    found: dict[str, StoredCommit] = {}
    waiting = list(tips)
    while waiting:
        commit_id = waiting.pop()
        commit = None if commit_id in found else repository.commit(commit_id)
        if commit and commit.time >= since:
            found[commit_id] = commit
            waiting += commit.parents
    return found


class Graph:
    def __init__(self, commits: Mapping[str, StoredCommit], logged_as: Mapping[str, int]) -> None:
        """`logged_as` is each commit's place in a reflog, which orders those that were made in one second."""
        self.commits = commits
        self.in_order = _oldest_first(commits, logged_as)
        self.rank = {commit.id: rank for rank, commit in enumerate(self.in_order)}

    def ancestors(self, commit: StoredCommit) -> Iterator[StoredCommit]:
        """Newest first."""
        return self.reached_from(commit.parents)

    def reached_from(self, tips: Iterable[str]) -> Iterator[StoredCommit]:
        """The tips and their ancestors, newest first."""
        waiting: list[int] = []  # a heap of ranks, each below zero so that the newest is first
        seen: set[str] = set()
        while True:
            for commit_id in tips:
                if commit_id in self.rank and commit_id not in seen:
                    seen.add(commit_id)
                    heappush(waiting, -self.rank[commit_id])
            if not waiting:
                return
            commit = self.in_order[-heappop(waiting)]
            yield commit
            tips = commit.parents

    def descends_from(self, commit: StoredCommit, earlier: StoredCommit) -> bool:
        for ancestor in self.ancestors(commit):
            if self.rank[ancestor.id] <= self.rank[earlier.id]:
                return ancestor.id == earlier.id
        return False

    def gained(self, old: str, new: str) -> set[str]:
        """The commits that a branch has after a move, and did not have before it."""
        reached = {commit.id for commit in self.reached_from([new])}
        return reached.difference(commit.id for commit in self.reached_from([old]))


def _oldest_first(commits: Mapping[str, StoredCommit], logged_as: Mapping[str, int]) -> list[StoredCommit]:
    """A commit comes after its parents, whatever its clock said."""
    parents = {commit.id: [each for each in commit.parents if each in commits] for commit in commits.values()}
    places: dict[str, tuple[int, int, int]] = {}  # a time, a place in the reflog, and a depth
    for commit_id in TopologicalSorter(parents).static_order():
        own = commits[commit_id].time, logged_as.get(commit_id, 0), 0
        after_parents = [
            (time, logged, depth + 1) for time, logged, depth in map(places.__getitem__, parents[commit_id])
        ]
        places[commit_id] = max([own, *after_parents])
    return sorted(commits.values(), key=lambda commit: (places[commit.id], commit.id))
