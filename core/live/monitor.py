"""The one thread that writes: it advances every loop, and says when there is something new to draw."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from ..analysis.alerts import Alert
from ..model.settings import Settings
from ..sources.base import Source
from ..sources.file import FileSource
from ..sources.folder import TraceFinder, short_names
from ..sources.pipe import PipeSource
from ..sources.rescan import Rescan
from ..wording.i18n import tr
from .file_events import FileEvents
from .loop import Loop, Snapshot

# File events are only hints: network mounts have none, and watches run out. This is how late a row can be.
HEARTBEAT = 0.5


class Monitor:
    def __init__(self, sources: Sequence[Source], settings: Settings, finders: Sequence[TraceFinder] = ()) -> None:
        self.settings = settings
        self.loops: list[Loop] = []
        self.finders = list(finders)
        self.fired: deque[tuple[Snapshot, Alert]] = deque()  # for whoever announces them to take
        self.on_change: Callable[[], None] = lambda: None
        self._given = len(sources)
        self._rescan = Rescan(lambda: [path for finder in finders for path in finder.find()])
        self.is_behind = self._has_looked = False
        self._wake, self._stop = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        self.pipes = [source for source in sources if isinstance(source, PipeSource)]
        for pipe in self.pipes:
            pipe.on_data = self.wake
        self._set_loops([Loop(source, settings) for source in sources])
        self.snapshots = [loop.snapshot for loop in self.loops]  # replaced only after their alerts are in `fired`

    @property
    def has_backlog(self) -> bool:
        is_searching = bool(self.finders) and not self._has_looked
        return is_searching or any(loop.source.has_backlog and not loop.snapshot.is_broken for loop in self.loops)

    def start(self) -> None:
        self._spawn(self._run, "monitor")

    def listen(self) -> None:
        """Adds file events to the heartbeat. Apart from `start`, so that importing watchfiles delays no first frame."""
        roots = {finder.root for finder in self.finders}
        events = FileEvents(lambda: [loop.source for loop in self.loops], roots, self._wake, self._stop)
        self._spawn(events.run, "file events")

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        for thread in self._threads:
            thread.join(1)

    def advance(self) -> bool:
        """One round over all loops. True if any has more to read."""
        try:
            changed, more = self._discover(), False
        except Exception as error:
            # Without the search, new loops would be missed in silence.
            changed, more, self.finders = True, False, []
            self.loops = [*self.loops, broken := Loop(Source(tr("folder search")), self.settings)]
            broken.fail(error)
        for loop in self.loops:
            before = loop.snapshot
            more |= loop.advance()
            self.fired += [(loop.snapshot, alert) for alert in loop.fired]
            changed |= before.summary is not loop.snapshot.summary or before[2:] != loop.snapshot[2:]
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

    def _discover(self) -> bool:
        found = self._rescan() if self.finders else None
        if found is None:
            return False
        given, known = self.loops[: self._given], {_path(loop): loop for loop in self.loops[self._given :]}
        wanted = dict.fromkeys(path for path in found if path not in map(_path, given))
        for path in wanted:
            if path not in known:
                source = FileSource(path, self.finders[0].format_name)
                source.has_backlog = not self._has_looked
                known[path] = Loop(source, self.settings)
        self._has_looked = True
        # A trace that vanished stays, and says so. One that turned out to be another's twin goes.
        kept = [loop for path, loop in known.items() if path in wanted or not (path and path.exists())]
        changed = given + kept != self.loops
        if changed:
            self._set_loops(given + kept)
        return changed

    def _set_loops(self, loops: list[Loop]) -> None:
        files = [loop.source for loop in loops if isinstance(loop.source, FileSource)]
        for source, name in zip(files, short_names([source.path for source in files]), strict=True):
            source.name = name
        self.loops = loops


def _path(loop: Loop) -> Path | None:
    return loop.source.path if isinstance(loop.source, FileSource) else None
