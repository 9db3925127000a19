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
_LINES_TO_THE_FOLDER = 50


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
        chosen = self.environ.get("CLAUDE_CONFIG_DIR") and self.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
        return name == chosen or name.startswith(project_name(near)[:_SHORTEST_CUT])

    def about(self, key: str) -> About | None:
        started = None
        for line in first_records(key, _LINES_TO_THE_FOLDER):
            started = started or moment(line.get("timestamp"))
            if type(folder := line.get("cwd")) is str:
                return About(name(line.get("sessionId")) or Path(key).stem, folder, started)
        return None

    def companions(self, log: Path) -> list[Path]:
        return self._subagents.of([log])
