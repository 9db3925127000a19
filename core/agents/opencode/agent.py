"""Where opencode keeps its sessions: in one database for all folders. A session's key is its id."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...model.trace import Trace
from ..base import About, Agent, Feed
from .output import OpencodeOutput

if TYPE_CHECKING:  # these load SQLite, which most runs never need
    from .index import SessionIndex

_NO_SESSIONS: Mapping[str, float] = {}


class Opencode(Agent):
    flag, title = "opencode", "opencode"
    formats = (OpencodeOutput,)

    @cached_property
    def _data(self) -> Path:
        return self.home("XDG_DATA_HOME", ".local/share") / "opencode"

    @cached_property
    def _file(self) -> Path:
        return Path(os.path.realpath(self._data / (self.environ.get("OPENCODE_DB") or "opencode.db")))

    @cached_property
    def _index(self) -> "SessionIndex":
        from .index import SessionIndex

        return SessionIndex(self._file)

    @property
    def root(self) -> Path:
        return self._file.parent

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        return self._index.look() if os.path.exists(self._file) else _NO_SESSIONS

    def about(self, key: str) -> About | None:
        return self._index.about(key)

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        return work_tree.is_relative_to((self._data / "worktree").resolve())

    def feed(self, trace: Trace) -> Feed:
        from .feed import DatabaseFeed

        return DatabaseFeed(trace, self._file)
