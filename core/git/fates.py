"""What each commit holds, and whether it stands. This goes by what the branches hold, not by how that came about."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from .graph import Graph
from .origins import Birth
from .repository import Edits, Repository, StoredCommit

_NOTE_FOLDERS = {".ralph", ".agent", ".auto", ".beads"}
_NOTE_NAMES = ("results.md", "results.tsv")
_NOTE_SUFFIXES = (".md", ".txt", ".json", ".jsonl")
_NOTE_WORDS = {
    "progress",
    "todo",
    "notes",
    "plan",
    "scratchpad",
    "prd",
    "learnings",
    "activity",
    "rastros",
    "autoresearch",
}


@lru_cache(maxsize=4096)
def is_note(written: str, patterns: tuple[str, ...] | None) -> bool:
    """Whether a file is one of the loop's notes, and so no work. `patterns` replace the usual list."""
    path = PurePosixPath(written.lower())
    if patterns is not None:
        return any(fnmatchcase(name, pattern.lower()) for pattern in patterns for name in (str(path), path.name))
    folders = set(path.parts[:-1])
    if path.name.endswith(".log") or path.name in _NOTE_NAMES or folders & _NOTE_FOLDERS:
        return True
    if "docs" in folders or path.suffix not in _NOTE_SUFFIXES:
        return False
    return not _NOTE_WORDS.isdisjoint(re.findall("[a-z]+", path.stem))


class Content(NamedTuple):
    """Some edits, parted into work and notes."""

    work: Edits
    notes: Edits

    @property
    def main(self) -> Edits:
        """What it is known by. A loop writes the same notes again after it has thrown work away."""
        return self.work or self.notes


class Fate(NamedTuple):
    whole: Content | None  # against its parent; None if that cannot be read, as at the edge of a shallow clone
    new: Content | None  # the part of that which no earlier commit had
    stands: bool
    only_carries: bool  # it is a rebased or picked copy, or a squash
    amends: str | None
    reverts: tuple[str, ...]  # with their earlier copies


_EMPTY = Content({}, {})


class Fates:
    def __init__(
        self, repository: Repository, graph: Graph, births: Mapping[str, Birth], notes: tuple[str, ...] | None
    ) -> None:
        self._repository, self._graph, self._births, self._notes = repository, graph, births, notes
        self._whole = {commit.id: self._content_of(commit) for commit in graph.in_order}
        self._givers = defaultdict[tuple[str, bytes | None], list[StoredCommit]](list)  # by path and blob
        self._first_replaced: dict[tuple[str, bytes | None], int] = {}  # the rank of the first to change that blob
        for commit in graph.in_order:
            for path, edit in self._main(commit).items():
                self._givers[path, edit.new].append(commit)
                self._first_replaced.setdefault((path, edit.old), graph.rank[commit.id])
        self._originals = self._find_originals()

    def of(self, held: Collection[str]) -> dict[str, Fate]:
        """`held` are the commits that a branch or a HEAD has."""
        commits = self._graph.in_order
        reverts = {commit.id: self._reverted_by(commit) for commit in commits if commit.id not in self._originals}
        standing = self._standing(held, reverts)
        return {commit.id: self._fate(commit, commit.id in standing, reverts.get(commit.id, [])) for commit in commits}

    def _fate(self, commit: StoredCommit, stands: bool, reverts: list[StoredCommit]) -> Fate:
        whole, amended = self._whole[commit.id], self._amended_by(commit)
        only_carries = not amended and not reverts and (self._is_copy(commit) or self._is_squash(commit))
        new = whole
        if amended:
            new = self._parted(self._repository.edits(amended, commit))
        elif only_carries:
            new = _EMPTY
        reverted = [each.id for target in reverts for each in (target, *self._originals.get(target.id, ()))]
        return Fate(whole, new, stands, only_carries, amended.id if amended else None, tuple(reverted))

    # What a commit changed

    def _content_of(self, commit: StoredCommit) -> Content | None:
        if len(commit.parents) > 1:
            return _EMPTY  # a merge only carries what its parents have
        parent = self._repository.commit(commit.parents[0]) if commit.parents else None
        if commit.parents and parent is None:
            return None
        return self._parted(self._repository.edits(parent, commit))

    def _parted(self, edits: Edits | None) -> Content | None:
        if edits is None:
            return None
        notes = {path: edit for path, edit in edits.items() if is_note(path, self._notes)}
        return Content(work={path: edit for path, edit in edits.items() if path not in notes}, notes=notes)

    def _main(self, commit: StoredCommit) -> Edits:
        return (self._whole[commit.id] or _EMPTY).main

    def _paths(self, commit: StoredCommit) -> set[str]:
        content = self._whole[commit.id] or _EMPTY
        return {*content.work, *content.notes}

    # Copies: an amend, a rebase and a cherry-pick all keep the author's time

    def _find_originals(self) -> dict[str, list[StoredCommit]]:
        """For each copy, the earlier commits that it is a copy of."""
        by_authors_time = defaultdict[int, list[StoredCommit]](list)
        originals: dict[str, list[StoredCommit]] = {}
        for commit in self._graph.in_order:
            earlier = by_authors_time[commit.authored]
            if not self._is_surely_new(commit) and (found := [each for each in earlier if self._copies(commit, each)]):
                originals[commit.id] = found
            earlier.append(commit)
        return originals

    def _is_surely_new(self, commit: StoredCommit) -> bool:
        """Two work trees can commit to one file in one second."""
        birth = self._births.get(commit.id)
        return birth is not None and birth.move.action == "commit" and commit.authored == commit.time

    def _copies(self, commit: StoredCommit, earlier: StoredCommit) -> bool:
        shares_a_path = not self._paths(commit).isdisjoint(self._paths(earlier))
        return shares_a_path and not self._graph.descends_from(commit, earlier)

    def _amended_by(self, commit: StoredCommit) -> StoredCommit | None:
        birth = self._births.get(commit.id)
        if birth and birth.move.action == "commit (amend)":
            return self._repository.commit(birth.move.old)  # which may be older than the graph
        originals = self._originals.get(commit.id, [])
        return next((each for each in reversed(originals) if each.parents == commit.parents), None)

    def _is_copy(self, commit: StoredCommit) -> bool:
        birth = self._births.get(commit.id)
        # The original may be older than the graph.
        was_picked = birth is not None and re.search(r"cherry-pick|rebase|\(pick\)", birth.move.action) is not None
        return was_picked or commit.id in self._originals

    def _is_squash(self, commit: StoredCommit) -> bool:
        """Whether it leaves every file as an earlier commit outside its ancestry did."""
        edits, rank = self._main(commit), self._graph.rank

        def came_from_elsewhere(path: str) -> bool:
            earlier = (each for each in self._givers[path, edits[path].new] if rank[each.id] < rank[commit.id])
            return any(not self._graph.descends_from(commit, each) for each in earlier)

        return bool(edits) and all(map(came_from_elsewhere, edits))

    # Reverts

    def _reverted_by(self, commit: StoredCommit) -> list[StoredCommit]:
        named = tuple(commit.says_it_reverts)
        found = [each for each in self._graph.in_order if each.id.startswith(named)] if named else []
        for merge in [each for each in found if len(each.parents) > 1]:
            found += map(self._graph.commits.__getitem__, self._graph.gained(merge.parents[0], merge.parents[1]))
        return found or self._put_back_by(commit)

    def _put_back_by(self, commit: StoredCommit) -> list[StoredCommit]:
        """The commits that it undoes, if it does nothing but put files back as they were before those."""
        edits = self._main(commit)
        wanted = {path: edit.new for path, edit in edits.items()}
        rank = self._graph.rank[commit.id]
        were_there_before = all(self._first_replaced.get(version, rank) < rank for version in wanted.items())
        if not wanted or not were_there_before:
            return []
        files = {path: edit.old for path, edit in edits.items()}
        undone: list[StoredCommit] = []
        for ancestor in self._graph.ancestors(commit):
            theirs = self._main(ancestor)
            if wanted.keys().isdisjoint(theirs):
                continue
            if not theirs.keys() <= wanted.keys():
                break  # some of that commit's work is left
            undone.append(ancestor)
            files |= {path: edit.old for path, edit in theirs.items()}
            if files == wanted:
                return undone
        return []

    # Standing

    def _standing(self, held: Collection[str], reverts: Mapping[str, list[StoredCommit]]) -> set[str]:
        """Newest first, since only later commits bear on whether one stands."""
        standing: set[str] = set()
        reverted: set[str] = set()
        copied: set[str] = set()
        squashed = defaultdict[str, set[str]](set)  # by commit: paths that a standing commit left as a descendant did
        for commit in reversed(self._graph.in_order):
            is_there = commit.id in held or commit.id in copied
            if not is_there:
                paths = squashed[commit.id] | self._squashed_paths(commit, standing)
                is_there = not paths.isdisjoint(self._main(commit))
                for parent in commit.parents:
                    squashed[parent] |= paths
            if is_there and commit.id not in reverted:
                standing.add(commit.id)
                copied.update(each.id for each in self._originals.get(commit.id, ()))
                for target in reverts.get(commit.id, ()):
                    reverted.update(each.id for each in (target, *self._originals.get(target.id, ())))
        return standing

    def _squashed_paths(self, commit: StoredCommit, standing: Collection[str]) -> set[str]:
        """Those that a later commit which stands leaves as this one did."""
        return {
            path
            for path, edit in self._main(commit).items()
            if any(giver.id in standing for giver in self._givers[path, edit.new])
        }
