"""Agents' own logs: finding them, and counting them right."""

import os
import shutil

import pytest
from helpers import CASES, Watched, append, as_report, column, jsonl, report, wait_until

from looptop.core.agents.claude.agent import project_name

AGENTS = CASES / "agents"
SONNET = "claude-sonnet-4-5-20250929"


def call(key, tokens, output=10, second=0, session="s", model="big", **line):
    message = {"id": key, "model": model, "usage": {"input_tokens": tokens, "output_tokens": output}}
    stamp = f"2027-01-01T00:00:{second:02}.000Z"
    return jsonl({"type": "assistant", "sessionId": session, "timestamp": stamp, "message": message} | line)


def write(path, data, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    os.utime(path, (0, path.stat().st_mtime - age))
    return path


def test_a_transcript_is_read_with_its_subagents_in_order_of_time(looptop):
    result = looptop("report", next(AGENTS.glob("claude-home/*/*/*.jsonl")), "--json").json
    assert [row["agent"] for row in result["rows"]] == [None, None, "a1b2", "a1b2", None, None]
    assert [row["compacted"] for row in result["rows"]] == [False] * 4 + [True, False]
    breakdown = result["breakdown"]
    assert [(each["name"], each["tokens"]) for each in breakdown["models"]] == [
        ("big", 53_070),
        ("small", 8695),
        (None, 0),
    ]
    assert [(each["name"], each["rows"]) for each in breakdown["agents"]] == [("main", 4), ("a1b2", 2)]
    assert {"name": "Read", "calls": 1, "failures": 1, "context_added": 229} in breakdown["tools"]
    assert result["totals"]["cached_share"] == pytest.approx(47_000 / 60_715)


@pytest.mark.parametrize(
    "place", ["s/subagents/agent-x.jsonl", "s/subagents/workflows/w/agent-x.jsonl", "agent-x.jsonl"]
)
def test_a_subagent_that_appears_during_the_watch_counts_but_stays_off_the_curve(tmp_path, place):
    main = write(tmp_path / "s.jsonl", call("a", 1000))
    watched = Watched(main)
    write(tmp_path / "agent-other.jsonl", call("z", 7, session="other", isSidechain=True))
    write(tmp_path / place, call("b", 190_000, isSidechain=True, agentId="x") + call("a", 1000))
    wait_until(lambda: watched.look().rows == 2)
    append(main, call("c", 3000))
    result = as_report(watched.look().summary)
    assert (result["totals"]["input"], result["growth"]["per_step"], result["alerts"]) == (194_000, 2000, [])


def test_project_names():
    assert project_name("/srv/demo_app.v2/ação/😀") == "-srv-demo-app-v2-a--o---"


def rollout(thread, cwd, tokens, **meta):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    count = {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}
    return jsonl(
        {"type": "session_meta", "payload": {"id": thread, "cwd": str(cwd)} | meta},
        {"type": "event_msg", "payload": count},
    )


def test_a_fork_with_ordinals_skips_its_copied_history():
    lines = rollout("child", "/", 5, subagent_history_start_ordinal=2) + rollout("parent", "/", 70).split(b"\n", 1)[1]
    data = b"".join(line[:-1] + b', "ordinal": %d}\n' % index for index, line in enumerate(lines.splitlines()))
    assert column(data, "input") == [70]


def test_a_streams_output_is_a_floor_until_its_result_comes():
    lines = (AGENTS / "claude-stream.jsonl").read_bytes().splitlines(keepends=True)
    before, after = report(b"".join(lines[:13])), report(b"".join(lines[:14]))
    assert (before["totals"]["tokens_are_floor"], before["totals"]["usd"], before["growth"]["shape"]) == (
        True,
        None,
        None,
    )
    assert (after["totals"]["tokens_are_floor"], after["totals"]["usd"], after["window"]["source"]) == (
        False,
        0.02,
        "trace",
    )
    assert [each["tokens"] for each in after["breakdown"]["models"]] == [47_345, 6414]


def test_partial_messages_give_a_stream_its_true_output():
    start = {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 9, "output_tokens": 1}}}
    events = [
        {"type": "stream_event", "session_id": "s", "event": e}
        for e in (start, {"type": "message_delta", "usage": {"output_tokens": 77}})
    ]
    assert column(jsonl({"type": "system", "session_id": "s"}, *events), "output") == [77]


def test_results_in_an_array_are_cycles_and_cost_what_each_added():
    lines = (AGENTS / "claude-result.jsonl").read_bytes().splitlines(keepends=True)
    assert (report(lines[4])["unit"], column(lines[4], "input")) == ("cycle", [10_003])
    assert column(
        lines[0] + lines[0] + lines[1].replace(b'"total_cost_usd":0.02', b'"total_cost_usd":0.05'), "usd"
    ) == pytest.approx([0.02, 0.03])


def span(key, parent, operation, tokens):
    attributes = {"gen_ai.operation.name": operation, "gen_ai.usage.input_tokens": tokens}
    return {
        "context": {"trace_id": "t", "span_id": key},
        "parent_id": parent,
        "start_time": None,
        "attributes": attributes,
    }


def test_scores_have_a_best_so_far_that_a_crash_does_not_touch():
    table, log = ((AGENTS / name).read_bytes() for name in ("autoresearch-results.tsv", "pi-autoresearch-log.jsonl"))
    assert (column(table, "score"), report(table)["totals"]["best_score"]) == ([1.21, 1.19, 1.23, None, None], 1.19)
    assert report(log)["totals"]["best_score"] == 71
    assert [each["kind"] for each in report(table + b"x\t0\t0\tcrash\tanother\tidea\n")["alerts"]] == ["same_error"]


def test_a_subagents_file_opened_alone_has_a_curve(looptop, tmp_path):
    path = shutil.copy(next(AGENTS.rglob("agent-a1b2.jsonl")), tmp_path)
    result = looptop("report", path, "--json").json
    assert (result["totals"]["rows"], result["growth"]["per_step"]) == (2, 499)
