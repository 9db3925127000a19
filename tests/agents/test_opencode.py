import json
import os

import pytest
from agent_logs import (
    SECRET,
    START,
    assert_private,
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
    stored,
    totals,
)
from opencode_client import (
    TABLES_OF_VERSION_2,
    Client,
    answer_of_version_2,
    tool,
    tool_2,
    usage,
)

from looptop.core.model.records import spent_on


def test_a_session_with_a_subagent_a_compaction_and_a_fork(client):
    client.session("s")
    client.prompt("s", 0)
    client.answer("s", 1, 6, 1000, tool("task", start=2, end=5), tool("bash", start=2, end=2, metadata={"exit": 1}))
    client.session("sub", 3, parent="s")
    client.prompt("sub", 3)
    client.answer("sub", 3.5, 4, 500, agent="general")
    client.prompt("s", 7, type="compaction")
    client.answer("s", 8, 9, 900, summary=True)
    client.prompt("s", 10, synthetic=True)
    client.answer("s", 11, 12, 400)
    client.session("fork", 20, rules=None)
    client.answer("fork", 11, 12, 400)
    client.prompt("fork", 21)
    client.answer("fork", 22, 23, 0, error={"name": "APIError", "data": {"message": "400", "responseBody": SECRET}})
    loop = stored(client.agent)
    assert inputs_by_cycle(loop) == [[500, 1000, 900, 400], [None]]
    assert [(row.usage.output, row.agent, marks(row), row.reason) for row in loop.steps] == [
        (10, "general", "aside", None),
        (10, None, "floor", None),
        (10, "compaction", "aside", None),
        (10, None, "compacted", None),
        (None, None, "floor", "400"),
    ]
    first = loop.steps[1]
    assert (first.tools, first.failed_tools, first.usage.usd) == (("task", "bash"), ("bash",), 0.5)
    assert (loop.kind.name, endings(loop)) == ("opencode", ["FINISHED", "STOPPED"])
    assert [(turn.session.folder, turn.session.headless) for turn in loop.turns] == [("/w", True), ("/w", None)]
    assert client.agent.sessions(None) == {"s": START, "fork": START + 20}


@pytest.mark.usefixtures("every_look_is_news")
def test_rows_that_are_updated_in_place_and_a_subagent_that_starts_later(client):
    client.session("s")
    feed, recorder = client.follow("s")
    client.message("s", 0, {"role": "user"})
    drain(feed)
    assert recorder.is_empty  # until its parts tell whether it is a prompt
    client.prompt("s", 0)
    client.answer("s", 1, None, 0, tool("task", "running", start=2))
    drain(feed)
    loop = loop_in(recorder)
    assert (loop.steps, [call.name for call in loop.turns[0].open_calls]) == ((), ["task"])
    assert_private(feed)
    client.session("sub", 3, parent="s")
    client.answer("sub", 3, 4, 500)
    client.cycle("another folder's", 3, 7000)
    drain(feed)
    client.answer("s", 1, 6, 1000, tool("task", "error", 2, 5, error="The user rejected permission to use this"))
    drain(feed)
    drain(feed)
    loop = loop_in(recorder)
    assert (counts(loop), endings(loop)) == ([(500, 10), (1000, 10)], ["FINISHED"])
    assert (loop.turns[0].denied, calls(loop)[0].started, calls(loop)[0].ended) == (("task",), START + 2, START + 5)
    client.run("DELETE FROM message")
    client.answer("s", 9, 10, 2000)
    drain(feed)
    assert counts(loop_in(recorder))[2:] == [(2000, 10)]


def test_a_call_that_was_killed_is_missing_from_its_own_turn(client):
    client.session("s")
    client.prompt("s", 0)
    client.answer("s", 1, None, 0, tool("bash", "running", start=2))
    client.prompt("s", 60)
    client.answer("s", 61, 62, 1000)
    loop = stored(client.agent)
    assert (inputs_by_cycle(loop), list(map(marks, loop.steps))) == ([[None], [1000]], ["floor", ""])
    assert endings(loop) == ["CUT_OFF", "FINISHED"]


def test_sessions_longer_than_one_read_keep_their_order(client, monkeypatch):
    monkeypatch.setattr("looptop.core.agents.opencode.feed._MESSAGES_AT_ONCE", 2)
    for session, times in (("a", (1, 10, 12)), ("b", (2, 4, 6))):
        client.session(session)
        for time in times:
            client.answer(session, time, 9 if time == 1 else time + 1, 1000 + time)
    assert [row.usage.input - 1000 for row in stored(client.agent).steps] == [2, 4, 6, 1, 10, 12]


def test_a_prompt_that_is_typed_during_a_step_joins_its_work(client):
    client.session("s")
    client.prompt("s", 0)
    client.answer("s", 1, 6, 1000, tool("bash", start=2, end=5))
    client.prompt("s", 3)
    client.answer("s", 7, 8, 2000)
    assert inputs_by_cycle(stored(client.agent)) == [[1000, 2000]]


def test_a_question_waits_in_a_report_as_it_does_live(client):
    client.session("s", rules=None)
    client.prompt("s", 0)
    client.answer("s", 1, None, 0, tool("question", "running", start=2))
    live = loop_in(client.follow("s")[1])
    assert [loop.turns[0].asks_for for loop in (live, stored(client.agent))] == ["question", "question"]


def test_tools_tell_of_commits_edits_and_repeats(client):
    client.session("s")
    for time in (1, 2):
        arguments = {"command": f"git commit -m {SECRET}", "description": f"try {time}"}
        client.answer("s", time, time, 1000, tool("bash", input=arguments, metadata={"exit": 1}))
    patch = f"*** Begin Patch\n*** Add File: a.py\n+{SECRET}\n*** Update File: b.py\n*** End Patch"
    edits = (
        tool("apply_patch", input={"patchText": patch}),
        tool("write", input={"filePath": "/w/c", "content": SECRET}),
    )
    client.answer("s", 3, 3, 1000, *edits)
    assert [(call.tries_a_commit, call.is_repeat, call.edits) for call in calls(stored(client.agent))] == [
        (True, False, ()),
        (True, True, ()),
        (False, False, ("a.py", "b.py")),
        (False, False, ("/w/c",)),
    ]


# Version 2


@pytest.fixture
def client_2(tmp_path):
    yield (client := Client(tmp_path, TABLES_OF_VERSION_2))
    client.stop()


def total(*inputs):
    """A session's cost and its five counts, after calls with these inputs."""
    return [0.5 * len(inputs), sum(inputs) - 300 * len(inputs), *(each * len(inputs) for each in (6, 4, 200, 100))]


def test_version_2_has_all_calls_with_the_title_in_its_sessions_total(client_2):
    client = client_2
    client.session_2("s", total=total(350, 1000, 900, 400))
    client.message_2("s", 0, "user", text=SECRET)
    client.answer_2(
        "s", 1, 6, 1000, tool_2("subagent", start=2, end=5), tool_2("shell", "completed", 2, 3, metadata={"exit": 2})
    )
    client.session_2("sub", 3, parent="s", total=total(500))
    client.answer_2("sub", 3, 4, 500, agent="general")
    client.message_2("s", 7, "compaction", status="completed", summary=SECRET, **usage(900))
    client.answer_2("s", 11, 12, 400)
    client.message_2("s", 13, "idle", outcome="succeeded")
    loop = stored(client.agent)
    assert [(row.usage.input, row.agent, marks(row), row.failed_tools) for row in loop.steps] == [
        (500, "general", "aside", ()),
        (1000, None, "", ("shell",)),
        (900, "compaction", "aside", ()),
        (400, None, "compacted", ()),
    ]
    assert (totals(loop), spent_on(loop.steps).usd, is_lower_bound(loop)) == ((3150, 50), 2.5, False)
    assert endings(loop) == ["FINISHED"]


def test_version_2_fails_once_whether_a_call_or_only_the_ending_says_why(client_2):
    error = {"type": "provider.invalid-request", "message": "400", "response": {"body": SECRET}}
    client_2.session_2("s")
    client_2.message_2("s", 0, "user", text=SECRET)
    client_2.answer_2("s", 1, 2, 0, error=error)
    client_2.message_2("s", 2, "idle", outcome="failed", error=error)
    client_2.message_2("s", 9, "user", text=SECRET)
    client_2.message_2("s", 10, "idle", outcome="failed", error=error)
    loop = stored(client_2.agent)
    assert ([row.reason for row in loop.steps], endings(loop)) == (["400", "400"], ["STOPPED", "STOPPED"])


def test_a_billed_failure_that_is_retried_keeps_its_row(client_2):
    client_2.session_2("s", total=total(900, 1000))
    client_2.answer_2("s", 1, 2, 900, error={"message": "the stream broke"})
    client_2.answer_2("s", 3, 4, 0, error={"message": "429"})
    client_2.answer_2("s", 5, 6, 1000)
    assert [(row.usage.input, row.status) for row in stored(client_2.agent).steps] == [(900, "ok"), (1000, "ok")]


@pytest.mark.usefixtures("every_look_is_news")
def test_after_an_upgrade_each_session_counts_once_live_and_afresh(client):
    client.cycle("old", 0, 1000)
    client.cycle("never copied", 10, 2000)
    feed, recorder = client.follow("old", "never copied")
    client.create(TABLES_OF_VERSION_2)
    client.session_2("old", total=total(1000, 3000))
    client.message_2("old", 0, "user", text=SECRET)
    client.answer_2("old", 1, 2, 1000)
    client.message_2("old", 20, "user", text=SECRET)
    client.answer_2("old", 21, 22, 3000)
    client.session_2("new", 30)
    client.answer_2("new", 31, 32, 4000)
    feed.add(["new"])
    drain(feed)
    for loop in (loop_in(recorder), stored(client.agent)):
        assert inputs_by_cycle(loop) == [[1000], [2000], [3000], [4000]]
        assert list(map(marks, loop.steps)) == ["floor", "floor", "", "floor"]
    assert client.agent.about("old").headless


def test_only_opencodes_own_work_tree_names_its_repository(client_2, tmp_path):
    client_2.run("INSERT INTO project VALUES ('p', '/w')")
    client_2.session_2("tree", folder=str(tmp_path / "opencode/worktree/p/calm-otter"))
    client_2.session_2("clone", folder="/clone")
    agent = client_2.agent
    assert {key: agent.about(key).repository for key in agent.sessions(None)} == {"tree": "/w", "clone": None}


@pytest.mark.parametrize(
    ("table", "written", "is_doubted"), [("session_v3", 9000, True), ("session_v3", 5, False), ("theme", 9000, False)]
)
def test_later_sessions_in_an_unknown_table_make_a_lower_bound(client, table, written, is_doubted):
    client.cycle("s", 0, 1000)
    client.run(f"CREATE TABLE {table} AS SELECT 1")
    client.stop()
    os.utime(client.file, (0, START + written))
    assert any("newer" in doubt for doubt in stored(client.agent).doubts) == is_doubted


def test_a_session_that_goes_on_without_messages_makes_a_lower_bound(client_2):
    client_2.session_2("s")
    client_2.message_2("s", 0, "user", text=SECRET)
    client_2.message_2("s", 1, "model-call", text=SECRET)
    assert not stored(client_2.agent).doubts
    client_2.run("UPDATE session_v2 SET time_updated = ?", ms(9000))
    assert "newer" in stored(client_2.agent).doubts[0]


# What it prints


def event(kind, time, **part):
    return {"type": kind, "timestamp": ms(time), "sessionID": "s", "part": part}


def step(time, tokens, *tools):
    finish = event("step_finish", time, id=f"p{time}", reason="tool-calls" if tools else "stop", **usage(tokens))
    return event("step_start", time, messageID=f"m{time}"), *(event("tool_use", time, **each) for each in tools), finish


def test_output_has_no_prompts_and_no_subagents():
    goes_on = event("text", 3, text=SECRET, synthetic=True, metadata={"compaction_continue": True})
    failure = {"type": "error", "timestamp": ms(9), "sessionID": "s", "error": {"name": "APIError", "data": {}}}
    killed = step(5, 0)[0]
    loop = checked(*step(1, 1000, tool("task")), *step(2, 900), goes_on, *step(4, 400), killed, *step(6, 500), failure)
    assert inputs_by_cycle(loop) == [[1000, 900, 400], [None], [500], [None]]
    assert list(map(marks, loop.steps)) == ["floor", "aside", "compacted", "floor", "", ""]
    assert (loop.kind.name, loop.steps[-1].reason) == ("opencode-json", "APIError")
    assert endings(loop) == ["FINISHED", "CUT_OFF", "FINISHED", "STOPPED"]


def test_version_2_prints_a_failed_calls_start_after_its_error():
    failed = {
        "type": "tool",
        "tool": "shell",
        "id": "c",
        "state": tool("x", metadata={"metadata": {"exit": 2}})["state"],
    }
    error = {"type": "error", "timestamp": ms(9), "sessionID": "s", "error": {"type": "provider", "message": "gone"}}
    loop = checked(*step(1, 1000, failed), error, step(8, 0)[0])
    assert [(row.failed_tools, row.reason) for row in loop.steps] == [(("shell",), None), ((), "gone")]
    assert endings(loop) == ["STOPPED"]


def test_an_export_has_a_step_for_each_answer_however_often_it_was_made():
    def message(time, tokens):
        info = {"id": f"m{time}", "role": "assistant", "time": {"created": ms(time), "completed": ms(time + 1)}}
        return {"info": info | usage(tokens) | {"finish": "stop"}, "parts": [{"type": "text", "text": SECRET}]}

    info = {"id": "ses_1", "directory": "/w", "title": SECRET, "time": {"created": ms(0)}} | usage(3000)
    first = json.dumps({"info": info, "messages": [message(1, 1000)]}, indent=2)
    later = json.dumps({"info": info, "messages": [message(1, 1000), message(3, 2000)]}, indent=2)
    loop = read_loop(f"{first}\n{later}\n")
    assert (loop.kind.name, counts(loop), is_lower_bound(loop)) == ("opencode-export", [(1000, 10), (2000, 10)], True)


@pytest.mark.parametrize(("tool_name", "is_floor"), [("shell", False), ("subagent", True)])
def test_an_export_of_version_2_lacks_only_its_subagents(tool_name, is_floor):
    info = {"id": "ses_1", "location": {"directory": "/w"}, "time": {"created": ms(0)}} | usage(1500)
    answer = {"id": "m", "type": "assistant"} | answer_of_version_2(1, 2, 1000, tool_2(tool_name, start=1, end=2))
    loop = read_loop(json.dumps({"info": info, "messages": [answer]}, indent=2))
    assert (counts(loop), totals(loop), is_lower_bound(loop)) == ([(1000, 10)], (1500, 10), is_floor)


def test_a_session_without_the_mark_of_a_run_is_a_persons_only_beside_runs(client):
    for key, time in [("by a program", 0), ("chat", 200), ("two days on", 200_000)]:
        client.session(key, time, rules=None)
        client.prompt(key, time)
        client.answer(key, time + 1, time + 2, 1000)
    client.cycle("run", 100, 1000)
    turns = stored(client.agent).turns
    assert [turn.session.id for turn in turns if turn.is_mine] == ["chat"]
    assert [turn.session.id for turn in turns if turn.is_unattended] == ["by a program", "run", "two days on"]


@pytest.mark.parametrize(
    ("write", "is_in_doubt"),
    [
        (lambda client: client.message("s", 5, {"who": "assistant"}), True),
        (lambda client: client.message_2("s", 5, "reply", tokens={"input": 9}), True),
        (lambda client: client.message_2("s", 5, "model-switched"), False),
        (lambda client: client.answer_2("s", 5, 6, 1000, finish="tool-calls"), True),
    ],
    ids=["a new role", "a new type with counts", "a new type without", "its tools are elsewhere"],
)
def test_a_message_in_a_new_shape_says_that_opencode_may_be_newer(client, write, is_in_doubt):
    client.create(TABLES_OF_VERSION_2)
    client.cycle("s", 0, 1000)
    client.session_2("s")
    write(client)
    assert ["newer" in doubt for doubt in stored(client.agent).doubts] == [True] * is_in_doubt
