"""Follows a path through everything that can happen to a file. docs/reference/following.md has the table."""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from .cursor import Cursor, Fingerprint
from .files import BLOCK, OpenFile, Stamp, open_regular, stamp_of
from .siblings import Sibling, is_named_alike, names_before_rotation, opened, siblings

_REMEMBERED_FILES = 1000
_ARCHIVE_ROUNDING_NS = 10**9  # an archive may have its original's time in whole seconds


class Change(Enum):
    """What happened to a file, other than growing."""

    SAVED = auto()
    ROTATED = auto()
    TRUNCATED = auto()
    REWRITTEN = auto()
    REPLACED = auto()


class Opening(NamedTuple):
    """How another file starts, seen from the rows so far: could it be the next part of the same trace?"""

    file: OpenFile
    head: bytes  # what was judged
    hole: int  # how many NULs come before the head
    has_row: bool = False
    is_our_format: bool = False
    skipped: int | None = None  # how many numbers are missing before its first; None if they do not carry on
    finishes_our_line: bool = False

    @property
    def is_undecided(self) -> bool:
        """Whether it is too soon to say what the file is."""
        return not self.has_row and len(self.head) < BLOCK


class RowMaker(Protocol):
    """Takes a followed file's bytes, and judges other files by the rows that it has made of them."""

    @property
    def has_rows(self) -> bool: ...

    @property
    def has_numbered_rows(self) -> bool: ...

    def feed(self, data: bytes) -> None: ...

    def end_line(self) -> None:
        """Nothing more will be added to the last line."""

    def start_over(self) -> None:
        """What comes next is a new run."""

    def opening_of(self, file: OpenFile, was_rotated: bool) -> Opening: ...


# What to do about a change. It is decided first and done later, and returns whether there may be more to read.
_Move = Callable[[], bool]


class Follower:
    """A path that is missing or cannot be read is an OSError from `read_on` or `look_at_path`. Just try again later."""

    def __init__(self, path: Path, rows: RowMaker) -> None:
        self.path = path
        self.change: Change | None = None  # the latest, of `changes` in all
        self.changes = 0
        self.is_undecided = False  # the path has new content, with no row yet to tell what it is
        self.modified: float | None = None
        self.progress: float | None = None
        self._rows = rows
        self._cursor: Cursor | None = None
        self._inode_at_path = (0, 0)  # of the last file that was taken up there
        self._was_emptied = False  # since then
        self._rotated_away: deque[Stamp] = deque(maxlen=_REMEMBERED_FILES)
        self._began_ns = time.time_ns()

    @property
    def has_begun(self) -> bool:
        return self._cursor is not None

    def is_unchanged(self) -> bool:
        """The usual case, at the cost of one system call."""
        try:
            return self._cursor is not None and self._cursor.has_all_of(stamp_of(os.stat(self.path)))
        except OSError:
            return False

    def read_on(self) -> bool:
        """Reads a block of our file, wherever that is now. True if there was one."""
        cursor = self._cursor
        if cursor is None:
            return False
        data = cursor.read_on()
        self._was_emptied |= cursor.was_shortened
        self.modified = cursor.stamp.modified_ns / 1e9
        self.progress = cursor.progress
        if data:
            self._rows.feed(data)
        return bool(data)

    def look_at_path(self) -> bool:
        """At the end of our file: is the path something else by now? True if there may be more to read."""
        self.is_undecided = False
        cursor = self._cursor
        inode = stamp_of(os.stat(self.path)).inode
        if cursor and inode == cursor.stamp.inode and not cursor.is_spent:
            return False
        file = OpenFile(self.path)
        if cursor is None or not cursor.seen.length:
            return self._take_up(file, Fingerprint())
        was_spent = cursor.is_spent
        self._was_emptied |= not file.size
        beside = siblings(self.path)
        move = self._choose_move(cursor, file, beside)
        # Meanwhile the writer may have added to the old file, or rotated again. Then it is judged anew.
        if self.read_on() or cursor.is_spent != was_spent:
            return True
        if _layout(siblings(self.path)) != _layout(beside):
            return True
        return move()

    def close(self) -> None:
        """Lets go of the descriptor. The file is found again at the next read."""
        if self._cursor:
            self._cursor.close()

    # Deciding what happened. `file` is the one at the path now.

    def _choose_move(self, cursor: Cursor, file: OpenFile, beside: list[Sibling]) -> _Move:
        if cursor.is_archived:
            return self._move_after_rotation(cursor, file)
        recent = [each for each in beside if self._may_come_next(each, cursor.stamp)]
        copy = _copy_among(recent, cursor.seen) if cursor.is_spent else None
        if copy:
            return partial(self._take_up, copy, cursor.seen)
        ours = next((each for each in recent if each.stamp.inode == cursor.stamp.inode), None)
        others = [each for each in recent if each is not ours]
        if ours and ours.has_rotated_name:
            return self._move_after_rotation(cursor, self._rotated_since(ours, others) or file)
        if cursor.seen.begins(file):
            return partial(self._take_up, file, cursor.seen, Change.SAVED)
        if not ours and self._finish_from_archive(cursor, beside):
            cursor.is_archived = True
            return self._move_after_rotation(cursor, file)
        opening = self._next_in_numbering(file, others)
        if opening.skipped is None:
            return partial(self._start_over, opening)
        return partial(self._rotate, cursor, opening)

    def _may_come_next(self, sibling: Sibling, ours: Stamp) -> bool:
        if sibling.stamp.inode == ours.inode:
            return True
        return sibling.stamp.modified_ns >= ours.modified_ns and sibling.stamp not in self._rotated_away

    def _rotated_since(self, ours: Sibling, others: list[Sibling]) -> OpenFile | None:
        """After several rotations in a row, the file that comes next is no longer at the path, but beside it."""

        def is_later(sibling: Sibling) -> bool:
            if sibling.stamp.modified_ns == ours.stamp.modified_ns:
                return sibling.stamp.modified_ns > self._began_ns
            return sibling.stamp.modified_ns > ours.stamp.modified_ns

        def order(sibling: Sibling) -> tuple[int, int]:
            # Within one tick of the clock only the names tell, and some rotations count up while others count down.
            distance = abs((sibling.number or 0) - (ours.number or 0))
            return sibling.stamp.modified_ns, distance

        later = [each for each in others if each.stamp.size and is_named_alike(each.path, ours.path) and is_later(each)]
        return next(opened(sorted(later, key=order)), None)

    def _move_after_rotation(self, cursor: Cursor, file: OpenFile) -> _Move:
        """What was read now lies under a rotated name, so this file carries on, whatever its numbers."""
        # Rows without numbers may well repeat after a rotation. But a copy is no older than its original.
        was_written_anew = self._was_emptied and file.stamp.modified_ns > cursor.stamp.modified_ns
        has_left_the_path = was_written_anew or cursor.stamp.inode == self._inode_at_path
        may_be_the_original = self._rows.has_numbered_rows or not has_left_the_path
        if may_be_the_original and cursor.seen.begins(file):
            return partial(self._take_up, file, cursor.seen, Change.SAVED)  # ours was but a copy of this one
        opening = self._rows.opening_of(file, was_rotated=True)
        if opening.is_undecided and file.path is self.path:
            return _wait
        if opening.has_row and not opening.is_our_format:
            return partial(self._start_over, opening)
        return partial(self._rotate, cursor, opening)

    def _next_in_numbering(self, file: OpenFile, others: list[Sibling]) -> Opening:
        best = self._rows.opening_of(file, was_rotated=False)
        if not self._rows.has_numbered_rows:
            return best
        for sibling in opened(others):
            opening = self._rows.opening_of(sibling, was_rotated=False)
            if opening.skipped == 0:
                return opening
            if opening.skipped is not None and best.skipped is not None and opening.skipped < best.skipped:
                best = opening
        return best

    def _finish_from_archive(self, cursor: Cursor, beside: list[Sibling]) -> bool:
        """Whether a compressed sibling begins with what was read. logrotate's `compress` makes one at once."""
        own_name = os.path.basename(os.path.realpath(self.path))
        earliest = cursor.stamp.modified_ns - _ARCHIVE_ROUNDING_NS
        for each in beside:
            name, suffix = os.path.splitext(os.path.basename(each.path))
            is_archive = suffix == ".gz" and own_name in names_before_rotation(name)
            is_recent = each.stamp.size > 0 and each.stamp.modified_ns > earliest
            if is_archive and is_recent and _read_archive(each.path, cursor, self._rows.feed):
                return True
        return False

    # Acting on it.

    def _rotate(self, cursor: Cursor, opening: Opening) -> bool:
        if opening.has_row and not opening.finishes_our_line:
            self._rows.end_line()
        self._rotated_away.append(cursor.stamp)
        # The bytes that were judged, not whatever the file holds a moment later.
        judged = b"" if opening.hole else opening.head
        self._rows.feed(judged)
        return self._take_up(opening.file, Fingerprint(judged), Change.ROTATED)

    def _start_over(self, opening: Opening) -> bool:
        had_rows = self._rows.has_rows
        if not opening.head or (had_rows and opening.is_undecided):
            self.is_undecided = True
            return False
        if not had_rows:
            change = None
        elif opening.file.stamp.inode != self._inode_at_path:
            change = Change.REPLACED
        elif self._was_emptied:
            change = Change.TRUNCATED
        else:
            change = Change.REWRITTEN
        self._rows.start_over()
        return self._take_up(opening.file, Fingerprint(), change)

    def _take_up(self, file: OpenFile, read: Fingerprint, change: Change | None = None) -> bool:
        """Goes on in this file, after the bytes that are `read` already."""
        self.close()
        self._cursor = Cursor(self.path, file, read)
        if file.path is self.path:
            self._inode_at_path = file.stamp.inode
            self._was_emptied = False
        if change:
            self.change = change
            self.changes += 1
        return True


def _wait() -> bool:
    return False


def _layout(files: list[Sibling]) -> set[object]:
    """What a rotation changes, and a mere write does not."""
    return {(each.path, each.stamp.inode, each.stamp.size > 0) for each in files}


def _copy_among(beside: list[Sibling], read: Fingerprint) -> OpenFile | None:
    """Copied, then truncated: the copy has the lines that we missed, or by its name shows a rotation."""
    likely = [each for each in beside if each.stamp.size > read.length or each.has_rotated_name]
    return next((file for file in opened(likely) if read.begins(file)), None)


def _read_archive(path: str, cursor: Cursor, feed: Callable[[bytes], None]) -> bool:
    """Whether it begins with what the cursor has read. If so, `feed` gets what the cursor missed."""
    import gzip
    import zlib

    is_ours = False
    with suppress(OSError, EOFError, zlib.error), open_regular(path) as packed, gzip.open(packed) as unpacked:

        def read(offset: int, size: int) -> bytes:
            unpacked.seek(offset)
            return unpacked.read(size)

        is_ours = cursor.seen.matches(read, cursor.seen.blocks)
        # A cursor that still has the old file open reads the rest itself.
        if is_ours and cursor.is_spent:
            while rest := unpacked.read(BLOCK):
                feed(rest)
    return is_ours
