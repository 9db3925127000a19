"""The one thread that reads and works things out: it advances every loop, and says when there is something to draw."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Protocol

from ..model.alerts import Alert
from ..model.settings import Settings
from ..tail.events import FileEvents
from ..text import words
from ..text.i18n import tr
from .opening import Loops
from .schedule import Schedule
from .snapshot import Snapshot
from .sources.base import Source, SourceState
from .sources.names import give_names
from .sources.pipe import PipeSource
from .watched import WatchedLoop

_MOST_KEPT_OPEN = 16  # loops
_FIRST_FRAME_WITHIN = 0.5  # seconds


class Finder(Protocol):
    """Finds loops for an overview, at the start and as they appear. It paces itself."""

    def look(self) -> list[Source] | None:
        """All its loops, each as the same object every time; None if they are those of the last look."""
        ...


class Monitor:
    """Other threads read `snapshots` and `fired`, and call its methods, all but `advance`."""

    def __init__(
        self,
        sources: Sequence[Source],
        settings: Settings,
        finders: Sequence[Finder] = (),
        clock: Callable[[], float] = time.time,
        is_overview: bool = False,
        successor: Callable[[], Loops | None] | None = None,
    ) -> None:
        """`successor` is asked at each round whether something else should be watched from now on."""
        self.settings = settings  # of loops that are yet to be found
        self.finders = list(finders)
        self.is_overview = is_overview or bool(finders) or len(sources) > 1
        self.fired: deque[tuple[Snapshot, Alert]] = deque()  # for whoever announces them to take
        self.on_change: Callable[[], None] = lambda: None
        self.has_backlog = True  # `snapshots` still lack some of what was there before the watch began
        self.is_behind = False  # rows are coming faster than they are read
        self.pipes = [pipe for source in sources for pipe in _pipes_of(source)]
        self._piped = [source for source in sources if _pipes_of(source)]
        self._given = list(sources)
        self._found: dict[Finder, list[Source]] = {}
        self._successor = successor
        self._loops: dict[Source, WatchedLoop] = {}
        self._requests: deque[Callable[[], None]] = deque()
        self._clock = clock
        self._began = clock()
        self._events = FileEvents()
        self._schedule: Schedule | None = None  # from `start` on
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)
        self._may_read = threading.Event()
        self._is_stopped = False
        for pipe in self.pipes:
            pipe.drain.on_data = self._events.wake
            pipe.hold_other_lines()
        self._set_sources()
        self._publish()

    @property
    def sources(self) -> list[Source]:
        return list(self._loops)

    def start(self, ends_first: bool = False) -> None:
        """With `ends_first`, the newest rows of a lone large trace come at once, and the rest after `read_on`."""
        for pipe in self.pipes:
            pipe.start()
        if ends_first and not self.is_overview:
            for loop in self._loops.values():
                loop.show_preview()
            self._publish()
        self._schedule = Schedule(self._events)
        self._schedule.set_sources(self.sources)
        self._thread.start()

    def read_on(self) -> None:
        """The first frame is out, so reading cannot delay it."""
        self._may_read.set()

    def listen(self) -> None:
        """Adds file events to the timer. Apart from `start`, so that it delays no first frame."""
        if self._schedule:
            self._ask(self._schedule.listen)

    def change_settings(self, identity: object, settings: Settings) -> None:
        """For the loop whose snapshots have this identity."""
        self._ask(partial(self._change_settings, identity, settings))

    def use_list_prices(self) -> None:
        """For all loops, present and future."""
        self._ask(self._use_list_prices)

    def stop(self) -> None:
        self._is_stopped = True
        self._may_read.set()
        self._events.wake()
        self._events.close()
        if self._thread.is_alive():
            self._thread.join(timeout=1)

    def advance(self) -> bool:
        """One round over the loops that are due, which before `start` is all. True if any has more to read."""
        while self._requests:
            self._requests.popleft()()
        has_changed = self._move_on()
        has_changed |= self._discover()
        has_more = False
        for source in self._schedule.take_due() if self._schedule else self.sources:
            loop = self._loops[source]
            before = loop.snapshot
            has_more |= self._advance_loop(loop)
            has_changed |= loop.snapshot is not before
        self.is_behind = has_more
        if has_changed:
            self._publish()
        if self.has_backlog and not any(loop.has_backlog for loop in self._loops.values()):
            self.has_backlog = False
            has_changed = True
        if has_changed:
            self.on_change()
        return has_more

    def _advance_loop(self, loop: WatchedLoop) -> bool:
        more = loop.advance(may_put_off=self._schedule is not None)
        self.fired += [(loop.snapshot, alert) for alert in loop.fired]
        if self._schedule:
            self._schedule.note(loop.source, more)
            if loop.put_off_for is not None:
                self._schedule.look_later(loop.source, loop.put_off_for)
        return more

    def _run(self) -> None:
        assert self._schedule
        if any(each.is_preview for each in self.snapshots):
            self._may_read.wait(_FIRST_FRAME_WITHIN)
        try:
            while not self._is_stopped:
                self._schedule.look_at(self._piped)
                self.advance()
                self._schedule.wait(is_searching=bool(self.finders))
        except Exception as error:
            # Otherwise the screen would go on saying "live", and a pipe would fill.
            for loop in self._loops.values():
                loop.fail(error)
            self._publish()
            self.has_backlog = False
            self.on_change()

    def _ask(self, request: Callable[[], None]) -> None:
        """Has the monitor's own thread do it."""
        self._requests.append(request)
        self._events.wake()

    def _publish(self) -> None:
        """Only after their alerts are in `fired`, so that whoever sees a snapshot has been told of them."""
        self.snapshots = [loop.snapshot for loop in self._loops.values()]

    # Settings

    def _change_settings(self, identity: object, settings: Settings) -> None:
        for loop in self._loops.values():
            if loop.snapshot.identity is identity:
                self._set_settings(loop, settings)

    def _use_list_prices(self) -> None:
        self.settings = self.settings._replace(list_prices=True)
        for loop in self._loops.values():
            self._set_settings(loop, loop.settings)

    def _set_settings(self, loop: WatchedLoop, settings: Settings) -> None:
        loop.settings = settings._replace(list_prices=self.settings.list_prices)
        if self._schedule:
            self._schedule.look_at([loop.source])

    # Which loops there are

    def _move_on(self) -> bool:
        opened = self._successor() if self._successor else None
        if opened is None:
            return False
        self._given = opened.sources
        self._found = {}
        self.finders = list(opened.finders)
        self.is_overview = opened.is_overview
        self._set_sources()
        return True

    def _discover(self) -> bool:
        has_changed = False
        for finder in self.finders:
            try:
                found = finder.look()
            except Exception as error:
                found = [*self._found.get(finder, ()), _failed_search(error)]
                self.finders = [other for other in self.finders if other is not finder]
            if found is not None:
                self._found[finder] = list(found)
                has_changed = True
        if has_changed:
            self._set_sources()
        return has_changed

    def _set_sources(self) -> None:
        sources = list(dict.fromkeys(chain(self._given, *self._found.values())))
        give_names(sources)
        for source in sources:
            for part in (source, *source.parts):
                part.may_keep_open = len(sources) <= _MOST_KEPT_OPEN
        before = self._loops
        self._loops = {source: before.get(source) or self._watch(source) for source in sources}
        for source in before.keys() - sources:
            source.close()
        if self._schedule:
            self._schedule.set_sources(sources)
            renamed = [source for source, loop in self._loops.items() if loop.snapshot.name != source.name]
            self._schedule.look_at(renamed)

    def _watch(self, source: Source) -> WatchedLoop:
        return WatchedLoop(source, self.settings, self._clock, began=self._began)


def _pipes_of(source: Source) -> list[PipeSource]:
    return [part for part in (source, *source.parts) if isinstance(part, PipeSource)]


def _failed_search(error: Exception) -> Source:
    """Shown as a loop, since new loops would otherwise be missed in silence."""
    source = Source(tr("folder search"))
    source.state = SourceState.FAILED
    source.error = words.own_fault(error)
    return source
