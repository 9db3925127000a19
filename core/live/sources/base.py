"""What every source provides."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Literal, NamedTuple

from ...agents.registry import FORMATS
from ...assemble.builder import Builder, Material
from ...findings.states import status
from ...formats.reader import Reader
from ...formats.recorder import Recorder
from ...model.loop import Loop
from ...model.settings import Settings
from ...model.values import text
from ...tail.following import Change
from ...tail.listing import Obstacle
from ...text.i18n import tr, trn

_MOST_NAMED = 3  # obstacles

# Which of a folder's sessions a line of an overview stands for.
Part = Literal["night", "session", "rest"]


class SourceState(Enum):
    WAITING = auto()  # for something that has not been there yet
    OPEN = auto()
    GONE = auto()
    REPLACED = auto()  # by content that has no row yet to tell what it is
    ENDED = auto()
    UNREADABLE = auto()
    FAILED = auto()  # by a fault of ours


class Range(NamedTuple):
    """The part of an agent's work that a source reads."""

    since: float | None
    count_earlier: Callable[[], int]  # the sessions that it leaves out; this can take a while


class Source:
    """Fills `recorder`, a little at each `pump`, and builds a `Loop` of it when asked."""

    def __init__(self, name: str) -> None:
        # What it is
        self.name = name
        self.place: Path | None = None  # the file or working folder that it is named after
        self.agent: str | None = None  # the flag of the agent whose sessions these are
        self.part: Part | None = None
        self.suffix: str | None = None  # what tells its name from that of another with the same place
        self.notes: tuple[str, ...] = ()  # for the user, on what is read and what could be
        self.range: Range | None = None
        self.work_folder: Path | None = None  # where commits are looked for, if they are keeps
        self.has_many_logs = False  # found by a flag or in a folder, not named
        self.parts: list[Source] = []  # the sources that it is made of, if any
        self.may_keep_open = True  # a file, between pumps; among many loops there are not descriptors enough
        # What it has read
        self.recorder = Recorder()  # a new one when it starts over
        self.builder = Builder()
        self.earlier: Recorder | None = None  # the run that a new one replaced
        # How it is doing
        self.state = SourceState.WAITING
        self.error: str | None = None  # why it can read nothing
        self.obstacles: list[Obstacle] = []  # what it had to leave out
        self.change: Change | None = None  # the latest, of `changes` in all
        self.changes = 0
        self.progress: float | None = None
        self.modified: float | None = None
        self.has_backlog = False  # still reading what was there before the watch began

    def pump(self) -> bool:
        """Reads a little, and never blocks. True if there may be more at once."""
        return False

    def wait_for_more(self) -> bool:
        """`pump` for a reader that wants it all: False only at the end."""
        return self.pump()

    def finish(self) -> None:
        """Takes what has been read for all there is."""
        self.state = SourceState.ENDED

    def close(self) -> None:
        pass

    def material(self) -> Material:
        """All that its loop is made from."""
        return Material(
            self.recorder,
            work_folder=self.work_folder,
            has_many_logs=self.has_many_logs,
            is_complete=not self.has_backlog,
            doubts=describe_obstacles(self.obstacles),
        )

    def build(self, settings: Settings, now: float) -> Loop:
        """The same object as the last time, if nothing has changed."""
        return self.builder.build(self.material(), settings, now)

    def last_written(self, loop: Loop) -> float | None:
        """By an agent's own clock where it has one, since a log can be touched or copied long after."""
        return last_line_of(loop) or self.modified

    def preview(self) -> "Source | None":
        """A source of just the newest rows, to show while a long backlog is read. It is asked before any `pump`."""
        return None

    # What is wrong with the content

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

    # When it is worth a `pump`

    def is_still(self) -> bool:
        """True if it is sure, at a glance, that a `pump` would bring nothing."""
        return False

    def folders(self) -> set[Path]:
        """Where a change is a reason to pump."""
        return set()

    def file_names(self) -> set[str] | None:
        """Of the files in `folders` that concern it, if not all do."""
        return None


class StreamSource(Source):
    """One stream of bytes, and the reader that makes rows of it."""

    def __init__(self, name: str, format_name: str | None = None) -> None:
        super().__init__(name)
        self.format_name = format_name
        self.reader = Reader(self.recorder, FORMATS, format_name)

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


def last_line_of(loop: Loop) -> float | None:
    """When an agent last wrote for this loop. A person's chat beside a night does not count."""
    agent = status(loop)
    return agent.latest.last_line if agent else None


def describe_obstacles(obstacles: Sequence[Obstacle]) -> tuple[str, ...]:
    """A sentence for each of the first few."""
    sentences = [
        tr("{path} cannot be read: {cause}", path=text(each.path), cause=each.cause)
        for each in sorted(obstacles, key=lambda each: each.path)[:_MOST_NAMED]
    ]
    others = len(obstacles) - len(sentences)
    if others:
        sentences.append(trn("{n} more log cannot be read", "{n} more logs cannot be read", others))
    return tuple(sentences)
