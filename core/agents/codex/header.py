"""What a rollout's first line says of it."""

import re
from typing import NamedTuple

from ...model.values import Record, count, name, record, text

_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class Header(NamedTuple):
    thread: str
    folder: str | None = None
    headless: bool | None = None
    provider: str | None = None
    subagent: str | None = None  # its name, if it is one
    parent: str | None = None  # for a subagent, the thread at the top if it is named, else the one that started it
    is_fork: bool = False
    first_own_ordinal: int | None = None
    asks_for_a_title: bool = False  # in a call that it logs nowhere

    @property
    def has_copied_history(self) -> bool:
        """As far as its end can be told."""
        return self.first_own_ordinal is not None or (self.is_fork and bool(_UUID7.match(self.thread)))

    def starts_own_work(self, line: Record, payload: Record) -> bool:
        ordinal = count(line.get("ordinal"))
        if self.first_own_ordinal is not None and ordinal is not None:
            return ordinal >= self.first_own_ordinal
        # UUIDv7s sort by time, so the fork's own turns are those that sort after its thread id.
        turn = text(payload.get("turn_id"))
        return payload.get("type") == "task_started" and (not _UUID7.match(turn) or turn > self.thread)


def read_header(meta: Record, unnamed: str) -> Header:
    thread, source = name(meta.get("id")) or unnamed, meta.get("source")
    subagent = parent = headless = None
    if "subagent" in record(source):
        spawn = record(record(record(source)["subagent"]).get("thread_spawn"))
        subagent = name(meta.get("agent_nickname") or spawn.get("agent_nickname")) or "subagent"
        named = map(name, (meta.get("session_id"), meta.get("parent_thread_id"), spawn.get("parent_thread_id")))
        parent = next((each for each in named if each and each != thread), None)
    if source == "exec" or (subagent and meta.get("originator") == "codex_exec"):
        headless = True
    elif source in ("cli", "vscode") or subagent:
        headless = False
    return Header(
        thread,
        folder if type(folder := meta.get("cwd")) is str else None,
        headless,
        name(meta.get("model_provider")),
        subagent,
        parent,
        bool(meta.get("forked_from_id")),
        count(meta.get("subagent_history_start_ordinal")),
        meta.get("originator") == "codex-tui" and not subagent,
    )
