"""The parts of opencode's messages that its database and its JSON output have in common."""

from typing import NamedTuple

from ...model.fields import Row
from ...model.usage import Usage
from ...model.values import Record, amount, count, moment, name, record, text
from ..recorder import billed

RUNS_A_SUBAGENT = "task"
_REJECTED = "The user rejected permission"
_FORBIDDEN = "The user has specified a rule"


class Tool(NamedTuple):
    call: str
    name: str
    started: float | None
    ended: float | None
    is_answered: bool
    has_failed: bool
    is_denied: bool
    stops_the_turn: bool


def read_tool(part: Record) -> Tool:
    state = record(part.get("state"))
    times, status, tool = record(state.get("time")), state.get("status"), name(part.get("tool")) or "?"
    error = written if type(written := state.get("error")) is str else ""
    return Tool(
        name(part.get("callID")) or tool,
        tool,
        moment(times.get("start")),
        moment(times.get("end")),
        is_answered=status in ("completed", "error"),
        has_failed=status == "error" or bool(record(state.get("metadata")).get("exit")),
        is_denied=error.startswith((_REJECTED, _FORBIDDEN)),
        stops_the_turn=error.startswith(_REJECTED) and "feedback" not in error[:100],
    )


def with_tools(row: Row, tools: list[Tool]) -> Row:
    row.tools = tuple(tool.name for tool in tools) or None
    row.failed_tools = tuple(tool.name for tool in tools if tool.has_failed) or None
    return row


def usage_row(call: Record) -> Row:
    """From a message or its `step-finish` part. None of opencode's five counts holds another."""
    tokens = record(call.get("tokens"))
    cache = record(tokens.get("cache"))
    fresh, output = count(tokens.get("input")), count(tokens.get("output"))
    read, written = count(cache.get("read")), count(cache.get("write"))
    usage = Usage(
        None if fresh is None else fresh + (read or 0) + (written or 0),
        None if output is None else output + (count(tokens.get("reasoning")) or 0),
        read,
        written,
    )
    return billed(usage, Row(usd=amount(call.get("cost"))))


def has_bad_count(call: Record) -> bool:
    tokens = record(call.get("tokens"))
    return any(tokens.get(key) is not None and count(tokens[key]) is None for key in ("input", "output"))


def ends_the_turn(finish: object, tools: list[Tool]) -> bool:
    """By opencode's own rule, from why the model stopped."""
    if tools:
        return any(tool.stops_the_turn for tool in tools)
    return finish not in (None, "tool-calls", "unknown")


def error_message(error: Record) -> str | None:
    """None where a person interrupted the agent."""
    if error.get("name") == "MessageAbortedError":
        return None
    return text(record(error.get("data")).get("message")) or text(error.get("name")) or "error"
