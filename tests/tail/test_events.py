import os

import pytest
import watchfiles
from helpers import append, wait_until

from looptop.core.tail import events as events_module
from looptop.core.tail.events import FileEvents


@pytest.fixture
def events():
    events = FileEvents()
    events.turn_on()
    yield events
    events.close()


@pytest.fixture
def steps(monkeypatch):
    """The step of each watch that was begun."""
    steps, watch = [], watchfiles.watch

    def note_and_watch(*paths, **options):
        steps.append(options["step"])
        return watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", note_and_watch)
    return steps


def wait_to_hear(events, folder):
    """Writes until it is heard, since a watch takes a moment to begin."""

    def is_heard():
        append(folder / "t.log", b".")
        heard = events.wait(0.3)
        return heard and (str(folder), "t.log") in heard.files

    wait_until(is_heard)


def test_folders_are_heard_as_they_are_added_and_by_the_name_that_they_were_given(events, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    os.symlink(tmp_path / "b", tmp_path / "link")
    for folder in (tmp_path / "a", tmp_path / "link"):
        assert events.watch(str(folder))
        wait_to_hear(events, folder)
    assert not events.watch(str(tmp_path / "missing"))


def test_a_folder_that_is_replaced_is_heard_again(events, tmp_path):
    folder = tmp_path / "a"
    for old_name in ("first", "second"):
        folder.mkdir()
        assert events.watch(str(folder))
        wait_to_hear(events, folder)
        folder.rename(tmp_path / old_name)


def test_nothing_is_missed_once_the_gap_has_been_reported(events, tmp_path):
    events.watch(str(tmp_path))
    assert events.wait(20).had_a_gap
    append(tmp_path / "t.log", b".")
    assert events.wait(20).files == {(str(tmp_path), "t.log")}


def test_the_step_is_short_while_rows_come_and_long_after_a_quiet_spell(steps, events, tmp_path, monkeypatch):
    events.watch(str(tmp_path))
    wait_until(lambda: steps)
    events.hurry()
    wait_until(lambda: len(steps) == 2)
    monkeypatch.setattr(events_module, "_QUIET_AFTER", 0)
    wait_until(lambda: len(steps) == 3)
    assert steps[0] == steps[2] > steps[1]


def test_a_write_that_was_noticed_before_its_event_still_gets_it(events, tmp_path):
    """Or the file would seem to give no events, and be polled for the rest of the night."""
    events.watch(str(tmp_path))
    assert events.wait(20).had_a_gap
    append(tmp_path / "t.log", b".")
    events.hurry()
    assert events.wait(20).files == {(str(tmp_path), "t.log")}


def test_a_system_that_refuses_to_watch_is_admitted(events, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    wait_until(lambda: not events.watch(str(tmp_path)))
    assert events.wait(20).had_a_gap


def test_a_folder_whose_name_is_not_utf8_does_not_deafen_the_others(events, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    try:
        odd.mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert not events.watch(str(odd))
    assert events.watch(str(tmp_path))
    wait_to_hear(events, tmp_path)
