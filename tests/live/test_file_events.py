"""Both ways of hearing of a file's changes."""

import os
import select
import sys

import pytest
from helpers import append, wait_until

from looptop.core.live.events.inotify import Inotify
from looptop.core.live.events.portable import PortableWatcher


@pytest.fixture(params=[PortableWatcher, *([Inotify] if sys.platform == "linux" else [])])
def watcher(request):
    watcher = request.param()
    yield watcher
    watcher.close()


def hears(watcher, folder):
    """Writes until it is heard, since a watch may take a moment to begin."""

    def is_heard():
        append(folder / "t.log", b".")
        return select.select([watcher], [], [], 0.2)[0] and (str(folder), "t.log") in watcher.changes()

    wait_until(is_heard)
    return True


def test_folders_are_heard_as_they_are_added_and_by_the_name_that_they_were_given(watcher, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    os.symlink(tmp_path / "b", tmp_path / "link")
    for folder in (tmp_path / "a", tmp_path / "link"):
        assert watcher.watch(str(folder)) and hears(watcher, folder)
    assert not watcher.watch(str(tmp_path / "missing"))


def test_a_folder_that_is_replaced_is_heard_again(watcher, tmp_path):
    (folder := tmp_path / "a").mkdir()
    assert watcher.watch(str(folder)) and hears(watcher, folder)
    folder.rename(tmp_path / "old")
    folder.mkdir()
    assert watcher.watch(str(folder)) and hears(watcher, folder)
