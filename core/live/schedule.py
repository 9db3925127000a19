"""Which sources are worth a look, and when: so that rows show at once, and a still pane sleeps."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest

from ..sources.base import Source, State
from .events.file_events import FileEvents

HEARTBEAT = 0.5  # seconds between looks, whatever the events say
QUICK_BEAT = 0.08  # for sources whose rows come with no event
_MOST_QUICK = 16
_QUICK_SHARE_OF_A_CORE = 0.01
_LEAST_SWEPT, _BEATS_A_SWEEP = 100, 20
_SHORTEST_ROUND = 0.015  # so that a busy writer, of a trace or of a file beside it, cannot keep us awake
_LONGEST_ROUND = 0.25
# Seconds between things that cost more than a glance, and the share of that which each further source adds.
_RECHECK_FOLDERS, _RECHECK_CLOCK, _ADDED_BY_A_SOURCE = 3.0, 1.2, 0.004

_Place = tuple[str, str | None]  # a folder, and the name of a file in it, or None for any


@dataclass
class _Known:
    """What a source was like at the last look."""

    state: State | None = None
    modified: float | None = None
    has_backlog: bool = True
    places: frozenset[_Place] = frozenset()
    folders_due: float = 0
    clock_due: float = 0  # a still source needs a look too, since time alone can raise an alert
    is_deaf: bool = False  # it has a folder that cannot be watched
    is_unheard: bool = False  # its last change came with no event, as on a network mount


class Schedule:
    def __init__(self, events: FileEvents) -> None:
        self._events = events
        self._known: dict[Source, _Known] = {}
        self._sources_in: defaultdict[str, dict[str | None, set[Source]]] = defaultdict(dict)  # by folder and name
        self._unswept: deque[Source] = deque()
        self._due: dict[Source, None] = {}  # in the order of their turns
        self._heard: set[Source] = set()
        self._was_woken = False  # rather than timed out, before the last round
        self._quick: list[Source] | None = None
        self._stirring: list[Source] = []  # those of them that were not still at the last glance
        self._round_began = self._next_beat = self._last_glance = 0.0
        self._quick_since: float | None = None  # the thread's CPU time when a round of only quick looks began

    def set_sources(self, sources: Sequence[Source]) -> None:
        for gone in self._known.keys() - sources:
            self._set_places(gone, frozenset())
            del self._known[gone]
            self._heard.discard(gone)
        for source in sources:
            if source not in self._known:
                self._known[source] = _Known()
                self._due[source] = None
        self._quick = None

    def look_at(self, sources: Iterable[Source]) -> None:
        self._due |= dict.fromkeys(sources)

    def listen(self) -> None:
        self._events.turn_on()
        for known in self._known.values():
            known.folders_due = 0
        self.look_at(self._known)

    def wait(self) -> None:
        """Until something is due, or the events are woken."""
        if self._was_woken and not self._due and (rest := self._round_began + _SHORTEST_ROUND - time.monotonic()) > 0:
            time.sleep(rest)
        quick, pause = self._quick_ones(), self._quick_pause()
        while True:
            now = time.monotonic()
            until = min(self._next_beat, self._last_glance + pause) if quick else self._next_beat
            changes = self._events.wait(0 if self._due else max(0, until - now))
            self._was_woken = changes is not None
            if quick and (now := time.monotonic()) >= self._last_glance + pause:
                self._last_glance = now
                self._stirring = [each for each in quick if not each.is_still()]
            if self._was_woken or self._due or self._stirring or until == self._next_beat:
                break
        for folder, name in changes or ():
            if by_name := self._sources_in.get(folder):
                self._heard.update(by_name.get(name, ()), by_name.get(None, ()))

    def take_due(self) -> Iterator[Source]:
        """Those with news first. After a while it leaves the rest for the next round, so that the screen gets some."""
        now = time.monotonic()
        if now >= self._next_beat:
            self._next_beat = now + HEARTBEAT
            self.look_at(each for each in self._next_in_sweep() if self._is_worth_a_look(each, now))
        self._round_began, self._quick_since = now, None if self._due or self._heard else time.thread_time()
        with_news = [each for each in (*self._heard, *self._stirring) if each not in self._due]
        self._due, self._stirring = dict.fromkeys([*with_news, *self._due]), []
        longest = _LONGEST_ROUND * max(1, len(self._known) / 1000)  # each round ends in a frame of all loops
        for source in list(self._due):
            del self._due[source]
            if source in self._known:
                yield source
            if time.monotonic() > now + longest:
                break

    def note(self, source: Source, has_more: bool) -> None:
        """After a look."""
        known = self._known[source]
        before = known.is_deaf, known.is_unheard
        has_changed = source.modified != known.modified
        if source in self._heard:
            known.is_unheard = False
        elif has_changed and not known.has_backlog:
            known.is_unheard = True
        if source.state is not known.state or time.monotonic() >= known.folders_due:
            self._set_places(source, _places_of(source))
        if before != (known.is_deaf, known.is_unheard) or (has_changed and any(before)):
            self._quick = None
        known.state, known.modified, known.has_backlog = source.state, source.modified, source.has_backlog
        known.clock_due = self._due_in(_RECHECK_CLOCK)
        if has_more:
            self._due[source] = None
        else:
            self._heard.discard(source)

    def _due_in(self, seconds: float) -> float:
        return time.monotonic() + seconds * (1 + _ADDED_BY_A_SOURCE * len(self._known))

    def _quick_pause(self) -> float:
        """Longer for sources that a glance cannot judge, if a look at them is costly."""
        cost = 0 if self._quick_since is None else time.thread_time() - self._quick_since
        return max(QUICK_BEAT, min(cost / _QUICK_SHARE_OF_A_CORE, HEARTBEAT))

    def _is_worth_a_look(self, source: Source, now: float) -> bool:
        known = self._known.get(source)
        return known is not None and (now >= known.clock_due or not source.is_still())

    def _next_in_sweep(self) -> list[Source]:
        """Many sources take turns."""
        if not self._unswept:
            self._unswept.extend(self._known)
        count = min(len(self._unswept), max(_LEAST_SWEPT, len(self._known) // _BEATS_A_SWEEP))
        return [self._unswept.popleft() for _ in range(count)]

    def _quick_ones(self) -> list[Source]:
        if self._quick is None:
            silent = (source for source, known in self._known.items() if known.is_deaf or known.is_unheard)
            self._quick = nlargest(_MOST_QUICK, silent, key=lambda source: source.modified or 0)
        return self._quick

    def _set_places(self, source: Source, places: frozenset[_Place]) -> None:
        known = self._known[source]
        for folder, name in places - known.places:
            self._sources_in[folder].setdefault(name, set()).add(source)
            self._due[source] = None  # it may have changed just before the watch began
        for folder, name in known.places - places:
            by_name = self._sources_in[folder]
            by_name[name].discard(source)
            if not by_name[name]:
                del by_name[name]
            if not by_name:
                del self._sources_in[folder]
                self._events.forget(folder)
        # Asked again each time, since a folder may have been replaced by another of its name.
        is_watched = [self._events.watch(folder) for folder in {folder for folder, _ in places}]
        known.places, known.is_deaf = places, not all(is_watched)
        known.folders_due = self._due_in(_RECHECK_FOLDERS)


def _places_of(source: Source) -> frozenset[_Place]:
    if source.state is State.FAILED:
        return frozenset()
    names = source.file_names() or [None]
    return frozenset((str(folder), name) for folder in source.folders() for name in names)
