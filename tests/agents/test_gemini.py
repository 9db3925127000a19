import json
from pathlib import Path

import pytest
from agent_logs import SECRET, START, at, checked, counts, endings, rows, save, stored, totals
from helpers import read

from looptop.core.agents.gemini.agent import GeminiCli
from looptop.core.model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR

TOUCH = {"$set": {"lastUpdated": at(0)}}


def header(key="s", time=0, kind="main"):
    return {"sessionId": key, "projectHash": "0", "startTime": at(time), "kind": kind}


def said(kind, time, text=SECRET):
    return {"id": f"{kind}{time}", "timestamp": at(time), "type": kind, "content": [{"text": text}]}


def prompt(time):
    return said("user", time), TOUCH


def answer(time, tokens, tool=None, status="scheduled"):
    used = {"input": tokens, "output": 6, "cached": 100, "thoughts": 4, "tool": 0, "total": tokens + 10}
    line = said("gemini", time) | {"content": SECRET, "tokens": used, "model": "m"}
    call = {"id": f"c{time}", "name": tool, "args": {"agent_name": "helper", "prompt": SECRET}, "status": status}
    return line | {"toolCalls": [call | {"timestamp": at(time + 2)}]} if tool else line


def test_a_call_that_is_written_three_times_is_one_step():
    result = said("user", 3) | {"content": [{"functionResponse": {"response": SECRET}}]}
    start = [header(), said("user", 0, "<session_context>"), TOUCH, *prompt(0), answer(1, 1000), answer(1, 1000, "ls")]
    turn = checked(*start).sessions.turns[0]
    assert (turn.ending, [call.tool for call in turn.open_calls.values()]) == (None, ["ls"])
    trace = checked(*start, answer(1, 1000, "ls", "error"), result, TOUCH, answer(4, 2000))
    assert [(row.input, row.output, row.tools, row.failed_tools) for row in rows(trace)] == [
        (1000, 10, ("ls",), ("ls",)),
        (2000, 10, None, None),
    ]
    assert (trace.kind.name, endings(trace)) == ("gemini", ["FINISHED"])
    assert trace.sessions.turns[0].tool_times == [(START + 1, START + 3)]


def test_a_compaction_makes_no_prompts_and_its_calls_are_missing():
    copies = [said("user", 5), said("gemini", 5), said("user", 5.1), {"$patch": {"removeIds": ["gemini1"]}}, TOUCH]
    trace = checked(header(), *prompt(0), answer(1, 9000, "ls", "success"), *copies, answer(6, 1000))
    assert [(row.input, row.flags) for row in rows(trace)] == [(9000, 0), (1000, COMPACTED | INPUT_IS_FLOOR)]
    assert endings(trace) == ["FINISHED"]


def test_a_prompt_that_is_taken_back_failed_but_going_back_later_is_no_failure():
    trace = checked(header(), *prompt(0), {"$rewindTo": "user0"}, *prompt(5), answer(6, 1000), {"$rewindTo": "user5"})
    assert ([row.status for row in rows(trace)], endings(trace)) == (["error", "ok"], ["STOPPED", "FINISHED"])


def test_an_imported_chat_counts_only_its_own_calls():
    assert counts(checked(header(time=5), *prompt(0), answer(1, 1000), *prompt(6), answer(7, 2000))) == [(2000, 10)]


def test_an_older_chat_is_one_object():
    chat = header() | {"messages": [said("user", 0), answer(1, 1000), said("user", 2), answer(3, 2000)]}
    trace = read(json.dumps(chat, indent=2))
    assert (totals(trace), endings(trace)) == ((3000, 20), ["FINISHED"] * 2)


@pytest.mark.parametrize("has_marker", [True, False])
def test_a_subagent_is_in_its_parents_turn_and_the_folder_is_looked_up(tmp_path, has_marker):
    agent, chats = GeminiCli({"GEMINI_CLI_HOME": str(tmp_path)}), tmp_path / ".gemini/tmp/short/chats"
    save(chats / "session-1.jsonl", header(), *prompt(0), answer(1, 1000, "invoke_agent"), answer(9, 2000))
    save(chats / "session-2.jsonl", header("other", 2), *prompt(2), answer(3, 4000, "ls"))
    save(chats / "s/sub.jsonl", header("sub", 4, "subagent"), *prompt(4), answer(5, 500))
    if has_marker:
        (chats.parent / ".project_root").write_text("/w/sub")
    else:
        save(tmp_path / ".gemini/projects.json", {"projects": {"/elsewhere": "other", "/w/sub": "short"}})
    trace = stored(agent, Path("/w"))
    assert [(row.input, row.turn, row.agent, row.flags) for row in rows(trace)] == [
        (1000, 0, None, 0),
        (4000, 1, None, 0),
        (500, 0, "helper", ASIDE),
        (2000, 0, None, 0),
    ]
    assert (endings(trace), trace.sessions.get("s").folder) == (["FINISHED", None], "/w/sub")
    assert not agent.sessions(Path("/other"))


def init(time):
    return {"type": "init", "timestamp": at(time), "session_id": "s", "model": "m"}


def result(time, **more):
    used = {"total_tokens": 1010, "input_tokens": 1000, "output_tokens": 6, "cached": 400, "input": 600}
    stats = {key: 2 * value for key, value in used.items()} | {"models": {"m": used, "lite": used}}
    return {"type": "result", "timestamp": at(time), "status": "success", "stats": stats} | more


def test_a_streams_runs_are_cycles_with_their_thoughts():
    use = {"type": "tool_use", "timestamp": at(1), "tool_name": "ls", "tool_id": "c", "parameters": SECRET}
    limit = {"type": "error", "timestamp": at(7), "severity": "error", "message": "Maximum session turns exceeded"}
    quota = {"status": "error", "error": {"message": "You have exhausted your daily quota on this model."}}
    trace = checked(init(0), use, result(2), init(3), use, init(6), limit, result(8), init(9), result(10, **quota))
    assert (trace.kind.name, trace.unit, totals(trace)) == ("gemini-json", "cycle", (6000, 60))
    assert endings(trace) == ["FINISHED", "CUT_OFF", "STOPPED", "OUT_OF_QUOTA"]
    assert [row.status for row in rows(trace)] == ["ok", "error", "error", "error"]
    assert [(share.model, share.cache_read) for share in trace.shares[0]] == [("m", 400), ("lite", 400)]


def test_results_that_were_appended_to_one_file():
    used = {"input": 600, "prompt": 1000, "candidates": 6, "total": 1010, "cached": 400, "thoughts": 4, "tool": 0}
    good = {"session_id": "s", "response": SECRET, "stats": {"models": {"m": {"tokens": used}}}}
    bad = {"session_id": "t", "error": {"type": "Error", "message": "400", "code": 400}}
    trace = read("".join(json.dumps(each, indent=2) for each in (good, good, bad)))
    assert [(row.input, row.output, row.reason) for row in rows(trace)] == [(1000, 10, None)] * 2 + [
        (None, None, "400")
    ]


def test_a_gemini_model_has_the_clients_own_window():
    trace = checked(header(), *prompt(0), answer(1, 1000) | {"model": "gemini-2.5-pro"}, answer(2, 2000))
    assert trace.windows == {"gemini-2.5-pro": 1_048_576}
