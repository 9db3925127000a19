"""`--since`: a trace without its earlier rows."""

from array import array
from bisect import bisect_left
from itertools import compress

from ..model.settings import Since
from ..model.shares import Adjustment
from ..model.trace import Trace
from .follower import Follower


def _leaves_out_rows(trace: Trace, moment: float, start: int) -> bool:
    return any(0 < time < moment for time in trace.time.span(start, trace.rows))


class LaterRows(Follower):
    def __init__(self, original: Trace, moment: float | None = None, first: int = 0) -> None:
        """The rows from position `first` on that ended at `moment` or later."""
        super().__init__(original)
        self.moment, self.first = moment, first
        self._positions = array("q")  # in the original

    def update(self) -> None:
        original, trace = self.original, self.trace
        version, unit, start = self._version, trace.unit, max(self.first, self._first_change())
        if trace.unit != unit:
            start = self.first
        kept = bisect_left(self._positions, start)
        if start >= original.rows and kept == trace.rows and version == original.version:
            return
        wanted = self._wanted(start)
        self._positions[kept:] = array("q", compress(range(start, original.rows), wanted))
        cells = {name: list(compress(values, wanted)) for name, values in original.cells(start, original.rows).items()}
        if original.unit == "cycle" and not original.n:
            cells["n"] = list(map(original.number, self._positions[kept:]))
        if not kept and cells["starts_run"]:
            cells["starts_run"][0] = False
        trace.rewind(kept)
        trace.extend(len(self._positions) - kept, **cells)
        trace.shares = {here: each for at, each in original.shares.items() if (here := self._here(at)) is not None}
        trace.set_adjustments([moved for each in original.adjustments if (moved := self._moved(each))])

    def _wanted(self, start: int) -> list[bool]:
        times = self.original.carried_times(start, self.original.rows)
        return [self.moment is None or time >= self.moment for time in times]

    def _here(self, position: int) -> int | None:
        index = bisect_left(self._positions, position)
        return index if index < len(self._positions) and self._positions[index] == position else None

    def _moved(self, adjustment: Adjustment) -> Adjustment | None:
        position = self._here(adjustment.position)
        if position is None:
            return None
        return adjustment.moved(position, [here for here in map(self._here, adjustment.settles) if here is not None])


class Start:
    """Applies `--since`. A trace that has no earlier row is not copied."""

    def __init__(self) -> None:
        self.moment: float | None = None  # before which nothing is counted
        self._later: LaterRows | None = None
        self._trace: Trace | None = None
        self._checked_rows = 0
        self._is_settled = False

    def of(self, trace: Trace, since: Since | None, has_backlog: bool) -> Trace:
        if trace is not self._trace:
            self._trace, self._later, self._checked_rows, self._is_settled = trace, None, 0, False
        if since == "last":
            if not self._is_settled:
                self._start_at_last_run(trace)
            self._is_settled = not has_backlog
        elif since is not None and since != "all":
            if self._later is None and _leaves_out_rows(trace, since, min(self._checked_rows, trace.rows)):
                self._later = LaterRows(trace, since)
            self.moment, self._checked_rows = since, trace.rows
        if self._later is None:
            return trace
        self._later.update()
        return self._later.trace

    def _start_at_last_run(self, trace: Trace) -> None:
        first = trace.run_around(trace.rows - 1, trace.rows).start if trace.rows else 0
        if first and not (self._later and self._later.first == first):
            self._later, self.moment = LaterRows(trace, first=first), trace.time[first]
