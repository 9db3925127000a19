"""The one thread that writes: it advances every loop, and says when there is something new to draw."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain

from ..analysis.alerts import Alert
from ..analysis.fold import Summary
from ..model.settings import Settings
from ..sources.base import Source, State
from ..sources.names import give_names
from ..sources.pipe import PipeSource
from ..wording.i18n import tr
from .file_events import FileEvents
from .loop import Loop, Snapshot
from .opening import Finder

# File events are only hints: network mounts have none, and watches run out. This is how late a row can be.
HEARTBEAT = 0.5


class Monitor:
    def __init__(self, sources: Sequence[Source], settings: Settings, finders: Sequence[Finder] = ()) -> None:
        self.settings = settings
        self.loops: list[Loop] = []
        self.finders = list(finders)
        self.fired: deque[tuple[Snapshot, Alert]] = deque()  # for whoever announces them to take
        self.on_change: Callable[[], None] = lambda: None
        self._given = list(sources)
        self._found: dict[Finder, list[Source]] = {}
        self._requests: deque[tuple[object, Settings]] = deque()
        self._wants_prices = settings.list_prices
        self.is_behind = self._has_looked = False
        self._wake, self._stop = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        self.pipes = [part for source in sources for part in (source, *source.parts) if isinstance(part, PipeSource)]
        for pipe in self.pipes:
            pipe.on_data = self.wake
            pipe.hold_other_lines()
        self._set_sources()
        self.snapshots = [loop.snapshot for loop in self.loops]  # replaced only after their alerts are in `fired`

    @property
    def has_backlog(self) -> bool:
        is_searching = bool(self.finders) and not self._has_looked
        return is_searching or any(loop.source.has_backlog and not loop.snapshot.is_broken for loop in self.loops)

    def start(self) -> None:
        for pipe in self.pipes:
            pipe.start()
        self._spawn(self._run, "monitor")

    def listen(self) -> None:
        """Adds file events to the heartbeat. Apart from `start`, so that importing watchfiles delays no first frame."""
        roots = {folder for finder in self.finders for folder in finder.folders()}
        events = FileEvents(lambda: [loop.source for loop in self.loops], roots, self._wake, self._stop)
        self._spawn(events.run, "file events")

    def change_settings(self, identity: object, settings: Settings) -> None:
        """For the loop whose snapshots have this identity. Any thread may call this."""
        self._requests.append((identity, settings))
        self.wake()

    def use_list_prices(self) -> None:
        """Turns list prices on for all loops, present and future. Any thread may call this."""
        self._wants_prices = True
        self.wake()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        for thread in self._threads:
            thread.join(1)

    def advance(self) -> bool:
        """One round over all loops. True if any has more to read."""
        changed, more = self._discover(), False
        self._take_up_settings()
        for loop in self.loops:
            before = loop.snapshot
            more |= loop.advance()
            self.fired += [(loop.snapshot, alert) for alert in loop.fired]
            changed |= _differ(before, loop.snapshot)
        self.is_behind = more
        if changed:
            self.snapshots = [loop.snapshot for loop in self.loops]
            self.on_change()
        return more

    def _spawn(self, target: Callable[[], None], name: str) -> None:
        self._threads.append(threading.Thread(target=target, name=name, daemon=True))
        self._threads[-1].start()

    def _run(self) -> None:
        while not self._stop.is_set():
            self._wake.clear()
            if not self.advance():
                self._wake.wait(HEARTBEAT)

    def _take_up_settings(self) -> None:
        while self._requests:
            identity, settings = self._requests.popleft()
            for loop in self.loops:
                if loop.snapshot.identity is identity:
                    loop.settings = settings._replace(list_prices=self.settings.list_prices)
        if self._wants_prices and not self.settings.list_prices:
            self.settings = self.settings._replace(list_prices=True)
            for loop in self.loops:
                loop.settings = loop.settings._replace(list_prices=True)

    def _discover(self) -> bool:
        changed = False
        for finder in self.finders:
            try:
                found = finder.look()
            except Exception as error:
                found = [*self._found.get(finder, ()), _failed_search(error)]
                self.finders = [other for other in self.finders if other is not finder]
            if found is not None:
                self._found[finder], changed = list(found), True
        if changed:
            self._set_sources()
        self._has_looked = True
        return changed

    def _set_sources(self) -> None:
        sources = list(dict.fromkeys(chain(self._given, *self._found.values())))
        give_names(sources)
        known = {loop.source: loop for loop in self.loops}
        self.loops = [known.pop(source, None) or Loop(source, self.settings) for source in sources]
        for source in known:
            source.close()


def _failed_search(error: Exception) -> Source:
    """Shown as a loop, since new loops would otherwise be missed in silence."""
    source = Source(tr("folder search"))
    source.state, source.error = State.FAILED, type(error).__name__
    return source


def _differ(before: Snapshot, after: Snapshot) -> bool:
    """Summaries are large, and are replaced whenever they change, so those go by identity."""
    return before is not after and any(
        old is not new and (isinstance(old, Summary) or old != new) for old, new in zip(before, after, strict=True)
    )
