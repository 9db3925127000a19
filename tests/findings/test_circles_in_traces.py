"""The same nights in each format that has tool calls and their results, in a report and as they are written."""

import json
from itertools import count
from typing import NamedTuple

import pytest
from helpers import Watched, append, jsonl, report

TOKENS = 60_000  # a step, so that 17 repeats are worth an alert
EPOCH = 1_800_000_000


class Call(NamedTuple):
    arguments: str
    result: str
    failed: bool = False


# Each writer gives a night's lines. A night is a list of cycles, and a cycle a list of calls.


def as_messages(night):
    ids = map(str, count())
    for cycle in night:
        for call, key in zip(cycle, ids, strict=False):
            yield _message(key, {"type": "tool_use", "id": key, "name": "sh", "input": {"run": call.arguments}})
            answer = {"type": "tool_result", "tool_use_id": key, "content": call.result, "is_error": call.failed}
            yield {"role": "user", "content": [answer]}
        yield _message(next(ids), {"type": "text", "text": "SECRET"})


def _message(key, block):
    usage = {"input_tokens": TOKENS, "output_tokens": 10}
    return {"id": key, "type": "message", "role": "assistant", "content": [block], "usage": usage}


class SpanWriter:
    def __init__(self):
        self._clock = count(EPOCH)

    def span(self, trace, parent, operation, key=None, failed=False, **attributes):
        start, end = next(self._clock), next(self._clock)
        named = {f"gen_ai.{name.replace('__', '.')}": value for name, value in attributes.items()}
        named["gen_ai.operation.name"] = operation
        span = {
            "traceId": trace,
            "spanId": key or str(start),
            "parentSpanId": parent,
            "startTimeUnixNano": f"{start}000000000",
            "endTimeUnixNano": f"{end}000000000",
            "attributes": [{"key": name, "value": {"stringValue": str(value)}} for name, value in named.items()],
            "status": {"code": 2} if failed else {},
        }
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    def chat(self, trace, parent):
        return self.span(trace, parent, "chat", usage__input_tokens=TOKENS, usage__output_tokens=10)

    def step(self, trace, parent, call):
        yield self.chat(trace, parent)
        told = {"tool__name": "sh", "tool__call__arguments": call.arguments, "tool__call__result": call.result}
        yield self.span(trace, parent, "execute_tool", failed=call.failed, **told)


def as_spans(night, is_one_trace=False, has_step_spans=False, operation="invoke_agent"):
    writer = SpanWriter()
    for number, cycle in enumerate(night):
        trace, agent = "all" if is_one_trace else f"trace {number}", f"agent {number}"
        for place, call in enumerate(cycle):
            parent = f"{agent} step {place}" if has_step_spans else agent
            yield from writer.step(trace, parent, call)
            if has_step_spans:
                yield writer.span(trace, agent, "agent_step", key=parent)
        yield writer.chat(trace, agent)
        yield writer.span(trace, "night" if is_one_trace else None, operation, key=agent)


def as_spans_of_one_trace(night):
    return as_spans(night, is_one_trace=True)


def as_spans_within_steps(night):
    return as_spans(night, is_one_trace=True, has_step_spans=True)


def as_spans_of_a_graph(night):
    """As LangGraph writes them: no span says that it is an agent's."""
    return as_spans(night, is_one_trace=True, has_step_spans=True, operation="chain")


def as_trajectories(night):
    metrics = {"prompt_tokens": TOKENS, "completion_tokens": 10}
    for cycle in night:
        steps = [{"source": "user", "message": "SECRET"}]
        for call in cycle:
            asked = {"tool_call_id": "c", "function_name": "sh", "arguments": {"run": call.arguments}}
            result = {"source_call_id": "c", "content": call.result, "extra": {"is_error": call.failed}}
            step = {"source": "agent", "metrics": metrics, "tool_calls": [asked], "observation": {"results": [result]}}
            steps.append(step)
        yield {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "demo"}, "steps": steps}


LIVE_WRITERS = [as_messages, as_spans, as_spans_of_one_trace, as_spans_within_steps, as_spans_of_a_graph]
each_format = pytest.mark.parametrize("write", [*LIVE_WRITERS, as_trajectories])


def new_work(times, name="a"):
    return [Call(f"SECRET read {name}{n}", f"SECRET text {n}") for n in range(times)]


def edit_and_test(name, rounds, passes):
    calls = []
    for edit in new_work(rounds, name):
        calls += [edit, Call("pytest", "test_total failed in 0.31s", failed=True)]
    return calls + [Call("pytest", "passed")] * passes


POLL = Call("SECRET gh run view", "SECRET in progress")
START = [Call("cat AGENTS.md", "no such file", failed=True), *new_work(18, "spec")]

STUCK = {
    "one poll": [new_work(5), [POLL] * 40],
    "only its times differ": [[Call("make", f"02:{n:02}:07 at 0x7F{n:06X} took {n}.5s") for n in range(40)]],
    "two calls in turn": [[Call(f"grep {n % 2}", "no match") for n in range(40)]],
    "it reads it all again after each compaction": [new_work(12) * 6],
    "one test fails all night": [edit_and_test(str(n), 4, passes=False) for n in range(6)],
}
HEALTHY = {
    "paging by offset": [[Call(f"read at {n}", "blank lines") for n in range(60)]],
    "paging with one command": [[Call("next", f"page {n}") for n in range(60)]],
    "a log that moves": [[Call("tail", f"02:{n:02}:07 epoch {n} loss 0.{990 - n}") for n in range(60)]],
    "a search whose line moves": [[Call("rg --column x", f"{n + 1}:12:x = 1") for n in range(60)]],
    "test-driven work": [edit_and_test(str(n), 5, passes=True) for n in range(8)],
    "cycles that start alike": [START + new_work(2, str(n)) for n in range(25)],
    "a short poll that ends": [[*[POLL] * 12, Call(POLL.arguments, "done"), *new_work(9)]] * 3,
}


def stuck_alerts(result):
    assert "SECRET" not in json.dumps(result)
    return [each for each in result["alerts"] if each["kind"] == "stuck"]


def watch(path, lines):
    """Whether `stuck` was active after each line, and how often it rang."""
    path.write_bytes(b"")
    watched, was_active = Watched(path), []
    for line in lines:
        append(path, jsonl(line))
        watched.clock.now += 1
        was_active.append(any(alert.kind == "stuck" for alert in watched.look().active_alerts))
    return was_active, watched.fired.count("stuck")


@each_format
@pytest.mark.parametrize("night", STUCK)
def test_a_stuck_night_is_one_alert_that_rings_once(write, night, tmp_path):
    lines = list(write(STUCK[night]))
    (alert,) = stuck_alerts(report(jsonl(*lines)))
    assert (alert["tools"], alert["tokens"]) == (["sh"], alert["repeats"] * (TOKENS + 10))
    assert watch(tmp_path / "trace.jsonl", lines)[1] == 1


@each_format
@pytest.mark.parametrize("night", HEALTHY)
def test_a_healthy_night_is_quiet(write, night):
    assert stuck_alerts(report(jsonl(*write(HEALTHY[night])))) == []


@pytest.mark.parametrize("write", LIVE_WRITERS)
def test_a_long_poll_is_active_with_no_break_until_other_work_follows(write, tmp_path):
    was_active, rings = watch(tmp_path / "trace.jsonl", write([[POLL] * 30 + new_work(12)]))
    changes = [now for before, now in zip([False, *was_active], was_active, strict=False) if now != before]
    assert (changes, rings) == ([True, False], 1)


@pytest.mark.parametrize("write", LIVE_WRITERS)
def test_it_ends_once_the_next_piece_of_work_is_under_way(write):
    (alert,) = stuck_alerts(report(jsonl(*write([[POLL] * 30, new_work(2)]))))
    assert not alert["active"]


def test_subagents_side_by_side_may_read_the_same_files():
    writer = SpanWriter()
    lines = [line for call in START for helper in "abcdefghijklmnopqrstuvw" for line in writer.step("t", helper, call)]
    assert stuck_alerts(report(jsonl(*lines))) == []
