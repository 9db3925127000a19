"""Where Qwen Code keeps its chats."""

from pathlib import Path

from ...model.values import moment, name
from ..base import About
from ..claude.agent import project_name
from ..file_agent import FileAgent, first_records
from .chats import QwenChats
from .output import QwenOutput


class QwenCode(FileAgent):
    flag, title = "qwen", "Qwen Code"
    formats = (QwenOutput, QwenChats)
    stored_format, depth = QwenChats.kind.name, 2

    @property
    def root(self) -> Path:
        variable = "QWEN_RUNTIME_DIR" if self.environ.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
        return self.home(variable, ".qwen") / "projects"

    def may_hold(self, name: str, near: Path) -> bool:
        return name.startswith(project_name(near))

    def about(self, key: str) -> About | None:
        for line in first_records(key):
            if session := name(line.get("sessionId")):
                folder = cwd if type(cwd := line.get("cwd")) is str else None
                # A fork begins with copies, which have their old times.
                started = None if "forkedFrom" in line else moment(line.get("timestamp"))
                return About(session, folder, started, session if line.get("isSidechain") is True else None)
        return None

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.parent == repository / ".qwen" / "worktrees"
