"""An agent's work in one folder: which of its sessions are read at the start, and then all that come.

Sessions are chosen here by their first and last lines alone. Which cycles are shown is decided once they are read,
in assemble/nights.py, and that can show that older sessions are needed too.
"""

import math
import os
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from ..agents.base import About, Agent
from ..agents.catalogue import Catalogue, Store, Stored
from ..agents.scope import Scope, home_folder, lies_in_own_tree, local_folder
from ..assemble.builder import Material
from ..assemble.makers import AFTERMATH
from ..assemble.nights import (
    CLOCK_SLACK,
    FEWEST_CYCLES,
    HISTORY,
    LONGEST_NIGHT,
    LONGEST_PAUSE,
    choose,
    first_start,
    last_end,
)
from ..git.work_tree import linked_trees, work_tree_of
from ..model.loop import Loop
from ..model.records import DISCARD, KEEP
from ..model.settings import Settings
from ..model.values import DAY, MINUTE, text
from ..tail.files import cause_of, existing_folder
from ..tail.listing import Obstacle
from ..text.i18n import tr
from .sources.base import Range, Source, SourceState, describe_obstacles
from .sources.fed import FedSource

_CYCLES_THAT_EXPECT_COMMITS = 5  # a night of so many is judged by whether the night before had keeps
_WELL_AFTER = 10 * MINUTE
_PREVIEW_BYTES = 4 << 20
_MOST_PREVIEWED = 20  # sessions
_HISTORY_IN_STAGES = (3 * DAY, HISTORY)
_MOST_LOOKED_AT, _MOST_FOLDERS_NAMED = 200, 3  # for the hint about containers

IsWanted = Callable[[str, About], bool]


class AgentWork(FedSource):
    """What a night and the agent's side of a join have in common."""

    def __init__(self, store: Store, is_wanted: IsWanted, folder: Path, settings: Settings) -> None:
        super().__init__(text(folder.name), store.agent.feed)
        self.agent = store.agent.flag
        self.place = self.work_folder = folder
        self.neighbours: list[AgentWork] = []  # all that are shown together with it
        self._store = store
        tree = work_tree_of(folder)
        self._repository = tree.main_root if tree else None
        self._catalogue = Catalogue(store, is_wanted)
        self._folder = folder
        self._settings = settings
        self._read_since: float | None = None  # all sessions that ended since then have been taken
        self._checked_version = -1  # of the store, when the next two were found
        self._has_strange_logs = False
        self._why_none: str | None = None

    @classmethod
    def in_folder(cls, agent: Agent, folder: Path, settings: Settings) -> Self:
        scope = Scope(agent, folder, settings.seen_as)
        return cls(Store(agent, scope.near), scope.holds, folder, settings)

    def last_worked(self, since: float = -math.inf) -> float | None:
        """When its newest session ended, if one has since then."""
        try:
            self._store.look()
        except OSError:
            return None
        newest = self._newest(since=since)
        return newest and self._end_of(newest)

    def may_hide_work(self, since: float = -math.inf) -> bool:
        """Whether logs that cannot be read may tell of work since then."""
        try:
            self._store.look()
        except OSError:
            return True
        return bool(self._store.obstacles_since(since))

    def sessions_with_rows(self, times_of_rows: Sequence[float]) -> list[Stored]:
        """Those during which, or soon after which, a row of a trace ended."""
        if not times_of_rows or self.last_worked(since=min(times_of_rows) - AFTERMATH) is None:
            return []
        moments = sorted(times_of_rows)

        def has_a_row(session: Stored) -> bool:
            # A row's time can be a commit's, and git counts whole seconds.
            following = bisect_left(moments, math.floor(session.started))
            return following < len(moments) and moments[following] <= session.ended + AFTERMATH

        return list(filter(has_a_row, self._catalogue.ended_since(moments[0] - AFTERMATH)))

    def _start(self) -> float:
        """From when sessions are needed, if `--since` does not say."""
        raise NotImplementedError

    def pump(self) -> bool:
        try:
            self._look()
        except OSError as error:
            self.state, self.error, self.has_backlog = SourceState.UNREADABLE, cause_of(error), False
            return False
        more = super().pump()
        if not self.keys and not self.error:
            self._tell_why_there_is_none()
        return more

    def material(self) -> Material:
        rivals = [each for each in self.neighbours if each.agent != self.agent and each._repository == self._repository]
        material = (
            super()
            .material()
            ._replace(
                is_agents_tree=self._is_agents_tree,
                rivals=tuple(each.recorder for each in rivals) if self._repository else (),
            )
        )
        if not self._has_strange_logs:
            return material
        doubt = tr(
            "{agent} has newer logs that looptop cannot read; this version may be newer than it knows",
            agent=self._store.agent.title,
        )
        return material._replace(doubts=(*material.doubts, doubt))

    def _is_agents_tree(self, folder: Path) -> bool:
        return lies_in_own_tree(self._store.agent, folder, self._repository or self._folder)

    def read_to_the_end(self) -> None:
        while self.wait_for_more():
            pass

    def folders(self) -> set[Path]:
        return super().folders() | {existing_folder(self._store.agent.root)}

    def _look(self) -> None:
        if self._read_since is None:
            self._catalogue.skip_to_now()
            self._read_since, sessions = self._first_sessions()
            self._take_sessions(sessions)
            self._note_range(sessions[0].started if sessions else None, shown=self._sessions_read)
        else:
            self._take_sessions(self._catalogue.look())
        self.other_obstacles = self._obstacles()
        if self._checked_version != self._store.version:
            self._checked_version = self._store.version
            self._has_strange_logs = self._find_strange_logs()
            self._why_none = None

    def _find_strange_logs(self) -> bool:
        """A client that has changed its format must not pass for a quiet night."""
        newest = self._newest(since=self._read_since or -math.inf)
        if newest is None or self._settings.until:
            return False
        later = self._store.changed_since(newest.ended + _WELL_AFTER)
        return any(self._store.is_strange(key) and key not in self.keys for key in later)

    def _obstacles(self) -> list[Obstacle]:
        return self._store.obstacles_since(self._read_since or -math.inf)

    def _first_sessions(self) -> tuple[float, list[Stored]]:
        since = self._settings.since
        if since == "last":
            newest = self._newest()
            if newest is None:
                return -math.inf, []
            return newest.ended, self._catalogue.with_subagents([newest])
        if since is None:
            since = self._start()
        elif since == "all":
            since = -math.inf
        return since, self._catalogue.with_subagents(self._catalogue.ended_since(since))

    def _take_sessions(self, sessions: Sequence[Stored]) -> None:
        # What comes soon after the end can still decide whose a commit is.
        until = (self._settings.until or math.inf) + AFTERMATH
        self.take(each.key for each in sessions if each.started <= until)

    def _newest(self, accepts: Callable[[Stored], bool] = lambda _: True, since: float = -math.inf) -> Stored | None:
        """One that is dated in the future counts only if there is no other."""
        until = self._settings.until or math.inf
        present = min(until, time.time() + CLOCK_SLACK)
        newest = self._catalogue.newest(lambda each: each.started <= present and accepts(each), since)
        return newest or self._catalogue.newest(lambda each: each.started <= until and accepts(each), since)

    def _end_of(self, session: Stored) -> float:
        """As far as that lies in the range, and in the present."""
        return min(session.ended, self._settings.until or math.inf, max(session.started, time.time()))

    def _sessions_read(self) -> set[str | None]:
        return {about.session for about in map(self._store.about, list(self.keys)) if about}

    def _note_range(self, start: float | None, shown: Callable[[], set[str | None]]) -> None:
        if isinstance(self._settings.since, float | int):
            start = self._settings.since
        self.range = Range(start, lambda: self._catalogue.count_before(start or math.inf, shown()))

    def _tell_why_there_is_none(self) -> None:
        if self.obstacles:
            self.state, self.error = SourceState.UNREADABLE, "; ".join(describe_obstacles(self.obstacles))
            return
        self.error = self._why_none = self._why_none or self._word_why_none()

    def _word_why_none(self) -> str:
        agent, settings = self._store.agent, self._settings
        root = text(str(agent.root))
        if self._catalogue.newest(lambda _: True):
            return tr("no log for this folder in that time under {folder}", folder=root)
        why = tr("no log for this folder under {folder}", folder=root)
        hint = hint_about_containers([agent], settings.seen_as)
        return f"{why}; {hint}" if hint else why


class JoinedSteps(AgentWork):
    """Every session's steps, for the rows of a trace: the latest day's work, or back to the first row."""

    reach_back_to: Sequence[float] = ()  # the times of the trace's rows; set before the first `pump`

    def _start(self) -> float:
        newest = self._newest()
        if newest is None:
            return -math.inf
        end = self._end_of(newest)
        day_before = math.nextafter(end - DAY, math.inf)
        start = self._catalogue.start_of_run(end, pause=LONGEST_PAUSE, earliest=day_before, accepts=lambda _: True)
        with_rows = self.sessions_with_rows(self.reach_back_to)
        return min([max(start, day_before), *(session.ended for session in with_rows)])


class AgentNight(AgentWork):
    """What an agent's flag reads: the latest night, or the person's own work."""

    def __init__(
        self, store: Store, is_wanted: IsWanted, folder: Path, settings: Settings, reach: float = HISTORY
    ) -> None:
        """With `--by night`, it reads the nights within `reach` seconds of the latest."""
        super().__init__(store, is_wanted, folder, settings)
        self._reach = reach
        self._choose = partial(choose, reach=reach)
        self._noted: Loop | None = None
        self._has_night_before: float | None = None  # the start of the night for which that was read

    def material(self) -> Material:
        return super().material()._replace(choose=self._choose)

    def build(self, settings: Settings, now: float) -> Loop:
        loop = super().build(settings, now)
        while loop is not self._noted and not self.has_backlog and self._read_what_it_lacks(loop):
            loop = super().build(settings, now)
        if loop is not self._noted and self._read_since is not None:
            self._noted = loop
            self._note_range(loop.since, shown=lambda: {cycle.conversation for cycle in loop.cycles})
        return loop

    def _start(self) -> float:
        newest = self._newest()
        if newest is None:
            return -math.inf
        end = self._end_of(newest)
        if self._settings.by == "night":
            latest = self._newest(_may_be_a_loops, since=end - self._reach) or newest
            return self._end_of(latest) - self._reach - DAY
        if self._settings.mine:
            own = self._newest(lambda each: each.about.headless is not True)
            return min(end, self._end_of(own or newest)) - DAY
        latest = self._newest(_may_be_a_loops, since=end - DAY)
        if latest is None:
            return end - DAY
        start = self._start_of_night(self._end_of(latest))
        sessions = [each for each in self._catalogue.ended_since(start) if _may_be_a_loops(each)]
        # After so short a night, the person's own day may be what is shown.
        return min(start, end - DAY) if len(sessions) < FEWEST_CYCLES else start

    def _start_of_night(self, moment: float, end: float | None = None) -> float:
        """With the pause before it, in which a person's session may have run a loop too."""
        earliest = (end or moment) - LONGEST_NIGHT
        start = self._catalogue.start_of_run(moment, pause=LONGEST_PAUSE, earliest=earliest, accepts=_may_be_a_loops)
        return max(start - LONGEST_PAUSE, earliest)

    def _read_what_it_lacks(self, loop: Loop) -> bool:
        """Reads the older sessions that a night turns out to need, and waits for them. True if there were any."""
        if self._read_since is None or not loop.is_night or self._settings.since == "last":
            return False
        needed = min(self._start_needed_by(loop), self._start_of_night_before(loop))
        if needed >= self._read_since:
            return False
        self._read_since = needed
        older = [each for each in self._catalogue.ended_since(needed) if each.key not in self.keys]
        if not older:
            return False
        has_ended = self.state is SourceState.ENDED
        self._take_sessions(self._catalogue.with_subagents(older))
        while FedSource.pump(self):
            pass
        if has_ended:
            self.finish()
        return True

    def _start_needed_by(self, night: Loop) -> float:
        """A loop that runs inside a person's session shows only once that is read."""
        started = first_start(night.cycles)
        if self._settings.since is not None or not started:
            return math.inf
        if self._settings.by != "night" and started - LONGEST_PAUSE >= (self._read_since or 0):
            return math.inf
        ended = last_end(night.cycles)
        if self._settings.by == "night":
            return ended - self._reach - DAY
        if ended - LONGEST_NIGHT >= (self._read_since or 0):
            return math.inf
        return self._start_of_night(started, ended)

    def _start_of_night_before(self, night: Loop) -> float:
        """A long night with no commit is a failure only if the night before had keeps."""
        started = first_start(night.cycles)
        is_judged = any(cycle.status in (KEEP, DISCARD) for cycle in night.cycles)
        if is_judged or len(night.cycles) < _CYCLES_THAT_EXPECT_COMMITS or started == self._has_night_before:
            return math.inf
        self._has_night_before = started
        if not self._repository:
            return math.inf
        ran_in_own_session = any(cycle.turn and cycle.turn.session.headless is False for cycle in night.cycles)

        def is_earlier(session: Stored) -> bool:
            return session.started < started - LONGEST_PAUSE and (ran_in_own_session or _may_be_a_loops(session))

        before = self._newest(is_earlier, since=started - HISTORY)
        if before is None:
            return math.inf
        end = min(before.ended, started - LONGEST_PAUSE)
        return min(self._start_of_night(end), end - DAY if ran_in_own_session else end)

    def preview(self) -> Source | None:
        """The newest few sessions, if there are more than that."""
        if self._settings.since == "last" or self._settings.mine or self._settings.until:
            return None
        newest: list[str] = []
        room = _PREVIEW_BYTES
        with suppress(OSError):
            self._store.look()
            for key in filter(self._catalogue.wanted, self._store.changed_since(self._earliest_previewed())):
                room -= max(self._store.agent.size(key), _PREVIEW_BYTES // _MOST_PREVIEWED)
                if room < 0:
                    break
                newest.append(key)
        if not newest or room >= 0:
            return None
        preview = _Preview(self.name, self._store.agent.feed)
        preview.agent, preview.work_folder = self.agent, self.work_folder
        preview.take(reversed(newest))
        return preview

    def _earliest_previewed(self) -> float:
        since = self._settings.since
        return since if isinstance(since, float | int) else time.time() - DAY

    def all_nights(self, settings: Settings, is_wanted: Callable[[], bool]) -> Iterator[Loop]:
        """More and more of the history. It reads the logs by itself, so another thread may ask."""
        agent = type(self._store.agent)(self._store.agent.environ)
        scope = Scope(agent, self._folder, settings.seen_as)
        store = Store(agent, scope.near)
        settings = settings_for_history(settings)
        for reach in _HISTORY_IN_STAGES:
            source = AgentNight(store, scope.holds, self._folder, settings, reach)
            while source.pump():
                if not is_wanted():
                    return
            source.finish()
            yield source.build(settings, time.time())


def nights_in_or_beside(agent: Agent, folder: Path, settings: Settings) -> list[AgentNight]:
    """The folder's own, unless the agent has worked only in the repository's other work trees."""
    own = AgentNight.in_folder(agent, folder, settings)
    if own.last_worked() is not None or own.may_hide_work():
        return [own]
    others = [AgentNight.in_folder(agent, root, settings) for root in other_work_trees(folder, settings)]
    return [night for night in others if night.last_worked() is not None] or [own]


def other_work_trees(folder: Path, settings: Settings) -> list[Path]:
    tree = work_tree_of(folder)
    if tree is None or settings.seen_as:
        return []
    roots = dict.fromkeys([tree.main_root, *(linked.root for linked in linked_trees(tree))])
    return [root for root in roots if root != tree.root]


def settings_for_history(settings: Settings) -> Settings:
    """The 14 days, or more if `--since` asks for more."""
    since = settings.since
    reaches_further = since == "all" or (isinstance(since, float | int) and since < time.time() - HISTORY)
    return settings._replace(by="night", since=since if reaches_further else None, cycle=None, list_prices=True)


class _Preview(FedSource):
    def material(self) -> Material:
        return super().material()._replace(choose=choose)


def _may_be_a_loops(session: Stored) -> bool:
    return session.about.headless is not False and not session.about.parent


def hint_about_containers(agents: Sequence[Agent], seen_as: str | None) -> str | None:
    """Names the newest few folders in the logs that are not on this machine."""
    last_used: dict[str, float] = {}
    for agent in agents:
        store = Store(agent, near=None)
        with suppress(OSError):
            store.look()
        for key in list(store.changed_since(-math.inf))[:_MOST_LOOKED_AT]:
            about = store.about(key)
            if about and about.folder and about.folder not in last_used and _is_elsewhere(agent, about):
                last_used[about.folder] = store.modified[key]
    last_used.pop(seen_as or "", None)
    if not last_used:
        return None
    folders = sorted(last_used, key=lambda folder: last_used[folder], reverse=True)[:_MOST_FOLDERS_NAMED]
    return tr(
        "the logs name {folders}, not found here; if the agent runs in a container, try --seen-as {first}",
        folders=", ".join(map(text, folders)),
        first=text(folders[0]),
    )


def _is_elsewhere(agent: Agent, about: About) -> bool:
    folder = local_folder(about.folder)
    return folder is not None and not os.path.exists(home_folder(agent, folder, about))
