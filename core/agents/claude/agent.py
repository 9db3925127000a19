"""Where Claude Code keeps its transcripts."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ...formats.recorder import Recorder
from ...model.values import moment, name
from ..base import About, Feed
from ..file_agent import FileAgent, first_records
from .conversation import is_from_stream, says_headless
from .processes import FeedWithStatus, StatusFiles
from .results import ClaudeResults
from .steps import ClaudeSteps
from .subagents import SubagentFiles, is_subagent_file

_SHORTEST_CUT = 143  # a long name is cut here or later, and a hash is added
_LINES_TO_THE_FOLDER = 5000  # a resumed session can start with many summaries and snapshots


def project_name(folder: str | Path) -> str:
    """Claude Code's name for a folder: each UTF-16 unit that is no ASCII letter or digit becomes a dash."""
    in_two_units = re.sub("[\U00010000-\U0010ffff]", "--", str(folder))
    return re.sub("[^A-Za-z0-9]", "-", in_two_units)


@lru_cache(maxsize=64)
def _project_names(folder: Path) -> tuple[str, ...]:
    """An accent is one character or two. On a Mac the client takes it as one, whichever way the disk has it."""
    return tuple(project_name(each) for each in _spellings(str(folder)))


def _spellings(path: str) -> set[str]:
    return {path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)}


class ClaudeCode(FileAgent):
    flag = "claude"
    title = "Claude Code"
    formats = (ClaudeResults, ClaudeSteps)
    stored_format = ClaudeSteps.kind.name
    depth = 1

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._config = self.home("CLAUDE_CONFIG_DIR", ".claude")
        self._subagent_files = SubagentFiles()
        self._status_files = StatusFiles(self._config / "sessions")
        # The client honours a name for the project's folder only along with a config folder of one's own.
        self._chosen_name = environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") if environ.get("CLAUDE_CONFIG_DIR") else None

    @property
    def root(self) -> Path:
        return self._config / "projects"

    def is_session(self, name: str) -> bool:
        return super().is_session(name) and not is_subagent_file(name)

    def may_hold(self, name: str, near: Path) -> bool:
        if name == self._chosen_name:
            return True
        return any(name.startswith(ours[:_SHORTEST_CUT]) for ours in _project_names(near))

    def is_filed_under(self, key: str, folder: Path) -> bool:
        filed_as = Path(key).parent.name
        if filed_as == self._chosen_name:
            return True
        if filed_as not in _project_names(folder):
            return False
        about = self.about(key)
        if about is None or about.folder is None or about.folder in _spellings(str(folder)):
            return True
        # `a.b` and `a/b` have one name. A log whose folder has another name was moved here with its project.
        return project_name(about.folder) != filed_as

    def about(self, key: str) -> About | None:
        session = started = None
        for line in first_records(key, _LINES_TO_THE_FOLDER):
            if is_from_stream(line):
                return None
            session = session or name(line.get("sessionId"))
            started = started or moment(line.get("timestamp"))
            folder = line.get("cwd") if type(line.get("cwd")) is str else None
            if folder or line.get("type") in ("user", "assistant"):
                return About(session or Path(key).stem, folder, started, headless=says_headless(line))
        return None

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return "/.claude/worktrees/" in work_tree.as_posix()

    def companions(self, log: Path) -> list[Path]:
        return self._subagent_files.of(log)

    def feed(self, recorder: Recorder) -> Feed:
        return FeedWithStatus(super().feed(recorder), recorder, self._status_files)
