"""An agent's state and quota, the alerts that come of them, and their words."""

import time
from itertools import pairwise

import pytest
from helpers import Watched
from made_traces import NOON, STEPS, MadeSource, add, listed, prompt, step, summed, traced

from looptop.core.live.snapshot import snapshot_of
from looptop.core.model.sessions import Ending, Quota
from looptop.core.text import agent_phrases, figures, phrases

HOUR = 3600


def works(turn):
    turn.tool_called("call", "Bash")


def asks(turn):
    works(turn)
    turn.asks_for = "Bash"


def retries(turn):
    for _ in range(7):
        turn.retried("429")


def ends(ending, resets=None):
    return lambda turn: turn.end(ending, resets=resets)


def agent(*doings, **about):
    """A session for each, a minute apart."""
    trace = traced(kind=STEPS)
    for index, doing in enumerate(doings):
        turn = prompt(trace, f"s{index}", NOON + 60 * index, **about)
        add(trace, step(100, conversation=f"s{index}"), step(200, conversation=f"s{index}"))
        doing(turn)
    return trace


def seen(trace, now=NOON, **fields):
    return snapshot_of("", summed(trace))._replace(now=now, last_row_at=NOON, **fields)


@pytest.mark.parametrize(
    ("doings", "state", "words"),
    [
        ([works], "working", "working"),
        ([asks], "waiting", "waiting"),
        ([retries], "retrying", "retrying ×7"),
        ([ends(Ending.FINISHED)], "finished", "finished"),
        ([ends(Ending.STOPPED)], "failed", "failed"),
        ([ends(Ending.CUT_OFF)], "failed", "failed"),
        ([ends(Ending.OUT_OF_QUOTA)], "limited", "out of quota"),
        ([ends(Ending.OUT_OF_QUOTA, NOON + HOUR)], "limited", f"out of quota until {figures.clock(NOON + HOUR)}"),
        ([ends(Ending.OUT_OF_QUOTA, NOON - HOUR)], "limited", "ran out of quota"),
        ([ends(Ending.STOPPED), works], "working", "working"),
        ([asks, works], "waiting", "waiting"),
        ([works, ends(Ending.FINISHED)], "finished", "finished"),  # the first was killed
        ([retries, works], "working", "working"),
    ],
)
def test_states(doings, state, words):
    snapshot = seen(agent(*doings))
    assert (snapshot.agent_state, agent_phrases.state(snapshot)) == (state, words)


@pytest.mark.parametrize(
    ("doing", "words"), [(works, "idle 6h"), (asks, "waiting"), (ends(Ending.FINISHED), "finished")]
)
def test_only_work_that_has_gone_quiet_reads_idle(doing, words):
    assert agent_phrases.state(seen(agent(doing), NOON + 6 * HOUR, is_idle=True)) == words


def test_a_status_bar_tells_that_a_quiet_interactive_session_may_be_waiting():
    snapshot = seen(agent(works, headless=False), NOON + 420, is_idle=True)
    assert (snapshot.needs_person, agent_phrases.state(snapshot)) == (True, "waiting? · idle 7m")


def test_what_the_agent_is_doing():
    said = [agent_phrases.doing(seen(agent(doing))) for doing in (works, asks, ends(Ending.FINISHED))]
    assert said == ["in Bash", "asks to use Bash", None]


def test_a_loop_that_is_over_has_no_forecast():
    assert summed(agent(works), window=1000).steps_left == 8
    over = summed(agent(ends(Ending.STOPPED)), window=1000)
    assert (over.steps_left, phrases.forecast(over)) == (None, None)


def test_loops_that_need_a_person_come_first_and_finished_ones_last():
    loops = [seen(agent(each)) for each in (asks, retries, ends(Ending.STOPPED), works, ends(Ending.FINISHED))]
    assert all(a.urgency > b.urgency for a, b in pairwise(loops))


def test_retries_are_listed_only_while_they_last():
    trace = agent(retries)
    assert listed(summed(trace)) == [("same_error", 1, 1, True)]
    assert listed(summed(trace, same_errors=8)) == listed(summed(trace, same_errors=0)) == []
    trace.sessions.current("s0", NOON).model_answered()
    assert listed(summed(trace)) == []


def with_quota(*readings, resets=NOON + HOUR):
    """A reading and a step each ten minutes, up to noon."""
    trace = traced(kind=STEPS)
    for index, used in enumerate(readings):
        add(trace, step(100))
        trace.sessions.read_quota(Quota(used, 300, resets, NOON - 600 * (len(readings) - 1 - index), index))
    return trace


@pytest.mark.parametrize(
    ("readings", "now", "expected"),
    [
        ([0.5, 0.8], NOON, []),
        ([0.5, 0.81, 0.9], NOON, [(1, 2, True, False)]),
        ([0.9, 1.0], NOON, [(0, 1, True, True)]),
        ([0.9, 1.0], NOON + HOUR, [(0, 1, False, True)]),
        ([0.9, 0.1, 0.85], NOON, [(0, 0, False, False), (2, 2, True, False)]),
    ],
)
def test_quota(readings, now, expected):
    alerts = summed(with_quota(*readings)).reported_alerts(now)
    assert [(each.first, each.last, each.active, each.is_critical) for each in alerts] == expected


@pytest.mark.parametrize(
    ("readings", "runs_out"),
    [([0.7, 0.8, 0.9], NOON + 600), ([0.88, 0.89, 0.9], None), ([0.9], None), ([0.9, 1], None)],
)
def test_quota_says_when_it_runs_out_if_that_is_before_the_reset(readings, runs_out):
    summary = summed(with_quota(*readings))
    assert summary.quotas.runs_out(300) == pytest.approx(runs_out, abs=0.01)
    message = phrases.message(summary, summary.active_alerts(NOON)[0])
    assert f"resets {figures.clock(NOON + HOUR)}" in message
    assert ("runs out" in message) is bool(runs_out)


def test_a_quota_can_be_used_up_before_any_row():
    trace = traced(kind=STEPS)
    trace.sessions.read_quota(Quota(1.0, 300, None, None, -1))
    summary = summed(trace)
    assert [phrases.label(alert) for alert in summary.active_alerts()] == ["out of quota"]


@pytest.mark.parametrize("width", range(6, 30))
def test_the_reset_is_never_what_is_cut(width):
    said = agent_phrases.quota(seen(with_quota(0.93)), width)
    assert said.endswith(figures.clock(NOON + HOUR))
    assert len(said) <= width


def test_a_reading_from_before_the_reset_is_not_shown():
    assert agent_phrases.quota(seen(with_quota(0.93), NOON + 2 * HOUR)) is None


def watching(doing, settings=None, **about):
    """A watch that begins before the agent does it."""
    trace = traced(kind=STEPS)
    watched = Watched(MadeSource(trace), **settings or {})
    turn = prompt(trace, "s", watched.clock.now, **about)
    add(trace, step(100, conversation="s"))
    doing(turn)
    watched.look()
    return watched, trace


def after(watched, seconds):
    watched.clock.now += seconds
    return [phrases.title(watched.look().summary, alert) for alert in watched.look().active_alerts()]


def test_a_request_for_approval_rings_at_once_and_ends_at_the_answer():
    watched, trace = watching(asks, headless=False)
    assert (after(watched, 1000), watched.fired) == (["waiting for your approval"], ["waiting"])
    trace.sessions.current("s", watched.clock.now).tool_answered("call")
    assert after(watched, 1) == []
    asks(trace.sessions.current("s", watched.clock.now))
    assert (len(after(watched, 1)), watched.fired) == (1, ["waiting", "waiting"])
    assert not summed(trace).has_alerts


@pytest.mark.parametrize(
    ("doing", "about", "settings", "wait"),
    [
        (works, {"headless": False}, {}, 300),
        (works, {"headless": False}, {"quiet_after": 30}, 30),
        (works, {"headless": False}, {"quiet_after": 0}, None),
        (works, {"headless": True}, {}, None),
        (works, {"headless": False, "may_ask": False}, {}, None),
        (works, {"headless": False, "shows_requests": True}, {}, None),
        (lambda turn: turn.tool_called("call", "Task", is_delegated=True), {"headless": False}, {}, None),
    ],
)
def test_a_call_with_no_answer_may_be_waiting(doing, about, settings, wait):
    watched, _ = watching(doing, settings, **about)
    assert after(watched, (wait or 10**4) - 1) == []
    assert after(watched, 2) == (["waiting for you, or a long command"] if wait else [])
    assert watched.fired == (["waiting"] if wait else [])
    assert watched.look().needs_person is bool(wait)


def test_retries_ring_once_they_have_lasted_a_minute():
    watched, _ = watching(retries)
    assert (after(watched, 59), watched.fired) == (["7 retries in a row"], [])
    before = watched.look()
    after(watched, 2)
    assert watched.look() is not before  # or nobody would be woken to announce it
    after(watched, 100)
    assert watched.fired == ["same_error"]


@pytest.mark.parametrize(("doing", "fired"), [(works, ["silence"]), (ends(Ending.FINISHED), [])])
def test_only_an_open_cycle_can_be_silent(doing, fired):
    watched, _ = watching(doing, {"by": "cycle"})
    after(watched, 2 * HOUR)
    assert watched.fired == fired


def test_a_quota_rings_again_at_100_percent_and_its_reset_wakes_the_screen():
    watched, trace = watching(works)
    for used in (0.85, 0.9, 1.0, 1.0):
        trace.sessions.read_quota(Quota(used, 300, time.time() + 100, watched.clock.now, 0))
        watched.look()
    assert watched.fired == ["quota", "quota"]
    assert after(watched, 200) == []


def test_a_past_quota_alert_says_that_it_was_reset():
    summary = summed(with_quota(0.93))
    assert phrases.title(summary, *summary.alerts(NOON + 2 * HOUR)).endswith(f"was reset {figures.clock(NOON + HOUR)}")
