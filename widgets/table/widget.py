"""The table's widget. It draws the lines that a view has in view, and reports the mouse."""

from dataclasses import dataclass

from textual import events
from textual.geometry import Size
from textual.message import Message

from ...core.model.fields import FIELDS
from ...core.model.settings import Settings
from ...core.text import figures
from ...core.text.i18n import tr
from ...core.text.spans import Line, Span, clip, fitted
from ..drawing.grid import Column, column_at, laid_out
from ..drawing.lines import banded, highlighted
from ..pane import Pane
from .columns import Columns
from .listing import Sort
from .view import TableView

WHEEL_LINES = 3
_CLOSE_BELOW, _AIRY_FROM = 56, 75  # columns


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
        self._positions: list[int] = []  # of the lines below the titles; for a fold, of its last row

    def draw(self, view: TableView, settings: Settings, size: Size, is_preview: bool = False) -> None:
        """A preview has only the last rows of a trace that is still being read."""
        in_view = view.in_view(max(1, size.height - 1))
        self._positions = [view.position_at(line[-1]) for line in in_view]
        columns = Columns(view.loop, settings, self._positions, is_preview)
        self._fit(columns, max(1, size.width - 1), sorted_by=view.sort.column if view.sort else None)

        titles = [_title(column, view.sort) for column in self._columns]
        lines: list[Line] = [banded([Span(" "), *laid_out(self._columns, titles, self._gap)], size.width)]
        selected = view.selected
        for index, line in enumerate(in_view):
            if len(line) > 1:
                cells = columns.folded(self._columns, self._gap, index, line, size.width - 1)
            else:
                cells = laid_out(self._columns, [column.cell(index) for column in self._columns], self._gap)
            if line == selected:
                lines.append(highlighted(cells, size.width))
            else:
                lines.append([Span("»" if columns.starts_run(self._positions[index]) else " ", "bold"), *cells])
        if not in_view:
            lines.append([Span(" " + tr("no row matches"), "muted")])
        self.show([fitted(line, size.width) for line in lines])

    def _fit(self, columns: Columns, width: int, sorted_by: str | None) -> None:
        """Wide gaps are easier to read. On a small table they must cost no column."""
        self._gap, self._columns = 2, columns.fitting(width, 2, sorted_by)
        if width < _AIRY_FROM:
            close = columns.fitting(width, 1, sorted_by)
            if width < _CLOSE_BELOW or len(close) > len(self._columns):
                self._gap, self._columns = 1, close

    def on_click(self, event: events.Click) -> None:
        x, y = self.clicked_cell(event)
        if y == 0:
            column = column_at(self._columns, x - 1, self._gap)
            if column and column.sort:
                self.post_message(self.TitleClicked(column.sort))
        elif 0 < y <= len(self._positions):
            self.post_message(self.RowClicked(self._positions[y - 1]))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(WHEEL_LINES))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(-WHEEL_LINES))


def view_words(view: TableView) -> list[str]:
    """For the footer: the filter, the sort, and how many rows have come while the table stood still."""
    said: list[str] = []
    if view.query:
        said.append(f"/{clip(view.query, 8)} {figures.tally(view.length)}")
    if view.sort:
        titles = {"tokens": tr("tokens"), "status": tr("status")}
        column = view.sort.column
        said.append(_arrow(view.sort) + (titles.get(column) or FIELDS[column].heading))
    if view.arrived:
        said.append(tr("{count} new", count=figures.tally(view.arrived)))
    return said


def _arrow(sort: Sort) -> str:
    return "↓" if sort.is_descending else "↑"


def _title(column: Column, sort: Sort | None) -> Span:
    if sort and column.sort == sort.column:
        return Span(_arrow(sort) + column.title, "accent bold")
    return Span(column.title, "muted")
