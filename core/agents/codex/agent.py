"""Where Codex keeps its rollouts."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ...model.values import moment, record
from ...sources.listing import Listing
from ..base import About
from ..file_agent import FileAgent, first_records
from .exec_output import CodexExec
from .header import read_header
from .rollout import CodexRollout


class Codex(FileAgent):
    flag, title = "codex", "Codex"
    formats = (CodexExec, CodexRollout)
    stored_format, depth = CodexRollout.kind.name, 3

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._current: Mapping[str, float] | None = None
        self._with_archived: Mapping[str, float] = {}

    @property
    def root(self) -> Path:
        return self.home("CODEX_HOME", ".codex") / "sessions"

    def is_session(self, name: str) -> bool:
        return super().is_session(name) and name.startswith("rollout-")

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        if (current := super().sessions(near)) is not self._current:
            self._current, self._with_archived = current, {**self._archived, **current} if self._archived else current
        return self._with_archived

    @cached_property
    def _archived(self) -> Mapping[str, float]:
        """Listed once: one that is archived later has been seen where it was, and must not count again."""
        return Listing(self.root.with_name("archived_sessions"), self.is_session, lambda _folder, _depth: False).look()

    def about(self, key: str) -> About | None:
        for line in first_records(key):
            meta = record(line.get("payload"))
            header = read_header(meta, key)
            return About(
                header.thread, header.folder, moment(meta.get("timestamp") or line.get("timestamp")), header.parent
            )
        return None

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.is_relative_to((self.root.parent / "worktrees").resolve())
