"""The one thread that writes: it advances every loop, and says when there is something new to draw."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from ..analysis.alerts import Alert
from ..model.settings import Settings
from ..sources.base import Source, State
from ..sources.names import give_names
from ..sources.pipe import PipeSource
from ..text.i18n import tr
from .events.file_events import FileEvents
from .loop import Loop
from .opening import Finder
from .schedule import Schedule
from .snapshot import Snapshot

_MOST_KEPT_OPEN = 16  # loops
_FIRST_FRAME_WITHIN = 0.5  # seconds


class Monitor:
    """Other threads read `snapshots` and `fired`, and call its methods, all but `advance`."""

    def __init__(
        self,
        sources: Sequence[Source],
        settings: Settings,
        finders: Sequence[Finder] = (),
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings  # of loops that are yet to be found
        self.finders = list(finders)
        self.fired: deque[tuple[Snapshot, Alert]] = deque()  # for whoever announces them to take
        self.on_change: Callable[[], None] = lambda: None
        self.is_behind = False
        self.pipes = [part for source in sources for part in (source, *source.parts) if isinstance(part, PipeSource)]
        self._given = list(sources)
        self._found: dict[Finder, list[Source]] = {}
        self._loops: dict[Source, Loop] = {}
        self._preview: Snapshot | None = None
        self._requests: deque[Callable[[], None]] = deque()
        self._clock, self._started = clock, clock()
        self._has_caught_up = False
        self._events: FileEvents | None = None
        self._schedule: Schedule | None = None
        self._thread: threading.Thread | None = None
        self._stop, self._may_read = threading.Event(), threading.Event()
        for pipe in self.pipes:
            pipe.on_data = self._wake
            pipe.hold_other_lines()
        self._set_sources()
        self.snapshots = [loop.snapshot for loop in self.loops]  # replaced only after their alerts are in `fired`

    @property
    def loops(self) -> list[Loop]:
        return list(self._loops.values())

    @property
    def has_backlog(self) -> bool:
        """Whether `snapshots` still lack some of what was there before the watch began."""
        return not self._has_caught_up

    def start(self, ends_first: bool = False) -> None:
        """With `ends_first`, the newest rows of a lone large trace come at once, and the rest after `read_on`."""
        for pipe in self.pipes:
            pipe.start()
        if ends_first and len(self._loops) == 1 and not self.finders:
            self._preview = _preview_of(self.loops[0])
            self.snapshots = [self._preview] if self._preview else self.snapshots
        self._events = FileEvents()
        self._schedule = Schedule(self._events)
        self._schedule.set_sources(list(self._loops))
        self._thread = threading.Thread(target=self._run, args=(self._events, self._schedule), name="monitor")
        self._thread.daemon = True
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
        self._stop.set()
        self._may_read.set()
        self._wake()
        if self._thread:
            self._thread.join(1)

    def advance(self) -> bool:
        """One round over the loops that are due, which before `start` is all. True if any has more to read."""
        while self._requests:
            self._requests.popleft()()
        has_changed, has_more = self._discover(), False
        schedule = self._schedule
        for source in schedule.take_due() if schedule else self._loops:
            loop = self._loops[source]
            before, more = loop.snapshot, loop.advance()
            self.fired += [(loop.snapshot, alert) for alert in loop.fired]
            has_changed, has_more = has_changed or loop.snapshot is not before, has_more or more
            if schedule:
                schedule.note(source, more)
        self.is_behind = has_more
        if has_changed:
            self._publish()
        has_caught_up = not self._has_caught_up and not any(map(_has_backlog, self._loops.values()))
        self._has_caught_up |= has_caught_up
        if has_changed or has_caught_up:
            self.on_change()
        return has_more

    def _run(self, events: FileEvents, schedule: Schedule) -> None:
        if self._preview:
            self._may_read.wait(_FIRST_FRAME_WITHIN)
        with_pipes = [each for each in self._given if any(part in self.pipes for part in (each, *each.parts))]
        try:
            while not self._stop.is_set():
                schedule.look_at(with_pipes)
                self.advance()
                schedule.wait()
        except Exception as error:
            # Otherwise the screen would go on saying "live", and a pipe would fill.
            for loop in self._loops.values():
                loop.fail(error)
            self._preview, self._has_caught_up = None, True
            self._publish()
            self.on_change()
        finally:
            events.close()

    def _wake(self) -> None:
        if self._events:
            self._events.wake()

    def _ask(self, request: Callable[[], None]) -> None:
        """Has the monitor's own thread do it."""
        self._requests.append(request)
        self._wake()

    def _publish(self) -> None:
        loops = self.loops
        if self._preview and _has_backlog(loops[0]):
            self.snapshots = [self._preview._replace(progress=loops[0].source.progress or 1.0)]
        else:
            self.snapshots, self._preview = [loop.snapshot for loop in loops], None

    def _change_settings(self, identity: object, settings: Settings) -> None:
        for loop in self._loops.values():
            if loop.snapshot.identity is identity:
                self._set_settings(loop, settings)

    def _use_list_prices(self) -> None:
        self.settings = self.settings._replace(list_prices=True)
        for loop in self._loops.values():
            self._set_settings(loop, loop.settings)

    def _set_settings(self, loop: Loop, settings: Settings) -> None:
        loop.settings = settings._replace(list_prices=self.settings.list_prices)
        if self._schedule:
            self._schedule.look_at([loop.source])

    def _discover(self) -> bool:
        has_changed = False
        for finder in self.finders:
            try:
                found = finder.look()
            except Exception as error:
                found = [*self._found.get(finder, ()), _failed_search(error)]
                self.finders = [other for other in self.finders if other is not finder]
            if found is not None and found != self._found.get(finder):
                self._found[finder], has_changed = list(found), True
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
        self._loops = {
            source: before.get(source) or Loop(source, self.settings, self._clock, self._started) for source in sources
        }
        for source in before.keys() - sources:
            source.close()
        if self._schedule:
            self._schedule.set_sources(sources)
            self._schedule.look_at(each for each, loop in self._loops.items() if loop.snapshot.name != each.name)


def _has_backlog(loop: Loop) -> bool:
    return loop.source.has_backlog and not loop.snapshot.is_broken


def _preview_of(loop: Loop) -> Snapshot | None:
    """Nobody hears what it fires: a streak or a budget cannot be judged by a part."""
    source = loop.source.preview()
    if not source:
        return None
    part = Loop(source, loop.settings)
    while part.advance():
        pass
    if part.snapshot.is_broken or not part.snapshot.rows:
        return None
    return part.snapshot._replace(identity=loop.snapshot.identity, name=loop.source.name, progress=0.0, is_preview=True)


def _failed_search(error: Exception) -> Source:
    """Shown as a loop, since new loops would otherwise be missed in silence."""
    source = Source(tr("folder search"))
    source.state, source.error = State.FAILED, type(error).__name__
    return source
