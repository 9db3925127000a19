"""A repository's commits since a time, kept up to date as git moves."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..tail.files import Stamp, stamp_of
from .fates import Fate, Fates
from .graph import Graph, walk_back
from .origins import births, fetched
from .reflog import Move, Reflogs
from .repository import COMMIT_ID, Repository, StoredCommit, id_in
from .work_tree import WorkTree, linked_trees

_CLOCK_TICK = 50_000_000  # nanoseconds within which a second change may leave a file's time as it was


class Entry(NamedTuple):
    """A commit, and all that the repository tells of it."""

    commit: StoredCommit
    fate: Fate
    tree: WorkTree | None  # where it was made, if a reflog shows that
    was_fetched: bool

    @property
    def time(self) -> int:
        """When it was made. A rebase elsewhere changes all but the author's time."""
        return self.commit.time if self.tree else self.commit.authored


class Movement:
    """Tells at a glance whether a branch or a HEAD may have moved."""

    def __init__(self, shared_folder: Path) -> None:
        self._folder = shared_folder
        self._stamps: dict[str, Stamp | None] | None = None

    def has_moved(self) -> bool:
        """Since this was last asked."""
        if self._stamps is not None and all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return False
        stamps = {path: _stamp(path) for path in self._paths()}
        newest = max((stamp.modified_ns for stamp in stamps.values() if stamp), default=0)
        self._stamps = stamps if abs(time.time_ns() - newest) > _CLOCK_TICK else None
        return True

    def _paths(self) -> Iterator[str]:
        """git moves a branch by renaming a file, which changes that file's folder."""
        folder = os.fspath(self._folder)
        yield from (os.path.join(folder, name) for name in ("packed-refs", "worktrees", "refs"))
        for branches in ("refs/heads", "refs/remotes"):
            yield from (inner for inner, _, _ in os.walk(os.path.join(folder, branches)))
        for git_folder in (self._folder, *self._folder.glob("worktrees/*")):
            yield from (os.path.join(git_folder, name) for name in ("HEAD", "logs/HEAD"))


class GitHistory:
    def __init__(self, tree: WorkTree, since: float, notes: tuple[str, ...] | None) -> None:
        self.since = int(since)
        self.repository = Repository(tree.shared_folder)
        self.is_readable = True
        self.entries: list[Entry] = []  # oldest first
        self.logged_since: dict[WorkTree, int | None] = {}  # for each work tree, when its reflog begins
        self._tree, self._notes = tree, notes
        self._reflogs = Reflogs(self.since)
        self._movement = Movement(tree.shared_folder)

    def update(self) -> bool:
        """True if anything has changed."""
        if not self._movement.has_moved():
            return False
        before = self.is_readable, self.entries, self.logged_since
        try:
            entries = self._read()
        except OSError:
            entries = None
        finally:
            self.repository.close()
        self.is_readable = entries is not None
        self.entries = entries or []
        return before != (self.is_readable, self.entries, self.logged_since)

    def _read(self) -> list[Entry] | None:
        """None if the repository is damaged."""
        folder, repository = self._tree.shared_folder, self.repository
        if not repository.is_readable:
            return None
        main = WorkTree(self._tree.main_root, folder, folder)
        trees = [main, *linked_trees(self._tree)]
        of_heads = {tree: self._reflogs.at(tree.reflog) for tree in trees}
        of_branches = self._reflogs.below(folder / "logs/refs/heads")
        of_remotes = self._reflogs.below(folder / "logs/refs/remotes")
        self.logged_since = {tree: reflog.began for tree, reflog in of_heads.items()}

        detached = [commit_id for tree in trees if (commit_id := id_in(tree.git_folder / "HEAD"))]
        tips = {*repository.branches().values(), *detached}
        moves = [move for reflog in (*of_heads.values(), *of_branches, *of_remotes) for move in reflog.moves]
        visited = {commit_id for move in moves for commit_id in (move.old, move.new) if commit_id.strip("0")}
        if any(repository.commit(tip) is None for tip in tips & visited):
            return None  # a branch has moved to a commit that is not there
        held = walk_back(repository, tips, self.since)
        commits = held | walk_back(repository, visited - held.keys(), self.since)

        born = births(commits, of_heads)
        graph = Graph(commits, logged_as={commit_id: birth.place for commit_id, birth in born.items()})
        fates = Fates(repository, graph, born, self._notes).of(held)
        came = fetched(graph, of_remotes, of_heads.values())
        entries: list[Entry] = []
        for commit in graph.in_order:
            birth = born.get(commit.id)
            was_fetched = birth is None and commit.id in came
            entries.append(Entry(commit, fates[commit.id], birth.tree if birth else None, was_fetched))
        return entries


class CommitTimes:
    """When the commits that a trace names were made, even those that have been reset away."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._repository = Repository(tree.shared_folder)
        self._movement = Movement(tree.shared_folder)
        self._made: dict[str, list[Move]] = {}  # by the first four digits of the id
        self._stored: dict[str, int | None] = {}

    def update(self) -> bool:
        """True if an answer may have changed."""
        self._repository.close()
        if not self._movement.has_moved():
            return False
        self._stored = {name: time for name, time in self._stored.items() if time}
        self._made = {}
        for move in Reflogs().at(self._tree.reflog).moves:
            if move.action.startswith("commit"):
                self._made.setdefault(move.new[:4], []).append(move)
        return True

    def time_of(self, name: str) -> int | None:
        """None for a word such as `baseline`."""
        name = name.strip().lower()
        if not COMMIT_ID.fullmatch(name):
            return None
        # The reflog answers without dulwich, and also once the commit itself has been pruned.
        for move in self._made.get(name[:4], ()):
            if move.new.startswith(name):
                return move.time
        if name not in self._stored:
            stored = self._repository.commit_starting_with(name)
            self._stored[name] = stored.time if stored else None
        return self._stored[name]


def _stamp(path: str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
