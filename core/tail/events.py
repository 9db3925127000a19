"""Sleeps until a watched folder changes, or another thread has news. Events are only hints of where to look."""

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

# watchfiles reports a change after one or two steps, and wakes once a step even when nothing happens.
# So the step is short while rows are coming, and long once they have stopped.
_SHORT_STEP_MS = 7
_LONG_STEP_MS = 100
_QUIET_AFTER = 10.0  # seconds
# A change of step restarts watchfiles, which drops the events on their way. So they get this long to arrive.
_EVENTS_ARRIVE_IN = 0.5  # seconds
_RETRY_AFTER = 5.0  # seconds


class Heard(NamedTuple):
    files: set[tuple[str, str]]  # the folder and the name of each that changed
    had_a_gap: bool  # listening has begun or begun again, and what changed just before gave no event


class _WatchedFolder(NamedTuple):
    real_path: str
    inode: int


class _StopCondition:
    """What watchfiles takes as its `stop_event`. It asks once a step, from when its watches are in place."""

    def __init__(self, should_stop: Callable[[], bool], on_listening: Callable[[], None]) -> None:
        self._should_stop = should_stop
        self._on_listening = on_listening
        self._was_asked = False

    def is_set(self) -> bool:
        if not self._was_asked:
            self._was_asked = True
            self._on_listening()
        return self._should_stop()


class FileEvents:
    """Any thread may call `wake` and `close`. The rest is for the one that waits."""

    def __init__(self) -> None:
        self._folders: dict[str, _WatchedFolder] = {}  # by the path that each was given as
        self._first_hurry = -math.inf  # after a quiet spell
        self._last_hurry = -math.inf
        self._is_closed = False
        self._has_failed = False
        self._thread = threading.Thread(target=self._run, name="file events", daemon=True)
        self._must_restart = threading.Event()  # watchfiles takes its folders only at its start
        self._woken = threading.Event()
        self._lock = threading.Lock()  # for the next two
        self._files: set[tuple[str, str]] = set()
        self._had_a_gap = False

    def turn_on(self) -> None:
        """Until then nothing is watched, and watchfiles is not loaded."""
        if self._thread.ident is None:
            self._thread.start()

    def watch(self, folder: str) -> bool:
        """False if it will give no events. Folders, not files: a watch on a file goes deaf once that is rotated."""
        found = _watchable(folder)
        if found is None:
            self.forget(folder)
            return False
        if self._folders.get(folder) != found:
            self._folders[folder] = found
            self._must_restart.set()
        return self._thread.is_alive() and not self._has_failed

    def forget(self, folder: str) -> None:
        if self._folders.pop(folder, None):
            self._must_restart.set()

    def hurry(self) -> None:
        """Rows are coming, so changes should be reported at once for a while."""
        now = time.monotonic()
        if now - self._last_hurry > _QUIET_AFTER:
            self._first_hurry = now
        self._last_hurry = now

    def wait(self, seconds: float) -> Heard | None:
        """None on a timeout. After a `wake` there may be no files."""
        if not self._woken.wait(seconds):
            return None
        with self._lock:
            self._woken.clear()
            heard = Heard(self._files, self._had_a_gap)
            self._files = set()
            self._had_a_gap = False
        return heard

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._is_closed = True
        self._must_restart.set()
        if self._thread.is_alive():
            self._thread.join()  # Python aborts if it exits while a thread is inside watchfiles

    def _run(self) -> None:
        while True:
            self._must_restart.clear()
            if self._is_closed:
                return
            paths_of = defaultdict[str, list[str]](list)  # by real path, since a folder can have several
            for path, folder in self._folders.copy().items():
                paths_of[folder.real_path].append(path)
            if not paths_of:
                self._must_restart.wait()
                continue
            try:
                self._listen(paths_of)
            except (OSError, RuntimeError):
                # The system is out of watches, a folder went away just now, or a file's name is not UTF-8.
                self._has_failed = True
                self._note_gap()
                self._must_restart.wait(_RETRY_AFTER)

    def _listen(self, paths_of: dict[str, list[str]]) -> None:
        """Until the folders or the step must change."""
        import watchfiles

        step = self._step_ms()
        stop = _StopCondition(
            should_stop=lambda: self._must_restart.is_set() or self._step_ms() != step,
            on_listening=self._note_listening,
        )
        batches = watchfiles.watch(
            *paths_of,
            watch_filter=None,
            debounce=step,
            step=step,
            stop_event=stop,
            rust_timeout=0,
            force_polling=False,  # where no events come, our own looks are cheaper
            recursive=False,
        )
        for batch in batches:
            with self._lock:
                for _, changed in batch:
                    real_path, name = os.path.split(changed)
                    self._files.update((path, name) for path in paths_of.get(real_path, ()))
                self._woken.set()

    def _step_ms(self) -> int:
        now = time.monotonic()
        is_busy = self._first_hurry + _EVENTS_ARRIVE_IN < now < self._last_hurry + _QUIET_AFTER
        return _SHORT_STEP_MS if is_busy else _LONG_STEP_MS

    def _note_listening(self) -> None:
        self._has_failed = False
        self._note_gap()

    def _note_gap(self) -> None:
        with self._lock:
            self._had_a_gap = True
            self._woken.set()


def _watchable(folder: str) -> _WatchedFolder | None:
    """None for a folder that watchfiles would refuse, and all the others with it."""
    try:
        real_path = os.path.realpath(folder)
        real_path.encode()
        inode = os.stat(folder).st_ino
    except (OSError, UnicodeError):
        return None
    if not os.access(folder, os.R_OK):
        return None
    return _WatchedFolder(real_path, inode)
