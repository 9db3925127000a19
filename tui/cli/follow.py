"""`report --follow`: no screen, and a JSON line for each alert as it fires."""

import os
import select
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

import orjson

from ...core.analysis.alerts import Alert
from ...core.live.loop import Snapshot
from ...core.live.monitor import Monitor
from ...core.report.gate import Gate
from ...core.report.model import Report
from ...core.sources.base import State
from ...core.wording import phrases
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
        threading.Thread(target=self._wait_for_reader_to_go, args=(out,), name="reader", daemon=True).start()
        monitor.start()
        monitor.listen()
        try:
            while self._changed.wait() and not self._reader_has_gone.is_set():
                self._changed.clear()
                snapshots = monitor.snapshots  # first, so that their alerts are in `fired`
                for snapshot, alert in self._news(snapshots):
                    self.failed = self._gate is None or self._gate.matches(alert)
                    out.write(_line(snapshot, alert))
                    out.flush()
                    if self._gate and self.failed:
                        return
                self._tell_of_problems(snapshots)
                if self._all_pipes_ended(snapshots):
                    return
        finally:
            monitor.stop()

    def _news(self, snapshots: list[Snapshot]) -> Iterator[tuple[Snapshot, Alert]]:
        while self._monitor.fired:
            yield self._monitor.fired.popleft()
        if self._gate:
            # Until the backlog is read, an alert may only seem active.
            for snapshot in (each for each in snapshots if each.progress is None):
                yield from ((snapshot, each) for each in snapshot.alerts() if each.active and self._gate.matches(each))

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

    def _wait_for_reader_to_go(self, out: TextIO) -> None:
        """A write would tell, but the next alert may be hours away."""
        with suppress(OSError):
            mode = os.fstat(out.fileno()).st_mode
            if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
                poller = select.poll()
                poller.register(out, select.POLLERR | select.POLLHUP)
                poller.poll()
                self._reader_has_gone.set()
                self._changed.set()


def _line(snapshot: Snapshot, alert: Alert) -> str:
    # The title, not the report's message: this goes to notifiers, and a reason can quote the agent.
    fields = Report(snapshot).alert_fields(alert, phrases.title(snapshot.summary, alert))
    return orjson.dumps(fields | {"loop": snapshot.name, "hint": phrases.hint(alert)}).decode() + "\n"
