"""`report --follow`: no screen, and a JSON line for each alert as it fires."""

import os
import select
import stat
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TextIO

import orjson

from ...core.analysis.alerts import Alert
from ...core.live.monitor import Monitor
from ...core.live.snapshot import Snapshot
from ...core.report.gate import Gate
from ...core.report.model import Report
from ...core.sources.base import State
from ...core.text import phrases
from ..terminal.pipes import stay_for_producers
from .options import Refusal
from .output import hang_up, printing, say


def follow(monitor: Monitor, gate: Gate | None) -> int:
    follower = _Follower(monitor, gate)
    with printing() as out:
        follower.run(out)
    if monitor.pipes:
        # Our reader need not wait, but a loop that pipes into us must not go with us.
        hang_up(sys.stdout)
        stay_for_producers(monitor.pipes, None)
    return int(follower.failed)


class _Follower:
    """With no gate it runs until its pipes end or its reader goes. With one it also ends at the first match."""

    def __init__(self, monitor: Monitor, gate: Gate | None) -> None:
        self.failed = False
        self._monitor, self._gate = monitor, gate
        self._changed, self._reader_has_gone = threading.Event(), threading.Event()
        self._complaints: set[str] = set()

    def run(self, out: TextIO) -> None:
        monitor = self._monitor
        monitor.on_change = self._changed.set
        monitor.start()
        monitor.listen()
        try:
            with _noticing_hang_up(out, self._note_that_reader_has_gone):
                self._print_alerts(out)
        finally:
            monitor.stop()

    def _note_that_reader_has_gone(self) -> None:
        self._reader_has_gone.set()
        self._changed.set()

    def _print_alerts(self, out: TextIO) -> None:
        while self._changed.wait() and not self._reader_has_gone.is_set():
            self._changed.clear()
            has_backlog = self._monitor.has_backlog
            snapshots = self._monitor.snapshots  # before `fired` is read, so that their alerts are in it
            # Until the backlog is read, an alert may only seem active.
            for snapshot, alert in self._news([] if has_backlog else [s for s in snapshots if s.progress is None]):
                self.failed = self._gate is None or self._gate.matches(alert)
                out.write(_line(snapshot, alert))
                out.flush()
                if self._gate and self.failed:
                    return
            self._tell_of_problems(snapshots)
            if self._all_pipes_ended(snapshots):
                return

    def _news(self, snapshots: list[Snapshot]) -> Iterator[tuple[Snapshot, Alert]]:
        """What has fired, and then what is active in these snapshots and fails the gate."""
        while self._monitor.fired:
            yield self._monitor.fired.popleft()
        if gate := self._gate:
            yield from ((each, alert) for each in snapshots for alert in each.active_alerts() if gate.matches(alert))

    def _tell_of_problems(self, snapshots: list[Snapshot]) -> None:
        hopeless = {loop.snapshot.identity for loop in self._monitor.loops if loop.source.is_hopeless}
        troubled = [each for each in snapshots if each.problem and (each.is_broken or each.identity in hopeless)]
        complaints = {f"{each.name}: {each.problem}" for each in troubled}
        # An agent's store may only be busy, and is tried again.
        lost = [each for each in troubled if not each.agent or each.state is State.FAILED]
        if lost and len(lost) == len(snapshots) and not self._monitor.finders:
            raise Refusal("; ".join(sorted(complaints)))
        for complaint in sorted(complaints - self._complaints):
            say(complaint)
        self._complaints = complaints

    def _all_pipes_ended(self, snapshots: list[Snapshot]) -> bool:
        can_end = [pipe for pipe in self._monitor.pipes if not pipe.named]
        if self._monitor.finders or len(can_end) < len(snapshots):
            return False
        return all(snapshot.state is State.ENDED for snapshot in snapshots)


@contextmanager
def _noticing_hang_up(out: TextIO, then: Callable[[], None]) -> Generator[None]:
    """A write would tell that the reader has gone, but the next alert may be hours away."""
    try:
        mode = os.fstat(out.fileno()).st_mode
    except OSError:
        mode = 0
    if not stat.S_ISFIFO(mode) and not stat.S_ISSOCK(mode):
        yield
        return
    called_off, call_off = os.pipe()
    poller = select.poll()
    poller.register(out, select.POLLERR | select.POLLHUP)
    poller.register(called_off, select.POLLIN)
    waiter = threading.Thread(target=lambda: poller.poll() and then(), name="reader", daemon=True)
    waiter.start()
    try:
        yield
    finally:
        # A poll that goes on would hold the output open, and the reader would never see its end.
        os.close(call_off)
        waiter.join()
        os.close(called_off)


def _line(snapshot: Snapshot, alert: Alert) -> str:
    # The title, not the report's message: this goes to notifiers, and a reason can quote the agent.
    fields = Report(snapshot).alert_fields(alert, phrases.title(snapshot.summary, alert))
    return orjson.dumps(fields | {"loop": snapshot.name, "hint": phrases.hint(alert)}).decode() + "\n"
