"""Every agent, in the order in which their formats are offered a record, and with them every format."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from ..formats.registry import Formats

if TYPE_CHECKING:
    from .base import Agent

# By its flag, which is also its folder: the name of its class in that folder's agent.py.
_CLASS_NAMES = {
    "qwen": "QwenCode",  # first, because its lines would pass for Claude Code's
    "claude": "ClaudeCode",
    "codex": "Codex",
    "opencode": "Opencode",
    "gemini": "GeminiCli",
    "pi": "Pi",
    "copilot": "CopilotCli",
}


class _Agents(Mapping[str, "type[Agent]"]):
    """The flags cost nothing at start-up: an agent's code is loaded when it is first asked for."""

    def __getitem__(self, flag: str) -> "type[Agent]":
        class_name = _CLASS_NAMES[flag]
        return getattr(import_module(f".{flag}.agent", __package__), class_name)

    def __contains__(self, flag: object) -> bool:
        return flag in _CLASS_NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASS_NAMES)

    def __len__(self) -> int:
        return len(_CLASS_NAMES)


AGENTS = _Agents()
FORMATS = Formats(AGENTS, lambda flag: AGENTS[flag].formats)
