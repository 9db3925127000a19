"""Finds the loops of an overview: those under a folder, and those of every agent on this machine."""

import math
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..agents.base import Agent
from ..agents.catalogue import LONGEST_NIGHT, LOOK_EVERY, Catalogue, Stored, real_folder
from ..agents.file_agent import FileAgent
from ..agents.registry import AGENTS
from ..agents.scope import home_folder
from ..model.settings import Since
from ..sources.base import Range, Source, State
from ..sources.disk import OpenFile
from ..sources.fed import FedSource
from ..sources.folder import FolderSearch
from ..sources.logs import Logs
from ..sources.sniffing import FoundTrace, sniff

_DIGITS = re.compile(r"\d+")


def _in_counting_order(path: Path) -> str:
    return _DIGITS.sub(lambda found: found[0].zfill(30), path.name)


class _Place(NamedTuple):
    """The loop that a trace belongs to."""

    group: Hashable
    open: Callable[[], Source]
    started: float = 0
    is_numbered: bool = False


class _Grouping:
    """A trace is a loop. So are an agent's logs of one working folder, and numbered files of one result each."""

    def __init__(self, environ: Mapping[str, str], open_file: Callable[[Path], Source]) -> None:
        self._open_file = open_file
        self._agents = {flag: agent(environ) for flag, agent in AGENTS.items()}
        self._loops: dict[Hashable, Source] = {}
        self.loop_of: dict[Path, Source] = {}

    def add(self, found: Iterable[FoundTrace], may_stand_alone: Callable[[_Place], bool]) -> None:
        places = {trace: self._place(trace) for trace in found if trace.path not in self.loop_of}
        sizes = Counter(place.group for place in places.values())
        new: defaultdict[Source, list[tuple[float, str, Path]]] = defaultdict(list)
        for trace, shared in places.items():
            place = self._own_place(trace) if sizes[shared.group] == 1 and may_stand_alone(shared) else shared
            if place.group not in self._loops:
                self._loops[place.group] = place.open()
                self._loops[place.group].has_backlog &= trace.is_old
            source = self.loop_of[trace.path] = self._loops[place.group]
            new[source].append((place.started, _in_counting_order(trace.path), trace.path))
        for source, logs in new.items():
            if isinstance(source, FedSource):
                source.take(str(path) for *_, path in sorted(logs))

    def _place(self, trace: FoundTrace) -> _Place:
        path, agent = trace.path, self._agents.get(trace.agent or "")
        is_stored = isinstance(agent, FileAgent) and trace.kind.name == agent.stored_format
        if agent and is_stored and (about := agent.about(str(path))):
            folder = real_folder(about.folder)
            folder = home_folder(agent, folder) if folder else path.parent.parent if about.parent else path.parent
            return _Place((agent.flag, folder), partial(_sessions_source, agent, folder), about.started or 0)
        if agent and trace.turns <= 1 and _DIGITS.search(path.name):
            pattern = path.with_name(_DIGITS.sub("*", path.name))
            return _Place((trace.kind, pattern), partial(_numbered_source, pattern, trace.kind.name), is_numbered=True)
        return self._own_place(trace)

    def _own_place(self, trace: FoundTrace) -> _Place:
        return _Place(trace.path, partial(self._open_file, trace.path))


class FolderLoops:
    def __init__(
        self,
        root: Path,
        format_name: str | None,
        environ: Mapping[str, str],
        open_file: Callable[[Path], Source],
        follows: bool,
    ) -> None:
        self._search, self._follows = FolderSearch(root, format_name, follows), follows
        self._grouping = _Grouping(environ, open_file)

    def look(self) -> list[Source] | None:
        found = self._search.look()
        if found is None:
            return None
        # In a watch, a numbered file may be the first of many.
        self._grouping.add(found, may_stand_alone=lambda place: place.is_numbered and not self._follows)
        return list(dict.fromkeys(self._grouping.loop_of[trace.path] for trace in found))


def named_loops(
    paths: Iterable[Path], format_name: str | None, environ: Mapping[str, str], open_file: Callable[[Path], Source]
) -> dict[Path, Source]:
    """The loops of those that an agent wrote. Files named by a shell's `*` must add up as their folder does."""
    found: dict[Path, FoundTrace] = {}
    for path in filter(os.path.isfile, paths):
        with suppress(OSError), OpenFile(os.path.abspath(path)) as file:
            if (trace := sniff(file, format_name).trace) and trace.agent:
                found[path] = trace._replace(is_old=True)
    grouping = _Grouping(environ, open_file)
    grouping.add(found.values(), may_stand_alone=lambda _: True)
    return {path: grouping.loop_of[trace.path] for path, trace in found.items()}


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
