"""`looptop demo` and `looptop demo night`."""

import math
import sys
import time
from datetime import datetime, timedelta

import pytest
from helpers import REHEARSAL, read
from screens import running
from terminal import Terminal

from looptop.core.live.loop import Loop, read_once
from looptop.core.model.settings import Settings
from looptop.core.sources.base import State
from looptop.core.text import i18n
from looptop.tui.cli.settings import Appearance
from looptop.tui.demo import script
from looptop.tui.demo.apps import night_app, rehearsal_app
from looptop.tui.demo.night import Night, evening
from looptop.tui.demo.rehearsal import Rehearsal


def whole(source):
    return read_once(source, Settings()).snapshot


def column(trace, name):
    return list(getattr(trace, name).values(0, trace.rows))


@pytest.fixture
def stopwatch(monkeypatch):
    """The real time that a script sees."""

    class Stopwatch:
        now = 100.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(script, "time", watch := Stopwatch())
    return watch


def frames(source, stopwatch, every=0.1):
    loop, began = Loop(source, Settings(), source.clock), stopwatch.now
    while source.state is State.OPEN:
        while loop.advance():
            pass
        yield stopwatch.now - began, loop
        stopwatch.now += every


def test_the_rehearsal_has_the_courses_counts_and_verdicts():
    ours, theirs = whole(Rehearsal(math.inf)).trace, read(REHEARSAL)
    assert (ours.tokens(0, 6), ours.status_words(0, ours.rows)) == (theirs.tokens(0, 6), theirs.status_words(0, 6))


@pytest.mark.parametrize("demo", [Rehearsal, Night])
def test_made_up_rows_go_through_the_catalogue(demo, monkeypatch):
    monkeypatch.setattr(i18n._catalog, "gettext", lambda message: f"«{message}»")
    trace = whole(demo(math.inf)).trace
    texts = [text for text in column(trace, "label") + column(trace, "reason") if text]
    assert len(texts) >= 12
    assert all(text.startswith("«") for text in texts)


@pytest.mark.parametrize("size", [(40, 24), (80, 24)])
async def test_the_rehearsal_ends_on_what_to_try_next(size):
    async with running(rehearsal_app(Appearance(), math.inf), size) as screen:
        await screen.shows("made-up", "62,200 tokens per keep", "same error ×3", "Next: looptop demo night")
        await screen.shows("cycle 3 used 88% of the ceiling")


def test_the_night_is_the_same_each_time():
    first, second = (whole(Night(math.inf, start=1_800_000_000)).steps.trace for _ in range(2))
    assert [first.row(at) for at in range(first.rows)] == [second.row(at) for at in range(second.rows)]


def test_the_night_has_keeps_an_undone_commit_errors_and_a_subagent():
    night = whole(Night(math.inf))
    cycles, steps, totals = night.trace, night.steps.trace, night.summary.totals
    assert (cycles.unit, cycles.rows, totals.keeps, totals.errors) == ("cycle", 40, 18, 4)
    assert cycles.status_word(39) == "running"
    assert (cycles.label[9], cycles.reason[9]) == ("Cache the price list", "commit undone")
    assert totals.usd == pytest.approx(sum(column(steps, "usd")))
    assert totals.cached_share > 0.9
    assert night.summary.breakdown.agents["Explore"].tokens > 0
    times = column(steps, "time")
    assert times == sorted(times)
    assert 8 < (times[-1] - times[0]) / 3600 < 9


def test_the_night_is_refused_only_while_its_quota_is_used_up():
    summary = whole(Night(math.inf)).summary
    trace = summary.trace
    used_up = next(reading for reading in trace.sessions.quota if reading.used >= 1)
    waiting = [at for at in range(trace.rows) if used_up.time < trace.time[at] - 30 < used_up.resets]
    assert waiting == [at for at in range(trace.rows) if trace.status_word(at) == "error"]
    assert max(reading.used for reading in trace.sessions.quota) == 1


def test_the_night_plays_in_about_twenty_seconds_and_verdicts_change_as_it_does(stopwatch):
    tenth_cycle, states, rung, seconds = [], set(), [], 0
    for seconds, loop in frames(Night(), stopwatch, every=0.05):  # noqa: B007
        snapshot = loop.snapshot
        states.add(snapshot.agent_state)
        rung += [alert.kind for alert in loop.fired]
        if snapshot.rows >= 10 and snapshot.trace.unit == "cycle":
            tenth_cycle.append(snapshot.trace.status_word(9))
    assert 18 <= seconds <= 22
    assert list(dict.fromkeys(tenth_cycle)) == ["running", "keep", "discard"]
    assert {"working", "limited"} <= states
    assert set(rung) == {"quota", "same_error"}
    assert [(alert.kind, alert.is_critical) for alert in snapshot.active_alerts()] == [("quota", False)]


@pytest.mark.parametrize("hour", range(0, 24, 3))
def test_the_nights_last_quota_resets_in_the_future_at_any_hour(hour):
    now = datetime(2027, 3, 1, hour, 30)
    start = evening(now)
    assert time.strftime("%H:%M", time.localtime(start)) == "22:04"
    assert now.timestamp() < whole(Night(math.inf, start)).summary.quota[0].resets < (now + timedelta(2)).timestamp()


@pytest.mark.parametrize("size", [(40, 24), (80, 24), (160, 48)])
async def test_the_morning_on_screen(size):
    async with running(night_app(Appearance(), math.inf), size) as screen:
        await screen.shows("made-up", "looptop --claude", "working", "40 cycles", "18 keeps", "quota 85%")
        await screen.press("tab")
        await screen.shows("Tab cycles", "made-up")
        await screen.press("tab", "r")
        await screen.shows("Spent on", "made-up")


NIGHT_UNDER_AUDIT = """
import os, socket, sys
from looptop.tui.demo import night

def audit(event, args):
    writes = event == "open" and not isinstance(args[0], int) and args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    touches_git = event == "open" and "/.git/" in str(args[0])
    acts = event.startswith(("subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system", "os.kill", "os.mkdir"))
    network = event.startswith("socket.") and not (event == "socket.__new__" and args[1] == socket.AF_UNIX)
    if (writes and not str(args[0]).startswith("/dev/")) or touches_git or acts or network:
        os._exit(70)

night.Night.__init__ = lambda self, speed, start, init=night.Night.__init__: init(self, 20 * speed, start)
sys.addaudithook(audit)
from looptop.tui.cli.main import main
main()
"""


def test_on_a_terminal_the_night_keeps_the_promises_and_leaves_the_next_step(tmp_path):
    (tmp_path / ".git/logs").mkdir(parents=True)
    (tmp_path / ".git/logs/HEAD").touch()
    with Terminal([sys.executable, "-B", "-c", NIGHT_UNDER_AUDIT, "demo", "night"], tmp_path) as terminal:
        terminal.until(lambda: "Try Tab" in terminal.text)
        terminal.send("q")
        terminal.until(lambda: b"has worked: looptop --claude" in terminal.raw.rpartition(b"\x1b[?1049l")[2])
        assert terminal.process.wait(30) == 0
