"""What only the place of a Gemini CLI chat tells: its working folder and, for a subagent's, whose it is."""

from contextlib import suppress
from pathlib import Path

import orjson

from ...model.values import record

_LONGEST_PATH = 4096


def working_folder(project: Path) -> str | None:
    """Of a folder in `tmp`, whose name is only a short one that the client chose."""
    with suppress(OSError, UnicodeError), open(project / ".project_root", encoding="utf-8") as marker:
        if folder := marker.read(_LONGEST_PATH).strip():
            return folder
    with suppress(OSError, orjson.JSONDecodeError):
        projects = record(record(orjson.loads((project.parent.parent / "projects.json").read_bytes())).get("projects"))
        return next((folder for folder, short_name in projects.items() if short_name == project.name), None)
    return None


class Places:
    """For the readers of one trace, by the name of each file."""

    def __init__(self) -> None:
        self.folders: dict[str | None, str | None] = {}
        self.parents: dict[str | None, str] = {}
        self.subagents: dict[str, str] = {}  # by session: the name of the one that it last started
