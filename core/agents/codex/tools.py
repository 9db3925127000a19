"""A rollout's tool calls. Newer models have one tool, `exec`, whose JavaScript runs the commands and patches."""

import os
import re
from typing import Any, cast
from urllib.parse import unquote

import orjson

from ...formats.drafts import CallDraft
from ...formats.speaker import Speaker
from ...model.values import Record, name, record, records

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
STARTS_A_SUBAGENT = "spawn_agent"

_RUNS_A_SUBAGENT = (STARTS_A_SUBAGENT, "wait_agent")
_ASKS_A_PERSON = "request_user_input"
_RUNS_A_SCRIPT = "exec"
_CAPTIONS = ("justification", "explanation", "description")  # arguments that only describe the call
_PATCH = "*** Begin Patch"
# Inside a script, the patch is a string, and its line ends are escaped.
_PATCHED_PATH = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,1000}?)(?:\n|\\n|$)")
# How older versions begin the output of a command that failed.
_FAILED_OUTPUT = re.compile(r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Exit code:|Process exited with code) -?[1-9]")
# Each piece of output starts with an id of its own, which would make no two results equal.
_CHUNK_ID = re.compile(r'(?:"chunk_id": ?"|Chunk ID: )\w+')
_HEAD = 60  # characters


class RolloutTools:
    """The tool calls of one thread."""

    def __init__(self, speaker: Speaker) -> None:
        self.folder: str | None = None  # where a relative path starts
        self._speaker = speaker
        self._open: dict[str, CallDraft] = {}

    def read_call(self, item: Record, time: float | None) -> str:
        """Returns the tool's name."""
        tool = name(item.get("name")) or item["type"].removesuffix("_call")
        call_id = name(item.get("call_id"))
        given = _given(item)
        command = _command_in(tool, given)
        asked_for = self._speaker.turn(time).asks_for
        call = self._speaker.tool_called(
            call_id or "",
            tool,
            time,
            arguments=given,
            command=command,
            edits=self._patched_paths(given, command),
            runs_a_subagent=tool in _RUNS_A_SUBAGENT,
        )
        self._note_folder(call, record(given).get("workdir"))
        if call_id:
            self._open[call_id] = call
        else:
            self._speaker.tool_answered("", time)  # the provider ran it, and no line will answer it
        call.turn.asks_for = tool if tool == _ASKS_A_PERSON else asked_for
        return tool

    def read_output(self, item: Record, time: float | None) -> None:
        call_id = name(item.get("call_id"))
        if call_id not in self._open:
            return
        call, output = self._open.pop(call_id), item.get("output")
        failed = type(output) is str and bool(_FAILED_OUTPUT.match(output))
        asked_for = call.turn.asks_for
        self._speaker.tool_answered(call_id, time, failed, result=_without_chunk_ids(output))
        if call.call.name != asked_for:
            call.turn.asks_for = asked_for

    def read_finished_item(self, item: Record) -> None:
        """A command, a patch or an MCP call, which comes before the output of the call that ran it."""
        if not self._open:
            return
        # What a script runs has an id of its own, so it is taken for the latest call's.
        call = self._open.get(name(item.get("id")) or "") or next(reversed(self._open.values()))
        status = item.get("status")
        if status in ("failed", "declined"):
            call.revise(failed=True)
        if status == "declined":
            call.turn.tool_denied(call.call.name)
        if changed := record(item.get("changes")):
            call.revise(edits=tuple(dict.fromkeys([*call.call.edits, *map(self._absolute, changed)])))
        self._note_folder(call, _path_of(item.get("cwd")))

    def forget_open_calls(self) -> None:
        self._open.clear()

    def _patched_paths(self, given: object, command: str | None) -> tuple[str, ...]:
        patch = command or record(given).get("input", given)
        if type(patch) is not str or _PATCH not in patch:
            return ()
        return tuple(dict.fromkeys(map(self._absolute, _PATCHED_PATH.findall(patch))))

    def _note_folder(self, call: CallDraft, folder: object) -> None:
        """A command can run in another folder than the session's, such as a work tree that the agent has made."""
        if type(folder) is not str or folder == self.folder:
            return
        folder = self._absolute(folder)
        if folder not in call.turn.folders:
            call.turn.folders += (folder,)
            call.turn.changed()

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder or "", path))


def _given(item: Record) -> object:
    """What the tool was given: a script or a patch as text, or else its arguments without those that describe it."""
    given = item.get("arguments", item.get("input", item.get("action")))
    if type(given) is str and "arguments" in item:
        try:
            given = orjson.loads(given)
        except orjson.JSONDecodeError:
            return given
    if arguments := record(given):
        return {key: value for key, value in arguments.items() if key not in _CAPTIONS}
    return given


def _command_in(tool: str, given: object) -> str | None:
    if type(given) is str:
        return given.replace("\\n", "\n") if tool == _RUNS_A_SCRIPT else None
    command = record(given).get("cmd") or record(given).get("command")
    if type(command) is list:
        return " ".join(map(str, cast(list[Any], command)))
    return command if type(command) is str else None


def _without_chunk_ids(output: object) -> object:
    if type(output) is str:
        return _CHUNK_ID.sub("", output[:_HEAD]) + output[_HEAD:]
    if pieces := records(output):
        return [_without_chunk_ids(piece.get("text", piece)) for piece in pieces]
    return output


def _path_of(written: object) -> object:
    if type(written) is not str or not written.startswith("file://"):
        return written
    return unquote(written.removeprefix("file://"))
