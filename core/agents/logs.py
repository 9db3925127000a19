"""Reads the logs of an agent's many sessions into one Recorder, and goes on as they grow."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush, nlargest
from itertools import islice
from pathlib import Path

from ..formats.reader import Reader
from ..formats.recorder import Recorder
from ..model.values import text
from ..tail.cursor import Fingerprint
from ..tail.files import BLOCK, OpenFile, Stamp, stamp_of
from ..tail.listing import LIVELY, MOST_LIVELY, Obstacle, obstacle_at
from ..tail.pacing import Pace
from .registry import FORMATS

_READ_AT_ONCE = BLOCK // 2  # after each larger block, the allocator would give its memory back to the system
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
    is_companion: bool = False
    stamp: Stamp | None = None  # at the last look
    read: Fingerprint = field(default_factory=Fingerprint)
    checked: Stamp | None = None  # when it was last seen to begin with what was read
    is_queued: bool = False
    search_pace: Pace = field(default_factory=lambda: Pace(_SEARCH_WHILE_WRITTEN))

    @property
    def modified(self) -> float:
        return self.stamp.modified_ns / 1e9 if self.stamp else 0


class _Rota:
    """Logs that have lately changed are looked at every time. Those that have long been still take turns."""

    def __init__(self) -> None:
        self.logs: deque[_Log] = deque()  # in the order of their turns
        self.lively: list[_Log] = []

    def worth_a_look(self) -> list[_Log]:
        count = max(_LEAST_SWEPT, len(self.logs) // _LOOKS_A_SWEEP)
        swept = list(islice(self.logs, count))
        self.logs.rotate(-count)
        return list(dict.fromkeys([*self.lively, *swept]))

    def note_changed(self, logs: list[_Log]) -> None:
        newest = nlargest(MOST_LIVELY, {*self.lively, *logs}, key=lambda log: log.modified)
        lately = time.time() - LIVELY
        recent = sum(log.modified > lately for log in newest)
        self.lively = newest[: max(recent, _LEAST_LIVELY)]


class Logs:
    """Each log is read to its end: sessions in the order of their adding, and a transcript before its companions."""

    problem: str | None = None  # a log that cannot be read is only an obstacle, since the others still can

    def __init__(
        self, recorder: Recorder, format_name: str, companions: Callable[[Path], list[Path]] = lambda _: []
    ) -> None:
        """`companions` finds the files of a session's subagents, from its transcript's path. It may raise OSError."""
        self.modified: float | None = None
        self.is_stale = False  # a log was rewritten, and what it said before cannot be taken back
        self._recorder = recorder
        self._format_name = format_name
        self._companions = companions
        self._logs: dict[Path, _Log] = {}
        self._unreadable: dict[_Log, Obstacle] = {}
        self._unsearchable: dict[_Log, Obstacle] = {}  # transcripts whose companions cannot be listed
        self._queue: list[tuple[int, bool, Path, _Log]] = []  # a heap of the logs that have more to read
        self._transcripts = _Rota()
        self._subagents = _Rota()
        self._search_pace = Pace(_SEARCH_WHILE_STILL)
        self._bytes_due = 0  # since it last caught up, as is the next
        self._bytes_read = 0

    @property
    def obstacles(self) -> list[Obstacle]:
        return [*self._unreadable.values(), *self._unsearchable.values()]

    @property
    def progress(self) -> float | None:
        if self._queue and self._bytes_due - self._bytes_read > BLOCK:
            return self._bytes_read / self._bytes_due
        return None

    def add(self, keys: Iterable[str | Path]) -> None:
        """Transcripts, oldest first. What a fork repeats then counts for its parent."""
        paths = [Path(key) for key in keys]
        self._look_at_transcripts([self._logs.get(path) or self._new_log(path) for path in paths])

    def add_companions_of(self, path: Path) -> None:
        """For a transcript that the caller reads by itself."""
        self._look_at_transcripts([self._keep(_Log(path, rank=len(self._logs), reader=None))])

    def folders(self) -> set[Path]:
        return {log.path.parent for log in self._lively()}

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

    def _new_log(self, path: Path, companion_of: _Log | None = None) -> _Log:
        name = self._unique_name(path)
        self._recorder.paths[name] = path
        reader = Reader(self._recorder, FORMATS, self._format_name, name)
        if companion_of:
            return self._keep(_Log(path, companion_of.rank, reader, is_companion=True))
        return self._keep(_Log(path, rank=len(self._logs), reader=reader))

    def _keep(self, log: _Log) -> _Log:
        self._logs[log.path] = log
        rota = self._subagents if log.is_companion else self._transcripts
        rota.logs.append(log)
        return log

    def _unique_name(self, path: Path) -> str:
        """As little of its path as no other log has. Some agents give every log the same name."""
        endings = (text(os.path.join(*path.parts[-length:])) for length in range(1, len(path.parts)))
        return next((name for name in endings if name not in self._recorder.paths), text(str(path)))

    # Finding what has changed

    def _look_for_news(self) -> None:
        self._bytes_due = self._bytes_read = 0
        transcripts = self._transcripts.worth_a_look()
        self._look_at_transcripts(transcripts)
        self._look_at([*self._subagents.worth_a_look(), *self._readable_again()])
        if self._search_pace.is_due:
            with self._search_pace:
                found = [log for transcript in transcripts for log in self._new_companions(transcript)]
            self._look_at(found)

    def _look_at_transcripts(self, transcripts: list[_Log]) -> None:
        """One that has been written may have started a subagent."""
        found: list[_Log] = []
        for transcript in self._look_at(transcripts):
            if transcript.search_pace.is_due:
                with transcript.search_pace:
                    found += self._new_companions(transcript)
        self._look_at(found)

    def _look_at(self, logs: list[_Log]) -> list[_Log]:
        """Returns those that have changed."""
        changed = [log for log in logs if self._queue_if_changed(log)]
        if changed:
            self._transcripts.note_changed([log for log in changed if not log.is_companion])
            self._subagents.note_changed([log for log in changed if log.is_companion])
            self.modified = max(log.modified for log in self._lively())
        return changed

    def _readable_again(self) -> list[_Log]:
        mended: list[_Log] = []
        for log in list(self._unreadable):
            try:
                OpenFile(log.path).close()
            except OSError as error:
                self._note_error(log, error)
            else:
                del self._unreadable[log]
                log.stamp = None  # a change of permissions does not show in it
                mended.append(log)
        return mended

    def _lively(self) -> list[_Log]:
        return [*self._transcripts.lively, *self._subagents.lively]

    def _new_companions(self, transcript: _Log) -> list[_Log]:
        try:
            paths = self._companions(transcript.path)
        except OSError as error:
            self._unsearchable[transcript] = obstacle_at(error.filename or transcript.path, error)
            return []
        self._unsearchable.pop(transcript, None)
        return [self._new_log(path, companion_of=transcript) for path in paths if path not in self._logs]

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
            heappush(self._queue, (log.rank, log.is_companion, log.path, log))
            self._bytes_due += max(0, stamp.size - log.read.length)
        log.stamp = stamp
        return True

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
                data = file.read(log.read.length, min(log.read.room, _READ_AT_ONCE))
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
