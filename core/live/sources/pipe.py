"""Standard input and named pipes. A thread of its own empties the pipe, so the loop never waits for the screen."""

import fcntl
import os
import queue
import select
import stat
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..model.values import text
from .base import BLOCK, ByteSource, State

MOST_HELD = 1 << 20  # bytes of lines that are no records
_QUEUED_BLOCKS = 256
_NEXT_WRITER_POLL = 0.05
_RECHECK = 1.0  # seconds


def is_named_pipe(path: str | Path) -> bool:
    """As opposed to the /dev/fd/63 of a shell's `<(…)`, which has one writer and so an end."""
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode) and not os.fspath(path).startswith(
            ("/dev/fd/", "/dev/std", "/proc/")
        )
    except OSError:
        return False


def write_all(fd: int | None, data: bytes) -> None:
    """With no `fd`, or one whose reader has gone, the bytes go nowhere."""
    with suppress(OSError):
        while data and fd is not None:
            data = data[os.write(fd, data) :]


def pass_through(pipes: Sequence["PipeSource"], fd: int | None) -> None:
    """Copies the pipes to `fd` unread, or to nowhere, until their producers end: leaving sooner would SIGPIPE them."""
    relays = [threading.Thread(target=pipe.relay, args=(fd,), name="relay", daemon=True) for pipe in pipes]
    for relay in relays:
        relay.start()
    for relay in relays:
        relay.join()


class PipeSource(ByteSource):
    """It reads nothing until it is started, or first asked for rows."""

    named = False

    def __init__(self, fd: int, name: str, format_name: str | None = None) -> None:
        super().__init__(name, format_name)
        self.fd = fd
        self._is_file = fd >= 0 and stat.S_ISREG(os.fstat(fd).st_mode)  # as after `< trace`: nobody waits for us
        self.state = State.OPEN
        self.on_data: Callable[[], None] = lambda: None
        # An empty block is the end of one writer's output, and None the end of all.
        self._blocks: queue.Queue[bytes | None] = queue.Queue(_QUEUED_BLOCKS)
        self._held = bytearray()
        self._is_wanted, self._switching = True, threading.Lock()
        self._is_leaving = self._is_exhausted = False
        self._thread = threading.Thread(target=self._drain, name="pipe", daemon=True)

    @property
    def has_producer(self) -> bool:
        """Whether leaving now could block or kill a writer."""
        return self._thread.is_alive() and not self._is_exhausted and not self._is_file

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def hold_other_lines(self) -> None:
        """Keeps the last of the lines that are no records, for `leave`."""
        self.reader.on_other_lines = self._hold

    def pump(self) -> bool:
        self.start()
        try:
            self._take(self._blocks.get_nowait())
        except queue.Empty:
            self.reader.settle()
            return False
        return True

    def wait_for_more(self) -> bool:
        self.start()
        if not self._is_exhausted:
            self._take(self._blocks.get())
        return self.state is State.OPEN

    def close(self) -> None:
        """Stops reading rows, but not draining."""
        with self._switching:
            self._is_wanted = False
            for block in self._queued():
                self._hold(block)

    def leave(self) -> bytes:
        """Stops reading rows, and returns what was held. All that comes later is for `relay`."""
        for block in self._queued():
            self._take(block)
        self.reader.flush_other_lines()
        with self._switching:
            held, self._held, self._is_wanted = self._held, bytearray(), True
        if len(held) > MOST_HELD:
            del held[: held.find(b"\n", -MOST_HELD - 1, -1) + 1 or -MOST_HELD]
        return bytes(held)

    def relay(self, fd: int | None) -> None:
        """Passes all the rest on."""
        if self._is_file:
            return
        self._is_leaving = self._is_wanted = True
        self.start()
        while not self._is_exhausted and (block := self._blocks.get()) is not None:
            write_all(fd, block)
        self._is_exhausted = True

    def _take(self, block: bytes | None) -> None:
        if block is None:
            self._is_exhausted = True
            self.finish()
        elif block:
            self.state = State.OPEN
            self.reader.feed(block)
        else:
            self.state = State.ENDED  # the next writer may finish the line

    def _queued(self) -> Iterator[bytes]:
        """Takes what is there now. A producer that floods cannot keep this going."""
        for _ in range(self._blocks.qsize()):
            if (block := self._blocks.get_nowait()) is None:
                self._is_exhausted = True
            else:
                yield block

    def _hold(self, lines: bytes) -> None:
        self._held += lines
        del self._held[: -MOST_HELD - 1]  # one more, to tell whether the first line is whole

    def _drain(self) -> None:
        for block in self._read():
            with self._switching:
                if not self._is_wanted:
                    self._hold(block)
                    continue
            self._blocks.put(block)
            self.on_data()
        self._blocks.put(None)
        self.on_data()

    def _read(self) -> Iterator[bytes]:
        return _until_no_writer(self.fd)


class IgnoredPipe(PipeSource):
    """A pipe that is no trace: all its lines are held."""

    def __init__(self, fd: int) -> None:
        super().__init__(fd, "stdin")
        self.close()
        self.start()

    def _take(self, block: bytes | None) -> None:
        self._hold(block or b"")


class NamedPipe(PipeSource):
    """A loop may open it anew for each line, so it has no end while it exists."""

    named = True

    def __init__(self, path: Path, format_name: str | None = None) -> None:
        # It is opened only once it will be drained: closing it again would kill a writer that was waiting.
        super().__init__(-1, text(path.name), format_name)
        self.path = self.place = path
        self.state = State.WAITING

    def _read(self) -> Iterator[bytes]:
        while not self._is_leaving or is_named_pipe(self.path):
            if not self._reopen():
                time.sleep(_RECHECK)
                continue
            is_ready, was_written = select.select([self.fd], [], [], _RECHECK)[0], False
            for block in _until_no_writer(self.fd):
                was_written = True
                yield block
            if was_written:
                yield b""
            elif is_ready:
                time.sleep(_NEXT_WRITER_POLL)  # some systems call a pipe with no writer ready

    def _reopen(self) -> bool:
        """A descriptor that has seen a writer leave is ready for ever. A fresh one waits for the next."""
        if not is_named_pipe(self.path):
            return False
        try:
            before, self.fd = self.fd, os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            self.state, self.error = State.UNREADABLE, error.strerror
            return False
        if before >= 0:
            os.close(before)
        if self.error:
            self.state, self.error = State.WAITING, None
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
