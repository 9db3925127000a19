"""Tells which files of a folder hold rows that a trace had before it was rotated, and so has counted already."""

import os
import time
from typing import NamedTuple

from .cursor import Fingerprint
from .files import Inode, OpenFile
from .siblings import Sibling, is_named_alike, names_before_rotation, opened, siblings

_START = 4 << 10  # bytes that a trace is known by
_TRUNCATED_WITHIN = 2.0  # seconds after a copy is made
_ROUNDING = 1e-6  # seconds that a file's time loses as a float


class _Start(NamedTuple):
    inode: Inode
    read: Fingerprint

    def is_start_of(self, file: OpenFile) -> bool:
        return self.inode == file.stamp.inode and self.read.begins(file)


class RotatedCopies:
    def __init__(self) -> None:
        self._start_of: dict[str, _Start] = {}
        self._first_copy_of: dict[str, Sibling] = {}

    @property
    def has_seen_any(self) -> bool:
        return bool(self._first_copy_of)

    def note(self, trace: str) -> None:
        """Looks at a trace that is new, or may have changed."""
        before = self._start_of.get(trace)
        try:
            with OpenFile(trace) as file:
                start = _Start(file.stamp.inode, Fingerprint(file.read(0, _START)))
                carries_on = before is None or before.is_start_of(file)
            if start.read.length:
                self._start_of[trace] = start
        except OSError:
            carries_on = False
        if before and not carries_on and trace not in self._first_copy_of:
            self._find_copy(trace, before)

    def is_copy(self, path: str, modified: float | None) -> bool:
        """Once a trace has been seen to rotate, the later files that are named that way are its too."""
        first = self._first_copy_of.get(self._trace_of(path) or "")
        if first is None or not is_named_alike(path, first.path):
            return False
        return modified is None or modified >= first.stamp.modified_ns / 1e9 - _ROUNDING

    def may_be_half_rotated(self, path: str) -> bool:
        """Whether it is a fresh copy of a trace that may be about to be truncated."""
        trace = self._trace_of(path)
        if trace is None:
            return False
        self.note(trace)
        try:
            with OpenFile(path) as file:
                age = time.time() - os.lstat(path).st_ctime
                return 0 <= age < _TRUNCATED_WITHIN and self._start_of[trace].read.begins(file)
        except OSError:
            return False

    def _find_copy(self, trace: str, start: _Start) -> None:
        for sibling in siblings(trace):
            if sibling.has_rotated_name and any(start.read.begins(file) for file in opened([sibling])):
                self._first_copy_of[trace] = sibling
                return

    def _trace_of(self, path: str) -> str | None:
        """The trace that, by its name, this file could be a rotated copy of."""
        folder, name = os.path.split(path)
        for old_name in names_before_rotation(name):
            trace = os.path.join(folder, old_name)
            if trace in self._start_of:
                return trace
        return None
