"""Finds the traces under a folder, and names them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..agents.file_agent import FileAgent
from ..agents.registry import AGENTS
from ..model.trace import Kind, Trace
from ..model.values import text
from ..reading.reader import Reader
from .base import BLOCK, Source
from .file import FileSource
from .rescan import Rescan

# Content decides the format. The name only spares us source files and rotated copies, which quote or repeat rows.
_SUFFIXES = {"", ".jsonl", ".ndjson", ".json", ".log", ".txt", ".out", ".err", ".csv", ".tsv"}
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "subagents"}
_SIGNS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
_HIDDEN_BUT_WANTED = {".auto"}  # pi-autoresearch's


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name; for files that share one, as much of their folders as tells them apart."""
    names: list[str] = []
    everything = [Path(os.path.abspath(path)).parts for path in paths]
    folders_of: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for parts in everything:
        folders_of[parts[-1]].add(parts[:-1])
    for parts in everything:
        folders = folders_of[parts[-1]] - {parts[:-1]}
        depth = 1
        while depth < len(parts) and any(other[-depth:] == parts[:-1][-depth:] for other in folders):
            depth += 1
        names.append(text(str(Path(*parts[:-1][-depth:])) if folders else parts[-1]))
    return names


class TraceFinder:
    def __init__(self, root: Path, format_name: str | None = None) -> None:
        self.root = root
        self.format_name = format_name
        self._sniffed: dict[str, tuple[tuple[int, int], Trace | None]] = {}
        self._sources: dict[Path, Source] = {}

    def look(self) -> list[Source] | None:
        new = [path for path in self.find() if path not in self._sources]
        self._sources |= {path: FileSource(path, self.format_name) for path in new}
        return list(self._sources.values()) if new else None

    def folders(self) -> set[Path]:
        return {self.root}

    def find(self) -> list[Path]:
        traces = {Path(entry): trace for entry in self._files(self.root) if (trace := self._sniff(entry))}
        cycles = [(path, trace) for path, trace in traces.items() if trace.kind and trace.kind.name == "cycles"]
        return sorted(
            path
            for path, trace in traces.items()
            if not any(_is_twin(path, trace, *other) for other in (cycles if _is_results_table(trace) else ()))
        )

    def _files(self, folder: Path | os.DirEntry[str]) -> Iterator[os.DirEntry[str]]:
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return
        if folder is not self.root and any(entry.name in _SIGNS_OF_AN_ENVIRONMENT for entry in entries):
            return
        for entry in entries:
            name = entry.name
            if name.startswith(".") and name not in _HIDDEN_BUT_WANTED:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from () if name in _SKIPPED_FOLDERS else self._files(entry)
            elif os.path.splitext(name)[1].lower() in _SUFFIXES:
                yield entry

    def _sniff(self, entry: os.DirEntry[str]) -> Trace | None:
        """The first rows of a file, if it is a trace."""
        stamp, trace = self._sniffed.get(entry.path, (None, None))
        if trace:
            return trace
        with suppress(OSError):
            status = entry.stat()
            # Past its first block, more bytes cannot make a file a trace.
            now = (status.st_ino, status.st_mtime_ns if status.st_size < BLOCK else 0)
            if now != stamp and entry.is_file():
                reader = Reader(Trace(), self.format_name)
                with open(entry, "rb") as file:
                    reader.feed(file.read(BLOCK))
                reader.settle()
                found = reader.trace
                belongs_to_a_transcript = found.kind and _is_companion(entry.name, found.kind)
                if (
                    found.rows
                    and (not reader.is_tentative or found.n.values(0, 2) in ([0, 1], [1, 2]))
                    and not belongs_to_a_transcript
                ):
                    trace = found
                self._sniffed[entry.path] = now, trace
        return trace


def _is_results_table(trace: Trace) -> bool:
    return bool(trace.kind and trace.kind.name == "autoresearch")


def _is_twin(table_path: Path, table: Trace, trace_path: Path, trace: Trace) -> bool:
    """The course's loop writes each cycle to its trace and to a `results.tsv` beside it, or in the repo below it."""
    same_start = (table.n[0], table.label[0], table.status[0]) == (trace.n[0], trace.label[0], trace.status[0])
    return table_path.parent == trace_path.parent or (same_start and trace_path.parent in table_path.parents)


def _is_companion(name: str, kind: Kind) -> bool:
    agents = (agent({}) for agent in AGENTS.values() if issubclass(agent, FileAgent))
    return name.startswith("agent-") and any(a.stored_format == kind.name and not a.is_session(name) for a in agents)


class FoundTrace(NamedTuple):
    path: Path
    kind: Kind
    agent: str | None  # the flag of the agent whose format it is in
    rows: int  # in what was read to recognise it


class FolderSearch:
    def __init__(self, root: Path, format_name: str | None = None) -> None:
        self._finder = TraceFinder(root, format_name)
        self._rescan = Rescan(self.find_all)
        self._last: list[FoundTrace] | None = None

    def find_all(self) -> list[FoundTrace]:
        agent_of = {written.kind.name: flag for flag, agent in AGENTS.items() for written in agent.formats}
        traces = {
            path: self._finder._sniffed[str(path) if str(path) in self._finder._sniffed else f"./{path}"][1]
            for path in self._finder.find()
        }
        return [FoundTrace(p, t.kind, agent_of.get(t.kind.name), t.rows) for p, t in traces.items() if t and t.kind]

    def look(self) -> list[FoundTrace] | None:
        found = self._rescan()
        if found is None or found == self._last:
            return None
        self._last = found
        return found

    def folders(self) -> set[Path]:
        return {self._finder.root}
