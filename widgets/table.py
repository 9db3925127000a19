"""The table of rows. It draws only the lines in view, and follows the newest row until the user moves."""

from typing import TYPE_CHECKING

from textual import events
from textual.message import Message

from ..core.live.loop import Snapshot
from ..core.wording.i18n import tr
from .drawing.lines import Line, fitted, scrolled_to
from .pane import Pane
from .table_columns import Cells, Column, laid_out

if TYPE_CHECKING:
    from ..core.analysis.selection import Selection

_SORT_ORDER = ("tokens", "input", "output", "seconds", "score", "status", "label", "reason", "tools", "model", "n")
_ASCENDING = ("status", "label", "reason", "tools", "model")


class Table(Pane):
    class Moved(Message):
        """The mouse moved the selection, or changed the sort."""

    class Opened(Message):
        """The selected row was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.query_text = ""
        self.sort: str | None = None
        self.descending = True
        self.cursor: int | None = None  # a position; None follows the tail, or stays at the top of a sort
        self._snapshot: Snapshot | None = None
        self._selection: Selection | None = None
        self._selected_by: tuple[object, ...] = ()
        self._columns: list[Column] = []
        self._top = self._rows_when_held = 0

    @property
    def length(self) -> int:
        return len(self._selection) if self._selection is not None else self._snapshot.rows if self._snapshot else 0

    @property
    def arrived(self) -> int:
        """Rows that came while the user was looking at an earlier one."""
        return max(0, self._snapshot.rows - self._rows_when_held) if self._snapshot and self.cursor is not None else 0

    @property
    def position(self) -> int | None:
        return self._position_at(self._index()) if self.length else None

    def load(self, snapshot: Snapshot) -> None:
        if (self._snapshot and snapshot.trace.identity is not self._snapshot.trace.identity) or (
            self.cursor or 0
        ) >= snapshot.rows:
            self.cursor = None
        self._snapshot = snapshot
        wanted = (snapshot.trace, self.query_text, self.sort, self.descending)
        if not self.query_text.strip() and not self.sort:
            self._selection = None
        elif self._selection is None or wanted != self._selected_by:
            from ..core.analysis.selection import Selection

            self._selection, self._selected_by = Selection(*wanted), wanted
        if self._selection is not None:
            self._selection.update(snapshot.rows)

    def select(self, position: int | None) -> None:
        if self.cursor is None and self._snapshot:
            self._rows_when_held = self._snapshot.rows
        self.cursor = position

    def move(self, lines: int) -> None:
        index = self._index() + lines
        if index >= self.length - 1 and not self.sort:
            self.select(None)
        elif self.length:
            self.select(self._position_at(min(max(0, index), self.length - 1)))

    def sort_by(self, column: str | None) -> None:
        self.descending = not self.descending if column == self.sort else column not in _ASCENDING
        self.sort, self.cursor = column, None

    def sort_by_next(self) -> None:
        trace = self._snapshot.trace if self._snapshot else None
        present = [
            name for name in _SORT_ORDER if name in ("status", "n") or getattr(trace, name.replace("tokens", "input"))
        ]
        following = present[present.index(self.sort) + 1 :] if self.sort in present else present
        self.sort_by(following[0] if following else None)

    def draw(self, width: int, height: int) -> None:
        if self._snapshot is None:
            return
        self._columns = columns = Cells(self._snapshot.summary).columns(max(1, width - 2))
        room = max(1, height - 1)
        selected = self._index()
        self._top = scrolled_to(selected, self._top, room, self.length)
        arrow = "↓" if self.descending else "↑"
        titles = [
            (arrow + each.title, "title") if self.sort and each.sort == self.sort else (each.title, "muted")
            for each in columns
        ]
        lines: list[Line] = [[(" ", ""), *laid_out(columns, titles)]]
        for index in range(self._top, min(self.length, self._top + room)):
            position = self._position_at(index)
            cells = laid_out(columns, [column.cell(position) for column in columns])
            if index == selected:
                lines.append([("▌", "in selected"), *((text, role + " selected") for text, role in cells)])
            else:
                lines.append([("»" if self._snapshot.trace.starts_run[position] else " ", "title"), *cells])
        if not self.length:
            lines.append(fitted([(" " + tr("no row matches"), "muted")], width))
        self.show(lines)

    def on_click(self, event: events.Click) -> None:
        index = self._top + event.y - 1
        if event.y == 0:
            edge = 1
            for column in self._columns:
                edge += column.width + 1
                if event.x < edge:
                    self.sort_by(column.sort or self.sort)
                    break
        elif index == self._index():
            self.post_message(self.Opened())
        elif index < self.length:
            self.select(self._position_at(index))
        self.post_message(self.Moved())

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self._scroll(3)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self._scroll(-3)

    def _scroll(self, lines: int) -> None:
        self._top += lines
        self.move(lines)
        self.post_message(self.Moved())

    def _position_at(self, index: int) -> int:
        return index if self._selection is None else self._selection[index]

    def _index(self) -> int:
        if self.cursor is None:
            return 0 if self.sort else max(0, self.length - 1)
        return self.cursor if self._selection is None else self._selection.nearest(self.cursor)
