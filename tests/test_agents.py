"""Agents' own logs: finding them, and counting them right."""

import os
import shutil
from datetime import UTC, datetime

import genai_prices
import pytest
from helpers import CASES, Watched, append, as_report, column, cycle, jsonl, report, wait_until

from looptop.core import prices
from looptop.core.sources.agent import ClaudeSource, CodexSource, project_name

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
        ("big", 36_668),
        ("small", 8616),
        (None, 0),
    ]
    assert [(each["name"], each["rows"]) for each in breakdown["agents"]] == [("main", 4), ("a1b2", 2)]
    assert {"name": "Read", "calls": 1, "failures": 1, "context_added": 229} in breakdown["tools"]
    assert result["totals"]["cached_share"] == pytest.approx(31_000 / 44_713)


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


def test_claude_takes_the_newest_log_and_every_later_one(tmp_path):
    project = tmp_path / "config/projects" / project_name(tmp_path)
    write(project / "old.jsonl", call("o", 5, session="old"), age=99)
    write(project / "new.jsonl", call("n", 100, session="new"), age=50)
    write(project / "agent-1.jsonl", call("x", 7, session="old", isSidechain=True))
    watched = Watched(ClaudeSource(tmp_path, {"CLAUDE_CONFIG_DIR": str(tmp_path / "config")}))
    assert watched.look().summary.totals.input == 100
    for second in (1, 2, 3):
        write(project / f"later{second}.jsonl", call(f"m{second}", 1000, second=second, session=f"later{second}"))
    wait_until(lambda: watched.look().rows == 4)
    assert (watched.look().summary.totals.input, bytes(watched.look().trace.starts_run)) == (3100, b"\0\1\1\1")


def test_claude_finds_a_folder_whose_name_was_cut(tmp_path):
    folder, projects = tmp_path / ("x" * 220), tmp_path / "home/.claude/projects"
    write(projects / f"{project_name(folder)[:200]}-abc/s.jsonl", call("a", 5, cwd=str(folder)), age=9)
    write(projects / f"{project_name(folder)[:200]}-def/t.jsonl", call("b", 7, cwd=f"{folder}y"))
    assert Watched(ClaudeSource(folder, {})).look().summary.totals.input == 5


def test_project_names():
    assert project_name("/srv/demo_app.v2/ação/😀") == "-srv-demo-app-v2-a--o---"


def rollout(thread, cwd, tokens, **meta):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    count = {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}
    return jsonl(
        {"type": "session_meta", "payload": {"id": thread, "cwd": str(cwd)} | meta},
        {"type": "event_msg", "payload": count},
    )


def test_codex_takes_this_folders_logs_and_their_helpers(tmp_path):
    day = tmp_path / "codex/sessions/2027/01/01"
    write(day / "rollout-1.jsonl", rollout("a", tmp_path, 1), age=99)
    write(day / "rollout-2.jsonl", rollout("b", tmp_path, 20), age=50)
    write(day / "rollout-3.jsonl", rollout("c", "/elsewhere", 300))
    watched = Watched(CodexSource(tmp_path, {"CODEX_HOME": str(tmp_path / "codex")}))
    write(day / "rollout-4.jsonl", rollout("d", tmp_path, 4000, source={"subagent": "review"}))
    write(day.with_name("02") / "rollout-5.jsonl", rollout("e", tmp_path, 50_000))
    wait_until(lambda: watched.look().rows == 3)
    summary = watched.look().summary
    assert (summary.totals.input, summary.breakdown.agents["subagent"].input) == (54_020, 4000)


def test_the_home_folder_is_read_only_when_asked(looptop, tmp_path):
    write(tmp_path / "home/.claude/projects" / project_name(tmp_path) / "s.jsonl", call("a", 5))
    assert looptop("report").code == 2
    assert looptop("report", "--claude", "--json").json["totals"]["input"] == 5
    assert "no log for this folder" in looptop("report", "--codex").err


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


def test_streamed_usage_replaces_and_compaction_adds():
    start = {
        "type": "message_start",
        "message": {"id": "m", "usage": {"input_tokens": 9, "cache_read_input_tokens": 90, "output_tokens": 1}},
    }
    inner = {"type": "compaction", "input_tokens": 500, "output_tokens": 50}
    compacted = {"usage": {"input_tokens": 1, "cache_read_input_tokens": 0, "output_tokens": 2, "iterations": [inner]}}
    data = jsonl(start, {"type": "message_delta", "usage": {"input_tokens": 9, "output_tokens": 40}}, compacted)
    assert (column(data, "input"), column(data, "output")) == ([99, 501], [40, 52])


def test_a_reused_id_and_an_empty_usage_are_rows_of_their_own():
    calls = [{"id": "x", "usage": {"prompt_tokens": tokens, "completion_tokens": 1}} for tokens in (5, 5, 9)]
    assert column(jsonl(*calls, {"stepNumber": 3, "usage": {}}), "input") == [5, 9, None]


def span(key, parent, operation, tokens):
    attributes = {"gen_ai.operation.name": operation, "gen_ai.usage.input_tokens": tokens}
    return {
        "context": {"trace_id": "t", "span_id": key},
        "parent_id": parent,
        "start_time": None,
        "attributes": attributes,
    }


@pytest.mark.parametrize("order", ["abcde", "edcba", "caebd", "daecb"])
def test_parent_spans_add_only_what_their_descendants_do_not_explain(order):
    spans = {
        "a": span("a", None, "invoke_agent", 1000),
        "b": span("b", "a", "execute_tool", None),
        "c": span("c", "b", "invoke_agent", 500),
        "d": span("d", "c", "chat", 300),
        "e": span("e", "a", "chat", 400),
    }
    assert report(jsonl(*map(spans.get, order + order)))["totals"]["input"] == 1000


def test_scores_have_a_best_so_far_that_a_crash_does_not_touch():
    table, log = ((AGENTS / name).read_bytes() for name in ("autoresearch-results.tsv", "pi-autoresearch-log.jsonl"))
    assert (column(table, "score"), report(table)["totals"]["best_score"]) == ([1.21, 1.19, 1.23, None, None], 1.19)
    assert report(log)["totals"]["best_score"] == 71
    assert [each["kind"] for each in report(table + b"x\t0\t0\tcrash\tanother\tidea\n")["alerts"]] == ["same_error"]


@pytest.mark.parametrize("model", [SONNET, "gpt-5", "gemini-2.5-pro", "deepseek-chat"])
@pytest.mark.parametrize("tokens", [50_000, 200_000, 200_001])
def test_estimates_agree_with_the_library(model, tokens):
    at = datetime(2026, 11, 2, 10, tzinfo=UTC)
    usage = genai_prices.Usage(
        input_tokens=tokens, output_tokens=400, cache_read_tokens=30_000, cache_write_tokens=5000
    )
    expected = genai_prices.calc_price(usage, model, genai_request_timestamp=at).total_price
    assert prices.tariff_of(model, int(at.timestamp()) // 1800).price(
        tokens, tokens, 400, 30_000, 5000, 0
    ) == pytest.approx(float(expected))


def test_an_unknown_model_makes_the_dollars_a_floor(looptop, tmp_path):
    path = write(tmp_path / "s.jsonl", call("a", 100_000, 0, model=SONNET) + call("b", 5, model="in-house"))
    totals = looptop("report", path, "--json").json["totals"]
    assert (totals["usd"], totals["usd_is_estimate"], totals["usd_is_floor"]) == (0.3, True, True)
    assert "≥~$0.30 estimated" in looptop("report", path).out


def test_a_cycle_with_no_counts_makes_the_dollars_a_floor_and_a_failed_call_does_not():
    assert report(cycle(1, cost_usd=0.5) + cycle(2, None))["totals"]["usd_is_floor"]
    assert not report((AGENTS / "claude-stream.jsonl").read_bytes())["totals"]["usd_is_floor"]


def test_a_subagents_file_opened_alone_has_a_curve(looptop, tmp_path):
    path = shutil.copy(next(AGENTS.rglob("agent-a1b2.jsonl")), tmp_path)
    result = looptop("report", path, "--json").json
    assert (result["totals"]["rows"], result["growth"]["per_step"]) == (2, 499)
