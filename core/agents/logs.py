"""Several logs of one agent, which only ever grow, read into one trace in the order of their timestamps."""

import io
import os
import time
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush, nlargest
from itertools import islice
from pathlib import Path

from ..model.trace import Trace
from ..model.values import text
from ..reading.reader import Reader
from .base import BLOCK
from .disk import read_at
from .listing import LIVELY, MOST_LIVELY
from .stamps import first_stamp, last_stamp

_LEAST_LIVELY = _SWEPT_AT_ONCE = 4  # logs
_FIRST_PEEK = 4096  # bytes

# A line's place among all: its timestamp, and then its log's rank.
Place = tuple[bytes, int]
_THE_END: Place = (b"\xff", 0)


class _Log:
    def __init__(self, path: Path, reader: Reader, rank: int, is_companion: bool) -> None:
        self.path, self.reader, self.rank, self.is_companion = path, reader, rank, is_companion
        self.offset = self.size = 0
        self.modified = 0.0

    def peek(self, size: int) -> bytes:
        try:
            return read_at(self.path, self.offset, size)
        except OSError:
            return b""

    def read(self, until: Place) -> bytes:
        """Reads at least one line, and on to the first that comes after `until`. Returns that one's stamp."""
        data = self.peek(BLOCK)
        taken, next_stamp = len(data), b""
        if until != _THE_END and (last_stamp(data), self.rank) > until:
            lines = io.BytesIO(data)
            taken = len(lines.readline())
            for line in lines:
                if ((stamp := first_stamp(line)), self.rank) > until:
                    next_stamp = stamp
                    break
                taken += len(line)
        self.offset += taken
        self.size = max(self.size, self.offset) if data else self.offset
        self.reader.feed(data[:taken])
        if self.offset == self.size:
            self.reader.settle()
        return next_stamp


class Logs:
    problem: str | None = None

    def __init__(self, trace: Trace, format_name: str, companions: Callable[[Path], list[Path]] = lambda _: []) -> None:
        self._trace, self._format_name, self._companions = trace, format_name, companions
        self._logs: dict[Path, _Log] = {}
        self._behind: list[tuple[Place, _Log]] = []  # a heap
        self._lively: list[_Log] = []
        self._sweep: Iterator[_Log] = iter(())
        self._due_bytes = self._read_bytes = 0  # since it last caught up
        self.modified: float | None = None

    def __len__(self) -> int:
        return len(self._logs)

    @property
    def progress(self) -> float | None:
        is_far_behind = self._behind and self._due_bytes - self._read_bytes > BLOCK
        return self._read_bytes / self._due_bytes if is_far_behind else None

    def add(self, keys: Iterable[str | Path]) -> None:
        """Of lines with one timestamp, those of the log that was added first are read first: a fork's parent's."""
        self._look_at([self._log(Path(key), is_companion=False) for key in keys])

    def folders(self) -> set[Path]:
        return {log.path.parent for log in self._lively}

    def pump(self, until: Place = _THE_END) -> bool:
        """Reads a little of the log that is furthest behind, unless that too is later than `until`."""
        if not self._behind and until == _THE_END:
            self._due_bytes = self._read_bytes = 0
            self._look_at([*self._lively, *self._swept()])
        if not self._behind or self._behind[0][0] > until:
            return False
        _, log = heappop(self._behind)
        offset = log.offset
        next_stamp = log.read(min(until, self._behind[0][0]) if self._behind else until)
        self._read_bytes += log.offset - offset
        if log.offset < log.size:
            heappush(self._behind, ((next_stamp, log.rank), log))
        return True

    def interleave(self, data: bytes, reader: Reader) -> None:
        """Feeds another file's reader, letting these logs catch up before each of its lines."""
        fed = offset = 0
        for line in io.BytesIO(data) if self._behind else ():
            if self._behind and (place := (first_stamp(line), -1)) > self._behind[0][0]:
                reader.feed(data[fed:offset])
                fed = offset
                while self.pump(until=place):
                    pass
            offset += len(line)
        reader.feed(data[fed:])

    def finish(self) -> None:
        for log in self._logs.values():
            log.reader.finish()

    def _log(self, path: Path, is_companion: bool) -> _Log:
        if path not in self._logs:
            reader = Reader(self._trace, self._format_name, text(path.name))
            self._trace.paths[text(path.name)] = path
            self._logs[path] = _Log(path, reader, len(self._logs), is_companion)
        return self._logs[path]

    def _swept(self) -> list[_Log]:
        logs = list(islice(self._sweep, _SWEPT_AT_ONCE))
        if not logs:
            self._sweep = iter(list(self._logs.values()))
        return logs

    def _look_at(self, logs: list[_Log]) -> None:
        changed: list[_Log] = []
        for log in dict.fromkeys(logs):
            found = [] if log.is_companion else self._companions(log.path)
            new = [self._log(path, is_companion=True) for path in found if path not in self._logs]
            changed += filter(self._has_changed, (log, *new))
        if changed:
            newest = nlargest(MOST_LIVELY, {*self._lively, *changed}, key=lambda log: log.modified)
            recent = [log for log in newest if log.modified > time.time() - LIVELY]
            self._lively, self.modified = max(recent, newest[:_LEAST_LIVELY], key=len), newest[0].modified

    def _has_changed(self, log: _Log) -> bool:
        try:
            status = os.stat(log.path)
        except OSError:
            return False
        if status.st_size > log.size:
            if log.offset == log.size:
                stamp = first_stamp(log.peek(_FIRST_PEEK)) or first_stamp(log.peek(BLOCK))
                heappush(self._behind, ((stamp, log.rank), log))
            self._due_bytes += status.st_size - log.size
            log.size = status.st_size
        before, log.modified = log.modified, status.st_mtime
        return before != log.modified
