"""The queries of opencode's database.

Version 1 has the tables `session`, `message` and `part`, and version 2 has `session_v2` and `session_message`.
An upgrade leaves the old tables as they are, and copies their sessions to the new ones with the same ids and times.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import orjson
from msgspec import Struct

from ...model.usage import Usage
from ...model.values import DAY, Record, moment, record
from .messages import Message, StoredSession, forbids_questions, message_of_version_1, message_of_version_2, usage_of

_MESSAGES_OF = {"session": "message", "session_v2": "session_message"}
_SESSION_COLUMNS = (
    *("id", "parent_id", "project_id", "directory", "permission", "time_created", "time_updated", "time_idle"),
    *("cost", "tokens_input", "tokens_output", "tokens_reasoning", "tokens_cache_read", "tokens_cache_write"),
)
_NEEDED_COLUMNS = ("id", "directory", "time_created", "time_updated", "parent_id")
_KNOWN_TABLES = frozenset({*_MESSAGES_OF, *_MESSAGES_OF.values(), "session_inbox", "session_input", "session_share"})
_WORDS_FOR_SESSIONS = ("session", "message", "thread", "conversation", "chat", "turn")


class Listed(NamedTuple):
    """A message, before its contents are read. They sort by time."""

    created: float
    rowid: int
    id: str
    table: str


class Unparsed(Struct, frozen=True):
    """A message's contents, as they are stored."""

    listed: Listed
    kind: str | None  # only in version 2
    data: bytes | None
    parts: list[bytes | None]

    def parsed(self) -> Message:
        """Raises ValueError if it is damaged."""
        data = record(orjson.loads(self.data or b""))
        if self.kind is not None:
            return message_of_version_2(self.kind, data)
        return message_of_version_1(data, [record(orjson.loads(part or b"")) for part in self.parts])


class LastRow(NamedTuple):
    rowid: int
    id: str


class Tables:
    """For one read of the database."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._names = {name for (name,) in self._execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self.are_yet_to_be_made = not self._names - {"migration", "__drizzle_migrations"}

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        """For each table of sessions that is there, the wanted columns that it has. Versions differ in them."""
        tables = [table for table in _MESSAGES_OF if table in self._names] or ["session"]  # for SQLite to complain of
        columns: dict[str, list[str]] = {}
        for table in tables:
            present = {name for _, name, *_ in self._execute(f"PRAGMA table_info({table})")}
            columns[table] = [name for name in _SESSION_COLUMNS if name in present or name in _NEEDED_COLUMNS]
        return columns

    # Sessions

    def main_sessions(self, updated_since: float) -> list[StoredSession]:
        # The plus keeps SQLite from going through an index to nearly every row.
        return self._sessions("+parent_id IS NULL AND time_updated >= ?", updated_since * 1000)

    def count_main_sessions(self) -> int:
        counts = [self._execute(f"SELECT count(*) FROM {table} WHERE parent_id IS NULL") for table in self._columns]
        return sum(cursor.fetchone()[0] for cursor in counts)

    def session(self, key: str) -> StoredSession | None:
        return next(iter(self._sessions("id = ?", key)), None)

    def children(self, key: str) -> list[str]:
        return [each.id for each in sorted(self._sessions("parent_id = ?", key), key=lambda each: each.created)]

    def _sessions(self, condition: str, value: object) -> list[StoredSession]:
        found: dict[str, StoredSession] = {}
        for table, columns in self._columns.items():
            for row in self._execute(f"SELECT {', '.join(columns)} FROM {table} WHERE {condition}", (value,)):
                stored = _session_in(dict(zip(columns, row, strict=True)), has_total=table == "session_v2")
                if original := found.get(stored.id):
                    # The copy has lost its permissions, and its total lacks the title that version 1 asked for.
                    updated = max(stored.updated, original.updated)
                    stored = stored._replace(updated=updated, is_headless=original.is_headless, total=None)
                found[stored.id] = stored
        return list(found.values())

    def follows_a_run(self, stored: StoredSession) -> bool:
        """Whether version 1 made this session in a folder where it had run headless in the day before.

        A fork does not count, since it has no mark even if a headless run made it.
        """
        if "permission" not in self._columns.get("session", ()):
            return False
        query = """
            SELECT run.permission FROM session AS own JOIN session AS run USING (directory)
            WHERE own.id = ? AND run.parent_id IS NULL AND own.time_created - run.time_created BETWEEN 1 AND ?
            AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = own.id AND time_created < own.time_created)
        """
        permissions = self._execute(query, (stored.id, DAY * 1000))
        return any(forbids_questions(_parsed_or_none(each)) for (each,) in permissions)

    def project_folders(self) -> dict[str | None, str]:
        if "project" not in self._names:
            return {}
        return dict(self._execute("SELECT id, worktree FROM project WHERE typeof(worktree) = 'text'").fetchall())

    # Messages

    def messages_of(self, session: str) -> list[Listed]:
        """In their order, and each once."""
        old = self._listed("message", session) if "session" in self._columns else []
        new = self._listed("session_message", session) if "session_v2" in self._columns else []
        if old and new:
            ids = {each.id for each in old}
            times = {each.created for each in old}
            new = [each for each in new if each.id not in ids and each.created not in times]
        return sorted(old + new)

    def _listed(self, table: str, session: str) -> list[Listed]:
        rows = self._execute(f"SELECT time_created, rowid, id FROM {table} WHERE session_id = ?", (session,))
        return [Listed(moment(created) or 0, rowid, str(key), table) for created, rowid, key in rows]

    def contents_of(self, messages: list[Listed]) -> list[Unparsed]:
        old = [each for each in messages if each.table == "message"]
        new = [each for each in messages if each.table == "session_message"]
        found = self._contents_of_version_1(old) + self._contents_of_version_2(new)
        return sorted(found, key=lambda each: each.listed)

    def _contents_of_version_1(self, messages: list[Listed]) -> list[Unparsed]:
        ids = [each.id for each in messages]
        data = dict(self._among("SELECT id, CAST(data AS BLOB) FROM message WHERE id IN ({})", ids))
        parts = defaultdict[str, list[bytes | None]](list)
        query = "SELECT message_id, CAST(data AS BLOB) FROM part WHERE message_id IN ({}) ORDER BY message_id, id"
        for message_id, part in self._among(query, ids):
            parts[message_id].append(part)
        return [Unparsed(each, None, data.get(each.id), parts[each.id]) for each in messages]

    def _contents_of_version_2(self, messages: list[Listed]) -> list[Unparsed]:
        by_row = {each.rowid: each for each in messages}
        query = "SELECT rowid, type, CAST(data AS BLOB) FROM session_message WHERE rowid IN ({})"
        return [Unparsed(by_row[row], str(kind), data, []) for row, kind, data in self._among(query, list(by_row))]

    def _among(self, query: str, keys: Sequence[object]) -> list[Any]:
        """Runs a query whose `{}` stands for a list of keys."""
        if not keys:
            return []
        return self._execute(query.format(", ".join("?" * len(keys))), keys).fetchall()

    # Changes

    def last_rows(self) -> dict[str, LastRow | None]:
        """Of each table of messages."""
        last: dict[str, LastRow | None] = {}
        for table in map(_MESSAGES_OF.__getitem__, self._columns):
            row = self._execute(f"SELECT rowid, id FROM {table} ORDER BY rowid DESC LIMIT 1").fetchone()
            last[table] = LastRow(*row) if row else None
        return last

    def sessions_written_after(self, table: str, last: LastRow | None) -> set[str] | None:
        """None if that row has been deleted, since its number may then have been used again."""
        if last and self._execute(f"SELECT id FROM {table} WHERE rowid = ?", (last.rowid,)).fetchone() != (last.id,):
            return None
        rows = self._execute(f"SELECT session_id FROM {table} WHERE rowid > ?", (last.rowid if last else 0,))
        return {str(session) for (session,) in rows}

    def newest_time(self) -> float:
        """Of the sessions that we can read."""
        times = [self._execute(f"SELECT max(time_updated) FROM {table}").fetchone()[0] for table in self._columns]
        return max(moment(each) or 0 for each in times)

    def has_unknown_sessions(self) -> bool:
        """Whether a table that we do not know may hold sessions, as when version 2 moved them."""
        for table in self._names - _KNOWN_TABLES:
            may_hold_sessions = table.isidentifier() and any(word in table for word in _WORDS_FOR_SESSIONS)
            if may_hold_sessions and self._execute(f'SELECT 1 FROM "{table}" LIMIT 1').fetchone():
                return True
        return False


def _session_in(cells: Record, has_total: bool) -> StoredSession:
    folder = cells["directory"]
    return StoredSession(
        str(cells["id"]),
        folder=folder if isinstance(folder, str) else None,
        created=moment(cells["time_created"]) or 0,
        updated=max(moment(cells["time_updated"]) or 0, moment(cells.get("time_idle")) or 0),
        parent=cells["parent_id"],
        project=cells.get("project_id"),
        is_headless=forbids_questions(_parsed_or_none(cells.get("permission"))),
        total=_total_in(cells) if has_total else None,
    )


def _total_in(cells: Record) -> Usage:
    tokens = {key: cells.get(f"tokens_{key}") for key in ("input", "output", "reasoning")}
    tokens["cache"] = {key: cells.get(f"tokens_cache_{key}") for key in ("read", "write")}
    return usage_of({"tokens": tokens, "cost": cells.get("cost")}, model=None)


def _parsed_or_none(cell: Any) -> object:
    try:
        return orjson.loads(cell) if cell else None
    except orjson.JSONDecodeError:
        return None
