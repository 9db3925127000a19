"""`looptop demo` and `looptop demo night`."""

import math
import re
import sys
from datetime import datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import pytest
from helpers import REHEARSAL, as_report, read
from screens import running
from sizes import assert_fits_every_size
from terminal import Terminal

from looptop.core.findings.breakdown import breakdown
from looptop.core.live.past import histories
from looptop.core.live.reading import read_once
from looptop.core.live.watched import WatchedLoop
from looptop.core.model.settings import Settings
from looptop.core.text import i18n
from looptop.core.text.spans import text_of
from looptop.tui.cli.settings import Appearance
from looptop.tui.demo import script
from looptop.tui.demo.apps import night_app, rehearsal_app
from looptop.tui.demo.night import SETTINGS, NightDemo, last_evening
from looptop.tui.demo.rehearsal import Rehearsal


def whole(source):
    return read_once(source, Settings())


def test_the_rehearsal_has_the_courses_counts_and_verdicts():
    ours, theirs = whole(Rehearsal(math.inf)).loop.rows, read(REHEARSAL).rows
    assert [(row.usage.tokens, row.status) for row in ours] == [(row.usage.tokens, row.status) for row in theirs]


@pytest.mark.parametrize("demo", [Rehearsal, NightDemo])
def test_made_up_rows_go_through_the_catalogue(demo, monkeypatch):
    monkeypatch.setattr(i18n._catalog, "gettext", lambda message: f"«{message}»")
    texts = [text for row in whole(demo(math.inf)).loop.rows for text in (row.title, row.reason) if text]
    assert len(texts) >= 12
    assert all(text.startswith("«") for text in texts)


@pytest.mark.parametrize("size", [(40, 24), (80, 24)])
async def test_the_rehearsal_ends_on_what_to_try_next(size):
    async with running(rehearsal_app(Appearance(), math.inf), size) as screen:
        await screen.shows("made-up", "62.2k", "same error ×3", "Next: looptop demo night")
        await screen.shows("cycle 3 used 88% of the ceiling")


def test_the_night_is_the_same_each_time():
    first, second = (as_report(whole(NightDemo(math.inf, datetime(2026, 3, 1, 22)))) for _ in range(2))
    assert first["rows"] == second["rows"]


def test_the_night_has_keeps_of_real_work_and_each_way_to_have_none():
    night = whole(NightDemo(math.inf))
    loop, totals = night.loop, night.totals
    assert (loop.unit, loop.has_verdicts, totals.rows, totals.keeps, totals.errors) == ("cycle", True, 36, 19, 4)
    assert all(cycle.files and cycle.lines.added for cycle in loop.cycles if cycle.status == "keep")
    reasons = {cycle.reason for cycle in loop.cycles if cycle.status == "discard"}
    assert reasons == {"no commit", "commit undone", "notes only: TODO.md"}
    assert loop.cycles[-1].status == "running"
    assert totals.usage.cached_share > 0.9
    assert breakdown(loop).agents["Explore"].usage.tokens > 0
    times = [step.time for step in loop.steps]
    assert times == sorted(times)


def test_the_night_shows_only_what_claudes_transcripts_could():
    night = whole(NightDemo(math.inf))
    assert (night.loop.quota, night.loop.windows, night.totals.usage.usd_is_estimate) == ((), {}, True)


def test_one_cycle_is_stuck_and_has_a_price():
    report = as_report(whole(NightDemo(math.inf)))
    [stuck] = (alert for alert in report["alerts"] if alert["kind"] == "stuck")
    assert (stuck["first"], stuck["last"], stuck["active"], stuck["tools"]) == (36, 36, True, ["Bash"])
    assert 1 < stuck["usd"] < report["rows"][-1]["usd"]


def test_the_history_shows_that_a_new_prompt_helped():
    *_, history = histories(whole(NightDemo(math.inf)))
    assert [night.prompt for night in history.nights] == list("AAABBB")
    assert (history.change.what, history.change.is_clear) == (("prompt",), True)
    assert history.change.after.usd_per_keep < history.change.before.usd_per_keep


def test_the_night_plays_in_about_twenty_seconds_and_tells_what_happens(monkeypatch):
    stopwatch = SimpleNamespace(seconds=0)
    monkeypatch.setattr(script, "time", SimpleNamespace(monotonic=lambda: stopwatch.seconds))
    night = NightDemo()
    watched = WatchedLoop(night, SETTINGS, night.clock)
    tenth_cycle, rung, captions = [], [], {}
    while not night.has_played:
        has_more = True
        while has_more:
            has_more = watched.advance()
            rung += [alert.kind for alert in watched.fired]
        tenth_cycle += [cycle.status for cycle in watched.snapshot.loop.cycles[9:10]]
        [caption] = night.banner(watched.snapshot, 40)
        captions.setdefault(text_of(caption), stopwatch.seconds)
        stopwatch.seconds += 0.1
    assert 18 <= stopwatch.seconds <= 22
    assert list(dict.fromkeys(tenth_cycle)) == ["running", "keep", "discard"]
    assert rung == ["same_error", "stuck"]
    starts = list(captions.values())
    assert len(starts) == 6
    assert min(later - start for start, later in pairwise(starts)) > 2  # long enough to read


@pytest.mark.parametrize("hour", range(0, 24, 4))
def test_the_night_is_last_night_at_any_hour(hour):
    now = datetime(2027, 3, 1, hour, 30)
    night = NightDemo(math.inf, last_evening(now))
    while night.pump():
        pass
    assert timedelta() < now - datetime.fromtimestamp(night.clock()) < timedelta(hours=26)


@pytest.mark.parametrize("size", [(40, 24), (80, 24), (160, 48)])
async def test_the_morning_and_the_keys_that_it_offers(size):
    async with running(night_app(Appearance(), math.inf), size) as screen:
        await screen.shows("made-up", " looptop ", "working", "Bash repeated ×60 · ~$", "repeating")
        assert "quota" not in screen.text
        await screen.press("tab")
        await screen.shows("steps", "made-up")
        await screen.press("tab", "enter")
        await screen.shows("cycle 36", "the median", "made-up")
        await screen.press("escape", "r")
        await screen.shows("Recap ─", "19 keeps in 36 cycles", "made-up")
        await screen.press("escape", "h")
        await screen.shows("new prompt", "That is better", "made-up")


async def test_the_headline_and_the_recap_beside_it_agree():
    async with running(night_app(Appearance(), math.inf), (160, 48)) as screen:
        await screen.shows("19 keeps in 36 cycles")
        in_recap = re.search(r"at (\S+) a keep", screen.text)[1]
        assert screen.lines[2][screen.lines[3].index("a keep") :].split()[0] == in_recap


@pytest.mark.parametrize("language", i18n.LANGUAGES)
async def test_no_size_crashes_and_nothing_overflows(language):
    i18n.use(language)
    async with running(night_app(Appearance(), math.inf)) as screen:
        await assert_fits_every_size(screen, keys=["tab", "r", "escape", "h"])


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

night.SPEED *= 20
sys.addaudithook(audit)
from looptop.tui.cli.main import main
main()
"""


def test_on_a_terminal_the_night_keeps_the_promises_and_leaves_the_next_step(tmp_path):
    (tmp_path / ".git/logs").mkdir(parents=True)
    (tmp_path / ".git/logs/HEAD").touch()
    with Terminal([sys.executable, "-B", "-c", NIGHT_UNDER_AUDIT, "demo", "night"], tmp_path) as terminal:
        terminal.until(lambda: "Try Enter" in terminal.text)
        terminal.send("q")
        terminal.until(lambda: b"has worked: looptop" in terminal.raw.rpartition(b"\x1b[?1049l")[2])
        assert terminal.process.wait(30) == 0
