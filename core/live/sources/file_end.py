"""The last rows of a large file, to show while the whole is read."""

from pathlib import Path

from ..model.trace import Trace
from ..reading.reader import Reader
from .base import Source, State
from .disk import OpenFile

LARGE = 4 << 20
_START, _END = 8 << 10, 64 << 10


class FileEnd(Source):
    def __init__(self, name: str, trace: Trace, modified: float) -> None:
        super().__init__(name)
        self.trace, self.modified = trace, modified
        self.state, self.has_backlog = State.OPEN, True

    def pump(self) -> bool:
        return False


def end_of(path: Path, name: str, format_name: str | None) -> FileEnd | None:
    """None for a small file, and for rows that would not be the same without those before them."""
    try:
        with OpenFile(path) as file:
            if file.size < LARGE:
                return None
            start, end = file.read(0, _START), file.read(file.size - _END, _END)
    except OSError:
        return None
    first = Reader(Trace(), format_name)
    first.feed(start[: start.rfind(b"\n") + 1])
    if not first.trace.rows or first.is_tentative or not first.trace.n:
        return None
    last = first.twin()
    last.feed(end.partition(b"\n")[2])
    last.settle()
    stands_alone = last.trace.rows and last.trace.n and not last.trace.sessions.turns
    return FileEnd(name, last.trace, file.status.st_mtime) if stands_alone else None
