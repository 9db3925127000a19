import json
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
    save,
    stored,
    totals,
)
from helpers import append, jsonl

from looptop.core.agents.pi.agent import Pi
from looptop.core.formats.failures import ending_of, reset_time
from looptop.core.formats.recorder import Recorder
from looptop.core.model.records import spent_on


def header(key="s", time=0, **more):
    return {"type": "session", "version": 3, "id": key, "timestamp": at(time), "cwd": "/w"} | more


def entry(kind, time, /, **more):
    return {"type": kind, "id": f"e{time}", "parentId": None, "timestamp": at(time)} | more


def message(role, time, **more):
    return entry("message", time, message={"role": role, "timestamp": ms(time), "content": SECRET} | more)


def usage(tokens, usd=0.5):
    parts = {"input": tokens - 300, "cacheRead": 200, "cacheWrite": 100, "output": 10, "reasoning": 4}
    return parts | {"cost": {"total": usd}}


def answer(time, tokens, tool=None, usd=0.5, arguments=SECRET, model="m"):
    content = [{"type": "toolCall", "id": tool, "name": tool, "arguments": arguments}] if tool else [{"text": SECRET}]
    why = "toolUse" if tool else "stop"
    return message("assistant", time, content=content, model=model, usage=usage(tokens, usd), stopReason=why)


def result(time, tool, **more):
    return message("toolResult", time, toolCallId=tool, toolName=tool, **more)


def failure(time, words="429", used=None):
    zeros = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}
    return message("assistant", time, usage=used or zeros, stopReason="error", errorMessage=words)


def in_one_folder(folder):
    return Pi({"PI_CODING_AGENT_SESSION_DIR": str(folder)})


def test_input_gets_its_cache_and_no_price_is_not_zero_dollars():
    failed = result(2, "bash", isError=True)
    loop = checked(header(), message("user", 0), answer(1, 1000, "bash"), failed, answer(3, 2000, usd=0))
    assert [(row.usage.input, row.usage.output, row.usage.usd, row.failed_tools) for row in loop.steps] == [
        (1000, 10, 0.5, ("bash",)),
        (2000, 10, None, ()),
    ]
    assert (loop.kind.name, endings(loop), loop.turns[0].session.headless) == ("pi", ["FINISHED"], None)


def test_a_free_model_costs_nothing():
    assert checked(header(), answer(1, 1000, usd=0, model="kimi-k2.5-free")).steps[0].usage.usd == 0


def test_output_counts_only_the_end_of_a_message():
    said = answer(1, 1000)["message"]
    kinds = ("message_start", "message_update", "message_end", "turn_end")
    events = [{"type": kind, "message": said} for kind in kinds]
    events[1]["usage"] = said["usage"]
    said["usage"]["totalTokens"] = 1010
    summary = {"type": "compaction_end", "result": {"summary": SECRET, "usage": usage(700)}}
    loop = checked(header(), {"type": "agent_start"}, *events, summary)
    assert (counts(loop), loop.turns[0].session.headless, loop.doubts) == ([(1000, 10), (700, 10)], True, ())


def test_copies_and_events_with_counts_do_not_pass_for_usage_objects():
    said = answer(1, 1000)["message"]
    update = {"type": "message_update", "usage": said["usage"]}
    stream = checked(header(), {"type": "agent_start"}, update, {"type": "message_end", "message": said})
    fork = checked(header(time=5, parentSession="p"), entry("compaction", 2, usage=usage(600)), answer(6, 1000))
    assert [(each.kind.name, counts(each)) for each in (stream, fork)] == [("pi", [(1000, 10)])] * 2


def test_calls_beside_the_conversation_count_and_a_summary_without_usage_is_missing():
    loop = checked(
        header(),
        answer(1, 1000, "subagent"),
        result(2, "subagent", usage=usage(400)),
        entry("usage", 3, kind="cache_warm", usage=usage(500)),
        entry("compaction", 4, summary=SECRET, usage=usage(600)),
        answer(5, 700),
        entry("compaction", 6, summary=SECRET),
        answer(7, 800),
    )
    assert list(map(marks, loop.steps)) == ["", "aside", "aside", "aside", "compacted floor", "compacted"]
    assert totals(loop) == (4000, 60)


def test_retries_are_no_rows_and_the_last_failure_is_one():
    retries = [line for time in (1, 3, 5) for line in (failure(time), entry("context_edit", time + 0.1))]
    start = [header(), message("user", 0), *retries]
    loop = checked(*start)
    turn = loop.turns[0]
    assert (loop.steps, turn.ending, turn.retries, turn.retrying_since) == ((), None, 3, START + 1)
    assert counts(checked(*start, answer(9, 1000))) == [(1000, 10)]
    loop = checked(*start, failure(9), message("user", 20), answer(21, 1000))
    assert ([row.status for row in loop.steps], endings(loop)) == (["error", "ok"], ["STOPPED", "FINISHED"])


def test_a_billed_failure_that_is_retried_keeps_its_row():
    billed = failure(1, "terminated", usage(900))
    loop = checked(header(), message("user", 0), billed, entry("context_edit", 2), answer(3, 1000))
    assert [(row.usage.input, row.status, row.reason) for row in loop.steps] == [(900, "ok", None), (1000, "ok", None)]
    assert (spent_on(loop.steps).usd, endings(loop)) == (1, ["FINISHED"])


def test_a_retry_leaves_no_row_though_another_session_wrote_meanwhile(tmp_path):
    save(tmp_path / "a.jsonl", header("a"), message("user", 0), failure(2), answer(4, 1000))
    save(tmp_path / "b.jsonl", header("b", 1), message("user", 1), answer(3, 2000))
    steps = stored(in_one_folder(tmp_path)).steps
    assert [(row.conversation, row.status, row.usage.input) for row in steps] == [("b", "ok", 2000), ("a", "ok", 1000)]


def test_a_message_that_steers_is_no_new_turn_but_one_after_a_kill_is():
    start = [header(), message("user", 0), answer(1, 1000, "bash"), result(5, "bash")]
    assert endings(checked(*start, message("user", 5, timestamp=ms(3)))) == [None]
    assert endings(checked(*start, message("user", 60))) == ["CUT_OFF", None]


def test_an_extensions_message_begins_an_unattended_turn_only_if_the_model_answers_it():
    def custom(time, kind="goal"):
        return entry("custom_message", time, customType=kind, content=f"{SECRET} {time}")

    by_hand = [message("user", 0), answer(1, 1000), custom(2), message("user", 3), custom(4), answer(5, 2000)]
    by_itself = [custom(6), answer(7, 3000), custom(8), answer(9, 4000), custom(10, "subagent-notify"), answer(11, 500)]
    loop = checked(header(), *by_hand, *by_itself, custom(12))
    assert inputs_by_cycle(loop) == [[1000], [2000], [3000], [4000, 500]]
    assert [turn.is_unattended for turn in loop.turns] == [False, True, True, True]
    assert loop.turns[2].prompt_hash == loop.turns[3].prompt_hash != loop.turns[0].prompt_hash


def test_tools_tell_of_commits_edits_and_repeats():
    command = {"command": f"git commit -m {SECRET}"}
    twice = [answer(1, 1000, "bash", arguments=command), result(2, "bash", isError=True)] * 2
    edit = answer(3, 1000, "edit", arguments={"path": "a.py", "edits": [SECRET]})
    loop = checked(header(), message("user", 0), *twice, edit)
    assert [(call.tries_a_commit, call.is_repeat, call.edits) for call in calls(loop)] == [
        (True, False, ()),
        (True, True, ()),
        (False, False, ("a.py",)),
    ]
    assert loop.turns[0].folders == ("/w",)


def test_a_fork_counts_once_and_saved_output_is_no_session(tmp_path):
    agent, folder = Pi({"HOME": str(tmp_path)}), tmp_path / ".pi/agent/sessions/--w--"
    first = [message("user", 0), answer(1, 1000)]
    save(folder / "s.jsonl", header(), *first)
    save(folder / "f.jsonl", header("f", 5, parentSession="s.jsonl"), *first, message("user", 6), answer(7, 2000))
    loop = stored(agent, Path("/w"))
    assert (counts(loop), endings(loop)) == ([(1000, 10), (2000, 10)], ["FINISHED"] * 2)
    assert not agent.sessions(Path("/other"))
    assert agent.about(str(save(tmp_path / "out.jsonl", header(), {"type": "agent_start"}))) is None


def subagent_run(folder, run):
    lines = (
        header(f"run{run}", 2, cwd="/tree"),
        message("user", 2),
        answer(3, 400, "ls", 0.25),
        answer(4, 600, usd=0.25),
    )
    return save(folder / f"s/hash/run-{run}/session.jsonl", *lines)


@pytest.mark.parametrize(
    ("reported", "runs", "inputs", "usd"),
    [
        (None, 2, [1000, 400, 400, 600, 600], 1.5),
        (1000, 1, [1000, 400, 600], 1),
        (1700, 1, [1000, 400, 600, 700], 1.5),
    ],
)
def test_a_subagent_counts_once_in_its_own_turn(tmp_path, reported, runs, inputs, usd):
    on_result = {"usage": usage(reported, usd - 0.5) | {"output": 20}} if reported else {}
    first = [message("user", 0), answer(1, 1000, "subagent"), result(5, "subagent", **on_result)]
    save(tmp_path / "s.jsonl", header(), *first, message("user", 9), answer(10, 2000))
    for run in range(runs):
        subagent_run(tmp_path, run)
    loop = stored(in_one_folder(tmp_path))
    assert (inputs_by_cycle(loop), loop.cycles[0].usage.usd) == ([inputs, [2000]], usd)
    assert loop.turns[0].folders == ("/w", "/tree")


def test_a_subagent_counts_once_if_its_file_is_read_before_the_result(tmp_path):
    log = save(tmp_path / "s.jsonl", header(), message("user", 0), answer(1, 1000, "subagent"))
    subagent_run(tmp_path, 0)
    feed = in_one_folder(tmp_path).feed(recorder := Recorder())
    feed.add([str(log)])
    drain(feed)
    assert totals(loop_in(recorder)) == (2000, 30)
    append(log, jsonl(result(5, "subagent", usage=usage(1000) | {"output": 20})))
    drain(feed)
    assert inputs_by_cycle(loop_in(recorder)) == [[1000, 400, 600]]


@pytest.mark.parametrize(
    ("settings", "setting", "folder"),
    [("w/.pi", "logs/pi", "w/logs/pi"), (".pi/agent", "~/all", "all"), (".pi/agent", ".sessions", "w/.sessions")],
)
def test_the_session_folder_can_be_a_setting(tmp_path, settings, setting, folder):
    (tmp_path / settings).mkdir(parents=True)
    (tmp_path / settings / "settings.json").write_text(json.dumps({"sessionDir": setting}), encoding="utf-8-sig")
    log = save(tmp_path / folder / "s.jsonl", header())
    assert list(Pi({"HOME": str(tmp_path)}).sessions(tmp_path / "w")) == [str(log)]


def test_an_unknown_entry_with_counts_makes_a_lower_bound():
    start = [header(), message("user", 0), answer(1, 1000)]
    assert not is_lower_bound(checked(*start, entry("label", 9000), entry("mood", 2)))
    assert "newer" in checked(*start, entry("model_call", 2, usage=usage(900) | {"totalTokens": 910})).doubts[0]


def test_a_plans_limit_says_when_it_ends():
    words = "You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min."
    turn = checked(header(), failure(1, words)).turns[0]
    assert (turn.ending.name, turn.resets) == ("OUT_OF_QUOTA", START + 1 + 42 * 60)


@pytest.mark.parametrize(
    ("words", "ending", "resets"),
    [
        ("You have exhausted your capacity on this model. Your quota will reset after 3h2m1s.", "OUT_OF_QUOTA", 10_922),
        ("You exceeded your current quota. Please retry in 30.5s.", "OUT_OF_QUOTA", 31.5),
        ("Quota exhausted: it will reset in 1 day, 2 hours", "OUT_OF_QUOTA", 93_601),
        ("You have exhausted your daily quota on this model.", "OUT_OF_QUOTA", None),
        ("429 Too many requests. To increase your limits, request a quota increase", "STOPPED", None),
    ],
)
def test_what_a_providers_message_says(words, ending, resets):
    assert (ending_of(words).name, reset_time(words, 1)) == (ending, resets)


def test_a_session_folder_that_is_set_later_is_found(tmp_path):
    agent = Pi({"HOME": str(tmp_path)})
    log = save(tmp_path / "logs/a.jsonl", header())
    assert not agent.sessions(tmp_path)
    save(tmp_path / ".pi/settings.json", {"sessionDir": "logs"})
    assert list(agent.sessions(tmp_path)) == [str(log)]


def test_a_folder_counts_a_subagent_once_though_the_extension_keeps_two_more_copies(tmp_path, looptop):
    subagent = [header("sub", 2), message("user", 2), answer(3, 500)]
    save(tmp_path / "logs/s.jsonl", header(), message("user", 0), answer(1, 1000, "subagent"), answer(5, 2000))
    save(tmp_path / "logs/s/id/run-0/session.jsonl", *subagent)
    save(tmp_path / "logs/subagent-artifacts/id_worker_0_transcript.jsonl", *subagent[1:])
    save(tmp_path / "logs/subagent-artifacts/id_worker_0_meta.json", {"model": "m", "usage": usage(500)})
    assert looptop("report", tmp_path / "logs", "--json").json["totals"]["input"] == 3500
