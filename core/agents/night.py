"""`--claude` and `--codex`: the agent's newest log for a folder, and every one that it writes to later."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..model.values import record, text
from ..sources.base import ByteSource, State, existing_folder
from ..sources.logs import Logs
from ..sources.rescan import Rescan
from ..wording.i18n import tr
from .claude.subagents import Subagents, first_record, is_subagent_file

_LONGEST_NAME = 200
_SHORTEST_CUT = 143  # where the other scheme for long names cuts them


def project_name(folder: Path) -> str:
    """Claude Code's name for a folder: each UTF-16 unit that is no ASCII letter or digit becomes a dash."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", str(folder))


class AgentSource(ByteSource):
    def __init__(self, agent: str, root: Path, folder: Path) -> None:
        super().__init__(agent, agent)
        self.has_backlog = True
        self.root, self._folder = root, folder
        self._logs = Logs(self.trace, agent)
        self._passed_over: dict[Path, float] | None = None  # logs that were there, and older, at the start
        self._taken: list[Path] = []
        self._rescan = Rescan(self._new_logs)

    def _candidates(self) -> list[Path]:
        raise NotImplementedError

    def _is_ours(self, log: Path) -> bool:
        raise NotImplementedError

    def _is_helper(self, log: Path) -> bool:
        return False

    def _with_helpers(self, logs: list[Path]) -> list[Path]:
        return logs

    def folders(self) -> set[Path]:
        return {existing_folder(self.root)} | self._logs.folders()

    def pump(self) -> bool:
        self._logs.add(self._rescan() or [])
        more = self._logs.pump()
        self.state = State.OPEN if self._logs else State.WAITING
        self.error = None if self._logs else tr("no log for this folder under {folder}", folder=text(str(self.root)))
        self.progress, self.modified = self._logs.progress, self._logs.modified
        self.has_backlog &= more
        return more

    def finish(self) -> None:
        self._logs.finish()
        super().finish()

    def _new_logs(self) -> list[Path]:
        modified: dict[Path, float] = {}
        for log in set(self._candidates()).difference(self._taken):
            with suppress(OSError):
                modified[log] = log.stat().st_mtime
        oldest_first = sorted(modified, key=lambda log: (modified[log], log))
        if self._passed_over is None:
            mains = (log for log in reversed(oldest_first) if self._is_ours(log) and not self._is_helper(log))
            newest = next(mains, None)
            self._taken += [newest] if newest else []
            # Names begin with the time at which a log was started, where helpers have logs of their own.
            helpers = [log for log in oldest_first if newest and log.name > newest.name and self._is_helper(log)]
            self._taken += filter(self._is_ours, helpers)
            self._passed_over = modified
        else:
            changed = (log for log in oldest_first if modified[log] != self._passed_over.get(log))
            self._taken += filter(self._is_ours, changed)
        return self._with_helpers(self._taken)


class ClaudeSource(AgentSource):
    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        config = environ.get("CLAUDE_CONFIG_DIR")
        self._name = (config and environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")) or project_name(folder)
        self._projects = Path(config or Path.home() / ".claude").expanduser() / "projects"
        self._subagents = Subagents()
        super().__init__("claude", self._projects / self._name[:_LONGEST_NAME], folder)

    def _candidates(self) -> list[Path]:
        folders = [self.root]
        if len(self._name) > _SHORTEST_CUT:
            folders = list(self._projects.glob(self._name[:_SHORTEST_CUT] + "*"))
        return [log for folder in folders for log in folder.glob("*.jsonl") if not is_subagent_file(log.name)]

    def _is_ours(self, log: Path) -> bool:
        if log.parent.name == self._name:
            return True
        # A long name is cut and hashed, so only the log itself can confirm whose it is.
        with suppress(OSError), open(log, "rb") as file:
            found = re.search(rb'"cwd": ?"([^"]*)"', file.read(1 << 20))
            return bool(found and os.fsdecode(found[1]) == str(self._folder))
        return False

    def _with_helpers(self, logs: list[Path]) -> list[Path]:
        return logs + self._subagents.of(logs)


class CodexSource(AgentSource):
    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        super().__init__(
            "codex", Path(environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser() / "sessions", folder
        )
        self._facts: dict[Path, tuple[bool, bool]] = {}

    def _candidates(self) -> list[Path]:
        return list(self.root.rglob("rollout-*.jsonl"))

    def _is_ours(self, log: Path) -> bool:
        return self._read_facts(log)[0]

    def _is_helper(self, log: Path) -> bool:
        return self._read_facts(log)[1]

    def _read_facts(self, log: Path) -> tuple[bool, bool]:
        if log not in self._facts and (first := first_record(log)) is not None:
            meta = record(first.get("payload"))
            cwd = meta.get("cwd")
            is_ours = type(cwd) is str and "\0" not in cwd and os.path.realpath(cwd) == str(self._folder)
            self._facts[log] = is_ours, "subagent" in record(meta.get("source"))
        return self._facts.get(log, (False, False))
