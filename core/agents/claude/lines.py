"""Tells apart the many things that Claude Code writes as a `user` line, and the lines that say nothing of the work."""

from enum import Enum, auto

from ...model.values import Record
from .conversation import is_from_stream
from .results import is_set_off_by_task

TASK_NOTICE = "<task-notification>"

_TEAMMATE_MESSAGE = "<teammate-message"
_HOOK_FEEDBACK = "Stop hook feedback:"
_INTERRUPTION = "[Request interrupted by user"
_COMMANDS = ("<command-name>", "<bash-input>")
_LOOP_COMMANDS = ("<command-name>/goal<", "<command-name>/loop<")
_COMMAND_OUTPUTS = ("<local-command-", "<bash-stdout>", "<bash-stderr>")
_LONGEST_LEAD_IN = 200  # characters that the client may put before a teammate's message, or a command's name

# The client's notes for itself, and what a stream says to its host. Some are written long after the work.
_BOOKKEEPING = {
    "ai-title", "atis-latch", "attribution-snapshot", "bridge-session", "call-started", "content-replacement",
    "custom-title", "last-prompt", "mode", "pr-link", "progress", "relocated", "speculation-accept", "summary", "tag",
    "task-summary", "tools-used", "worktree-state",
    "auth_status", "control_response", "keep_alive", "prompt_suggestion", "tool_use_summary",
}  # fmt: skip
_FAMILIES_OF_BOOKKEEPING = ("agent-", "api-request", "file-history-")


class Said(Enum):
    PROMPT = auto()
    CLIENTS_PROMPT = auto()  # a tick of `/loop`, a wake-up, or the next round of `/goal`
    HOOK_FEEDBACK = auto()
    NOTICE = auto()  # from a background task or a teammate: the agent goes on, in the same cycle
    INTERRUPTION = auto()
    COMMAND = auto()
    COMMAND_OUTPUT = auto()  # the command was answered without the model
    NOTHING_NEW = auto()


def what_is_said(line: Record, words: str, is_tick_due: bool) -> Said:
    """For a line of the main agent that holds no tool's result."""
    if words.startswith(_HOOK_FEEDBACK):
        return Said.CLIENTS_PROMPT if line.get("goalNotMet") else Said.HOOK_FEEDBACK
    if words.startswith(_INTERRUPTION):
        return Said.INTERRUPTION
    if is_from_stream(line) or line.get("isCompactSummary") or line.get("turnCompanion"):
        return Said.NOTHING_NEW
    if _is_scheduled(line, is_tick_due):
        return Said.CLIENTS_PROMPT
    if line.get("isMeta"):
        return Said.NOTHING_NEW
    if is_set_off_by_task(line) or words.startswith(TASK_NOTICE) or _TEAMMATE_MESSAGE in words[:_LONGEST_LEAD_IN]:
        return Said.NOTICE
    if words.startswith(_COMMANDS):
        return Said.COMMAND
    if words.startswith(_COMMAND_OUTPUTS):
        # `/goal` prints an answer and still goes on to call the model.
        return Said.NOTHING_NEW if "turnOrigin" in line else Said.COMMAND_OUTPUT
    return Said.PROMPT


def starts_a_loop(words: str) -> bool:
    return any(command in words[:_LONGEST_LEAD_IN] for command in _LOOP_COMMANDS)


def _is_scheduled(line: Record, is_tick_due: bool) -> bool:
    if "turnOrigin" in line:
        return line["turnOrigin"] == "scheduled"
    return is_tick_due  # older versions name no origin


def is_main_request(line: Record) -> bool:
    """For an `api-request` line, which is written when a call begins."""
    return line.get("querySource") in ("repl_main_thread", "sdk")


def is_bookkeeping(line: Record) -> bool:
    kind = line.get("type")
    if type(kind) is not str:
        return False
    return kind in _BOOKKEEPING or kind.startswith(_FAMILIES_OF_BOOKKEEPING)
