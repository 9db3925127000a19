"""The files below a folder and when each last changed, kept up without looking at every old one each time."""

import errno
import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from .files import Inode, cause_of, require_regular, stamp_of

# A file that changed within so many seconds is lively, and is looked at every time. The others take turns.
LIVELY = 600
MOST_LIVELY = 64
_LEAST_SWEPT = 100  # files at one look
_LOOKS_A_SWEEP = 10
_CLOCK_TICK = 0.05  # seconds


class Obstacle(NamedTuple):
    """A file or folder that is there, but cannot be read."""

    path: str
    cause: str
    modified: float | None = None


def obstacle_at(path: str | Path, error: OSError) -> Obstacle:
    modified = None
    with suppress(OSError):
        modified = os.lstat(path).st_mtime
    return Obstacle(os.fspath(path), cause_of(error), modified)


def is_settled(modified: float) -> bool:
    """A second change right after the first may leave a folder's time as it was."""
    return abs(time.time() - modified) > _CLOCK_TICK


def files_below(folder: str | Path, wants_file: Callable[[str], bool]) -> list[Path]:
    """In order of path. A missing folder has none, but one that cannot be listed is an OSError."""

    def raise_unless_missing(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise error

    walk = os.walk(folder, onerror=raise_unless_missing)
    paths = sorted((inner, name) for inner, _, names in walk for name in names if wants_file(name))
    return [Path(inner, name) for inner, name in paths]


class _ListedFolder(NamedTuple):
    depth: int
    listed_at: float | None = None  # its time of change when it was listed; None if it must be listed again


class FileListing:
    def __init__(
        self, root: Path, wants_file: Callable[[str], bool], wants_folder: Callable[[os.DirEntry[str], int], bool]
    ) -> None:
        """`wants_file` gets a name, and `wants_folder` also how many folders below `root` its parent is."""
        self.root = root
        self.obstacles: dict[str, Obstacle] = {}  # by path; these are left out of `look`
        self._wants_file = wants_file
        self._wants_folder = wants_folder
        self._files: dict[str, float] = {}
        self._folders = {str(root): _ListedFolder(depth=0)}
        self._folder_with: dict[Inode, str] = {}
        self._lively: list[str] = []
        self._unswept: deque[str] = deque()
        self._changed: set[str] = set()
        self._published: Mapping[str, float] = {}

    def look(self) -> Mapping[str, float]:
        """When each file last changed. It is the same object as the last time, if nothing has."""
        unreadable_files = self.obstacles.keys() - self._folders.keys() if self.obstacles else ()
        for path in (*self._lively, *self._next_in_sweep(), *unreadable_files):
            self._look_at_file(path)
        for path in list(self._folders):
            self._look_at_folder(path)
        if self._changed:
            self._publish()
        return self._published

    def _next_in_sweep(self) -> list[str]:
        if not self._unswept:
            self._unswept.extend(self._files)
        share = max(_LEAST_SWEPT, len(self._files) // _LOOKS_A_SWEEP)
        return [self._unswept.popleft() for _ in range(min(share, len(self._unswept)))]

    def _publish(self) -> None:
        self._published = self._files.copy()
        lately = time.time() - LIVELY
        recent = [path for path in self._changed.union(self._lively) if self._files.get(path, 0) > lately]
        self._lively = nlargest(MOST_LIVELY, recent, key=lambda path: self._files[path])
        self._changed = set()

    def _look_at_file(self, path: str) -> None:
        try:
            status = os.stat(path)
            if status.st_mtime == self._files.get(path):
                return
            require_regular(path, status)
            if not os.access(path, os.R_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        except OSError as error:
            self._note_error(path, error)
            if self._files.pop(path, None) is not None:
                self._changed.add(path)
            return
        self.obstacles.pop(path, None)
        self._files[path] = status.st_mtime
        self._changed.add(path)

    def _look_at_folder(self, path: str) -> None:
        depth, listed_at = self._folders[path]
        try:
            status = os.stat(path)
            if status.st_mtime == listed_at or self._is_listed_by_another_path(path, status):
                return
            with os.scandir(path) as entries:
                new = [each for each in entries if each.path not in self._files and each.path not in self._folders]
        except OSError as error:
            self._note_error(path, error)
            self._folders[path] = _ListedFolder(depth)
            return
        self.obstacles.pop(path, None)
        self._folders[path] = _ListedFolder(depth, status.st_mtime if is_settled(status.st_mtime) else None)
        # Links come last, so that a folder goes by its own name if it can.
        for entry in sorted(new, key=lambda each: each.is_symlink()):
            self._take(entry, depth)

    def _take(self, entry: os.DirEntry[str], depth: int) -> None:
        if not _is_folder(entry):
            if self._wants_file(entry.name):
                self._look_at_file(entry.path)
        elif self._wants_folder(entry, depth):
            self._folders[entry.path] = _ListedFolder(depth + 1)
            self._look_at_folder(entry.path)

    def _is_listed_by_another_path(self, path: str, status: os.stat_result) -> bool:
        """A link can lead back into the tree, and would show the same files twice."""
        inode = stamp_of(status).inode
        other = self._folder_with.get(inode, path)
        with suppress(OSError):
            if other != path and os.path.samestat(os.stat(other), status):
                return True
        self._folder_with[inode] = path
        return False

    def _note_error(self, path: str, error: OSError) -> None:
        if isinstance(error, FileNotFoundError):
            self.obstacles.pop(path, None)
        else:
            self.obstacles[path] = obstacle_at(path, error)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links, for one
        return False
