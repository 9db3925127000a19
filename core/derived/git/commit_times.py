"""When the commits that a trace names were made, even those that have been reset away."""

import re
from collections import defaultdict

from .objects import Objects
from .reflog import Move, Reflog
from .work_tree import WorkTree

_SHORTEST_ID = 4
_ID = re.compile(r"[0-9a-f]{4,64}")


class CommitTimes:
    def __init__(self, tree: WorkTree) -> None:
        self._reflog, self._objects = Reflog(tree), Objects(tree.shared_folder)
        self._made: defaultdict[str, list[Move]] = defaultdict(list)  # by the start of the id
        self._stored: dict[str, int | None] = {}

    def update(self) -> bool:
        """True if an answer may have changed."""
        self._objects.close()
        if not self._reflog.read():
            return False
        self._made.clear()
        self._stored = {name: time for name, time in self._stored.items() if time}
        for move in self._reflog.moves:
            if move.message.startswith(b"commit"):
                self._made[move.new[:_SHORTEST_ID]].append(move)
        return True

    def time_of(self, name: str) -> int | None:
        """None for a word such as `baseline`."""
        name = name.strip().lower()
        if not _ID.fullmatch(name):
            return None
        if made := [move for move in self._made.get(name[:_SHORTEST_ID], ()) if move.new.startswith(name)]:
            return made[0].time
        if name not in self._stored:
            stored = self._objects.commit(name)
            self._stored[name] = stored.time if stored else None
        return self._stored[name]
