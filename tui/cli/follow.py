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

from ...core.live.monitor import Monitor
from ...core.live.snapshot import Snapshot
from ...core.live.sources.base import SourceState
from ...core.model.alerts import Alert
from ...core.report.gate import Gate
from ...core.report.model import Report
from .. import garbage
from ..terminal.pipes import stay_for_producers
from .commands import price_complaint
from .options import Refusal
from .output import ALERT, ALL_WELL, hang_up, printing, say


def follow(monitor: Monitor, gate: Gate | None) -> int:
    follower = _Follower(monitor, gate)
    garbage.settle_in()
    with printing() as out:
        follower.run(out)
    if monitor.pipes:
        # Our reader need not wait, but a loop that pipes into us must not go with us.
        hang_up(sys.stdout)
        stay_for_producers(monitor.pipes, None)
    return ALERT if follower.has_failed else ALL_WELL


class _Follower:
    """It runs until its pipes end or its reader goes. With a gate, it also ends at the first match."""

    def __init__(self, monitor: Monitor, gate: Gate | None) -> None:
        self.has_failed = False
        self._monitor = monitor
        self._gate = gate
        self._changed = threading.Event()
        self._reader_has_gone = False
        self._complaints: set[str] = set()  # those that have been said, and still hold

    def run(self, out: TextIO) -> None:
        self._monitor.on_change = self._changed.set
        self._monitor.start()
        self._monitor.listen()
        try:
            with _noticing_hang_up(out, then=self._give_up):
                self._print_alerts(out)
        finally:
            self._monitor.stop()

    def _give_up(self) -> None:
        self._reader_has_gone = True
        self._changed.set()

    def _print_alerts(self, out: TextIO) -> None:
        while self._changed.wait() and not self._reader_has_gone:
            self._changed.clear()
            has_backlog = self._monitor.has_backlog
            # These are read before `fired`, so that their alerts are in it.
            snapshots = self._monitor.snapshots
            # Until a loop has been read to its end, an alert may only seem active.
            settled = [] if has_backlog else [each for each in snapshots if each.progress is None]
            self._complain(snapshots, settled)
            for snapshot, alert in self._news(settled):
                out.write(_json_line(snapshot, alert))
                out.flush()
                self.has_failed = self._gate is None or self._gate.matches(alert)
                if self._gate and self.has_failed:
                    return
            self._refuse_if_all_are_lost(snapshots)
            if self._all_pipes_have_ended(snapshots):
                return

    def _news(self, settled: list[Snapshot]) -> Iterator[tuple[Snapshot, Alert]]:
        """What has fired, and then what is active and fails the gate."""
        while self._monitor.fired:
            yield self._monitor.fired.popleft()
        if self._gate is None:
            return
        for snapshot in settled:
            for alert in filter(self._gate.matches, snapshot.active_alerts):
                yield snapshot, alert

    def _troubled(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        hopeless = [source for source in self._monitor.sources if source.is_hopeless]
        return [each for each in snapshots if each.problem and (each.is_broken or each.identity in hopeless)]

    def _are_all_lost(self, snapshots: list[Snapshot]) -> bool:
        # An agent's store may only be busy, and is tried again.
        lost = [each for each in self._troubled(snapshots) if not each.agent or each.source_state is SourceState.FAILED]
        return bool(lost) and len(lost) == len(snapshots) and not self._monitor.finders

    def _refuse_if_all_are_lost(self, snapshots: list[Snapshot]) -> None:
        if self._are_all_lost(snapshots):
            raise Refusal("; ".join(sorted(f"{each.name}: {each.problem}" for each in snapshots)))

    def _complain(self, snapshots: list[Snapshot], settled: list[Snapshot]) -> None:
        """Says each thing once, when it first happens."""
        if self._are_all_lost(snapshots):
            return
        complaints = {f"{each.name}: {each.problem}" for each in self._troubled(snapshots)}
        complaints.update(trouble for each in snapshots if not each.is_broken for trouble in each.troubles)
        if complaint := price_complaint(settled):
            complaints.add(complaint)
        for complaint in sorted(complaints - self._complaints):
            say(complaint)
        self._complaints = complaints

    def _all_pipes_have_ended(self, snapshots: list[Snapshot]) -> bool:
        can_end = [pipe for pipe in self._monitor.pipes if not pipe.named]
        if self._monitor.finders or len(can_end) < len(snapshots):
            return False
        return all(each.source_state is SourceState.ENDED for each in snapshots)


@contextmanager
def _noticing_hang_up(out: TextIO, then: Callable[[], None]) -> Generator[None]:
    """A write would tell that the reader has gone, but the next alert may be hours away."""
    if not _has_a_reader(out):
        yield
        return
    called_off, call_off = os.pipe()
    poller = select.poll()
    poller.register(out, select.POLLERR | select.POLLHUP)
    poller.register(called_off, select.POLLIN)

    def wait() -> None:
        poller.poll()
        then()

    waiter = threading.Thread(target=wait, name="reader", daemon=True)
    waiter.start()
    try:
        yield
    finally:
        # A poll that goes on would hold the output open, and the reader would never see its end.
        os.close(call_off)
        waiter.join()
        os.close(called_off)


def _has_a_reader(out: TextIO) -> bool:
    try:
        mode = os.fstat(out.fileno()).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _json_line(snapshot: Snapshot, alert: Alert) -> str:
    # The title, not the report's message: this goes to notifiers, and a reason can quote the agent.
    fields = Report(snapshot).alert_fields(alert, alert.title(snapshot.loop))
    return orjson.dumps(fields | {"loop": snapshot.name, "hint": alert.hint}).decode() + "\n"
