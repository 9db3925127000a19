"""What every source provides."""

import os
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..model.trace import Trace
from ..reading.reader import Reader

if TYPE_CHECKING:
    from ..derived.keeps import Made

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


class Range(NamedTuple):
    """The stretch of an agent's work that a source reads."""

    since: float | None
    count_earlier: Callable[[], int]  # the sessions that it leaves out; this can take a while


class Source:
    """Fills `trace`, a little at each `pump`. That never blocks."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.place: Path | None = None  # the file or working folder that it is named after
        self.agent: str | None = None  # the flag of the agent whose sessions these are
        self.range: Range | None = None
        self.trace = Trace()  # a new one when it starts over
        self.earlier: Trace | None = None  # the run that a new one replaced
        self.state = State.WAITING
        self.error: str | None = None
        self.change: Change | None = None  # the latest, of `changes` in all
        self.changes = 0
        self.progress: float | None = None
        self.modified: float | None = None
        self.has_backlog = False  # still reading what was there before the watch began
        self.work_folder: Path | None = None  # where commits are looked for, if they are keeps
        self.made_up_commits: dict[int, Made] | None = None  # by turn, in place of git's: for the demo
        self.has_many_logs = False  # found by a flag or in a folder, not named
        self.joined_steps: Source | None = None  # an agent whose steps go into its rows
        self.parts: list[Source] = []  # the sources that it is made of, if any
        self.may_keep_open = True  # a file, between pumps; among many loops there are not descriptors enough

    @property
    def lines(self) -> int:
        return 0

    @property
    def is_hopeless(self) -> bool:
        """Whether reading on is pointless."""
        return False

    def complaint(self) -> str | None:
        """Why there are no rows, if the content is to blame."""
        return None

    def pump(self) -> bool:
        """Reads a little. True if there may be more at once."""
        raise NotImplementedError

    def is_still(self) -> bool:
        """True if it is sure, at a glance, that a `pump` would bring nothing."""
        return False

    def wait_for_more(self) -> bool:
        """`pump` for a reader that wants it all: False only at the end."""
        return self.pump()

    def finish(self) -> None:
        """Takes what has been read for all there is."""
        self.state = State.ENDED

    def preview(self) -> "Source | None":
        """A source of just the newest rows, to show while a long backlog is read. It is asked before any `pump`."""
        return None

    def folders(self) -> set[Path]:
        """Where a change is a reason to pump."""
        return set()

    def file_names(self) -> set[str] | None:
        """Of the files in `folders` that concern it, if not all do."""
        return None

    def close(self) -> None:
        pass


class ByteSource(Source):
    """One stream of bytes, and the reader that makes rows of it."""

    def __init__(self, name: str, format_name: str | None = None) -> None:
        super().__init__(name)
        self.format_name = format_name
        self.reader = Reader(self.trace, format_name)

    @property
    def lines(self) -> int:
        return self.reader.lines

    @property
    def is_hopeless(self) -> bool:
        return self.reader.is_hopeless

    def complaint(self) -> str | None:
        return self.reader.complaint()

    def finish(self) -> None:
        self.reader.finish()
        super().finish()

    def start_afresh(self) -> None:
        self.trace = Trace()
        self.reader = Reader(self.trace, self.format_name)


def existing_folder(path: Path) -> Path:
    """The nearest, from `path` upwards."""
    return next(filter(os.path.isdir, (path, *path.parents)), path)
