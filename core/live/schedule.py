"""Which sources are worth a look, and when: so that rows show at once, and a still pane sleeps.

A source is due when a file event names it, when a glance shows that it has changed, and every two seconds in any
case, since time alone can raise an alert. Glances come with each heartbeat, and more often where events do not.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from ..tail.events import FileEvents, Heard
from .sources.base import Source, SourceState

# In seconds
HEARTBEAT = 0.5
QUICK_BEAT = 0.08  # for sources whose rows come with no event
_SHORTEST_ROUND = 0.015  # so that a busy writer cannot keep us awake
_LONGEST_ROUND = 0.25
_RECHECK_CLOCK = 1.9  # so that it falls due at every fourth heartbeat
_RECHECK_FOLDERS = 3.0

_RECHECK_ADDED_BY_A_SOURCE = 0.004  # a share of those last two
_MOST_QUICK = 16  # sources
_QUICK_SHARE_OF_A_CORE = 0.01
_LEAST_SWEPT = 100  # sources at one heartbeat
_BEATS_A_SWEEP = 20


class _Spot(NamedTuple):
    folder: str
    name: str | None  # of a file in it, or None for any


@dataclass
class _Scheduled:
    """What a source was like at the last look."""

    state: SourceState | None = None
    modified: float | None = None
    has_backlog: bool = True
    spots: frozenset[_Spot] = frozenset()
    folders_due: float = 0
    clock_due: float = 0
    is_deaf: bool = False  # it has a folder that cannot be watched
    is_unheard: bool = False  # its last change came with no event, as on a network mount
    has_changed: bool = False  # since its backlog was read

    @property
    def needs_quick_looks(self) -> bool:
        return self.is_deaf or self.is_unheard


class Schedule:
    def __init__(self, events: FileEvents) -> None:
        self._events = events
        self._sources: dict[Source, _Scheduled] = {}
        self._sources_at = defaultdict[str, dict[str | None, set[Source]]](dict)  # by folder, and then by name
        self._due: dict[Source, None] = {}  # in the order of their turns
        self._put_off: dict[Source, float] = {}  # until when
        self._heard: set[Source] = set()
        self._unswept: deque[Source] = deque()
        self._quick: list[Source] | None = None  # None when they must be chosen again
        self._stirring: list[Source] = []  # those of them that were not still at the last glance
        self._was_woken = False  # rather than timed out, before the last round
        self._round_began = 0.0
        self._next_beat = 0.0
        self._last_glance = 0.0
        self._quick_round_began: float | None = None  # in CPU time, if the last round had only quick looks

    def set_sources(self, sources: Sequence[Source]) -> None:
        for gone in self._sources.keys() - sources:
            self._set_spots(gone, frozenset())
            del self._sources[gone]
            self._heard.discard(gone)
        for source in sources:
            if source not in self._sources:
                self._sources[source] = _Scheduled()
                self._due[source] = None
        self._quick = None

    def look_at(self, sources: Iterable[Source]) -> None:
        self._due |= dict.fromkeys(sources)

    def look_later(self, source: Source, seconds: float) -> None:
        self._put_off[source] = time.monotonic() + seconds

    def listen(self) -> None:
        self._events.turn_on()
        for known in self._sources.values():
            known.folders_due = 0
        self.look_at(self._sources)

    def wait(self, is_searching: bool) -> None:
        """Until something is due, or the events are woken. A search for more loops needs every heartbeat."""
        if self._was_woken and not self._due:
            time.sleep(max(0, self._round_began + _SHORTEST_ROUND - time.monotonic()))
        quick_pause = self._quick_pause()
        next_beat = self._next_beat if is_searching else self._next_useful_beat()
        deadline = min([next_beat, *self._put_off.values()])
        while True:
            next_glance = self._last_glance + quick_pause if self._quick_ones() else deadline
            seconds = min(deadline, next_glance) - time.monotonic()
            heard = self._events.wait(0 if self._due else max(0, seconds))
            self._was_woken = heard is not None
            if heard:
                self._take_in(heard)
            if time.monotonic() >= next_glance:
                self._glance()
            if heard or self._due or self._stirring or time.monotonic() >= deadline:
                return

    def take_due(self) -> Iterator[Source]:
        """Those with news first. After a while it leaves the rest for the next round, so that the screen gets some."""
        now = self._round_began = time.monotonic()
        self._note_what_time_made_due(now)
        has_only_quick_looks = not self._due and not self._heard
        self._quick_round_began = time.thread_time() if has_only_quick_looks else None
        with_news = [each for each in (*self._heard, *self._stirring) if each not in self._due]
        self._due = dict.fromkeys([*with_news, *self._due])
        self._stirring = []
        longest = _LONGEST_ROUND * max(1, len(self._sources) / 1000)  # each round ends in a frame of all loops
        for source in list(self._due):
            del self._due[source]
            if source in self._sources:
                yield source
            if time.monotonic() > now + longest:
                break

    def note(self, source: Source, has_more: bool) -> None:
        """After a look."""
        known = self._sources[source]
        was_quick = known.needs_quick_looks
        has_news = source.modified != known.modified and not known.has_backlog
        if has_news:
            known.has_changed = True
            self._events.hurry()
        if source in self._heard:
            known.is_unheard = False
        elif has_news:
            known.is_unheard = True
        has_moved_on = source.state is not known.state or source.has_backlog != known.has_backlog
        if has_moved_on or time.monotonic() >= known.folders_due:
            self._set_spots(source, _spots_of(source))
        if known.needs_quick_looks != was_quick or (was_quick and has_news):
            self._quick = None
        known.state = source.state
        known.modified = source.modified
        known.has_backlog = source.has_backlog
        known.clock_due = self._due_in(_RECHECK_CLOCK)
        if has_more:
            self._due[source] = None
        else:
            self._heard.discard(source)

    # By the clock

    def _next_useful_beat(self) -> float:
        """A lone file whose writes are known to come with events needs no glances, so only the clock wakes it."""
        if len(self._sources) != 1:
            return self._next_beat
        ((source, known),) = self._sources.items()
        is_heard = known.has_changed and not known.needs_quick_looks
        if is_heard and source.file_names():
            return max(self._next_beat, known.clock_due)
        return self._next_beat

    def _note_what_time_made_due(self, now: float) -> None:
        for source, until in list(self._put_off.items()):
            if now >= until:
                del self._put_off[source]
                self._due[source] = None
        if now < self._next_beat:
            return
        self._next_beat = now + HEARTBEAT
        for source in self._next_in_sweep():
            known = self._sources.get(source)
            if known and (now >= known.clock_due or not source.is_still()):
                self._due[source] = None

    def _next_in_sweep(self) -> list[Source]:
        """Many sources take turns."""
        if not self._unswept:
            self._unswept.extend(self._sources)
        share = max(_LEAST_SWEPT, len(self._sources) // _BEATS_A_SWEEP)
        return [self._unswept.popleft() for _ in range(min(share, len(self._unswept)))]

    def _due_in(self, seconds: float) -> float:
        return time.monotonic() + seconds * (1 + _RECHECK_ADDED_BY_A_SOURCE * len(self._sources))

    # Where no events come

    def _quick_ones(self) -> list[Source]:
        if self._quick is None:
            silent = [source for source, known in self._sources.items() if known.needs_quick_looks]
            self._quick = nlargest(_MOST_QUICK, silent, key=lambda source: source.modified or 0)
        return self._quick

    def _quick_pause(self) -> float:
        """Longer for sources that a glance cannot judge, if a look at them is costly."""
        if self._quick_round_began is None:
            return QUICK_BEAT
        cost = time.thread_time() - self._quick_round_began
        return max(QUICK_BEAT, min(cost / _QUICK_SHARE_OF_A_CORE, HEARTBEAT))

    def _glance(self) -> None:
        self._last_glance = time.monotonic()
        self._stirring = [each for each in self._quick_ones() if not each.is_still()]

    # By events

    def _take_in(self, heard: Heard) -> None:
        for folder, name in heard.files:
            by_name = self._sources_at.get(folder, {})
            self._heard.update(by_name.get(name, ()), by_name.get(None, ()))
        if heard.had_a_gap:
            self._heard.update(each for each in self._sources if not each.is_still())

    def _set_spots(self, source: Source, spots: frozenset[_Spot]) -> None:
        known = self._sources[source]
        for folder, name in spots - known.spots:
            self._sources_at[folder].setdefault(name, set()).add(source)
            self._due[source] = None  # it may have changed just before the watch began
        for folder, name in known.spots - spots:
            by_name = self._sources_at[folder]
            by_name[name].discard(source)
            if not by_name[name]:
                del by_name[name]
            if not by_name:
                del self._sources_at[folder]
                self._events.forget(folder)
        # Asked again each time, since a folder may have been replaced by another of its name.
        are_watched = [self._events.watch(folder) for folder in {spot.folder for spot in spots}]
        known.spots = spots
        known.is_deaf = not all(are_watched)
        known.folders_due = self._due_in(_RECHECK_FOLDERS)


def _spots_of(source: Source) -> frozenset[_Spot]:
    if source.state is SourceState.FAILED:
        return frozenset()
    names = source.file_names() or [None]
    return frozenset(_Spot(str(folder), name) for folder in source.folders() for name in names)
