from pathlib import Path

import pytest
from agent_logs import SECRET, START, at, checked, counts, endings, ms, rows, save, stored, totals

from looptop.core.agents.failures import ending_of, reset_time
from looptop.core.agents.pi.agent import Pi
from looptop.core.model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR


def header(key="s", time=0, **more):
    return {"type": "session", "version": 3, "id": key, "timestamp": at(time), "cwd": "/w"} | more


def entry(kind, time, /, **more):
    return {"type": kind, "id": f"e{time}", "parentId": None, "timestamp": at(time)} | more


def message(role, time, **more):
    return entry("message", time, message={"role": role, "timestamp": ms(time), "content": SECRET} | more)


def usage(tokens, usd=0.5):
    parts = {"input": tokens - 300, "cacheRead": 200, "cacheWrite": 100, "output": 10, "reasoning": 4}
    return parts | {"cost": {"total": usd}}


def answer(time, tokens, tool=None, usd=0.5):
    content = [{"type": "toolCall", "id": tool, "name": tool, "arguments": SECRET}] if tool else [{"text": SECRET}]
    why = "toolUse" if tool else "stop"
    return message("assistant", time, content=content, model="m", usage=usage(tokens, usd), stopReason=why)


def failure(time, words="429"):
    zeros = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}
    return message("assistant", time, usage=zeros, stopReason="error", errorMessage=words)


def test_input_gets_its_cache_and_no_price_is_not_zero_dollars():
    failed = message("toolResult", 2, toolCallId="bash", toolName="bash", isError=True)
    trace = checked(header(), message("user", 0), answer(1, 1000, "bash"), failed, answer(3, 2000, usd=0))
    assert [(row.input, row.output, row.usd, row.failed_tools) for row in rows(trace)] == [
        (1000, 10, 0.5, ("bash",)),
        (2000, 10, None, None),
    ]
    assert (trace.kind.name, endings(trace), trace.sessions.get("s").headless) == ("pi", ["FINISHED"], None)


def test_output_counts_only_the_end_of_a_message():
    said = answer(1, 1000)["message"]
    events = [
        {"type": kind, "message": said} for kind in ("message_start", "message_update", "message_end", "turn_end")
    ]
    events[1]["usage"] = said["usage"]
    said["usage"]["totalTokens"] = 1010
    summary = {"type": "compaction_end", "result": {"summary": SECRET, "usage": usage(700)}}
    trace = checked(header(), {"type": "agent_start"}, *events, summary)
    assert (counts(trace), len(trace.unread), trace.sessions.get("s").headless) == ([(1000, 10), (700, 10)], 0, True)


def test_copies_and_events_with_counts_do_not_pass_for_usage_objects():
    said = answer(1, 1000)["message"]
    update = {"type": "message_update", "usage": said["usage"]}
    stream = checked(header(), {"type": "agent_start"}, update, {"type": "message_end", "message": said})
    fork = checked(header(time=5, parentSession="p"), entry("compaction", 2, usage=usage(600)), answer(6, 1000))
    assert [(each.kind.name, counts(each)) for each in (stream, fork)] == [("pi", [(1000, 10)])] * 2


def test_calls_beside_the_conversation_count_and_a_summary_without_usage_is_missing():
    trace = checked(
        header(),
        answer(1, 1000, "subagent"),
        message("toolResult", 2, toolCallId="subagent", toolName="subagent", usage=usage(400)),
        entry("usage", 3, kind="cache_warm", usage=usage(500)),
        entry("compaction", 4, summary=SECRET, usage=usage(600)),
        answer(5, 700),
        entry("compaction", 6, summary=SECRET),
        answer(7, 800),
    )
    assert [row.flags for row in rows(trace)] == [0, ASIDE, ASIDE, ASIDE, COMPACTED | INPUT_IS_FLOOR, COMPACTED]
    assert totals(trace) == (4000, 60)


def test_retries_are_no_rows_and_the_last_failure_is_one():
    retries = [line for time in (1, 3, 5) for line in (failure(time), entry("context_edit", time + 0.1))]
    start = [header(), message("user", 0), *retries]
    trace = checked(*start)
    turn = trace.sessions.turns[0]
    assert (trace.rows, turn.ending, turn.retries, turn.retrying_since) == (0, None, 3, START + 1)
    assert counts(checked(*start, answer(9, 1000))) == [(1000, 10)]
    trace = checked(*start, failure(9), message("user", 20), answer(21, 1000))
    assert ([row.status for row in rows(trace)], endings(trace)) == (["error", "ok"], ["STOPPED", "FINISHED"])


def test_a_retry_leaves_no_row_though_another_session_wrote_meanwhile(tmp_path):
    save(tmp_path / "a.jsonl", header("a"), message("user", 0), failure(2), answer(4, 1000))
    save(tmp_path / "b.jsonl", header("b", 1), message("user", 1), answer(3, 2000))
    trace = stored(Pi({"PI_CODING_AGENT_SESSION_DIR": str(tmp_path)}))
    assert [(row.conversation, row.status, row.input) for row in rows(trace)] == [("a", "ok", 1000), ("b", "ok", 2000)]


def test_a_message_that_steers_is_no_new_turn_but_one_after_a_kill_is():
    start = [header(), message("user", 0), answer(1, 1000, "bash"), message("toolResult", 5, toolCallId="bash")]
    assert endings(checked(*start, message("user", 5, timestamp=ms(3)))) == [None]
    assert endings(checked(*start, message("user", 60))) == ["CUT_OFF", None]


def test_a_fork_counts_once_and_saved_output_is_no_session(tmp_path):
    agent, folder = Pi({"HOME": str(tmp_path)}), tmp_path / ".pi/agent/sessions/--w--"
    first = [message("user", 0), answer(1, 1000)]
    save(folder / "s.jsonl", header(), *first)
    save(folder / "f.jsonl", header("f", 5, parentSession="s.jsonl"), *first, message("user", 6), answer(7, 2000))
    trace = stored(agent, Path("/w"))
    assert (counts(trace), endings(trace)) == ([(1000, 10), (2000, 10)], ["FINISHED"] * 2)
    assert not agent.sessions(Path("/other"))
    assert agent.about(str(save(tmp_path / "out.jsonl", header(), {"type": "agent_start"}))) is None


def test_a_plans_limit_says_when_it_ends():
    words = "You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min."
    turn = checked(header(), failure(1, words)).sessions.turns[0]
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
