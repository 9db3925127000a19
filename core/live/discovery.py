"""Finds the loops of an overview: those under a folder, and those of every agent on this machine."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cache, partial
from pathlib import Path

from ..agents.base import Agent
from ..agents.catalogue import LONGEST_NIGHT, LOOK_EVERY, Catalogue, Stored, real_folder
from ..agents.file_agent import FileAgent
from ..agents.registry import AGENTS
from ..agents.scope import home_folder
from ..model.settings import Since
from ..sources.base import Range, Source, State
from ..sources.fed import FedSource
from ..sources.folder import FolderSearch, FoundTrace
from ..sources.logs import Logs

_DIGITS = re.compile(r"\d+")


def _in_counting_order(path: Path) -> str:
    return _DIGITS.sub(lambda found: found[0].zfill(30), path.name)


class FolderLoops:
    """A trace is a loop. So are an agent's logs of one working folder, and numbered files of one result each."""

    def __init__(
        self,
        root: Path,
        format_name: str | None,
        environ: Mapping[str, str],
        open_file: Callable[[Path], Source],
        follows: bool,
    ) -> None:
        self._search, self._open_file = FolderSearch(root, format_name, follows), open_file
        self._agents = {flag: agent(environ) for flag, agent in AGENTS.items()}
        self._group_of: dict[Path, Hashable] = {}
        self._loops: dict[Hashable, Source] = {}

    def look(self) -> list[Source] | None:
        found = self._search.look()
        if found is None:
            return None
        new: defaultdict[Hashable, list[tuple[float, str, Path]]] = defaultdict(list)
        for trace in found:
            if trace.path not in self._group_of:
                group, started = self._place(trace)
                self._group_of[trace.path] = group
                new[group].append((started, _in_counting_order(trace.path), trace.path))
        for group, logs in new.items():
            if isinstance(source := self._loops[group], FedSource):
                source.take(str(path) for *_, path in sorted(logs))
        return list(dict.fromkeys(self._loops[self._group_of[trace.path]] for trace in found))

    def _place(self, trace: FoundTrace) -> tuple[Hashable, float]:
        """Its loop, which this opens if need be, and when it started."""
        path, agent = trace.path, self._agents.get(trace.agent or "")
        is_stored = isinstance(agent, FileAgent) and trace.kind.name == agent.stored_format
        if agent and is_stored and (about := agent.about(str(path))):
            folder = real_folder(about.folder)
            folder = home_folder(agent, folder) if folder else path.parent.parent if about.parent else path.parent
            self._open((agent.flag, folder), trace, partial(_sessions_source, agent, folder))
            return (agent.flag, folder), about.started or 0
        if agent and trace.turns <= 1 and _DIGITS.search(path.name):
            pattern = path.with_name(_DIGITS.sub("*", path.name))
            self._open((trace.kind, pattern), trace, partial(_numbered_source, pattern, trace.kind.name))
            return (trace.kind, pattern), 0
        self._open(path, trace, partial(self._open_file, path))
        return path, 0

    def _open(self, group: Hashable, first: FoundTrace, make: Callable[[], Source]) -> None:
        if group not in self._loops:
            source = self._loops[group] = make()
            source.has_backlog &= first.is_old


def _sessions_source(agent: Agent, folder: Path) -> FedSource:
    source = FedSource(agent.flag, agent.feed)
    source.agent, source.place = agent.flag, folder
    return source


def _numbered_source(pattern: Path, format_name: str) -> FedSource:
    source = FedSource(pattern.name, lambda trace: Logs(trace, format_name))
    source.place = pattern
    return source


class AgentLoops:
    """A loop for each folder in which an agent has lately worked."""

    def __init__(self, agent: Agent, since: Since | None) -> None:
        self._agent, self._since = agent, since
        self._catalogue = Catalogue(agent, None, lambda _key, _about: True)
        self._loops: dict[Path | None, FedSource] = {}
        self._home_of = cache(self._home)
        self._trouble: Source | None = None
        self._has_looked, self._next_look = False, 0.0

    def look(self) -> list[Source] | None:
        if time.monotonic() < self._next_look:
            return None
        before = len(self._loops), self._trouble
        try:
            self._take(self._new_sessions())
            self._trouble = None
        except OSError as error:
            self._trouble = self._trouble or _Trouble(self._agent.title)
            self._trouble.error = error.strerror
        self._next_look = time.monotonic() + LOOK_EVERY
        if before == (len(self._loops), self._trouble):
            return None
        return [*self._loops.values(), *filter(None, [self._trouble])]

    def _new_sessions(self) -> list[Stored]:
        catalogue = self._catalogue
        changed = catalogue.look()
        if self._has_looked:
            return catalogue.oldest_first(filter(None, map(catalogue.stored, changed)))
        sessions = catalogue.ended_since(self._start())
        if self._since == "last":
            mains = (each for each in reversed(sessions) if not each.about.parent)
            sessions = list({self._home_of(each.about.folder): each for each in mains}.values())
        return catalogue.whole(sessions)

    def _start(self) -> float:
        if isinstance(self._since, float | int):
            return self._since
        return -math.inf if self._since == "all" else time.time() - LONGEST_NIGHT

    def _home(self, written: str | None) -> Path | None:
        folder = real_folder(written)
        return folder and home_folder(self._agent, folder)

    def _take(self, sessions: list[Stored]) -> None:
        by_folder: defaultdict[Path | None, list[Stored]] = defaultdict(list)
        for each in sessions:
            by_folder[self._home_of(each.about.folder)].append(each)
        for folder, theirs in by_folder.items():
            if folder not in self._loops:
                source = self._loops[folder] = _sessions_source(self._agent, folder or self._agent.root)
                since = self._since if isinstance(self._since, float | int) else theirs[0].started
                source.work_folder, source.range = folder, Range(since, partial(self._count_earlier, folder))
                source.has_backlog = not self._has_looked
            self._loops[folder].take(each.key for each in theirs)
        self._has_looked = True

    def _count_earlier(self, folder: Path | None) -> int:
        catalogue = self._catalogue
        left_out = catalogue.modified.keys() - self._loops[folder].keys.copy()
        abouts = ((key, catalogue.wanted(key)) for key in left_out)
        return catalogue.count_sessions(key for key, about in abouts if about and self._home_of(about.folder) == folder)


class _Trouble(Source):
    """Stands for an agent whose sessions cannot be listed just now."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.state = State.UNREADABLE

    def pump(self) -> bool:
        return False
