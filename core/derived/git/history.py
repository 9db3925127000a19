"""The commits that were made in a repository's work trees since some time, and which of them still stand."""

import re
from dataclasses import dataclass, field
from heapq import merge

from .objects import Objects
from .reflog import Move, Reflog
from .work_tree import WorkTree

_MAKES_A_COMMIT = ("commit", "commit (initial)", "commit (cherry-pick)", "cherry-pick", "revert", "am")
_AMENDS = "commit (amend)"
_SQUASH_MERGE = "Squashed commit of the following:"  # its only sign, since the reflog calls it a commit
_REWRITES = re.compile(r"\((pick|reword|edit|continue|squash|fixup)\)$")  # a rebase, also within a pull
_REVERT_SUBJECT = re.compile(r'(?:Revert|Reapply) "(.*)"')
_REVERTED_ID = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_USUAL_RESET = 20  # commits
_LONGEST_WALK = 20_000


@dataclass(eq=False, slots=True)
class Commit:
    id: str  # after amendments and rebases, the latest
    time: float
    subject: str
    tree: WorkTree | None  # None if no reflog tells of it
    is_revert: bool = False
    is_reset: bool = False
    reverts: "list[Commit]" = field(default_factory=list["Commit"])  # those that revert it

    @property
    def stands(self) -> bool:
        return not self.is_reset and not any(revert.stands for revert in self.reverts)


class History:
    def __init__(self, tree: WorkTree, since: float) -> None:
        self.since = int(since)
        self._objects = Objects(tree.shared_folder)
        self._reflogs: dict[WorkTree, Reflog] = {}
        self._forget()

    def _forget(self) -> None:
        self.commits: list[Commit] = []
        self._by_id: dict[str, Commit] = {}
        self._parents: dict[str, tuple[str, ...]] = {}
        self._has_resets = False
        self._unlogged: list[Commit] | None = None
        self._taken: dict[WorkTree, tuple[list[Move], int]] = {}

    @property
    def is_readable(self) -> bool:
        return all(reflog.is_readable for reflog in self._reflogs.values())

    def watch(self, tree: WorkTree) -> None:
        if tree not in self._reflogs:
            self._reflogs[tree] = Reflog(tree)

    def update(self) -> bool:
        """True if anything may have changed."""
        reflogs = self._reflogs
        if not [reflog for reflog in reflogs.values() if reflog.read()]:
            return False
        if any(moves is not reflogs[tree].moves for tree, (moves, _) in self._taken.items()):
            self._forget()
        new: list[list[tuple[Move, WorkTree]]] = []
        for tree, reflog in reflogs.items():
            _, taken = self._taken.get(tree, (None, 0))
            new.append([(move, tree) for move in reflog.moves[taken:]])
            self._taken[tree] = reflog.moves, len(reflog.moves)
        for move, tree in merge(*new, key=lambda each: each[0].time):
            self._take(move, tree)
        self._objects.close()
        self._unlogged = None
        return True

    def unlogged(self) -> list[Commit]:
        """Commits on a branch that no watched work tree made. A work tree that is removed takes its reflog along."""
        if self._unlogged is None:
            stored = self._objects.on_branches(self.since)
            reverted = {named for each in stored for named in _REVERTED_ID.findall(each.message)}
            logged = {(int(commit.time), commit.subject) for commit in self.commits}
            self._unlogged = [
                Commit(each.id, each.authored, each.subject, None, is_reset=each.id in reverted)
                for each in stored
                if len(each.parents) < 2 and not _REVERT_SUBJECT.fullmatch(each.subject)
                if each.id not in self._by_id and (each.authored, each.subject) not in logged
            ]
            self._objects.close()
        return self._unlogged

    def _take(self, move: Move, tree: WorkTree) -> None:
        action = move.action
        if move.time < self.since:
            self._parents[move.new] = ()  # nothing of ours lies behind it
        elif action in _MAKES_A_COMMIT and move.subject != _SQUASH_MERGE:
            self._make(move, tree)
        elif action == _AMENDS:
            self._replace(self._by_id.get(move.old), move)
        elif _REWRITES.search(action):
            self._replace(self._original_of(move), move)
        elif action == "reset":
            self._reset(move, tree)
        elif self._has_resets and move.old != move.new:
            self._restore(self._reach(move.new))

    def _make(self, move: Move, tree: WorkTree) -> None:
        time = self._objects.exact_time(move.new, move.time)
        commit = self._by_id[move.new] = Commit(move.new, time, move.subject, tree)
        self._parents[move.new] = (move.old,) if move.old.strip("0") else ()
        quoted = _REVERT_SUBJECT.fullmatch(move.subject)
        if quoted or move.action == "revert":
            commit.is_revert = True
            for reverted in self._reverted_by(move.new, quoted[1] if quoted else None):
                reverted.reverts.append(commit)
        self.commits.append(commit)

    def _reverted_by(self, revert: str, subject: str | None) -> list[Commit]:
        stored = self._objects.commit(revert)
        if stored and (named := _REVERTED_ID.findall(stored.message)):
            found = (self._by_id.get(each.id) for each in map(self._objects.commit, named) if each)
            return [commit for commit in found if commit and commit.id != revert]
        return [commit for commit in self.commits if commit.subject == subject and commit.stands][-1:]

    def _replace(self, commit: Commit | None, move: Move) -> None:
        if commit:
            commit.id, commit.subject = move.new, move.subject
            self._by_id[move.new] = commit

    def _original_of(self, move: Move) -> Commit | None:
        """A rebased commit has its original's subject and, where several have that, its author's time."""
        alike = [commit for commit in self.commits if commit.subject == move.subject and not commit.is_reset]
        if len(alike) > 1 and (copy := self._objects.commit(move.new)):
            stored = ((commit, self._objects.commit(commit.id)) for commit in alike)
            alike = [commit for commit, original in stored if original and original.authored == copy.authored]
        return alike[0] if alike else None

    def _reset(self, move: Move, tree: WorkTree) -> None:
        if not self.commits:
            return
        left = self._line_back(move.old, move.new)
        kept = self._reach(move.new) if left is None else set[str]()
        for commit in map(self._by_id.get, self._reach(move.old) - kept if left is None else left):
            if commit and commit.tree == tree:  # in the work tree that made it, it may well be there yet
                commit.is_reset = self._has_resets = True
        self._restore(kept)

    def _restore(self, reachable: set[str]) -> None:
        for commit in filter(None, map(self._by_id.get, reachable)):
            commit.is_reset = False

    def _line_back(self, start: str, end: str) -> list[str] | None:
        """The usual reset, without walking the whole history: a few plain commits back."""
        line: list[str] = []
        while start != end:
            if len(line) == _USUAL_RESET or len(parents := self._parents.get(start, ())) != 1:
                return None
            line.append(start)
            start = parents[0]
        return line

    def _reach(self, head: str) -> set[str]:
        reached, waiting = set[str](), [head]
        while waiting and len(reached) < _LONGEST_WALK:
            if (each := waiting.pop()) not in reached:
                reached.add(each)
                waiting += self._parents_of(each)
        return reached

    def _parents_of(self, commit: str) -> tuple[str, ...]:
        if commit not in self._parents:
            stored = self._objects.commit(commit)
            self._parents[commit] = stored.parents if stored and stored.time >= self.since else ()
        return self._parents[commit]
