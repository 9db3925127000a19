"""The moves of a work tree's HEAD. Only this log tells a commit that was made here from one that was fetched."""

import os
import re
from typing import NamedTuple

from ...model.values import text
from .work_tree import WorkTree

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*> (\d{1,12}) [+-]\d+(?:\t([^\n]*))?$", re.MULTILINE)


class Move(NamedTuple):
    time: int
    old: str
    new: str
    message: bytes

    @property
    def action(self) -> str:
        """As in `commit (amend)` or `reset`."""
        return self.message.partition(b":")[0].decode(errors="replace")

    @property
    def subject(self) -> str:
        return text(self.message.partition(b": ")[2].decode(errors="replace"))


class Reflog:
    def __init__(self, tree: WorkTree) -> None:
        self.tree = tree
        self.moves: list[Move] = []
        self.is_readable = True
        self._stamp = (0, 0)  # the file's inode, and how much of it has been read

    def read(self) -> bool:
        """True if there is anything new. `moves` is another list if the log was rewritten, as `git gc` does."""
        try:
            with open(self.tree.reflog, "rb") as file:
                status, (inode, offset) = os.fstat(file.fileno()), self._stamp
                if status.st_ino != inode or status.st_size < offset:
                    self.moves, offset = [], 0
                file.seek(offset)
                data = file.read()
        except OSError as error:
            # A work tree that was removed takes its log along, and what that said still holds.
            is_readable = isinstance(error, FileNotFoundError) and (bool(self.moves) or self._has_no_commit())
            changed, self.is_readable = is_readable != self.is_readable, is_readable
            return changed
        whole = data[: data.rfind(b"\n") + 1]
        self.moves += [Move(int(at), old.decode(), new.decode(), said) for old, new, at, said in _ENTRY.findall(whole)]
        before, self._stamp = self._stamp, (status.st_ino, offset + len(whole))
        self.is_readable = bool(self.moves) or not self._stamp[1]
        return self._stamp != before

    def _has_no_commit(self) -> bool:
        shared = self.tree.shared_folder
        try:
            branch = os.fsdecode((self.tree.git_folder / "HEAD").read_bytes()).strip().removeprefix("ref: ")
            packed = (shared / "packed-refs").read_bytes() if (shared / "packed-refs").exists() else b""
        except OSError:
            return False
        is_named = branch.startswith("refs/") and not (shared / "reftable").exists()
        return is_named and not os.path.exists(shared / branch) and b" " + os.fsencode(branch) + b"\n" not in packed
