"""Finds the traces under a folder, at the start and as they appear."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...tail.files import OpenFile, Stamp
from ...tail.listing import FileListing, Obstacle
from ...tail.pacing import Pace
from ...tail.rotated_copies import RotatedCopies
from .file import keeper_of
from .sniffing import FoundTrace, sniff

# Content decides the format. The name only spares us source files and rotated copies, which quote or repeat rows.
_SUFFIXES = {"", ".jsonl", ".ndjson", ".json", ".log", ".txt", ".out", ".err", ".csv", ".tsv"}
_SURE_SUFFIXES = (".jsonl", ".ndjson")  # a file of these that cannot be read is worth a word
# The last two hold subagents' files, which are read with their sessions, and pi-subagents' copies of them.
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "subagents", "subagent-artifacts"}
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_HIDDEN_BUT_WANTED = {".auto"}  # pi-autoresearch's
# Seconds that a watch spends at one look on files that are no traces. Rows wait meanwhile.
_FIRST_SNIFFING_TIME = 0.5
_SNIFFING_TIME = 0.1
_SHARE_OF_A_CORE = 0.008  # for listing
_SHORTEST_PAUSE = 0.4  # seconds between listings


class FolderSearch:
    def __init__(self, root: Path, format_name: str | None = None, follows: bool = False) -> None:
        """With `follows`, a look may leave files for the next."""
        self._root = str(root)
        self._format_name = format_name
        self._follows = follows
        self._listing = FileListing(root, _is_wanted_file, _is_wanted_folder)
        self._pace = Pace(_SHARE_OF_A_CORE, _SHORTEST_PAUSE)
        self._modified: Mapping[str, float] = {}
        self._unsniffed: dict[str, bool] = {}  # and whether each has been there since the first look
        self._refused: dict[str, Stamp] = {}  # long files that are no traces
        self._traces: dict[str, FoundTrace] = {}
        self._copies = RotatedCopies()
        self._keeper_of = cache(keeper_of)
        self._found: list[FoundTrace] | None = None  # at the last look

    @property
    def obstacles(self) -> list[Obstacle]:
        """What cannot be read, and is likely to be a trace. Many a project has a folder that is another user's."""
        return [
            each
            for each in self._listing.obstacles.values()
            if each.path == self._root or each.path.endswith(_SURE_SUFFIXES)
        ]

    def look(self) -> list[FoundTrace] | None:
        """All traces in order of path, or None if they are those of the last look. One that was removed stays."""
        if not self._pace.is_due:
            return None
        with self._pace:
            modified = self._listing.look()
        count_before = len(self._traces)
        has_changed = modified is not self._modified
        if has_changed:
            self._note_changes(modified)
        self._sniff_for(self._sniffing_time())
        may_have_new_copies = has_changed and self._copies.has_seen_any
        if self._found is not None and len(self._traces) == count_before and not may_have_new_copies:
            return None
        found = self._without_repeats()
        if found == self._found:
            return None
        self._found = found
        return found

    def _note_changes(self, modified: Mapping[str, float]) -> None:
        changed = {path for path, _ in modified.items() ^ self._modified.items()}
        self._modified = modified
        for path in changed:
            if path in self._traces:
                self._copies.note(path)
            else:
                self._unsniffed.setdefault(path, self._found is None)

    def _sniffing_time(self) -> float:
        if not self._follows:
            return math.inf
        return _FIRST_SNIFFING_TIME if self._found is None else _SNIFFING_TIME

    def _sniff_for(self, seconds: float) -> None:
        """Only the time that turns out to be wasted counts."""
        for path in sorted(self._unsniffed, key=self._turn_of):
            if seconds < 0:
                break
            began = time.thread_time()
            is_old = self._unsniffed[path]
            if is_old or not self._copies.may_be_half_rotated(path):
                del self._unsniffed[path]
                self._sniff(path, is_old)
            if path not in self._traces:
                seconds -= time.thread_time() - began

    def _turn_of(self, path: str) -> tuple[bool, bool, float]:
        """New files first. A project has many .json files, and few of them are traces."""
        return self._unsniffed[path], path.endswith(".json"), -self._modified.get(path, 0)

    def _sniff(self, path: str, is_old: bool) -> None:
        refused = self._refused.pop(path, None)
        try:
            with OpenFile(path) as file:
                if refused and refused.inode == file.stamp.inode and refused.size < file.size:
                    self._refused[path] = file.stamp  # it has only grown
                    return
                sniffed = sniff(file, self._format_name)
        except OSError:
            return
        if sniffed.trace:
            self._traces[path] = sniffed.trace._replace(is_old=is_old)
            self._copies.note(path)
        elif sniffed.is_final:
            self._refused[path] = file.stamp

    def _without_repeats(self) -> list[FoundTrace]:
        paths = sorted(self._traces, key=lambda path: path.split(os.sep))
        if self._copies.has_seen_any:
            paths = [path for path in paths if not self._copies.is_copy(path, self._modified.get(path))]
        traces = [self._traces[path] for path in paths]
        return _without_twins(self._without_companions(traces))

    def _without_companions(self, traces: list[FoundTrace]) -> list[FoundTrace]:
        """A subagent's file is read with the session that it belongs to, if that is here."""
        companions: set[Path] = set()
        for trace in traces:
            keeper = self._keeper_of(trace.kind) if trace.agent else None
            if keeper:
                with suppress(OSError):  # whoever reads the session says so
                    companions.update(keeper.companions(trace.path))
        return [trace for trace in traces if trace.path not in companions]


def _is_wanted_file(name: str) -> bool:
    _, suffix = os.path.splitext(name)
    return not name.startswith(".") and suffix.lower() in _SUFFIXES


def _is_wanted_folder(entry: os.DirEntry[str], _depth: int) -> bool:
    is_hidden = entry.name.startswith(".") and entry.name not in _HIDDEN_BUT_WANTED
    if is_hidden or entry.name in _SKIPPED_FOLDERS or entry.is_symlink():
        return False
    return not any(os.path.lexists(os.path.join(entry.path, sign)) for sign in _SIGNS_OF_AN_ENVIRONMENT)


def _without_twins(traces: list[FoundTrace]) -> list[FoundTrace]:
    """The course's loop writes each cycle to its trace and to a `results.tsv` beside it, or in the repo below it."""
    first_cycles_in = defaultdict[Path, set[object]](set)
    for trace in traces:
        if trace.kind.name == "cycles":
            first_cycles_in[trace.path.parent].add(trace.first_row)

    def is_twin(table: FoundTrace) -> bool:
        if table.kind.name != "autoresearch":
            return False
        if table.path.parent in first_cycles_in:
            return True
        return any(table.first_row in first_cycles_in.get(folder, ()) for folder in table.path.parents)

    return [trace for trace in traces if not is_twin(trace)]
