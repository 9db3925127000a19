"""What `claude -p` prints with `--output-format json` and `stream-json`."""

import json

import pytest
from agent_logs import (
    SECRET,
    checked,
    counts,
    endings,
    is_lower_bound,
    read_loop,
    totals,
)
from claude_lines import (
    REFUSED,
    RESETS,
    answer,
    readings,
    refusal,
    reply,
    result,
    streamed,
    system,
)

from looptop.core.findings.states import agent_state
from looptop.core.model.records import spent_on

INIT = streamed(system(0, "init"))


def call(time, tokens, tool=None, parent=None, **more):
    """In a stream, a call's output is a placeholder, and it has no stop reason."""
    return streamed(reply(time, tokens, tool, output=1, stop=None, **more), parent)


def event(**fields):
    return {"type": "stream_event", "session_id": "s", "event": fields}


def dollars(loop):
    return [row.usage.usd for row in loop.rows]


def test_a_result_counts_what_it_added_to_its_session():
    loop = checked(result((1000, 10)), result((500, 5), session="t"), result((2000, 20), (3400, 34), usd=3.0))
    assert (loop.unit, counts(loop), dollars(loop)) == ("cycle", [(1000, 10), (500, 5), (2400, 24)], [1, 1, 2])


def test_a_total_that_began_again_counts_whole():
    assert counts(checked(result((1000, 10)), result((1000, 10)), result((1500, 8)))) == [(1000, 10)] * 2 + [(1500, 8)]


def test_a_result_that_is_written_twice_counts_once():
    assert counts(checked(result((1000, 10), uuid="u"), result((1000, 10), uuid="u"))) == [(1000, 10)]


@pytest.mark.parametrize("mark", [{}, {"result_index": 1}, {"origin": {"kind": "task-notification"}}])
def test_the_second_result_after_a_background_subagent_adds_nothing(mark):
    loop = checked(result((1000, 10), (5000, 50)), result((1500, 15), (5000, 50), **mark))
    assert (counts(loop), dollars(loop), endings(loop)) == ([(5000, 50)], [1], ["FINISHED"])


def test_a_forks_first_result_leaves_out_its_parents_total():
    loop = checked(result((1000, 10)), result((700, 7), (1700, 17), usd=1.5, session="f"))
    assert (counts(loop), dollars(loop)) == ([(1000, 10), (700, 7)], [1, 0.5])


def test_a_result_with_no_running_total_keeps_the_baseline():
    loop = checked(result((1000, 10)), result((300, 3), modelUsage={}), result((2000, 20), (3000, 30)))
    assert counts(loop) == [(1000, 10), (300, 3), (2000, 20)]


@pytest.mark.parametrize(
    ("fields", "reason", "state"),
    [
        ({"subtype": "error_max_turns"}, "error_max_turns", "failed"),
        ({"subtype": "error_max_budget_usd", "errors": ["Spent"]}, "error_max_budget_usd: Spent", "failed"),
        ({"is_error": True, "result": "API Error: 529"}, "API Error: 529", "failed"),
        ({"is_error": True, "result": "You've hit your weekly limit"}, "You've hit your weekly limit", "limited"),
        ({}, None, "finished"),
    ],
)
def test_how_a_result_ended(fields, reason, state):
    for loop in (checked(result((1000, 10), **fields)), checked(INIT, call(1, 1000), result((1000, 10), **fields))):
        assert (loop.rows[-1].reason, agent_state(loop), totals(loop)) == (reason, state, (1000, 10))


@pytest.mark.parametrize(("is_error", "may_be_newer"), [(False, [True]), (True, [])])
def test_a_success_with_no_counts_may_be_a_newer_versions(is_error, may_be_newer):
    loop = checked(result((1000, 10), usage=None, modelUsage=None, is_error=is_error, result="Done"))
    assert ["newer" in doubt for doubt in loop.doubts] == may_be_newer


def test_a_result_names_the_tools_that_were_denied():
    denials = [{"tool_name": "Bash", "tool_input": {"command": SECRET}}] * 2
    assert checked(result((1000, 10), permission_denials=denials)).turns[0].denied == ("Bash",)


def test_the_array_of_a_verbose_run_is_a_cycle():
    run = [INIT, call(1, 1000, "Bash"), streamed(answer(2, "Bash")), call(3, 2000), result((3000, 70))]
    loop = read_loop(f"{json.dumps(run)}\n")
    assert (loop.unit, counts(loop), len(loop.unread)) == ("cycle", [(3000, 70)], 0)


def test_a_streams_result_replaces_the_total_of_its_steps():
    start = call(1, 1000, "Agent", given={"subagent_type": "Explore"})
    lines = [INIT, start, call(2, 500, parent="Agent"), streamed(answer(3, "Agent")), call(4, 2000)]
    before, after = checked(*lines), checked(*lines, result((3000, 70), (4100, 99)))
    assert (is_lower_bound(before), totals(before), spent_on(before.rows).usd_is_estimate) == (True, (3500, 3), True)
    assert (is_lower_bound(after), totals(after), spent_on(after.rows).rounded_usd) == (False, (4100, 99), 1)
    assert [row.agent for row in after.rows] == [None, "Explore", None]


def test_a_turn_that_a_background_task_sets_off_is_part_of_the_same_cycle():
    first = [INIT, call(1, 1000, "Agent"), streamed(answer(2, "Agent")), call(3, 2000), call(4, 500, parent="Agent")]
    second = [streamed(system(5, "task_notification", summary=SECRET)), INIT, call(6, 3000)]
    loop = checked(*first, *second, result((3000, 70), (6500, 99)), result((3000, 20), (6500, 99), result_index=1))
    assert (totals(loop), endings(loop), spent_on(loop.rows).rounded_usd) == ((6500, 99), ["FINISHED"], 1)


def test_a_stream_that_was_killed_stays_a_lower_bound():
    second = [each | {"session_id": "t"} for each in (INIT, call(5, 2000), result((2000, 70)))]
    loop = checked(INIT, call(1, 1000, "Bash"), *second)
    assert (totals(loop), is_lower_bound(loop)) == ((3000, 71), True)


def test_partial_messages_give_a_call_its_true_output():
    start = event(type="message_start", message=call(1, 1000)["message"])
    loop = checked(INIT, start, call(1, 1000), event(type="message_delta", usage={"output_tokens": 77}))
    assert (counts(loop), is_lower_bound(loop)) == ([(1000, 77)], False)


def test_an_error_that_the_result_repeats_counts_once():
    failed = result((0, 0), modelUsage={}, is_error=True, result="API Error: 529")
    assert [row.reason for row in checked(INIT, streamed(refusal(1)), failed).rows] == ["API Error: 529"]


def quota(**info):
    return {"type": "rate_limit_event", "session_id": "s", "rate_limit_info": info}


def test_each_window_of_the_plan_is_read_and_of_two_for_a_week_the_fuller():
    used = {"five_hour": 0.93, "seven_day": 0.2, "seven_day_opus": 0.6}
    windows = {kind: {"utilization": part, "resetsAt": RESETS} for kind, part in used.items()}
    loop = checked(INIT, call(1, 1000), quota(status="allowed_warning", unifiedWindows=windows))
    assert readings(loop) == [(0.93, 300, RESETS), (0.6, 10_080, RESETS)]
    assert not checked(INIT, call(1, 1000), quota(status="allowed", rateLimitType="five_hour")).quota


ASKS = {"type": "control_request", "request": {"subtype": "can_use_tool", "tool_name": "Bash", "input": SECRET}}
RETRY = streamed(system(2, "api_retry", attempt=1, error_status=429, error="rate_limit"))
LIMITED = [quota(**REFUSED), streamed(refusal(2, "You've hit your 5-hour limit"))]


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ([], "working"),
        ([ASKS], "waiting"),
        ([ASKS, streamed(answer(2, "Bash"))], "working"),
        ([ASKS, {"type": "control_cancel_request"}], "working"),
        ([RETRY, RETRY], "retrying"),
        ([RETRY, call(3, 2000)], "working"),
        ([*LIMITED, result((1000, 10), is_error=True, result="You've hit your 5-hour limit")], "limited"),
    ],
)
def test_the_state_of_a_stream(lines, state):
    assert agent_state(checked(INIT, call(1, 1000, "Bash"), *lines)) == state


def test_a_stream_or_an_array_that_is_out_of_quota_says_until_when():
    run = [INIT, call(1, 1000, "Bash"), *LIMITED, result((1000, 10), is_error=True, result="You've hit your limit")]
    assert [loop.turns[0].resets for loop in (checked(*run), read_loop(json.dumps(run)))] == [RESETS] * 2


def test_the_dollars_and_the_window_that_the_client_only_guessed_are_left_out():
    guessed = {"inputTokens": 1000, "outputTokens": 10, "costUSD": 1.0, "contextWindow": 9000, "costBasis": "unknown"}
    loop = checked(result((1000, 10), modelUsage={"qwen3-coder:30b": guessed}))
    assert (counts(loop), dollars(loop), loop.windows) == ([(1000, 10)], [None], {})
