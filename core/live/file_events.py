"""File events, by watchfiles. They are only hints that it is worth looking: the monitor also looks on a timer."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..sources.base import Source, State

# watchfiles reports a change one to two steps after it happens, and wakes once a step even when idle.
_STEP_MS = 4
_RECHECK_FOLDERS = 3  # seconds
_RETRY = 0.5


class FileEvents:
    def __init__(
        self, sources: Callable[[], list[Source]], roots: set[Path], wake: threading.Event, stop: threading.Event
    ) -> None:
        self._sources, self._roots, self._wake, self._stop = sources, roots, wake, stop

    def run(self) -> None:
        while not self._stop.is_set():
            with suppress(OSError, RuntimeError):  # out of watches, or a folder went away just now
                if folders := self._folders():
                    self._watch(folders)
            self._stop.wait(_RETRY)

    def _folders(self) -> set[Path]:
        return self._roots.union(*(each.folders() for each in self._sources() if each.state is not State.FAILED))

    def _is_ours(self, path: str) -> bool:
        return any(source.is_concerned_by(path) for source in self._sources())

    def _watch(self, folders: set[Path]) -> None:
        """Folders, not files: a watch on a file goes deaf once the file is rotated. Returns when others are needed."""
        import watchfiles

        watched, checked = set(map(os.path.abspath, folders)), time.monotonic()
        step = _STEP_MS * (1 + len(self._sources()) // 20)  # many loops already cost more when idle
        for changes in watchfiles.watch(
            *watched,
            watch_filter=None,
            debounce=step,
            step=step,
            stop_event=self._stop,
            rust_timeout=1000 * _RECHECK_FOLDERS,
            yield_on_timeout=True,
            recursive=False,
            raise_interrupt=False,
        ):
            if any(change != watchfiles.Change.modified or self._is_ours(path) for change, path in changes):
                self._wake.set()
            if any(change == watchfiles.Change.deleted and path in watched for change, path in changes):
                return
            if time.monotonic() - checked >= _RECHECK_FOLDERS + len(watched) / 5:  # each costs a few system calls
                checked = time.monotonic()
                if folders != self._folders():
                    return
