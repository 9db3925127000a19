"""`--agents`: a line for each folder's night, and lines for a person's own sessions beside it."""

import math
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from ..agents.base import About, Agent
from ..agents.catalogue import Catalogue, Store
from ..agents.registry import AGENTS
from ..agents.scope import home_folder, local_folder, was_made_from
from ..assemble.builder import as_asked
from ..assemble.nights import (
    choose,
    has_unattended,
    in_range,
    last_end,
    latest_night,
    latest_sessions,
    showing,
    with_turns,
)
from ..git.work_tree import work_tree_of
from ..model.loop import Loop
from ..model.records import Cycle
from ..model.settings import Settings
from ..model.values import DAY, HOUR, MINUTE
from ..tail.files import cause_of
from ..tail.listing import Obstacle
from ..text.i18n import tr
from .agent_work import AgentWork, IsWanted
from .discovery import Trouble
from .night import AgentNight
from .sources.base import Part, Range, Source, SourceState, describe_obstacles

_ACTIVE_FOR = HOUR  # after its last line, a person's session keeps a line of its own
_SHORT_ID = 4  # characters


class _LineKey(NamedTuple):
    part: Part
    session: str | None = None


_NIGHT, _REST = _LineKey("night"), _LineKey("rest")


class _Folder(AgentNight):
    """All that an agent has lately done in one folder. It is read once, and divided among lines."""

    def __init__(self, store: Store, is_wanted: IsWanted, folder: Path, settings: Settings, earliest: float) -> None:
        super().__init__(store, is_wanted, folder, settings)
        self.shown = {_NIGHT: _Line(self, _NIGHT)}
        self._earliest = earliest
        self._choose = self._choose_night
        self._loops: dict[_LineKey, Loop] = {}
        self._divided: tuple[object, ...] = ()  # what the loops were made from

    def _start(self) -> float:
        return min(super()._start(), self._earliest)

    def _tell_why_there_is_none(self) -> None:
        """Its only session is yet to begin, by `--until`, and that is nothing to complain of."""

    def _obstacles(self) -> list[Obstacle]:
        """Whose folder an unreadable log is cannot be told, so the finder gives those a line of their own."""
        return []

    def _find_strange_logs(self) -> bool:
        """Likewise, they may be any folder's."""
        return False

    def _choose_night(self, whole: Loop, settings: Settings, now: float) -> Loop:
        if not _is_divided(settings):
            return choose(whole, settings, now)
        loop, cycles = in_range(whole, settings, now)
        night = [cycle for cycle in cycles if not cycle.is_mine]
        if settings.since is None:
            night = latest_night(night) if has_unattended(night) else latest_sessions(night)
        if last_end(night) < self._earliest or (settings.mine and has_unattended(night)):
            night = []
        return with_turns(showing(loop, night), [turn for turn in loop.turns if not turn.is_mine])

    def loop_of(self, key: _LineKey, settings: Settings, now: float) -> Loop:
        # A line's own limits do not change its rows, and must not make the folder build them anew.
        settings = self._settings._replace(list_prices=settings.list_prices, by=settings.by)
        night = self.build(settings, now)
        made_from = (self.builder.whole, settings, now // MINUTE)
        if made_from != self._divided:
            self._divided = made_from
            self._divide(night, settings, now)
        # A line that has just lost its sessions is shown empty until the finder drops it.
        return night if key == _NIGHT else self._loops.get(key) or with_turns(showing(night, []), [])

    def _divide(self, night: Loop, settings: Settings, now: float) -> None:
        if self.has_backlog:
            return
        whole, cycles = in_range(self.builder.whole, settings, now)
        groups = self._own_sessions(cycles, now) if _is_divided(settings) else {}
        loops = {key: _loop_of_sessions(whole, own, settings) for key, own in groups.items()}
        # An unchanged line keeps its loop, and with it all that has been worked out from it.
        self._loops = {key: _same_if_equal(self._loops.get(key), loop) for key, loop in loops.items()}
        shown = {_NIGHT: night, **self._loops} if night.cycles or not groups else self._loops
        self.shown = {key: self.shown.get(key) or _Line(self, key) for key in shown}
        for key, suffix in _suffixes(shown).items():
            self.shown[key].suffix = suffix

    def _own_sessions(self, cycles: list[Cycle], now: float) -> dict[_LineKey, list[Cycle]]:
        sessions = defaultdict[str | None, list[Cycle]](list)
        for cycle in cycles:
            if cycle.is_mine:
                sessions[cycle.conversation].append(cycle)
        key_of: dict[str | None, _LineKey] = {}
        for session, own in sessions.items():
            ended = last_end(own)
            if ended >= self._earliest:
                is_active = now - ended < _ACTIVE_FOR or _may_be_waiting(own[-1])
                key_of[session] = _LineKey("session", session) if is_active else _REST
        groups = defaultdict[_LineKey, list[Cycle]](list)
        for cycle in cycles:
            if cycle.is_mine and cycle.conversation in key_of:
                groups[key_of[cycle.conversation]].append(cycle)
        return groups

    def range_of(self, loop: Loop) -> Range:
        shown = {cycle.conversation for cycle in loop.cycles}
        return Range(loop.since, lambda: self._catalogue.count_before(loop.since or math.inf, shown))


def _is_divided(settings: Settings) -> bool:
    return settings.since != "last" and settings.by != "night"


def _may_be_waiting(cycle: Cycle) -> bool:
    """Where a log would not show a request for approval, a tool call with no answer is the only sign."""
    turn = cycle.turn
    if turn is None or turn.ending:
        return False
    return turn.asks_for is not None or (bool(turn.open_calls) and not turn.is_abandoned)


def _loop_of_sessions(whole: Loop, cycles: list[Cycle], settings: Settings) -> Loop:
    sessions = {cycle.conversation for cycle in cycles}
    turns = [turn for turn in whole.turns if turn.is_mine and turn.session.id in sessions]
    return as_asked(with_turns(showing(whole, cycles), turns), settings)


def _same_if_equal(before: Loop | None, loop: Loop) -> Loop:
    return before if before and astuple(before) == astuple(loop) else loop


def _suffixes(loops: dict[_LineKey, Loop]) -> dict[_LineKey, str | None]:
    """What tells a folder's lines apart: a session's branch, and the start of its id if that is not enough."""
    suffixes: dict[_LineKey, str | None] = dict.fromkeys(loops)
    if len(loops) == 1:
        return suffixes
    branches = {key: _branch_of(loop.cycles) for key, loop in loops.items() if key.part == "session"}
    uses = Counter(branches.values())
    for key, branch in branches.items():
        short_id = (key.session or "")[-_SHORT_ID:]
        suffixes[key] = branch if branch and uses[branch] == 1 else f"{branch or ''} {short_id}".strip()
    if _REST in loops:
        suffixes[_REST] = tr("yours")
    return suffixes


def _branch_of(cycles: Sequence[Cycle]) -> str | None:
    branches = (cycle.turn.branch for cycle in reversed(cycles) if cycle.turn)
    return next(filter(None, branches), None)


class _Line(Source):
    """Shows a part of what its folder has read."""

    def __init__(self, folder: _Folder, key: _LineKey) -> None:
        super().__init__(folder.name)
        self.agent = folder.agent
        self.place = folder.place
        self.work_folder = folder.work_folder
        self.part = key.part
        self.parts = [folder]
        self.has_many_logs = True
        # What its sessions held before the watch began is no news, even if the line is new.
        self.has_backlog = True
        self._folder = folder
        self._key = key
        self._built: Loop | None = None

    def pump(self) -> bool:
        folder = self._folder
        more = folder.pump()
        self.recorder = folder.recorder
        self.state = folder.state
        self.error = folder.error
        self.obstacles = folder.obstacles
        self.progress = folder.progress
        self.modified = folder.modified
        self.has_backlog = folder.has_backlog
        return more

    def finish(self) -> None:
        self._folder.finish()
        super().finish()

    def build(self, settings: Settings, now: float) -> Loop:
        loop = self._folder.loop_of(self._key, settings, now)
        if loop is not self._built:
            self._built = loop
            self.range = self._folder.range_of(loop)
        return loop

    def folders(self) -> set[Path]:
        return self._folder.folders()

    def all_nights(self, settings: Settings, is_wanted: Callable[[], bool]) -> Iterator[Loop]:
        return self._folder.all_nights(settings, is_wanted)


class AgentLoops:
    """Finds the lines of each folder in which one agent has lately worked."""

    def __init__(
        self, agent: Agent, here: Path, settings: Settings, follows: bool, neighbours: list[AgentWork]
    ) -> None:
        """`neighbours` is shared with the other agents' finders, and each adds its folders."""
        self._neighbours = neighbours
        self._agent = agent
        self._here = here
        self._settings = settings
        self._follows = follows
        self._earliest = _earliest(settings)
        self._store = Store(agent, near=None)
        self._catalogue = Catalogue(self._store, lambda _key, _about: True)
        self._folders: dict[Path, _Folder] = {}
        self._home_at = cache(self._find_home)
        self._trouble = Trouble(agent.title)
        self._has_looked = False
        self._last_found: list[tuple[Source, str | None, str | None]] | None = None

    def look(self) -> list[Source] | None:
        try:
            self._find_folders()
            self._trouble.error = "; ".join(describe_obstacles(self._store.obstacles_since(self._earliest))) or None
        except OSError as error:
            self._trouble.error = cause_of(error)
        if not self._follows:
            self._read_to_the_end()
        sources: list[Source] = [line for folder in self._folders.values() for line in folder.shown.values()]
        if self._trouble.error:
            sources.append(self._trouble)
        found = [(source, source.suffix, source.error) for source in sources]
        if found == self._last_found:
            return None
        self._last_found = found
        return sources

    def _find_folders(self) -> None:
        if self._has_looked:
            sessions = self._catalogue.look()
        else:
            self._catalogue.skip_to_now()
            sessions = self._catalogue.ended_since(self._earliest)
            self._has_looked = True
        until = self._settings.until or math.inf
        # Folders that are still there come first, since a work tree that is gone may have been made from one.
        for session in sorted(sessions, key=lambda each: not os.path.exists(each.about.folder or "")):
            if session.started <= until:
                self._add_folder(self._home_of(session.about))

    def _add_folder(self, home: Path) -> None:
        if home in self._folders:
            return
        settings = self._settings if home.is_relative_to(self._here) else self._settings._replace(seen_as=None)
        folder = _Folder(self._store, lambda _, about: self._home_of(about) == home, home, settings, self._earliest)
        if home == self._agent.root:
            folder.work_folder = None
        folder.neighbours = self._neighbours
        self._neighbours.append(folder)
        self._folders[home] = folder

    def _home_of(self, about: About) -> Path:
        # Most sessions share these three, so the file system is asked once for all of them.
        return self._home_at(about.folder, about.repository, about.commit)

    def _find_home(self, written: str | None, repository: str | None, commit: str | None) -> Path:
        """Sessions that do not say where they worked go under the agent's own folder."""
        folder = local_folder(written, self._here, self._settings.seen_as)
        if folder is None:
            return self._agent.root
        about = About("", written, None, repository=repository, commit=commit)
        home = home_folder(self._agent, folder, about)
        if os.path.exists(home):
            return home
        for tree in filter(None, map(work_tree_of, (self._here, *self._folders))):
            if was_made_from(self._agent, folder, about, tree):
                return tree.main_root
        return home

    def _read_to_the_end(self) -> None:
        """Which lines a folder has is known only then."""
        for folder in self._folders.values():
            folder.read_to_the_end()
            if folder.state is not SourceState.UNREADABLE:
                folder.finish()
                folder.loop_of(_NIGHT, self._settings, time.time())


def finders_of_every_agent(
    environ: Mapping[str, str], here: Path, settings: Settings, follows: bool
) -> list[AgentLoops]:
    neighbours: list[AgentWork] = []
    return [AgentLoops(agent(environ), here, settings, follows, neighbours) for agent in AGENTS.values()]


def _earliest(settings: Settings) -> float:
    if isinstance(settings.since, float | int):
        return settings.since
    if settings.since == "all":
        return -math.inf
    return min(time.time(), settings.until or math.inf) - DAY
