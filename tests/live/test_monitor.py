import os
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import Clock, append, cycle, cycles, jsonl, wait_until

from looptop.core.live import schedule, watched
from looptop.core.live.monitor import Monitor
from looptop.core.live.opening import Loops
from looptop.core.live.sources import file
from looptop.core.live.sources.base import Source, SourceState
from looptop.core.live.sources.file import FileSource
from looptop.core.live.sources.pipe import PipeSource
from looptop.core.model.settings import Settings
from looptop.core.tail.events import FileEvents
from looptop.core.tail.pacing import Pace


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(cycles([1, 2, 3]))
    return tmp_path / "rastros.jsonl"


@pytest.fixture
def no_timer(monkeypatch):
    monkeypatch.setattr(schedule, "HEARTBEAT", 3600)
    monkeypatch.setattr(schedule, "QUICK_BEAT", 3600)


class CountedSource(FileSource):
    pumps = glances = 0

    def is_still(self):
        self.glances += 1
        return super().is_still()

    def pump(self):
        self.pumps += 1
        return super().pump()


@contextmanager
def running(*sources, listens=True):
    monitor = Monitor(sources, Settings())
    monitor.start()
    try:
        if listens:
            monitor.listen()
        settle(monitor)
        yield monitor
    finally:
        monitor.stop()


def settle(monitor):
    """Waits for the rounds that starting sets off, each time by a change of settings that takes one more."""
    for ceiling in (10**9, 10**9 + 1, 10**9 + 2):
        monitor.change_settings(monitor.snapshots[0].identity, Settings(ceiling=ceiling))
        wait_until(lambda ceiling=ceiling: monitor.snapshots[0].settings.ceiling == ceiling)


def catch_up(monitor):
    while monitor.advance():
        pass


def test_a_write_wakes_its_own_loop_and_no_other(path, no_timer):
    other = CountedSource(path.with_name("other.jsonl"))
    other.path.write_bytes(cycle(1))
    with running(FileSource(path), other) as monitor:
        pumps = other.pumps
        append(path, cycle(4))
        wait_until(lambda: monitor.snapshots[0].rows == 4)
        path.rename(f"{path}.1")
        append(path, cycle(5))
        wait_until(lambda: monitor.snapshots[0].rows == 5)
        assert other.pumps == pumps


def test_events_follow_a_file_into_folders_that_are_yet_to_be_made(tmp_path, no_timer):
    path = tmp_path / "late/deeper/rastros.jsonl"
    with running(FileSource(path)) as monitor:
        path.parent.mkdir(parents=True)
        for n in (1, 2):
            append(path, cycle(n))
            wait_until(lambda n=n: monitor.snapshots[0].rows == n)


def test_a_write_to_a_pipe_wakes_the_monitor(no_timer):
    reading, writing = os.pipe()
    with running(PipeSource(reading, "stdin")) as monitor, open(writing, "wb", buffering=0) as writer:
        for n in (1, 2):
            writer.write(cycle(n))
            wait_until(lambda n=n: monitor.snapshots[0].rows == n)


def test_a_file_that_cannot_be_watched_is_looked_at_quickly(path, monkeypatch):
    monkeypatch.setattr(schedule, "HEARTBEAT", 3600)
    with running(FileSource(path), listens=False) as monitor:
        append(path, cycle(4))
        wait_until(lambda: monitor.snapshots[0].rows == 4)


def test_once_a_row_comes_with_no_event_the_next_are_looked_for_quickly(path, monkeypatch):
    (path.parent / "elsewhere").mkdir()
    os.link(path, unheard := path.parent / "elsewhere/link")  # a write by this name is no event in the trace's folder
    with running(FileSource(path)) as monitor:
        append(unheard, cycle(4))
        monkeypatch.setattr(schedule, "HEARTBEAT", 3600)
        for n in (4, 5, 6):
            wait_until(lambda n=n: monitor.snapshots[0].rows == n)
            append(unheard, cycle(n + 1))


def test_settings_change_for_one_loop_and_prices_for_all(path):
    class Finder:
        found = None

        def look(self):
            return self.found

    monitor = Monitor([FileSource(path), FileSource(path)], Settings(list_prices=False), [finder := Finder()])
    monitor.change_settings(monitor.snapshots[1].identity, Settings(ceiling=7, list_prices=False))
    monitor.use_list_prices()
    catch_up(monitor)
    finder.found = [FileSource(path)]
    catch_up(monitor)
    assert [each.settings for each in monitor.snapshots] == [Settings(), Settings(ceiling=7), Settings()]
    assert len({each.name for each in monitor.snapshots}) == 3


def test_a_failed_search_is_shown():
    class Finder:
        def look(self):
            return 1 / 0

    monitor = Monitor([], Settings(), [Finder()])
    catch_up(monitor)
    (failed,) = monitor.snapshots
    assert failed.source_state is SourceState.FAILED
    assert failed.problem.startswith("stopped by a fault of its own (ZeroDivisionError at test_monitor.py:")


def test_a_thousand_traces_need_few_descriptors(tmp_path):
    paths = [tmp_path / f"{index}.jsonl" for index in range(1000)]
    for path in paths:
        path.write_bytes(cycle(1))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 100, limits[1]))
    try:
        monitor = Monitor([FileSource(path) for path in paths], Settings())
        catch_up(monitor)
        append(paths[-1], cycle(2))
        paths[-1].rename(f"{paths[-1]}.1")
        append(paths[-1], cycle(3))
        catch_up(monitor)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [each.rows for each in monitor.snapshots] == [1] * 999 + [3]


@pytest.fixture
def held_back(monkeypatch):
    monkeypatch.setattr(file, "LARGE", 100_000)
    monkeypatch.setattr("looptop.core.live.monitor._FIRST_FRAME_WITHIN", 3600)


def test_the_end_of_a_large_file_comes_first_and_never_rings(path, held_back):
    path.write_bytes(cycles(range(1, 2001), status="erro"))
    monitor = Monitor([FileSource(path)], Settings(ceiling=500))
    monitor.start(ends_first=True)
    try:
        (first,) = monitor.snapshots
        assert (first.is_preview, first.progress, first.loop.number(first.rows - 1)) == (True, 0, 2000)
        assert first.rows < 2000
        assert (first.alerts.shown(), first.worst) == ([], None)
        monitor.read_on()
        wait_until(lambda: not monitor.has_backlog)
        (whole,) = monitor.snapshots
        assert (whole.is_preview, whole.identity, whole.totals.tokens) == (False, first.identity, 2_000_000)
        assert not monitor.fired
    finally:
        monitor.stop()


def test_the_end_gives_way_to_the_whole_when_a_reading_slice_ends_on_the_last_block(path, held_back, monkeypatch):
    monkeypatch.setattr(watched, "_READING_TIME", -1)  # every slice is one block
    path.write_bytes(cycles(range(1, 2001), status="erro"))
    monitor = Monitor([FileSource(path)], Settings())
    monitor.start(ends_first=True)
    try:
        assert monitor.snapshots[0].is_preview
        monitor.read_on()
        wait_until(lambda: not monitor.has_backlog)
        (whole,) = monitor.snapshots
        assert (whole.is_preview, whole.progress, whole.rows, whole.worst.kind) == (False, None, 2000, "same_error")
    finally:
        monitor.stop()


def test_a_row_that_comes_while_a_large_loop_rests_is_shown_with_no_further_event(path, no_timer, monkeypatch):
    monkeypatch.setattr(watched, "Pace", lambda share: Pace(share, shortest_pause=0.2))
    with running(FileSource(path)) as monitor:
        for n in (4, 5):
            append(path, cycle(n))
            wait_until(lambda n=n: monitor.snapshots[0].rows == n)


def test_a_successor_takes_the_place_of_all_that_was_watched(path):
    successors = []
    awaited = FileSource(path.with_name("missing.jsonl"))
    monitor = Monitor([awaited], Settings(), successor=lambda: successors.pop() if successors else None)
    catch_up(monitor)
    assert ([each.rows for each in monitor.snapshots], monitor.is_overview) == ([0], False)
    successors.append(Loops([FileSource(path), FileSource(path)], [], is_overview=True))
    catch_up(monitor)
    assert ([each.rows for each in monitor.snapshots], monitor.is_overview) == ([3, 3], True)


def test_rows_that_are_numbered_by_their_place_have_no_preview(path, held_back):
    path.write_bytes(jsonl(*({"usage": {"input_tokens": n, "output_tokens": 1}} for n in range(5000))))
    assert FileSource(path).preview() is None


def test_a_failure_of_the_monitor_itself_is_shown_and_blocks_no_pipe(path, monkeypatch):
    reading, writing = os.pipe()
    with running(FileSource(path), PipeSource(reading, "stdin")) as monitor, open(writing, "wb") as writer:
        monkeypatch.setattr(schedule.Schedule, "take_due", lambda _: 1 / 0)
        wait_until(lambda: all("ZeroDivisionError" in (each.problem or "") for each in monitor.snapshots))
        writer.write(b"x" * (100 << 20))


def test_a_working_folder_that_is_removed_does_not_end_the_watch(tmp_path, monkeypatch):
    (tmp_path / "work/out").mkdir(parents=True)
    (tmp_path / "work/out/t.jsonl").write_bytes(cycle(1))
    monkeypatch.chdir(tmp_path / "work")
    with running(FileSource(Path("out/t.jsonl"))) as monitor:
        shutil.rmtree(tmp_path / "work")
        wait_until(lambda: monitor.snapshots[0].source_state is SourceState.GONE)
        settle(monitor)
        assert monitor.snapshots[0].source_state is SourceState.GONE


def test_a_still_file_gets_only_a_glance(path, monkeypatch):
    monkeypatch.setattr(schedule, "_RECHECK_CLOCK", 3600)
    with running(source := CountedSource(path), listens=False) as monitor:
        glances, snapshots = source.glances, monitor.snapshots
        wait_until(lambda: source.glances > glances + 3)
        pumps, glances = source.pumps, source.glances
        wait_until(lambda: source.glances > glances + 10)
        assert (source.pumps, monitor.snapshots is snapshots) == (pumps, True)


def test_time_alone_raises_an_alert_on_a_still_file(path):
    clock = Clock()
    monitor = Monitor([FileSource(path)], Settings(quiet_after=60), clock=clock)
    monitor.start()
    try:
        wait_until(lambda: not monitor.has_backlog)
        clock.now += 61
        wait_until(lambda: [alert.kind for _, alert in monitor.fired] == ["silence"])
    finally:
        monitor.stop()


def test_a_round_that_runs_out_of_time_leaves_the_rest_their_turns(monkeypatch):
    monkeypatch.setattr(schedule, "_LONGEST_ROUND", -1)
    turns, sources, taken = schedule.Schedule(events := FileEvents()), [Source(name) for name in "abc"], []
    turns.set_sources(sources)
    for _ in range(4):
        (source,) = turns.take_due()
        turns.note(source, has_more=True)
        taken.append(source.name)
    events.close()
    assert taken == ["a", "b", "c", "a"]
