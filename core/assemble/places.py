"""Which work trees a turn worked in. Folders come and go during a night, so they are looked at again and again."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..git.work_tree import WorkTree, trees_below, work_tree_at, work_tree_of
from ..model.sessions import Turn


class Place(NamedTuple):
    folder: Path
    tree: WorkTree | None = None  # for a work tree that is gone, the one that it was made from
    is_gone: bool = False
    is_closed: bool = False  # it may not be entered

    @property
    def root(self) -> Path:
        """The same for all the folders of one work tree."""
        return self.tree.root if self.tree and not self.is_gone else self.folder


class Site(NamedTuple):
    """Where one turn worked."""

    places: tuple[Place, ...]  # the main agent's first
    edited: frozenset[Path]

    @property
    def root(self) -> Path | None:
        return self.places[0].root if self.places else None


@lru_cache(maxsize=4096)
def _real(written: str) -> Path:
    return Path(os.path.realpath(written))


class Places:
    def __init__(self, home: Path | None, seen_as: str | None, is_agents_tree: Callable[[Path], bool]) -> None:
        """`home` is the folder that an agent's flag was given in, which its logs may call `seen_as`."""
        self._home, self._seen_as, self._is_agents_tree = home, seen_as, is_agents_tree
        self._places: dict[Path, Place] = {}
        self._below: dict[Path, list[WorkTree]] = {}
        self._trees: dict[Path, WorkTree | None] = {}

    def look(self) -> bool:
        """True if a work tree has come or gone."""
        before = self._places, self._below
        self._trees = {}
        self._places = {folder: self._find(folder) for folder in self._places}
        self._below = {folder: trees_below(folder) for folder in self._below}
        return before != (self._places, self._below)

    def site_of(self, turn: Turn) -> Site:
        written = turn.folders or (turn.session.folder,)
        folders = [folder for each in written if (folder := self._local(each))]
        if not folders and self._home:
            folders = [self._home]
        places = [self._place(folder) for folder in folders]
        if not self._home:
            return Site(tuple(places), frozenset())
        edits = {path for call in turn.calls for path in call.edits}
        edited = frozenset(path for each in edits if (path := self._local(each, relative_to=folders[0])))
        around_edits = (self._place(folder) for folder in sorted({path.parent for path in edited}))
        places += [place for place in around_edits if place.tree and not place.is_gone]
        by_root = {place.root: place for place in places}
        return Site(tuple(by_root.values()), edited)

    def below(self, place: Place) -> list[WorkTree]:
        """The repositories inside a place, which a tool call can commit in."""
        if place.root not in self._below:
            self._below[place.root] = trees_below(place.root)
        return self._below[place.root]

    def _local(self, written: str | None, relative_to: Path | None = None) -> Path | None:
        if not written or "\0" in written:
            return None
        path = Path(written)
        if relative_to and not path.is_absolute():
            return _real(str(relative_to / path))
        if self._home and self._seen_as and path.is_relative_to(self._seen_as):
            path = self._home / path.relative_to(self._seen_as)
        return _real(str(path)) if path.is_absolute() else None

    def _place(self, folder: Path) -> Place:
        if folder not in self._places:
            self._places[folder] = self._find(folder)
        return self._places[folder]

    def _find(self, folder: Path) -> Place:
        tree = self._tree_of(folder)
        try:
            os.stat(os.path.join(folder, "."))
        except PermissionError:
            return Place(folder, is_closed=True)
        except OSError:
            # Either the agent has removed a work tree of its own, or the project has been moved here.
            at_home = work_tree_of(self._home) if self._home else None
            return Place(folder, tree or at_home, is_gone=self._was_a_work_tree(folder, tree))
        return Place(folder, tree)

    def _was_a_work_tree(self, folder: Path, around: WorkTree | None) -> bool:
        if around and around.is_linked and not self._is_home(around):
            return False  # a folder has gone from a work tree that is still there
        missing = [each for each in (folder, *folder.parents) if not os.path.exists(each)]
        return any(map(self._is_agents_tree, missing))

    def _is_home(self, tree: WorkTree) -> bool:
        return self._home is not None and self._home.is_relative_to(tree.root)

    def _tree_of(self, folder: Path) -> WorkTree | None:
        """Most folders share their parents, so each is asked once in a look."""
        if folder not in self._trees:
            is_top = folder == folder.parent
            self._trees[folder] = work_tree_at(folder) or (None if is_top else self._tree_of(folder.parent))
        return self._trees[folder]
