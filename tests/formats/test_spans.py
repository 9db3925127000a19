"""OpenTelemetry spans. Every span here is made up."""

import random
from itertools import permutations

import pytest
from helpers import jsonl, read, report
from msgspec.structs import replace

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.model.loop import run_starts_of_steps

EPOCH = 1_800_000_000


def span(key, parent, times, attributes, trace="t", scope="one", error=None):
    start, end = (None if each is None else str(int((EPOCH + each) * 1e9)) for each in times)
    written = {
        "traceId": trace,
        "spanId": key,
        "parentSpanId": parent,
        "startTimeUnixNano": start,
        "endTimeUnixNano": end,
        "attributes": [{"key": name, "value": {"stringValue": value}} for name, value in attributes.items()],
        "status": {} if error is None else {"code": 2, "message": error},
    }
    return {"scope": {"name": scope}, "spans": [written]}


def used(operation, tokens=None, **more):
    counts = {} if tokens is None else {"usage.input_tokens": tokens, "usage.output_tokens": 10}
    named = {key.replace("__", "."): value for key, value in more.items()}
    return {f"gen_ai.{key}": value for key, value in ({"operation.name": operation} | counts | named).items()}


def chat(key, parent, times, tokens, **more):
    where = {name: more.pop(name) for name in ("trace", "scope", "error") if name in more}
    return span(key, parent, times, used("chat", tokens, **more), **where)


def tool(key, parent, times, name, **where):
    return span(key, parent, times, used("execute_tool", tool__name=name), **where)


def batch(*spans):
    return jsonl({"resourceSpans": [{"scopeSpans": list(spans)}]})


def lines(spans):
    return b"".join(map(batch, spans))


def rows(data):
    """Each is marked if it starts a run."""
    steps = read(data).rows
    starts = run_starts_of_steps(steps)
    return [replace(step, starts_run=position in starts) for position, step in enumerate(steps)]


def test_parent_spans_add_only_what_their_descendants_do_not_explain():
    spans = [
        span("a", None, (0, 9), used("invoke_agent", 1000)),
        tool("b", "a", (2, 7), "ask"),
        span("c", "b", (3, 6), used("invoke_agent", 500)),
        chat("d", "c", (4, 5), 300),
        chat("e", "a", (0, 1), 400),
    ]
    for order in permutations(spans):
        assert report(lines(order + order))["totals"]["input"] == 1000


CONVENTIONS = {
    "OpenInference": (
        {"openinference.span.kind": "LLM"},
        {
            "llm.token_count.prompt": 100,
            "llm.token_count.completion": 5,
            "llm.token_count.prompt_details.cache_read": 60,
        },
        {"openinference.span.kind": "TOOL", "tool.name": "read"},
    ),
    "AI SDK 6": (
        {"ai.operationId": "ai.streamText.doStream"},
        {"ai.usage.inputTokens": 100, "ai.usage.outputTokens": 5, "ai.usage.inputTokenDetails.cacheReadTokens": 60},
        {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "read"},
    ),
    "GenAI": (
        used("chat"),
        {"gen_ai.usage.prompt_tokens": 100, "gen_ai.usage.completion_tokens": 5, "gen_ai.usage.cache_read_tokens": 60},
        used("execute_tool", tool__name="read"),
    ),
}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_calls_failures_and_tools_in_each_convention(convention):
    call, counts, tool_call = CONVENTIONS[convention]
    first, second = rows(
        batch(
            span("c", "r", (4, 5), call, error="busyTraceback (most recent call last): SECRET"),
            span("b", "r", (2, 3), tool_call, error="SECRET"),
            span("a", "r", (0, 1), call | counts),
        )
    )
    assert (first.usage.input, first.usage.output, first.usage.cache_read, first.reason) == (100, 5, 60, None)
    assert first.tools == first.failed_tools == ("read",)
    assert (second.status, second.reason, second.usage.input) == ("error", "busy", None)


def test_a_tool_with_usage_never_shows_its_message():
    data = batch(span("a", None, (0, 1), used("execute_tool", 5, tool__name="ask"), error="SECRET"))
    assert [(row.usage.input, row.reason) for row in rows(data)] == [(5, "error")]


@pytest.mark.parametrize("first_end", [None, 0])
def test_a_span_written_at_its_start_and_its_end_is_one_row(first_end):
    data = lines([chat("a", "r", (0, first_end), None), chat("a", "r", (0, 2), 100)])
    assert [(row.usage.input, row.seconds) for row in rows(data)] == [(100, 2)]


def test_twins_from_two_instrumentors_are_one_call_in_any_order():
    spans = [
        chat("a", None, (1, 2), 100, trace="x", scope="client", usage__cached_tokens=60),
        chat("b", "r", (0, 3), 100),
        chat("c", None, (5, 6), None, trace="y", scope="client", error=""),
        chat("d", "r", (4, 7), None, error="busy"),
    ]
    for order in permutations(spans):
        found = sorted(
            (row.status, row.usage.input, row.usage.cache_read, row.reason, row.conversation)
            for row in rows(lines(order))
        )
        assert found == [("error", None, None, "busy", "t"), ("ok", 100, 60, None, "t")]


@pytest.mark.parametrize(
    "other",
    [
        chat("b", "r", (0, 3), 100, request__model="m"),
        chat("b", "r", (3, 4), 100, request__model="m", scope="two"),
        chat("b", "r", (0, 3), 100, request__model="other", scope="two"),
        chat("b", "r", (0, 3), 100, request__model="m", scope="two", response__id="2"),
    ],
    ids=["side by side", "later", "another model", "another response"],
)
def test_calls_that_only_have_equal_counts_are_two(other):
    assert len(rows(lines([chat("a", "r", (1, 2), 100, request__model="m", response__id="1"), other]))) == 2


@pytest.mark.parametrize("step", [1, -1])
def test_a_call_within_a_call_is_one_row(step):
    good = [chat("a", "b", (1, 2), 100), chat("b", "r", (0, 3), 100, conversation__id="c")]
    bad = [chat("c", "d", (5, 6), None, error="busy"), chat("d", "r", (4, 7), None, error="busy", conversation__id="c")]
    data = lines(good[::step] + bad[::step])
    found = [(row.status, row.usage.input, row.is_aside, row.conversation, row.starts_run) for row in rows(data)]
    assert found == [("ok", 100, False, "c", False), ("error", None, False, "c", False)]
    assert report(data)["totals"]["input"] == 100


def test_retries_within_a_call_stay_and_an_inner_span_with_no_counts_takes_the_outers():
    spans = [chat("a", "c", (1, 2), None, error="busy"), chat("b", "c", (3, 4), None), chat("c", "r", (0, 5), 100)]
    assert [(row.status, row.usage.input) for row in rows(lines(spans))] == [("error", None), ("ok", 100)]


@pytest.mark.parametrize("names_conversations", [True, False])
def test_a_subagent_stays_off_the_main_run_and_keeps_its_own_tools(names_conversations):
    main, helper = ({"conversation__id": each} if names_conversations else {} for each in ("main", "helper"))
    spans = [
        chat("a", "r", (0, 1), 100, **main),
        chat("b", "h", (4, 5), 7, **helper),
        tool("c", "h", (6, 7), "grep"),
        span("h", "d", (3, 8), used("invoke_agent", agent__name="scout")),
        tool("d", "r", (2, 9), "ask"),
        tool("e", "r", (10, 11), "read"),
        chat("f", "r", (12, 13), 300, **main),
    ]
    found = [(row.is_aside, row.agent, row.tools, row.starts_run) for row in rows(lines(spans))]
    assert found == [(False, None, ("ask", "read"), False), (True, "scout", ("grep",), False), (False, None, (), False)]
    assert report(lines(spans))["growth"]["multiple"] == 3


def test_an_agent_that_another_runs_with_no_tool_span_is_a_subagent():
    spans = [
        chat("a", "r", (0, 1), 100),
        chat("b", "h", (3, 4), 7, conversation__id="helper"),
        span("h", "r", (2, 5), used("invoke_agent")),
        span("r", None, (0, 6), used("invoke_agent")),
    ]
    assert [(row.is_aside, row.starts_run) for row in rows(lines(spans))] == [(False, False), (True, False)]


def test_agents_in_turn_under_one_root_and_calls_under_a_root_tool_are_main_runs():
    spans = [
        chat("a", "p", (1, 2), 100, conversation__id="1"),
        span("p", "r", (1, 2), used("invoke_agent")),
        chat("b", "q", (3, 4), 100, conversation__id="2"),
        span("q", "r", (3, 4), used("invoke_agent")),
        tool("r", None, (0, 5), "serve"),
    ]
    assert [(row.is_aside, row.starts_run) for row in rows(lines(spans))] == [(False, False), (False, True)]


def test_interleaved_traces_are_conversations_that_each_start_one_run():
    spans = [chat(f"s{n}", "r", (n, n + 1), 100 + n, trace="AB"[n % 2]) for n in range(4)]
    found = [(row.conversation, row.starts_run) for row in rows(lines(spans))]
    assert found == [("A", False), ("B", True), ("A", False), ("B", False)]


def test_a_tool_that_ends_before_its_streamed_call_is_credited_to_it():
    run = span("x", "b", (4, 5), {"gen_ai.tool.call.id": "1"}, error="exit 1")
    spans = [chat("a", "r", (0, 1), 100), run, tool("b", "r", (3, 5), "read"), chat("c", "r", (2, 6), 200)]
    reader = Reader(Recorder(), FORMATS)
    for each in spans:
        reader.feed(batch(each))
    assert [(row.tools, row.failed_tools) for row in reader.recorder.rows] == [((), ()), (("read",), ("read",))]


def test_a_span_gives_its_cost_tier_and_the_provider_behind_openais_client():
    more = {"operation.cost": 0.5, "openai.response.service_tier": "flex", "server.address": "api.groq.com"}
    (row,) = rows(batch(span("a", None, (0, 1), used("chat", 5, system="openai") | more)))
    assert (row.usage.usd, row.tier, row.provider) == (0.5, "flex", "groq")


def test_a_call_with_only_a_total_counts_it():
    assert report(batch(span("a", None, (0, 1), used("chat", usage__total_tokens=70))))["totals"]["tokens"] == 70


def test_an_exception_gives_the_reason_of_a_call_and_never_of_a_tool():
    raised = {"key": "exception.message", "value": {"stringValue": "busy"}}
    spans = [chat("a", None, (0, 1), None, error=""), span("b", None, (2, 3), used("execute_tool", 5), error="")]
    for each in spans:
        each["spans"][0]["events"] = [{"name": "exception", "attributes": [raised]}]
    assert [row.reason for row in rows(lines(spans))] == ["busy", "error"]


def test_a_damaged_count_is_listed_as_unread():
    assert len(read(batch(chat("a", None, (0, 1), "lots"))).unread) == 1


def test_many_tools_under_one_call_are_all_kept():
    reader, tools = Reader(Recorder(), FORMATS), 4000
    reader.feed(batch(chat("a", "r", (0, 1), 100)))
    for first in range(0, tools, 10):
        reader.feed(batch(*(tool(f"t{n}", "r", (2, 3), "read") for n in range(first, first + 10))))
    reader.settle()
    assert len(reader.recorder.rows[0].tools) == tools


def test_any_tangle_of_spans_is_read_and_gives_no_negative_count():
    rng = random.Random(2)
    for _ in range(300):
        spans = [
            span(
                str(rng.randrange(6)),
                rng.choice([None, *"012345"]),
                (rng.choice([None, 0, 1, 2]), rng.choice([None, 2, 3])),
                used(
                    rng.choice(["chat", "chat", "execute_tool", "invoke_agent"]),
                    rng.choice([None, 5, 9]),
                    tool__name="x",
                ),
                scope=rng.choice("ab"),
                error=rng.choice([None, None, "busy"]),
            )
            for _ in range(12)
        ]
        assert 0 <= (report(lines(spans))["totals"]["input"] or 0) <= 6 * 9


@pytest.mark.parametrize(
    ("kind", "arguments", "result"),
    [
        (used("execute_tool", tool__name="read"), "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
        (CONVENTIONS["OpenInference"][2], "input.value", "output.value"),
        (CONVENTIONS["AI SDK 6"][2], "ai.toolCall.args", "ai.toolCall.result"),
    ],
)
def test_a_tool_with_the_same_arguments_and_result_is_a_repeat_within_its_trace(kind, arguments, result):
    spans = []
    for n, (trace, answer) in enumerate(["Ax", "Ax", "Ax", "Ay", "Bx"]):
        said = kind | {arguments: "SECRET", result: f"SECRET {answer}"}
        spans.append(chat(f"c{n}", "r", (2 * n, 2 * n + 0.5), 100 + n, trace=trace))
        spans.append(span(f"t{n}", "r", (2 * n + 1, 2 * n + 1.5), said, trace=trace, error="SECRET"))
    calls = [call for row in rows(lines(spans)) for call in row.calls]
    assert [call.is_repeat for call in calls] == [False, True, True, False, False]
    assert "SECRET" not in repr(calls) + str(report(lines(spans)))


def test_langchains_result_is_the_content_of_its_message():
    spans = []
    for n, content in enumerate("xxxy"):
        message = {"type": "tool", "data": {"type": "tool", "content": content, "id": n, "tool_call_id": f"call_{n}"}}
        said = CONVENTIONS["OpenInference"][2] | {"input.value": "a", "output.value": jsonl(message).decode()}
        spans += [chat(f"c{n}", "r", (2 * n, 2 * n + 0.5), 100 + n), span(f"t{n}", "r", (2 * n + 1, 2 * n + 1.5), said)]
    assert [call.is_repeat for row in rows(lines(spans)) for call in row.calls] == [False, False, True, False]
