"""An agent's work in one folder: some of its sessions are read at the start, and then all that come."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from ..agents.base import About, Agent
from ..agents.catalogue import Catalogue, Store, Stored
from ..agents.scope import Scope, lies_in_own_tree
from ..assemble.builder import Material
from ..assemble.makers import AFTERMATH
from ..assemble.nights import (
    CLOCK_SLACK,
    LONGEST_PAUSE,
)
from ..git.work_tree import work_tree_of
from ..model.settings import Settings
from ..model.values import DAY, MINUTE, text
from ..tail.files import cause_of, existing_folder
from ..tail.listing import Obstacle
from ..text.i18n import tr
from .elsewhere import hint_about_containers
from .sources.base import Range, SourceState, describe_obstacles
from .sources.fed import FedSource

_WELL_AFTER = 10 * MINUTE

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
