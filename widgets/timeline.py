"""A replay's timeline: where it is, and where the keeps and alerts are. A click goes there."""

from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.message import Message

from ..core.live.snapshot import Snapshot
from ..core.model.records import KEEP
from ..core.text.spans import Span
from .drawing.lines import merged
from .notices import alert_positions
from .pane import Pane


class _Sign(NamedTuple):
    position: int  # where a click on it goes
    span: Span


class Timeline(Pane):
    @dataclass
    class Clicked(Message):
        shown: int  # rows

    def __init__(self) -> None:
        super().__init__()
        self._whole: Snapshot | None = None
        self._rows = 0
        self._width = 0
        self._signs: dict[int, _Sign] = {}  # by column

    def draw(self, whole: Snapshot, shown: int, width: int) -> None:
        if whole is not self._whole or width != self._width:
            self._whole, self._rows, self._width = whole, len(whole.loop.rows), width
            self._signs = self._keeps(whole) | self._alerts(whole)
        head = self._column(shown - 1)
        cells = [Span("━", "accent")] * head + [Span("─", "faint")] * (width - head)
        for column, sign in self._signs.items():
            cells[column] = sign.span
        cells[head] = Span("●", "accent bold")
        self.show([merged(cells)])

    def on_click(self, event: events.Click) -> None:
        sign = self._signs.get(event.x)
        between = round(event.x * (self._rows - 1) / max(1, self._width - 1))
        self.post_message(self.Clicked(1 + (sign.position if sign else between)))

    def _keeps(self, whole: Snapshot) -> dict[int, _Sign]:
        """Only while they stand apart. Many would hide the line."""
        keeps = [position for position, row in enumerate(whole.loop.rows) if row.status == KEEP]
        if 3 * len(keeps) > self._width:
            return {}
        return {self._column(position): _Sign(position, Span("✔", "good")) for position in reversed(keeps)}

    def _alerts(self, whole: Snapshot) -> dict[int, _Sign]:
        """Each column has its first."""
        sign = Span("▲", "warn")
        return {self._column(position): _Sign(position, sign) for position in reversed(alert_positions(whole))}

    def _column(self, position: int) -> int:
        return max(0, position) * (self._width - 1) // max(1, self._rows - 1)
