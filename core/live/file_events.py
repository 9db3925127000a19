"""The system's file watching: inotify on Linux, and nothing elsewhere. Events are only hints of where to look.

It is called directly, since the libraries for it poll, or start `ldconfig`, or take a thread for each folder.
"""

import os
import select
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

# From inotify(7).
_MODIFY, _ATTRIB, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x40, 0x80, 0x100, 0x200
_WANTED = _MODIFY | _ATTRIB | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_EVENT = struct.Struct("iIII")  # the watch, the mask, a cookie, and the length of the name that follows


class FileEvents:
    """Only `wake` is for other threads."""

    def __init__(self) -> None:
        self._libc: Any = None
        self._inotify: int | None = None
        self._watch_of: dict[str, int] = {}
        self._folders_of: dict[int, set[str]] = {}  # a folder can have several paths
        self._woken, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._is_open, self._closing = True, threading.Lock()

    def turn_on(self) -> None:
        if sys.platform == "linux" and self._inotify is None:
            with suppress(ImportError, OSError, AttributeError):
                import ctypes

                self._libc = ctypes.CDLL(None)
                fd = self._libc.inotify_init1(os.O_CLOEXEC | os.O_NONBLOCK)
                self._inotify = fd if fd >= 0 else None

    def watch(self, folder: str) -> bool:
        """False if it will give no events. Folders, not files: a watch on a file goes deaf once that is rotated."""
        if self._inotify is None:
            return False
        watch = self._libc.inotify_add_watch(self._inotify, os.fsencode(folder), _WANTED)
        if watch != self._watch_of.get(folder):
            self.forget(folder)
            if watch >= 0:
                self._watch_of[folder] = watch
                self._folders_of.setdefault(watch, set()).add(folder)
        return watch >= 0

    def forget(self, folder: str) -> None:
        if (watch := self._watch_of.pop(folder, None)) is not None:
            self._folders_of[watch].discard(folder)
            if not self._folders_of[watch]:
                del self._folders_of[watch]
                self._libc.inotify_rm_watch(self._inotify, watch)

    def wait(self, seconds: float) -> set[tuple[str, str]] | None:
        """Returns the folder and name of each file that changed; after a `wake` maybe none, and None on a timeout."""
        fds = [self._woken] if self._inotify is None else [self._woken, self._inotify]
        ready = select.select(fds, [], [], seconds)[0]
        if not ready:
            return None
        if self._woken in ready:
            os.read(self._woken, 1 << 16)
        if self._inotify is None or self._inotify not in ready:
            return set()
        events = _parsed(os.read(self._inotify, 1 << 16))
        return {(folder, name) for watch, name in events for folder in self._folders_of.get(watch, ())}

    def wake(self) -> None:
        with self._closing, suppress(BlockingIOError):
            if self._is_open:
                os.write(self._waker, b".")

    def close(self) -> None:
        with self._closing:
            self._is_open = False
        for fd in (self._woken, self._waker, self._inotify):
            if fd is not None:
                os.close(fd)


def _parsed(events: bytes) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(events):
        watch, _, _, length = _EVENT.unpack_from(events, start)
        start += _EVENT.size + length
        yield watch, os.fsdecode(events[start - length : start].rstrip(b"\0"))
