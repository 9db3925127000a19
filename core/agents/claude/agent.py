"""Where Claude Code keeps its transcripts."""

import re
from collections.abc import Mapping
from pathlib import Path

from ...model.values import moment, name
from ..base import About
from ..file_agent import FileAgent, first_records
from .results import ClaudeResults
from .steps import ClaudeSteps
from .subagents import Subagents, is_subagent_file

_SHORTEST_CUT = 143  # a long name is cut here or later, and a hash is added
_LINES_TO_THE_FOLDER = 5000  # a resumed session can start with many summaries and snapshots


def project_name(folder: Path) -> str:
    """Claude Code's name for a folder: each UTF-16 unit that is no ASCII letter or digit becomes a dash."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", str(folder))


class ClaudeCode(FileAgent):
    flag, title = "claude", "Claude Code"
    formats = (ClaudeResults, ClaudeSteps)
    stored_format, depth = ClaudeSteps.kind.name, 1

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._subagents = Subagents()

    @property
    def root(self) -> Path:
        return self.home("CLAUDE_CONFIG_DIR", ".claude") / "projects"

    def is_session(self, name: str) -> bool:
        return super().is_session(name) and not is_subagent_file(name)

    def may_hold(self, name: str, near: Path) -> bool:
        return name == self._chosen_name or name.startswith(project_name(near)[:_SHORTEST_CUT])

    def is_filed_under(self, key: str, folder: Path) -> bool:
        filed, ours = Path(key).parent.name, project_name(folder)
        if filed == self._chosen_name:
            return True
        if filed != ours:
            return False
        # `a.b` and `a/b` have one name. A log whose folder has another name was moved here with its project.
        worked_in = about.folder if (about := self.about(key)) else None
        return worked_in is None or worked_in == str(folder) or project_name(Path(worked_in)) != ours

    def about(self, key: str) -> About | None:
        session = started = None
        for line in first_records(key, _LINES_TO_THE_FOLDER):
            if "session_id" in line and "sessionId" not in line:
                return None  # a stream
            session, started = session or name(line.get("sessionId")), started or moment(line.get("timestamp"))
            folder = cwd if type(cwd := line.get("cwd")) is str else None
            if folder or line.get("type") in ("user", "assistant"):
                return About(session or Path(key).stem, folder, started)
        return None

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return "/.claude/worktrees/" in work_tree.as_posix()

    def companions(self, log: Path) -> list[Path]:
        return self._subagents.of(log)

    @property
    def _chosen_name(self) -> str | None:
        return self.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") if self.environ.get("CLAUDE_CONFIG_DIR") else None
