"""Where pi keeps its sessions."""

import re
from pathlib import Path

from ...model.values import moment, name
from ..base import About
from ..file_agent import FileAgent, first_records
from .entries import PiEntries, is_header

_FLAT_FOLDER = "PI_CODING_AGENT_SESSION_DIR"


class Pi(FileAgent):
    flag, title = "pi", "pi"
    formats = (PiEntries,)
    stored_format, depth = PiEntries.kind.name, 1

    @property
    def root(self) -> Path:
        if self.environ.get(_FLAT_FOLDER):
            return self.home(_FLAT_FOLDER, "")
        return self.home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"

    def may_hold(self, name: str, near: Path) -> bool:
        return name.startswith("--" + re.sub(r"[/\\:]", "-", str(near).removeprefix("/")))

    def about(self, key: str) -> About | None:
        header, *rest = [*first_records(key, 2)] or [{}]
        is_saved_output = bool(rest) and rest[0].get("type") == "agent_start"  # it repeats a stored session
        if not is_header(header) or is_saved_output:
            return None
        return About(name(header["id"]) or key, header["cwd"], moment(header.get("timestamp")))
