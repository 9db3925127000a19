"""Which rows a table lists, in what order, and which is selected: the filter, the sort, the folds and the cursor.

A place is an index into the listed rows. A line of the table is a range of places: one, or a fold of identical errors.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..model.fields import ERROR, FIELDS
from .series import column_of
from .summary import Summary

if TYPE_CHECKING:
    from .selection import Selection

_SHORTEST_FOLD = 6
_FIRST_SORTS = ("usd", "tokens", "input", "output", "score", "status")


class Sort(NamedTuple):
    column: str  # a field's name, "tokens" or "status"
    descending: bool


def sortable(summary: Summary) -> list[str]:
    """What these rows can be sorted by, the most telling first."""
    names = [name for name, field in FIELDS.items() if field.sorts and name != "n" and column_of(summary, name)]
    names.append("status")
    if summary.totals.tokens is not None:
        names.append("tokens")
    return [
        *(name for name in _FIRST_SORTS if name in names),
        *(name for name in names if name not in _FIRST_SORTS),
        "n",
    ]


class TableView:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.query = ""
        self.sort: Sort | None = None
        self.cursor: int | None = None  # a position; None follows the newest row, or stays at the top of a sort
        self._unfolded: set[int] = set()  # the first position of each
        self._selection: Selection | None = None
        self._top = self._rows_when_held = 0

    def load(self, summary: Summary) -> None:
        if summary.trace.identity != self.summary.trace.identity:
            self.cursor, self._unfolded = None, set()
        elif self.cursor is not None and self.cursor >= summary.rows:
            self.cursor = None
        self.summary = summary
        if self._selection is not None:
            self._selection.update(summary)

    @property
    def length(self) -> int:
        return self.summary.rows if self._selection is None else len(self._selection)

    @property
    def is_plain(self) -> bool:
        return not (self.query or self.sort or self._unfolded) and self.cursor is None

    @property
    def arrived(self) -> int:
        """Rows that came while the user was looking at an earlier one."""
        return 0 if self.cursor is None else max(0, self.summary.rows - self._rows_when_held)

    @property
    def position(self) -> int | None:
        """Of the selected row."""
        return self.position_at(self._place()) if self.length else None

    @property
    def selected(self) -> range:
        """The selected line."""
        return self._line_at(self._place()) if self.length else range(0)

    def position_at(self, place: int) -> int:
        return place if self._selection is None else self._selection[place]

    def window(self, room: int) -> list[range]:
        """The lines in view. It scrolls as little as it can to hold the selected one, and leaves no room unused."""
        if not self.length:
            return []
        selected = self.selected
        highest = self._line_from(selected, 1 - room).start
        last_page = self._line_from(self._line_at(self.length - 1), 1 - room).start
        self._top = min(max(self._top, highest), selected.start, last_page)
        lines = [self._line_at(self._top)]
        while len(lines) < room and lines[-1].stop < self.length:
            lines.append(self._line_at(lines[-1].stop))
        return lines

    def select(self, position: int | None) -> None:
        if self.cursor is None:
            self._rows_when_held = self.summary.rows
        self.cursor = position

    def reveal(self, position: int) -> None:
        """Selects a row that the filter may be hiding."""
        if self.query:
            self.filter("")
        self.select(position)

    def move(self, lines: int) -> None:
        if not self.length:
            return
        line = self._line_from(self.selected, lines)
        follows_again = line.stop == self.length and not self.sort
        self.select(None if follows_again else self.position_at(line.start))

    def scroll(self, lines: int) -> None:
        if self.length:
            self._top = self._line_from(self._line_at(min(self._top, self.length - 1)), lines).start
            self.move(lines)

    def unfold(self) -> bool:
        """Opens the selected line, if it is a fold."""
        line = self.selected
        if len(line) > 1:
            self._unfolded.add(line.start)
            self.select(line.start)
        return len(line) > 1

    def filter(self, query: str) -> None:
        self._arrange(query, self.sort)

    def sort_by(self, column: str | None) -> None:
        """A second time reverses it."""
        self.cursor = None
        if column is None:
            self._arrange(self.query, None)
        elif self.sort and self.sort.column == column:
            self._arrange(self.query, Sort(column, not self.sort.descending))
        else:
            ascends = column == "status" or (column in FIELDS and FIELDS[column].sorts == "from a to z")
            self._arrange(self.query, Sort(column, not ascends))

    def sort_by_next(self) -> None:
        columns = sortable(self.summary)
        if self.sort and self.sort.column in columns:
            columns = columns[columns.index(self.sort.column) + 1 :]
        self.sort_by(columns[0] if columns else None)

    def reset(self) -> None:
        self.cursor, self._unfolded = None, set()
        self._arrange("", None)

    def _arrange(self, query: str, sort: Sort | None) -> None:
        if (query, sort) == (self.query, self.sort):
            return
        self.query, self.sort, self._selection = query, sort, None
        if query.strip() or sort:
            from .selection import Selection  # it imports numpy

            self._selection = Selection(query, sort.column if sort else None, bool(sort and sort.descending))
            self._selection.update(self.summary)

    def _place(self) -> int:
        if self.cursor is None:
            return 0 if self.sort else self.length - 1
        return self.cursor if self._selection is None else self._selection.nearest(self.cursor)

    def _line_at(self, place: int) -> range:
        if self._selection is None and self.summary.trace.status[place] == ERROR:
            run = next(self.summary.episodes_backwards("same_error", place + 1), None)
            if run and run.last >= place and run.rows >= _SHORTEST_FOLD and run.first not in self._unfolded:
                return range(run.first, run.last + 1)
        return range(place, place + 1)

    def _line_from(self, line: range, lines: int) -> range:
        """The line so many further down or up, or the one at that end."""
        if abs(lines) >= self.length:
            return self._line_at(self.length - 1 if lines > 0 else 0)
        for _ in range(abs(lines)):
            place = line.stop if lines > 0 else line.start - 1
            if 0 <= place < self.length:
                line = self._line_at(place)
        return line
