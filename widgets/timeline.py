"""A replay's timeline: where it is, and where the keeps and alerts are. A click goes there."""

from functools import partial

from textual import events
from textual.message import Message

from ..core.analysis.navigation import first_alert_from
from ..core.analysis.summary import Summary
from ..core.model.fields import KEEP
from .drawing.lines import Span, merged, share_block
from .drawing.scale import has_room_for, marked_columns, rows_by_column
from .pane import Pane


class Timeline(Pane):
    class Clicked(Message):
        def __init__(self, shown: int) -> None:
            super().__init__()
            self.shown = shown

    _whole: Summary | None = None
    _marks: list[tuple[int, Span] | None] = []

    def draw(self, whole: Summary, shown: int, width: int) -> None:
        if whole is not self._whole or width != len(self._marks):
            self._whole, self._marks = whole, [None] * width
            self._mark_keeps(whole)
            for position in marked_columns(range(whole.rows), self._column, partial(first_alert_from, whole)):
                self._marks[self._column(position)] = position, ("▲", "warn")
        head = self._column(shown - 1)
        cells = [mark[1] if mark else ("━", "in") if x < head else ("─", "faint") for x, mark in enumerate(self._marks)]
        cells[head] = ("●", "bold")
        self.show([merged(cells)])

    def _mark_keeps(self, whole: Summary) -> None:
        status, width = whole.trace.status, len(self._marks)
        each = "✔" if whole.rows <= width else "•" if has_room_for(whole.totals.keeps, whole.rows, width) else None
        for part in rows_by_column(range(whole.rows), self._column):
            if keeps := status.count(KEEP, part.start, part.stop):
                symbol = each or share_block(keeps / len(part))
                self._marks[self._column(part.start)] = status.find(KEEP, part.start), (symbol, "good")

    def on_click(self, event: events.Click) -> None:
        if self._whole and event.x < len(self._marks):
            mark = self._marks[event.x]
            between = round(event.x * (self._whole.rows - 1) / max(1, len(self._marks) - 1))
            self.post_message(self.Clicked(1 + (mark[0] if mark else between)))

    def _column(self, position: int) -> int:
        rows = self._whole.rows if self._whole else 0
        return max(0, position) * (len(self._marks) - 1) // max(1, rows - 1)
