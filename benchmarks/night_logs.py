"""Writes one synthetic cycle as each agent would store it. As in real logs, most bytes are instructions and results."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

Record = dict[str, Any]

SECONDS_A_STEP = 8
_PROMPT = "made-up prompt"
_INSTRUCTIONS = "made-up rule.\n" * 1400  # about 20 kB


class Call(NamedTuple):
    key: str
    time: float  # when the model answered; its tool does a second later
    input: int  # with the cache
    cached: int
    output: int
    reply: str
    tool: str | None  # None ends the cycle
    command: str  # the tool's argument
    result: str

    @property
    def arguments(self) -> Record:
        return {"command": self.command}


class Cycle(NamedTuple):
    session: str
    folder: Path
    started: float
    calls: list[Call]

    @property
    def ended(self) -> float:
        return self.calls[-1].time + 1


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _dashed(folder: Path) -> str:
    return re.sub("[^A-Za-z0-9]", "-", str(folder))


def _save(path: Path, lines: Iterable[Record], cycle: Cycle) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(orjson.dumps(line) + b"\n" for line in lines))
    os.utime(path, (cycle.ended, cycle.ended))


def _claude_lines(cycle: Cycle) -> Iterator[Record]:
    def line(kind: str, key: str, time: float, **fields: Any) -> Record:
        start = {"parentUuid": cycle.session, "isSidechain": False, "type": kind}
        end = {"userType": "external", "entrypoint": "sdk-cli", "cwd": str(cycle.folder), "sessionId": cycle.session}
        return start | fields | {"uuid": key, "timestamp": _iso(time)} | end | {"version": "2.1.358"}

    yield line(
        "user", cycle.session, cycle.started, promptId=cycle.session, message={"role": "user", "content": _PROMPT}
    )
    for index in range(15):
        attachment = {"type": "nested_memory", "content": _INSTRUCTIONS}
        yield line("attachment", f"{cycle.session}-{index}", cycle.started, attachment=attachment)
    for call in cycle.calls:
        cache = {"cache_creation_input_tokens": call.input - call.cached - 4, "cache_read_input_tokens": call.cached}
        blocks: list[Record] = [{"type": "text", "text": call.reply}]
        if call.tool:
            tool = {"id": f"toolu_{call.key}", "name": call.tool.title(), "input": call.arguments}
            blocks.append({"type": "tool_use"} | tool)
        for block in blocks:
            message: Record = {"id": f"msg_{call.key}", "role": "assistant", "model": "claude-sonnet-4-6"}
            message |= {"content": [block], "stop_reason": "tool_use" if call.tool else "end_turn"}
            message["usage"] = {"input_tokens": 4, **cache, "output_tokens": call.output}
            yield line("assistant", call.key + block["type"], call.time, message=message, requestId=f"req_{call.key}")
        if call.tool:
            result = {"tool_use_id": f"toolu_{call.key}", "type": "tool_result", "content": call.result}
            message = {"role": "user", "content": [result | {"is_error": False}]}
            yield line("user", call.key, call.time + 1, message=message, toolUseResult={"stdout": call.result})
    yield _claude_total(cycle)


def _claude_total(cycle: Cycle) -> Record:
    """The client's own total, with which a process ends."""
    fresh = 4 * len(cycle.calls)
    read = sum(call.cached for call in cycle.calls)
    written = sum(call.input for call in cycle.calls) - read - fresh
    output = sum(call.output for call in cycle.calls)
    usd = (3 * fresh + 0.3 * read + 3.75 * written + 15 * output) / 1e6
    counts = {"inputTokens": fresh, "cacheReadInputTokens": read, "cacheCreationInputTokens": written}
    by_model = {"claude-sonnet-4-6": counts | {"outputTokens": output, "costUSD": usd}}
    return {"type": "cost-state", "sessionId": cycle.session, "totalCostUSD": usd, "modelUsage": by_model}


def claude_transcript(home: Path, cycle: Cycle) -> Path:
    return home / ".claude/projects" / _dashed(cycle.folder) / f"{cycle.session}.jsonl"


def write_claude(home: Path, cycle: Cycle) -> None:
    _save(claude_transcript(home, cycle), _claude_lines(cycle), cycle)


def claude_step(cycle: Cycle, call: Call) -> bytes:
    """The lines of one more call in a session."""
    lines = _claude_lines(cycle._replace(calls=[call]))
    return b"".join(orjson.dumps(line) + b"\n" for line in lines if call.key in line.get("uuid", ""))


def write_claude_subagents(home: Path, cycle: Cycle, count: int) -> None:
    """Each made one call of ten tokens, as the cycle began."""
    folder = claude_transcript(home, cycle).with_suffix("") / "subagents"
    for index in range(count):
        key = f"{cycle.session[:8]}{index}"
        usage = {"input_tokens": 9, "output_tokens": 1}
        message = {"id": f"msg_{key}", "model": "claude-sonnet-4-6", "stop_reason": "end_turn", "usage": usage}
        line = {"type": "assistant", "isSidechain": True, "agentId": key, "sessionId": cycle.session, "uuid": key}
        line |= {"timestamp": _iso(cycle.started + 1), "cwd": str(cycle.folder), "message": message}
        _save(folder / f"agent-{key}.jsonl", [line], cycle)


def _codex_lines(cycle: Cycle) -> Iterator[Record]:
    def line(kind: str, time: float, **payload: Any) -> Record:
        return {"timestamp": _iso(time), "type": kind, "payload": payload}

    def usage(tokens: int, cached: int, output: int) -> Record:
        counts = {"input_tokens": tokens, "cached_input_tokens": cached, "output_tokens": output}
        return counts | {"reasoning_output_tokens": 0, "total_tokens": tokens + output}

    start, folder, model = cycle.started, str(cycle.folder), "gpt-5"
    meta = {"id": cycle.session, "timestamp": _iso(start), "cwd": folder, "originator": "codex_exec", "source": "exec"}
    yield line("session_meta", start, **meta, base_instructions={"text": _INSTRUCTIONS})
    yield line("event_msg", start, type="task_started", turn_id=cycle.session, model_context_window=258_400)
    yield line("turn_context", start, cwd=folder, approval_policy="never", model=model)
    for role, text in (("developer", _INSTRUCTIONS), ("user", _PROMPT)):
        yield line("response_item", start, type="message", role=role, content=[{"type": "input_text", "text": text}])
    total = (0, 0, 0)
    for call in cycle.calls:
        at, counts = call.time, (call.input, call.cached, call.output)
        total = (total[0] + call.input, total[1] + call.cached, total[2] + call.output)
        reply = [{"type": "output_text", "text": call.reply}]
        yield line("response_item", at, type="message", role="assistant", content=reply)
        if call.tool:
            tool = {"name": call.tool, "arguments": orjson.dumps(call.arguments).decode(), "call_id": call.key}
            yield line("response_item", at, type="function_call", **tool)
        yield line("token_usage_record", at, response_id=f"resp_{call.key}", model=model, usage=usage(*counts))
        if call.tool:
            item = {"type": "CommandExecution", "id": call.key, "status": "completed", "aggregated_output": call.result}
            yield line("event_msg", at + 1, type="item_completed", item=item | {"exit_code": 0})
            yield line("response_item", at + 1, type="function_call_output", call_id=call.key, output=call.result)
        info = {"total_token_usage": usage(*total), "last_token_usage": usage(*counts), "model_context_window": 258_400}
        yield line("event_msg", at + 1, type="token_count", info=info, rate_limits=None)
    yield line("event_msg", cycle.ended, type="task_complete", turn_id=cycle.session)


def write_codex(home: Path, cycle: Cycle) -> None:
    name = f"{datetime.fromtimestamp(cycle.started, UTC):%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{cycle.session}.jsonl"
    _save(home / ".codex/sessions" / name, _codex_lines(cycle), cycle)


def _gemini_lines(cycle: Cycle) -> Iterator[Record]:
    def message(kind: str, key: str, time: float, content: object, **fields: Any) -> list[Record]:
        written = {"id": key, "timestamp": _iso(time), "type": kind, "content": content} | fields
        return [written, {"$set": {"lastUpdated": _iso(time)}}]

    start = cycle.started
    yield {"sessionId": cycle.session, "projectHash": "0" * 64, "startTime": _iso(start), "kind": "main"}
    yield from message("user", "context", start, [{"text": f"<session_context>\n{_INSTRUCTIONS}"}])
    yield from message("user", cycle.session, start, [{"text": _PROMPT}])
    for call in cycle.calls:
        tokens = {"input": call.input, "output": call.output - 20, "cached": call.cached, "thoughts": 20, "tool": 0}
        tokens["total"] = call.input + call.output
        answer = message("gemini", call.key, call.time, call.reply, tokens=tokens, model="gemini-2.5-pro")
        yield from answer
        if call.tool:
            result = [{"functionResponse": {"id": call.key, "name": call.tool, "response": {"output": call.result}}}]
            tool: Record = {"id": call.key, "name": call.tool, "args": call.arguments, "status": "scheduled"}
            yield answer[0] | {"toolCalls": [tool | {"timestamp": _iso(call.time)}]}
            tool |= {"status": "success", "timestamp": _iso(call.time + 1), "result": result}
            yield answer[0] | {"toolCalls": [tool]}
            yield from message("user", f"{call.key}-result", call.time + 1, result)


def write_gemini(home: Path, cycle: Cycle) -> None:
    project, minute = home / ".gemini/tmp" / cycle.folder.name, _iso(cycle.started)[:16].replace(":", "-")
    _save(project / "chats" / f"session-{minute}-{cycle.session[:8]}.jsonl", _gemini_lines(cycle), cycle)
    (project / ".project_root").write_text(str(cycle.folder), encoding="utf-8")


def _pi_lines(cycle: Cycle) -> Iterator[Record]:
    def entry(role: str, key: str, time: float, **fields: Any) -> Record:
        message = {"role": role, **fields, "timestamp": int(time * 1000)}
        return {"type": "message", "id": key[:8], "parentId": key[-8:], "timestamp": _iso(time), "message": message}

    start = cycle.started
    yield {"type": "session", "version": 3, "id": cycle.session, "timestamp": _iso(start), "cwd": str(cycle.folder)}
    yield entry("system", cycle.session[::-1], start, content="", sections={"rules": _INSTRUCTIONS})
    yield entry("user", cycle.session, start, content=[{"type": "text", "text": _PROMPT}])
    for call in cycle.calls:
        usage = {"input": call.input - call.cached, "output": call.output, "cacheRead": call.cached, "cacheWrite": 0}
        totals = {"totalTokens": call.input + call.output, "cost": {"total": call.input / 4e6}}
        content: list[Record] = [{"type": "text", "text": call.reply}]
        if call.tool:
            content.append({"type": "toolCall", "id": call.key, "name": call.tool, "arguments": call.arguments})
        facts = {"provider": "openai", "model": "gpt-5", "stopReason": "toolUse" if call.tool else "stop"}
        yield entry("assistant", call.key, call.time, content=content, usage=usage | totals, **facts)
        if call.tool:
            result = {"toolCallId": call.key, "toolName": call.tool, "content": [{"type": "text", "text": call.result}]}
            yield entry("toolResult", call.key[::-1], call.time + 1, **result, isError=False)


def write_pi(home: Path, cycle: Cycle) -> None:
    folder = f"-{str(cycle.folder).replace('/', '-')}--"
    name = f"{re.sub('[:.]', '-', _iso(cycle.started))}_{cycle.session}.jsonl"
    _save(home / ".pi/agent/sessions" / folder / name, _pi_lines(cycle), cycle)


def _qwen_lines(cycle: Cycle) -> Iterator[Record]:
    def line(kind: str, key: str, time: float, **fields: Any) -> Record:
        start = {"uuid": key, "parentUuid": None, "sessionId": cycle.session, "timestamp": _iso(time), "type": kind}
        return start | {"cwd": str(cycle.folder), "version": "0.24.4"} | fields

    def telemetry(event: str, key: str, time: float, **fields: Any) -> Record:
        start = {"event.name": f"qwen-code.{event}", "event.timestamp": _iso(time), "duration_ms": 900}
        payload = {"uiEvent": start | fields | {"prompt_id": f"{cycle.session}########0"}}
        return line("system", f"{key}-{event}", time, subtype="ui_telemetry", systemPayload=payload)

    model = "qwen3-coder-plus"
    yield line("user", cycle.session, cycle.started, message={"role": "user", "parts": [{"text": _PROMPT}]})
    for call in cycle.calls:
        counts = {"input_token_count": call.input, "output_token_count": call.output}
        counts |= {"cached_content_token_count": call.cached, "total_token_count": call.input + call.output}
        yield telemetry("api_response", call.key, call.time, model=model, **counts, response_text=call.reply)
        usage = {"promptTokenCount": call.input, "candidatesTokenCount": call.output}
        usage |= {"totalTokenCount": call.input + call.output, "cachedContentTokenCount": call.cached}
        parts: list[Record] = [{"text": call.reply}]
        if call.tool:
            parts.append({"functionCall": {"id": call.key, "name": call.tool, "args": call.arguments}})
        answer = {"model": model, "message": {"role": "model", "parts": parts}, "usageMetadata": usage}
        yield line("assistant", call.key, call.time, **answer, contextWindowSize=1_000_000)
        if call.tool:
            yield telemetry("tool_call", call.key, call.time + 1, function_name=call.tool, status="success")
            response = {"functionResponse": {"id": call.key, "name": call.tool, "response": {"output": call.result}}}
            result = {"callId": call.key, "status": "success", "resultDisplay": call.result}
            message = {"role": "user", "parts": [response]}
            yield line("tool_result", f"{call.key}-result", call.time + 1, message=message, toolCallResult=result)


def write_qwen(home: Path, cycle: Cycle) -> None:
    chats = home / ".qwen/projects" / _dashed(cycle.folder) / "chats"
    _save(chats / f"{cycle.session}.jsonl", _qwen_lines(cycle), cycle)


def _copilot_lines(cycle: Cycle) -> Iterator[Record]:
    def event(kind: str, key: str, time: float, **data: Any) -> Record:
        return {"type": kind, "data": data, "id": f"{key}-{kind}", "timestamp": _iso(time), "parentId": None}

    start = cycle.started
    context = {"cwd": str(cycle.folder), "branch": "main"}
    yield event("session.start", cycle.session, start, sessionId=cycle.session, startTime=_iso(start), context=context)
    rules = f"You are the GitHub Copilot CLI. You are running in non-interactive mode.\n{_INSTRUCTIONS}"
    yield event("system.message", cycle.session, start, role="system", content=rules)
    yield event("user.message", cycle.session, start, content=_PROMPT)
    for call in cycle.calls:
        usage = {"model": "gpt-5", "inputTokens": call.input, "outputTokens": call.output}
        requests = [{"name": call.tool, "arguments": call.arguments}] if call.tool else []
        yield event("assistant.turn_start", call.key, call.time)
        yield event("session.usage_record", call.key, call.time, usage=usage | {"cacheReadTokens": call.cached})
        yield event("assistant.message", call.key, call.time, content=call.reply, toolRequests=requests)
        if call.tool:
            tool = {"toolCallId": call.key, "toolName": call.tool, "arguments": call.arguments}
            yield event("tool.execution_start", call.key, call.time, **tool)
            result = {"toolCallId": call.key, "success": True, "result": {"content": call.result}}
            yield event("tool.execution_complete", call.key, call.time + 1, **result)
        yield event("assistant.turn_end", call.key, call.time + 1)
    yield event("session.shutdown", cycle.session, cycle.ended, shutdownType="routine")


def write_copilot(home: Path, cycle: Cycle) -> None:
    _save(home / ".copilot/session-state" / cycle.session / "events.jsonl", _copilot_lines(cycle), cycle)


_OPENCODE_TABLES = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, permission, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
    CREATE INDEX IF NOT EXISTS children ON session (parent_id);
    CREATE INDEX IF NOT EXISTS messages ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS parts ON part (message_id, id);
"""


def _opencode_messages(cycle: Cycle) -> Iterator[tuple[str, int, Record, list[Record]]]:
    """Each with its id, its time in milliseconds and its parts."""
    yield cycle.session, int(cycle.started * 1000), {"role": "user"}, [{"type": "text", "text": _PROMPT}]
    for call in cycle.calls:
        at, finish = int(call.time * 1000), "tool-calls" if call.tool else "stop"
        tokens = {"input": call.input - call.cached, "output": call.output - 20, "reasoning": 20}
        usage = {"tokens": tokens | {"cache": {"read": call.cached, "write": 0}}, "cost": call.input / 4e6}
        parts: list[Record] = [{"type": "step-start"}, {"type": "text", "text": call.reply}]
        if call.tool:
            state = {"status": "completed", "output": call.result, "metadata": {"output": call.result, "exit": 0}}
            given = {"input": call.arguments, "time": {"start": at, "end": at + 1000}}
            parts.append({"type": "tool", "tool": call.tool, "callID": call.key, "state": state | given})
        parts.append({"type": "step-finish", "reason": finish} | usage)
        message = {"role": "assistant", "agent": "build", "modelID": "gpt-5", "providerID": "openai", "finish": finish}
        yield call.key, at - 5000, message | usage | {"time": {"created": at - 5000, "completed": at + 1000}}, parts


def write_opencode(home: Path, cycle: Cycle) -> None:
    (folder := home / ".local/share/opencode").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
        database.executescript(_OPENCODE_TABLES)
        headless = '[{"permission":"question","pattern":"*","action":"deny"}]'
        session = cycle.session, str(cycle.folder), headless, int(cycle.started * 1000), int(cycle.ended * 1000)
        database.execute("INSERT INTO session VALUES (?, NULL, ?, ?, ?, ?)", session)
        for key, at, message, parts in _opencode_messages(cycle):
            cells = cycle.session, at, at
            database.execute(
                "INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, *cells, orjson.dumps(message).decode())
            )
            rows = [(f"{key}-{index}", key, *cells, orjson.dumps(part).decode()) for index, part in enumerate(parts)]
            database.executemany("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", rows)


WRITERS: dict[str, Callable[[Path, Cycle], None]] = {
    "claude": write_claude,
    "codex": write_codex,
    "opencode": write_opencode,
    "gemini": write_gemini,
    "pi": write_pi,
    "qwen": write_qwen,
    "copilot": write_copilot,
}
