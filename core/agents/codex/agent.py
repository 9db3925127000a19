"""Where Codex keeps its rollouts."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ...model.values import moment, record
from ...tail.listing import FileListing
from ..base import About
from ..file_agent import FileAgent, first_records
from .exec_output import CodexExec
from .header import read_header
from .rollout import CodexRollout


class Codex(FileAgent):
    flag = "codex"
    title = "Codex"
    formats = (CodexExec, CodexRollout)
    stored_format = CodexRollout.kind.name
    depth = 3  # year, month and day

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._home = self.home("CODEX_HOME", ".codex")
        self._current: Mapping[str, float] | None = None
        self._with_archived: Mapping[str, float] = {}

    @property
    def root(self) -> Path:
        return self._home / "sessions"

    def is_session(self, name: str) -> bool:
        return super().is_session(name) and name.startswith("rollout-")

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        current = super().sessions(near)
        if not self._archived:
            return current
        if current is not self._current:
            self._current, self._with_archived = current, {**self._archived, **current}
        return self._with_archived

    @cached_property
    def _archived(self) -> Mapping[str, float]:
        """Listed once: a session that is archived later has been seen where it was, and must not count again."""
        return FileListing(self._home / "archived_sessions", self.is_session, lambda _folder, _depth: False).look()

    def about(self, key: str) -> About | None:
        first_line = next(first_records(key), None)
        if first_line is None:
            return None
        meta = record(first_line.get("payload"))
        header = read_header(meta, unnamed=key)
        return About(
            session=header.thread,
            folder=header.folder,
            started=moment(meta.get("timestamp") or first_line.get("timestamp")),
            parent=header.parent,
            headless=header.headless,
            commit=header.commit,
        )

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.is_relative_to(self._work_trees)

    @cached_property
    def _work_trees(self) -> Path:
        return Path(os.path.realpath(self._home / "worktrees"))
