"""Judges another file by how it starts, seen from where a reader stands: could it be the next part of the trace?"""

from collections.abc import Sequence

from ...agents.registry import FORMATS
from ...formats.reader import Reader
from ...formats.recognition import rows_in
from ...formats.recorder import Recorder
from ...model.records import Row
from ...tail.files import BLOCK, OpenFile
from ...tail.following import Opening

_HEAD_SIZES = (2 << 10, BLOCK)  # a little is nearly always enough


def is_numbered(recorder: Recorder) -> bool:
    return _last_number(recorder.rows) is not None


def opening_of(file: OpenFile, reader: Reader, was_rotated: bool) -> Opening:
    """`was_rotated` says that the rows so far are known to lie under a rotated name."""
    opening = Opening(file, head=b"", hole=_leading_nuls(file))
    for size in _HEAD_SIZES:
        opening = opening._replace(head=file.read(opening.hole, size))
        judged = _judge(opening, reader, was_rotated)
        if judged:
            return judged
        if len(opening.head) < size:
            break
    return opening


def _judge(opening: Opening, reader: Reader, was_rotated: bool) -> Opening | None:
    """None if the head is too short to tell."""
    head = opening.head
    has_newline = b"\n" in head
    in_our_format = opening._replace(has_row=True, is_our_format=True)
    if _carries_line_and_numbering_on(head, reader):
        if not has_newline:
            return opening  # until the newline comes, it could as well be the start of a new run
        return in_our_format._replace(finishes_our_line=True, skipped=0)
    if was_rotated and has_newline and _carries_line_on(head, reader):
        return in_our_format._replace(finishes_our_line=True)
    as_ours = _tried(reader.twin(), head)
    if not as_ours.is_empty:
        return in_our_format._replace(skipped=_numbers_between(reader.recorder.rows, as_ours.rows))
    as_any_format = _tried(Reader(Recorder(), FORMATS), head)
    if not as_any_format.is_empty:
        return opening._replace(has_row=True)
    return None


def _leading_nuls(file: OpenFile) -> int:
    """Truncating a file under `2> steps.log` leaves as many as it had bytes."""
    length = 0
    while file.read(length, 1) == b"\0":
        block = file.read(length)
        length += len(block) - len(block.lstrip(b"\0"))
    return length


def _last_number(rows: Sequence[Row]) -> int | None:
    return next((row.n for row in reversed(rows) if row.n is not None), None)


def _numbers_between(before: Sequence[Row], after: Sequence[Row]) -> int | None:
    """None if the numbering does not carry on."""
    last = _last_number(before)
    first = after[0].n if after else None
    if last is None or first is None or first <= last:
        return None
    return first - last - 1


def _carries_line_and_numbering_on(head: bytes, reader: Reader) -> bool:
    """A rotation can fall between two writes of one line."""
    if not reader.unfinished:
        return False
    last = _last_number(reader.recorder.rows[: reader.finished_rows])
    if last is None:
        return False
    joined = _tried(reader.twin(), reader.unfinished + head)
    if any(each.line == 1 for each in joined.unread):
        return False
    numbers = [row.n for row in joined.rows[:2]]
    return numbers == [last + 1] or (numbers == [last + 1, last + 2] and b"\n" in head)


def _carries_line_on(head: bytes, reader: Reader) -> bool:
    """Whether the first line reads at least as well as the rest of ours as it does by itself."""
    if not reader.unfinished:
        return False
    first_line = head[: head.index(b"\n") + 1]
    joined = _tried(reader.twin(), reader.unfinished + first_line)
    apart = _tried(reader.twin(), reader.unfinished + b"\n" + first_line)
    rows_joined, rows_apart = len(rows_in(joined)), len(rows_in(apart))
    if rows_joined == 0:
        return False
    if rows_joined != rows_apart:
        return rows_joined > rows_apart
    return len(joined.unread) <= len(apart.unread)


def _tried(reader: Reader, data: bytes) -> Recorder:
    reader.feed(data)
    reader.settle()
    return reader.recorder
