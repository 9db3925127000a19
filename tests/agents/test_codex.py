"""Codex's rollouts and what `codex exec --json` prints."""

import json

import pytest
from agent_logs import (
    SECRET,
    START,
    at,
    calls,
    checked,
    counts,
    endings,
    inputs_by_cycle,
    is_lower_bound,
    marks,
    save,
    stored,
    totals,
)
from claude_lines import may_be_waiting, readings, unattended

from looptop.core.agents.codex.agent import Codex
from looptop.core.findings.states import agent_state

RESETS = START + 7200
LIMIT = "You’ve hit your usage limit."


def uuid7(order):
    return f"01a2e0ad-{order:04}-7000-8000-000000000000"


def line(kind, time, /, **payload):
    return {"timestamp": at(time), "type": kind, "payload": payload}


def meta(thread="t", time=0, **more):
    return line("session_meta", time, **{"id": thread, "cwd": "/w", "source": "exec", "instructions": SECRET} | more)


def event(kind, time, /, **more):
    return line("event_msg", time, type=kind, **more)


def started(time, **more):
    return event("task_started", time, **more)


def complete(time, error=None):
    return event("task_complete", time, last_agent_message=SECRET, error=error and {"message": error})


def usage(tokens, output=10):
    parts = {"cached_input_tokens": tokens // 2, "reasoning_output_tokens": output // 2}
    return {"input_tokens": tokens, "output_tokens": output, "total_tokens": tokens + output} | parts


def counted(time, tokens, total=None, output=10, **more):
    info = {"total_token_usage": usage(tokens if total is None else total), "last_token_usage": usage(tokens, output)}
    return event("token_count", time, info=info | {"model_context_window": 258_400}, **more)


def recorded(time, tokens, key=None):
    return line("token_usage_record", time, response_id=key or f"r{time}", model="gpt-5", usage=usage(tokens))


def call(time, tool="exec", script=SECRET):
    return line("response_item", time, type="custom_tool_call", name=tool, call_id=tool, input=script)


def function(time, tool, **given):
    return line("response_item", time, type="function_call", name=tool, call_id=tool, arguments=json.dumps(given))


def said(time, role, words=SECRET):
    return line("response_item", time, type="message", role=role, content=[{"type": "input_text", "text": words}])


def output(time, tool="exec", words=SECRET):
    return line("response_item", time, type="custom_tool_call_output", call_id=tool, output=words)


def ran(time, status, **more):
    return event("item_completed", time, item={"type": "CommandExecution", "status": status, "command": SECRET} | more)


def limits(percent, **more):
    return {"primary": {"used_percent": percent, "window_minutes": 300, "resets_at": RESETS}} | more


def test_a_count_is_a_step_only_if_the_total_moved_and_it_is_not_empty():
    repeat, estimate, overflow = counted(2, 1000), counted(4, 0, 2500, output=0), counted(5, 0, 0, output=0)
    empty = event("token_count", 0, info=None)
    loop = checked(meta(), empty, counted(1, 1000), repeat, counted(3, 1000, 2000), estimate, overflow, counted(6, 700))
    assert (counts(loop), loop.rows[0].usage.cache_read) == ([(1000, 10), (1000, 10), (700, 10)], 500)


def test_a_call_that_is_written_both_ways_is_one_step_and_the_compaction_call_counts():
    lines = [counted(1, 500), recorded(2, 1000), counted(3, 1000, 1500), recorded(4, 1200), line("compacted", 5)]
    loop = checked(meta(), *lines, recorded(4, 1200), recorded(6, 300), counted(7, 300, 1800))
    assert [(row.usage.input, marks(row)) for row in loop.rows] == [
        (500, ""),
        (1000, ""),
        (1200, ""),
        (300, "compacted"),
    ]


def test_a_relay_that_gives_every_reply_one_id():
    assert counts(checked(meta(), recorded(1, 1000, "x"), recorded(2, 2000, "x"))) == [(1000, 10), (2000, 10)]


@pytest.mark.parametrize(
    ("lines", "is_short"),
    [
        ([meta(), counted(1, 9000), line("compacted", 2, message=SECRET), counted(3, 300, 9300)], True),
        ([meta(), counted(1, 9000), line("compacted", 2, message=SECRET)], True),
        ([meta(source="cli", originator="codex-tui"), recorded(1, 1000)], True),
        ([meta(), call(1, "spawn_agent"), recorded(1, 1000)], True),
        ([meta(), recorded(1, 1000), complete(2, "Overloaded")], False),
    ],
    ids=["a summary", "a summary at the end", "a title", "a subagent", "a refused call"],
)
def test_a_call_that_the_rollout_leaves_out_makes_a_lower_bound(lines, is_short):
    assert is_lower_bound(checked(*lines)) == is_short


def test_the_model_its_tier_and_its_window():
    settings = line("turn_context", 0, model="gpt-5", service_tier="priority")
    loop = checked(meta(model_provider="azure"), settings, counted(1, 1000))
    assert [(row.model, row.tier, row.provider) for row in loop.rows] == [("gpt-5", "priority", "azure")]
    assert loop.windows == {"gpt-5": 258_400}
    assert checked(meta(), started(0, model_context_window=9000), recorded(1, 1000)).windows == {"gpt-5": 9000}


@pytest.mark.parametrize(
    ("lines", "failed"),
    [
        ([call(1), recorded(2, 1000), ran(3, "failed"), output(4)], ("exec",)),
        ([call(1), ran(2, "failed"), ran(3, "failed"), output(4), counted(5, 1000)], ("exec",)),
        ([call(1), counted(2, 1000), output(3, words=f"Exit code: 2\n{SECRET}")], ("exec",)),
        ([call(1), counted(2, 1000), output(3, words=f"Exit code: 0\n{SECRET}\nExit code: 2")], ()),
        ([call(1), recorded(2, 1000), ran(3, "completed"), output(4)], ()),
    ],
)
def test_a_command_that_failed(lines, failed):
    assert [(row.tools, row.failed_tools) for row in checked(meta(), *lines).rows] == [(("exec",), failed)]


HISTORY = [meta(uuid7(1)), started(0, turn_id=uuid7(2)), counted(1, 1000), event("turn_aborted", 2)]
OWN_WORK = [started(3, turn_id=uuid7(4)), counted(4, 1000), counted(5, 700, 1700), complete(6)]


def test_a_fork_skips_its_copied_history_by_ordinals_or_else_by_turn_ids():
    numbered = [meta("f", subagent_history_start_ordinal=5), *HISTORY, *OWN_WORK]
    by_ordinal = checked(*(each | {"ordinal": index} for index, each in enumerate(numbered)))
    by_turn_id = checked(meta(uuid7(3), forked_from_id=uuid7(1)), *HISTORY, *OWN_WORK)
    for loop in (by_ordinal, by_turn_id):
        assert (counts(loop), endings(loop)) == ([(700, 10)], ["FINISHED"])


def subagent(thread, parent, time):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent, "agent_nickname": thread.title()}}}
    return [meta(thread, time, source=source), started(time), recorded(time + 1, 500), complete(time + 5)]


def test_subagents_at_any_depth_work_in_their_parents_turn(tmp_path):
    agent = Codex({"CODEX_HOME": str(tmp_path)})
    day = agent.root / "2027/01/02"
    save(day / "rollout-t.jsonl", meta(), started(0), call(1, "spawn_agent"), recorded(1, 1000))
    child = save(day / "rollout-ada.jsonl", *subagent("ada", "t", 2))
    save(day / "rollout-bo.jsonl", *subagent("bo", "ada", 4))
    loop = stored(agent)
    assert [(row.agent, marks(row)) for row in loop.steps] == [(None, ""), ("Ada", "aside"), ("Bo", "aside")]
    assert len(loop.turns) == 1
    assert (agent_state(loop), agent.about(str(child))[:4]) == ("working", ("ada", "/w", START + 2, "t"))


def test_an_archived_session_counts_and_one_that_is_archived_meanwhile_is_not_found_again(tmp_path):
    agent, archive = Codex({"CODEX_HOME": str(tmp_path)}), tmp_path / "archived_sessions"
    old = save(archive / "rollout-a.jsonl", meta("a"), recorded(1, 1000))
    new = save(agent.root / "2027/01/02/rollout-b.jsonl", meta("b", 5), recorded(6, 2000))
    assert totals(stored(agent)) == (3000, 20)
    new.rename(archive / new.name)
    assert list(agent.sessions(None)) == [str(old)]


def test_turns_begin_at_a_prompt_or_a_hook_and_not_at_a_background_tasks_end():
    set_off = started(3, turn_id="b", root_turn_id="a")
    hook = event("item_completed", 5, item={"type": "HookPrompt", "text": SECRET})
    lines = [
        started(0, turn_id="a"),
        recorded(1, 1000),
        complete(2),
        set_off,
        recorded(4, 1000),
        hook,
        recorded(6, 1000),
    ]
    assert inputs_by_cycle(checked(meta(), *lines)) == [[1000, 1000], [1000]]
    assert unattended(checked(meta(source="cli"), *lines)) == [False]


def test_an_old_rollout_has_only_messages_for_its_turns():
    messages = [event(kind, time, message=SECRET) for time, kind in enumerate(["user_message", "agent_message"] * 2)]
    loop = checked(meta(source="cli"), messages[0], counted(0, 1000), *messages[1:3], counted(2, 700, 1700))
    assert (inputs_by_cycle(loop), endings(loop)) == ([[1000], [700]], ["FINISHED", None])


@pytest.mark.parametrize(
    ("source", "lines", "state", "errors"),
    [
        ("exec", [], "working", 0),
        ("exec", [complete(3)], "finished", 0),
        ("exec", [complete(3, "Overloaded")], "failed", 1),
        ("exec", [complete(3, LIMIT)], "limited", 1),
        ("exec", [event("turn_aborted", 3)], "failed", 1),
        ("cli", [event("turn_aborted", 3)], "finished", 0),
        ("cli", [call(3, "request_user_input")], "waiting", 0),
        ("cli", [call(3, "request_user_input"), recorded(4, 2000), output(5)], "waiting", 0),
        ("cli", [call(3, "request_user_input"), output(4, "request_user_input")], "working", 0),
    ],
)
def test_the_state_of_a_rollout(source, lines, state, errors):
    loop = checked(meta(source=source), started(0), call(1), recorded(2, 1000), *lines)
    assert (agent_state(loop), sum(row.status == "error" for row in loop.steps)) == (state, errors)


@pytest.mark.parametrize(
    ("source", "policy", "tool", "may_wait"),
    [
        ("cli", "on-request", "exec", True),
        ("cli", "never", "exec", False),
        ("cli", "on-request", "wait_agent", False),
        ("exec", "on-request", "exec", False),
    ],
)
def test_a_call_with_no_answer_may_be_waiting_for_approval(source, policy, tool, may_wait):
    settings = line("turn_context", 0, approval_policy=policy)
    loop = checked(meta(source=source), started(0), settings, call(1, tool), recorded(2, 1000))
    assert bool(may_be_waiting(loop)) == may_wait


def test_the_quota_of_each_window_and_until_when_it_is_spent():
    week = {"used_percent": 40, "window_minutes": 10_080, "resets_in_seconds": 9000}
    of_one_model = counted(2, 1000, rate_limits=limits(5, limit_id="other"))
    lines = [meta(), started(0), counted(1, 1000, rate_limits=limits(93, secondary=week)), of_one_model]
    assert readings(checked(*lines)) == [(0.93, 300, RESETS), (0.4, 10_080, START + 9001)]
    spent = checked(*lines, event("token_count", 3, info=None, rate_limits=limits(100)), complete(4, LIMIT))
    assert spent.turns[0].resets == RESETS


def test_a_late_subagent_is_billed_to_its_own_turn_and_leaves_a_question_open(tmp_path):
    agent = Codex({"CODEX_HOME": str(tmp_path)})
    second = [started(20), call(21, "request_user_input"), recorded(21, 2000)]
    save(agent.root / "rollout-t.jsonl", meta(source="cli"), started(0), recorded(1, 1000), complete(10), *second)
    save(agent.root / "rollout-ada.jsonl", *subagent("ada", "t", 2), call(22), output(23))
    loop = stored(agent)
    assert (inputs_by_cycle(loop), agent_state(loop)) == ([[1000, 500], [2000]], "waiting")


def test_a_goals_turns_are_unattended_and_have_one_prompt():
    lines = [meta(source="cli")]
    for n, trigger in enumerate(["user", "user", "goal", "goal"]):
        start = started(10 * n, turn_attribution={"turn_trigger": trigger})
        words = said(10 * n, "user", f"{SECRET} {trigger}: {n} tokens used")
        lines += [start, said(10 * n, "user"), words, recorded(10 * n + 1, 1000), complete(10 * n + 2)]
    loop = checked(*lines)
    prompts = [turn.prompt_hash for turn in loop.turns]
    assert unattended(loop) == [False, True, True, True]
    assert prompts[1] != prompts[2] == prompts[3]


def test_a_fork_that_does_not_say_who_runs_it_is_as_its_parent(tmp_path):
    agent = Codex({"CODEX_HOME": str(tmp_path)})
    save(agent.root / "rollout-t.jsonl", meta(source="cli"), started(0), recorded(1, 1000))
    save(agent.root / "rollout-f.jsonl", meta("f", 5, source="new", forked_from_id="t"), started(5), recorded(6, 700))
    assert unattended(stored(agent)) == [False, False]


PATCH = f"*** Begin Patch\n*** Update File: a.py\n+{SECRET}\n*** Add File: /x/b.py\n+\n*** End Patch"
PATCHED = ("/w/a.py", "/x/b.py")
CHANGED = event("item_completed", 2, item={"type": "FileChange", "changes": {"/w/c.py": {"diff": SECRET}}})


@pytest.mark.parametrize(
    ("lines", "tries_a_commit", "edits"),
    [
        ([function(1, "shell", command=["bash", "-lc", f"git commit -m {SECRET}"])], True, ()),
        ([function(1, "exec_command", cmd="git status", justification="git commit")], False, ()),
        ([call(1, script='tools.exec_command({"cmd": "make\\ngit commit -a"})')], True, ()),
        ([call(1, "apply_patch", PATCH)], False, PATCHED),
        ([function(1, "shell", command=["apply_patch", PATCH])], False, PATCHED),
        ([call(1, script=f"tools.apply_patch({json.dumps(PATCH)})")], False, PATCHED),
        ([call(1), CHANGED], False, ("/w/c.py",)),
    ],
)
def test_a_call_tells_whether_it_tries_a_commit_and_what_it_edits(lines, tries_a_commit, edits):
    (made,) = calls(checked(meta(), started(0), *lines, recorded(3, 1000)))
    assert (made.tries_a_commit, made.edits) == (tries_a_commit, edits)


def test_a_cycle_knows_its_branch_and_where_its_commands_ran():
    elsewhere = [function(1, "shell", workdir="../tree"), call(2), ran(3, "completed", cwd="file:///my%20tree")]
    (turn,) = checked(meta(git={"branch": "main"}), started(0), *elsewhere, recorded(4, 1000)).turns
    assert (turn.folders, turn.branch) == (("/w", "/tree", "/my tree"), "main")


@pytest.mark.parametrize(
    "written",
    [
        lambda key, words: f"Chunk ID: {key}\nWall time: 0.{ord(key[0])} seconds\nProcess exited with code 2\n{words}",
        lambda key, words: [{"text": json.dumps({"chunk_id": key, "wall_time_seconds": ord(key[0]), "output": words})}],
    ],
    ids=["as text", "from a script"],
)
def test_a_call_repeats_though_each_output_has_an_id_and_each_call_its_reason(written):
    lines = [meta(), started(0)]
    for time, (key, words) in enumerate([("ab", "none"), ("cd", "none"), ("ef", "a.py")], 1):
        made = function(time, "shell", cmd="ls", justification=key)
        lines += [made, recorded(time, 1000), ran(time, "failed"), output(time, "shell", written(key, words))]
    assert [each.is_repeat for each in calls(checked(*lines))] == [False, True, False]


def test_a_work_tree_of_codex_is_known_by_its_path_and_its_session_by_its_commit(tmp_path):
    agent, gone = Codex({"CODEX_HOME": str(tmp_path)}), tmp_path.resolve() / "worktrees/5ca8/shop"
    log = save(agent.root / "rollout-t.jsonl", meta(cwd=str(gone), git={"commit_hash": "c0ffee"}))
    assert (agent.made_from(gone, tmp_path / "shop"), agent.made_from(tmp_path / "other", tmp_path)) == (True, False)
    assert (agent.about(str(log)).commit, agent.about(str(log)).headless) == ("c0ffee", True)


def test_a_review_is_a_lower_bound_only_without_the_reviewers_rollout(tmp_path):
    entered = event("item_completed", 0, item={"type": "EnteredReviewMode"})
    lines = [meta(), entered, started(0, turn_id="b", root_turn_id="a"), said(8, "assistant"), complete(9)]
    agent = Codex({"CODEX_HOME": str(tmp_path)})
    save(agent.root / "rollout-t.jsonl", *lines)
    save(agent.root / "rollout-r.jsonl", meta("r", 1, source={"subagent": "review"}, session_id="t"), recorded(2, 500))
    assert is_lower_bound(checked(*lines))
    assert (counts(stored(agent)), is_lower_bound(stored(agent))) == ([(500, 10)], False)


@pytest.mark.parametrize(
    ("lines", "may_be_newer"),
    [
        ([line("new", 3)], False),
        ([line("world_state", 3600)], False),
        ([line("new", 3600)], True),
        ([line("new", 3, usage=usage(500))], True),
        ([started(3), said(4, "assistant"), event("new_count", 5), complete(6)], True),
    ],
    ids=["soon after", "bookkeeping", "late", "with counts", "a reply with no usage"],
)
def test_a_change_of_format_does_not_pass_for_a_quiet_night(lines, may_be_newer):
    loop = checked(meta(), started(0), recorded(1, 1000), complete(2), *lines)
    assert (any("newer" in doubt for doubt in loop.doubts), is_lower_bound(loop)) == (may_be_newer, may_be_newer)


def thread(key):
    return [{"type": "thread.started", "thread_id": key}, {"type": "turn.started"}]


def done(tokens, output=10):
    return {"type": "turn.completed", "usage": usage(tokens, output)}


def item(kind, status="completed"):
    return {"type": "item.completed", "item": {"id": "item_0", "type": kind, "status": status, "text": SECRET}}


def test_a_turn_counts_what_it_added_to_its_thread():
    loop = checked(
        *thread("a"), done(1000), *thread("b"), done(400), *thread("a"), done(3000, 30), *thread("a"), done(200)
    )
    assert (loop.unit, counts(loop)) == ("cycle", [(1000, 10), (400, 10), (2000, 20), (200, 10)])
    assert (is_lower_bound(loop), agent_state(loop)) == (False, "finished")


@pytest.mark.parametrize(
    ("first", "statuses"),
    [
        ([item("command_execution")], ["error", "ok"]),
        ([{"type": "turn.failed", "error": {"message": "Overloaded"}}], ["error", "ok"]),
        ([item("collab_tool_call"), done(0, 0)], ["ok", "ok"]),
        ([item("agent_message"), done(0, 0)], ["ok", "ok"]),
    ],
    ids=["killed", "failed", "with a subagent", "a review"],
)
def test_a_turn_whose_calls_the_output_leaves_out_makes_a_lower_bound(first, statuses):
    loop = checked(*thread("a"), *first, *thread("b"), done(1000))
    assert ([row.status for row in loop.rows], totals(loop), is_lower_bound(loop)) == (statuses, (1000, 10), True)


def test_turns_that_all_failed_have_an_unknown_total_that_is_a_lower_bound():
    loop = checked(*thread("a"), item("command_execution"), {"type": "turn.failed", "error": {"message": "Busy"}})
    assert (totals(loop), is_lower_bound(loop)) == ((None, None), True)


def test_a_turn_that_completes_with_no_counts_may_be_a_newer_versions():
    loop = checked(*thread("a"), item("agent_message"), {"type": "turn.completed", "spent": {"in": 1000}})
    assert ["newer" in doubt for doubt in loop.doubts] == [True]


def test_two_processes_that_write_to_one_file_were_not_killed():
    loop = checked(*thread("a"), *thread("b"), done(1000), done(2000))
    assert ([row.status for row in loop.rows], totals(loop), is_lower_bound(loop)) == (
        ["ok"] * 2,
        (3000, 20),
        False,
    )


def test_a_failed_command_and_a_warning_do_not_fail_the_turn():
    lines = [item("error"), item("command_execution", "failed"), item("file_change", "declined"), item("agent_message")]
    loop = checked(*thread("a"), *lines, {"type": "error", "message": "Slow"}, done(1000))
    assert [(row.status, row.failed_tools) for row in loop.rows] == [("ok", ("command_execution", "file_change"))]
    assert loop.turns[0].denied == ("file_change",)


RECONNECTING = {"type": "error", "message": "Reconnecting... 1/5 (status 503)"}


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ([], "working"),
        ([RECONNECTING], "retrying"),
        ([RECONNECTING, item("reasoning")], "working"),
        ([RECONNECTING, {"type": "turn.failed", "error": {"message": "status 503"}}], "failed"),
        ([{"type": "turn.failed", "error": {"message": LIMIT}}], "limited"),
    ],
)
def test_the_state_of_the_output(lines, state):
    assert agent_state(checked(*thread("a"), done(1000), *thread("b"), *lines)) == state


def test_a_command_that_fails_the_same_way_again_is_a_repeat():
    failed = item("command_execution", "failed")
    failed["item"] |= {"command": f"git commit -m {SECRET}", "aggregated_output": SECRET}
    loop = checked(*thread("a"), failed, failed, done(1000))
    assert [(each.tries_a_commit, each.is_repeat) for each in loop.rows[0].calls] == [(True, False), (True, True)]
