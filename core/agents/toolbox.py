"""What several agents' readers share: what each tool is for, and how to get at a message's words."""

import os
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from ..formats.drafts import StepDraft
from ..formats.speaker import Speaker
from ..model.values import record, records

_PATH_KEYS = ("filePath", "file_path", "path")
_PATCH_KEYS = ("patchText", "patch", "input")
_FOLDER_KEYS = ("workdir", "dir_path", "directory")
_ONLY_DESCRIBING = ("description", "risk")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)

# Some clients end a command's output with the number of its process or shell, which differs on each run.
_PROCESS_NUMBER = re.compile(r"(PGID:|Background PIDs:|<shellId:) [\d, ]+")
_FOOTER_LENGTH = 300

FIRST_LINE = 1 << 10  # bytes; a log that is longer has a whole first line, and that says where it works


class Toolbox(NamedTuple):
    """The names of one agent's tools that are more to us than a name."""

    shells: Collection[str]
    editors: Collection[str]
    delegates: Collection[str]  # each runs a subagent
    questions: Collection[str] = ()  # each waits for a person's answer

    def tell_call(
        self,
        speaker: Speaker,
        call_id: str,
        tool: str,
        arguments: Any,
        time: float | None,
        step: StepDraft | None = None,
    ) -> None:
        """Without `step`, the call is the next step's."""
        is_shell = tool in self.shells
        runs_a_subagent = tool in self.delegates
        if is_shell or runs_a_subagent:
            arguments = _without_description(arguments)
        call = speaker.tool_called(
            call_id,
            tool,
            time,
            step=step,
            arguments=arguments,
            command=_first_text(arguments, ("command",)) if is_shell else None,
            edits=_edited_paths(arguments) if tool in self.editors else (),
            runs_a_subagent=runs_a_subagent,
        )
        if tool in self.questions:
            call.turn.asks_for = tool
        folder = _first_text(arguments, _FOLDER_KEYS) if is_shell else None
        if folder and os.path.isabs(folder) and folder not in call.turn.folders:
            call.turn.folders += (folder,)


def without_process_number(result: Any) -> Any:
    """So that two runs of a command that went the same way have the same result."""
    if not isinstance(result, str):
        return result
    return result[:-_FOOTER_LENGTH] + _PROCESS_NUMBER.sub(r"\1", result[-_FOOTER_LENGTH:])


def _without_description(arguments: Any) -> Any:
    if not record(arguments):
        return arguments
    return {key: value for key, value in arguments.items() if key not in _ONLY_DESCRIBING}


def _first_text(arguments: Any, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        value = record(arguments).get(key)
        if isinstance(value, str):
            return value
    return None


def _edited_paths(arguments: Any) -> tuple[str, ...]:
    if path := _first_text(arguments, _PATH_KEYS):
        return (path,)
    patch = arguments if isinstance(arguments, str) else _first_text(arguments, _PATCH_KEYS)
    return tuple(_PATCHED_FILE.findall(patch or ""))


def is_json_lines(name: str) -> bool:
    """A session's file with another ending is listed but not read, so that it shows as one that we do not know."""
    return name.endswith(".jsonl")


def last_heard(speaker: Speaker) -> float | None:
    """The time of the latest line of its session that was understood."""
    turn = speaker.latest_turn
    return turn.last_line if turn else None


def words_in(content: Any) -> str:
    """The text of a message, which is a string or a list of blocks. It is for hashing, and must not be kept."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in records(content) if isinstance(block.get("text"), str))
