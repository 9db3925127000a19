"""Dollars: list prices, the user's own, and what a trace reports."""

import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from helpers import CASES, cycle, jsonl, report

from looptop.core.analysis.prices import Charge, Prices, Settlement
from looptop.core.analysis.prices_listed import listed_window
from looptop.core.model.fields import Row
from looptop.core.model.settings import OwnPrice, Settings
from looptop.core.model.shares import Adjustment, Share
from looptop.core.model.trace import Kind, Trace

AT = datetime(2026, 11, 2, 10, tzinfo=UTC)
SONNET = "claude-sonnet-4-5-20250929"
MILLION = 10**6
HOUSE = (OwnPrice("house-*", 1, 2, 0.1),)


def trace_of(*rows, unit="step"):
    trace = Trace()
    trace.kind = Kind("test", unit)
    for row in rows:
        row.time = row.time or AT.timestamp()
        trace.append(row)
    trace.save()
    return trace


def estimate(row, *own, unit="step"):
    return Prices(Settings(own_prices=own)).estimates(trace_of(row, unit=unit), 0, 1)[0]


def library(model, provider=None, context=None, at=AT, **counts):
    usage = genai_prices.Usage(**({"input_tokens": 50_000, "output_tokens": 400} | counts))
    priced = genai_prices.calc_price(
        usage, model, provider_id=provider, genai_request_timestamp=at, price_context=context
    )
    return pytest.approx(float(priced.total_price))


@pytest.mark.parametrize("model", [SONNET, "gpt-5", "gemini-2.5-pro", "deepseek-chat"])
@pytest.mark.parametrize("tokens", [50_000, 200_000, 200_001])
@pytest.mark.parametrize("at", [AT, AT.replace(hour=20)])
def test_estimates_agree_with_the_library(model, tokens, at):
    row = Row(input=tokens, output=400, cache_read=30_000, cache_write=5000, model=model, time=at.timestamp())
    assert estimate(row) == library(
        model, at=at, input_tokens=tokens, cache_read_tokens=30_000, cache_write_tokens=5000
    )


def test_one_hour_cache_writes_cost_twice_the_input():
    row = Row(input=100_000, output=0, cache_write=100_000, cache_write_1h=60_000, model=SONNET)
    assert estimate(row) == pytest.approx(0.06 * 6 + 0.04 * 3.75)


@pytest.mark.parametrize(
    ("written", "provider", "model", "seller"),
    [
        ("us.anthropic.claude-sonnet-4-6", None, "us.anthropic.claude-sonnet-4-6", "aws"),
        ("bedrock/us.amazon.nova-pro-v1:0", None, "amazon.nova-pro-v1:0", "aws"),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-pro-v1:0", None, "amazon.nova-pro-v1:0", "aws"),
        ("claude-sonnet-4-6", "aws.bedrock", "claude-sonnet-4-6", "aws"),
        ("deepseek/deepseek-r1", None, "deepseek/deepseek-r1", "openrouter"),
        ("openrouter/qwen/qwen3-coder:nitro", None, "qwen/qwen3-coder", "openrouter"),
        ("qwen/qwen3-coder", "openai", "qwen/qwen3-coder", "openrouter"),
        ("groq/llama-3.3-70b-versatile", None, "llama-3.3-70b-versatile", "groq"),
        ("anthropic/claude-sonnet-4-5", None, "claude-sonnet-4-5", "anthropic"),
        ("openai:gpt-5", None, "gpt-5", "openai"),
        ("claude-opus-5[1m]", None, "claude-opus-5", "anthropic"),
        ("gpt-5", "a-company-gateway", "gpt-5", "openai"),
    ],
)
def test_the_seller_is_the_one_that_the_id_or_the_trace_names(written, provider, model, seller):
    assert estimate(Row(input=50_000, output=400, model=written, provider=provider)) == library(model, seller)


@pytest.mark.parametrize(
    ("model", "provider", "usd"),
    [
        ("deepseek/deepseek-r1:free", None, 0),
        ("deepseek-r1:14b", None, None),
        ("deepseek-r1:latest", "openai", None),
        ("ollama/deepseek-r1", None, None),
        ("deepseek-r1", "ollama", None),
        ("/models/deepseek-r1.gguf", None, None),
        ("deepseek-r1-distill-qwen-14b", None, None),
        ("deepseek-ai/DeepSeek-R1-Distill-Qwen-14B", None, None),
    ],
)
def test_free_and_local_models(model, provider, usd):
    assert estimate(Row(input=50_000, output=400, model=model, provider=provider)) == usd


@pytest.mark.parametrize(
    ("model", "key", "tier"),
    [
        ("claude-opus-5", "speed", "fast"),
        ("claude-opus-5", "processing", "batch"),
        ("gpt-5.4", "service_tier", "priority"),
        ("gpt-5.4", "service_tier", "flex"),
    ],
)
def test_tiers(model, key, tier):
    usd = estimate(Row(input=50_000, output=400, model=model, tier=tier))
    assert usd == library(model, context={key: tier})
    assert usd != library(model)


def test_searches_cost_a_fee():
    assert estimate(Row(input=0, output=0, model=SONNET, searches=5)) == pytest.approx(0.05)


def test_only_one_calls_own_context_makes_a_long_prompt():
    row = {"input": 300_000, "output": 0, "model": SONNET}
    found = estimate(Row(**row)), estimate(Row(**row, context=150_000)), estimate(Row(**row), unit="cycle")
    assert found == pytest.approx((1.8, 0.9, 0.9))


def test_a_total_with_no_split_and_a_row_made_of_steps_get_no_estimate():
    assert estimate(Row(unsplit=1000, model=SONNET)) is None
    assert estimate(Row(input=1000, output=1, steps=2, last_step=1, model="house-1"), *HOUSE) is None
    assert estimate(Row(input=MILLION, output=0, steps=2, model="house-1"), *HOUSE) == pytest.approx(1)


def test_the_long_window_is_in_the_name():
    assert (listed_window(SONNET), listed_window(f"{SONNET}[1m]")) == (200_000, MILLION)


def test_an_own_price_beats_the_list_and_the_trace():
    row = {"input": 3 * MILLION, "output": MILLION, "cache_read": MILLION, "cache_write": MILLION, "usd": 99}
    assert estimate(Row(**row, model=SONNET), OwnPrice("Claude-*", 1, 2, 0.1)) == pytest.approx(1 + 0.1 + 1 + 2)
    assert estimate(Row(**row, model=SONNET), *HOUSE) is None


@pytest.mark.parametrize(("model", "usd"), [("qwen3-8b", 3), ("or/qwen/qwen3-8b", 3), ("qwen3-1b", 2), (None, 1)])
def test_the_most_specific_pattern_wins_and_then_the_first(model, usd):
    own = [OwnPrice("*", 1, 0), OwnPrice("qwen3-*", 2, 0), OwnPrice("qwen3-*", 9, 0), OwnPrice("qwen3-8b", 3, 0)]
    assert estimate(Row(input=MILLION, model=model), *own) == pytest.approx(usd)


def test_an_own_window_alone_is_no_price():
    prices = Prices(Settings(own_prices=(OwnPrice("claude-*", window=5000),)))
    assert (prices.own_window(SONNET), prices.own_window("gpt-5"), prices.is_own(SONNET)) == (5000, None, False)


def test_each_share_of_a_row_has_its_own_models_price():
    trace = trace_of(Row(input=2 * MILLION, output=0, model="house-1"), Row(input=9, output=0, usd=7.5))
    trace.shares[0] = Share("house-1", MILLION, 0), Share("gpt-5", MILLION, 0), Share("nameless", 5, 0)
    trace.shares[1] = Share("house-1", MILLION, 0, usd=5), Share("gpt-5", 4, 0, usd=2.5)
    prices = Prices(Settings(own_prices=HOUSE))
    assert prices.estimates(trace, 0, 2) == pytest.approx([1 + 1.25, 1 + 2.5])
    assert prices.of_row(trace, 0)[2] == Charge("nameless", None, "list")


def test_an_adjustments_dollars_replace_its_rows_except_at_own_prices():
    trace = trace_of(Row(input=MILLION, model="house-1"), Row(input=10, model="gpt-5"))
    told = Share("house-1", 3 * MILLION, 0, usd=50), Share("gpt-5", 30, 0, usd=4)
    adjustment = Adjustment(1, (*told, Share("house-1", -MILLION, 0), Share("gpt-5", -10, 0)), 54, (0, 1))
    reported = [Charge("house-1", 50, "trace"), Charge("gpt-5", 4, "trace")]
    assert Prices(Settings()).of_adjustment(trace, adjustment) == Settlement(reported, (0, 1))
    mixed = Settlement([reported[1], Charge("house-1", 2, "own")], (1,))
    assert Prices(Settings(own_prices=HOUSE)).of_adjustment(trace, adjustment) == mixed


def test_a_cache_miss_costs_what_it_paid_over_reading():
    trace = trace_of(Row(input=150_000, cache_write=60_000, model=SONNET), Row(input=5, model="nameless"))
    prices = Prices(Settings())
    assert prices.of_cache_miss(trace, 0, 100_000) == pytest.approx(0.06 * 3.75 + 0.04 * 3 - 0.1 * 0.3)
    assert prices.of_cache_miss(trace, 1, 5) is None


def test_an_unknown_model_leaves_the_dollars_short():
    calls = [{"model": model, "usage": {"input_tokens": 100_000, "output_tokens": 0}} for model in (SONNET, "in-house")]
    totals = report(jsonl(*calls))["totals"]
    assert (totals["usd"], totals["usd_is_estimate"], totals["usd_is_floor"]) == (0.3, True, True)


def test_a_cycle_with_no_counts_leaves_the_dollars_short_and_a_failed_call_does_not():
    assert report(cycle(1, cost_usd=0.5) + cycle(2, None))["totals"]["usd_is_floor"]
    assert not report((CASES / "agents/claude-stream.jsonl").read_bytes())["totals"]["usd_is_floor"]


@pytest.mark.parametrize(
    ("row", "settings", "is_loaded"),
    [
        ("model='gpt-5'", "", True),
        ("model='gpt-5', usd=1", "", False),
        ("model='gpt-5'", "list_prices=False", False),
        ("model='gpt-5'", "own_prices=(OwnPrice('gpt-*', 1, 2),)", False),
        ("model='qwen3:8b'", "", False),
    ],
)
def test_the_price_list_is_loaded_only_for_a_figure_that_needs_it(row, settings, is_loaded):
    program = f"""
import sys
from looptop.core.analysis.fold import analyse
from looptop.core.model.fields import Row
from looptop.core.model.settings import OwnPrice, Settings
from looptop.core.model.trace import Trace
trace = Trace()
trace.append(Row(input=5, output=5, {row}))
trace.save()
analyse(trace, Settings({settings})).summary.totals.usd
print("genai_prices" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == str(is_loaded)
