"""A trace that is named by its path: followed as it changes, or read once."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ...agents.registry import AGENTS, FORMATS
from ...formats.reader import Reader
from ...formats.recorder import Recorder
from ...model.loop import Kind
from ...model.values import text
from ...tail.files import OpenFile, cause_of, existing_folder
from ...tail.following import Follower, Opening
from .base import Source, SourceState, StreamSource
from .succession import is_numbered, opening_of

if TYPE_CHECKING:
    from ...agents.file_agent import FileAgent
    from ...agents.logs import Logs

LARGE = 1 << 20  # bytes of a file that opens at its end
_PREVIEW_START = 8 << 10
_PREVIEW_END = 64 << 10


def keeper_of(kind: Kind) -> "FileAgent | None":
    """The agent that stores its sessions in this format."""
    from ...agents.file_agent import FileAgent

    flag = FORMATS.agent_of(kind.name)
    if flag is None:
        return None
    agent = AGENTS[flag]
    if issubclass(agent, FileAgent) and agent.stored_format == kind.name:
        return agent({})
    return None


class _NamedFile(StreamSource):
    """If the file turns out to be an agent's transcript, its subagents' files are read after it."""

    def __init__(self, path: Path, format_name: str | None) -> None:
        super().__init__(text(path.name), format_name)
        self.path = self.place = path
        self._companions: Logs | None = None
        self._kind_looked_up: Kind | None = None

    def finish(self) -> None:
        super().finish()
        if self._companions:
            self._companions.finish()

    def _pump_companions(self) -> bool:
        self._companions = self._companions or self._find_companions()
        if self._companions is None:
            return False
        more = self._companions.pump()
        self.obstacles = self._companions.obstacles
        return more

    def _find_companions(self) -> "Logs | None":
        kind = self.recorder.kind
        if kind is None or kind == self._kind_looked_up or not self.recorder.sessions:
            return None
        self._kind_looked_up = kind
        keeper = keeper_of(kind)
        if keeper is None:
            return None
        from ...agents.logs import Logs

        logs = Logs(self.recorder, kind.name, keeper.companions)
        logs.add_companions_of(self.path)
        return logs


class WholeFile(_NamedFile):
    """Read once, from start to end, for `report`, `replay` and `compare`."""

    def __init__(self, path: Path, format_name: str | None = None) -> None:
        """A file that cannot be opened is an OSError."""
        super().__init__(path, format_name)
        with OpenFile(path) as file:
            self.modified = file.modified
        self._file: OpenFile | None = None  # open from the first read to the last, so that a rotation cannot mix two
        self._offset = 0

    def pump(self) -> bool:
        self._file = self._file or OpenFile(self.path)
        data = self._file.read(self._offset)
        if data:
            self._offset += len(data)
            self.reader.feed(data)
            return True
        self.reader.settle()
        return self._pump_companions()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


class FileSource(_NamedFile):
    """Followed through rotations and new runs. It is its follower's `RowMaker`."""

    def __init__(self, path: Path, format_name: str | None = None) -> None:
        super().__init__(path, format_name)
        self.has_backlog = True
        self._follower = Follower(path, self)

    def pump(self) -> bool:
        more = self._follow()
        if not more:
            self.reader.settle()
            more = self._pump_companions()
        if self._companions and self._companions.is_stale:
            self._read_again()
            return True
        self.modified = self._follower.modified
        self.progress = self._follower.progress if more else None
        self.change = self._follower.change
        self.changes = self._follower.changes
        if not more:
            self.has_backlog = False
        if not self.may_keep_open:
            self.close()
        return more

    def close(self) -> None:
        self._follower.close()

    def preview(self) -> Source | None:
        """None for a small file, and for rows that would not be the same without those before them."""
        try:
            with OpenFile(self.path) as file:
                if file.size < LARGE:
                    return None
                recorder = _last_rows(file, self.format_name)
        except OSError:
            return None
        if recorder is None:
            return None
        preview = Source(self.name)
        preview.recorder = recorder
        preview.state = SourceState.OPEN
        preview.modified = file.modified
        return preview

    def is_still(self) -> bool:
        if self.state is SourceState.WAITING:
            return not os.path.lexists(self.path)
        return self._is_unchanged() and self._companions is None

    def folders(self) -> set[Path]:
        folders = {existing_folder(path.parent) for path in self._path_and_target()}
        if self._companions:
            folders |= self._companions.folders()
        return folders

    def file_names(self) -> set[str] | None:
        if self._companions:
            return None
        if self.state is SourceState.OPEN:
            return {path.name for path in self._path_and_target()}
        # A path that is awaited may need its folders made first.
        return {name for path in self._path_and_target() for name in path.parts}

    def _follow(self) -> bool:
        if self._is_unchanged():
            return False
        follower = self._follower
        try:
            if follower.read_on():
                return True
            more = follower.look_at_path()
        except (FileNotFoundError, NotADirectoryError):
            self.state = SourceState.GONE if follower.has_begun else SourceState.WAITING
            self.error = None
            return False
        except OSError as error:
            self.state = SourceState.UNREADABLE
            self.error = cause_of(error)
            return False
        self.state = SourceState.REPLACED if follower.is_undecided else SourceState.OPEN
        self.error = None
        return more

    def _is_unchanged(self) -> bool:
        return self.state is SourceState.OPEN and self._follower.is_unchanged()

    def _path_and_target(self) -> list[Path]:
        if os.path.islink(self.path):
            return [self.path, Path(os.path.realpath(self.path))]
        return [self.path]

    def _read_again(self) -> None:
        self.close()
        self._follower = Follower(self.path, self)
        self._forget_rows()
        self.has_backlog = True

    def _forget_rows(self) -> None:
        self.recorder = Recorder()
        self.reader = Reader(self.recorder, FORMATS, self.format_name)
        self.obstacles = []
        self._companions = None
        self._kind_looked_up = None

    # For the follower

    @property
    def has_rows(self) -> bool:
        return not self.recorder.is_empty

    @property
    def has_numbered_rows(self) -> bool:
        return is_numbered(self.recorder)

    def feed(self, data: bytes) -> None:
        self.reader.feed(data)

    def end_line(self) -> None:
        self.reader.finish()

    def start_over(self) -> None:
        if self.has_rows:
            self.earlier = self.recorder
        self._forget_rows()

    def opening_of(self, file: OpenFile, was_rotated: bool) -> Opening:
        return opening_of(file, self.reader, was_rotated)


def _last_rows(file: OpenFile, format_name: str | None) -> Recorder | None:
    # The start tells the format, and a table's columns.
    first = Reader(Recorder(), FORMATS, format_name)
    whole_lines, newline, _ = file.read(0, _PREVIEW_START).rpartition(b"\n")
    first.feed(whole_lines + newline)
    if first.is_tentative or not is_numbered(first.recorder):
        return None
    last = first.twin()
    _, _, whole_lines = file.read(file.size - _PREVIEW_END, _PREVIEW_END).partition(b"\n")
    last.feed(whole_lines)
    last.settle()
    return last.recorder if is_numbered(last.recorder) else None
