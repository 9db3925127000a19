"""What every source provides."""

from enum import Enum, auto
from pathlib import Path

from ..reading.reader import Reader
from ..trace import Trace

BLOCK = 256 << 10


class State(Enum):
    WAITING = auto()  # for something that has not been there yet
    OPEN = auto()
    GONE = auto()
    REPLACED = auto()  # by content that has no row yet to tell what it is
    ENDED = auto()
    UNREADABLE = auto()
    FAILED = auto()


class Change(Enum):
    SAVED = auto()
    ROTATED = auto()
    TRUNCATED = auto()
    REWRITTEN = auto()
    REPLACED = auto()


class Source:
    """Turns bytes into `trace`, a block at each `pump`. That never blocks."""

    def __init__(self, name: str, format_name: str | None = None) -> None:
        self.name = name
        self.format_name = format_name
        self.reader = Reader(Trace(), format_name)
        self.earlier: Trace | None = None  # the run that a new one replaced
        self.state = State.WAITING
        self.error: str | None = None
        self.change: Change | None = None  # the latest, of `changes` in all
        self.changes = 0
        self.progress: float | None = None
        self.modified: float | None = None
        self.has_backlog = False  # still reading what was there before the watch began

    @property
    def trace(self) -> Trace:
        return self.reader.trace

    def pump(self) -> bool:
        """Reads a little. True if there may be more at once."""
        raise NotImplementedError

    def wait_for_more(self) -> bool:
        """`pump` for a reader that wants it all: False only at the end."""
        return self.pump()

    def finish(self) -> None:
        """Takes what has been read for all there is."""
        self.reader.finish()
        self.state = State.ENDED

    def folders(self) -> set[Path]:
        """Where a change is a reason to pump."""
        return set()

    def is_concerned_by(self, path: str) -> bool:
        """Whether a write to this file, in one of `folders`, may be a write to the source."""
        return True

    def close(self) -> None:
        pass


def existing_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if folder.is_dir())
