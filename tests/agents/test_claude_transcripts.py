"""What Claude Code's transcripts count for, and what state they show."""

from operator import attrgetter

import pytest
from agent_logs import (
    SECRET,
    START,
    assert_private,
    calls,
    checked,
    counts,
    endings,
    inputs_by_cycle,
    is_lower_bound,
    loop_in,
    totals,
)
from claude_lines import (
    MODEL,
    REFUSED,
    RESETS,
    answer,
    attachment,
    by_a_person,
    cost_state,
    in_session,
    line,
    may_be_waiting,
    of_subagent,
    prompt,
    queued,
    readings,
    refusal,
    reply,
    system,
    unattended,
    usage,
)
from helpers import jsonl

from looptop.core.agents.registry import FORMATS
from looptop.core.findings.states import agent_state
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.model.records import spent_on


def turns(loop):
    """The cycle of each step."""
    return [position for position, cycle in enumerate(loop.cycles) for _ in cycle.steps]


def as_files(*files):
    """Several files' lines, read into one loop one file after the other."""
    recorder = Recorder()
    for index, lines in enumerate(files):
        reader = Reader(recorder, FORMATS, "claude", f"file {index}")
        reader.feed(jsonl(*lines))
        reader.finish()
    assert_private(recorder)
    return loop_in(recorder)


def test_the_lines_of_a_call_are_one_row_with_its_largest_output_and_all_its_tools():
    loop = checked(
        prompt(0),
        reply(1, 1000, output=3, key="a", stop=None),
        reply(2, 1000, "Read", output=3, key="a", stop=None),
        answer(3, "Read", failed=True),
        reply(4, 1000, "Bash", output=278, key="a", stop=None),
        reply(4, 1000, "Bash", output=278, key="a", stop=None),
    )
    assert [
        (row.usage.input, row.usage.output, row.usage.cache_read, row.tools, row.failed_tools) for row in loop.rows
    ] == [(1000, 278, 200, ("Read", "Bash"), ("Read",))]
    assert not is_lower_bound(loop)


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
    loop = checked(prompt(0), reply(1, 1000, counts={"iterations": passes}))
    assert (totals(loop), loop.rows[0].context) == ((8000, 100), 600)
    assert [(share.model, share.usage.input) for share in loop.rows[0].shares] == [
        (MODEL, 1000),
        ("claude-opus-4-5", 7000),
    ]


@pytest.mark.parametrize(
    ("extra", "field", "value"),
    [
        ({"speed": "fast"}, "tier", "fast"),
        ({"service_tier": "batch"}, "tier", "batch"),
        ({"service_tier": "standard", "speed": "standard", "iterations": []}, "tier", None),
        ({"server_tool_use": {"web_search_requests": 3}}, "searches", 3),
        (
            {"cache_creation": {"ephemeral_1h_input_tokens": 60, "ephemeral_5m_input_tokens": 40}},
            "usage.cache_write_1h",
            60,
        ),
    ],
)
def test_what_changes_the_price_is_read(extra, field, value):
    row = checked(prompt(0), reply(1, 1000, counts=extra)).rows[0]
    assert (row.usage.input, attrgetter(field)(row)) == (1000, value)


@pytest.mark.parametrize("comes_first", [True, False])
def test_a_call_that_never_got_its_final_count_is_a_lower_bound_until_the_total_comes(comes_first):
    cut, whole = of_subagent("x", reply(2, 500, output=1, stop=None)), [reply(1, 1000, "Agent")]
    lines = [prompt(0), *(cut + whole if comes_first else whole + cut)]
    loop, settled = checked(*lines), checked(*lines, cost_state(1500, 95))
    assert [(row.is_aside, row.usage.output_is_floor) for row in loop.rows] == [(False, False), (True, True)]
    assert (is_lower_bound(loop), is_lower_bound(settled), totals(settled)) == (True, False, (1500, 95))


def test_the_call_that_compacts_is_missing_until_the_total_comes():
    summarised = [system(3, "compact_boundary"), prompt(4, isCompactSummary=True)]
    lines = [prompt(0), reply(1, 9000, "Bash"), answer(2, "Bash"), *summarised, reply(5, 1000)]
    loop, settled = checked(*lines), checked(*lines, cost_state(19_500, 320, usd=2.5))
    assert (is_lower_bound(loop), loop.rows[1].is_compacted, turns(loop)) == (True, True, [0, 0])
    assert (is_lower_bound(settled), totals(settled), spent_on(settled.rows).rounded_usd) == (False, (19_500, 320), 2.5)


@pytest.mark.parametrize("second_total", [(3100, 25, 3.0), (2050, 12, 2.0)], ids=["runs on", "begins again"])
def test_each_process_of_a_continued_session_adds_what_it_spent(second_total):
    loop = checked(
        prompt(0), reply(1, 1000), cost_state(1050, 13), prompt(2), reply(3, 2000), cost_state(*second_total)
    )
    assert (turns(loop), totals(loop), spent_on(loop.rows).rounded_usd) == ([0, 1], (3100, 25), 3.0)


def test_a_process_that_was_killed_outright_is_not_in_the_next_ones_total():
    loop = checked(prompt(0), reply(1, 1000, "Bash"), prompt(9), reply(10, 2000), cost_state(2000, 10))
    assert (totals(loop), endings(loop)) == ((3000, 20), ["CUT_OFF", "FINISHED"])


PARENT = [queued(0), prompt(0), reply(1, 1000, "Bash", requestId="r"), answer(2, "Bash"), reply(3, 2000)]


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_fork_counts_its_parents_calls_once(is_marked):
    fork = in_session("f", *([queued(8)] if is_marked else []), *PARENT[1:], prompt(9), reply(10, 4000))
    loop = as_files([*PARENT, cost_state(3000, 20)], [*fork, cost_state(7100, 35, 3.0, "f")])
    assert (turns(loop), totals(loop), spent_on(loop.rows).rounded_usd) == ([0, 0, 1], (7100, 35), 3.0)


def test_a_fork_without_its_parent_counts_only_its_own_calls():
    fork = in_session("f", queued(8), *PARENT[1:], prompt(9), reply(10, 4000))
    loop = checked(*fork, cost_state(7000, 30, 3.0, "f"))
    assert (totals(loop), endings(loop)) == ((4000, 10), ["FINISHED"])


@pytest.mark.parametrize(
    "no_prompt",
    [
        [prompt(2, isMeta=True)],
        [prompt(2, turnOrigin="task_notification")],
        [prompt(2, f"<task-notification>{SECRET}")],
        [prompt(2, "<command-name>/cost"), prompt(2.5, f"<local-command-stdout>{SECRET}")],
        of_subagent("x", prompt(2)),
        [prompt(2, f'<teammate-message teammate_id="t">{{"type":"idle_notification"}} {SECRET}')],
    ],
)
def test_only_a_prompt_begins_a_turn(no_prompt):
    assert turns(checked(prompt(0), reply(1, 1000), *no_prompt, reply(3, 2000), prompt(4), reply(5, 500))) == [0, 0, 1]


def test_a_command_that_calls_the_model_is_a_prompt():
    assert turns(checked(prompt(0), reply(1, 1000), prompt(2, "<command-name>/review"), reply(3, 2000))) == [0, 1]


def fed_back(rounds, **more):
    lines = [prompt(0), reply(1, 1000)]
    for time in range(2, 2 + 2 * rounds, 2):
        lines += [prompt(time, f"Stop hook feedback:\n{SECRET}", isMeta=True, **more), reply(time + 1, 2000)]
    return lines


def test_a_hooks_feedback_starts_cycles_in_a_persons_session_only_from_three_rounds_on():
    check, loop = (checked(*by_a_person(*fed_back(rounds))) for rounds in (2, 3))
    assert (unattended(check), unattended(loop), endings(loop)) == ([False], [True] * 4, ["FINISHED"] * 4)
    assert unattended(checked(*fed_back(1))) == [True] * 2


def test_each_round_of_a_goal_is_an_unattended_cycle():
    earlier = [prompt(-9), reply(-8, 500)]
    goal = [prompt(-2, f"<command-name>/goal {SECRET}"), prompt(-1, "<local-command-stdout>", turnOrigin="human")]
    loop = checked(*by_a_person(*earlier, *goal, *fed_back(1, goalNotMet=True)[1:]))
    assert (inputs_by_cycle(loop), unattended(loop)) == ([[500], [1000], [2000]], [False, True, True])


@pytest.mark.parametrize(
    "command",
    [
        [prompt(8, f"<command-name>/goal</command-name>{SECRET}"), prompt(9, "<local-command-", turnOrigin="human")],
        [prompt(8, f"<command-message>loop</command-message>\n<command-name>/loop</command-name>{SECRET}")],
    ],
    ids=["goal", "loop"],
)
def test_the_command_that_starts_a_sessions_second_loop_is_unattended_too(command):
    first_loop, chat = fed_back(1, goalNotMet=True), [prompt(6), reply(7, 500)]
    second_loop = [*command, reply(10, 600), prompt(11, isMeta=True, turnOrigin="scheduled"), reply(12, 700)]
    assert unattended(checked(*by_a_person(*first_loop, *chat, *second_loop))) == [True, True, False, True, True]


def test_the_call_that_checks_a_goal_is_missing_until_the_total_comes():
    work = [attachment(0, "goal_status", sentinel=True, condition=SECRET), prompt(1), reply(2, 1000)]
    check = attachment(3, "goal_status", met=True, reason=SECRET)
    assert not is_lower_bound(checked(*work))
    assert is_lower_bound(checked(*work, check))
    ended = checked(*work, check, cost_state(1500, 20))
    assert (totals(ended), is_lower_bound(ended)) == ((1500, 20), False)


@pytest.mark.parametrize(
    "tick",
    [
        [system(4, "scheduled_task_fire"), prompt(5, isMeta=True), prompt(5.5, isMeta=True)],
        [prompt(5, isMeta=True, turnOrigin="scheduled")],
        [prompt(5, "<command-name>/loop", turnOrigin="scheduled"), prompt(5.5, isMeta=True, turnCompanion=True)],
    ],
    ids=["an older version's", "a tick", "a wake-up"],
)
def test_a_scheduled_prompt_is_unattended_and_so_is_the_one_that_set_it_up(tick):
    before, after = [prompt(0), reply(1, 500), prompt(2), reply(3, 1000)], [prompt(7), reply(8, 3000)]
    loop = checked(*by_a_person(*before, *tick, reply(6, 2000), *after))
    assert (len(loop.turns), unattended(loop)) == (4, [False, True, True, False])


@pytest.mark.parametrize(("origin", "is_unattended"), [("sdk", True), ("human", False)])
def test_a_headless_run_from_an_editors_terminal_is_unattended(origin, is_unattended):
    lines = [prompt(0, turnOrigin=origin), reply(1, 1000)]
    assert unattended(checked(*(each | {"entrypoint": "claude-vscode"} for each in lines))) == [is_unattended]


def test_prompts_are_told_apart_by_their_words_digits_aside():
    said = ["Do task 1", "Do task 22", "<command-name>/review", "Stop"]
    lines = [each for n, words in enumerate(said) for each in (prompt(2 * n, words), reply(2 * n + 1, 1000))]
    first, second, *others = (turn.prompt_hash for turn in checked(*lines).turns)
    assert first == second
    assert len({first, *others, None}) == 4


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
    loop = checked(prompt(0), reply(1, 1000, "Bash"), answer(2, "Bash"), *ending)
    assert [(row.status, row.usage.input, row.reason) for row in loop.rows] == [
        ("ok", 1000, None),
        ("error", None, reason),
    ]
    assert agent_state(loop) == "failed"


def test_a_message_that_the_client_wrote_itself_is_no_row_unless_it_is_an_error():
    assert checked(prompt(0), reply(1, 1000), refusal(2, SECRET, isApiErrorMessage=False)).steps[-1].usage.input == 1000


def test_a_reply_that_broke_off_keeps_its_counts_and_not_its_text():
    loop = checked(prompt(0), reply(1, 1000, stop=None, error="server_error"))
    assert [(row.status, row.usage.input, row.reason) for row in loop.rows] == [("error", 1000, "server_error")]


@pytest.mark.parametrize(
    ("refused", "quota"),
    [
        (refusal(1, "You've hit your 5-hour limit", quotaLimits=REFUSED), [(1.0, 300, RESETS)]),
        (refusal(1, "Limit", apiErrorParams={"rate_limit_info": REFUSED}), [(1.0, 300, RESETS)]),
        (refusal(1, f"Claude AI usage limit reached|{RESETS}"), []),
    ],
)
def test_out_of_quota_until_the_reset(refused, quota):
    loop = checked(prompt(0), refused)
    assert (agent_state(loop), loop.turns[0].resets) == ("limited", RESETS)
    assert readings(loop) == quota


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
    assert agent_state(checked(prompt(0), *lines)) == state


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
    assert agent_state(checked(*by_a_person(prompt(0), *lines))) == state


@pytest.mark.parametrize(
    ("mode", "tool", "may_wait"), [("default", "Bash", True), ("default", "Agent", False), ("dontAsk", "Bash", False)]
)
def test_a_call_with_no_answer_may_be_waiting_for_approval(mode, tool, may_wait):
    loop = checked(*by_a_person(prompt(0, permissionMode=mode), reply(1, 1000, tool)))
    assert may_be_waiting(loop) == ((tool, START + 1) if may_wait else None)


def test_retries_are_counted_and_are_no_rows():
    turn = (loop := checked(prompt(0), *RETRIES)).turns[0]
    assert (len(loop.steps), turn.retries, turn.retry_reason, turn.retrying_since) == (0, 3, "429 Slow down", START + 2)


def test_a_tool_that_was_denied_is_named_and_one_that_failed_is_not():
    denied = answer(4, "Edit", failed=True, permissionDecision={"decision": "reject"})
    loop = checked(prompt(0), reply(1, 1000, "Bash"), answer(2, "Bash", failed=True), reply(3, 2000, "Edit"), denied)
    assert loop.turns[0].denied == ("Edit",)


def test_a_question_stands_while_other_calls_begin_and_end():
    main = by_a_person(prompt(0), reply(1, 1000, "Agent"), LAUNCHED, reply(9, 2000, "AskUserQuestion"))
    subagent = of_subagent("x", reply(3, 500, "Read"), answer(4, "Read"))
    assert agent_state(as_files(main, subagent)) == "waiting"


WORKFLOW = [
    reply(1, 1000, "Workflow"),
    answer(2, "Workflow", toolUseResult={"status": "async_launched", "taskId": "x"}),
]
PENDING = {"pendingWorkflowCount": 1}


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ([], "working"),
        ([system(3.5, "turn_duration", **PENDING)], "working"),
        ([*NOTIFIED, reply(6, 3000)], "finished"),
        ([prompt(4), reply(5, 3000), system(6, "turn_duration", **PENDING)], "working"),
        ([reply(4, 3000), system(5, "turn_duration")], "finished"),
    ],
    ids=["launched", "pending", "reported", "an earlier prompt's", "stopped"],
)
def test_a_workflow_that_is_under_way_is_work(lines, state):
    assert agent_state(checked(*by_a_person(prompt(0), *WORKFLOW, reply(3, 2000), *lines))) == state


def test_a_cycle_knows_where_it_and_its_subagents_worked():
    in_tree = {"cwd": "/w/.claude/worktrees/a", "gitBranch": "worktree-a"}
    main = [prompt(0, gitBranch="main"), reply(1, 1000, "EnterWorktree"), reply(2, 2000, **in_tree)]
    later = [prompt(8, **in_tree), reply(9, 3000, **in_tree)]
    subagent = of_subagent("x", reply(3, 500, cwd="/w/.claude/worktrees/b", gitBranch="worktree-b"))
    assert [(turn.folders, turn.branch) for turn in as_files([*main, *later], subagent).turns] == [
        (("/w", in_tree["cwd"], "/w/.claude/worktrees/b"), "worktree-a"),
        ((in_tree["cwd"],), "worktree-a"),
    ]


@pytest.mark.parametrize(
    ("command", "tries"),
    [
        ('git -c user.name="Ralph Bot" commit -m x', True),
        ("git -C 'my dir' -c a=b commit", True),
        (r"git -C my\ dir commit", True),
        ("git --work-tree . --git-dir='a b' commit", True),
        ("git -P --no-optional-locks commit", True),
        ("git --no-pager log --grep commit", False),
        ("git -C commit status", False),
    ],
)
def test_a_commit_is_tried_whatever_options_come_before_it(command, tries):
    (call,) = calls(checked(prompt(0), reply(1, 1000, "Bash", given={"command": command})))
    assert call.tries_a_commit is tries


def test_a_call_tells_whether_it_tries_a_commit_and_what_it_edits():
    loop = checked(
        prompt(0),
        reply(1, 1000, "Bash", given={"command": f"git add . && git commit -m {SECRET}"}),
        reply(2, 2000, "Read", given={"file_path": "/w/a.py", "command": "git commit"}),
        reply(3, 3000, "Edit", given={"file_path": "/w/b.py"}),
        reply(4, 4000, "NotebookEdit", given={"notebook_path": "/w/c.ipynb"}),
    )
    assert [call.tries_a_commit for call in calls(loop)] == [True, False, False, False]
    assert [call.edits for call in calls(loop)] == [(), (), ("/w/b.py",), ("/w/c.ipynb",)]


def test_a_call_repeats_whatever_its_description_says_but_not_with_another_command_or_result():
    tries = [("ls", "One", "none"), ("ls", "Two", "none"), ("ls", "Two", "a.py"), ("pwd", "Two", "none")]
    lines = [prompt(0)]
    for time, (command, description, outcome) in enumerate(tries, 1):
        given = {"command": command, "description": description}
        lines += [reply(time, 1000, "Bash", given=given), answer(time + 0.5, "Bash", failed=True, words=outcome)]
    assert [call.is_repeat for call in calls(checked(*lines))] == [False, True, False, False]


def test_a_tool_that_the_provider_runs_awaits_no_answer():
    searched = reply(1, 1000)
    searched["message"]["content"] = [{"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}]
    loop = checked(prompt(0), searched)
    assert (loop.steps[0].tools, loop.turns[0].open_calls, endings(loop)) == (("web_search",), (), ["FINISHED"])


def test_a_late_subagent_is_billed_to_its_own_turn():
    main = [prompt(0), reply(1, 1000, "Agent"), reply(5, 2000), prompt(10), reply(11, 3000), cost_state(6500, 40)]
    loop = as_files(main, of_subagent("x", reply(2, 500)))
    assert (inputs_by_cycle(loop), totals(loop)) == ([[1000, 500, 2000], [3000]], (6500, 40))


def test_a_late_subagent_can_show_that_a_killed_process_is_not_in_the_total():
    main = [prompt(0), reply(1, 1000, "Bash"), prompt(9), reply(10, 2000, "Agent"), cost_state(7000, 20)]
    assert totals(as_files(main, of_subagent("x", reply(11, 5000)))) == (8000, 30)


@pytest.mark.parametrize("lines_before_the_move", range(1, 13))
def test_a_transcript_that_has_moved_is_read_again_and_counts_once(lines_before_the_move):
    first = [prompt(0), reply(1, 1000, "Bash"), answer(2, "Bash"), refusal(3), cost_state(1000, 10)]
    call = [reply(5, 2000, key="a", stop=None), reply(6, 2000, "EnterWorktree", key="a"), answer(7, "EnterWorktree")]
    lines = [*first, prompt(4), *call, system(8, "compact_boundary"), reply(9, 500), cost_state(3900, 40, 2.0)]
    loop = as_files(lines[:lines_before_the_move], lines)
    assert [(step.usage.input, step.tools, step.is_compacted) for step in loop.steps] == [
        (1000, ("Bash",), False),
        (None, (), False),
        (2000, ("EnterWorktree",), False),
        (500, (), True),
    ]
    assert (endings(loop), totals(loop), spent_on(loop.rows).rounded_usd) == (["STOPPED", "FINISHED"], (3900, 40), 2)


def test_a_model_that_the_client_does_not_know_has_no_price_from_it():
    local = reply(1, 1000)
    local["message"]["model"] = "qwen3-coder:30b"
    total = cost_state(2000, 10, usd=0.25) | {"hasUnknownModelCost": True, "totalCostUSD": 9.25}
    total["modelUsage"]["qwen3-coder:30b"] = {"inputTokens": 1000, "outputTokens": 10, "costUSD": 9.0}
    spent = spent_on(checked(prompt(0), local, reply(2, 2000), total).rows)
    assert (spent.input, spent.rounded_usd, spent.usd_is_floor) == (3000, 0.25, True)


def test_a_model_that_is_reported_at_no_cost_is_free():
    spent = spent_on(checked(prompt(0), reply(1, 1000), cost_state(1000, 10, usd=0)).rows)
    assert (spent.usd, spent.usd_is_estimate) == (0, False)


def test_a_reset_in_words_is_a_time():
    loop = checked(prompt(0), refusal(1, "You're out of extra usage · resets 3pm (UTC)"))
    assert (agent_state(loop), loop.turns[0].resets) == ("limited", START + 2800)


@pytest.mark.parametrize(
    ("lines", "may_be_newer"),
    [
        ([line("new", 3)], False),
        ([line("new", 3600)], True),
        ([line("new", 3, message={"usage": {"input_tokens": 500, "output_tokens": 5}})], True),
        ([{"sessionId": "s", "kind": "new"}] * 3, True),
        ([line("new", 3600), prompt(3601), reply(3602, 2000)], False),
        ([line("pr-link", 3600), system(3601, "away_summary"), line("api-request-route", 3602)], False),
        ([prompt(3), reply(4, 0, counts=dict.fromkeys(usage(0)))], True),
    ],
    ids=["soon after", "late", "with counts", "no type", "followed by a call", "bookkeeping", "a reply with no usage"],
)
def test_a_change_of_format_does_not_pass_for_a_quiet_night(lines, may_be_newer):
    loop = checked(prompt(0), reply(1, 1000), *lines)
    assert (any("newer" in doubt for doubt in loop.doubts), is_lower_bound(loop)) == (may_be_newer, may_be_newer)
