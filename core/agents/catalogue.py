"""An agent's stored sessions: whose each is and when it ran. Only a log's first and last lines are read for that."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..tail.listing import Obstacle, obstacle_at
from .base import About, Agent

LOOK_EVERY = 0.9  # seconds: just under two beats of the monitor
_SHARE_OF_A_CORE = 0.005  # a store that is cheap to list is listed more often, so that a new session shows at once


class Stored(NamedTuple):
    key: str
    about: About
    ended: float

    @property
    def started(self) -> float:
        return min(self.about.started or self.ended, self.ended)


def oldest_first(sessions: Iterable[Stored]) -> list[Stored]:
    return sorted(sessions, key=lambda each: (each.started, each.ended, each.key))


class Store:
    """All of an agent's sessions, or those that may be near a folder. Several catalogues can share it."""

    def __init__(self, agent: Agent, near: Path | None) -> None:
        self.agent = agent
        self.version = 0  # rises with each look that finds a change
        self.modified: Mapping[str, float] = {}
        self._near = near
        self._next_look = 0.0
        self._changed_at: dict[str, int] = {}  # the version, in the order of the changes
        self._newest_first: list[str] | None = None
        self._abouts: dict[str, tuple[float, About | None]] = {}  # with when the session had last changed
        self._ends: dict[str, tuple[float, float]] = {}  # likewise
        self._unreadable: dict[str, Obstacle] = {}

    def look(self) -> None:
        """It paces itself. Raises `OSError` if the sessions cannot be listed."""
        if time.monotonic() < self._next_look:
            return
        began = time.thread_time()
        before, self.modified = self.modified, self.agent.sessions(self._near)
        cost = time.thread_time() - began
        self._next_look = time.monotonic() + min(LOOK_EVERY, cost / _SHARE_OF_A_CORE)
        if self.modified is before:
            return
        self.version += 1
        self._newest_first = None
        for key, modified in self.modified.items():
            if modified != before.get(key):
                self._changed_at.pop(key, None)
                self._changed_at[key] = self.version

    def changed_after(self, version: int) -> list[str]:
        changes = takewhile(lambda key: self._changed_at[key] > version, reversed(self._changed_at))
        return [key for key in changes if key in self.modified]

    def changed_since(self, moment: float) -> Iterator[str]:
        """Newest first."""
        if self._newest_first is None:
            self._newest_first = sorted(self.modified, key=lambda key: self.modified[key], reverse=True)
        return takewhile(lambda key: self.modified[key] >= moment, self._newest_first)

    def about(self, key: str) -> About | None:
        modified = self.modified.get(key, 0)
        asked_at, about = self._abouts.get(key, (None, None))
        if about is None and asked_at != modified:
            try:
                about = self.agent.about(key)
            except OSError as error:
                self._unreadable[key] = obstacle_at(key, error)
                return None
            self._unreadable.pop(key, None)
            self._abouts[key] = modified, about
        return about

    def ended(self, key: str) -> float:
        """A copy of a log is newer than what it tells of, so its last line decides."""
        modified = self.modified[key]
        asked_at, ended = self._ends.get(key, (None, modified))
        if asked_at != modified:
            ended = modified
            with suppress(OSError):
                ended = self.agent.ended(key) or modified
            self._ends[key] = modified, ended
        return ended

    def obstacles_since(self, moment: float) -> list[Obstacle]:
        """What cannot be read, and may tell of work since then. A folder's own time says nothing of its files'."""
        found = [*self.agent.obstacles(self._near), *self._unreadable.values()]
        return [each for each in found if (each.modified or math.inf) >= moment or os.path.isdir(each.path)]

    def is_strange(self, key: str) -> bool:
        """Whether much has been written to a session, and we still cannot tell where it works."""
        about = self.about(key)
        if key in self._unreadable or (about and about.folder):
            return False
        try:
            return self.agent.size(key) >= self.agent.enough_to_tell
        except OSError:
            return False


class Catalogue:
    """The sessions of a store that belong to one loop."""

    def __init__(self, store: Store, is_wanted: Callable[[str, About], bool]) -> None:
        self.store = store
        self._is_wanted = is_wanted
        self._seen_version = 0

    def look(self) -> list[Stored]:
        """Those that are new or have changed since the last look, oldest first."""
        self.store.look()
        changed = self.store.changed_after(self._seen_version)
        self._seen_version = self.store.version
        return oldest_first(filter(None, map(self._stored, changed)))

    def skip_to_now(self) -> None:
        """As `look`, but no log is opened."""
        self.store.look()
        self._seen_version = self.store.version

    def wanted(self, key: str) -> About | None:
        about = self.store.about(key)
        return about if about and self._is_wanted(key, about) else None

    def _stored(self, key: str) -> Stored | None:
        about = self.wanted(key)
        return Stored(key, about, self.store.ended(key)) if about else None

    def ended_since(self, moment: float) -> list[Stored]:
        """Oldest first. No log is opened that last changed before then."""
        sessions = filter(None, map(self._stored, self.store.changed_since(moment)))
        return oldest_first(each for each in sessions if each.ended >= moment)

    def newest(self, accepts: Callable[[Stored], bool], not_before: float = -math.inf) -> Stored | None:
        """The session that ended last, of those that are accepted and are no subagent's."""
        newest: Stored | None = None
        for key in self.store.changed_since(not_before):
            if newest and self.store.modified[key] < newest.ended:
                break
            stored = self._stored(key)
            if not stored or stored.about.parent or stored.ended < not_before or not accepts(stored):
                continue
            if newest is None or stored.ended > newest.ended:
                newest = stored
        return newest

    def start_of_run(self, moment: float, *, pause: float, earliest: float, accepts: Callable[[Stored], bool]) -> float:
        """Goes back from a moment through the accepted sessions, until a longer pause than this or `earliest`."""
        while moment > earliest:
            before = self.ended_since(max(moment - pause, earliest))
            start = min((each.started for each in before if accepts(each)), default=moment)
            if start >= moment:
                break
            moment = start
        return moment

    def with_subagents(self, sessions: list[Stored]) -> list[Stored]:
        """With those of their subagents that are stored apart, and oldest first."""
        taken = {each.key: each for each in sessions}
        parents = {each.about.session for each in sessions}
        started = min((each.started for each in sessions), default=math.inf)
        for other in self.ended_since(started):
            if other.about.parent in parents:
                taken[other.key] = other
                parents.add(other.about.session)
        return oldest_first(taken.values())

    def count_before(self, moment: float, shown: set[str | None]) -> int:
        """How many sessions began before a moment and are not shown. This opens every log."""
        abouts = filter(None, map(self.wanted, list(self.store.modified)))
        earlier = {each.session for each in abouts if not each.parent and (each.started or 0) < moment}
        return len(earlier - shown)
