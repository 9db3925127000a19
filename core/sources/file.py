"""Follows a path through everything that can happen to a file. docs/following.md has the table."""

import os
from pathlib import Path
from typing import BinaryIO

from ..model.values import text
from .base import BLOCK, ByteSource, Change, State, existing_folder
from .companions import Companions, FindCompanions
from .fingerprint import Fingerprint
from .succession import UNDECIDED_UP_TO, Opening, open_regular, opening_of, siblings

_AUDITED_AT_ONCE = 4  # blocks


class FileSource(ByteSource):
    def __init__(self, path: Path, format_name: str | None = None, companions: FindCompanions | None = None) -> None:
        super().__init__(text(path.name), format_name)
        self.path = self.place = path
        self.has_backlog = True
        self._file: BinaryIO | None = None
        self._read = Fingerprint()
        self._stamp = self._inode = (0, 0)
        self._unaudited = self._audited_to = 0  # counts of blocks
        self._overwritten = self._seen_shorter = False
        self._find_companions = companions
        self._subagents = Companions(path, self.trace, companions)

    def folders(self) -> set[Path]:
        target = Path(os.path.realpath(self.path))
        return {existing_folder(self.path.parent), existing_folder(target.parent)} | self._subagents.folders()

    def is_concerned_by(self, path: str) -> bool:
        return os.path.basename(path) == self.path.name or bool(self._subagents) or self.path.is_symlink()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def pump(self) -> bool:
        try:
            more = self._read_on() or self._subagents.pump() or self._look_at_path()
        except (FileNotFoundError, NotADirectoryError):
            self.state, self.error, more = State.GONE if self._file else State.WAITING, None, False
        except OSError as error:
            self.state, self.error, more = State.UNREADABLE, error.strerror, False
        if not more:
            self.reader.settle()
            self.progress, self.has_backlog = None, False
        return more

    def _read_on(self) -> bool:
        """Reads the open file, wherever it has been moved to, for as long as it holds what was read before."""
        if self._file is None or self._overwritten:
            return False
        fd, read = self._file.fileno(), self._read
        status = os.fstat(fd)
        data = os.pread(fd, read.room, read.length) if status.st_size > read.length else b""
        stamp = (status.st_size, status.st_mtime_ns)
        # Checked after reading, so that new bytes are never taken from a file that was rewritten in between.
        if not read.matches(fd, self._blocks_to_check(stamp, bool(data))):
            self._overwritten, self._seen_shorter = True, status.st_size < read.length
            return False
        self._stamp, self.modified = stamp, status.st_mtime
        if data:
            read.add(data)
            self.progress = read.length / status.st_size if status.st_size - read.length > BLOCK else None
            self._subagents.feed(data, self.reader)
        return bool(data)

    def _blocks_to_check(self, stamp: tuple[int, int], grew: bool) -> list[int] | range:
        blocks = self._read.blocks
        if stamp != self._stamp:
            self._unaudited = len(blocks)
            return [*blocks[:1], *blocks[1:][-1:]] if grew else blocks
        if grew:
            return blocks[-1:] if self.progress is None else []
        # An edit in the middle, or within one tick of the clock, shows nowhere else. Look when there is time.
        due = range(self._audited_to, self._audited_to + min(self._unaudited, _AUDITED_AT_ONCE))
        self._audited_to, self._unaudited = due.stop, self._unaudited - len(due)
        return [block % len(blocks) for block in due]

    def _look_at_path(self) -> bool:
        """At the end of the open file: is the path something else by now?"""
        status = os.stat(self.path)
        is_ours = (status.st_dev, status.st_ino) == self._inode
        if is_ours and not self._overwritten:
            self.state, self.error = State.OPEN, None
            return False
        if self._overwritten:
            for copy in siblings(self.path, self.modified or 0):
                if os.fstat(copy.fileno()).st_size > self._read.length and self._read.begins(copy.fileno()):
                    return self._adopt(copy, None)  # copied, then truncated: the copy has the lines that we missed
        file = open_regular(self.path)
        if not self._read.length:
            return self._adopt(file, None)
        if self._read.begins(file.fileno()):
            return self._adopt(file, Change.SAVED)
        opening = self._successor(file)
        if opening.skipped is not None:
            return self._read_on() or self._rotate(opening)  # the writer may not have been quite done
        self._seen_shorter |= not opening.head
        if not opening.head or (self.trace.rows and not opening.has_row and len(opening.head) < UNDECIDED_UP_TO):
            self.state = State.REPLACED
            return False
        change = Change.TRUNCATED if self._seen_shorter else Change.REWRITTEN
        return self._start_over(file, change if is_ours else Change.REPLACED)

    def _successor(self, file: BinaryIO) -> Opening:
        """After several rotations in a row, the file that comes next is no longer at the path, but beside it."""
        best = opening_of(file, self.reader)
        for sibling in siblings(self.path, self.modified or 0) if self.trace.n else ():
            opening = opening_of(sibling, self.reader)
            if opening.skipped == 0:
                return opening
            if opening.skipped is not None and best.skipped is not None and opening.skipped < best.skipped:
                best = opening
        return best

    def _rotate(self, opening: Opening) -> bool:
        if not opening.finishes_our_line:
            self.reader.finish()
        self._read = Fingerprint()
        if not opening.hole:
            # The bytes that were judged, not whatever the file holds a moment later.
            self._read.add(opening.head)
            self.reader.feed(opening.head)
        return self._adopt(opening.file, Change.ROTATED)

    def _start_over(self, file: BinaryIO, change: Change) -> bool:
        had_rows = self.trace.rows > 0
        self.earlier = self.trace if had_rows else self.earlier
        self.start_afresh()
        self._read = Fingerprint()
        self._subagents = Companions(self.path, self.trace, self._find_companions)
        return self._adopt(file, change if had_rows else None)

    def _adopt(self, file: BinaryIO, change: Change | None) -> bool:
        self.close()
        self._file, self._stamp, self._unaudited = file, (0, 0), 0
        self._inode = (status := os.fstat(file.fileno())).st_dev, status.st_ino
        self._overwritten = self._seen_shorter = False
        self.state, self.error = State.OPEN, None
        if change:
            self.change, self.changes = change, self.changes + 1
        return True
