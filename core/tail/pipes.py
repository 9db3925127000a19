"""Standard input and named pipes. A thread of its own empties each, so that the loop never waits for the screen."""

import fcntl
import os
import queue
import select
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from .files import BLOCK, cause_of

MOST_HELD = 1 << 20  # bytes
_QUEUED_BLOCKS = 256
_NEXT_WRITER_POLL = 0.05  # seconds
_RECHECK = 1.0  # seconds

# Besides blocks of bytes, a drain gives these two.
WRITER_LEFT = b""
NO_MORE: Final = None


def is_named_pipe(path: str | Path) -> bool:
    """As opposed to the /dev/fd/63 of a shell's `<(…)`, which has one writer and so an end."""
    if os.fspath(path).startswith(("/dev/fd/", "/dev/std", "/proc/")):
        return False
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return False


def write_all(fd: int | None, data: bytes) -> None:
    """With no `fd`, or one whose reader has gone, the bytes go nowhere."""
    if fd is None:
        return
    with suppress(OSError):
        while data:
            written = os.write(fd, data)
            data = data[written:]


class Drain:
    """Empties a pipe into a queue, from `start` on. It also holds the last of the output that the user should see."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.error: str | None = None  # why the pipe cannot be opened just now
        self.is_exhausted = False  # NO_MORE has been taken
        self.on_data: Callable[[], None] = lambda: None
        self._is_file = fd >= 0 and stat.S_ISREG(os.fstat(fd).st_mode)  # as after `< trace`: nobody waits for us
        self._blocks: queue.Queue[bytes | None] = queue.Queue(_QUEUED_BLOCKS)
        self._held = bytearray()
        self._holds_all = False
        self._switching = threading.Lock()  # between queueing and holding
        self._is_relaying = False
        self._thread = threading.Thread(target=self._run, name="pipe", daemon=True)

    @property
    def has_producer(self) -> bool:
        """Whether leaving now could block or kill a writer."""
        return self._thread.is_alive() and not self.is_exhausted and not self._is_file

    @property
    def has_queued(self) -> bool:
        return not self._blocks.empty()

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def take(self) -> bytes | None:
        """The next block, WRITER_LEFT or NO_MORE. It waits for one."""
        if self.is_exhausted:
            return NO_MORE
        block = self._blocks.get()
        self.is_exhausted = block is NO_MORE
        return block

    def take_queued(self) -> Iterator[bytes]:
        """The blocks that are there now. A producer that floods cannot keep this going."""
        for _ in range(self._blocks.qsize()):
            block = self.take()
            if block:
                yield block

    def hold(self, lines: bytes) -> None:
        self._held += lines
        del self._held[: -MOST_HELD - 1]  # one byte more, to tell whether the first line is whole

    def hold_all(self) -> None:
        """Nobody will take blocks any more, but the pipe must still be emptied."""
        with self._switching:
            self._holds_all = True
            for block in self.take_queued():
                self.hold(block)

    def release(self) -> bytes:
        """What was held, from the start of a line. All that comes later is for `relay`."""
        with self._switching:
            held = bytes(self._held)
            self._held.clear()
            self._holds_all = False
        if len(held) <= MOST_HELD:
            return held
        _, _, whole_lines = held.partition(b"\n")
        return whole_lines or held[-MOST_HELD:]

    def relay(self, fd: int | None) -> None:
        """Passes all the rest on, until the producer ends."""
        if self._is_file:
            return
        self._is_relaying = True
        self._holds_all = False
        self.start()
        while not self.is_exhausted:
            write_all(fd, self.take() or b"")

    def _run(self) -> None:
        for block in self._read():
            with self._switching:
                if self._holds_all:
                    self.hold(block)
                    continue
            self._blocks.put(block)
            self.on_data()
        self._blocks.put(NO_MORE)
        self.on_data()

    def _read(self) -> Iterator[bytes]:
        return _until_no_writer(self.fd)


class NamedDrain(Drain):
    """A loop may open a named pipe anew for each line, so it has no end while it exists."""

    def __init__(self, path: Path) -> None:
        # It is opened only once it will be drained: closing it again would kill a writer that was waiting.
        super().__init__(fd=-1)
        self._path = path

    def _read(self) -> Iterator[bytes]:
        while not self._is_relaying or is_named_pipe(self._path):
            if self._reopen():
                yield from self._read_next_writer()
            else:
                time.sleep(_RECHECK)

    def _read_next_writer(self) -> Iterator[bytes]:
        ready, _, _ = select.select([self.fd], [], [], _RECHECK)
        was_written = False
        for block in _until_no_writer(self.fd):
            was_written = True
            yield block
        if was_written:
            yield WRITER_LEFT
        elif ready:
            time.sleep(_NEXT_WRITER_POLL)  # some systems call a pipe with no writer ready

    def _reopen(self) -> bool:
        """A descriptor that has seen a writer leave is ready for ever. A fresh one waits for the next."""
        if not is_named_pipe(self._path):
            return False
        before = self.fd
        try:
            self.fd = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            self.error = cause_of(error)
            return False
        if before >= 0:
            os.close(before)
        self.error = None
        return True


def _until_no_writer(fd: int) -> Iterator[bytes]:
    with suppress(AttributeError, OSError):  # Linux only; the loop can then write more before it has to wait
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 4 * BLOCK)
    while True:
        try:
            block = os.read(fd, BLOCK)
        except BlockingIOError:
            select.select([fd], [], [])
            continue
        except OSError:
            return
        if not block:
            return
        yield block
