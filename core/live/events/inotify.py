"""File events on Linux. watchfiles can only be polled for them, which costs either latency or wake-ups."""

import ctypes
import os
import struct
from collections.abc import Iterator

from .file_events import Changes

# From inotify(7).
_MODIFY, _ATTRIB, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x40, 0x80, 0x100, 0x200
_WANTED = _MODIFY | _ATTRIB | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_EVENT = struct.Struct("iIII")  # the watch, the mask, a cookie, and the length of the name that follows


class Inotify:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._fd: int = self._libc.inotify_init1(os.O_CLOEXEC | os.O_NONBLOCK)
        if self._fd < 0:
            raise OSError("no inotify instance is left")
        self._watch_of: dict[str, int] = {}
        self._folders_of: dict[int, set[str]] = {}  # a folder can have several paths

    def fileno(self) -> int:
        return self._fd

    def watch(self, folder: str) -> bool:
        watch = self._libc.inotify_add_watch(self._fd, os.fsencode(folder), _WANTED)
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
                self._libc.inotify_rm_watch(self._fd, watch)

    def changes(self) -> Changes:
        events = _parsed(os.read(self._fd, 1 << 16))
        return {(folder, name) for watch, name in events for folder in self._folders_of.get(watch, ())}

    def close(self) -> None:
        os.close(self._fd)


def _parsed(events: bytes) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(events):
        watch, _, _, length = _EVENT.unpack_from(events, start)
        start += _EVENT.size + length
        yield watch, os.fsdecode(events[start - length : start].rstrip(b"\0"))
