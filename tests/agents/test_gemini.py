import json
import os
from pathlib import Path

import pytest
from agent_logs import (
    SECRET,
    START,
    at,
    calls,
    checked,
    counts,
    endings,
    inputs_by_cycle,
    is_lower_bound,
    marks,
    read_loop,
    save,
    stored,
    totals,
)

from looptop.core.agents.gemini.agent import GeminiCli

TOUCH = {"$set": {"lastUpdated": at(0)}}


def header(key="s", time=0, kind="main"):
    return {"sessionId": key, "projectHash": "0", "startTime": at(time), "kind": kind}


def said(kind, time, text=SECRET):
    return {"id": f"{kind}{time}", "timestamp": at(time), "type": kind, "content": [{"text": text}]}


def prompt(time):
    return said("user", time), TOUCH


def answer(time, tokens, tool=None, status="scheduled", **more):
    used = {"input": tokens, "output": 6, "cached": 100, "thoughts": 4, "tool": 0, "total": tokens + 10}
    line = said("gemini", time) | {"content": SECRET, "tokens": used, "model": "m"}
    if not tool:
        return line
    call = {"id": f"c{time}", "name": tool, "args": {"agent_name": "helper", "prompt": SECRET}, "status": status}
    return line | {"toolCalls": [call | {"timestamp": at(time + 2)} | more]}


def test_a_call_that_is_written_three_times_is_one_step():
    result = said("user", 3) | {"content": [{"functionResponse": {"response": SECRET}}]}
    start = [header(), said("user", 0, "<session_context>"), TOUCH, *prompt(0), answer(1, 1000), answer(1, 1000, "ls")]
    turn = checked(*start).turns[0]
    assert (turn.ending, [call.name for call in turn.open_calls]) == (None, ["ls"])
    loop = checked(*start, answer(1, 1000, "ls", "error"), result, TOUCH, answer(4, 2000))
    assert counts(loop) == [(1000, 10), (2000, 10)]
    assert [(row.tools, row.failed_tools) for row in loop.steps] == [(("ls",), ("ls",)), ((), ())]
    assert (loop.kind.name, endings(loop)) == ("gemini", ["FINISHED"])
    assert [(call.started, call.ended) for call in calls(loop)] == [(START + 1, START + 3)]


def test_a_compaction_makes_no_prompts_and_its_calls_are_missing():
    copies = [said("user", 5), said("gemini", 5), said("user", 5.1), {"$patch": {"removeIds": ["gemini1"]}}, TOUCH]
    loop = checked(header(), *prompt(0), answer(1, 9000, "ls", "success"), *copies, answer(6, 1000))
    assert [(row.usage.input, marks(row)) for row in loop.steps] == [(9000, ""), (1000, "compacted floor")]
    assert endings(loop) == ["FINISHED"]


def test_a_prompt_that_is_taken_back_failed_but_going_back_later_is_no_failure():
    loop = checked(header(), *prompt(0), {"$rewindTo": "user0"}, *prompt(5), answer(6, 1000), {"$rewindTo": "user5"})
    assert ([row.status for row in loop.steps], endings(loop)) == (["error", "ok"], ["STOPPED", "FINISHED"])


@pytest.mark.parametrize("taken_back", [[], [{"$rewindTo": "user5"}]])
def test_an_error_or_esc_ends_an_interactive_prompt(taken_back):
    start = [header(), *prompt(0), answer(1, 1000), *prompt(5), *taken_back]
    failed = checked(*start, said("error", 6, "[API Error: 400]"), said("info", 7, "This request failed."))
    assert [row.reason for row in failed.steps] == [None, "[API Error: 400]"]
    assert endings(failed) == ["FINISHED", "STOPPED"]
    cancelled = checked(*start, said("info", 6, "Request cancelled."))
    assert (counts(cancelled), endings(cancelled)) == ([(1000, 10)], ["FINISHED", "FINISHED"])


def test_an_error_between_prompts_is_not_the_agents():
    assert endings(checked(header(), *prompt(0), answer(1, 1000), said("error", 2))) == ["FINISHED"]


def test_a_failed_command_repeats_whatever_its_process_and_description():
    def run(time, words):
        output = f"Output: {SECRET} {words}\nExit Code: 2\nProcess Group PGID: {100 + time}"
        result = [{"functionResponse": {"id": f"c{time}", "response": {"output": output}}}]
        arguments = {"command": f"ls {SECRET}", "description": f"try {time}", "dir_path": "/tree"}
        return answer(time, 1000, "run_shell_command", "success", args=arguments, result=result)

    loop = checked(header(), *prompt(0), run(1, "a"), run(4, "a"), run(7, "b"))
    assert [(call.failed, call.is_repeat) for call in calls(loop)] == [(True, False), (True, True), (True, False)]
    assert loop.turns[0].folders == ("/tree",)


def test_an_imported_chat_counts_only_its_own_calls():
    assert counts(checked(header(time=5), *prompt(0), answer(1, 1000), *prompt(6), answer(7, 2000))) == [(2000, 10)]


def test_an_older_chat_is_one_object():
    chat = header() | {"messages": [said("user", 0), answer(1, 1000), said("user", 2), answer(3, 2000)]}
    loop = read_loop(json.dumps(chat, indent=2))
    assert (totals(loop), endings(loop)) == ((3000, 20), ["FINISHED"] * 2)


def test_a_late_message_of_an_unknown_type_makes_a_lower_bound():
    start = [header(), *prompt(0), answer(1, 1000)]
    assert [is_lower_bound(checked(*start, said(kind, 9000))) for kind in ("info", "model")] == [False, True]


@pytest.mark.parametrize("home", [".gemini", ".cache/.gemini"])
@pytest.mark.parametrize("marker", ["file", "missing", "named pipe"])
def test_a_subagent_is_in_its_parents_turn_and_the_folder_is_looked_up(tmp_path, home, marker):
    agent, chats = GeminiCli({"GEMINI_CLI_HOME": str(tmp_path)}), tmp_path / home / "tmp/short/chats"
    first = [*prompt(0), answer(1, 1000, "invoke_agent"), answer(9, 2000)]
    save(chats / "session-1.jsonl", header(), *first, *prompt(20), answer(21, 3000))
    save(chats / "session-2.jsonl", header("other", 2), *prompt(2), answer(3, 4000, "ls"))
    save(chats / "s/sub.jsonl", header("sub", 4, "subagent"), *prompt(4), answer(5, 500))
    if marker == "file":
        (chats.parent / ".project_root").write_text("/w/sub")
    else:
        save(tmp_path / home / "projects.json", {"projects": {"/elsewhere": "other", "/w/sub": "short"}})
    if marker == "named pipe":
        os.mkfifo(chats.parent / ".project_root")
    loop = stored(agent, Path("/w"))
    assert inputs_by_cycle(loop) == [[1000, 500, 2000], [4000], [3000]]
    assert [(row.agent, marks(row)) for row in loop.steps if row.agent] == [("helper", "aside")]
    assert (endings(loop), loop.turns[0].session.folder) == (["FINISHED", None, "FINISHED"], "/w/sub")
    assert not agent.sessions(Path("/other"))


def test_a_list_of_projects_that_cannot_be_read_is_named(tmp_path):
    agent = GeminiCli({"GEMINI_CLI_HOME": str(tmp_path)})
    log = save(tmp_path / ".gemini/tmp/short/chats/session-1.jsonl", header())
    os.mkfifo(tmp_path / ".gemini/projects.json")
    assert list(agent.sessions(Path("/w"))) == [str(log)]
    with pytest.raises(OSError, match=r"not a regular file.*projects\.json"):
        agent.about(str(log))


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
    loop = checked(init(0), use, result(2), init(3), use, init(6), limit, result(8), init(9), result(10, **quota))
    assert (loop.kind.name, loop.unit, totals(loop)) == ("gemini-json", "cycle", (6000, 60))
    assert endings(loop) == ["FINISHED", "CUT_OFF", "STOPPED", "OUT_OF_QUOTA"]
    assert [row.status for row in loop.rows] == ["ok", "error", "error", "error"]
    assert [(share.model, share.usage.cache_read) for share in loop.rows[0].shares] == [("m", 400), ("lite", 400)]


def test_results_that_were_appended_to_one_file():
    used = {"input": 600, "prompt": 1000, "candidates": 6, "total": 1010, "cached": 400, "thoughts": 4, "tool": 0}
    good = {"session_id": "s", "response": SECRET, "stats": {"models": {"m": {"tokens": used}}}}
    bad = {"session_id": "t", "error": {"type": "Error", "message": "400", "code": 400}}
    loop = read_loop("".join(json.dumps(each, indent=2) for each in (good, good, bad)))
    assert counts(loop) == [(1000, 10), (1000, 10), (None, None)]
    assert [row.reason for row in loop.rows] == [None, None, "400"]


def test_a_gemini_model_has_the_clients_own_window():
    loop = checked(header(), *prompt(0), answer(1, 1000) | {"model": "gemini-2.5-pro"}, answer(2, 2000))
    assert loop.windows == {"gemini-2.5-pro": 1_048_576}


@pytest.mark.parametrize(
    ("status", "stats", "is_short"),
    [("error", {"input_tokens": 0, "output_tokens": 0}, False), ("success", {"spent": 900}, True)],
    ids=["refused", "its counts have moved"],
)
def test_a_run_without_counts_makes_a_lower_bound_unless_it_was_refused(status, stats, is_short):
    def run(time, status, stats):
        start = {"type": "init", "timestamp": at(time), "session_id": f"s{time}", "model": "m"}
        return start, {"type": "result", "timestamp": at(time + 1), "status": status, "stats": stats}

    counted = {"total_tokens": 1010, "input_tokens": 1000, "output_tokens": 10}
    loop = checked(*run(0, "success", counted), *run(9, status, stats))
    assert (is_lower_bound(loop), any("newer" in doubt for doubt in loop.doubts)) == (is_short, is_short)
