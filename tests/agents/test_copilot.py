from pathlib import Path

import pytest
from agent_logs import (
    SECRET,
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

from looptop.core.agents.copilot.agent import CopilotCli

HEADLESS = "You are the GitHub Copilot CLI. You are running in non-interactive mode and have no way to communicate."
INTERACTIVE = "You are the GitHub Copilot CLI. You are an interactive tool that helps users."


def event(kind, time, agent=None, /, **data):
    line = {"type": kind, "data": data, "id": f"{kind}{time}", "timestamp": at(time), "parentId": None}
    return line | {"agentId": agent} if agent else line


def start(session="s", time=0):
    context = {"cwd": "/w", "branch": "main", "headCommit": "abc"}
    return event("session.start", time, sessionId=session, startTime=at(time), selectedModel="m", context=context)


def prompt(time, agent=None, **more):
    return event("user.message", time, agent, **{"content": SECRET} | more)


def usage(tokens, output=10):
    return {"inputTokens": tokens, "outputTokens": output, "cacheReadTokens": tokens // 2, "cacheWriteTokens": 100}


def call(time, tokens, *tool_events, agent=None):
    used = usage(tokens) | {"model": "m", "reasoningTokens": 4, "cost": 1, "maxPromptTokens": 64_000}
    requests = [{"name": "tool", "arguments": SECRET}] if tool_events else []
    return [
        event("assistant.turn_start", time, agent),
        event("session.usage_record", time, agent, usage=used),
        event("assistant.message", time, agent, content=SECRET, toolRequests=requests),
        *tool_events,
        event("assistant.turn_end", time, agent),
    ]


def started(time, tool, agent=None, **arguments):
    return event("tool.execution_start", time, agent, toolCallId=f"c{time}", toolName=tool, arguments=arguments)


def completed(time, agent=None, **more):
    data = {"toolCallId": f"c{time}", "success": True, "result": {"content": SECRET}} | more
    return event("tool.execution_complete", time, agent, **data)


def shutdown(time, requests, tokens, output):
    metrics = {"m": {"requests": {"count": requests, "cost": 1}, "usage": usage(tokens, output)}}
    return event("session.shutdown", time, shutdownType="routine", modelMetrics=metrics)


def test_input_holds_the_cache_and_premium_requests_are_no_dollars():
    first = [prompt(0), *call(1, 1000, started(1, "view"), completed(1)), *call(2, 2000), shutdown(3, 2, 3000, 20)]
    resumed = [event("session.resume", 9), prompt(9), *call(10, 3000), shutdown(11, 3, 6000, 30)]
    loop = checked(start(), *first, *resumed)
    assert (loop.kind.name, inputs_by_cycle(loop), totals(loop)) == ("copilot", [[1000, 2000], [3000]], (6000, 30))
    assert (loop.steps[0].usage.cache_read, loop.steps[0].usage.usd, loop.windows) == (500, None, {"m": 64_000})
    assert (endings(loop), is_lower_bound(loop)) == (["FINISHED", "FINISHED"], False)
    assert (loop.turns[0].folders, loop.turns[0].branch) == (("/w",), "main")


def test_a_command_fails_by_its_exit_code_and_repeats_in_any_shell():
    def run(time):
        result = {"content": f"{SECRET}\n<shellId: {time} completed with exit code 2>"}
        command = started(time, "bash", command=f"git commit -m {SECRET}", description=f"try {time}")
        return call(time, 1000, command, completed(time, shellExecution={"exitCode": 2}, result=result))

    edit = call(3, 1000, started(3, "create", path="a.py", file_text=SECRET), completed(3))
    loop = checked(start(), prompt(0), *run(1), *run(2), *edit)
    assert [(each.failed, each.tries_a_commit, each.is_repeat, each.edits) for each in calls(loop)] == [
        (True, True, False, ()),
        (True, True, True, ()),
        (False, False, False, ("a.py",)),
    ]
    assert endings(loop) == [None]


def test_a_subagent_is_an_aside_and_its_prompt_and_ending_are_not_the_sessions():
    subagent = [event("subagent.started", 2, "a", agentName="explore"), prompt(2, "a"), *call(3, 500, agent="a")]
    loop = checked(start(), prompt(0), *call(1, 1000, started(1, "task", prompt=SECRET), *subagent, completed(1)))
    assert [(row.agent, marks(row)) for row in loop.steps] == [(None, ""), ("explore", "aside")]
    assert endings(loop) == [None]


@pytest.mark.parametrize(
    ("data", "inputs", "expected"),
    [
        ({"success": True, "compactionTokensUsed": usage(700)}, [1000, 700, 300], ["", "aside", "compacted"]),
        ({"success": False, "outcome": "cancelled"}, [1000, 300], ["floor", ""]),
    ],
)
def test_a_compaction_has_its_own_counts_unless_it_was_cancelled(data, inputs, expected):
    compaction = event("session.compaction_complete", 2, summaryContent=SECRET, **data)
    loop = checked(start(), prompt(0), *call(1, 1000), compaction, *call(3, 300), shutdown(4, 2, 1300, 20))
    assert (inputs_by_cycle(loop), list(map(marks, loop.steps)), totals(loop)[0]) == ([inputs], expected, sum(inputs))


def test_it_waits_for_an_approval_or_an_answer():
    begun = [start(), prompt(0), *call(1, 1000, started(1, "bash", command=SECRET))[:-1]]
    asked = [*begun, event("permission.requested", 1, permissionRequest={"intention": SECRET})]
    assert checked(*asked).turns[0].asks_for == "bash"
    assert checked(*asked, event("permission.completed", 2)).turns[0].asks_for is None
    assert checked(*asked, completed(1, success=False, error={"code": "denied"})).turns[0].denied == ("bash",)
    assert checked(*begun, started(2, "ask_user")).turns[0].asks_for == "ask_user"


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        (event("session.error", 2, errorType="query", message="400"), "STOPPED"),
        (event("session.error", 2, errorType="quota", message="402"), "OUT_OF_QUOTA"),
        (event("abort", 2), "FINISHED"),
        (event("session.task_complete", 2, summary=SECRET), "FINISHED"),
        (shutdown(2, 1, 1000, 10), "CUT_OFF"),
    ],
)
def test_how_a_prompts_work_ends(last, ending):
    assert endings(checked(start(), prompt(0), *call(1, 1000, started(1, "bash")), last)) == [ending]


def test_autopilot_begins_unattended_cycles_and_steering_begins_none():
    by_hand = [prompt(0), event("system.message", 0, content=INTERACTIVE + SECRET), *call(1, 1000)]
    steered = [prompt(2), prompt(3, delivery="steering"), prompt(3, source="skill-pdf"), *call(4, 2000)]
    loop = checked(start(), *by_hand, *steered, prompt(5, content="", source="autopilot"), *call(6, 3000))
    assert inputs_by_cycle(loop) == [[1000], [2000], [3000]]
    assert [(turn.is_mine, turn.is_unattended) for turn in loop.turns] == [(True, False), (False, True), (False, True)]


@pytest.mark.parametrize("second_total", [(3, 8000, 30), (1, 5000, 10)], ids=["runs on", "begins again"])
def test_an_older_version_has_its_input_only_at_shutdown(second_total):
    def answer(time):
        return event("assistant.message", time, content=SECRET, outputTokens=10)

    first = [start(), prompt(0), answer(1), answer(2)]
    assert (counts(checked(*first)), is_lower_bound(checked(*first))) == ([(None, 10)] * 2, True)
    loop = checked(*first, shutdown(3, 2, 3000, 20), prompt(9), answer(10), shutdown(11, *second_total))
    assert ([cycle.usage.input for cycle in loop.cycles], totals(loop)) == ([3000, 5000], (8000, 30))
    assert (endings(loop), is_lower_bound(loop)) == (["FINISHED", "FINISHED"], False)


def test_its_output_has_no_counts_and_says_where_they_are():
    printed = [line for line in call(1, 1000) if line["type"] != "session.usage_record"]
    loop = checked(prompt(0), *printed, {"type": "result", "timestamp": at(2), "sessionId": "s", "exitCode": 0})
    assert (counts(loop), any("--copilot" in doubt for doubt in loop.doubts)) == ([(None, None)], True)


def test_an_unknown_event_with_counts_makes_a_lower_bound():
    begun = [start(), prompt(0), *call(1, 1000)]
    assert not is_lower_bound(checked(*begun, event("session.info", 9000)))
    assert "newer" in checked(*begun, event("assistant.billed", 2, usage=usage(900))).doubts[0]


def test_sessions_are_found_in_its_home_and_a_forks_copies_count_once(tmp_path):
    agent = CopilotCli({"COPILOT_HOME": str(tmp_path)})
    first = [prompt(0), event("system.message", 0, content=HEADLESS), *call(1, 1000)]
    log = save(tmp_path / "session-state/s/events.jsonl", start(), *first)
    save(tmp_path / "session-state/f/events.jsonl", start("f", 5), *first, prompt(6), *call(7, 2000))
    about = agent.about(str(log))
    assert (about.session, about.folder, about.headless, about.commit) == ("s", "/w", True, "abc")
    assert inputs_by_cycle(stored(agent, Path("/w"))) == [[1000], [2000]]
    assert agent.made_from(Path("/src/w.worktrees/fix"), Path("/src/w"))
