"""Which work tree a folder is in, and where its history is kept."""

import os
from pathlib import Path
from typing import NamedTuple


class WorkTree(NamedTuple):
    root: Path
    git_folder: Path  # its own: HEAD and HEAD's reflog
    shared_folder: Path  # its repository's: objects and branches

    @property
    def is_linked(self) -> bool:
        return self.git_folder != self.shared_folder

    @property
    def main_root(self) -> Path:
        """The root of the work tree that it was made from."""
        return self.shared_folder.parent if self.is_linked and self.shared_folder.name == ".git" else self.root

    @property
    def reflog(self) -> Path:
        return self.git_folder / "logs/HEAD"


def work_tree_of(folder: Path) -> WorkTree | None:
    for root in (folder, *folder.parents):
        entry = root / ".git"
        if os.path.isdir(entry):
            return WorkTree(root, entry, entry)
        if os.path.isfile(entry):
            git_folder = _pointed_at(entry, "gitdir: ") or entry
            return WorkTree(root, git_folder, _pointed_at(git_folder / "commondir", "") or git_folder)
    return None


def _pointed_at(file: Path, prefix: str) -> Path | None:
    try:
        written = os.fsdecode(file.read_bytes()).strip()
        return Path(os.path.realpath(file.parent / written.removeprefix(prefix))) if written else None
    except (OSError, ValueError):
        return None
