"""The files below a folder and when each last changed, kept up at a cost that does not grow with the old ones."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

_LIVELY = 600  # seconds after its last change in which a file or folder is looked at every time
_SWEPT_AT_ONCE = 1500  # of all the others
_CLOCK_TICK = 0.05  # a second change this soon after the first may leave a folder's time as it was


def _modified(path: str) -> float | None:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


class Listing:
    def __init__(
        self, root: Path, depth: int, wants_file: Callable[[str], bool], wants_top_folder: Callable[[str], bool]
    ) -> None:
        self._root, self._depth = str(root), depth
        self._wants_file, self._wants_top_folder = wants_file, wants_top_folder
        self._files: dict[str, float] = {}
        self._folders: dict[str, tuple[int, float | None]] = {self._root: (0, None)}  # depth, and time when listed
        self._lively: set[str] = set()
        self._sweep: Iterator[str] = iter(())
        self._published: Mapping[str, float] = {}
        self._has_changed = False

    def look(self) -> Mapping[str, float]:
        """The same object as the last time, if nothing has changed."""
        files = list(islice(self._sweep, _SWEPT_AT_ONCE))
        if not files:
            self._sweep = iter(list(self._files))
        for path in (*self._lively, *files):
            self._look_at_file(path)
        for folder, (depth, listed) in list(self._folders.items()):
            if (modified := _modified(folder)) != listed:
                self._list(folder, depth, modified)
        if self._has_changed:
            self._published, self._has_changed = self._files.copy(), False
        return self._published

    def _look_at_file(self, path: str) -> None:
        modified = _modified(path)
        if modified != self._files.get(path):
            self._has_changed = True
            if modified is None:
                del self._files[path]
            else:
                self._files[path] = modified
        if modified and time.time() - modified < _LIVELY:
            self._lively.add(path)
        else:
            self._lively.discard(path)

    def _list(self, folder: str, depth: int, modified: float | None) -> None:
        is_settled = modified is None or abs(time.time() - modified) > _CLOCK_TICK
        self._folders[folder] = depth, modified if is_settled else 0
        try:
            with os.scandir(folder) as found:
                entries = [each for each in found if each.path not in self._files and each.path not in self._folders]
        except OSError:
            return
        for entry in entries:
            if not entry.is_dir():
                if self._wants_file(entry.name):
                    self._look_at_file(entry.path)
            elif depth < self._depth and (depth or self._wants_top_folder(entry.name)):
                self._list(entry.path, depth + 1, _modified(entry.path))
