"""Usage objects, and logs of them. Every line here is made up."""

import random

import pytest
from helpers import column, jsonl, read, report

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.formats.usage_reading import billed, read_call, read_usage
from looptop.core.model.usage import Share, Usage

OPENAI = {"prompt_tokens": 1000, "completion_tokens": 50}
PLAIN = {"input_tokens": 1000, "output_tokens": 50}
CAMEL = {"inputTokens": 1000, "outputTokens": 50}
THEIRS = {"cache_read_input_tokens": 600, "cache_creation_input_tokens": 100}
SPELLINGS = {
    "Anthropic": {"input_tokens": 300, "output_tokens": 50} | THEIRS,
    "Bedrock": {"inputTokens": 300, "outputTokens": 50, "cacheReadInputTokens": 600, "cacheWriteInputTokens": 100},
    "LiteLLM": OPENAI | THEIRS,
    "Qwen Code": PLAIN | THEIRS | {"total_tokens": 1050},
    "Codex": PLAIN | {"cached_input_tokens": 600, "cache_write_input_tokens": 100},
    "OpenAI": OPENAI | {"prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100, "audio_tokens": 7}},
    "LangChain": PLAIN | {"input_token_details": {"cache_read": 600, "cache_creation": 100}},
    "LangChain by lifetime": PLAIN
    | {"input_token_details": {"priority_cache_read": 600, "cache_creation": 0, "ephemeral_5m_input_tokens": 100}},
    "pydantic-ai": PLAIN | {"cache_audio_read_tokens": 9, "cache_read_tokens": 600, "cache_write_tokens": 100},
    "Agents SDK": PLAIN | {"input_tokens_details": [{"cached_tokens": 600, "cache_write_tokens": 100}]},
    "printed details": PLAIN | {"input_tokens_details": "Details(cache_write_tokens=100, cached_tokens=600)"},
    "AI SDK": CAMEL | {"inputTokenDetails": {"noCacheTokens": 300, "cacheReadTokens": 600, "cacheWriteTokens": 100}},
    "AI SDK's providers": {
        "inputTokens": {"total": 1000, "noCache": 300, "cacheRead": 600, "cacheWrite": 100},
        "outputTokens": {"total": 50, "text": 45, "reasoning": 5},
    },
    "Bedrock's metrics": {"inputTokenCount": 300, "outputTokenCount": 50}
    | {"cacheReadInputTokenCount": 600, "cacheWriteInputTokenCount": 100},
    "early pydantic-ai": {"request_tokens": 1000, "response_tokens": 50, "details": THEIRS},
    "uncached": {"uncached_input_tokens": 300, "output_tokens": 50, "cached_tokens": 600, "cache_write_tokens": 100},
    "beside a running sum": {"total_input_tokens": 9000, "input_tokens": 300, "output_tokens": 50} | THEIRS,
    "opencode": {"input": 300, "output": 50, "cache": {"read": 600, "write": 100}},
    "pi": {"input": 300, "output": 50, "cacheRead": 600, "cacheWrite": 100, "totalTokens": 1050},
}


@pytest.mark.parametrize("producer", SPELLINGS)
def test_every_producer_gives_the_same_counts(producer):
    assert read_usage(SPELLINGS[producer]) == Usage(1000, 50, 600, 100)


def test_deepseek_counts_hits_and_not_misses():
    usage = OPENAI | {"prompt_cache_miss_tokens": 400, "prompt_cache_hit_tokens": 600}
    assert read_usage(usage) == Usage(1000, 50, 600)


def test_the_total_settles_what_lies_inside_whatever_the_names_suggest():
    rng = random.Random(1)
    for _ in range(500):
        fresh, cached, said, thought = (rng.randint(1, 5000) for _ in range(4))
        usage = {
            rng.choice(["input_tokens", "prompt_tokens", "promptTokenCount"]): fresh + rng.choice([0, cached]),
            rng.choice(["output_tokens", "candidatesTokenCount"]): said + rng.choice([0, thought]),
            rng.choice(["cache_read_input_tokens", "cached_tokens", "cachedContentTokenCount"]): cached,
            rng.choice(["reasoning_tokens", "thoughtsTokenCount"]): thought,
            rng.choice(["total_tokens", "totalTokenCount"]): fresh + cached + said + thought,
        }
        assert read_usage(usage) == Usage(fresh + cached, said + thought, cached), usage


def test_a_total_that_explains_nothing_is_output_only_in_a_response():
    usage = OPENAI | {"total_tokens": 9000}
    assert column(jsonl({"choices": [], "usage": usage}, {"usage": usage}), "output") == [8000, 50]


@pytest.mark.parametrize(
    "usage",
    [
        THEIRS | {"cache_creation": {"ephemeral_5m_input_tokens": 60, "ephemeral_1h_input_tokens": 40}},
        {"cacheWriteInputTokens": 100, "cacheDetails": [{"ttl": "1h", "inputTokens": 40}, {"ttl": "5m"}]},
        {"inputTokenDetails": {"cacheWriteTokens": 100}, "raw": {"cache_creation": {"ephemeral_1h_input_tokens": 40}}},
        {"cache_write_tokens": 100, "cache_write_1h_tokens": 40},
    ],
)
def test_one_hour_cache_writes_are_a_part_of_the_writes(usage):
    counts = read_usage(PLAIN | usage)
    assert (counts.cache_write, counts.cache_write_1h) == (100, 40)


@pytest.mark.parametrize(
    ("more", "usd"),
    [
        ({"cost": 0.5}, 0.5),
        ({"cost": "0.50"}, 0.5),
        ({"cost": 0}, 0),
        ({"cost": {"total": 0.5}}, 0.5),
        ({"cost_in_usd_ticks": 5_000_000_000}, 0.5),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.25}}, 0.5),
        ({"cost": None}, None),
    ],
)
def test_a_reported_cost(more, usd):
    assert read_call(OPENAI | more).usage.usd == usd


def test_an_advisor_adds_to_the_counts_and_not_to_the_context():
    passes = [
        {"type": "message", "input_tokens": 400, "output_tokens": 20},
        {"type": "advisor_message", "model": "wise", "input_tokens": 700, "output_tokens": 90},
        {"type": "message", "input_tokens": 600, "output_tokens": 30},
    ]
    (step,) = read(jsonl({"model": "quick", "usage": PLAIN | {"iterations": passes}})).rows
    assert (step.usage, step.context) == (Usage(1700, 140), 600)
    assert step.shares == (Share("quick", Usage(1000, 50)), Share("wise", Usage(700, 90)))


LANGCHAIN = {"usage_metadata": PLAIN, "response_metadata": {"model_name": "m"}, "tool_calls": [{"name": "read"}]}
CHAT = {"model": "m", "usage": OPENAI, "choices": [{"message": {"tool_calls": [{"function": {"name": "read"}}]}}]}
RESPONSES = {
    "LangChain": LANGCHAIN | {"content": [{"type": "tool_use", "name": "read"}]},
    "dumpd": {"lc": 1, "type": "constructor", "id": ["AIMessage"], "kwargs": LANGCHAIN},
    "pydantic-ai": {"model_name": "m", "usage": PLAIN, "parts": [{"part_kind": "tool-call", "tool_name": "read"}]},
    "Bedrock": {"modelId": "m", "usage": CAMEL, "output": {"message": {"content": [{"toolUse": {"name": "read"}}]}}},
    "Ollama": {"model": "m", "prompt_eval_count": 1000, "eval_count": 50, "message": CHAT["choices"][0]["message"]},
    "AI SDK": {"stepNumber": 0, "usage": CAMEL, "model": {"modelId": "m"}, "toolCalls": [{"toolName": "read"}]},
    "batch": {"custom_id": "1", "response": {"status_code": 200, "body": CHAT}, "error": None},
}


@pytest.mark.parametrize("producer", RESPONSES)
def test_a_response_gives_its_model_and_tools(producer):
    row = read(jsonl(RESPONSES[producer])).rows[0]
    assert (row.usage.input, row.usage.output, row.model, row.tools) == (1000, 50, "m", ("read",))
    assert row.tier == ("batch" if producer == "batch" else None)


def test_keys_beside_the_usage_are_read_under_any_name():
    row = read(jsonl({"usage": PLAIN, "model_id": "m", "estimated_cost_usd": 0.5, "duration_ms": 1500})).rows[0]
    assert (row.model, row.usage.usd, row.seconds) == ("m", 0.5, 1.5)


@pytest.mark.parametrize(
    "line",
    [
        {"event": "reply", "data": {"model": "m", "usage": PLAIN}},
        {"type": "ai", "response_metadata": {"model_name": "m", "token_usage": OPENAI}},
        {"model": "m", "usage": {"billed_units": PLAIN, "tokens": {"input_tokens": 9999}}},
        {"model": "m", "usage": {"total_input_tokens": 1000, "total_output_tokens": 40, "total_thought_tokens": 10}},
        {"model": "m", "usage": {"total_tokens": 1050}},
        {"model": "m", "usage": {"completion_tokens": 50, "total_tokens": 1050}},
    ],
)
def test_usage_is_found_where_people_put_it(line):
    result = report(jsonl(line))
    assert (result["totals"]["tokens"], result["rows"][0]["model"]) == (1050, "m")


def test_a_step_may_be_a_name_and_a_requests_n_is_no_number():
    recorder = read(jsonl({"step": "plan", "usage": PLAIN}, {"step": 7, "usage": PLAIN}, {"n": 1, "usage": PLAIN}))
    assert ([row.n for row in recorder.rows], recorder.unread) == ([None, 7, None], [])


def test_a_closing_line_of_sums_is_not_counted_again():
    result = report(jsonl(PLAIN, {"total_input_tokens": 1000, "total_output_tokens": 50}, {"totals": PLAIN}))
    assert result["totals"]["tokens"] == 1050


def test_a_flat_line_has_the_loops_own_status_and_a_response_has_not():
    lines = [PLAIN | {"status": "success"}, PLAIN | {"status": "timeout"}, {"usage": PLAIN, "status": "incomplete"}]
    assert column(jsonl(*lines), "status") == ["ok", "timeout", "ok"]


def test_a_stream_names_its_tools_before_its_usage():
    named = {"id": "a", "choices": [{"delta": {"tool_calls": [{"function": {"name": "read"}}]}}], "usage": None}
    start = {"type": "message_start", "message": {"id": "b", "usage": PLAIN}}
    block = {"type": "content_block_start", "content_block": {"type": "tool_use", "name": "grep"}}
    lines = [start, block, {"type": "message_delta", "usage": PLAIN}, named, {"id": "a", "usage": OPENAI}]
    assert column(jsonl(*lines), "tools") == [["grep"], ["read"]]


@pytest.mark.parametrize("at_once", [True, False])
def test_the_first_call_of_a_stream_has_its_tools_too(at_once):
    named = {"id": "a", "choices": [{"delta": {"tool_calls": [{"function": {"name": "read"}}]}}], "usage": None}
    data = jsonl(named, {"id": "a", "choices": [{"delta": {}}]}, {"id": "a", "usage": OPENAI})
    reader = Reader(Recorder(), FORMATS)
    for piece in [data] if at_once else data.splitlines(keepends=True):
        reader.feed(piece)
    assert [row.tools for row in reader.recorder.rows] == [("read",)]


def test_streamed_usage_replaces_and_compaction_adds():
    start = {
        "type": "message_start",
        "message": {"id": "m", "usage": {"input_tokens": 9, "cache_read_input_tokens": 90, "output_tokens": 1}},
    }
    inner = {"type": "compaction", "input_tokens": 500, "output_tokens": 50}
    compacted = {"usage": {"input_tokens": 1, "cache_read_input_tokens": 0, "output_tokens": 2, "iterations": [inner]}}
    data = jsonl(start, {"type": "message_delta", "usage": {"input_tokens": 9, "output_tokens": 40}}, compacted)
    assert (column(data, "input"), column(data, "output")) == ([99, 501], [40, 52])


def test_interleaved_streams_are_a_row_each():
    chunks = [{"id": key, "usage": OPENAI | {"completion_tokens": n}} for n in (1, 9) for key in "ab"]
    assert column(jsonl(*chunks), "output") == [9, 9]


def test_a_reused_id_and_an_empty_usage_are_rows_of_their_own():
    calls = [{"id": "x", "usage": {"prompt_tokens": tokens, "completion_tokens": 1}} for tokens in (5, 5, 9)]
    assert column(jsonl(*calls, {"stepNumber": 3, "usage": {}}), "input") == [5, 9, None]


def test_whole_responses_with_one_id_are_one_call_only_if_they_are_copies():
    calls = [{"id": "x", "object": "chat.completion", "usage": OPENAI | {"completion_tokens": n}} for n in (7, 7, 8)]
    assert column(jsonl(*calls), "output") == [7, 8]


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "busy", "type": "server_error", "param": None, "code": None}},
        {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}, "request_id": "r"},
        {"type": "response.failed", "response": {"object": "response", "error": {"message": "busy"}, "usage": None}},
        {"Error": {"Code": "Throttling", "Message": "busy"}, "ResponseMetadata": {}},
        {"custom_id": "1", "result": {"type": "errored", "error": {"type": "error", "error": {"message": "busy"}}}},
    ],
)
def test_a_providers_error_body_is_an_error_row(body):
    assert column(jsonl({"usage": OPENAI}, body), "reason") == [None, "busy"]


@pytest.mark.parametrize(
    "line",
    [
        {"level": "error", "tool": "bash", "error": {"message": "SECRET"}},
        {"type": "tool_result", "error": {"message": "SECRET"}},
        {"error": {"message": "SECRET", "stack": "at run"}},
        {"timestamp": "2027-01-01T00:00:00Z", "error": {"message": "SECRET"}},
        {"usage": OPENAI, "tool": "bash", "error": {"message": "SECRET"}},
        {"usage": OPENAI, "tool": "bash", "error": "SECRET"},
        OPENAI | {"tool_name": "bash", "error": "SECRET"},
    ],
)
def test_any_other_error_is_never_shown(line):
    found = report(jsonl({"usage": OPENAI}, line))
    assert "SECRET" not in str(found)
    assert found["totals"]["errors"] == 0


@pytest.mark.parametrize(
    ("model", "usd"), [("kimi-k2.5-free", 0), ("qwen/qwen3-coder:free", 0), ("gpt-5", None), ("freedom-7b", None)]
)
def test_a_client_that_writes_zero_for_no_price_is_believed_only_of_a_free_model(model, usd):
    assert billed(Usage(100, 10, usd=0), model) == Usage(100, 10, usd=usd)


def test_a_response_that_reports_no_cost_is_free_whatever_the_list_says():
    totals = report(jsonl({"model": "gpt-4.1", "usage": OPENAI | {"cost": 0}}))["totals"]
    assert (totals["usd"], totals["usd_is_estimate"]) == (0, False)


def openai_round(key, arguments, result, failed):
    call = {"id": key, "function": {"name": "read", "arguments": arguments}}
    asked = {"usage": OPENAI, "choices": [{"message": {"tool_calls": [call]}}]}
    return [asked, {"role": "tool", "tool_call_id": key, "content": result, "status": "error" if failed else None}]


def anthropic_round(key, arguments, result, failed):
    asked = {"usage": PLAIN, "content": [{"type": "tool_use", "id": key, "name": "read", "input": {"a": arguments}}]}
    answer = {"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}
    return [asked, {"role": "user", "content": [answer]}]


def pydantic_round(key, arguments, result, failed):
    call = {"part_kind": "tool-call", "tool_name": "read", "tool_call_id": key, "args": arguments}
    answer = {"part_kind": "retry-prompt" if failed else "tool-return", "tool_call_id": key, "content": result}
    return [{"usage": PLAIN, "parts": [call]}, {"parts": [answer]}]


def ai_sdk_round(key, arguments, result, failed):
    call = {"type": "tool-call", "toolCallId": key, "toolName": "read", "input": arguments}
    answer = call | ({"type": "tool-error", "error": result} if failed else {"type": "tool-result", "output": result})
    return [{"stepNumber": int(key), "usage": CAMEL, "content": [call, answer]}]


@pytest.mark.parametrize("tool_round", [openai_round, anthropic_round, pydantic_round, ai_sdk_round])
def test_a_call_with_the_same_arguments_and_result_is_a_repeat(tool_round):
    rounds = [("SECRET a", "SECRET x"), ("SECRET a", "SECRET x"), ("SECRET a", "SECRET y"), ("SECRET b", "SECRET x")]
    data = jsonl(*(line for key, each in enumerate(rounds) for line in tool_round(str(key), *each, True)))
    calls = [call for row in read(data).rows for call in row.calls]
    assert [(call.failed, call.is_repeat) for call in calls] == [(True, each) for each in (False, True, False, False)]
    assert "SECRET" not in repr(calls) + str(report(data))


def test_runs_that_start_alike_do_not_repeat_each_other():
    run = [*openai_round("1", "a", "x", False), {"usage": OPENAI, "choices": []}]
    assert [call.is_repeat for row in read(jsonl(*run * 4)).rows for call in row.calls] == [False] * 4
