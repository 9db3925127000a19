"""Usage objects, spans and dollars."""

import os
from datetime import UTC, datetime

import genai_prices
import pytest
from helpers import CASES, column, cycle, jsonl, report

from looptop.core.analysis.prices_listed import listed_tariff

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


def span(key, parent, operation, tokens):
    attributes = {"gen_ai.operation.name": operation, "gen_ai.usage.input_tokens": tokens}
    return {
        "context": {"trace_id": "t", "span_id": key},
        "parent_id": parent,
        "start_time": None,
        "attributes": attributes,
    }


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


@pytest.mark.parametrize("model", [SONNET, "gpt-5", "gemini-2.5-pro", "deepseek-chat"])
@pytest.mark.parametrize("tokens", [50_000, 200_000, 200_001])
def test_estimates_agree_with_the_library(model, tokens):
    at = datetime(2026, 11, 2, 10, tzinfo=UTC)
    usage = genai_prices.Usage(
        input_tokens=tokens, output_tokens=400, cache_read_tokens=30_000, cache_write_tokens=5000
    )
    expected = genai_prices.calc_price(usage, model, genai_request_timestamp=at).total_price
    assert listed_tariff(model, None, None, at.timestamp()).price(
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
