import pytest
from helpers import REHEARSAL, cycles

from looptop.core.live.reading import Unreadable, read_once
from looptop.core.live.replay import LONGEST_GAP, SHORTEST_GAP, Replay
from looptop.core.live.sources.file import WholeFile
from looptop.core.model.settings import Settings


@pytest.fixture
def read(tmp_path):
    def read(data, **settings):
        (tmp_path / "t.jsonl").write_bytes(data)
        return read_once(WholeFile(tmp_path / "t.jsonl"), Settings(**settings))

    return read


def seen(snapshot):
    alerts = [(alert.kind, alert.first, alert.last, alert.active) for alert in snapshot.alerts.shown()]
    return snapshot.loop.rows, snapshot.totals, alerts


def test_each_frame_is_what_a_report_of_the_rows_so_far_would_say(read):
    replay, lines = Replay(read(REHEARSAL, ceiling=50_000)), REHEARSAL.splitlines(keepends=True)
    for shown in (1, 6, 3, 5, 2, 4):
        replay.seek(shown)
        assert seen(replay.snapshot()) == seen(read(b"".join(lines[:shown]), ceiling=50_000))


def test_it_stops_at_the_end_and_takes_other_settings(read):
    replay = Replay(read(cycles([1, 2, 3])))
    replay.seek(99)
    assert (replay.shown, replay.playing, replay.snapshot().worst) == (3, False, None)
    replay.set_settings(Settings(ceiling=10))
    assert replay.snapshot().worst.kind == "ceiling"


@pytest.mark.parametrize(
    ("rows", "seconds", "gap"), [(6, 0, 1.5), (24, 0, 0.5), (200, 0, SHORTEST_GAP), (200, 1, 1), (6, 900, LONGEST_GAP)]
)
def test_a_short_trace_plays_slowly_enough_to_follow(read, rows, seconds, gap):
    replay = Replay(read(cycles(range(1, rows + 1), seconds=seconds)))
    assert replay.next_frame(at_least=0.01) == (2, gap)


def test_high_speeds_take_several_rows_a_frame(read):
    replay = Replay(read(cycles(range(1, 201), seconds=1)), speed=128)
    for faster in (True, True):
        replay.change_speed(faster)
    assert (replay.speed, replay.next_frame(at_least=1 / 32)) == (256, (9, 1 / 32))


def test_what_is_no_trace_is_refused(read):
    with pytest.raises(Unreadable, match="no cycles or steps"):
        read(b"dear diary\n")
