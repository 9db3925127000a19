"""Dollars: list prices, the user's own, and what a trace reports."""

import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from helpers import CASES, cycle, jsonl, report

from looptop.core.assemble import list_prices
from looptop.core.assemble.list_prices import listed_window
from looptop.core.assemble.prices import Prices
from looptop.core.model.records import Cycle, Step
from looptop.core.model.settings import OwnPrice, Settings
from looptop.core.model.usage import Share, Usage

AT = datetime(2026, 11, 2, 10, tzinfo=UTC)
SONNET = "claude-sonnet-4-5-20250929"
MILLION = 10**6
HOUSE = (OwnPrice("house-*", 1, 2, 0.1),)


def call(kind=Step, **fields):
    usage = Usage(**{name: fields.pop(name) for name in Usage.__struct_fields__ if name in fields})
    return kind(usage=usage, **{"time": AT.timestamp()} | fields)


def estimate(row, *own):
    usage = Prices(Settings(own_prices=own)).priced(row).usage
    return usage.usd if usage.usd_is_estimate else None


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
    row = call(input=tokens, output=400, cache_read=30_000, cache_write=5000, model=model, time=at.timestamp())
    assert estimate(row) == library(
        model, at=at, input_tokens=tokens, cache_read_tokens=30_000, cache_write_tokens=5000
    )


def test_one_hour_cache_writes_cost_twice_the_input():
    row = call(input=100_000, output=0, cache_write=100_000, cache_write_1h=60_000, model=SONNET)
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
    assert estimate(call(input=50_000, output=400, model=written, provider=provider)) == library(model, seller)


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
    assert estimate(call(input=50_000, output=400, model=model, provider=provider)) == usd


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
    usd = estimate(call(input=50_000, output=400, model=model, tier=tier))
    assert usd == library(model, context={key: tier})
    assert usd != library(model)


def test_searches_cost_a_fee():
    assert estimate(call(input=0, output=0, model=SONNET, searches=5)) == pytest.approx(0.05)


def test_only_one_calls_own_context_makes_a_long_prompt():
    row = {"input": 300_000, "output": 0, "model": SONNET}
    found = estimate(call(**row)), estimate(call(**row, context=150_000)), estimate(call(Cycle, **row))
    assert found == pytest.approx((1.8, 0.9, 0.9))


def test_a_total_with_no_split_gets_no_estimate():
    assert estimate(call(unsplit=1000, model=SONNET)) is None
    assert estimate(call(Cycle, input=MILLION, output=0, step_count=2, model="house-1"), *HOUSE) == pytest.approx(1)


def test_a_price_list_that_fails_gives_no_price(monkeypatch):
    monkeypatch.setattr(genai_prices, "calc_price", lambda *_, **__: 1 / 0)
    assert estimate(call(input=5, output=5, model="gpt-5-while-it-is-broken")) is None
    assert list_prices.listed_window("gpt-5-while-it-is-broken") is None


def test_the_long_window_is_in_the_name():
    assert (listed_window(SONNET), listed_window(f"{SONNET}[1m]")) == (200_000, MILLION)


def test_an_own_price_beats_the_list_and_the_trace():
    row = {"input": 3 * MILLION, "output": MILLION, "cache_read": MILLION, "cache_write": MILLION, "usd": 99}
    assert estimate(call(**row, model=SONNET), OwnPrice("Claude-*", 1, 2, 0.1)) == pytest.approx(1 + 0.1 + 1 + 2)
    assert estimate(call(**row, model=SONNET), *HOUSE) is None


@pytest.mark.parametrize(("model", "usd"), [("qwen3-8b", 3), ("or/qwen/qwen3-8b", 3), ("qwen3-1b", 2), (None, 1)])
def test_the_most_specific_pattern_wins_and_then_the_first(model, usd):
    own = [OwnPrice("*", 1, 0), OwnPrice("qwen3-*", 2, 0), OwnPrice("qwen3-*", 9, 0), OwnPrice("qwen3-8b", 3, 0)]
    assert estimate(call(input=MILLION, model=model), *own) == pytest.approx(usd)


def test_an_own_window_alone_is_no_price():
    prices = Prices(Settings(own_prices=(OwnPrice("claude-*", window=5000),)))
    assert (prices.own_window(SONNET), prices.own_window("gpt-5"), prices.is_own(SONNET)) == (5000, None, False)


def test_each_share_of_a_row_has_its_own_models_price():
    million = Usage(MILLION, 0)
    unpriced = Share("house-1", million), Share("gpt-5", million), Share("nameless", Usage(5, 0))
    reported = Share("house-1", Usage(MILLION, 0, usd=5)), Share("gpt-5", Usage(4, 0, usd=2.5))
    rows = call(input=2 * MILLION, output=0, shares=unpriced), call(input=9, output=0, usd=7.5, shares=reported)
    priced = [Prices(Settings(own_prices=HOUSE)).priced(row).usage for row in rows]
    assert [(each.usd, each.usd_is_floor) for each in priced] == [(1 + 1.25, True), (1 + 2.5, False)]


def test_a_cache_miss_costs_what_it_paid_over_reading():
    prices, missed = Prices(Settings()), call(input=150_000, cache_write=60_000, model=SONNET)
    assert prices.of_cache_miss(missed, 100_000) == pytest.approx(0.06 * 3.75 + 0.04 * 3 - 0.1 * 0.3)
    assert prices.of_cache_miss(call(input=5, model="nameless"), 5) is None


def test_an_unknown_model_leaves_the_dollars_short():
    calls = [{"model": model, "usage": {"input_tokens": 100_000, "output_tokens": 0}} for model in (SONNET, "in-house")]
    totals = report(jsonl(*calls))["totals"]
    assert (totals["usd"], totals["usd_is_estimate"], totals["usd_is_floor"]) == (0.3, True, True)


def test_a_cycle_with_no_counts_leaves_the_dollars_short_and_a_failed_call_does_not():
    assert report(cycle(1, cost_usd=0.5) + cycle(2, None))["totals"]["usd_is_floor"]
    assert not report((CASES / "agents/claude-stream.jsonl").read_bytes())["totals"]["usd_is_floor"]


@pytest.mark.parametrize(
    ("model", "usd", "settings", "is_loaded"),
    [
        ("gpt-5", None, "", True),
        ("gpt-5", 1, "", False),
        ("gpt-5", None, "list_prices=False", False),
        ("gpt-5", None, "own_prices=(OwnPrice('gpt-*', 1, 2),)", False),
        ("qwen3:8b", None, "", False),
    ],
)
def test_the_price_list_is_loaded_only_for_a_figure_that_needs_it(model, usd, settings, is_loaded):
    program = f"""
import sys
from looptop.core.assemble.prices import Prices
from looptop.core.model.records import Step
from looptop.core.model.settings import OwnPrice, Settings
from looptop.core.model.usage import Usage
Prices(Settings({settings})).priced(Step(usage=Usage(5, 5, usd={usd}), model={model!r}))
print("genai_prices" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == str(is_loaded)
