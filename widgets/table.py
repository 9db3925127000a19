"""The table of rows. It draws the lines that a view has in sight, and reports the mouse."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from ..core.analysis.table_view import TableView
from ..core.text.i18n import tr
from .drawing.grid import Column, column_at, laid_out
from .drawing.lines import Line, fitted, highlighted
from .pane import Pane
from .table_columns import Cells

WHEEL_LINES = 3
_AIRY_FROM = 76  # columns


class Table(Pane):
    @dataclass
    class RowClicked(Message):
        position: int

    @dataclass
    class TitleClicked(Message):
        sort: str

    @dataclass
    class Wheeled(Message):
        lines: int

    def __init__(self) -> None:
        super().__init__()
        self._columns: list[Column] = []
        self._gap = 1
        self._positions: list[int] = []  # of the lines below the titles

    def draw(self, view: TableView, width: int, height: int, has_numbers: bool = True) -> None:
        """The last rows of a trace that is still being read have no numbers, unless the trace gives them."""
        in_view, selected = view.window(max(1, height - 1)), view.selected
        self._positions = [view.position_at(line[-1]) for line in in_view]
        cells = Cells(view.summary, self._positions, has_numbers)
        self._gap = gap = 2 if width >= _AIRY_FROM else 1
        self._columns = columns = cells.columns(max(1, width - 1), gap, view.sort.column if view.sort else None)
        titles = [(each.title, "muted") for each in columns]
        for index, column in enumerate(columns):
            if view.sort and column.sort == view.sort.column:
                titles[index] = ("↓" if view.sort.descending else "↑") + column.title, "title"
        lines: list[Line] = [[(" ", ""), *laid_out(columns, titles, gap)]]
        for index, (line, position) in enumerate(zip(in_view, self._positions, strict=True)):
            if len(line) > 1:
                said = cells.folded(columns, gap, index, len(line))
            else:
                said = laid_out(columns, [column.cells[index] for column in columns], gap)
            if line == selected:
                lines.append(highlighted(said, width))
            else:
                lines.append([("»" if cells.starts_run(position) else " ", "title"), *said])
        if not in_view:
            lines.append([(" " + tr("no row matches"), "muted")])
        self.show([fitted(line, width) for line in lines])

    def on_click(self, event: events.Click) -> None:
        if event.y == 0:
            column = column_at(self._columns, event.x - 1, self._gap)
            if column and column.sort:
                self.post_message(self.TitleClicked(column.sort))
        elif 0 < event.y <= len(self._positions):
            self.post_message(self.RowClicked(self._positions[event.y - 1]))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(WHEEL_LINES))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(-WHEEL_LINES))
