"""Follows a path through everything that can happen to a file. docs/following.md has the table."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..reading.reader import Reader
from ..trace import Trace
from ..values import text
from .base import BLOCK, Change, Source, State, existing_folder
from .fingerprint import Fingerprint
from .logs import Logs
from .rescan import Rescan
from .subagents import Subagents

_AUDITED_AT_ONCE = 4  # blocks
_PROBES = (2 << 10, 64 << 10, 4 << 20)


class _Opening(NamedTuple):
    """How some content starts."""

    has_row: bool
    number: int | None = None
    finishes_our_line: bool = False


def _open(path: Path) -> BinaryIO:
    # Without O_NONBLOCK, a named pipe put in the file's place would hang the reader.
    file = open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.ESPIPE, os.strerror(errno.ESPIPE))
    return file


class FileSource(Source):
    def __init__(self, path: Path, format_name: str | None = None) -> None:
        super().__init__(text(path.name), format_name)
        self.path = path
        self.has_backlog = True
        self._file: BinaryIO | None = None
        self._read = Fingerprint()
        self._stamp = (0, 0)
        self._unaudited: list[int] = []
        self._overwritten = self._seen_shorter = False
        self._subagents = Logs(self.trace, "claude")
        self._find_subagents = Rescan(partial(Subagents().of, [path]))

    def folders(self) -> set[Path]:
        target = Path(os.path.realpath(self.path))
        return {existing_folder(self.path.parent), existing_folder(target.parent)} | self._subagents.folders()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def finish(self) -> None:
        self._subagents.finish()
        super().finish()

    def pump(self) -> bool:
        try:
            more = self._read_on() or self._subagents.pump() or self._look_at_path()
        except (FileNotFoundError, NotADirectoryError) as error:
            self.state, self.error, more = State.GONE if self._file else State.WAITING, error.strerror, False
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
        if not self.trace.kind or self.trace.kind.name == "claude":
            self._subagents.add(self._find_subagents(now=0 < len(data) == read.length) or [])
        if data:
            self._subagents.interleave(data, self.reader)
        return bool(data)

    def _blocks_to_check(self, stamp: tuple[int, int], grew: bool) -> list[int] | range:
        blocks = self._read.blocks
        if stamp != self._stamp:
            self._unaudited = list(blocks)
            return [*blocks[:1], *blocks[1:][-1:]] if grew else blocks
        if grew:
            return blocks[-1:] if self.progress is None else []
        # An edit in the middle, or within one tick of the clock, shows nowhere else. Look when there is time.
        due, self._unaudited = self._unaudited[-_AUDITED_AT_ONCE:], self._unaudited[:-_AUDITED_AT_ONCE]
        return due

    def _look_at_path(self) -> bool:
        """At the end of the open file: is the path something else by now?"""
        status = os.stat(self.path)
        is_ours = self._file is not None and os.path.samestat(status, os.fstat(self._file.fileno()))
        if is_ours and not self._overwritten:
            self.state, self.error = State.OPEN, None
            return False
        if self._overwritten and (copy := next(filter(self._is_longer_copy, self._siblings()), None)):
            return self._adopt(copy, None)  # copied, then truncated: the copy has the lines that we missed
        file = _open(self.path)
        if self._file is None:
            return self._adopt(file, None)
        if not status.st_size:
            self.state = State.REPLACED
            self._seen_shorter = True
            return False
        if self._read.length and self._read.begins(file.fileno()):
            return self._adopt(file, Change.SAVED)
        opening = self._opening(file)
        last = self.trace.n.last_before(self.trace.rows)
        if self.trace.rows and not opening.has_row and status.st_size < _PROBES[-1]:
            self.state = State.REPLACED
            return False
        if last is not None and opening.number is not None and (opening.number > last or opening.finishes_our_line):
            return self._rotate(file, opening, last)
        change = Change.TRUNCATED if self._seen_shorter else Change.REWRITTEN
        return self._start_over(file, change if is_ours else Change.REPLACED)

    def _rotate(self, file: BinaryIO, opening: _Opening, last: int) -> bool:
        if (soonest := opening.number or 0) > last + 1:
            # Rotated more than once since we looked: the files in between are beside it.
            for sibling in self._siblings():
                found = self._opening(sibling)
                if found.number and (last < found.number or found.finishes_our_line) and found.number < soonest:
                    file, opening, soonest = sibling, found, found.number
                    if found.number <= last + 1:
                        break
        if self._read_on():
            return True  # the writer had not quite finished with the old file
        if not opening.finishes_our_line:
            self.reader.finish()
        self._read = Fingerprint()
        return self._adopt(file, Change.ROTATED)

    def _start_over(self, file: BinaryIO, change: Change) -> bool:
        had_rows = self.trace.rows > 0
        self.earlier = self.trace if had_rows else self.earlier
        self.reader, self._read = Reader(Trace(), self.format_name), Fingerprint()
        self._subagents = Logs(self.trace, "claude")
        return self._adopt(file, change if had_rows else None)

    def _adopt(self, file: BinaryIO, change: Change | None) -> bool:
        self.close()
        self._file, self._stamp, self._unaudited = file, (0, 0), []
        self._overwritten = self._seen_shorter = False
        self.state, self.error = State.OPEN, None
        self.changes += [change] if change else []
        return True

    def _opening(self, file: BinaryIO) -> _Opening:
        unfinished = self.reader.unfinished
        for size in _PROBES:
            head = os.pread(file.fileno(), size, 0)
            if unfinished:
                joined = self._probe(unfinished + head)
                # Our unfinished line may be on screen already, as a provisional row.
                last = self.trace.n.last_before(self.trace.rows)
                is_next = last is not None and joined.n[0] in (last, last + 1) and not joined.unread
                if is_next and joined.rows > self._probe(head).rows:
                    if joined.rows > 1 and joined.starts_run[1]:
                        return _Opening(True, joined.n[1])
                    if joined.rows == 1 or joined.n[1] == joined.n[0] + 1:
                        return _Opening(True, joined.n[0], finishes_our_line=True)
            if (alone := self._probe(head)).rows:
                return _Opening(True, alone.n[0])
            if len(head) < size:
                break
        return _Opening(False)

    def _probe(self, head: bytes) -> Trace:
        reader = Reader(Trace(), self.format_name)
        reader.feed(head)
        reader.settle()
        return reader.trace

    def _is_longer_copy(self, file: BinaryIO) -> bool:
        return os.fstat(file.fileno()).st_size > self._read.length > 0 and self._read.begins(file.fileno())

    def _siblings(self) -> Iterator[BinaryIO]:
        """Files named like ours and written since we last read it, oldest first."""
        path, found = Path(os.path.realpath(self.path)), list[tuple[float, Path]]()
        for entry in os.scandir(path.parent):
            if entry.name.startswith(path.stem) and entry.name != path.name:
                with suppress(OSError):
                    found.append((entry.stat().st_mtime, Path(entry)))
        for modified, sibling in sorted(found):
            if modified >= (self.modified or 0):
                with suppress(OSError):
                    yield _open(sibling)
