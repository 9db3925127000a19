"""Finds the files of a Claude Code transcript's subagents."""

import os
import re
from pathlib import Path

from ...sources.listing import is_settled
from ..file_agent import first_records

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINES_TO_THE_SESSION = 10


def is_subagent_file(name: str) -> bool:
    return name.startswith("agent-") and name.endswith(".jsonl")


class _FilesBeside:
    """Version 2.0 put subagents' files beside the transcripts, where only their content says whose they are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listed: float | None = None  # the folder's time of change, when it was listed
        self._names: set[str] = set()
        self._unfinished: list[str] = []  # those whose first line is not whole yet
        self._by_session: dict[str, list[Path]] = {}

    def of(self, session: str) -> list[Path]:
        try:
            modified = os.stat(self._folder).st_mtime
            if modified != self._listed:
                self._listed = modified if is_settled(modified) else None
                new = set(filter(is_subagent_file, os.listdir(self._folder))) - self._names
                self._names |= new
                self._unfinished += sorted(new)
        except OSError:
            return []
        self._unfinished = [name for name in self._unfinished if not self._file(self._folder / name)]
        return self._by_session.get(session, [])

    def _file(self, path: Path) -> bool:
        for line in first_records(path):
            self._by_session.setdefault(str(line.get("sessionId")), []).append(path)
            return True
        return False


class Subagents:
    def __init__(self) -> None:
        self._beside: dict[Path, _FilesBeside] = {}
        self._session_of: dict[Path, str] = {}

    def of(self, transcript: Path) -> list[Path]:
        if is_subagent_file(transcript.name):
            return []
        folder, session = transcript.parent, self._session(transcript)
        if folder not in self._beside:
            self._beside[folder] = _FilesBeside(folder)
        below = [
            Path(inner, name)
            for own_folder in dict.fromkeys((transcript.stem, session))
            for inner, _, names in os.walk(os.path.join(folder, own_folder, "subagents"))
            for name in sorted(filter(is_subagent_file, names))
        ]
        return below + [path for path in self._beside[folder].of(session) if path != transcript]

    def _session(self, transcript: Path) -> str:
        """A transcript is named after its session, unless someone has renamed it."""
        if not _UUID.fullmatch(transcript.stem) and transcript not in self._session_of:
            for line in first_records(transcript, _LINES_TO_THE_SESSION) if transcript.is_file() else ():
                if type(session := line.get("sessionId")) is str:
                    is_plain_name = session.replace("-", "").replace("_", "").isalnum()  # it becomes part of a path
                    is_own = is_plain_name and not line.get("isSidechain")
                    self._session_of[transcript] = session if is_own else transcript.stem
                    break
        return self._session_of.get(transcript, transcript.stem)
