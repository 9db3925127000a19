"""A watched loop: what it announces, and when it is silent."""

import os

import pytest
from helpers import FIVE_STEPS, REHEARSAL, Watched, append, cycle, cycles

from looptop.core.model.settings import Settings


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
    append(path, REHEARSAL.splitlines(keepends=True)[-1].replace(b": 6,", b": 7,"))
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
    watched.clock.now = then + (patience or 10**6) - 1
    assert (watched.look().live_alerts, watched.look().is_idle) == ((), patience is None)
    if patience:
        watched.clock.now += 2
        watched.look()
        watched.clock.now += 500
        assert (watched.look().live_alerts[-1].active, watched.fired) == (True, ["silence"])
        append(path, data.splitlines(keepends=True)[0])
        assert (watched.look().live_alerts[-1].active, watched.look().is_idle) == (False, False)


def test_a_trace_that_was_long_still_is_idle_and_raises_nothing(path):
    os.utime(path, (0, path.stat().st_mtime - 6 * 3600))
    watched = Watched(path)
    assert (watched.look().is_idle, watched.look().alerts(), watched.fired) == (True, [], [])
