"""Where Gemini CLI keeps its chats."""

import os
from collections.abc import Mapping
from pathlib import Path

from ...model.values import moment, name, record
from ...tail.listing import files_below
from ..base import About
from ..file_agent import FileAgent, first_records
from ..toolbox import FIRST_LINE, is_json_lines
from .chats import GeminiChats, is_header, project_of, working_folder
from .output import GeminiOutput


class GeminiCli(FileAgent):
    flag = "gemini"
    title = "Gemini CLI"
    formats = (GeminiOutput, GeminiChats)
    stored_format = GeminiChats.kind.name
    depth = 2
    enough_to_tell = FIRST_LINE

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._folders: dict[Path, str | None] = {}  # by project
        self._ids: dict[Path, str | None] = {}  # by chat

    @property
    def root(self) -> Path:
        return self.home("GEMINI_CLI_HOME", "") / ".gemini/tmp"

    def roots(self, near: Path | None) -> list[Path]:
        under_the_macos_sandbox = self.home("GEMINI_CLI_HOME", "") / ".cache/.gemini/tmp"
        return [self.root, under_the_macos_sandbox]

    def is_session(self, name: str) -> bool:
        return name.startswith("session-")

    def may_hold(self, name: str, near: Path) -> bool:
        """Each root chooses its own short names, so one name can stand for two folders."""
        projects = [root / name for root in self.roots(near)]
        try:
            folders = [self._folder_of(project) for project in projects if project.is_dir()]
        except OSError:
            return True  # `about` will name the cause
        return any(folder is None or Path(os.path.realpath(folder)).is_relative_to(near) for folder in folders)

    def about(self, key: str) -> About | None:
        log = Path(key)
        header = record(next(first_records(log), None))
        if not is_json_lines(key) or not is_header(header):
            return None
        is_subagent = header.get("kind") == "subagent"
        return About(
            name(header["sessionId"]) or key,
            folder=self._folder_of(project_of(log, is_subagent)),
            started=moment(header.get("startTime")),
            parent=log.parent.name if is_subagent else None,
        )

    def companions(self, log: Path) -> list[Path]:
        """Subagents' chats are in a folder that is named after the session's whole id."""
        session = self._id_in(log) if self.is_session(log.name) else None
        if not session or "/" in session:
            return []
        return files_below(log.parent / session, is_json_lines)

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.parent == repository / ".gemini/worktrees"

    def _id_in(self, log: Path) -> str | None:
        if not self._ids.get(log):
            try:
                self._ids[log] = name(record(next(first_records(log), None)).get("sessionId"))
            except OSError:
                return None  # whoever reads the log names the cause
        return self._ids[log]

    def _folder_of(self, project: Path) -> str | None:
        if not self._folders.get(project):
            self._folders[project] = working_folder(project)
        return self._folders[project]
