"""File events on any system, by watchfiles."""

import os
import threading
from collections import defaultdict, deque
from contextlib import suppress

import watchfiles

from .file_events import Changes

_STEP_MS = 25  # it reports a change after one to two steps, and wakes once a step even when idle


class PortableWatcher:
    """watchfiles takes its folders at the start, so it is started again when they change."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[str, int]] = {}  # the real path and the inode of each
        self._changes = deque[tuple[str, str]]()
        self._has_changes, self._tell = os.pipe()
        os.set_blocking(self._tell, False)
        self._is_stale, self._is_open = threading.Event(), True
        self._thread = threading.Thread(target=self._run, name="file events", daemon=True)
        self._thread.start()

    def fileno(self) -> int:
        return self._has_changes

    def watch(self, folder: str) -> bool:
        try:
            found = os.path.realpath(folder), os.stat(folder).st_ino
        except OSError:
            self.forget(folder)
            return False
        if self._folders.get(folder) != found:
            self._folders[folder] = found
            self._is_stale.set()
        return True

    def forget(self, folder: str) -> None:
        if self._folders.pop(folder, None):
            self._is_stale.set()

    def changes(self) -> Changes:
        os.read(self._has_changes, 1 << 16)
        return {self._changes.popleft() for _ in range(len(self._changes))}

    def close(self) -> None:
        self._is_open = False
        self._is_stale.set()
        self._thread.join()
        os.close(self._has_changes)
        os.close(self._tell)

    def _run(self) -> None:
        while self._is_stale.wait():
            self._is_stale.clear()
            if not self._is_open:
                return
            written_as = defaultdict[str, list[str]](list)
            for folder, (real, _) in self._folders.copy().items():
                written_as[real].append(folder)
            if written_as:
                with suppress(OSError, RuntimeError):  # out of watches, or a folder went away just now
                    self._pass_on(written_as)

    def _pass_on(self, written_as: dict[str, list[str]]) -> None:
        for changes in watchfiles.watch(
            *written_as, watch_filter=None, debounce=_STEP_MS, step=_STEP_MS, stop_event=self._is_stale, recursive=False
        ):
            for real, name in (os.path.split(path) for _, path in changes):
                self._changes += ((folder, name) for folder in written_as.get(real, ()))
            with suppress(BlockingIOError):
                os.write(self._tell, b".")
