"""A place in one file, whatever that file is renamed to."""

from contextlib import suppress
from pathlib import Path

from .base import BLOCK
from .disk import OpenFile, Stamp
from .fingerprint import Fingerprint
from .siblings import opened, siblings

_AUDITED_AT_ONCE = 4  # blocks


class Cursor:
    """It reads on for as long as the file holds what was read before. The file need not stay open in between."""

    def __init__(self, trace_path: Path, file: OpenFile, read: Fingerprint) -> None:
        self.read = read
        self.stamp = file.stamp  # as of the last read
        self.is_overwritten = False
        self.was_shortened = False
        self.is_lost = False  # it was closed, and then went where it cannot be found
        self.is_archived = False  # its bytes are known to lie in a compressed sibling
        self._trace_path, self._last_path = trace_path, file.path
        self._file: OpenFile | None = file
        self._is_checked = False
        self._unaudited = self._audited_to = 0  # counts of blocks

    @property
    def is_spent(self) -> bool:
        return self.is_overwritten or self.is_lost

    @property
    def progress(self) -> float | None:
        return self.read.length / self.stamp.size if self.stamp.size - self.read.length > BLOCK else None

    def has_all_of(self, stamp: Stamp) -> bool:
        """Whether a file with this stamp is ours, with nothing left to read or check."""
        is_done = self._is_checked and not self._unaudited and not self.is_spent
        return is_done and stamp == self.stamp and self.read.length == stamp.size

    def read_on(self) -> bytes:
        file, read = self._open(), self.read
        if not file:
            return b""
        data = file.read(read.length, read.room) if file.size > read.length else b""
        # Checked after reading, so that new bytes are never taken from a file that was rewritten in between.
        if not read.matches(file, self._blocks_to_check(file.stamp, grew=bool(data))):
            self.is_overwritten, self.was_shortened = True, file.size < read.length
            return b""
        self.stamp, self._is_checked = file.stamp, True
        if data:
            read.add(data)
        return data

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _open(self) -> OpenFile | None:
        if self.is_spent:
            return None
        if self._file:
            self._file.refresh()
        else:
            self._file = self._find()
            self.is_lost = self._file is None
        return self._file

    def _find(self) -> OpenFile | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            if (file := OpenFile(self._last_path)).stamp.inode == self.stamp.inode:
                return file
        for file in opened([each for each in siblings(self._trace_path) if each.stamp.inode == self.stamp.inode]):
            if file.stamp.inode == self.stamp.inode:
                self._last_path = file.path
                return file
        return None

    def _blocks_to_check(self, stamp: Stamp, grew: bool) -> list[int] | range:
        blocks = self.read.blocks
        if stamp != self.stamp or not self._is_checked:
            self._unaudited = len(blocks)
            return [blocks[0], blocks[-1]] if grew and len(blocks) > 2 else blocks
        if grew:
            return blocks[-1:] if self.progress is None else []
        # An edit in the middle, or within one tick of the clock, shows nowhere else. Look when there is time.
        due = range(self._audited_to, self._audited_to + min(self._unaudited, _AUDITED_AT_ONCE))
        self._audited_to, self._unaudited = due.stop, self._unaudited - len(due)
        return [block % len(blocks) for block in due]
