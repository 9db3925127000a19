"""Which working folders an agent's flag takes in."""

from functools import cache
from pathlib import Path

from ..derived.git.work_tree import work_tree_of
from .base import About, Agent
from .catalogue import real_folder


def home_folder(agent: Agent, folder: Path) -> Path:
    """The folder itself or, if it is in a work tree that the agent made, the one that this stands for."""
    tree = work_tree_of(folder)
    if tree and tree.is_linked and agent.made_from(tree.root, tree.main_root):
        return tree.main_root / folder.relative_to(tree.root)
    if tree and not folder.exists():
        # An agent removes its work tree when it is done, and only the path tells that there was one.
        below_root = [each for each in (folder, *folder.parents) if tree.root in each.parents]
        if any(agent.made_from(each, tree.root) for each in below_root):
            return tree.root
    return folder


class Scope:
    """This folder and, in a git repository, its subfolders and the work trees that the agent made from it."""

    def __init__(self, agent: Agent, folder: Path) -> None:
        self._agent, self._folder = agent, folder
        self._tree = work_tree_of(folder)
        self.near = self._tree.root if self._tree else folder
        self._holds_folder = cache(self._is_inside)

    def holds(self, key: str, about: About) -> bool:
        return self._holds_folder(about.folder) or self._agent.is_filed_under(key, self._folder)

    def _is_inside(self, written: str | None) -> bool:
        folder = real_folder(written)
        if folder is None or self._tree is None:
            return folder == self._folder
        return folder.is_relative_to(self._folder) or home_folder(self._agent, folder).is_relative_to(self._folder)
