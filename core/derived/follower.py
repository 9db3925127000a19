"""What derived traces share: keeping up with the trace that they are made from."""

from collections.abc import Sequence
from typing import Any

from ..model.trace import Trace


class Follower:
    def __init__(self, original: Trace) -> None:
        self.original = original
        self.trace = Trace()
        self._version, self._rows = original.version, 0

    def _first_change(self) -> int:
        """The first position of the original that is new or revised since the last call."""
        original, trace = self.original, self.trace
        start = max(0, original.revised_from(self._version, min(self._rows, original.rows)))
        self._version, self._rows = original.version, original.rows
        trace.kind, trace.unread, trace.sessions = original.kind, original.unread, original.sessions
        for model, tokens in original.windows.items():
            trace.set_window(model, tokens)
        return start

    def _copy_from(self, start: int, **instead: Sequence[Any]) -> None:
        """Copies the original's rows from `start` on, with other values in some columns."""
        original, trace = self.original, self.trace
        trace.rewind(start)
        trace.extend(original.rows - start, **original.cells(start, original.rows) | instead)
        trace.shares = original.shares
        trace.set_adjustments(original.adjustments)
