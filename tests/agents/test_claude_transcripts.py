"""What Claude Code's transcripts count for, and what state they show."""

import pytest
from agent_logs import SECRET, START, as_files, checked, counts, endings, is_lower_bound, rows, summary, totals
from claude_lines import (
    MODEL,
    REFUSED,
    RESETS,
    answer,
    attachment,
    by_a_person,
    cost_state,
    in_session,
    of_subagent,
    prompt,
    queued,
    refusal,
    reply,
    system,
)

from looptop.core.model.fields import ASIDE, COMPACTED, OUTPUT_IS_FLOOR


def turns(trace):
    return [row.turn for row in rows(trace)]


def test_the_lines_of_a_call_are_one_row_with_its_largest_output_and_all_its_tools():
    trace = checked(
        prompt(0),
        reply(1, 1000, output=3, key="a", stop=None),
        reply(2, 1000, "Read", output=3, key="a", stop=None),
        answer(3, "Read", failed=True),
        reply(4, 1000, "Bash", output=278, key="a", stop=None),
        reply(4, 1000, "Bash", output=278, key="a", stop=None),
    )
    assert [(row.input, row.output, row.cache_read, row.tools, row.failed_tools) for row in rows(trace)] == [
        (1000, 278, 200, ("Read", "Bash"), ("Read",))
    ]
    assert not is_lower_bound(trace)


def test_a_relay_that_gives_every_reply_one_id():
    lines = [reply(1, 1000, "a", key="x"), answer(2, "a"), reply(3, 2000, "b", key="x"), reply(4, 2000, "c", key="x")]
    other = in_session("t", prompt(5), reply(6, 1000, key="x"))
    assert counts(checked(prompt(0), *lines, *other)) == [(1000, 10), (2000, 10), (1000, 10)]


def test_an_advisor_is_billed_at_its_own_model_and_is_no_part_of_the_context():
    passes = [
        {"type": "message", "input_tokens": 400, "output_tokens": 4},
        {"type": "advisor_message", "model": "claude-opus-4-5", "input_tokens": 7000, "output_tokens": 90},
        {"type": "message", "input_tokens": 600, "output_tokens": 6},
    ]
    trace = checked(prompt(0), reply(1, 1000, counts={"iterations": passes}))
    assert (totals(trace), trace.row(0).context) == ((8000, 100), 600)
    assert [(share.model, share.input) for share in trace.shares[0]] == [(MODEL, 1000), ("claude-opus-4-5", 7000)]


@pytest.mark.parametrize(
    ("extra", "field", "value"),
    [
        ({"speed": "fast"}, "tier", "fast"),
        ({"service_tier": "batch"}, "tier", "batch"),
        ({"service_tier": "standard", "speed": "standard", "iterations": []}, "tier", None),
        ({"server_tool_use": {"web_search_requests": 3}}, "searches", 3),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 60, "ephemeral_5m_input_tokens": 40}}, "cache_write_1h", 60),
    ],
)
def test_what_changes_the_price_is_read(extra, field, value):
    row = checked(prompt(0), reply(1, 1000, counts=extra)).row(0)
    assert (row.input, getattr(row, field)) == (1000, value)


@pytest.mark.parametrize("comes_first", [True, False])
def test_a_call_that_never_got_its_final_count_is_a_lower_bound_until_the_total_comes(comes_first):
    cut, whole = of_subagent("x", reply(2, 500, output=1, stop=None)), [reply(1, 1000, "Agent")]
    lines = [prompt(0), *(cut + whole if comes_first else whole + cut)]
    trace, settled = checked(*lines), checked(*lines, cost_state(1500, 95))
    assert sorted(row.flags for row in rows(trace)) == [0, ASIDE | OUTPUT_IS_FLOOR]
    assert (is_lower_bound(trace), is_lower_bound(settled), totals(settled)) == (True, False, (1500, 95))


def test_the_call_that_compacts_is_missing_until_the_total_comes():
    summarised = [system(3, "compact_boundary"), prompt(4, isCompactSummary=True)]
    lines = [prompt(0), reply(1, 9000, "Bash"), answer(2, "Bash"), *summarised, reply(5, 1000)]
    trace, settled = checked(*lines), checked(*lines, cost_state(19_500, 320, usd=2.5))
    assert (is_lower_bound(trace), bool(trace.row(1).flags & COMPACTED), turns(trace)) == (True, True, [0, 0])
    assert (is_lower_bound(settled), totals(settled), summary(settled).totals.usd) == (False, (19_500, 320), 2.5)


@pytest.mark.parametrize("second_total", [(3100, 25, 3.0), (2050, 12, 2.0)], ids=["runs on", "begins again"])
def test_each_process_of_a_continued_session_adds_what_it_spent(second_total):
    trace = checked(
        prompt(0), reply(1, 1000), cost_state(1050, 13), prompt(2), reply(3, 2000), cost_state(*second_total)
    )
    assert (turns(trace), totals(trace), summary(trace).totals.usd) == ([0, 1], (3100, 25), 3.0)


def test_a_process_that_was_killed_outright_is_not_in_the_next_ones_total():
    trace = checked(prompt(0), reply(1, 1000, "Bash"), prompt(9), reply(10, 2000), cost_state(2000, 10))
    assert (totals(trace), endings(trace)) == ((3000, 20), ["CUT_OFF", "FINISHED"])


PARENT = [queued(0), prompt(0), reply(1, 1000, "Bash", requestId="r"), answer(2, "Bash"), reply(3, 2000)]


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_fork_counts_its_parents_calls_once(is_marked):
    fork = in_session("f", *([queued(8)] if is_marked else []), *PARENT[1:], prompt(9), reply(10, 4000))
    trace = as_files("claude", [*PARENT, cost_state(3000, 20)], [*fork, cost_state(7100, 35, 3.0, "f")])
    assert (turns(trace), totals(trace), summary(trace).totals.usd) == ([0, 0, 1], (7100, 35), 3.0)


def test_a_fork_without_its_parent_counts_only_its_own_calls():
    fork = in_session("f", queued(8), *PARENT[1:], prompt(9), reply(10, 4000))
    trace = checked(*fork, cost_state(7000, 30, 3.0, "f"))
    assert (totals(trace), endings(trace)) == ((4000, 10), ["FINISHED"])


@pytest.mark.parametrize(
    "no_prompt",
    [
        [prompt(2, isMeta=True)],
        [prompt(2, turnOrigin="task_notification")],
        [prompt(2, f"<task-notification>{SECRET}")],
        [prompt(2, "<command-name>/cost"), prompt(2.5, f"<local-command-stdout>{SECRET}")],
        of_subagent("x", prompt(2)),
    ],
)
def test_only_a_prompt_begins_a_turn(no_prompt):
    assert turns(checked(prompt(0), reply(1, 1000), *no_prompt, reply(3, 2000), prompt(4), reply(5, 500))) == [0, 0, 1]


def test_a_command_that_calls_the_model_is_a_prompt():
    assert turns(checked(prompt(0), reply(1, 1000), prompt(2, "<command-name>/review"), reply(3, 2000))) == [0, 1]


def test_a_prompt_that_a_hook_feeds_back_begins_a_turn_and_makes_the_session_unattended():
    first = by_a_person(prompt(0), reply(1, 1000))
    fed = checked(*first, *by_a_person(prompt(2, f"Stop hook feedback:\n{SECRET}", isMeta=True), reply(3, 2000)))
    assert (turns(fed), endings(fed), fed.sessions.has_unattended) == ([0, 1], ["FINISHED"] * 2, True)
    assert not checked(*first).sessions.has_unattended


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ([attachment(3, "max_turns_reached", maxTurns=2)], "error_max_turns: Reached maximum number of turns (2)"),
        (
            [attachment(3, "budget_usd", total=1), cost_state(1000, 10)],
            "error_max_budget_usd: Reached maximum budget ($1)",
        ),
        ([refusal(3)], "API Error: 529"),
    ],
)
def test_a_turn_that_the_client_stopped_has_an_error_row_with_no_counts(ending, reason):
    trace = checked(prompt(0), reply(1, 1000, "Bash"), answer(2, "Bash"), *ending)
    assert [(row.status, row.input, row.reason) for row in rows(trace)] == [("ok", 1000, None), ("error", None, reason)]
    assert summary(trace).state == "failed"


def test_a_message_that_the_client_wrote_itself_is_no_row_unless_it_is_an_error():
    assert checked(prompt(0), reply(1, 1000), refusal(2, SECRET, isApiErrorMessage=False)).rows == 1


def test_a_reply_that_broke_off_keeps_its_counts_and_not_its_text():
    trace = checked(prompt(0), reply(1, 1000, stop=None, error="server_error"))
    assert [(row.status, row.input, row.reason) for row in rows(trace)] == [("error", 1000, "server_error")]


@pytest.mark.parametrize(
    ("refused", "quota"),
    [
        (refusal(1, "You've hit your 5-hour limit", quotaLimits=REFUSED), [(1.0, 300, RESETS)]),
        (refusal(1, "Limit", apiErrorParams={"rate_limit_info": REFUSED}), [(1.0, 300, RESETS)]),
        (refusal(1, f"Claude AI usage limit reached|{RESETS}"), []),
    ],
)
def test_out_of_quota_until_the_reset(refused, quota):
    trace = checked(prompt(0), refused)
    assert (summary(trace).state, trace.sessions.turns[0].resets) == ("limited", RESETS)
    assert [reading[:3] for reading in trace.sessions.quota] == quota


RETRIES = [system(time, "api_error", error={"status": 429, "formatted": "429 Slow down"}) for time in (2, 3, 4)]
LAUNCHED = answer(2, "Agent", toolUseResult={"status": "async_launched", "agentId": "x", "prompt": SECRET})
NOTIFIED = [queued(4, words="<task-notification><task-id>x<"), prompt(5, turnOrigin="task_notification")]


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ([reply(1, 1000, "Bash")], "working"),
        ([reply(1, 1000)], "finished"),
        ([reply(1, 1000), prompt(2)], "working"),
        ([reply(1, 1000, stop=None), system(2, "turn_duration")], "finished"),
        ([reply(1, 1000, stop=None), cost_state(1000, 10)], "finished"),
        ([reply(1, 1000, "Bash"), cost_state(1000, 10)], "failed"),
        ([reply(1, 1000, "Bash"), prompt(2, "[Request interrupted by user]")], "failed"),
        (RETRIES, "retrying"),
        ([*RETRIES, reply(5, 1000, "Bash")], "working"),
        ([*RETRIES, refusal(5)], "failed"),
        ([refusal(1, "API Error: 429 You have reached your rate limit")], "failed"),
        ([refusal(1, "API Error: Request rejected (429) · The usage limit has been reached")], "limited"),
        ([refusal(1), prompt(2), reply(3, 1000)], "finished"),
        ([reply(1, 1000, "Agent"), *of_subagent("x", reply(2, 500))], "working"),
        ([reply(1, 1000, "Agent"), *of_subagent("x", refusal(2))], "working"),
        ([reply(1, 1000, "Agent"), LAUNCHED, reply(3, 2000)], "working"),
        ([reply(1, 1000, "Agent"), LAUNCHED, reply(3, 2000), *NOTIFIED, reply(6, 3000)], "finished"),
    ],
)
def test_the_state_of_a_headless_session(lines, state):
    assert summary(checked(prompt(0), *lines)).state == state


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ([reply(1, 1000, "AskUserQuestion")], "waiting"),
        ([reply(1, 1000, "ExitPlanMode"), reply(2, 1000, "Read", key="m1"), answer(3, "Read")], "waiting"),
        ([reply(1, 1000, "AskUserQuestion"), answer(2, "AskUserQuestion")], "working"),
        ([reply(1, 1000, "Bash"), prompt(2, "[Request interrupted by user for tool use]")], "finished"),
    ],
)
def test_the_state_of_a_persons_session(lines, state):
    assert summary(checked(*by_a_person(prompt(0), *lines))).state == state


@pytest.mark.parametrize(
    ("mode", "tool", "may_wait"), [("default", "Bash", True), ("default", "Agent", False), ("dontAsk", "Bash", False)]
)
def test_a_call_with_no_answer_may_be_waiting_for_approval(mode, tool, may_wait):
    trace = checked(*by_a_person(prompt(0, permissionMode=mode), reply(1, 1000, tool)))
    assert [(call.tool, call.since) for _, call in summary(trace).status.unanswered] == [(tool, START + 1)] * may_wait


def test_retries_are_counted_and_are_no_rows():
    turn = (trace := checked(prompt(0), *RETRIES)).sessions.turns[0]
    assert (trace.rows, turn.retries, turn.retry_reason, turn.retrying_since) == (0, 3, "429 Slow down", START + 2)


def test_a_tool_that_was_denied_is_named_and_one_that_failed_is_not():
    denied = answer(4, "Edit", failed=True, permissionDecision={"decision": "reject"})
    trace = checked(prompt(0), reply(1, 1000, "Bash"), answer(2, "Bash", failed=True), reply(3, 2000, "Edit"), denied)
    assert trace.sessions.turns[0].denied == ("Edit",)
