"""Finds the loops under a folder, or among named files."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..agents.base import About, Agent
from ..agents.file_agent import FileAgent
from ..agents.logs import Logs
from ..agents.registry import AGENTS
from ..agents.scope import home_folder, local_folder
from ..model.values import text
from ..tail.files import OpenFile
from .sources.base import Source, SourceState, describe_obstacles
from .sources.fed import FedSource
from .sources.folder import FolderSearch
from .sources.sniffing import FoundTrace, sniff

_DIGITS = re.compile(r"\d+")
_TRAJECTORIES = "atif"  # a format with a file for each trial of an evaluation


class Trouble(Source):
    """Stands in an overview for what cannot be read, which would otherwise be missed in silence."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.state = SourceState.UNREADABLE

    def finish(self) -> None:
        """It stays unreadable."""


class _Group(NamedTuple):
    """The loop that a trace belongs to."""

    key: Hashable
    open: Callable[[], Source]
    started: float = 0  # of this trace
    is_numbered: bool = False


class _Grouping:
    """A trace is a loop. So are an agent's logs of one working folder, and numbered files of one result each."""

    def __init__(self, environ: Mapping[str, str], open_file: Callable[[Path], Source], root: Path | None) -> None:
        self.loop_of: dict[Path, Source] = {}
        self._open_file = open_file
        self._root = root
        self._agents = {flag: agent(environ) for flag, agent in AGENTS.items()}
        self._loops: dict[Hashable, Source] = {}

    def add(self, found: Iterable[FoundTrace], may_stand_alone: Callable[[_Group], bool]) -> None:
        groups = {trace: self._group_of(trace) for trace in found if trace.path not in self.loop_of}
        sizes = Counter(group.key for group in groups.values())
        new_logs = defaultdict[Source, list[Path]](list)
        for trace in sorted(groups, key=lambda each: (groups[each].started, _in_counting_order(each.path))):
            group = groups[trace]
            if sizes[group.key] == 1 and may_stand_alone(group):
                group = self._alone(trace)
            if group.key not in self._loops:
                source = self._loops[group.key] = group.open()
                # What is in a file that appears during a watch is news.
                source.has_backlog = source.has_backlog and trace.is_old
            self.loop_of[trace.path] = self._loops[group.key]
            new_logs[self._loops[group.key]].append(trace.path)
        for source, paths in new_logs.items():
            if isinstance(source, FedSource):
                source.take(map(str, paths))

    def _group_of(self, trace: FoundTrace) -> _Group:
        path, format_name = trace.path, trace.kind.name
        if format_name == _TRAJECTORIES and self._root:
            return _Group(format_name, partial(_logs_source, self._root, format_name))
        agent = self._agents.get(trace.agent or "")
        if agent is None:
            return self._alone(trace)
        if about := _about(agent, trace):
            folder = _working_folder(agent, about, path)
            return _Group((agent.flag, folder), partial(_sessions_source, agent, folder), about.started or 0)
        if trace.turns <= 1 and _DIGITS.search(path.name):
            pattern = path.with_name(_DIGITS.sub("*", path.name))
            return _Group((format_name, pattern), partial(_logs_source, pattern, format_name), is_numbered=True)
        return self._alone(trace)

    def _alone(self, trace: FoundTrace) -> _Group:
        return _Group(trace.path, partial(self._open_file, trace.path))


def _in_counting_order(path: Path) -> str:
    """So that run-9 comes before run-10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(30), str(path))


def _about(agent: Agent, trace: FoundTrace) -> About | None:
    """None unless the trace is one of the agent's stored sessions."""
    if isinstance(agent, FileAgent) and trace.kind.name == agent.stored_format:
        with suppress(OSError):
            return agent.about(str(trace.path))
    return None


def _working_folder(agent: Agent, about: About, log: Path) -> Path:
    """For a log that does not say, the folder that it is filed in stands in."""
    if folder := local_folder(about.folder):
        return home_folder(agent, folder, about)
    return log.parent.parent if about.parent else log.parent


def _sessions_source(agent: Agent, folder: Path) -> FedSource:
    source = FedSource(agent.flag, agent.feed)
    source.agent = agent.flag
    source.place = folder
    return source


def _logs_source(place: Path, format_name: str) -> FedSource:
    source = FedSource(place.name, lambda recorder: Logs(recorder, format_name))
    source.place = place
    return source


class FolderLoops:
    def __init__(
        self,
        root: Path,
        format_name: str | None,
        environ: Mapping[str, str],
        open_file: Callable[[Path], Source],
        follows: bool,
    ) -> None:
        self._search = FolderSearch(root, format_name, follows)
        self._follows = follows
        self._grouping = _Grouping(environ, open_file, root)
        self._loops: list[Source] = []
        self._trouble = Trouble(text(str(root)))

    def look(self) -> list[Source] | None:
        found = self._search.look()
        problem = "; ".join(describe_obstacles(self._search.obstacles)) or None
        if found is None and problem == self._trouble.error:
            return None
        if found is not None:
            self._take(_without_repeated_trials(found))
        self._trouble.error = problem
        return [*self._loops, self._trouble] if problem else self._loops

    def _take(self, found: list[FoundTrace]) -> None:
        # In a watch, a numbered file may be the first of many.
        self._grouping.add(found, may_stand_alone=lambda group: group.is_numbered and not self._follows)
        self._loops = list(dict.fromkeys(self._grouping.loop_of[trace.path] for trace in found))


def _without_repeated_trials(found: list[FoundTrace]) -> list[FoundTrace]:
    """The agent's own logs often lie beside a trial's trajectory, and hold the same calls."""
    trials = {trace.path.parent for trace in found if trace.kind.name == _TRAJECTORIES}
    if not trials:
        return found
    # A trial's result lies one folder above its trajectory.
    trials |= {folder.parent for folder in trials if folder.name == "agent"}
    return [trace for trace in found if trace.kind.name == _TRAJECTORIES or trials.isdisjoint(trace.path.parents)]


def named_loops(
    paths: Iterable[Path], format_name: str | None, environ: Mapping[str, str], open_file: Callable[[Path], Source]
) -> dict[Path, Source]:
    """The loops of those that an agent wrote. Files named by a shell's `*` must add up as their folder does."""
    found: dict[Path, FoundTrace] = {}
    for path in paths:
        with suppress(OSError), OpenFile(os.path.abspath(path)) as file:
            trace = sniff(file, format_name).trace
            if trace and trace.agent:
                found[path] = trace._replace(is_old=True)
    grouping = _Grouping(environ, open_file, root=None)
    grouping.add(found.values(), may_stand_alone=lambda _: True)
    return {path: grouping.loop_of[trace.path] for path, trace in found.items()}
