"""Where a HEAD or a branch has been. Only the reflog tells when and where a commit was made, or that it was fetched."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..tail.files import Stamp, open_regular, stamp_of

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*> (\d{1,12}) [+-]\d+\t?([^\n]*)\n", re.MULTILINE)


class Move(NamedTuple):
    time: int
    old: str
    new: str
    message: str

    @property
    def action(self) -> str:
        """As in `commit (amend)` or `reset`."""
        return self.message.partition(":")[0]


class Reflog(NamedTuple):
    began: int | None = None  # the time of its first move
    moves: tuple[Move, ...] = ()  # those since the time that was asked for


class Reflogs:
    """Reads a log again, whole, when it has changed: `git gc` may have rewritten it."""

    def __init__(self, since: float = 0) -> None:
        self._since = since
        self._known: dict[str | Path, tuple[Stamp, Reflog]] = {}

    def at(self, path: str | Path) -> Reflog:
        """Empty where there is none."""
        try:
            stamp = stamp_of(os.stat(path))
            if path not in self._known or self._known[path][0] != stamp:
                self._known[path] = stamp, self._read(path)
        except OSError:
            return Reflog()
        return self._known[path][1]

    def below(self, folder: Path) -> list[Reflog]:
        """Those of a folder of branches that have moved since the time."""
        paths = [os.path.join(inner, name) for inner, _, names in os.walk(folder) for name in names]
        return [self.at(path) for path in paths if self._may_have_moved(path)]

    def _may_have_moved(self, path: str) -> bool:
        try:
            return os.stat(path).st_mtime >= self._since
        except OSError:
            return False

    def _read(self, path: str | Path) -> Reflog:
        with open_regular(path) as file:
            entries = _ENTRY.findall(file.read())
        moves = [
            Move(int(time), old.decode(), new.decode(), message.decode(errors="replace"))
            for old, new, time, message in entries
            if int(time) >= self._since
        ]
        return Reflog(began=int(entries[0][2]) if entries else None, moves=tuple(moves))
