"""How a file starts, seen from where a reader stands: could it be the next part of the same trace?"""

from typing import NamedTuple

from ..model.trace import Trace
from ..reading.reader import Reader
from .base import BLOCK
from .disk import OpenFile

_PROBES = (2 << 10, BLOCK)


class Opening(NamedTuple):
    file: OpenFile
    head: bytes
    hole: int  # NULs before the head
    has_row: bool = False
    is_our_format: bool = False
    skipped: int | None = None  # numbers missing before its first; None if the numbering does not carry on
    finishes_our_line: bool = False

    @property
    def is_undecided(self) -> bool:
        """Whether it is too soon to say what the file is."""
        return not self.has_row and len(self.head) < _PROBES[-1]


def opening_of(file: OpenFile, reader: Reader, was_rotated: bool) -> Opening:
    opening, hole = Opening(file, b"", 0), _hole(file)
    for size in _PROBES:
        head = file.read(hole, size)
        opening = Opening(file, head, hole)
        rest_of_our_line = opening._replace(has_row=True, is_our_format=True, finishes_our_line=True)
        if _carries_line_and_numbering_on(head, reader):
            # Until the newline comes, it could as well be the start of a new run.
            return rest_of_our_line._replace(skipped=0) if b"\n" in head else opening
        if was_rotated and b"\n" in head and _carries_line_on(head, reader):
            return rest_of_our_line
        ours, last = _tried(reader.twin(), head), reader.trace.n.last_before(reader.trace.rows)
        if ours.rows:
            first = ours.n[0]
            skipped = first - last - 1 if first is not None and last is not None and first > last else None
            return Opening(file, head, hole, has_row=True, is_our_format=True, skipped=skipped)
        if _tried(Reader(Trace()), head).rows:
            return opening._replace(has_row=True)
        if len(head) < size:
            break
    return opening


def _hole(file: OpenFile) -> int:
    """How many NULs come first. Truncating a file under `2> steps.log` leaves as many as it had bytes."""
    length = 0
    while (block := file.read(length, BLOCK if length else 1)).startswith(b"\0"):
        length += len(block) - len(block.lstrip(b"\0"))
    return length


def _carries_line_and_numbering_on(head: bytes, reader: Reader) -> bool:
    """A rotation can fall between two writes of one line."""
    unfinished, last = reader.unfinished, reader.trace.n.last_before(reader.finished_rows)
    if not unfinished or last is None:
        return False
    joined = _tried(reader.twin(), unfinished + head)
    expected = [last + 1, last + 2] if joined.rows > 1 and b"\n" in head else [last + 1]
    return joined.n.values(0, min(2, joined.rows)) == expected and all(each.line > 1 for each in joined.unread.listed())


def _carries_line_on(head: bytes, reader: Reader) -> bool:
    """Whether the first line reads at least as well as the rest of ours as it does by itself."""
    if not reader.unfinished:
        return False
    line = head[: head.index(b"\n") + 1]
    joined, apart = (_tried(reader.twin(), reader.unfinished + between + line) for between in (b"", b"\n"))
    return joined.rows > 0 and (joined.rows, len(apart.unread)) >= (apart.rows, len(joined.unread))


def _tried(reader: Reader, data: bytes) -> Trace:
    reader.feed(data)
    reader.settle()
    return reader.trace
