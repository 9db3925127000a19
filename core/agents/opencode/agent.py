"""Where opencode keeps its sessions: in one database for all folders. A session's key is its id."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...formats.recorder import Recorder
from ...tail.listing import Obstacle
from ...text.i18n import tr
from ..base import About, Agent, Feed
from .output import OpencodeExport, OpencodeOutput

if TYPE_CHECKING:
    from .index import SessionIndex

_NO_SESSIONS: Mapping[str, float] = {}


class Opencode(Agent):
    flag = "opencode"
    title = "opencode"
    formats = (OpencodeOutput, OpencodeExport)

    @cached_property
    def _data(self) -> Path:
        return self.home("XDG_DATA_HOME", ".local/share") / "opencode"

    @cached_property
    def _file(self) -> Path:
        return Path(os.path.realpath(self._data / (self.environ.get("OPENCODE_DB") or "opencode.db")))

    @cached_property
    def _work_trees(self) -> Path:
        return Path(os.path.realpath(self._data / "worktree"))

    @cached_property
    def _index(self) -> "SessionIndex":
        from .index import SessionIndex  # late, because it loads SQLite, which most runs never need

        return SessionIndex(self._file)

    @property
    def root(self) -> Path:
        return self._file.parent

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        return self._index.look() if self._may_exist() else _NO_SESSIONS

    def _may_exist(self) -> bool:
        try:
            os.stat(self._file)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            pass  # the index names the cause
        return True

    def obstacles(self, near: Path | None) -> list[Obstacle]:
        if not self._may_exist() or not self._index.garbled:
            return []
        newest = max(each.updated for each in self._index.garbled)
        return [Obstacle(str(self._file), tr("opencode's database is damaged"), modified=newest)]

    def about(self, key: str) -> About | None:
        stored = self._index.sessions.get(key)
        if stored is None:
            return None
        # Clones share a project, so its folder is trusted only for a work tree that opencode made from it.
        is_in_own_tree = Path(stored.folder or "").is_relative_to(self._work_trees)
        return About(
            key,
            folder=stored.folder,
            started=stored.created or None,
            headless=stored.is_headless or None,
            repository=self._index.project_folders.get(stored.project) if is_in_own_tree else None,
        )

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.is_relative_to(self._work_trees)

    def feed(self, recorder: Recorder) -> Feed:
        from .feed import DatabaseFeed  # late, as the index is

        return DatabaseFeed(recorder, self._file)
