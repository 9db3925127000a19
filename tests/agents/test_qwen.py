import json
from pathlib import Path

import pytest
from agent_logs import SECRET, START, at, checked, counts, endings, rows, save, stored, totals
from helpers import jsonl, read

from looptop.core.agents.qwen.agent import QwenCode
from looptop.core.model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR

INIT = {"type": "system", "subtype": "init", "session_id": "s", "cwd": "/w", "model": "m", "qwen_code_version": "0.24"}


def usage(tokens, output):
    cache = {"cache_read_input_tokens": tokens // 2}
    return {"input_tokens": tokens, "output_tokens": output, **cache, "total_tokens": tokens + output}


def message(tokens, output, tool=None, **more):
    block = (
        {"type": "tool_use", "id": tool, "name": tool, "input": SECRET} if tool else {"type": "text", "text": SECRET}
    )
    used = usage(tokens, output) if tokens else {"input_tokens": 0, "output_tokens": 0}
    return {"type": "assistant", "session_id": "s", "message": {"model": "m", "content": [block], "usage": used}} | more


def result(tokens, output, **more):
    line = {"type": "result", "subtype": "success", "session_id": "s", "result": SECRET, "duration_ms": 9}
    return line | {"usage": usage(tokens, output)} | more


def test_output_has_the_cache_inside_and_results_run_on():
    failure = {"type": "tool_result", "tool_use_id": "glob", "is_error": True, "content": SECRET}
    answer = {"type": "user", "session_id": "s", "message": {"content": [failure]}}
    first = [INIT, message(1000, 10, "glob"), answer, message(2000, 20), result(3000, 30)]
    trace = checked(*first, INIT, message(3000, 30), result(6000, 60))
    assert (trace.kind.name, totals(trace), endings(trace)) == ("qwen-json", (6000, 60), ["FINISHED"] * 2)
    assert [(row.turn, row.failed_tools) for row in rows(trace)] == [(0, ("glob",)), (0, None), (1, None)]
    assert totals(read(json.dumps(first))) == (3000, 30)


@pytest.mark.parametrize(
    "lines", [[message(1000, 10)], [result(1000, 10)], [{"type": "user", "session_id": "s"}, message(1000, 10)]]
)
def test_output_is_told_from_claude_codes_without_its_first_line(lines):
    assert totals(checked(*lines)) == (1000, 10)


def test_claude_codes_output_is_left_to_it():
    line = message(1000, 10)
    line["message"]["usage"] |= {"cache_creation_input_tokens": 0}
    assert read(jsonl(line)).kind.name == "claude"


def test_a_call_of_several_messages_is_one_step():
    trace = checked(INIT, message(0, 0), message(0, 0, "glob"), message(1000, 10))
    assert [(row.input, row.tools) for row in rows(trace)] == [(1000, ("glob",))]


def test_a_subagent_is_missing_until_the_result():
    failed = result(0, 0, is_error=True, duration_ms=0, usage={"input_tokens": 0, "output_tokens": 0})
    start = [INIT, message(1000, 10, "agent"), message(0, 0, "glob", parent_tool_use_id="agent"), failed]
    trace = checked(*start)
    assert ([row.flags for row in rows(trace)], endings(trace)) == ([INPUT_IS_FLOOR], [None])
    assert totals(checked(*start, message(2000, 20), result(8000, 80))) == (8000, 80)


def test_output_tells_of_retries_denials_and_failure():
    waits = [{"type": "system", "subtype": "retry", "session_id": "s", "data": data} for data in ({"attempt": 1}, {})]
    assert checked(INIT, *waits, *waits).sessions.turns[0].retries == 2
    failure = result(0, 0, is_error=True, error={"message": "400"}, permission_denials=[{"tool_name": "edit"}])
    trace = checked(INIT, message(0, 0), failure)
    assert [(row.status, row.reason) for row in rows(trace)] == [("error", "400")]
    assert (endings(trace), trace.sessions.turns[0].denied) == (["STOPPED"], ("edit",))


def line(kind, time, **more):
    return {"uuid": f"u{time}", "sessionId": "s", "timestamp": at(time), "type": kind, "cwd": "/w"} | more


def prompt(time, **more):
    return line("user", time, message={"role": "user", "parts": [{"text": SECRET}]}, **more)


def event(name, time, **more):
    fields = {"event.name": f"qwen-code.{name}", "event.timestamp": at(time), "model": "m", "prompt_id": "s########0"}
    return line("system", time, subtype="ui_telemetry", systemPayload={"uiEvent": fields | more})


def response(time, tokens, **more):
    used = {"input_token_count": tokens, "output_token_count": 10, "total_token_count": tokens + 10}
    return event("api_response", time, **used, thoughts_token_count=4, response_text=SECRET, **more)


def answer(time, tokens, tool=None, **more):
    part = {"functionCall": {"id": tool, "name": tool, "args": SECRET}} if tool else {"text": SECRET}
    used = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "thoughtsTokenCount": 4}
    used["totalTokenCount"] = tokens + 10
    return line(
        "assistant", time, model="m", message={"parts": [part]}, usageMetadata=used, contextWindowSize=9000, **more
    )


def call(time, tokens, tool=None):
    return response(time, tokens), answer(time, tokens, tool)


def test_a_chat_counts_each_call_once_with_subagents_and_summaries():
    trace = checked(
        prompt(0),
        *call(1, 1000, "agent"),
        response(2, 500, subagent_name="Explore", prompt_id="s#Explore-1#0"),
        line("tool_result", 3, toolCallResult={"callId": "agent", "status": "error", "resultDisplay": SECRET}),
        response(4, 700),
        line("system", 4, subtype="chat_compression", systemPayload={"compressedHistory": SECRET}),
        prompt(5, subtype="notification"),
        *call(6, 300),
    )
    assert [(row.input, row.output, row.agent, row.flags) for row in rows(trace)] == [
        (1000, 10, None, 0),
        (500, 10, "Explore", ASIDE),
        (700, 10, "side call", ASIDE),
        (300, 10, None, COMPACTED),
    ]
    assert (trace.kind.name, endings(trace), trace.windows) == ("qwen", ["FINISHED"], {"m": 9000})
    assert (trace.row(0).failed_tools, trace.sessions.turns[0].tool_times) == (("agent",), [(START + 1, START + 3)])


@pytest.mark.parametrize(
    ("status", "words", "times", "ending", "retries"),
    [
        (400, "bad", 1, "STOPPED", 0),
        (500, "oops", 6, None, 6),
        (500, "oops", 7, "STOPPED", 0),
        (429, "slow down", 14, None, 14),
        (429, "Free allocated quota exceeded.", 1, "OUT_OF_QUOTA", 0),
    ],
)
def test_a_chats_errors_are_retries_until_the_client_gives_up(status, words, times, ending, retries):
    errors = [event("api_error", 1 + n, status_code=status, error_message=words) for n in range(times)]
    trace = checked(prompt(0), *errors)
    assert (endings(trace), trace.sessions.turns[0].retries, trace.rows) == ([ending], retries, 1 if ending else 0)
    assert counts(checked(prompt(0), *errors, *call(99, 1000))) == [(1000, 10)]


def test_a_fork_and_a_subagents_own_file_repeat_nothing(tmp_path):
    agent, project = QwenCode({"QWEN_HOME": str(tmp_path)}), tmp_path / "projects/-w"
    first = [prompt(0), *call(1, 1000, "agent"), response(2, 500, subagent_name="Explore"), *call(3, 2000)]
    save(project / "chats/s.jsonl", *first)
    fork = [each | {"forkedFrom": {"sessionId": "s"}} for each in first] + [prompt(9), *call(10, 3000)]
    save(project / "chats/f.jsonl", *(each | {"sessionId": "f"} for each in fork))
    trace = stored(agent, Path("/w"))
    assert (totals(trace), endings(trace)) == ((6500, 40), ["FINISHED"] * 2)
    own = save(project / "subagents/s/agent-1.jsonl", prompt(2, isSidechain=True), answer(2, 500, isSidechain=True))
    feed = agent.feed(trace)
    feed.add([str(own)])
    feed.pump()
    assert (totals(trace), totals(read(own.read_bytes()))) == ((6500, 40), (500, 10))
    assert not agent.sessions(Path("/other"))
    assert QwenCode({"QWEN_HOME": "/a", "QWEN_RUNTIME_DIR": "/b"}).root == Path("/b/projects")
