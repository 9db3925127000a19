"""A trace that comes through a pipe. Whatever happens to the reading, the pipe is still emptied."""

import threading
from collections.abc import Sequence
from pathlib import Path

from ...model.values import text
from ...tail.pipes import WRITER_LEFT, Drain, NamedDrain
from .base import SourceState, StreamSource


class PipeSource(StreamSource):
    """It reads nothing until it is started, or first asked for rows."""

    named = False

    def __init__(self, fd: int, name: str, format_name: str | None = None) -> None:
        super().__init__(name, format_name)
        self.state = SourceState.OPEN
        self.drain = Drain(fd)

    @property
    def fd(self) -> int:
        return self.drain.fd

    @property
    def has_producer(self) -> bool:
        """Whether leaving now could block or kill a writer."""
        return self.drain.has_producer

    def start(self) -> None:
        self.drain.start()

    def hold_other_lines(self) -> None:
        """Keeps the last of the lines that are no records, for `leave`."""
        self.reader.on_other_lines = self.drain.hold

    def pump(self) -> bool:
        self.start()
        if not self.drain.has_queued:
            self.reader.settle()
            return False
        self._take(self.drain.take())
        return True

    def wait_for_more(self) -> bool:
        self.start()
        self._take(self.drain.take())
        return self.state is SourceState.OPEN

    def close(self) -> None:
        """Stops reading rows, but not draining."""
        self.drain.hold_all()

    def leave(self) -> bytes:
        """Stops reading rows, and returns what was held. All that comes later is for `pass_through`."""
        for block in self.drain.take_queued():
            self._take(block)
        self.reader.flush_other_lines()
        return self.drain.release()

    def _take(self, block: bytes | None) -> None:
        if block:
            self.state = SourceState.OPEN
            self.reader.feed(block)
        elif block == WRITER_LEFT:
            self.state = SourceState.ENDED  # the next writer may finish the line
        else:
            self.finish()


class IgnoredPipe(PipeSource):
    """A pipe that is no trace: all its lines are held."""

    def __init__(self, fd: int) -> None:
        super().__init__(fd, "stdin")
        self.close()
        self.start()

    def _take(self, block: bytes | None) -> None:
        self.drain.hold(block or b"")


class NamedPipe(PipeSource):
    named = True

    def __init__(self, path: Path, format_name: str | None = None) -> None:
        super().__init__(-1, text(path.name), format_name)
        self.path = self.place = path
        self.state = SourceState.WAITING
        self.drain = NamedDrain(path)

    def pump(self) -> bool:
        self.error = self.drain.error
        if self.error:
            self.state = SourceState.UNREADABLE
        elif self.state is SourceState.UNREADABLE:
            self.state = SourceState.WAITING
        return super().pump()


def pass_through(pipes: Sequence[PipeSource], fd: int | None) -> None:
    """Copies the pipes to `fd` unread, or to nowhere, until their producers end: leaving sooner would SIGPIPE them."""
    relays = [threading.Thread(target=pipe.drain.relay, args=(fd,), name="relay", daemon=True) for pipe in pipes]
    for relay in relays:
        relay.start()
    for relay in relays:
        relay.join()
