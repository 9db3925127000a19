"""Several logs of one agent, which only ever grow, read into one trace in the order of their timestamps."""

import io
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..model.trace import Trace
from ..model.values import text
from ..reading.reader import Reader
from .base import BLOCK

_STAMP = re.compile(rb'"timestamp": ?"([^"]{1,40})"')
_NEVER = b"\xff"


def _stamp(lines: bytes) -> bytes:
    """ISO times sort as text. A line without one sorts first, so it is never held back."""
    found = _STAMP.search(lines)
    return found[1] if found else b""


class _Log:
    """It keeps no file open: a night can leave more logs than a process may hold."""

    def __init__(self, path: Path, reader: Reader) -> None:
        self.path, self.reader = path, reader
        self.offset = self.size = 0
        self.next_stamp = b""

    def look(self) -> float:
        try:
            status = os.stat(self.path)
        except OSError:
            return 0
        if self.offset >= self.size and status.st_size > self.offset:
            self.next_stamp = _stamp(self._peek())
        self.size = status.st_size
        return status.st_mtime

    def read(self, until: bytes) -> None:
        """Reads at least one line, and on to the first that is stamped later than `until`."""
        data = self._peek()
        taken, self.next_stamp = len(data), b""
        if until != _NEVER:
            lines = io.BytesIO(data)
            taken = len(lines.readline())
            for line in lines:
                if (stamp := _stamp(line)) > until:
                    self.next_stamp = stamp
                    break
                taken += len(line)
        self.offset += taken
        self.size = self.size if data else self.offset
        self.reader.feed(data[:taken])
        if self.offset >= self.size:
            self.reader.settle()

    def _peek(self) -> bytes:
        try:
            with open(self.path, "rb") as file:
                file.seek(self.offset)
                return file.read(BLOCK)
        except OSError:
            return b""


class Logs:
    problem: str | None = None

    def __init__(self, trace: Trace, format_name: str, companions: Callable[[Path], list[Path]] = lambda _: []) -> None:
        self._trace, self._format_name = trace, format_name
        self._logs: dict[Path, _Log] = {}
        self._behind: list[_Log] = []
        self.modified: float | None = None

    def __len__(self) -> int:
        return len(self._logs)

    @property
    def progress(self) -> float | None:
        size, left = sum(log.size for log in self._behind), sum(log.size - log.offset for log in self._behind)
        return 1 - left / size if left > BLOCK else None

    def add(self, keys: Iterable[str | Path]) -> None:
        if new := [path for path in map(Path, keys) if path not in self._logs]:
            self._logs |= {path: _Log(path, Reader(self._trace, self._format_name, text(path.name))) for path in new}
            self._look()

    def folders(self) -> set[Path]:
        return {path.parent for path in list(self._logs)[-20:]}

    def pump(self, until: bytes = _NEVER) -> bool:
        """Reads a little of the log that is furthest behind, unless that too is later than `until`."""
        if self._logs and not self._behind and until == _NEVER:
            self._look()
        self._behind.sort(key=lambda log: log.next_stamp)
        if not self._behind or self._behind[0].next_stamp > until:
            return False
        log, *others = self._behind
        log.read(min(until, others[0].next_stamp) if others else until)
        if log.offset >= log.size:
            self._behind = others
        return True

    def interleave(self, data: bytes, reader: Reader) -> None:
        """Feeds another file's reader, letting these logs catch up before each of its lines."""
        if not self._behind:
            reader.feed(data)
            return
        fed = offset = 0
        for line in io.BytesIO(data):
            if self._behind and (stamp := _stamp(line)) > min(log.next_stamp for log in self._behind):
                reader.feed(data[fed:offset])
                fed = offset
                while self.pump(until=stamp):
                    pass
            offset += len(line)
        reader.feed(data[fed:])

    def finish(self) -> None:
        for log in self._logs.values():
            log.reader.finish()

    def _look(self) -> None:
        self.modified = max((log.look() for log in self._logs.values()), default=0) or None
        self._behind = [log for log in self._logs.values() if log.offset < log.size]
