"""Commits from the object store, by dulwich. It is slow to import, so it is asked only what the reflog cannot tell."""

import os
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...model.values import text


class StoredCommit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: int
    authored: int  # a rebase or an amendment leaves this as it was
    message: str

    @property
    def subject(self) -> str:
        return text(self.message.partition("\n")[0])


class Objects:
    def __init__(self, shared_folder: Path) -> None:
        self._folder = shared_folder
        self._repository: Any = None
        self._found: dict[str, StoredCommit] = {}

    def commit(self, name: str) -> StoredCommit | None:
        """By its id, or by the start of just one. None if it cannot be read."""
        if name not in self._found:
            try:
                self._found[name] = self._read(name)
            except Exception:  # what a damaged or unknown kind of repository raises is not listed anywhere
                return None
        return self._found[name]

    def on_branches(self, since: int) -> list[StoredCommit]:
        """Those since a time, oldest first, or none if they cannot be read."""
        try:
            repository = self._opened()
            heads = list(repository.refs.as_dict(b"refs/heads").values())
            return [_stored(each.commit) for each in repository.get_walker(heads, since=since, reverse=True)]
        except Exception:
            return []

    def exact_time(self, commit: str, second: int) -> float:
        """git's clock counts whole seconds. Until a commit is packed, its file's time has the fraction."""
        try:
            written = os.stat(self._folder / "objects" / commit[:2] / commit[2:]).st_mtime
        except OSError:
            return second
        return written if int(written) == second else second

    def close(self) -> None:
        """Lets go of the pack files, which git may want to replace."""
        if self._repository is not None:
            self._repository.close()
            self._repository = None

    def _opened(self) -> Any:
        from dulwich.repo import Repo

        if self._repository is None:
            self._repository = Repo(self._folder, bare=True)
        return self._repository

    def _read(self, name: str) -> StoredCommit:
        store = self._opened().object_store
        found = map(store.__getitem__, islice(store.iter_prefix(name.encode()), 9))
        (commit,) = (each for each in found if each.type_name == b"commit")
        return _stored(commit)


def _stored(commit: Any) -> StoredCommit:
    parents = tuple(parent.decode() for parent in commit.parents)
    message = commit.message.decode(errors="replace")
    return StoredCommit(commit.id.decode(), parents, commit.commit_time, commit.author_time, message)
