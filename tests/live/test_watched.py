"""A watched loop: what it announces, and when it is silent."""

import os
import time

import pytest
from helpers import FIVE_STEPS, REHEARSAL, Watched, append, cycle, cycles
from made import CYCLES, STEPS, drawn, recorded, step

from looptop.core.live.sources.base import Source, SourceState
from looptop.core.live.watched import WatchedLoop
from looptop.core.model.records import Cycle
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage


class MadeSource(Source):
    """The test writes to its recorder. What is there at the first look was there before the watch."""

    def __init__(self, recorder, modified=None, has_many_logs=False):
        super().__init__("made")
        self.recorder, self.state, self.has_backlog = recorder, SourceState.OPEN, True
        self.modified, self.has_many_logs = modified, has_many_logs

    def pump(self):
        self.has_backlog = False
        return False


def keep(tokens, usd=None, **fields):
    return Cycle(usage=Usage(tokens, 0, usd=usd), status="keep", **fields)


def by_rename(path, data):
    path.with_name("new").write_bytes(data)
    path.with_name("new").replace(path)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(cycles([1, 2, 3]))
    return tmp_path / "rastros.jsonl"


def test_only_alerts_that_fire_during_the_watch_are_announced(path):
    path.write_bytes(REHEARSAL)
    watched = Watched(path, ceiling=50_000)
    append(path, cycle(7, 0, "discard"))
    watched.look()
    assert watched.fired == ["no_keep"]
    watched.loop.settings = Settings(ceiling=100)
    watched.look()
    by_rename(path, path.read_bytes().replace(b"comenta", b"edited"))
    watched.look()
    assert watched.fired == ["no_keep"]
    append(path, cycle(8) + cycle(9))
    watched.look()
    assert watched.fired == ["no_keep", "ceiling"]


@pytest.mark.parametrize(
    ("data", "settings", "patience"),
    [
        (cycles([1, 2, 3], seconds=4), {}, 300),
        (cycles([1, 2, 3], seconds=200) + cycles([4, 5, 6, 7], seconds=1, status="erro"), {}, 1000),
        (FIVE_STEPS, {"quiet_after": 90}, 90),
        (FIVE_STEPS, {}, None),
        (cycle(1), {"quiet_after": 0}, None),
    ],
)
def test_silence(path, data, settings, patience):
    path.write_bytes(data)
    os.utime(path, (then := path.stat().st_mtime - 50, then))
    watched = Watched(path, **settings)

    def silences():
        return [alert.active for alert in watched.look().alerts.shown() if alert.kind == "silence"]

    watched.clock.now = then + (patience or 10**6) - 1
    assert (silences(), watched.look().is_idle) == ([], patience is None)
    if patience:
        watched.clock.now += 2
        watched.look()
        watched.clock.now += 500
        assert (silences(), watched.fired) == ([True], ["silence"])
        append(path, data.splitlines(keepends=True)[0])
        assert (silences(), watched.look().is_idle) == ([False], False)


def test_a_trace_that_was_long_still_is_idle_and_raises_nothing(path):
    os.utime(path, (0, path.stat().st_mtime - 6 * 3600))
    watched = Watched(path)
    assert (watched.look().is_idle, watched.look().alerts.shown(), watched.fired) == (True, [], [])


def rings(before, batches, **settings):
    """What rings as each batch of rows comes."""
    watched, heard = Watched(MadeSource(recorder := recorded(before, CYCLES)), **settings), []
    for batch in batches:
        recorder.add_rows(batch)
        watched.look()
        heard.append(" ".join(watched.fired))
        watched.fired.clear()
    return heard


@pytest.mark.parametrize(
    ("before", "batches", "expected"),
    [
        ([], [[84], [90], [1800], [2000]], ["ceiling", "", "ceiling", ""]),
        ([], [[100], [84], [100]], ["ceiling", "", ""]),
        ([], [[84], [1], [84]], ["ceiling", "", "ceiling"]),
        ([], [[1, 84, 1, 84, 1]], ["ceiling ceiling"]),
        ([], [[84], [1800, 1]], ["ceiling", "ceiling"]),
        ([84], [[90], [100]], ["", "ceiling"]),
        ([100, 1, 100], [[100], [1]], ["", ""]),
    ],
)
def test_an_alert_rings_once_and_again_when_it_turns_critical(before, batches, expected):
    rows = [[keep(tokens) for tokens in batch] for batch in (before, *batches)]
    assert rings(rows[0], rows[1:], ceiling=100) == expected


@pytest.mark.parametrize(
    ("before", "picture", "expected"),
    [
        ("k", ".......", {4: "no_keep"}),
        ("k.......k", ".........", {7: "no_keep"}),
        ("k......", "..", {}),
        ("k.......k.....", "....", {2: "no_keep"}),
        ("k", "xxxxxx", {2: "same_error"}),
        ("k", "xxxxxx.", {2: "same_error", 6: "no_keep"}),
        ("k", "xyxyxy", {4: "no_keep"}),
    ],
)
def test_no_keep_rings_only_when_it_is_news(before, picture, expected):
    heard = rings(drawn(before), [[row] for row in drawn(picture)])
    assert {index: kinds for index, kinds in enumerate(heard) if kinds} == expected


def test_a_plateau_rings_once_however_its_small_gains_fall():
    def scoring(*scores):
        return [keep(100, score=score) for score in scores]

    batches = [scoring(0, 90.5, 100), drawn("." * 40), scoring(101), scoring(500), drawn("." * 50)]
    assert rings([], batches, no_keep=0) == ["", "plateau", "", "", "plateau"]


def test_a_guessed_window_fires_again_when_it_is_confirmed():
    watched = Watched(MadeSource(recorder := recorded([step(170_000), step(100)], STEPS)))
    recorder.add_row(step(170_000))
    assert [alert.is_guess for alert in watched.look().active_alerts] == [True]
    recorder.set_window(None, 200_000)
    assert [alert.is_guess for alert in watched.look().active_alerts] == [False]
    assert watched.fired == ["context", "context"]


def test_a_guessed_window_rings_once_and_is_only_logged_after_that():
    recorder, heard = recorded([step(100)]), []
    loop = WatchedLoop(MadeSource(recorder), Settings())
    for tokens in (100, 170_000, 100, 170_000, 100, 170_000):
        recorder.add_row(step(tokens))
        loop.advance()
        heard += [(alert.kind, alert.is_news) for alert in loop.fired]
    assert heard == [("context", True), ("context", False), ("context", False)]


def failures(recorder, session, at):
    speaker = recorder.speaker(session)
    speaker.describe(headless=False)
    speaker.prompted(at)
    for _ in range(3):
        speaker.step(step(5, status="error", reason=session, time=at))


def test_an_alert_does_not_ring_again_when_older_steps_move_its_rows():
    watched = Watched(MadeSource(recorder := recorded(kind=STEPS), has_many_logs=True))
    now = watched.clock.now
    recorder.speaker("main").describe(headless=False)
    recorder.speaker("main").prompted(now + 1)
    failures(recorder, "other", now + 5)
    assert (watched.look().worst.first, watched.fired) == (0, ["same_error"])
    recorder.speaker("main", "late subagent").step(step(5, time=now + 2))
    assert (watched.look().worst.first, watched.fired) == (1, ["same_error"])


def test_the_history_of_a_resumed_session_does_not_ring():
    watched = Watched(MadeSource(recorder := recorded(kind=STEPS), has_many_logs=True))
    failures(recorder, "old", watched.clock.now - 60)
    assert (watched.look().worst.kind, watched.fired) == ("same_error", [])
    failures(recorder, "new", watched.clock.now + 1)
    watched.look()
    assert watched.fired == ["same_error"]


@pytest.mark.parametrize(("ago", "fired"), [(5, ["same_error"]), (15, [])])
def test_a_loop_that_is_found_late_rings_for_what_came_after_the_watch_began(ago, fired):
    failures(recorder := recorded(kind=STEPS), "session", time.time() - ago)
    loop = WatchedLoop(MadeSource(recorder, has_many_logs=True), Settings(), began=time.time() - 10)
    loop.advance()
    assert [alert.kind for alert in loop.fired] == fired


def test_a_row_that_comes_as_the_settings_change_still_rings():
    watched = Watched(MadeSource(recorder := recorded(drawn("kxx"))))
    watched.loop.settings = Settings(ceiling=10)
    recorder.add_rows(drawn("x"))
    watched.look()
    assert watched.fired == ["same_error"]


def test_a_revised_row_makes_no_alert_ring_twice():
    watched = Watched(MadeSource(recorder := recorded(kind=CYCLES)))
    recorder.add_rows(drawn("xxxk" * 5 + "xxx"))
    watched.look()
    recorder.revise_row(0, usage=Usage(5, 0))
    watched.look()
    assert watched.fired == ["same_error"] * 6


def test_a_still_loop_keeps_its_snapshot(path):
    watched = Watched(path)
    first = watched.look()
    watched.clock.now += 10
    assert watched.look() is first
    watched.clock.now += 600
    silent = watched.look()
    watched.clock.now += 0.001
    assert watched.look() is silent is not first


def test_a_loop_that_died_tonight_comes_before_a_healthy_one_and_an_old_one_after():
    def urgency(hours_ago):
        return Watched(MadeSource(recorded(drawn("k")), modified=time.time() - 3600 * hours_ago)).look().urgency

    assert urgency(7) > urgency(0) > urgency(100)


def test_a_limit_in_dollars_with_no_dollars_is_pointed_out():
    assert "no price is known" in Watched(MadeSource(recorded(drawn("k"))), budget_usd=5).look().notes[0]
    assert Watched(MadeSource(recorded([keep(5, usd=1.0)])), budget_usd=5).look().notes == ()
