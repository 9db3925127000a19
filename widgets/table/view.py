"""Which rows a table lists, in what order, and which is selected: the filter, the sort, the folds and the cursor.

A position is an index into the loop's rows, and a place is an index into those that are listed.
A line of the table is a range of places: one, or a fold of rows that are alike.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ...core.findings.circles import is_repeated
from ...core.findings.streaks import same_error_streaks
from ...core.model.fields import FIELDS
from ...core.model.loop import Loop, once_per_loop
from ...core.model.records import DISCARD, ERROR, KEEP, OK, RUNNING, Cycle, Row, Step
from ...core.text import words

_SHORTEST_FOLD = 6
_SAMPLED = 200  # rows at the end, and as many from all over, that decide which fields a loop has
_FIRST_SORTS = ("usd", "tokens", "input", "output", "score", "status")
_STATUS_RANKS = {ERROR: 0, DISCARD: 2, OK: 3, KEEP: 4, RUNNING: 5}
_RANK_OF_OTHER_STATUSES = 1
_STATUS_ALIASES = {"erro": ERROR, "errors": ERROR, "keeps": KEEP}


class Sort(NamedTuple):
    column: str  # a field's name, "tokens" or "status"
    is_descending: bool


class TableView:
    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.query = ""
        self.sort: Sort | None = None
        self.cursor: int | None = None  # a position; None follows the newest row, or stays at the top of a sort
        self._positions: Sequence[int] = range(len(loop.rows))  # by place
        self._folds_errors = True
        self._unfolded: set[int] = set()  # the first position of each
        self._top = 0  # the first place in view
        self._rows_when_held = 0

    def load(self, loop: Loop, folds_errors: bool = True) -> None:
        self._folds_errors = folds_errors
        if loop is self.loop:
            return
        self.loop = loop
        if self.cursor is not None and self.cursor >= len(loop.rows):
            self.cursor = None
        self._list()

    def forget_rows(self) -> None:
        """For when the next loop has other rows altogether."""
        self.cursor = None
        self._unfolded.clear()

    @property
    def length(self) -> int:
        return len(self._positions)

    @property
    def is_plain(self) -> bool:
        return self.cursor is None and not (self.query or self.sort or self._unfolded)

    @property
    def arrived(self) -> int:
        """Rows that came while the user was looking at an earlier one."""
        if self.cursor is None:
            return 0
        return max(0, len(self.loop.rows) - self._rows_when_held)

    @property
    def position(self) -> int | None:
        """Of the selected row."""
        return self._positions[self._place()] if self.length else None

    @property
    def selected(self) -> range:
        """The selected line."""
        return self._line_at(self._place()) if self.length else range(0)

    def position_at(self, place: int) -> int:
        return self._positions[place]

    def in_view(self, room: int) -> list[range]:
        """It scrolls as little as it can to hold the selected line, and leaves no room unused."""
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

    # Moving

    def select(self, position: int | None) -> None:
        if self.cursor is None:
            self._rows_when_held = len(self.loop.rows)
        self.cursor = position

    def reveal(self, position: int) -> None:
        """Selects a row that the filter may be hiding."""
        self.filter("")
        self.select(position)

    def move(self, lines: int) -> None:
        if not self.length:
            return
        line = self._line_from(self.selected, lines)
        follows_again = line.stop == self.length and not self.sort
        self.select(None if follows_again else self._positions[line.start])

    def scroll(self, lines: int) -> None:
        if self.length:
            top = self._line_at(min(self._top, self.length - 1))
            self._top = self._line_from(top, lines).start
            self.move(lines)

    def unfold(self) -> bool:
        """Opens the selected line, if it is a fold."""
        line = self.selected
        if len(line) <= 1:
            return False
        self._unfolded.add(line.start)
        self.select(line.start)
        return True

    # Filtering and sorting

    def filter(self, query: str) -> None:
        if query != self.query:
            self.query = query
            self._list()

    def sort_by(self, column: str | None) -> None:
        """A second time reverses it."""
        if column is None:
            self.sort = None
        elif self.sort and self.sort.column == column:
            self.sort = Sort(column, not self.sort.is_descending)
        else:
            is_text = column == "status" or (column in FIELDS and FIELDS[column].sorts == "from a to z")
            self.sort = Sort(column, is_descending=not is_text)
        self.cursor = None
        self._list()

    def sort_by_next(self) -> None:
        columns = _sortable(self.loop)
        if self.sort and self.sort.column in columns:
            columns = columns[columns.index(self.sort.column) + 1 :]
        self.sort_by(columns[0] if columns else None)

    def reset(self) -> None:
        self.query = ""
        self._unfolded.clear()
        self.sort_by(None)

    def _list(self) -> None:
        rows = self.loop.rows
        positions: Sequence[int] = range(len(rows))
        if query := self.query.strip().lower():
            positions = _matching(rows, query)
        if self.sort:
            positions = _sorted(rows, positions, self.sort)
        self._positions = positions

    # Lines

    def _place(self) -> int:
        """Of the selected row or, if the filter hides it, of one near it."""
        if self.cursor is None:
            return 0 if self.sort else self.length - 1
        if not self.sort:
            return min(bisect_left(self._positions, self.cursor), self.length - 1)
        try:
            return self._positions.index(self.cursor)
        except ValueError:
            return 0

    def _line_at(self, place: int) -> range:
        alone = range(place, place + 1)
        if self.sort or self.query.strip():
            return alone
        row = self.loop.rows[place]
        may_fold = self._folds_errors if row.status == ERROR else is_repeated(row)
        if not may_fold:
            return alone
        folds = _folds(self.loop)
        after = bisect_right(folds, place, key=lambda fold: fold.start)
        if after and place in folds[after - 1] and folds[after - 1].start not in self._unfolded:
            return folds[after - 1]
        return alone

    def _line_from(self, line: range, lines: int) -> range:
        """The line so many further down or up, or the one at that end."""
        if abs(lines) >= self.length:
            return self._line_at(self.length - 1 if lines > 0 else 0)
        for _ in range(abs(lines)):
            place = line.stop if lines > 0 else line.start - 1
            if 0 <= place < self.length:
                line = self._line_at(place)
        return line


@once_per_loop
def _folds(loop: Loop) -> list[range]:
    """Long runs of one error, and of steps that only repeat. In order, and none overlaps another."""
    errors = [streak.positions for streak in same_error_streaks(loop, _SHORTEST_FOLD)]
    folds = [range(each[0], each[-1] + 1) for each in errors if each[-1] - each[0] == len(each) - 1]

    def repeating_in(step: Step) -> str | None:
        return f"{step.conversation} {step.subagent}" if step.status != ERROR and is_repeated(step) else None

    start = 0
    for conversation, steps in groupby(loop.steps if loop.unit == "step" else (), repeating_in):
        stop = start + len(list(steps))
        if conversation and stop - start >= _SHORTEST_FOLD:
            folds.append(range(start, stop))
        start = stop
    return sorted(folds, key=lambda fold: fold.start)


def fields_of(rows: Sequence[Row]) -> set[str]:
    """The names of the titled fields that some of these rows have."""
    found: set[str] = set()
    for name, field in FIELDS.items():
        if field.title and not field.is_slow and any(field.value(row) is not None for row in rows):
            found.add(name)
    if any(row.label or (isinstance(row, Cycle) and row.commits) for row in rows):
        found.add("label")
    if any(row.usage.unsplit is not None for row in rows):
        found.add("unsplit")
    return found


@once_per_loop
def usual_fields(loop: Loop) -> set[str]:
    """Judged from a sample, so that a new row does not cost a look at all the others."""
    rows = loop.rows
    return fields_of([*rows[-_SAMPLED:], *rows[:: max(1, len(rows) // _SAMPLED)]])


def _sortable(loop: Loop) -> list[str]:
    """The most telling first."""
    present = usual_fields(loop)
    names = [name for name, field in FIELDS.items() if field.sorts and name in present and name != "n"]
    names.append("status")
    if present & {"input", "output", "unsplit"}:
        names.append("tokens")
    first = [name for name in _FIRST_SORTS if name in names]
    return [*first, *(name for name in names if name not in first), "n"]


def _matching(rows: Sequence[Row], query: str) -> list[int]:
    """A status's name selects just that status; anything else is looked for in the row's text."""
    query = _STATUS_ALIASES.get(query, query)
    for status in words.STATUS_WORDS:
        if query in (status, words.status(status)):
            return [position for position, row in enumerate(rows) if row.status == status]
    return [position for position, row in enumerate(rows) if query in _searched_text(row)]


def _searched_text(row: Row) -> str:
    text = f"{row.label or ''}\n{row.reason or ''}\n{row.model or ''}\n{row.agent or ''}\n{row.commit or ''}"
    if row.status not in words.STATUS_WORDS:
        text += "\n" + row.status
    if row.calls:
        text += "\n" + " ".join(row.tools)
    if isinstance(row, Cycle) and row.commits:
        text += "\n" + "\n".join(commit.subject for commit in row.commits)
    return text.lower()


def _sorted(rows: Sequence[Row], positions: Sequence[int], sort: Sort) -> Sequence[int]:
    """Rows that tie keep their order, and those with no value go last."""
    if sort.column == "n":
        return positions[::-1] if sort.is_descending else positions
    keys = list(map(_sort_key(sort.column), rows))
    known = [position for position in positions if keys[position] is not None]
    unknown = [position for position in positions if keys[position] is None]
    return sorted(known, key=keys.__getitem__, reverse=sort.is_descending) + unknown


def _sort_key(column: str) -> Callable[[Row], Any]:
    if column == "status":
        return lambda row: _STATUS_RANKS.get(row.status, _RANK_OF_OTHER_STATUSES)
    if column == "tokens":
        return lambda row: row.usage.tokens
    if column == "usd":
        return lambda row: row.usage.usd
    field = FIELDS[column]
    if field.sorts == "largest first":
        return field.value

    def text(row: Row) -> str | None:
        value = field.value(row)
        return None if value is None else field.cell(value).lower()

    return text
