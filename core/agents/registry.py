"""Every agent, in the order in which their formats are offered a record."""

from .base import Agent
from .claude.agent import ClaudeCode
from .codex.agent import Codex
from .gemini.agent import GeminiCli
from .opencode.agent import Opencode
from .pi.agent import Pi
from .qwen.agent import QwenCode

# Qwen Code is first because its lines would pass for Claude Code's.
AGENTS: dict[str, type[Agent]] = {each.flag: each for each in (QwenCode, ClaudeCode, Codex, Opencode, GeminiCli, Pi)}
