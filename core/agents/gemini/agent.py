"""Where Gemini CLI keeps its chats."""

from collections.abc import Mapping
from pathlib import Path

from ...model.trace import Trace
from ...model.values import moment, name, record, text
from ..base import About, Feed
from ..file_agent import FileAgent, first_records
from .chats import GeminiChats, is_header
from .output import GeminiOutput
from .places import Places, working_folder


class GeminiCli(FileAgent):
    flag, title = "gemini", "Gemini CLI"
    formats = (GeminiOutput, GeminiChats)
    stored_format, depth = GeminiChats.kind.name, 2

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._folders: dict[Path, str | None] = {}
        self._abouts: dict[Path, About | None] = {}

    @property
    def root(self) -> Path:
        return self.home("GEMINI_CLI_HOME", "") / ".gemini" / "tmp"

    def is_session(self, name: str) -> bool:
        return super().is_session(name) and name.startswith("session-")

    def may_hold(self, name: str, near: Path) -> bool:
        folder = self._folder_of(self.root / name)
        return folder is None or Path(folder).resolve().is_relative_to(near)

    def about(self, key: str) -> About | None:
        log = Path(key)
        header = record(next(first_records(log), None))
        if not is_header(header):
            return None
        parent = log.parent.name if header.get("kind") == "subagent" else None
        chats = log.parent.parent if parent else log.parent
        folder = self._folder_of(chats.parent)
        return About(name(header["sessionId"]) or key, folder, moment(header.get("startTime")), parent)

    def companions(self, log: Path) -> list[Path]:
        about = self._known(log) if self.is_session(log.name) else None
        return sorted((log.parent / about.session).glob("*.jsonl")) if about and "/" not in about.session else []

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.parent == repository / ".gemini" / "worktrees"

    def feed(self, trace: Trace) -> Feed:
        from ...sources.logs import Logs  # it needs the reader, which needs every agent's formats

        def note_places(log: Path) -> list[Path]:
            places, about, companions = trace.memory(Places), self._known(log), self.companions(log)
            places.folders[text(log.name)] = about and about.folder
            for each in [log] if about and about.parent else companions:
                places.parents[text(each.name)] = each.parent.name
            return companions

        return Logs(trace, self.stored_format, note_places)

    def _known(self, log: Path) -> About | None:
        self._abouts[log] = self._abouts.get(log) or self.about(str(log))
        return self._abouts[log]

    def _folder_of(self, project: Path) -> str | None:
        self._folders[project] = self._folders.get(project) or working_folder(project)
        return self._folders[project]
