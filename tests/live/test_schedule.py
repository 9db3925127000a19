import os
from unittest.mock import Mock

import pytest
from helpers import append, cycle

from looptop.core.live import schedule
from looptop.core.live.schedule import HEARTBEAT, QUICK_BEAT, Schedule
from looptop.core.live.sources.file import FileSource
from looptop.core.tail.events import FileEvents, Heard


class ToldEvents(FileEvents):
    """Never waits: it gives the files that it was told of, and notes how long the wait would have been."""

    files = frozenset()

    def watch(self, folder):
        return True

    def wait(self, seconds):
        self.asked_for = seconds
        heard, self.files = Heard(set(self.files), had_a_gap=False), frozenset()
        return heard


class Desk:
    def __init__(self, folder, loops=1):
        self.paths = [folder / f"{n}.jsonl" for n in range(loops)]
        for path in self.paths:
            append(path, cycle(1))
        self.sources = [FileSource(path) for path in self.paths]
        self.events = ToldEvents()
        self.schedule = Schedule(self.events)
        self.schedule.set_sources(self.sources)
        self.look()
        self.look()

    def look(self):
        self.schedule.look_at(self.sources)
        for source in self.schedule.take_due():
            while source.pump():
                pass
            self.schedule.note(source, has_more=False)

    def write(self, with_event):
        for source in self.sources:
            append(source.path, cycle(2))
            os.utime(source.path, (0, source.modified + 1))
        if with_event:
            self.events.files = {(str(path.parent), path.name) for path in self.paths}
        self.schedule.wait(is_searching=False)
        self.look()

    def pause(self, is_searching=False):
        self.schedule.wait(is_searching)
        return self.events.asked_for


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr(schedule, "time", Mock(monotonic=lambda: 1000.0, thread_time=lambda: 0.0))


def test_a_lone_file_is_left_alone_once_a_write_has_come_with_an_event(tmp_path):
    desk = Desk(tmp_path)
    assert desk.pause() == HEARTBEAT
    desk.write(with_event=True)
    assert desk.pause() == pytest.approx(2, abs=0.1)


def test_a_search_for_more_loops_keeps_the_heartbeat(tmp_path):
    desk = Desk(tmp_path)
    desk.write(with_event=True)
    assert desk.pause(is_searching=True) == HEARTBEAT


def test_several_files_keep_the_heartbeat(tmp_path):
    desk = Desk(tmp_path, loops=2)
    desk.write(with_event=True)
    assert desk.pause() == HEARTBEAT


def test_a_source_that_any_file_may_change_keeps_the_heartbeat(tmp_path):
    desk = Desk(tmp_path)
    desk.sources[0].file_names = lambda: None
    desk.write(with_event=True)
    assert desk.pause() == HEARTBEAT


def test_a_write_with_no_event_brings_quick_looks(tmp_path):
    desk = Desk(tmp_path)
    desk.write(with_event=False)
    assert desk.pause() <= QUICK_BEAT
