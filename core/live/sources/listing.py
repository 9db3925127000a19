"""The files below a folder and when each last changed, kept up without looking at every old one each time."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from heapq import nlargest
from itertools import islice
from pathlib import Path

# A file that changed within so many seconds is looked at every time. The others take turns.
LIVELY, MOST_LIVELY = 600, 64
_LEAST_SWEPT, _LOOKS_A_SWEEP = 100, 10
_CLOCK_TICK = 0.05  # seconds


def is_settled(modified: float) -> bool:
    """A second change right after the first may leave a folder's time as it was."""
    return abs(time.time() - modified) > _CLOCK_TICK


def _modified(path: str) -> float | None:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


class Listing:
    def __init__(
        self, root: Path, wants_file: Callable[[str], bool], wants_folder: Callable[[os.DirEntry[str], int], bool]
    ) -> None:
        """`wants_file` gets a name, and `wants_folder` also how many folders below `root` its parent is."""
        self._wants_file, self._wants_folder = wants_file, wants_folder
        self._files: dict[str, float] = {}
        self._folders: dict[str, tuple[int, float | None]] = {str(root): (0, None)}  # depth, and time when listed
        self._lively: list[str] = []
        self._changed: set[str] = set()
        self._sweep: Iterator[str] = iter(())
        self._published: Mapping[str, float] = {}

    def look(self) -> Mapping[str, float]:
        """The same object as the last time, if nothing has changed."""
        swept = list(islice(self._sweep, max(_LEAST_SWEPT, len(self._files) // _LOOKS_A_SWEEP)))
        for path in (*self._lively, *swept):
            self._look_at_file(path)
        for folder, (depth, listed) in list(self._folders.items()):
            if (modified := _modified(folder)) != listed:
                self._list(folder, depth, modified)
        if len(swept) < _LEAST_SWEPT:
            self._sweep = iter(list(self._files))
        if self._changed:
            self._published = files = self._files.copy()
            lately = time.time() - LIVELY
            recent = (path for path in self._changed.union(self._lively) if files.get(path, 0) > lately)
            self._lively, self._changed = nlargest(MOST_LIVELY, recent, key=files.__getitem__), set()
        return self._published

    def _look_at_file(self, path: str) -> None:
        modified = _modified(path)
        if modified != self._files.get(path):
            self._changed.add(path)
            if modified is None:
                del self._files[path]
            else:
                self._files[path] = modified

    def _list(self, folder: str, depth: int, modified: float | None) -> None:
        self._folders[folder] = depth, modified if modified is None or is_settled(modified) else 0
        try:
            with os.scandir(folder) as found:
                entries = [each for each in found if each.path not in self._files and each.path not in self._folders]
        except OSError:
            return
        for entry in entries:
            if not entry.is_dir():
                if self._wants_file(entry.name):
                    self._look_at_file(entry.path)
            elif self._wants_folder(entry, depth):
                self._list(entry.path, depth + 1, _modified(entry.path))
