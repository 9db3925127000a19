"""The sessions in opencode's database, without subagents', which are read with their parents."""

import sqlite3
import time
from collections.abc import Mapping
from pathlib import Path

from ...model.values import moment
from ..base import About
from .database import Version, database_at

_SLACK = 60_000  # milliseconds by which another process's commit may be later than the time in it
_CHANGED = """
    SELECT rowid, id, directory, time_created, time_updated FROM session
    WHERE (time_updated >= ? OR rowid >= ?) AND +parent_id IS NULL
    AND typeof(id) = 'text' AND typeof(time_updated) IN ('integer', 'real')
"""  # the plus keeps SQLite from going through an index to nearly every row

_Row = tuple[int, str, object, object, float]


class SessionIndex:
    def __init__(self, file: Path) -> None:
        self._database = database_at(file)
        self._version: Version | None = None
        self._rows: dict[str, _Row] = {}
        self._modified: Mapping[str, float] = {}
        self._newest, self._last_row = 0.0, 0

    def look(self) -> Mapping[str, float]:
        """When each last changed: the same object as the last time, if none has."""
        version = self._database.version()
        if version is None or version == self._version:
            return self._modified
        if self._version and self._version.inode != version.inode:
            self._modified, self._newest, self._last_row = dict[str, float](), 0, 0
        rows = [row for row in self._database.read(self._changed) if row[4] / 1000 != self._modified.get(row[1])]
        if rows:
            self._rows |= {row[1]: row for row in rows}
            self._modified = {**self._modified, **{key: updated / 1000 for _, key, _, _, updated in rows}}
            self._newest = max(self._newest, *(updated for *_, updated in rows))
            self._last_row = max(self._last_row, *(rowid for rowid, *_ in rows))
        self._version = version
        return self._modified

    def about(self, key: str) -> About | None:
        if key not in self._rows:
            return None
        _, _, folder, created, _ = self._rows[key]
        return About(key, folder if type(folder) is str else None, moment(created))

    def _changed(self, connection: sqlite3.Connection) -> list[_Row]:
        if not connection.execute("PRAGMA schema_version").fetchone()[0]:
            return []  # opencode has yet to make its tables
        since = min(self._newest, time.time() * 1000) - _SLACK
        return connection.execute(_CHANGED, (since, self._last_row)).fetchall()
