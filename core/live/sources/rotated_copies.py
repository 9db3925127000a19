"""Tells which files of a folder hold rows that a trace had before it was rotated, and so has counted already."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from .disk import Inode, OpenFile
from .fingerprint import Fingerprint
from .siblings import Sibling, is_named_alike, opened, rotated_from, siblings

_START = 4 << 10
_TRUNCATED_WITHIN = 2.0  # seconds after a copy is made


class _Start(NamedTuple):
    inode: Inode
    read: Fingerprint


class RotatedCopies:
    def __init__(self) -> None:
        self._start_of: dict[str, _Start] = {}
        self._first_copy_of: dict[str, Sibling] = {}

    def __bool__(self) -> bool:
        return bool(self._first_copy_of)

    def note(self, trace: str) -> None:
        """Looks at a trace that is new, or may have changed."""
        before, now, carries_on = self._start_of.get(trace), None, False
        with suppress(OSError), OpenFile(trace) as file:
            now = _Start(file.stamp.inode, Fingerprint(file.read(0, _START)))
            carries_on = before is None or (before.inode == now.inode and before.read.begins(file))
        if before and not carries_on and trace not in self._first_copy_of:
            for each in siblings(trace):
                if each.turn is not None and any(map(before.read.begins, opened([each]))):
                    self._first_copy_of[trace] = each
                    break
        if now and now.read.length:
            self._start_of[trace] = now

    def trace_of(self, path: str) -> str | None:
        """The trace that, by its name, this file could be a rotated copy of."""
        folder, name = os.path.split(path)
        return next((each for old in rotated_from(name) if (each := os.path.join(folder, old)) in self._start_of), None)

    def is_copy(self, path: str, modified: float | None) -> bool:
        """Once a trace has been seen to rotate, the later files that are named that way are its too."""
        first = self._first_copy_of.get(self.trace_of(path) or "")
        if not first or not is_named_alike(path, first.path):
            return False
        return modified is None or modified >= first.stamp.modified_ns / 1e9 - 1e-6

    def may_be_half_rotated(self, path: str) -> bool:
        """Whether it is a fresh copy of a trace that may be about to be truncated."""
        if trace := self.trace_of(path):
            self.note(trace)
            with suppress(OSError), OpenFile(path) as file:
                is_fresh = 0 <= time.time() - os.lstat(path).st_ctime < _TRUNCATED_WITHIN
                return is_fresh and self._start_of[trace].read.begins(file)
        return False
