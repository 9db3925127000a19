"""Queries of opencode's session, message and part tables. What they return holds names and numbers only."""

import sqlite3
from typing import NamedTuple

import orjson

from ...model.fields import Row
from ...model.values import Record, moment, name, record, records
from .messages import Tool, error_message, has_bad_count, read_tool, usage_row, with_tools


class StoredSession(NamedTuple):
    id: str
    parent: str | None
    folder: str | None
    created: float
    is_headless: bool


class Listed(NamedTuple):
    """A message that is yet to be read. They sort by time."""

    created: float
    id: str
    session: str
    rowid: int


class Prompt(NamedTuple):
    """A message in the user's name. It is opencode's own if it only asks for a summary, or to go on."""

    has_parts: bool
    is_opencodes_own: bool


class Answer(NamedTuple):
    """A model call, so far."""

    row: Row
    tools: list[Tool]
    has_begun: bool
    is_complete: bool
    is_summary: bool
    agent: str | None
    finish: str | None
    has_error: bool
    error: str | None
    has_bad_count: bool


class Damaged(NamedTuple):
    pass


Message = Prompt | Answer | Damaged

_LISTED = "SELECT time_created, id, session_id, rowid FROM message WHERE "


def _parsed(data: bytes | str | None) -> object:
    try:
        return orjson.loads(data or b"")
    except orjson.JSONDecodeError:
        return None


def session(connection: sqlite3.Connection, key: str) -> StoredSession | None:
    found = connection.execute("SELECT * FROM session WHERE id = ?", (key,))  # versions differ in their columns
    cells: Record = dict(zip((column[0] for column in found.description), found.fetchone() or (), strict=False))
    if not cells:
        return None
    # `opencode run` forbids the sessions that it makes to ask questions.
    rules = records(_parsed(cells.get("permission")))
    is_headless = any(rule.get("permission") == "question" and rule.get("action") == "deny" for rule in rules)
    folder = written if type(written := cells.get("directory")) is str else None
    return StoredSession(key, cells.get("parent_id"), folder, moment(cells.get("time_created")) or 0, is_headless)


def children(connection: sqlite3.Connection, key: str) -> list[str]:
    return [child for (child,) in connection.execute("SELECT id FROM session WHERE parent_id = ?", (key,))]


def messages_of(connection: sqlite3.Connection, key: str) -> list[Listed]:
    return _listed(connection.execute(_LISTED + "session_id = ?", (key,)))


def messages_from(connection: sqlite3.Connection, rowid: int) -> list[Listed]:
    """In the order in which they were inserted."""
    return _listed(connection.execute(_LISTED + "rowid >= ? ORDER BY rowid", (rowid,)))


def last_message(connection: sqlite3.Connection) -> Listed | None:
    return next(iter(_listed(connection.execute(_LISTED + "rowid = (SELECT max(rowid) FROM message)"))), None)


def _listed(rows: sqlite3.Cursor) -> list[Listed]:
    return [Listed(moment(created) or 0, str(key), str(owner), rowid) for created, key, owner, rowid in rows]


def message(connection: sqlite3.Connection, key: str) -> Message | None:
    """None if it has been deleted."""
    found = connection.execute("SELECT CAST(data AS BLOB) FROM message WHERE id = ?", (key,)).fetchone()
    if found is None:
        return None
    data = record(_parsed(found[0]))
    cells = connection.execute("SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id", (key,))
    parts = [record(_parsed(cell)) for (cell,) in cells]
    match data.get("role"):
        case "user":
            is_own = all(part.get("type") == "compaction" or part.get("synthetic") is True for part in parts)
            return Prompt(bool(parts), bool(parts) and is_own)
        case "assistant":
            return _answer(data, parts)
        case _:
            return Damaged()


def _answer(data: Record, parts: list[Record]) -> Answer:
    tools = [read_tool(part) for part in parts if part.get("type") == "tool"]
    times, error = record(data.get("time")), record(data.get("error"))
    row = with_tools(usage_row(data), tools)
    row.time, row.model, row.provider = (
        moment(times.get("completed")),
        name(data.get("modelID")),
        name(data.get("providerID")),
    )
    return Answer(
        row,
        tools,
        has_begun=any(part.get("type") == "step-start" for part in parts),
        is_complete=row.time is not None,
        is_summary=data.get("summary") is True,
        agent=name(data.get("agent") or data.get("mode")),
        finish=name(data.get("finish")),
        has_error=bool(error),
        error=error_message(error) if error else None,
        has_bad_count=has_bad_count(data),
    )
