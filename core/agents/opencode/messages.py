"""opencode's sessions and messages, in the shapes of versions 1 and 2, as its database and its output give them.

These records are dropped as soon as they have been told of, so they may hold a prompt, arguments and results.
"""

from typing import Any, NamedTuple

from msgspec import Struct

from ...formats.speaker import Speaker
from ...formats.usage_reading import billed
from ...model.usage import UNKNOWN, Usage
from ...model.values import Record, amount, count, moment, name, record, records, text
from ..toolbox import Toolbox, words_in

TOOLS = Toolbox(
    shells=("bash", "shell"),
    editors=("edit", "multiedit", "write", "patch", "apply_patch"),
    delegates=("task", "subagent"),
    questions=("question",),
)
_REJECTED = "The user rejected permission"
_FORBIDDEN = "The user has specified a rule"


class StoredSession(NamedTuple):
    id: str
    folder: str | None
    created: float
    updated: float = 0
    parent: str | None = None
    project: str | None = None
    is_headless: bool = False  # False is no proof of a person
    is_a_persons: bool = False
    total: Usage | None = None  # of all its own calls, its title's too; only version 2 counts that one


class Tool(Struct, frozen=True):
    """A call of a tool, so far."""

    id: str
    name: str
    arguments: Any
    started: float | None
    ended: float | None
    is_answered: bool
    has_failed: bool
    result: Any
    is_denied: bool
    stops_the_turn: bool

    def tell_call(self, speaker: Speaker, otherwise_at: float | None) -> None:
        TOOLS.tell_call(speaker, self.id, self.name, self.arguments, self.started or otherwise_at)

    def tell_result(self, speaker: Speaker, otherwise_at: float | None) -> None:
        time = self.ended or self.started or otherwise_at
        speaker.tool_answered(self.id, time, failed=self.has_failed, denied=self.is_denied, result=self.result)


class Prompt(NamedTuple):
    """A message in the user's name."""

    words: str
    is_complete: bool = True
    is_opencodes_own: bool = False  # it only asks for a summary, or to go on


class Answer(Struct, frozen=True):
    """A model call, so far."""

    usage: Usage
    tools: list[Tool]
    ended: float | None
    is_complete: bool
    has_begun: bool  # the provider has taken the request, so it is billed
    is_summary: bool
    model: str | None
    provider: str | None
    agent: str | None
    finish: str | None
    error: Record
    has_bad_count: bool


class Idle(NamedTuple):
    """Version 2's mark of the end of a prompt's work."""

    error: Record
    has_failed: bool


class Unknown:
    """A message in a shape that we do not know, which may be work."""


# None stands for a message that is no part of the work, such as a change of model.
Message = Prompt | Answer | Idle | Unknown | None


def forbids_questions(permissions: object) -> bool:
    """Version 1's `opencode run` does so in the sessions that it makes, which tells that they are headless."""
    return any(rule.get("permission") == "question" and rule.get("action") == "deny" for rule in records(permissions))


def message_of_version_1(info: Record, parts: list[Record]) -> Message:
    if info.get("role") == "user":
        is_own = all(part.get("type") == "compaction" or part.get("synthetic") is True for part in parts)
        # The parts are inserted a moment after their message.
        return Prompt(words_in(parts), is_complete=bool(parts), is_opencodes_own=bool(parts) and is_own)
    if info.get("role") != "assistant":
        return Unknown()
    model = name(info.get("modelID"))
    ended = moment(record(info.get("time")).get("completed"))
    usage = usage_of(info, model)
    return Answer(
        usage=usage,
        tools=[tool_of_version_1(part) for part in parts if part.get("type") == "tool"],
        ended=ended,
        is_complete=ended is not None,
        has_begun="step-start" in [part.get("type") for part in parts],
        is_summary=info.get("summary") is True,
        model=model,
        provider=name(info.get("providerID")),
        agent=name(info.get("agent") or info.get("mode")),
        finish=name(info.get("finish")),
        error=record(info.get("error")),
        has_bad_count=usage.lacks_counts and has_bad_count(info),
    )


def message_of_version_2(kind: object, data: Record) -> Message:
    if kind == "user":
        return Prompt(words_in(data.get("text")))
    if kind == "idle":
        return Idle(record(data.get("error")), has_failed=data.get("outcome") == "failed")
    if kind not in ("assistant", "compaction"):
        return Unknown() if "tokens" in data else None
    is_summary = kind == "compaction"
    model = name(record(data.get("model")).get("id"))
    content = records(data.get("content"))
    ended = moment(record(data.get("time")).get("completed"))
    usage = usage_of(data, model)
    return Answer(
        usage=usage,
        tools=[_tool_of_version_2(block) for block in content if block.get("type") == "tool"],
        ended=ended,
        is_complete=data.get("status") != "running" if is_summary else ended is not None,
        has_begun=bool(content),
        is_summary=is_summary,
        model=model,
        provider=name(record(data.get("model")).get("providerID")),
        agent=name(data.get("agent")),
        finish=name(data.get("finish")),
        error=record(data.get("error")),
        has_bad_count=usage.lacks_counts and has_bad_count(data),
    )


def tool_of_version_1(part: Record) -> Tool:
    """Version 2 prints its tools in this shape too."""
    state = record(part.get("state"))
    times = record(state.get("time"))
    return _tool(
        name(part.get("callID") or part.get("id")),
        name(part.get("tool")),
        state,
        started=moment(times.get("start")),
        ended=moment(times.get("end")),
    )


def _tool_of_version_2(block: Record) -> Tool:
    state = record(block.get("state"))
    times = record(block.get("time"))
    # While its arguments are still streaming in, it has been created but has not run.
    has_run = state.get("status") in ("running", "completed", "error")
    started = moment(times.get("ran") or times.get("created")) if has_run else None
    return _tool(name(block.get("id")), name(block.get("name")), state, started, moment(times.get("completed")))


def _tool(call_id: str | None, tool: str | None, state: Record, started: float | None, ended: float | None) -> Tool:
    status = state.get("status")
    error = _error_in(state) if "error" in state else ""
    metadata = record(state.get("metadata"))
    exit_code = metadata.get("exit") or record(metadata.get("metadata")).get("exit")
    return Tool(
        id=call_id or tool or "?",
        name=tool or "?",
        arguments=state.get("input"),
        started=started,
        ended=ended,
        is_answered=status in ("completed", "error"),
        has_failed=status == "error" or bool(exit_code),
        result=error or state.get("output", state.get("content")),
        is_denied=error.startswith((_REJECTED, _FORBIDDEN)),
        stops_the_turn=error.startswith(_REJECTED) and "feedback" not in error[:100],
    )


def _error_in(state: Record) -> str:
    error = state["error"]
    return words_in(record(error).get("message", error))


def usage_of(call: Record, model: str | None) -> Usage:
    """From a message, its `step-finish` part or a session. None of opencode's five counts holds another."""
    tokens = record(call.get("tokens"))
    if not tokens:
        return UNKNOWN
    cache = record(tokens.get("cache"))
    fresh, read, written = count(tokens.get("input")), count(cache.get("read")), count(cache.get("write"))
    visible, reasoning = count(tokens.get("output")), count(tokens.get("reasoning"))
    usage = Usage(
        input=None if fresh is None else fresh + (read or 0) + (written or 0),
        output=None if visible is None else visible + (reasoning or 0),
        cache_read=read,
        cache_write=written,
        usd=amount(call.get("cost")),
    )
    return billed(usage, model)


def has_bad_count(call: Record) -> bool:
    tokens = record(call.get("tokens"))
    return any(tokens.get(key) is not None and count(tokens[key]) is None for key in ("input", "output"))


def ends_the_turn(finish: object, tools: list[Tool]) -> bool:
    """By opencode's own rule, from why the model stopped."""
    if tools:
        return any(tool.stops_the_turn for tool in tools)
    return finish not in (None, "tool-calls", "unknown")


def reason_in(error: Record) -> str | None:
    """None where a person interrupted the agent."""
    kind = text(error.get("name") or error.get("type"))
    if kind in ("MessageAbortedError", "aborted"):
        return None
    return text(error.get("message") or record(error.get("data")).get("message")) or kind or "error"
