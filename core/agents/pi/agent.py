"""Where pi keeps its sessions."""

import os
import re
from pathlib import Path

import orjson

from ...model.values import moment, name, record
from ...tail.files import read_at
from ...tail.listing import files_below
from ..base import About
from ..file_agent import FileAgent, first_records
from ..toolbox import FIRST_LINE, is_json_lines
from .entries import PiEntries, is_header, parent_log_of

_ONE_FOLDER_FOR_ALL = "PI_CODING_AGENT_SESSION_DIR"
_NAME_OF_A_SESSION = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_")


class Pi(FileAgent):
    flag = "pi"
    title = "pi"
    formats = (PiEntries,)
    stored_format = PiEntries.kind.name
    depth = 1
    enough_to_tell = FIRST_LINE

    @property
    def root(self) -> Path:
        if self.environ.get(_ONE_FOLDER_FOR_ALL):
            return self.home(_ONE_FOLDER_FOR_ALL, "")
        return self._own_folder / "sessions"

    @property
    def _own_folder(self) -> Path:
        return self.home("PI_CODING_AGENT_DIR", ".pi/agent")

    def roots(self, near: Path | None) -> list[Path]:
        """The usual one, and those that the `sessionDir` setting names for the project and for this folder."""
        if self.environ.get(_ONE_FOLDER_FOR_ALL):
            return [self.root]
        roots = [self.root]
        for_all_projects = _session_folder_in(self._own_folder / "settings.json")
        for project in filter(None, (near, _current_folder())):
            if setting := _session_folder_in(project / ".pi/settings.json") or for_all_projects:
                roots.append(self._resolved(setting, project))
        return roots

    def _resolved(self, setting: str, project: Path) -> Path:
        if setting == "~" or setting.startswith("~/"):
            return self.home("HOME", "") / setting[2:]
        return Path(os.path.normpath(project / setting))

    def is_session(self, name: str) -> bool:
        is_a_subagents = name == "session.jsonl" or name.endswith("_transcript.jsonl")
        return not is_a_subagents and (is_json_lines(name) or bool(_NAME_OF_A_SESSION.match(name)))

    def may_hold(self, name: str, near: Path) -> bool:
        return name.startswith("--" + re.sub(r"[/\\:]", "-", str(near).removeprefix("/")))

    def companions(self, log: Path) -> list[Path]:
        """The pi-subagents extension keeps each run in a folder below one that is named after the session."""
        return files_below(log.with_suffix(""), is_json_lines)

    def about(self, key: str) -> About | None:
        lines = list(first_records(key, 2))
        if not is_json_lines(key) or not lines or not is_header(lines[0]):
            return None
        is_saved_output = lines[-1].get("type") == "agent_start"  # it repeats a stored session
        if is_saved_output or parent_log_of(Path(key)):
            return None
        header = lines[0]
        return About(name(header["id"]) or key, folder=header["cwd"], started=moment(header.get("timestamp")))


def _current_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:
        return None


def _session_folder_in(settings_file: Path) -> str | None:
    try:
        settings = orjson.loads(read_at(settings_file).decode("utf-8-sig"))
    except (OSError, ValueError):
        return None
    setting = record(settings).get("sessionDir")
    return setting if isinstance(setting, str) and "\0" not in setting else None
