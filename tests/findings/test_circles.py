"""Loops that are busy and going nowhere, and healthy ones that look like them."""

import random

import pytest
from made import NOON, loop_of
from made_agents import MadeAgent, alerts_of, listed, messages

from looptop.core.assemble.cuts import first_rows
from looptop.core.assemble.joins import with_steps
from looptop.core.findings.circles import is_repeated, is_repeating, spent_in_circles
from looptop.core.model.records import Cycle
from looptop.core.model.usage import Usage
from looptop.core.text import figures


def running():
    """Six cycles of $0.50, and a seventh that is open."""
    agent = MadeAgent()
    for _ in range(6):
        agent.cycle(usd=0.5)
    return agent.prompt()


def repeat(agent, times, **fields):
    """The first two calls are no repeats, since a result is hashed only once its call has been made before."""
    for _ in range(times + 2):
        agent.call(arguments="gh run view", result="in progress", **({"usd": 0.1} | fields))


def kinds(agent, **settings):
    return [(kind, is_active) for kind, _, _, is_active in listed(agent.loop(), **settings)]


STUCK, WAS_STUCK = [("stuck", True)], [("stuck", False)]


# Repeats


def test_one_call_for_ever_is_one_alert_with_its_price():
    agent, rng = running(), random.Random(1)
    began = agent.clock
    for _ in range(200):
        agent.call(arguments="pytest", result=f"1 failed in {rng.random():.2f}s", failed=True, usd=0.02)
    loop = agent.loop()
    (alert,) = alerts_of(loop).reported()
    assert (alert.kind, alert.first, alert.active, alert.is_critical) == ("stuck", 6, True, True)
    assert alert.extra_fields == {"repeats": 200, "tools": ["Bash"], "tokens": 200_000, "usd": 4.0}
    assert alert.message(loop) == f"Bash repeated ×200 · $4.00 since {figures.clock(began + 10)}"
    assert (spent_in_circles(loop).rounded_usd, is_repeating(loop, 6), is_repeating(loop, 5)) == (4, True, False)


@pytest.mark.parametrize(
    ("times", "cost", "level"),
    [
        (14, {}, None),
        (15, {}, 1),
        (99, {}, 1),
        (100, {}, 2),
        (49, {"usd": 0.02}, None),
        (50, {"usd": 0.02}, 1),
        (19, {"usd": None, "tokens": 50_000}, None),
        (20, {"usd": None, "tokens": 50_000}, 1),
        (20, {"usd": 0.0, "tokens": 50_000}, 1),
    ],
)
def test_repeats_must_be_many_and_have_cost_something(times, cost, level):
    agent = MadeAgent().prompt()
    repeat(agent, times, **cost)
    assert [alert.level for alert in alerts_of(agent.loop()).active()] == ([level] if level else [])


def test_a_repeat_costs_its_share_of_its_step():
    agent = MadeAgent().prompt()
    for n in range(12):
        made = agent.step(usd=0.4)
        for call in ("a", "b", "c", f"new {n}"):
            agent.speaker.tool_called(call, "Read", agent.clock, made, arguments=call)
            agent.speaker.tool_answered(call, agent.clock, result="text")
    fields = alerts_of(agent.loop()).worst().extra_fields
    assert (fields["repeats"], fields["usd"], fields["tokens"]) == (30, 3.0, 7500)


def test_two_calls_in_turn():
    agent = running()
    for n in range(80):
        agent.call(arguments=f"grep {'AB'[n % 2]}", result="no match", usd=0.05)
    assert kinds(agent) == STUCK


def test_an_edit_that_is_put_back_again_and_again():
    agent = running()
    for n in range(40):
        agent.call("Edit", f"change {n % 2}", usd=0.05)
        agent.call("Bash", "pytest", f"test_{n % 2} failed at 10:{n:02}:07", failed=True, usd=0.05)
    assert kinds(agent) == STUCK
    assert messages(agent.loop())[0].startswith("Bash, Edit repeated ×74")


def test_it_compacts_and_reads_it_all_again():
    agent, rng = running(), random.Random(1)
    for _ in range(8):
        for n in rng.sample(range(12), 12):
            agent.call("Read", f"file {n}", f"text {n}", usd=0.05)
        agent.speaker.compacted()
    assert kinds(agent) == STUCK


@pytest.mark.parametrize(("new_calls", "expected"), [(10, STUCK), (11, WAS_STUCK)])
def test_it_ends_when_under_half_are_repeats(new_calls, expected):
    agent = MadeAgent().prompt()
    repeat(agent, 30)
    for _ in range(new_calls):
        agent.call("Read")
    assert kinds(agent) == expected


def test_it_ends_with_its_cycle_and_a_relapse_is_another():
    agent = MadeAgent().prompt()
    repeat(agent, 30)
    for _ in range(25):
        agent.call("Read")
    repeat(agent, 30)
    assert kinds(agent) == WAS_STUCK + STUCK
    assert len({alert.identity for alert in alerts_of(agent.loop()).episodes()}) == 2
    agent.finish()
    assert kinds(agent) == WAS_STUCK * 2


def test_a_subagent_is_judged_apart_until_the_main_agent_has_moved_on():
    agent = MadeAgent().prompt()
    for _ in range(20):
        agent.call("Read")
        agent.call(arguments="ls", subagent="helper", usd=0.1)
    assert kinds(agent) == STUCK
    for _ in range(10):
        agent.call("Read")
    assert kinds(agent) == WAS_STUCK


def test_by_step_it_is_on_the_steps_and_a_replay_sees_it_come():
    agent = MadeAgent().prompt()
    repeat(agent, 30)
    agent.finish()
    loop = agent.loop("step")
    assert listed(loop) == [("stuck", 2, 31, False)]
    assert [listed(first_rows(loop, rows)) for rows in (16, 17)] == [[], [("stuck", 2, 16, True)]]
    assert [is_repeated(step) for step in loop.steps[:4]] == [False, False, True, True]


@pytest.mark.parametrize(("row_is_written", "is_open"), [(False, True), (False, False), (True, False)])
def test_a_joined_trace_is_stuck_before_its_next_row_is_written(row_is_written, is_open):
    agent = MadeAgent().prompt()
    repeat(agent, 30)
    if not is_open:
        agent.finish()
    rows = [Cycle(status="keep", time=NOON - 5), Cycle(status="discard", time=agent.clock + 5)]
    joined = with_steps(loop_of(rows[: 1 + row_is_written]), agent.loop("step"))
    assert [(kind, is_active) for kind, _, _, is_active in listed(joined)] == [("stuck", is_open)]


# One failure


def failing_cycles(agent, cycles, failures=4, passes=False):
    for _ in range(cycles):
        agent.prompt()
        for _ in range(failures):
            agent.call("Edit")
            agent.call(arguments="pytest", result="test_total failed", failed=True)
        if passes:
            agent.call(arguments="pytest", result="passed")
        agent.finish()
    return agent


@pytest.mark.parametrize(
    ("cycles", "failures", "level"), [(4, 4, None), (5, 4, 1), (25, 4, 2), (7, 3, 1), (50, 2, None), (1, 20, 1)]
)
def test_the_same_test_fails_all_night(cycles, failures, level):
    loop = failing_cycles(MadeAgent(), cycles, failures).loop()
    assert [alert.level for alert in alerts_of(loop).active()] == ([level] if level else [])


def test_a_failure_ends_when_the_call_succeeds():
    agent = failing_cycles(MadeAgent(), 5).prompt()
    agent.call("Read")
    assert kinds(agent) == STUCK
    agent.call(arguments="pytest", result="passed")
    assert kinds(agent) == WAS_STUCK


def test_a_failure_ends_when_a_whole_cycle_passes_without_it():
    agent = failing_cycles(MadeAgent(), 5)
    assert kinds(failing_cycles(agent, 1, failures=1)) == STUCK
    agent.cycle()
    assert kinds(agent) == WAS_STUCK


def test_two_signs_are_one_episode_that_keeps_its_identity():
    agent = failing_cycles(MadeAgent(), 5)
    before = alerts_of(agent.loop()).worst()
    agent.prompt()
    for _ in range(40):
        agent.call(arguments="pytest", result="test_total failed", failed=True, usd=0.1)
    (alert,) = alerts_of(agent.loop()).episodes()
    assert (alert.identity, alert.first, alert.last, alert.rows) == (before.identity, 0, 5, 60)


# No tool call


def answers(agent, times, text="go on, iteration {n}", **about):
    for n in range(times):
        agent.prompt(text=text.format(n=n, letter="abcdefghijklmnop"[n % 16]), **about).step(usd=0.05)
        agent.finish()
    return agent


@pytest.mark.parametrize(
    ("times", "about", "level"),
    [
        (9, {}, None),
        (10, {}, 1),
        (30, {}, 2),
        (12, {"text": "summarise chapter {letter}"}, None),
        (12, {"text": ""}, None),
        (12, {"headless": False}, None),
    ],
)
def test_it_answers_and_does_nothing(times, about, level):
    loop = answers(MadeAgent(), times, **about).loop()
    assert [alert.level for alert in alerts_of(loop).active()] == ([level] if level else [])


def refused(agent):
    agent.prompt(text="go on, iteration 1").speaker.stopped(agent.clock, "HTTP 500")
    return agent


def test_an_error_breaks_the_count_but_only_a_tool_call_ends_the_alert():
    agent = answers(refused(answers(MadeAgent(), 9)), 9)
    assert kinds(agent) == []
    refused(answers(agent, 1))
    assert kinds(agent) == STUCK
    assert messages(agent.loop())[0].startswith("10 cycles with no tool call · $0.50 since")
    agent.prompt().call(seconds=None)
    assert kinds(agent) == WAS_STUCK


# Healthy work that looks like it


def test_paging_is_no_repeat():
    agent = MadeAgent().prompt()
    for n in range(100):
        agent.call("Read", {"file": "a.py", "offset": n}, "the same blank lines", usd=0.1)
        agent.call("next_page", "no arguments", f"page {n}", usd=0.1)
    assert kinds(agent) == []


def test_polling_a_job_that_moves_is_no_repeat():
    agent = MadeAgent().prompt()
    for n in range(100):
        agent.call(arguments="tail run.log", result=f"epoch {n // 2} loss 0.{990 - n // 2}", usd=0.1)
    assert kinds(agent) == []


def test_test_driven_work_fails_and_then_passes():
    assert kinds(failing_cycles(MadeAgent(), 30, failures=5, passes=True)) == []


def test_cycles_may_start_alike():
    agent = MadeAgent()
    for _ in range(30):
        agent.prompt().call(arguments="cat AGENTS.md", result="no such file", failed=True)
        for n in range(20):
            agent.call(arguments=f"cat spec{n}", result=f"spec {n}", usd=0.1)
        agent.finish()
    assert kinds(agent) == []


# A runaway


def costs(*dollars, status="running"):
    """A negative cost is an error's."""
    earlier = [Cycle(usage=Usage(10, 0, usd=abs(usd)), status="keep" if usd > 0 else "error") for usd in dollars[:-1]]
    return loop_of([*earlier, Cycle(usage=Usage(10, 0, usd=dollars[-1]), status=status)])


@pytest.mark.parametrize(
    ("loop", "settings", "fires"),
    [
        (costs(*[0.5] * 5, 2.6), {}, True),
        (costs(*[0.5] * 5, 2.5), {}, False),
        (costs(*[0.5] * 4, 9), {}, False),
        (costs(*[0.5] * 4, -0.5, 9), {}, False),
        (costs(*[0.5] * 5, -8, 9), {}, True),
        (costs(*[0.5] * 5, 2, 4), {}, False),
        (costs(*[0.01] * 5, 1), {}, False),
        (costs(*[0.5] * 5, 9, status="keep"), {}, False),
        (costs(*[0.5] * 5, 9), {"ceiling_usd": 50}, False),
        (costs(*[0.5] * 5, 9), {"ceiling": 50_000}, False),
    ],
)
def test_runaway(loop, settings, fires):
    assert [kind for kind, *_ in listed(loop, **settings)] == (["runaway"] if fires else [])


def test_a_runaway_says_its_cost_and_is_reported_only_while_it_runs():
    agent = running()
    for _ in range(40):
        agent.call("Read", usd=0.1)
    assert messages(agent.loop()) == ["cycle 7 at 8× the median · $4.00"]
    agent.finish()
    (past,) = alerts_of(agent.loop()).history()
    assert (messages(agent.loop()), past.kind, past.is_news) == ([], "runaway", False)


def test_a_runaway_goes_by_tokens_where_there_is_no_price_and_is_no_persons():
    for headless, expected in ((True, [("runaway", True)]), (False, [])):
        agent = MadeAgent()
        for _ in range(5):
            agent.cycle()
        agent.prompt(headless=headless).step(1_000_001)
        assert kinds(agent, window=0) == expected
