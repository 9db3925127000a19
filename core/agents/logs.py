"""Reads the logs of an agent's many sessions into one Recorder, and goes on as they grow."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush, nlargest
from pathlib import Path

from ..formats.reader import Reader
from ..formats.recorder import Recorder
from ..model.values import text
from ..tail.cursor import Fingerprint
from ..tail.files import BLOCK, OpenFile, Stamp, stamp_of
from ..tail.listing import LIVELY, MOST_LIVELY, Obstacle, obstacle_at
from ..tail.pacing import Pace
from .registry import FORMATS

_LEAST_LIVELY = 4  # logs
_LEAST_SWEPT = 4  # logs at one look
_LOOKS_A_SWEEP = 200
# The share of a core that goes to searching for subagents' files: of one session that is written, and of all others.
_SEARCH_WHILE_WRITTEN = 0.02
_SEARCH_WHILE_STILL = 0.003


@dataclass(slots=True, eq=False)
class _Log:
    path: Path
    rank: int  # of its session, in the order in which they were added
    reader: Reader | None  # None for a transcript that someone else reads
    transcript: "_Log | None" = None  # for a companion: its session's
    stamp: Stamp | None = None  # at the last look
    read: Fingerprint = field(default_factory=Fingerprint)
    checked: Stamp | None = None  # when it was last seen to begin with what was read
    is_queued: bool = False
    search_pace: Pace = field(default_factory=lambda: Pace(_SEARCH_WHILE_WRITTEN))

    @property
    def modified(self) -> float:
        return self.stamp.modified_ns / 1e9 if self.stamp else 0


class Logs:
    """Each log is read to its end: sessions in the order of their adding, and a transcript before its companions."""

    problem: str | None = None  # a log that cannot be read is only an obstacle, since the others still can

    def __init__(
        self, recorder: Recorder, format_name: str, companions: Callable[[Path], list[Path]] = lambda _: []
    ) -> None:
        """`companions` finds the files of a session's subagents, from the path of its transcript."""
        self.modified: float | None = None
        self.is_stale = False  # a log was rewritten, and what it said before cannot be taken back
        self._recorder = recorder
        self._format_name = format_name
        self._companions = companions
        self._logs: dict[Path, _Log] = {}
        self._unreadable: dict[_Log, Obstacle] = {}
        self._queue: list[tuple[int, bool, Path, _Log]] = []  # a heap of the logs that have more to read
        self._lively: list[_Log] = []
        self._unswept: deque[_Log] = deque()
        self._search_pace = Pace(_SEARCH_WHILE_STILL)
        self._bytes_due = 0  # since it last caught up, as is the next
        self._bytes_read = 0

    @property
    def obstacles(self) -> list[Obstacle]:
        return list(self._unreadable.values())

    @property
    def progress(self) -> float | None:
        if self._queue and self._bytes_due - self._bytes_read > BLOCK:
            return self._bytes_read / self._bytes_due
        return None

    def add(self, keys: Iterable[str | Path]) -> None:
        """Transcripts, oldest first. What a fork repeats then counts for its parent."""
        paths = [Path(key) for key in keys]
        self._look_at([self._logs.get(path) or self._new_log(path) for path in paths])

    def add_companions_of(self, path: Path) -> None:
        """For a transcript that the caller reads by itself."""
        self._logs[path] = _Log(path, rank=len(self._logs), reader=None)
        self._look_at([self._logs[path]])

    def folders(self) -> set[Path]:
        return {log.path.parent for log in self._lively}

    def pump(self) -> bool:
        """Reads a block. True if there may be more."""
        if not self._queue:
            self._look_for_news()
        if not self._queue or self.is_stale:
            return False
        *_, log = self._queue[0]
        if not self._read_block(log):
            heappop(self._queue)
            log.is_queued = False
        return True

    def finish(self) -> None:
        for log in self._logs.values():
            if log.reader:
                log.reader.finish()

    def _new_log(self, path: Path, transcript: _Log | None = None) -> _Log:
        name = self._unique_name(path)
        self._recorder.paths[name] = path
        rank = transcript.rank if transcript else len(self._logs)
        self._logs[path] = _Log(path, rank, Reader(self._recorder, FORMATS, self._format_name, name), transcript)
        return self._logs[path]

    def _unique_name(self, path: Path) -> str:
        """As little of its path as no other log has. Some agents give every log the same name."""
        endings = (text(os.path.join(*path.parts[-length:])) for length in range(1, len(path.parts)))
        return next((name for name in endings if name not in self._recorder.paths), text(str(path)))

    # Finding what has changed

    def _look_for_news(self) -> None:
        self._bytes_due = self._bytes_read = 0
        self._look_at([*self._lively, *self._next_in_sweep(), *self._unreadable])
        if self._search_pace.is_due:
            with self._search_pace:
                transcripts = dict.fromkeys(log.transcript or log for log in self._lively)
                found = [log for transcript in transcripts for log in self._new_companions(transcript)]
            self._look_at(found)

    def _next_in_sweep(self) -> list[_Log]:
        """Logs that have long been still take turns."""
        if not self._unswept:
            self._unswept.extend(self._logs.values())
        share = max(_LEAST_SWEPT, len(self._logs) // _LOOKS_A_SWEEP)
        return [self._unswept.popleft() for _ in range(min(share, len(self._unswept)))]

    def _look_at(self, logs: list[_Log]) -> None:
        changed = [log for log in dict.fromkeys(logs) if self._queue_if_changed(log)]
        for transcript in [log for log in changed if log.transcript is None]:
            if transcript.search_pace.is_due:
                with transcript.search_pace:
                    found = self._new_companions(transcript)
                changed += [log for log in found if self._queue_if_changed(log)]
        if changed:
            self._choose_lively(changed)

    def _new_companions(self, transcript: _Log) -> list[_Log]:
        try:
            paths = self._companions(transcript.path)
        except OSError as error:
            self._unreadable[transcript] = obstacle_at(error.filename or transcript.path, error)
            return []
        return [self._new_log(path, transcript) for path in paths if path not in self._logs]

    def _queue_if_changed(self, log: _Log) -> bool:
        try:
            stamp = stamp_of(os.stat(log.path))
        except OSError as error:
            self._note_error(log, error)
            return False
        if stamp == log.stamp:
            return False
        if log.reader and not log.is_queued:
            log.is_queued = True
            is_companion = log.transcript is not None
            heappush(self._queue, (log.rank, is_companion, log.path, log))
            self._bytes_due += max(0, stamp.size - log.read.length)
        log.stamp = stamp
        return True

    def _choose_lively(self, changed: list[_Log]) -> None:
        newest = nlargest(MOST_LIVELY, {*self._lively, *changed}, key=lambda log: log.modified)
        lately = time.time() - LIVELY
        recent = sum(log.modified > lately for log in newest)
        self._lively = newest[: max(recent, _LEAST_LIVELY)]
        self.modified = newest[0].modified

    def _note_error(self, log: _Log, error: OSError) -> None:
        if isinstance(error, FileNotFoundError):
            self._unreadable.pop(log, None)  # what it cost was spent all the same
        else:
            self._unreadable[log] = obstacle_at(log.path, error)

    # Reading

    def _read_block(self, log: _Log) -> bool:
        """True if the log has more."""
        assert log.reader
        try:
            with OpenFile(log.path) as file:
                data = file.read(log.read.length, log.read.room)
                # Checked after reading, so that new bytes are never taken from a file that was rewritten in between.
                self.is_stale |= _was_rewritten(log, file)
        except OSError as error:
            self._note_error(log, error)
            return False
        self._unreadable.pop(log, None)
        if self.is_stale:
            return False
        if data:
            log.read.add(data)
            log.reader.feed(data)
            self._bytes_read += len(data)
        has_more = bool(data) and log.read.length < file.size
        if not has_more:
            log.reader.settle()
        return has_more


def _was_rewritten(log: _Log, file: OpenFile) -> bool:
    before, log.checked = log.checked, file.stamp
    if before is None or before == file.stamp:
        return False
    has_only_grown = file.stamp.inode == before.inode and file.size > before.size
    if has_only_grown:
        # Nearly always this is an appended line, which must not cost a reading of the whole log.
        return not log.read.matches(file.read, log.read.blocks[-1:])
    return not log.read.begins(file)
