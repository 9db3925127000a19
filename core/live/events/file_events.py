"""Sleeps until a watched folder changes, or another thread has news."""

import os
import select
import sys
import threading
from contextlib import suppress
from typing import Protocol

Changes = set[tuple[str, str]]  # the folder and the name of each file


class Watcher(Protocol):
    def fileno(self) -> int:
        """Readable when there are changes."""
        ...

    def watch(self, folder: str) -> bool: ...

    def forget(self, folder: str) -> None: ...

    def changes(self) -> Changes: ...

    def close(self) -> None: ...


def _system_watcher() -> Watcher:
    if sys.platform == "linux":
        from .inotify import Inotify

        return Inotify()
    from .portable import PortableWatcher

    return PortableWatcher()


class FileEvents:
    """Only `wake` is for other threads."""

    def __init__(self) -> None:
        self._watcher: Watcher | None = None
        self._woken, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._is_open, self._closing = True, threading.Lock()

    def turn_on(self) -> None:
        with suppress(ImportError, OSError):
            self._watcher = self._watcher or _system_watcher()

    def watch(self, folder: str) -> bool:
        """False if it will give no events. Folders, not files: a watch on a file goes deaf once that is rotated."""
        return self._watcher is not None and self._watcher.watch(folder)

    def forget(self, folder: str) -> None:
        if self._watcher:
            self._watcher.forget(folder)

    def wait(self, seconds: float) -> Changes | None:
        """After a `wake` there may be none. None on a timeout."""
        watcher = self._watcher
        ready = select.select([self._woken, watcher.fileno()] if watcher else [self._woken], [], [], seconds)[0]
        if not ready:
            return None
        if self._woken in ready:
            os.read(self._woken, 1 << 16)
        return watcher.changes() if watcher and watcher.fileno() in ready else set()

    def wake(self) -> None:
        with self._closing, suppress(BlockingIOError):
            if self._is_open:
                os.write(self._waker, b".")

    def close(self) -> None:
        with self._closing:
            self._is_open = False
        os.close(self._woken)
        os.close(self._waker)
        if self._watcher:
            self._watcher.close()
