"""What a rollout's first line says of it."""

import re
from typing import NamedTuple

from ...model.values import Record, count, name, record, text

_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class RolloutHeader(NamedTuple):
    thread: str
    folder: str | None = None
    branch: str | None = None
    commit: str | None = None
    headless: bool | None = None
    provider: str | None = None
    subagent: str | None = None  # its name, if it is one
    parent: str | None = None  # for a subagent: the thread at the top if it is named, else the one that started it
    forked_from: str | None = None
    first_own_ordinal: int | None = None
    asks_for_a_title: bool = False  # in a call that it logs nowhere

    @property
    def has_copied_history(self) -> bool:
        """Only where the end of that history can be told."""
        if self.first_own_ordinal is not None:
            return True
        return self.forked_from is not None and bool(_UUID7.match(self.thread))

    def starts_own_work(self, line: Record, payload: Record) -> bool:
        ordinal = count(line.get("ordinal"))
        if self.first_own_ordinal is not None and ordinal is not None:
            return ordinal >= self.first_own_ordinal
        if payload.get("type") != "task_started":
            return False
        # UUIDv7s sort by time, so the fork's own turns are those that sort after its thread id.
        turn = text(payload.get("turn_id"))
        return not _UUID7.match(turn) or turn > self.thread


def read_header(meta: Record, unnamed: str) -> RolloutHeader:
    thread = name(meta.get("id")) or unnamed
    folder, git = meta.get("cwd"), record(meta.get("git"))
    header = RolloutHeader(
        thread=thread,
        folder=folder if type(folder) is str else None,
        branch=name(git.get("branch")),
        commit=name(git.get("commit_hash")),
        provider=name(meta.get("model_provider")),
        forked_from=name(meta.get("forked_from_id")),
        first_own_ordinal=count(meta.get("subagent_history_start_ordinal")),
    )
    source, originator = meta.get("source"), meta.get("originator")
    if "subagent" not in record(source):
        return header._replace(headless=_is_headless(source), asks_for_a_title=originator == "codex-tui")

    spawn = record(record(record(source)["subagent"]).get("thread_spawn"))
    named = map(name, (meta.get("session_id"), meta.get("parent_thread_id"), spawn.get("parent_thread_id")))
    return header._replace(
        headless=originator == "codex_exec",
        subagent=name(meta.get("agent_nickname") or spawn.get("agent_nickname")) or "subagent",
        parent=next((each for each in named if each and each != thread), None),
    )


def _is_headless(source: object) -> bool | None:
    if source == "exec":
        return True
    if source in ("cli", "vscode"):
        return False
    return None
