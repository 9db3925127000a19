"""Which of an agent's sessions must be read for its latest night, or for its history.

Sessions are chosen here by their first and last lines alone. Which cycles are shown is decided once they are read,
in assemble/nights.py, and that can show that older sessions are needed too.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..agents.base import Agent
from ..agents.catalogue import Store, Stored
from ..agents.scope import Scope
from ..assemble.builder import Material
from ..assemble.nights import (
    FEWEST_CYCLES,
    FIRST_DAYS,
    HISTORY,
    LONGEST_NIGHT,
    LONGEST_PAUSE,
    choose,
    first_start,
    last_end,
)
from ..model.loop import Loop
from ..model.records import DISCARD, KEEP
from ..model.settings import Settings
from ..model.values import DAY
from .agent_work import AgentWork, IsWanted
from .elsewhere import other_work_trees
from .sources.base import Source, SourceState
from .sources.fed import FedSource

_CYCLES_THAT_EXPECT_COMMITS = 5  # a night of so many is judged by whether the night before had keeps
_PREVIEW_BYTES = 4 << 20
_MOST_PREVIEWED = 20  # sessions
_HISTORY_IN_STAGES = (FIRST_DAYS, HISTORY)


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
