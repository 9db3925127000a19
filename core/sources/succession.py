"""When the path is no longer the file that was being read: does some other file carry its numbering on?"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..model.trace import Trace
from ..reading.reader import Reader
from ..wording.i18n import tr
from .base import BLOCK

_PROBES = (2 << 10, BLOCK)
UNDECIDED_UP_TO = _PROBES[-1]


class Opening(NamedTuple):
    """How a file starts, seen from where a reader stands."""

    file: BinaryIO
    head: bytes
    hole: int  # NULs before the head
    has_row: bool = False
    skipped: int | None = None  # numbers missing before its first; None if it does not carry on at all
    finishes_our_line: bool = False


def open_regular(path: Path) -> BinaryIO:
    # Without O_NONBLOCK, a named pipe put in the file's place would hang the reader.
    file = open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.EINVAL, tr("not a regular file"))
    return file


def siblings(path: Path, since: float) -> Iterator[BinaryIO]:
    """Files named like this one and written since then, oldest first: what rotation leaves behind."""
    path, found = Path(os.path.realpath(path)), list[tuple[float, str]]()
    for entry in os.scandir(path.parent):
        if entry.name.startswith(path.stem) and entry.name != path.name:
            with suppress(OSError):
                found.append((entry.stat().st_mtime, entry.path))
    for modified, sibling in sorted(found):
        if modified >= since:
            with suppress(OSError):
                yield open_regular(Path(sibling))


def opening_of(file: BinaryIO, reader: Reader) -> Opening:
    opening, hole = Opening(file, b"", 0), _hole(file)
    for size in _PROBES:
        head = os.pread(file.fileno(), size, hole)
        opening = Opening(file, head, hole)
        if _finishes_line(head, reader):
            # Until the newline comes, it could as well be the start of a new run.
            return opening._replace(has_row=True, skipped=0, finishes_our_line=True) if b"\n" in head else opening
        ours, last = _tried(reader.twin(), head), reader.trace.n.last_before(reader.trace.rows)
        if ours.rows and None not in (ours.n[0], last) and ours.n[0] > last:
            return opening._replace(has_row=True, skipped=ours.n[0] - last - 1)
        if ours.rows or _tried(Reader(Trace()), head).rows:
            return opening._replace(has_row=True)
        if len(head) < size:
            break
    return opening


def _hole(file: BinaryIO) -> int:
    """How many NULs come first. Truncating a file under `2> steps.log` leaves as many as it had bytes."""
    length = 0
    while (block := os.pread(file.fileno(), BLOCK if length else 1, length)).startswith(b"\0"):
        length += len(block) - len(block.lstrip(b"\0"))
    return length


def _finishes_line(head: bytes, reader: Reader) -> bool:
    """A rotation can fall between two writes of one line."""
    unfinished, last = reader.unfinished, reader.trace.n.last_before(reader.finished_rows)
    if not unfinished or last is None:
        return False
    joined = _tried(reader.twin(), unfinished + head)
    expected = [last + 1, last + 2] if joined.rows > 1 and b"\n" in head else [last + 1]
    return joined.n.values(0, min(2, joined.rows)) == expected and all(each.line > 1 for each in joined.unread.listed())


def _tried(reader: Reader, data: bytes) -> Trace:
    reader.feed(data)
    reader.settle()
    return reader.trace
