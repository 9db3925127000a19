"""Which work tree a folder is in, and where its history is kept."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..tail.files import read_at

_SUBMODULE_PATH = re.compile(rb"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)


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
        if self.is_linked and self.shared_folder.name == ".git":
            return self.shared_folder.parent
        return self.root

    @property
    def reflog(self) -> Path:
        return self.git_folder / "logs/HEAD"


def work_tree_of(folder: Path) -> WorkTree | None:
    for root in (folder, *folder.parents):
        if tree := work_tree_at(root):
            return tree
    return None


def work_tree_at(root: Path) -> WorkTree | None:
    entry = root / ".git"
    if os.path.isdir(entry):
        return WorkTree(root, entry, entry)
    if not os.path.isfile(entry):
        return None
    git_folder = _pointed_at(entry, "gitdir: ") or entry
    return WorkTree(root, git_folder, _pointed_at(git_folder / "commondir") or git_folder)


def linked_trees(tree: WorkTree) -> list[WorkTree]:
    """Those that `git worktree add` has made in its repository, and that git still knows of."""
    found: list[WorkTree] = []
    for git_folder in _subfolders(tree.shared_folder / "worktrees"):
        if entry := _pointed_at(git_folder / "gitdir"):
            found.append(WorkTree(entry.parent, git_folder, tree.shared_folder))
    return found


def trees_below(folder: Path) -> list[WorkTree]:
    """The repositories in a folder's direct subfolders, and its submodules at any depth."""
    roots = _subfolders(folder)
    with suppress(OSError):
        roots += [folder / os.fsdecode(path) for path in _SUBMODULE_PATH.findall(read_at(folder / ".gitmodules"))]
    return [tree for root in dict.fromkeys(roots) if (tree := work_tree_at(root)) and not tree.is_linked]


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
    except OSError:
        return []


def _pointed_at(file: Path, prefix: str = "") -> Path | None:
    try:
        written = os.fsdecode(read_at(file)).strip()
        return Path(os.path.realpath(file.parent / written.removeprefix(prefix))) if written else None
    except (OSError, ValueError):
        return None
