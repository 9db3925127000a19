"""Whole logs of agents, from tests/cases."""

import pytest
from helpers import CASES, column, report

AGENTS = CASES / "agents"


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
    assert [(each["name"], each["rows"]) for each in breakdown["agents"]] == [
        ("main", 4),
        ("unattributed", 0),
        ("a1b2", 2),
    ]
    assert {"name": "Read", "calls": 1, "failures": 1, "context_added": 229} in breakdown["tools"]
    assert result["totals"]["cached_share"] == pytest.approx(47_000 / 60_715)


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


def test_results_in_an_array_are_cycles_and_cost_what_each_added():
    lines = (AGENTS / "claude-result.jsonl").read_bytes().splitlines(keepends=True)
    assert (report(lines[4])["unit"], column(lines[4], "input")) == ("cycle", [10_003])
    assert column(
        lines[0] + lines[0] + lines[1].replace(b'"total_cost_usd":0.02', b'"total_cost_usd":0.05'), "usd"
    ) == pytest.approx([0.02, 0.03])


def test_scores_have_a_best_so_far_that_a_crash_does_not_touch():
    table, log = ((AGENTS / name).read_bytes() for name in ("autoresearch-results.tsv", "pi-autoresearch-log.jsonl"))
    assert (column(table, "score"), report(table)["totals"]["best_score"]) == ([1.21, 1.19, 1.23, None, None], 1.19)
    assert report(log)["totals"]["best_score"] == 71
    assert [each["kind"] for each in report(table + b"x\t0\t0\tcrash\tanother\tidea\n")["alerts"]] == ["same_error"]
