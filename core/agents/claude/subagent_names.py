"""A subagent is shown by its type, such as `Explore`. Each version of the client gives that in another place."""

from pathlib import Path

import orjson

from ...model.values import Record, name, record


class SubagentNames:
    """The files of one trace share it."""

    def __init__(self) -> None:
        self._by_id: dict[str | None, str] = {}  # a stream knows a subagent by the id of the call that started it
        self._by_prompt: dict[int, str] = {}  # by its hash, so that no prompt is kept

    def note_start(self, tool_id: str | None, given: Record) -> None:
        if kind := name(given.get("subagent_type")):
            self._by_id[tool_id] = kind
            if type(prompt := given.get("prompt")) is str:
                self._by_prompt[hash(prompt)] = kind

    def note_prompt(self, agent: str, prompt: str) -> None:
        if kind := self._by_prompt.get(hash(prompt)):
            self._by_id[agent] = kind

    def of(self, agent: str, line: Record, log: Path | None) -> str:
        """Failing all else, its id."""
        if agent not in self._by_id:
            self._by_id[agent] = _stated_type(line) or _type_beside(log) or agent
        return _stated_type(line) or self._by_id[agent]


def _stated_type(line: Record) -> str | None:
    return name(line.get("attributionAgent") or line.get("subagent_type"))


def _type_beside(log: Path | None) -> str | None:
    if log is None or not (beside := log.with_suffix(".meta.json")).is_file():
        return None
    try:
        return name(record(orjson.loads(beside.read_bytes())).get("agentType"))
    except (OSError, orjson.JSONDecodeError):
        return None
