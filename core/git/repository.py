"""A repository's commits, their changes and its branches, through dulwich. That is slow to import, so it waits."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from ..model.records import Lines
from ..model.values import text
from ..tail.files import Stamp, read_at, stamp_of
from .work_tree import WorkTree

COMMIT_ID = re.compile(r"[0-9a-f]{4,64}")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_BRANCH_FOLDERS = ("refs/heads", "refs/remotes")
_READ_BY_DULWICH = ("config", "commondir", "packed-refs", "shallow", "info/grafts", "objects/info/alternates")
_LARGEST_COUNTED = 1 << 20  # bytes of a file whose lines are counted
_LOOKED_AT_FOR_BINARY = 8000  # bytes, as in git


class StoredCommit(NamedTuple):
    id: str
    tree: bytes
    parents: tuple[str, ...]
    time: int
    authored: int  # a rebase or an amend leaves this as it was
    subject: str
    says_it_reverts: tuple[str, ...]


class Edit(NamedTuple):
    """One file's blob before and after. None where there is no file."""

    old: bytes | None
    new: bytes | None


Edits = Mapping[str, Edit]  # by path


class Repository:
    """What a damaged repository makes dulwich raise is listed nowhere, so any failure here means "cannot be read"."""

    def __init__(self, shared_folder: Path) -> None:
        self.folder = shared_folder
        self._lock = RLock()  # the screen counts lines while the monitor reads on
        self._repo: Any = None
        self._commits: dict[str, StoredCommit] = {}
        self._edits: dict[tuple[bytes | None, bytes], Edits] = {}
        self._lines: dict[Edit, Lines] = {}
        self._packed: tuple[Stamp | None, dict[str, str]] = None, {}

    @property
    def is_readable(self) -> bool:
        if os.path.exists(self.folder / "reftable"):
            return False
        try:
            with self._lock:
                self._opened()
                self._packed_branches()
        except Exception:
            return False
        return os.access(self.folder / "objects", os.R_OK | os.X_OK)

    def commit(self, commit_id: str) -> StoredCommit | None:
        if commit_id not in self._commits:
            try:
                with self._lock:
                    self._commits[commit_id] = _stored(self._opened().object_store[commit_id.encode()])
            except Exception:
                return None
        return self._commits[commit_id]

    def commit_starting_with(self, start: str) -> StoredCommit | None:
        """If just one does."""
        try:
            with self._lock:
                ids: list[bytes] = list(self._opened().object_store.iter_prefix(start.encode()))
        except Exception:
            return None
        found = [commit for each in ids if (commit := self.commit(each.decode()))]
        return found[0] if len(found) == 1 else None

    def edits(self, before: StoredCommit | None, after: StoredCommit) -> Edits | None:
        trees = (before.tree if before else None), after.tree
        if trees not in self._edits:
            try:
                with self._lock:
                    self._edits[trees] = self._compare(*trees)
            except Exception:
                return None
        return self._edits[trees]

    def count_lines(self, edits: Iterable[Edit]) -> Lines:
        """Not of binary or very large files, nor of one that was only renamed."""
        edits = list(edits)
        renamed = {each.old for each in edits if not each.new} & {each.new for each in edits if not each.old}
        counted = [
            self._count(each) for each in edits if (each.old and each.new) or (each.old or each.new) not in renamed
        ]
        return Lines(added=sum(each.added for each in counted), removed=sum(each.removed for each in counted))

    def branches(self) -> dict[str, str]:
        """The commit of each branch, local or remote, by its full name.

        One that cannot be read is an OSError, since its work would seem to be undone.
        """
        found = self._packed_branches().copy()
        for branch_folder in _BRANCH_FOLDERS:
            for inner, _, names in os.walk(self.folder / branch_folder, onerror=_raise_unless_gone):
                for name in names:
                    path = Path(inner, name)
                    if commit_id := id_in(path):
                        found[path.relative_to(self.folder).as_posix()] = commit_id
        return found

    def close(self) -> None:
        """Lets go of the pack files, which git may want to replace."""
        with self._lock:
            if self._repo is not None:
                self._repo.close()
                self._repo = None

    def _opened(self) -> Any:
        from dulwich.repo import Repo

        if self._repo is None:
            self._refuse_named_pipes()
            self._repo = Repo(self.folder, bare=True)
        return self._repo

    def _refuse_named_pipes(self) -> None:
        """dulwich would wait for ever on one."""
        paths = [self.folder / name for name in _READ_BY_DULWICH]
        for path in (*paths, *self.folder.glob("objects/pack/*")):
            with suppress(FileNotFoundError, IsADirectoryError):
                read_at(path, size=0)

    def _packed_branches(self) -> dict[str, str]:
        try:
            stamp = stamp_of(os.stat(self.folder / "packed-refs"))
        except FileNotFoundError:
            return {}
        if stamp != self._packed[0]:
            with self._lock:
                self.close()  # dulwich keeps what it has read of them
                refs = self._opened().refs.get_packed_refs()
            named = {os.fsdecode(name): commit_id.decode() for name, commit_id in refs.items()}
            self._packed = stamp, {name: each for name, each in named.items() if name.startswith(_BRANCH_FOLDERS)}
        return self._packed[1]

    def _compare(self, old_tree: bytes | None, new_tree: bytes) -> Edits:
        changes = self._opened().object_store.tree_changes(old_tree, new_tree, change_type_same=True)
        return {
            (new_path or old_path).decode(errors="replace"): Edit(old_blob, new_blob)
            for (old_path, new_path), _, (old_blob, new_blob) in changes
        }

    def _count(self, edit: Edit) -> Lines:
        if edit not in self._lines:
            old, new = self._lines_of(edit.old), self._lines_of(edit.new)
            self._lines[edit] = Lines() if old is None or new is None else _difference(old, new)
        return self._lines[edit]

    def _lines_of(self, blob: bytes | None) -> list[bytes] | None:
        """None for what has no lines to count: a submodule, or a binary or very large file."""
        if blob is None:
            return []
        try:
            with self._lock:
                data: bytes = self._opened().object_store[blob].data
        except Exception:
            return None
        if len(data) > _LARGEST_COUNTED or b"\0" in data[:_LOOKED_AT_FOR_BINARY]:
            return None
        return data.splitlines(keepends=True)


def id_in(ref_file: Path) -> str | None:
    """The commit that a ref's file names. None where it names another ref, as the HEAD on a branch does."""
    try:
        written = read_at(ref_file, size=100).decode(errors="replace").strip()
    except FileNotFoundError:
        return None
    return written if COMMIT_ID.fullmatch(written) and ref_file.suffix != ".lock" else None


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def has_commit(tree: WorkTree, commit_id: str) -> bool:
    repository = Repository(tree.shared_folder)
    try:
        return bool(COMMIT_ID.fullmatch(commit_id) and repository.commit(commit_id))
    finally:
        repository.close()


def _stored(commit: Any) -> StoredCommit:
    message: str = commit.message.decode(errors="replace")
    return StoredCommit(
        id=commit.id.decode(),
        tree=commit.tree,
        parents=tuple(parent.decode() for parent in commit.parents),
        time=commit.commit_time,
        authored=commit.author_time,
        subject=text(message.strip().partition("\n")[0]),
        says_it_reverts=tuple(_REVERTS.findall(message)),
    )


def _difference(old: list[bytes], new: list[bytes]) -> Lines:
    # Most of a file is the same at both ends, and matching only the middle is far quicker.
    same_start = _same_at_start(old, new)
    old, new = old[same_start:][::-1], new[same_start:][::-1]
    same_end = _same_at_start(old, new)
    old, new = old[same_end:], new[same_end:]
    same = sum(block.size for block in SequenceMatcher(None, old, new).get_matching_blocks())
    return Lines(added=len(new) - same, removed=len(old) - same)


def _same_at_start(old: list[bytes], new: list[bytes]) -> int:
    differing = (index for index, (ours, theirs) in enumerate(zip(old, new, strict=False)) if ours != theirs)
    return next(differing, min(len(old), len(new)))
