"""Which sessions are a folder's, by where they worked."""

import os
import unicodedata
from functools import cache
from pathlib import Path

from ..git.work_tree import WorkTree, work_tree_of
from .base import About, Agent


def local_folder(written: str | None, here: Path | None = None, seen_as: str | None = None) -> Path | None:
    """The folder on this machine that a log names. With `seen_as`, that is what the logs call `here`."""
    if not written or not os.path.isabs(written) or "\0" in written:
        return None
    folder = Path(written)
    if here and seen_as and folder.is_relative_to(seen_as):
        folder = here / folder.relative_to(seen_as)
    return Path(os.path.realpath(folder))


def home_folder(agent: Agent, folder: Path, about: About) -> Path:
    """The folder itself or, if it is in a work tree that the agent made, the one that this stands for."""
    tree = work_tree_of(folder)
    if tree and tree.is_linked and agent.made_from(tree.root, tree.main_root):
        return tree.main_root / folder.relative_to(tree.root)
    if os.path.exists(folder):
        return folder
    # An agent removes its work tree when it is done. Then only the log and the path tell that there was one.
    repository = local_folder(about.repository)
    if repository and lies_in_own_tree(agent, folder, repository):
        return repository
    if tree and not repository and lies_in_own_tree(agent, folder, tree.root) and _may_have_begun_in(tree, about):
        return tree.root
    return folder


def lies_in_own_tree(agent: Agent, folder: Path, repository: Path) -> bool:
    """Whether a folder is in a work tree that the agent made for itself, going by its path alone."""
    roots = [each for each in (folder, *folder.parents) if not repository.is_relative_to(each)]
    return any(agent.made_from(root, repository) for root in roots)


def _may_have_begun_in(tree: WorkTree, about: About) -> bool:
    if about.commit is None:
        return True
    # Imported late, since dulwich is slow to load.
    from ..git.repository import has_commit

    return has_commit(tree, about.commit)


def was_made_from(agent: Agent, folder: Path, about: About, tree: WorkTree) -> bool:
    """Whether a folder that is gone, and lay outside a repository, was the agent's own work tree of it."""
    if about.repository or os.path.exists(folder) or not lies_in_own_tree(agent, folder, tree.main_root):
        return False
    if about.commit is None:
        return tree.main_root.name in folder.parts
    return _may_have_begun_in(tree, about)


def _composed(folder: Path) -> Path:
    """A Mac can spell one accented name in two ways."""
    return Path(unicodedata.normalize("NFC", str(folder)))


class Scope:
    """A folder and, in a git repository, its subfolders and the work trees that the agent made from it."""

    def __init__(self, agent: Agent, folder: Path, seen_as: str | None = None) -> None:
        self._agent = agent
        self._folder = folder
        self._seen_as = seen_as
        self._tree = work_tree_of(folder)
        self._has_worked_here = cache(self._is_inside)

    @property
    def near(self) -> Path:
        """As the logs would name it. None of the sessions is filed above this."""
        if self._seen_as:
            return Path(self._seen_as)
        return self._tree.root if self._tree else self._folder

    def holds(self, key: str, about: About) -> bool:
        # Most sessions share these three, so the file system is asked once for all of them.
        if self._has_worked_here(about.folder, about.repository, about.commit):
            return True
        return self._agent.is_filed_under(key, Path(self._seen_as or self._folder))

    def _is_inside(self, written: str | None, repository: str | None, commit: str | None) -> bool:
        folder = local_folder(written, self._folder, self._seen_as)
        if folder is None:
            return False
        ours = _composed(self._folder)
        if self._tree is None:
            return _composed(folder) == ours
        if _composed(folder).is_relative_to(ours):
            return True
        about = About("", written, None, repository=repository, commit=commit)
        if _composed(home_folder(self._agent, folder, about)).is_relative_to(ours):
            return True
        return self._folder == self._tree.main_root and was_made_from(self._agent, folder, about, self._tree)
