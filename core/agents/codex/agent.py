"""Where Codex keeps its rollouts."""

from pathlib import Path

from ...model.values import moment, record
from ..base import About
from ..file_agent import FileAgent, first_records
from .exec_output import CodexExec
from .header import read_header
from .rollout import CodexRollout


class Codex(FileAgent):
    flag, title = "codex", "Codex"
    formats = (CodexExec, CodexRollout)
    stored_format, depth = CodexRollout.kind.name, 3

    @property
    def root(self) -> Path:
        return self.home("CODEX_HOME", ".codex") / "sessions"

    def is_session(self, name: str) -> bool:
        return super().is_session(name) and name.startswith("rollout-")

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
