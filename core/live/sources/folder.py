"""Finds the traces under a folder, at the start and as they appear."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from .companions import keeper_of
from .disk import OpenFile, Stamp
from .listing import Listing
from .rescan import Rescan
from .rotated_copies import RotatedCopies
from .sniffing import FoundTrace, sniff

# Content decides the format. The name only spares us source files and rotated copies, which quote or repeat rows.
_SUFFIXES = {"", ".jsonl", ".ndjson", ".json", ".log", ".txt", ".out", ".err", ".csv", ".tsv"}
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "subagents"}
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_HIDDEN_BUT_WANTED = {".auto"}  # pi-autoresearch's
# Seconds that a watch spends at one look on files that are no traces. Rows wait meanwhile.
_FIRST_SNIFFING_TIME, _SNIFFING_TIME = 0.5, 0.1


def _is_wanted_file(name: str) -> bool:
    return not name.startswith(".") and os.path.splitext(name)[1].lower() in _SUFFIXES


def _is_wanted_folder(entry: os.DirEntry[str], _depth: int) -> bool:
    name = entry.name
    if name in _SKIPPED_FOLDERS or (name.startswith(".") and name not in _HIDDEN_BUT_WANTED) or entry.is_symlink():
        return False
    return not any(os.path.lexists(os.path.join(entry.path, sign)) for sign in _SIGNS_OF_AN_ENVIRONMENT)


class FolderSearch:
    def __init__(self, root: Path, format_name: str | None = None, follows: bool = False) -> None:
        """With `follows`, a look may leave files for the next."""
        self._format_name, self._follows = format_name, follows
        self._list = Rescan(Listing(root, _is_wanted_file, _is_wanted_folder).look, share_of_a_core=0.008)
        self._modified: Mapping[str, float] = {}
        self._unsniffed: dict[str, bool] = {}  # and whether each has waited since the first look
        self._refused: dict[str, Stamp] = {}  # long files that are no traces
        self._traces: dict[str, FoundTrace] = {}
        self._copies = RotatedCopies()
        self._keeper_of = cache(keeper_of)
        self._listed: list[FoundTrace] | None = None

    def look(self) -> list[FoundTrace] | None:
        """All traces in order of path, or None if they are those of the last look. One that was removed stays."""
        is_first, count = self._listed is None, len(self._traces)
        modified = self._list()
        if modified is None:
            return None
        has_changed = modified is not self._modified
        if has_changed:
            self._note_changes(modified)
        self._sniff_for(math.inf if not self._follows else _FIRST_SNIFFING_TIME if is_first else _SNIFFING_TIME)
        if not (is_first or len(self._traces) > count or (has_changed and self._copies)):
            return None
        before, self._listed = self._listed, self._without_repeats()
        return None if self._listed == before else self._listed

    def _note_changes(self, modified: Mapping[str, float]) -> None:
        before, self._modified = self._modified, modified
        for path in {path for path, _ in modified.items() ^ before.items()}:
            if path in self._traces:
                self._copies.note(path)
            else:
                self._unsniffed.setdefault(path, self._listed is None)

    def _sniff_for(self, seconds: float) -> None:
        for path in sorted(self._unsniffed, key=self._turn_of):
            if seconds < 0:
                break
            began = time.thread_time()
            if self._unsniffed[path] or not self._copies.may_be_half_rotated(path):
                is_old = self._unsniffed.pop(path)
                with suppress(OSError), OpenFile(path) as file:
                    self._sniff(path, file, is_old)
            seconds -= 0 if path in self._traces else time.thread_time() - began

    def _turn_of(self, path: str) -> tuple[bool, bool, float]:
        """New files first. A project has many .json files, and few of them are traces."""
        return self._unsniffed[path], path.endswith(".json"), -self._modified.get(path, 0)

    def _sniff(self, path: str, file: OpenFile, is_old: bool) -> None:
        refused = self._refused.pop(path, None)
        if refused and refused.inode == file.stamp.inode and refused.size < file.size:
            self._refused[path] = file.stamp  # it has only grown
            return
        verdict = sniff(file, self._format_name)
        if verdict.trace:
            self._traces[path] = verdict.trace._replace(is_old=is_old)
            self._copies.note(path)
        elif verdict.is_final:
            self._refused[path] = file.stamp

    def _without_repeats(self) -> list[FoundTrace]:
        copies, paths = self._copies, sorted(self._traces, key=lambda path: path.split(os.sep))
        if copies:
            paths = [path for path in paths if not copies.is_copy(path, self._modified.get(path))]
        return _without_twins(self._without_companions([self._traces[path] for path in paths]))

    def _without_companions(self, traces: list[FoundTrace]) -> list[FoundTrace]:
        """A subagent's file is read with the session that it belongs to, if that is here."""
        stored = [(each.path, keeper) for each in traces if each.agent and (keeper := self._keeper_of(each.kind))]
        if all(keeper.is_session(path.name) for path, keeper in stored):
            return traces
        companions = {companion for path, keeper in stored for companion in keeper.companions(path)}
        return [each for each in traces if each.path not in companions]


def _without_twins(traces: list[FoundTrace]) -> list[FoundTrace]:
    """The course's loop writes each cycle to its trace and to a `results.tsv` beside it, or in the repo below it."""
    starts_in: defaultdict[Path, set[object]] = defaultdict(set)
    for trace in _of_kind(traces, "cycles"):
        starts_in[trace.path.parent].add(trace.first_row)
    twins = {
        table.path
        for table in _of_kind(traces, "autoresearch")
        if table.path.parent in starts_in or any(table.first_row in starts_in.get(up, ()) for up in table.path.parents)
    }
    return [trace for trace in traces if trace.path not in twins]


def _of_kind(traces: list[FoundTrace], name: str) -> Iterable[FoundTrace]:
    return (trace for trace in traces if trace.kind.name == name)
