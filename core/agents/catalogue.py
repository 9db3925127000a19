"""An agent's stored sessions: whose each is, when it ran, and which of them make up a stretch of work."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from heapq import heapify, heappop, heappush
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .base import About, Agent

LONGEST_PAUSE = 8 * 3600
LONGEST_NIGHT = 24 * 3600
LOOK_EVERY = 0.9  # seconds: just under two beats of the monitor


class Stored(NamedTuple):
    key: str
    about: About
    ended: float

    @property
    def started(self) -> float:
        return min(self.about.started or self.ended, self.ended)


Wanted = Callable[[str, About], bool]


def real_folder(written: str | None) -> Path | None:
    return Path(os.path.realpath(written)) if written and os.path.isabs(written) and "\0" not in written else None


class Catalogue:
    def __init__(self, agent: Agent, near: Path | None, is_wanted: Wanted) -> None:
        self._agent, self._near, self._is_wanted = agent, near, is_wanted
        self.modified: Mapping[str, float] = {}
        self._abouts: dict[str, About] = {}

    def look(self) -> list[str]:
        """The sessions that are new or have changed since the last look."""
        before, self.modified = self.modified, self._agent.sessions(self._near)
        if before is self.modified:
            return []
        return [key for key, modified in self.modified.items() if modified != before.get(key)]

    def wanted(self, key: str) -> About | None:
        """What its start says, if it is one of ours."""
        if key not in self._abouts and (about := self._agent.about(key)):
            self._abouts[key] = about
        about = self._abouts.get(key)
        return about if about and self._is_wanted(key, about) else None

    def stored(self, key: str) -> Stored | None:
        about = self.wanted(key)
        # A copy of a log is newer than what it tells of.
        return about and Stored(key, about, min(self.modified[key], self._agent.ended(key) or math.inf))

    def newest_first(self, not_before: Callable[[], float]) -> Iterator[Stored]:
        """Our sessions by when they ended. No log is opened that last changed before `not_before()`."""
        waiting = [(-modified, key) for key, modified in self.modified.items()]
        heapify(waiting)
        known: dict[str, Stored] = {}
        while waiting and -waiting[0][0] >= not_before():
            key = heappop(waiting)[1]
            if key in known:
                yield known[key]
            elif stored := self.stored(key):
                known[key] = stored
                heappush(waiting, (-stored.ended, key))

    def ended_since(self, moment: float) -> list[Stored]:
        return list(self.newest_first(lambda: moment))

    def latest_night(self) -> list[Stored]:
        """From the newest session back to a long pause, and for a day at most."""
        night: list[Stored] = []
        started, not_before = math.inf, -math.inf
        for stored in self.newest_first(lambda: not_before):  # noqa: B023
            night.append(stored)
            started = min(started, stored.started)
            not_before = max(started - LONGEST_PAUSE, math.nextafter(night[0].ended - LONGEST_NIGHT, math.inf))
        return night

    def latest_session(self) -> list[Stored]:
        return list(islice((each for each in self.newest_first(lambda: -math.inf) if not each.about.parent), 1))

    def whole(self, sessions: list[Stored]) -> list[Stored]:
        """With those of their subagents that are stored apart, and oldest first."""
        taken = {each.key: each for each in sessions}
        parents = {each.about.session for each in sessions}
        started = min((each.started for each in sessions), default=math.inf)
        others = (key for key, modified in self.modified.items() if modified >= started and key not in taken)
        helpers = [self.stored(key) for key in others if (about := self.wanted(key)) and about.parent]
        for helper in sorted(filter(None, helpers), key=lambda each: each.started):
            if helper.about.parent in parents:
                taken[helper.key] = helper
                parents.add(helper.about.session)
        return self.oldest_first(taken.values())

    def oldest_first(self, sessions: Iterable[Stored]) -> list[Stored]:
        return sorted(sessions, key=lambda each: (each.started, each.ended, each.key))

    def count_sessions(self, keys: Iterable[str]) -> int:
        """How many of these are ours, and no subagent's."""
        return sum(1 for key in keys if (about := self.wanted(key)) and not about.parent)
