"""An agent's state and quota, the alerts that come of them, and their words."""

from itertools import pairwise

import pytest
from helpers import Watched
from made import NOON
from made_agents import MadeAgent, MadeSource, alerts_of, as_night, listed
from msgspec.structs import replace

from looptop.core.findings.quota import high_uses
from looptop.core.findings.states import status
from looptop.core.findings.windows import steps_left
from looptop.core.live.snapshot import snapshot_of
from looptop.core.model.sessions import Ending
from looptop.core.model.settings import Settings
from looptop.core.report import agent_phrases, phrases
from looptop.core.text import figures
from looptop.widgets.gauges import gauge_line, gauges_of

HOUR = 3600


def works(agent):
    agent.speaker.tool_called("call", "Bash", agent.clock)


def delegates(agent):
    agent.speaker.tool_called("call", "Task", agent.clock, runs_a_subagent=True)


def asks(agent):
    works(agent)
    agent.turn.asks_for = "Bash"


def retries(agent):
    for _ in range(7):
        agent.turn.retried("429")


def ends(ending, resets=None):
    return lambda agent: agent.turn.end(ending, resets=resets)


def agent_that(*doings, **about):
    """A session for each, the first of which is doing it at noon."""
    agent = MadeAgent(NOON - 21)
    for doing in doings:
        agent.prompt(**about)
        agent.step(100)
        agent.step(200)
        doing(agent)
    return agent


def seen(agent, now=NOON, **fields):
    return replace(snapshot_of("", agent.loop("step"), Settings(), now), last_row_at=NOON, **fields)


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
    snapshot = seen(agent_that(*doings))
    assert (snapshot.agent_state, agent_phrases.state(snapshot)) == (state, words)


@pytest.mark.parametrize(
    ("doing", "words"), [(works, "idle 6h"), (asks, "waiting"), (ends(Ending.FINISHED), "finished")]
)
def test_only_work_that_has_gone_quiet_reads_idle(doing, words):
    assert agent_phrases.state(seen(agent_that(doing), NOON + 6 * HOUR, is_idle=True)) == words


def test_a_status_bar_tells_that_a_quiet_interactive_session_may_be_waiting():
    snapshot = seen(agent_that(works, headless=False), NOON + 420, is_idle=True)
    assert (snapshot.needs_person, agent_phrases.state(snapshot)) == (True, "waiting? · idle 7m")


def test_what_the_agent_is_doing():
    said = [agent_phrases.doing(seen(agent_that(doing))) for doing in (works, asks, ends(Ending.FINISHED))]
    assert said == ["running Bash", "asks to use Bash", None]


def test_a_loop_that_is_over_has_no_forecast():
    settings = Settings(window=1000)
    assert steps_left(agent_that(works).loop("step"), settings) == 8
    over = agent_that(ends(Ending.STOPPED)).loop("step")
    assert (steps_left(over, settings), phrases.forecast(over, settings)) == (None, None)


def test_loops_that_need_a_person_come_first_and_finished_ones_last():
    loops = [seen(agent_that(each)) for each in (asks, retries, ends(Ending.STOPPED), works, ends(Ending.FINISHED))]
    assert all(a.urgency > b.urgency for a, b in pairwise(loops))


@pytest.mark.parametrize(
    ("doing", "state"), [(works, "failed"), (retries, "failed"), (ends(Ending.FINISHED), "failed"), (asks, "waiting")]
)
def test_a_person_gives_a_night_its_state_only_by_being_waited_for(doing, state):
    agent = agent_that(ends(Ending.STOPPED))
    doing(agent.prompt(headless=False))
    found = status(as_night(agent.loop()))
    assert (found.state, found.latest.last_line) == (state, NOON)


def test_retries_are_listed_only_while_they_last():
    agent = agent_that(retries)
    loop = agent.loop("step")
    assert listed(loop) == [("same_error", 1, 1, True)]
    assert listed(loop, same_errors=8) == listed(loop, same_errors=0) == []
    agent.turn.model_answered()
    assert listed(agent.loop("step")) == []


def with_quota(*readings, resets=NOON + HOUR):
    """A step and a reading each ten minutes, up to noon."""
    agent = MadeAgent(NOON - 600 * len(readings) - 1).prompt()
    for used in readings:
        agent.clock += 590
        agent.step(100)
        agent.recorder.read_quota(used, 300, resets, agent.clock)
    return agent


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
    alerts = alerts_of(with_quota(*readings).loop("step"), now).reported()
    assert [(each.first, each.last, each.active, each.is_critical) for each in alerts] == expected


@pytest.mark.parametrize(
    ("readings", "runs_out"),
    [([0.7, 0.8, 0.9], NOON + 600), ([0.88, 0.89, 0.9], None), ([0.9], None), ([0.9, 1], None)],
)
def test_quota_says_when_it_runs_out_if_that_is_before_the_reset(readings, runs_out):
    loop = with_quota(*readings).loop("step")
    assert high_uses(loop)[-1].runs_out == pytest.approx(runs_out, abs=0.01)
    message = alerts_of(loop).worst().message(loop)
    assert f"resets {figures.clock(NOON + HOUR)}" in message
    assert ("runs out" in message) is bool(runs_out)


def test_a_reset_between_two_high_readings_makes_two_alerts():
    agent = with_quota(0.9, resets=NOON + 5)
    agent.step(100)
    agent.recorder.read_quota(0.95, 300, NOON + HOUR, agent.clock)
    assert listed(agent.loop("step")) == [("quota", 0, 0, False), ("quota", 1, 1, True)]


def test_a_quota_can_be_used_up_before_any_row():
    agent = MadeAgent()
    agent.recorder.read_quota(1.0, 300, None, None)
    assert [alert.label for alert in alerts_of(agent.loop("step")).active()] == ["out of quota"]


def test_a_past_quota_alert_says_that_it_was_reset():
    loop = with_quota(0.93).loop("step")
    (alert,) = alerts_of(loop, NOON + 2 * HOUR).shown()
    assert alert.title(loop).endswith(f"was reset {figures.clock(NOON + HOUR)}")


@pytest.mark.parametrize("width", range(26, 60))
def test_a_nearly_full_quotas_gauge_keeps_its_reset(width):
    snapshot = seen(with_quota(0.93))
    said = "".join(span.text for span in gauge_line(gauges_of(snapshot, snapshot.loop), width))
    assert said.endswith(f"93% resets {figures.clock(NOON + HOUR)}")
    assert len(said) <= width


def test_a_reading_from_before_the_reset_is_not_shown():
    assert agent_phrases.tightest_quota(seen(with_quota(0.93))).used == 0.93
    assert agent_phrases.tightest_quota(seen(with_quota(0.93), NOON + 2 * HOUR)) is None


class Watching:
    """A watch that begins before the agent does anything. The two share a clock."""

    def __init__(self, is_night=False, **settings):
        self.agent = MadeAgent()
        self._watched = Watched(MadeSource(self.agent.recorder, is_night), **settings)
        self.agent.clock = self._watched.clock.now
        self.fired = self._watched.fired

    def look(self):
        self._watched.clock.now = self.agent.clock
        return self._watched.look()

    def after(self, seconds):
        self.look()
        self.agent.clock += seconds
        snapshot = self.look()
        return [alert.title(snapshot.loop) for alert in snapshot.active_alerts]


def watching(doing, settings=None, **about):
    watch = Watching(**settings or {})
    watch.agent.prompt(**about).step(100)
    doing(watch.agent)
    return watch


def test_a_request_for_approval_rings_at_once_and_ends_at_the_answer():
    watch = watching(asks, headless=False)
    assert (watch.after(1000), watch.fired) == (["waiting for your answer"], ["waiting"])
    watch.agent.speaker.tool_answered("call", watch.agent.clock)
    assert watch.after(1) == []
    asks(watch.agent)
    assert (len(watch.after(1)), watch.fired) == (1, ["waiting", "waiting"])
    assert listed(watch.agent.loop()) == []


@pytest.mark.parametrize(
    ("doing", "about", "settings", "wait"),
    [
        (works, {"headless": False}, {}, 300),
        (works, {"headless": False}, {"quiet_after": 30}, 30),
        (works, {"headless": False}, {"quiet_after": 0}, None),
        (works, {"headless": True}, {}, None),
        (works, {"headless": False, "may_ask": False}, {}, None),
        (works, {"headless": False, "shows_requests": True}, {}, None),
        (delegates, {"headless": False}, {}, None),
    ],
)
def test_a_call_with_no_answer_may_be_waiting(doing, about, settings, wait):
    watch = watching(doing, settings, **about)
    assert watch.after((wait or 10**4) - 1) == []
    assert watch.after(2) == (["waiting for you, or a long command"] if wait else [])
    assert watch.fired == (["waiting"] if wait else [])
    assert watch.look().needs_person is bool(wait)


TRAINING, QUICK = ("Bash", None, 310), ("Bash", None, 1)


@pytest.mark.parametrize(
    ("earlier", "wait"),
    [
        ([TRAINING], 620),
        ([QUICK] * 9, 300),
        ([TRAINING, QUICK, QUICK, QUICK] * 5, 620),
        ([TRAINING, *[QUICK] * 9], 300),
        ([("Bash", "train", 310), *[QUICK] * 40], 620),
        ([("WebFetch", None, 310)] * 5, 300),
    ],
)
def test_a_call_may_take_twice_as_long_as_its_tool_usually_does(earlier, wait):
    watch = Watching()
    agent = watch.agent.prompt("other", headless=False)
    agent.call(seconds=5000)
    agent.finish()
    agent.prompt(headless=False)
    for tool, arguments, seconds in earlier:
        agent.call(tool, arguments, seconds=seconds)
    agent.call("Bash", "train", seconds=None)
    assert (watch.after(wait - 1), watch.after(2)) == ([], ["waiting for you, or a long command"])


def test_retries_ring_once_they_have_lasted_a_minute():
    watch = watching(retries)
    assert (watch.after(59), watch.fired) == (["7 retries in a row"], [])
    before = watch.look()
    watch.after(2)
    assert watch.look() is not before  # or nobody would be woken to announce it
    watch.after(100)
    assert watch.fired == ["same_error"]


@pytest.mark.parametrize(("doing", "fired"), [(works, ["silence"]), (ends(Ending.FINISHED), [])])
def test_only_an_open_cycle_can_be_silent(doing, fired):
    watch = watching(doing, {"by": "cycle"})
    watch.after(2 * HOUR)
    assert watch.fired == fired


def test_a_quota_rings_again_at_100_percent_and_its_reset_wakes_the_screen():
    watch = watching(works)
    for used in (0.85, 0.9, 1.0, 1.0):
        watch.agent.recorder.read_quota(used, 300, watch.agent.clock + 100, watch.agent.clock)
        watch.look()
    assert watch.fired == ["quota", "quota"]
    assert watch.after(200) == []


def night_of(cycles, pause=30, **settings):
    watch = Watching(is_night=True, **settings)
    for _ in range(cycles):
        watch.agent.clock += pause
        watch.agent.cycle()
    return watch


def test_a_persons_waiting_session_rings_beside_a_night_and_hides_no_silence():
    watch = night_of(2)
    works(watch.agent.prompt())
    asks(watch.agent.prompt(headless=False))
    assert (watch.after(1), watch.fired) == (["waiting for your answer"], ["waiting"])
    watch.after(HOUR)
    assert watch.fired == ["waiting", "silence"]


@pytest.mark.parametrize(
    ("cycles", "pause", "settings", "wait"),
    [(5, 30, {}, 300), (5, 599, {}, 1800), (4, 30, {}, None), (5, 30, {"quiet_after": 0}, None)],
)
def test_a_night_that_starts_no_new_cycle_has_stopped(cycles, pause, settings, wait):
    watch = night_of(cycles, pause, **settings)
    assert watch.after((wait or HOUR) - 1) == []
    assert watch.after(2) == ([f"stopped {wait // 60}m ago, after 5 cycles"] if wait else [])
    watch.after(HOUR)
    assert watch.fired == (["stopped"] if wait else [])


def test_stopped_has_no_bell_and_ends_at_a_new_cycle():
    watch = night_of(5)
    watch.after(HOUR)
    alert = watch.look().worst
    assert (alert.kind, alert.rule.has_bell, alert.is_critical) == ("stopped", False, False)
    watch.agent.prompt()
    assert watch.after(1) == []


def test_stopped_is_not_raised_where_another_alert_says_why():
    watch = night_of(5)
    watch.agent.recorder.read_quota(1.0, 300, None, watch.agent.clock)
    assert watch.after(HOUR) == ["quota 100%"]


def test_a_night_that_had_stopped_before_the_watch_raises_nothing():
    agent = MadeAgent(clock=NOON - 10**8)
    for _ in range(6):
        agent.cycle()
    assert Watched(MadeSource(agent.recorder, is_night=True)).look().active_alerts == ()
