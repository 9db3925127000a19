"""Every agent, in the order in which their formats are offered a record."""

from .base import Agent
from .claude.agent import ClaudeCode
from .codex.agent import Codex

AGENTS: dict[str, type[Agent]] = {each.flag: each for each in (ClaudeCode, Codex)}
