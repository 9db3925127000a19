"""Where GitHub Copilot CLI keeps its sessions: each in a folder of its own, which is named after its id."""

from pathlib import Path

from ...model.values import moment, name, record
from ..base import About
from ..file_agent import FileAgent, first_records
from ..toolbox import FIRST_LINE, is_json_lines
from .events import CopilotEvents, is_headless

_SYSTEM_PROMPT_WITHIN = 8  # lines


class CopilotCli(FileAgent):
    flag = "copilot"
    title = "Copilot CLI"
    formats = (CopilotEvents,)
    stored_format = CopilotEvents.kind.name
    depth = 1
    enough_to_tell = FIRST_LINE

    @property
    def root(self) -> Path:
        return self.home("COPILOT_HOME", ".copilot") / "session-state"

    def is_session(self, name: str) -> bool:
        return name.startswith("events.")

    def about(self, key: str) -> About | None:
        lines = first_records(key, _SYSTEM_PROMPT_WITHIN)
        start = record(next(lines, None))
        if not is_json_lines(key) or start.get("type") != "session.start":
            return None
        data = record(start.get("data"))
        context = record(data.get("context"))
        folder = context.get("cwd")
        system_prompt = record(next((line for line in lines if line.get("type") == "system.message"), None))
        return About(
            name(data.get("sessionId")) or key,
            folder=folder if isinstance(folder, str) else None,
            started=moment(start.get("timestamp")),
            headless=is_headless(record(system_prompt.get("data"))),
            commit=name(context.get("headCommit")),
        )

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.parent == repository.with_name(f"{repository.name}.worktrees")
