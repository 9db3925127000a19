"""Standard input and named pipes. A thread of its own empties the pipe, so the loop never waits for the screen."""

import fcntl
import os
import queue
import select
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from .base import BLOCK, ByteSource, State

_QUEUED_BLOCKS = 256
_NEXT_WRITER_POLL = 0.05


def pass_through(pipes: Sequence["PipeSource"], fd: int | None) -> None:
    """Copies the pipes to `fd` unread, or to nowhere, until their producers end: leaving sooner would SIGPIPE them."""
    while pipes := [pipe for pipe in pipes if pipe.relay(fd)]:
        pass


class PipeSource(ByteSource):
    def __init__(self, fd: int, name: str, format_name: str | None = None, named: bool = False) -> None:
        super().__init__(name, format_name)
        self.state = State.WAITING if named else State.OPEN
        self.on_data: Callable[[], None] = lambda: None
        self._fd, self.named = fd, named
        self._blocks: queue.Queue[bytes] = queue.Queue(_QUEUED_BLOCKS)
        self._wanted = self._has_writer = True
        self._is_leaving = False
        self._longest_absence = 0.0
        with suppress(AttributeError, OSError):  # Linux only; the loop can then write more before it has to wait
            fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 4 * BLOCK)
        self._thread = threading.Thread(target=self._drain, name="pipe", daemon=True)
        self._thread.start()

    @property
    def has_producer(self) -> bool:
        """Whether leaving now could block or kill a writer."""
        return self._thread.is_alive() and (self._has_writer or self._longest_absence > 0)

    def pump(self) -> bool:
        try:
            data = self._blocks.get_nowait()
        except queue.Empty:
            self.reader.settle()
            return False
        self._take(data)
        return True

    def wait_for_more(self) -> bool:
        self._take(self._blocks.get())
        return self.state is State.OPEN

    def _take(self, data: bytes) -> None:
        if data:
            self.state = State.OPEN
            self.reader.feed(data)
        elif self.named:
            self.state = State.ENDED  # the next writer may finish the line
        else:
            self.finish()

    def close(self) -> None:
        """Stops reading rows, but not draining."""
        self._wanted = False
        with suppress(queue.Empty):
            while True:
                self._blocks.get_nowait()

    def relay(self, fd: int | None) -> bool:
        """Passes on one block. False once there can be no more."""
        self._is_leaving = self._wanted = True
        is_draining = self._thread.is_alive()
        try:
            data = self._blocks.get(timeout=_NEXT_WRITER_POLL)
        except queue.Empty:
            return is_draining
        with suppress(OSError):
            while data and fd is not None:
                data = data[os.write(fd, data) :]
        return True

    def _drain(self) -> None:
        absent_since: float | None = None
        ever_written = False
        while True:
            data = self._read()
            self._has_writer = data != b""
            if data is None:
                select.select([self._fd], [], [])
            elif data:
                if absent_since is not None:
                    self._longest_absence = max(self._longest_absence, time.monotonic() - absent_since)
                absent_since, ever_written = None, True
                self._deliver(data)
            else:
                if absent_since is None and (ever_written or not self.named):
                    absent_since = time.monotonic()
                    self._deliver(b"")
                # A loop that opens a named pipe for each line is still running while it has no writer.
                absence = time.monotonic() - absent_since if absent_since else 0
                if not self.named or (self._is_leaving and absence >= 5 * self._longest_absence):
                    return
                time.sleep(_NEXT_WRITER_POLL)

    def _read(self) -> bytes | None:
        try:
            return os.read(self._fd, BLOCK)
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def _deliver(self, data: bytes) -> None:
        if self._wanted:
            self._blocks.put(data)
            self.on_data()
