import json
import os
import random
from pathlib import Path

import pytest
from agent_logs import (
    SECRET,
    START,
    at,
    calls,
    checked,
    counts,
    drain,
    endings,
    inputs_by_cycle,
    is_lower_bound,
    loop_in,
    marks,
    ms,
    read_loop,
    save,
    stored,
    totals,
)
from helpers import append, jsonl

from looptop.core.agents.qwen.agent import QwenCode
from looptop.core.formats.recorder import Recorder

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
    loop = checked(*first, INIT, message(3000, 30), result(6000, 60))
    assert (loop.kind.name, totals(loop), endings(loop)) == ("qwen-json", (6000, 60), ["FINISHED"] * 2)
    assert (inputs_by_cycle(loop), loop.steps[0].failed_tools) == ([[1000, 2000], [3000]], ("glob",))
    assert totals(read_loop(json.dumps(first))) == (3000, 30)


@pytest.mark.parametrize(
    "lines", [[message(1000, 10)], [result(1000, 10)], [{"type": "user", "session_id": "s"}, message(1000, 10)]]
)
def test_output_is_told_from_claude_codes_without_its_first_line(lines):
    assert totals(checked(*lines)) == (1000, 10)


def test_claude_codes_output_is_left_to_it():
    line = message(1000, 10)
    line["message"]["usage"] |= {"cache_creation_input_tokens": 0}
    assert read_loop(jsonl(line)).kind.name == "claude"


def test_a_call_of_several_messages_is_one_step():
    loop = checked(INIT, message(0, 0), message(0, 0, "glob"), message(1000, 10))
    assert [(row.usage.input, row.tools) for row in loop.steps] == [(1000, ("glob",))]


def test_a_subagent_is_missing_until_the_result():
    failed = result(0, 0, is_error=True, duration_ms=0, usage={"input_tokens": 0, "output_tokens": 0})
    start = [INIT, message(1000, 10, "agent"), message(0, 0, "glob", parent_tool_use_id="agent"), failed]
    loop = checked(*start)
    assert (list(map(marks, loop.steps)), endings(loop)) == (["floor"], [None])
    loop = checked(*start, message(2000, 20), result(8000, 80))
    assert (totals(loop), is_lower_bound(loop)) == ((8000, 80), False)


def test_output_tells_of_retries_denials_and_failure():
    waits = [{"type": "system", "subtype": "retry", "session_id": "s", "data": data} for data in ({"attempt": 1}, {})]
    assert checked(INIT, *waits, *waits).turns[0].retries == 2
    failure = result(0, 0, is_error=True, error={"message": "400"}, permission_denials=[{"tool_name": "edit"}])
    loop = checked(INIT, message(0, 0), failure)
    assert [(row.status, row.reason) for row in loop.steps] == [("error", "400")]
    assert (endings(loop), loop.turns[0].denied) == (["STOPPED"], ("edit",))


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
    part = {"functionCall": {"id": tool, "name": tool, "args": {"command": SECRET}}} if tool else {"text": SECRET}
    used = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "thoughtsTokenCount": 4}
    used["totalTokenCount"] = tokens + 10
    return line(
        "assistant", time, model="m", message={"parts": [part]}, usageMetadata=used, contextWindowSize=9000, **more
    )


def call(time, tokens, tool=None):
    return response(time, tokens), answer(time, tokens, tool)


def test_a_chat_counts_each_call_once_with_subagents_and_summaries():
    loop = checked(
        prompt(0),
        *call(1, 1000, "agent"),
        response(2, 500, subagent_name="Explore", prompt_id="s#Explore-1#0"),
        line("tool_result", 3, toolCallResult={"callId": "agent", "status": "error", "resultDisplay": SECRET}),
        response(4, 700),
        line("system", 4, subtype="chat_compression", systemPayload={"compressedHistory": SECRET}),
        prompt(5, subtype="notification"),
        *call(6, 300),
    )
    assert [(row.usage.input, row.usage.output, row.agent, marks(row)) for row in loop.steps] == [
        (1000, 10, None, ""),
        (500, 10, "Explore", "aside"),
        (700, 10, "side call", "aside"),
        (300, 10, None, "compacted"),
    ]
    assert (loop.kind.name, endings(loop), loop.windows) == ("qwen", ["FINISHED"], {"m": 9000})
    assert [(call.name, call.failed, call.started, call.ended) for call in calls(loop)] == [
        ("agent", True, START + 1, START + 3)
    ]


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
    loop = checked(prompt(0), *errors)
    assert (endings(loop), loop.turns[0].retries, len(loop.steps)) == ([ending], retries, 1 if ending else 0)
    assert counts(checked(prompt(0), *errors, *call(99, 1000))) == [(1000, 10)]


def test_an_answer_without_usage_takes_its_telemetrys():
    bare = answer(1, 1000) | {"usageMetadata": None}
    for lines in ([response(1, 1000), bare], [bare, response(1, 1000)]):
        loop = checked(prompt(0), *lines)
        assert (counts(loop), marks(loop.steps[0])) == ([(1000, 10)], "")


def test_a_scheduled_prompt_is_unattended_and_has_its_branch():
    loop = checked(prompt(0), *call(1, 1000), prompt(2), *call(3, 1000), prompt(4, subtype="cron", gitBranch="main"))
    assert [(turn.is_unattended, turn.branch) for turn in loop.turns] == [(False, None), (True, None), (True, "main")]


def test_a_fork_and_a_subagents_own_file_repeat_nothing(tmp_path):
    agent, project = QwenCode({"QWEN_HOME": str(tmp_path)}), tmp_path / "projects/-w"
    first = [prompt(0), *call(1, 1000, "agent"), response(2, 500, subagent_name="Explore"), *call(3, 2000)]
    save(project / "chats/s.jsonl", *first)
    fork = [each | {"forkedFrom": {"sessionId": "s"}} for each in first] + [prompt(9), *call(10, 3000)]
    save(project / "chats/f.jsonl", *(each | {"sessionId": "f"} for each in fork))
    loop = stored(agent, Path("/w"))
    assert (totals(loop), endings(loop)) == ((6500, 40), ["FINISHED"] * 2)
    own = save(project / "subagents/s/agent-1.jsonl", prompt(2, isSidechain=True), answer(2, 500, isSidechain=True))
    assert (totals(stored(agent, Path("/w"))), totals(read_loop(own.read_bytes()))) == ((6500, 40), (500, 10))
    assert not agent.sessions(Path("/other"))
    assert QwenCode({"QWEN_HOME": "/a", "QWEN_RUNTIME_DIR": "/b"}).root == Path("/b/projects")


def tool_result(time, tool, **more):
    response = {"functionResponse": {"id": tool, "response": {"output": SECRET}}}
    return line("tool_result", time, message={"parts": [response]}, toolCallResult={"callId": tool}, **more)


SUBAGENT = {"isSidechain": True, "agentId": "a1", "agentName": "Explore"}
CHAT, TELEMETRY, SUBAGENTS_CHAT = "chats/s.jsonl", "chats/s.telemetry.json", "subagents/s/agent-a1.jsonl"
# Three prompts as version 0.35 writes them: one fails, one is retried and has a subagent, and one compacts.
WRITES = [
    (CHAT, prompt(0)),
    (TELEMETRY, event("api_error", 1, status_code=400, error_message="bad")),
    (CHAT, prompt(10)),
    (TELEMETRY, event("api_error", 11, status_code=429, error_message="slow down")),
    (TELEMETRY, response(12, 1000)),
    (CHAT, answer(12, 1000, "agent")),
    (TELEMETRY, response(13, 500, subagent_name="Explore", prompt_id="s#Explore-1#0")),
    (SUBAGENTS_CHAT, answer(13, 500, "glob", **SUBAGENT)),
    (SUBAGENTS_CHAT, tool_result(14, "glob", **SUBAGENT)),
    (CHAT, tool_result(15, "agent")),
    (TELEMETRY, response(16, 2000)),
    (CHAT, answer(16, 2000)),
    (CHAT, prompt(30)),
    (TELEMETRY, response(31, 700)),
    (CHAT, line("system", 31, subtype="chat_compression", systemPayload={"compressedHistory": SECRET})),
    (TELEMETRY, response(40, 1000)),
    (CHAT, answer(40, 1000)),
]


def write_files(project, writes):
    for file, written in writes:
        (project / file).parent.mkdir(parents=True, exist_ok=True)
        append(project / file, jsonl(written))


@pytest.mark.parametrize("seed", range(6))
def test_telemetry_in_a_file_of_its_own_counts_the_same_whenever_it_is_read(tmp_path, seed):
    rng, project = random.Random(seed), tmp_path / "projects/-w"
    for file in (CHAT, TELEMETRY, SUBAGENTS_CHAT):
        save(project / file)
    feed = QwenCode({"QWEN_HOME": str(tmp_path)}).feed(recorder := Recorder())
    feed.add([str(project / CHAT)])
    for write in WRITES:
        write_files(project, [write])
        if rng.random() < seed / 5:
            drain(feed)
    drain(feed)
    loop = loop_in(recorder)
    assert inputs_by_cycle(loop) == [[None], [1000, 500, 2000], [700, 1000]]
    assert [row.agent for row in loop.steps] == [None, None, "Explore", None, "side call", None]
    assert (endings(loop), is_lower_bound(loop)) == (["STOPPED", "FINISHED", "FINISHED"], False)
    assert ([call.name for call in calls(loop)], loop.steps[0].reason) == (["agent", "glob"], "bad")


def test_a_chat_without_its_other_files_marks_the_calls_that_it_lacks(tmp_path):
    write_files(tmp_path / "projects/-w", [write for write in WRITES if write[0] == CHAT])
    steps = stored(QwenCode({"QWEN_HOME": str(tmp_path)})).steps
    assert list(map(marks, steps)) == ["floor", "floor", "compacted"]


def run(started, ended, tokens, output, session="s"):
    used = {"inputTokens": tokens, "outputTokens": output, "thoughtsTokens": 4, "totalTokens": tokens + output}
    return {
        "sessionId": session,
        "startTime": ms(started),
        "timestamp": ms(ended),
        "models": {"m": used},
        "runScoped": True,
    }


def test_the_record_of_whole_runs_adds_the_calls_after_the_last_answer(tmp_path):
    chat = save(tmp_path / "projects/-w" / CHAT, prompt(1), *call(2, 1000), prompt(11), *call(12, 2000))
    runs = save(tmp_path / "usage_record.jsonl", run(0, 3, 1500, 20), run(0, 99, 9000, 90, session="another"))
    agent = QwenCode({"QWEN_HOME": str(tmp_path)})
    feed = agent.feed(recorder := Recorder())
    feed.add([str(chat)])
    drain(feed)
    assert [cycle.usage.input for cycle in loop_in(recorder).cycles] == [1500, 2000]
    append(runs, jsonl(run(10, 14, 2700, 30)))
    drain(feed)
    append(chat, jsonl(response(13, 300, prompt_id="side")))
    drain(feed)
    for loop in (loop_in(recorder), stored(agent)):
        assert ([cycle.usage.input for cycle in loop.cycles], totals(loop)) == ([1500, 2700], (4200, 50))
    runs.unlink()
    os.mkfifo(runs)
    drain(feed)
    assert [(each.path, each.cause) for each in feed.obstacles] == [(str(runs), "not a regular file")]


def typed(time):
    return prompt(time), line("system", time, subtype="file_history_snapshot", systemPayload={})


def test_prompts_in_the_interactive_client_are_a_persons_and_lack_the_call_for_a_suggestion():
    loop = checked(prompt(0), *call(1, 1000), *typed(10), *call(11, 2000), prompt(20), *call(21, 3000))
    assert [turn.is_mine for turn in loop.turns][:2] == [False, True]
    assert (loop.turns[2].is_mine, list(map(marks, loop.steps))) == (False, ["", "floor", ""])


def request(began, outcome, **more):
    fields = {"event.name": "request_lifecycle", "promptId": "s########0", "startedAt": ms(began), "outcome": outcome}
    return line("system", began + 1, subtype="ui_telemetry", systemPayload={"uiEvent": fields | more})


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([request(1, "cancelled")], ["FINISHED"]),
        ([request(1, "success")], [None]),
        ([request(1, "cancelled", subagentId="a")], [None]),
        ([prompt(9), request(1, "cancelled")], ["FINISHED", None]),
        ([*call(5, 1000, "glob"), request(1, "cancelled")], [None]),
    ],
)
def test_esc_ends_a_prompts_work_whenever_its_telemetry_is_read(lines, expected):
    assert endings(checked(*typed(0), *lines)) == expected


def test_a_refused_tool_call_ends_a_prompts_work():
    refusal = {"parts": [{"functionResponse": {"response": {"error": "[Operation Cancelled]"}}}]}
    refused = line("tool_result", 2, message=refusal, toolCallResult={"callId": "edit", "status": "cancelled"})
    assert endings(checked(*typed(0), *call(1, 1000, "edit"), refused)) == ["FINISHED"]
