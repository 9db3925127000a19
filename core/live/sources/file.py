"""Follows a path through everything that can happen to a file. docs/following.md has the table."""

import os
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..model.values import text
from .archives import find_in_archive
from .base import ByteSource, Change, Source, State, existing_folder
from .companions import Companions
from .cursor import Cursor
from .disk import OpenFile, Stamp, stamp_of
from .file_end import end_of
from .fingerprint import Fingerprint
from .siblings import Sibling, is_named_alike, opened, siblings
from .succession import Opening, opening_of

_REMEMBERED_FILES = 1000

_Step = Callable[[], bool]  # it returns whether there may be more to read


def _layout(files: list[Sibling]) -> set[object]:
    """What a rotation changes, and a mere write does not."""
    return {(each.path, each.stamp.inode, each.stamp.size > 0) for each in files}


class FileSource(ByteSource):
    def __init__(self, path: Path, format_name: str | None = None) -> None:
        super().__init__(text(path.name), format_name)
        self.path = self.place = path
        self._plain_path = str(path)  # for a glance, of which converting a Path would be a good part
        self.has_backlog = True
        self._cursor: Cursor | None = None
        self._was_emptied = False  # since the last file at the path was taken up
        self._inode_at_path = (0, 0)  # of that file
        self._finished: deque[Stamp] = deque(maxlen=_REMEMBERED_FILES)  # files that were rotated away
        self._began_ns = time.time_ns()
        self._companions = Companions(path, self.trace)

    def preview(self) -> Source | None:
        return end_of(self.path, self.name, self.format_name)

    def folders(self) -> set[Path]:
        return {existing_folder(path.parent) for path in self._path_and_target()} | self._companions.folders()

    def file_names(self) -> set[str] | None:
        if self._companions:
            return None
        # A path that is awaited may need its folders made first.
        is_there = self.state is State.OPEN
        return {name for path in self._path_and_target() for name in ([path.name] if is_there else path.parts)}

    def close(self) -> None:
        if self._cursor:
            self._cursor.close()

    def is_still(self) -> bool:
        if self.state is State.WAITING:
            return not os.access(self._plain_path, os.F_OK)
        return self._is_unchanged() and not self._companions.are_looked_for

    def pump(self) -> bool:
        try:
            if self._is_unchanged():
                more = self._companions.pump()
            else:
                more = self._read_on() or self._companions.pump() or self._look_at_path()
        except (FileNotFoundError, NotADirectoryError):
            self.state, self.error, more = State.GONE if self._cursor else State.WAITING, None, False
        except OSError as error:
            self.state, self.error, more = State.UNREADABLE, error.strerror, False
        if not more:
            self.reader.settle()
            self.progress, self.has_backlog = None, False
        if not self.may_keep_open:
            self.close()
        return more

    def _path_and_target(self) -> list[Path]:
        return [self.path, Path(os.path.realpath(self.path))] if os.path.islink(self.path) else [self.path]

    def _is_unchanged(self) -> bool:
        """The usual case, at the cost of one system call."""
        try:
            return bool(self._cursor and self.state is State.OPEN and self._cursor.has_all_of(self._stamp_at_path()))
        except OSError:
            return False

    def _stamp_at_path(self) -> Stamp:
        return stamp_of(os.stat(self._plain_path))

    def _read_on(self) -> bool:
        if not self._cursor:
            return False
        data = self._cursor.read_on()
        self._was_emptied |= self._cursor.was_shortened
        self.modified, self.progress = self._cursor.stamp.modified_ns / 1e9, self._cursor.progress
        if data:
            self._feed(data)
        return bool(data)

    def _feed(self, data: bytes) -> None:
        self._companions.feed(data, self.reader)

    def _look_at_path(self) -> bool:
        """At the end of our file: is the path something else by now?"""
        cursor, inode = self._cursor, self._stamp_at_path().inode
        if cursor and inode == cursor.stamp.inode and not cursor.is_spent:
            return self._stay(State.OPEN)
        if not cursor or not cursor.read.length:
            return self._adopt(OpenFile(self.path), Fingerprint())
        file, was_spent = OpenFile(self.path), cursor.is_spent
        self._was_emptied |= not file.size
        beside = siblings(self.path)
        step = self._next_step(cursor, file, beside)
        # Meanwhile the writer may have added to the old file, or rotated again. Then it is judged anew.
        if self._read_on() or cursor.is_spent != was_spent or _layout(siblings(self.path)) != _layout(beside):
            return True
        return step()

    def _next_step(self, cursor: Cursor, file: OpenFile, beside: list[Sibling]) -> _Step:
        """`file` is the one at the path now."""
        if cursor.is_archived:
            return self._after_rotation(cursor, file)
        recent = [each for each in beside if self._may_come_next(each, cursor.stamp)]
        if cursor.is_spent and (copy := self._copy_among(recent, cursor.read)):
            return partial(self._adopt, copy, cursor.read)
        ours = next((each for each in recent if each.stamp.inode == cursor.stamp.inode), None)
        others = [each for each in recent if each is not ours]
        if ours and ours.turn is not None:
            return self._after_rotation(cursor, self._rotated_since(ours, others) or file)
        if cursor.read.begins(file):
            return partial(self._adopt, file, cursor.read, Change.SAVED)
        if not ours and find_in_archive(cursor, self._path_and_target()[-1].name, beside, self._feed):
            cursor.is_archived = True
            return self._after_rotation(cursor, file)
        opening = self._next_in_numbering(file, others)
        return partial(self._start_over, opening) if opening.skipped is None else partial(self._rotate, cursor, opening)

    def _may_come_next(self, sibling: Sibling, ours: Stamp) -> bool:
        is_recent = sibling.stamp.modified_ns >= ours.modified_ns and sibling.stamp not in self._finished
        return is_recent or sibling.stamp.inode == ours.inode

    def _copy_among(self, beside: list[Sibling], read: Fingerprint) -> OpenFile | None:
        """Copied, then truncated: the copy has the lines that we missed, or by its name shows a rotation."""
        likely = [each for each in beside if each.stamp.size > read.length or each.turn is not None]
        return next((file for file in opened(likely) if read.begins(file)), None)

    def _rotated_since(self, ours: Sibling, others: list[Sibling]) -> OpenFile | None:
        """After several rotations in a row, the file that comes next is no longer at the path, but beside it."""
        since = [
            each
            for each in others
            if each.stamp.size and is_named_alike(each.path, ours.path)
            if each.stamp.modified_ns >= ours.stamp.modified_ns
            if each.stamp.modified_ns > min(ours.stamp.modified_ns, self._began_ns)
        ]
        # Within one tick of the clock only the names tell, and some rotations count up while others count down.
        since.sort(key=lambda each: (each.stamp.modified_ns, abs((each.turn or 0) - (ours.turn or 0))))
        return next(opened(since), None)

    def _after_rotation(self, cursor: Cursor, file: OpenFile) -> _Step:
        """What was read now lies under a rotated name, so this file carries on, whatever its numbers."""
        # Rows without numbers may well repeat after a rotation. But a copy is no older than its original.
        was_written_anew = self._was_emptied and file.stamp.modified_ns > cursor.stamp.modified_ns
        has_left_the_path = was_written_anew or cursor.stamp.inode == self._inode_at_path
        if (self.trace.n or not has_left_the_path) and cursor.read.begins(file):
            return partial(self._adopt, file, cursor.read, Change.SAVED)  # ours was but a copy of this one
        opening = opening_of(file, self.reader, was_rotated=True)
        if opening.is_undecided and file.path is self.path:
            return partial(self._stay, State.OPEN)
        is_another_format = opening.has_row and not opening.is_our_format
        return partial(self._start_over, opening) if is_another_format else partial(self._rotate, cursor, opening)

    def _next_in_numbering(self, file: OpenFile, others: list[Sibling]) -> Opening:
        best = opening_of(file, self.reader, was_rotated=False)
        for sibling in opened(others) if self.trace.n else ():
            opening = opening_of(sibling, self.reader, was_rotated=False)
            if opening.skipped == 0:
                return opening
            if opening.skipped is not None and best.skipped is not None and opening.skipped < best.skipped:
                best = opening
        return best

    def _stay(self, state: State) -> bool:
        self.state, self.error = state, None
        return False

    def _rotate(self, cursor: Cursor, opening: Opening) -> bool:
        if opening.has_row and not opening.finishes_our_line:
            self.reader.finish()
        self._finished.append(cursor.stamp)
        # The bytes that were judged, not whatever the file holds a moment later.
        judged = b"" if opening.hole else opening.head
        self._feed(judged)
        return self._adopt(opening.file, Fingerprint(judged), Change.ROTATED)

    def _start_over(self, opening: Opening) -> bool:
        if not opening.head or (self.trace.rows and opening.is_undecided):
            return self._stay(State.REPLACED)
        change = Change.REPLACED
        if opening.file.stamp.inode == self._inode_at_path:
            change = Change.TRUNCATED if self._was_emptied else Change.REWRITTEN
        had_rows = self.trace.rows > 0
        self.earlier = self.trace if had_rows else self.earlier
        self.start_afresh()
        self._companions = Companions(self.path, self.trace)
        return self._adopt(opening.file, Fingerprint(), change if had_rows else None)

    def _adopt(self, file: OpenFile, read: Fingerprint, change: Change | None = None) -> bool:
        self.close()
        self._cursor = Cursor(self.path, file, read)
        if file.path is self.path:
            self._inode_at_path, self._was_emptied = file.stamp.inode, False
        self.state, self.error = State.OPEN, None
        if change:
            self.change, self.changes = change, self.changes + 1
        return True
