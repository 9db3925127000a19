"""Where Qwen Code keeps its chats."""

import os
import re
from pathlib import Path

from ...formats.recorder import Recorder
from ...model.values import moment, name, record
from ...tail.listing import files_below
from ..base import About, Feed
from ..file_agent import FileAgent, first_records
from ..toolbox import FIRST_LINE, is_json_lines
from .chats import QwenChats
from .output import QwenOutput

_NAME_OF_A_CHAT = re.compile(r"[0-9a-f-]{36}(\.jsonl)?\.\w+")


def _letters_and_digits(path: str | Path) -> str:
    """A project's folder is named after its path, with a dash for every other character."""
    return re.sub(r"[^A-Za-z0-9]", "", str(path))


class QwenCode(FileAgent):
    flag = "qwen"
    title = "Qwen Code"
    formats = (QwenOutput, QwenChats)
    stored_format = QwenChats.kind.name
    depth = 2
    enough_to_tell = FIRST_LINE

    @property
    def root(self) -> Path:
        variable = "QWEN_RUNTIME_DIR" if self.environ.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
        return self.home(variable, ".qwen") / "projects"

    def is_session(self, name: str) -> bool:
        """A chat has small files beside it, such as `ID.title.json`."""
        return is_json_lines(name) or bool(_NAME_OF_A_CHAT.fullmatch(name))

    def may_hold(self, name: str, near: Path) -> bool:
        return _letters_and_digits(name).startswith(_letters_and_digits(near))

    def companions(self, log: Path) -> list[Path]:
        """`chats/ID.jsonl` has `subagents/ID/*.jsonl` and, from version 0.35 on, `chats/ID.telemetry.json`."""
        found = files_below(log.parent.parent / "subagents" / log.stem, is_json_lines)
        telemetry = log.with_name(f"{log.stem}.telemetry.json")
        if os.path.lexists(telemetry):
            found.append(telemetry)
        return found

    def about(self, key: str) -> About | None:
        line = record(next(first_records(key), None))
        session = name(line.get("sessionId"))
        if session is None or not is_json_lines(key):
            return None
        folder = line.get("cwd")
        return About(
            session,
            folder=folder if isinstance(folder, str) else None,
            started=None if "forkedFrom" in line else moment(line.get("timestamp")),  # a copy has its old time
            parent=session if line.get("isSidechain") is True else None,
        )

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.parent == repository / ".qwen/worktrees"

    def feed(self, recorder: Recorder) -> Feed:
        from .feed import QwenFeed  # late: it needs the reader, which needs every agent's formats

        return QwenFeed(recorder, self.companions, self.home("QWEN_HOME", ".qwen") / "usage_record.jsonl")
