"""The sessions in opencode's database. Subagents' are left out, since they are read with their parents."""

import re
import time
from collections.abc import Mapping
from pathlib import Path
from sqlite3 import Connection

from .database import Version, database_at
from .messages import StoredSession
from .tables import Tables

_SURROGATE = re.compile("[\udc80-\udcff]")
_SLACK = 60  # seconds by which another process's commit may be later than the time in it


class SessionIndex:
    def __init__(self, file: Path) -> None:
        self.sessions: dict[str, StoredSession] = {}
        self.project_folders: dict[str | None, str] = {}
        self.garbled: list[StoredSession] = []  # whose folder is no text, so that they may be any folder's
        self._database = database_at(file)
        self._version: Version | None = None
        self._modified: Mapping[str, float] = {}
        self._rows = 0  # how many there were at the last look

    def look(self) -> Mapping[str, float]:
        """When each last changed: the same object as the last time, if none has."""
        version = self._database.version()
        if version is None or version == self._version:
            return self._modified
        if self._version and self._version.main.inode != version.main.inode:
            self._modified = {}
        sessions, self.project_folders, self._rows = self._database.read(self._query)
        changed = {each.id: each for each in sessions if each.updated != self._modified.get(each.id)}
        if changed:
            self.sessions |= changed
            self.garbled += filter(_has_garbled_folder, changed.values())
            self._modified = {**self._modified, **{key: each.updated for key, each in changed.items()}}
        self._version = version
        return self._modified

    def _query(self, connection: Connection) -> tuple[list[StoredSession], dict[str | None, str], int]:
        tables = Tables(connection)
        if tables.are_yet_to_be_made:
            return [], {}, 0
        newest = min(max(self._modified.values(), default=0), time.time())
        sessions = tables.main_sessions(updated_since=newest - _SLACK)
        rows = tables.count_main_sessions()
        new = sum(each.id not in self._modified for each in sessions)
        if self._modified and rows - self._rows > new:  # one was imported with its old times
            sessions = tables.main_sessions(updated_since=0)
        return sessions, tables.project_folders(), rows


def _has_garbled_folder(session: StoredSession) -> bool:
    """opencode writes only UTF-8. Other bytes are read as surrogates."""
    return session.folder is None or bool(_SURROGATE.search(session.folder))
