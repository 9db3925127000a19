"""Which rows a table lists, in what order, and which is selected: the filter, the sort, the folds and the cursor.

A position is an index into the loop's rows, and a place is an index into those that are listed.
A line of the table is a range of places: one, or a fold of rows that are alike.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from ...core.findings.circles import is_repeated
from ...core.findings.streaks import same_error_streaks
from ...core.model.fields import FIELDS
from ...core.model.loop import Loop, once_per_loop
from ...core.model.records import ERROR, Step
from ..background import Background
from .listing import Listing, Sort, listing_of, sortable

_SHORTEST_FOLD = 6
_MOST_AT_ONCE = 10_000  # rows; more are filtered and sorted away from the keys


class TableView:
    def __init__(self, loop: Loop, background: Background[Listing] | None = None) -> None:
        self.loop = loop
        self.query = ""
        self.sort: Sort | None = None
        self.cursor: int | None = None  # a position; None follows the newest row, or stays at the top of a sort
        self._background = background
        self._asked: tuple[Loop, str, Sort | None] = loop, "", None
        self._listing = listing_of(loop.rows)  # of many rows, it follows the query and the sort a moment later
        self._last_ready: Listing | None = None  # from the background
        self._folds_errors = True
        self._unfolded: set[int] = set()  # the first position of each
        self._top = 0  # the first place in view
        self._rows_when_held = 0

    def load(self, loop: Loop, folds_errors: bool = True) -> None:
        self._folds_errors = folds_errors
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
        return len(self._listing.positions)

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
        return self._listing.positions[self._place()] if self.length else None

    @property
    def selected(self) -> range:
        """The selected line."""
        return self._line_at(self._place()) if self.length else range(0)

    def position_at(self, place: int) -> int:
        return self._listing.positions[place]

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
        follows_again = line.stop == self.length and not self._listing.sort
        self.select(None if follows_again else self._listing.positions[line.start])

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
        columns = sortable(self.loop)
        if self.sort and self.sort.column in columns:
            columns = columns[columns.index(self.sort.column) + 1 :]
        self.sort_by(columns[0] if columns else None)

    def reset(self) -> None:
        self.query = ""
        self._unfolded.clear()
        self.sort_by(None)

    def _list(self) -> None:
        rows = self.loop.rows
        is_new = self._asked != (self.loop, self.query, self.sort)
        if is_new:
            self._asked = self.loop, self.query, self.sort
        work = partial(listing_of, rows, self.query, self.sort)
        if self._background is None or len(rows) <= _MOST_AT_ONCE or not (self.query or self.sort):
            self._listing = work() if is_new else self._listing
            return
        ready = self._background.latest(self._asked, work)
        if ready is not self._last_ready:
            self._last_ready = ready
            self._listing = ready or self._listing
        if self._listing.out_of > len(rows):
            self._listing = listing_of(rows)

    # Lines

    def _place(self) -> int:
        """Of the selected row or, if the filter hides it, of one near it."""
        if self.cursor is None:
            return 0 if self._listing.sort else self.length - 1
        if not self._listing.sort:
            return min(bisect_left(self._listing.positions, self.cursor), self.length - 1)
        try:
            return self._listing.positions.index(self.cursor)
        except ValueError:
            return 0

    def _line_at(self, place: int) -> range:
        alone = range(place, place + 1)
        if self._listing.sort or self._listing.is_filtered:
            return alone
        row = self.loop.rows[place]
        may_fold = self._folds_errors if row.status == ERROR else self.loop.unit == "step" and bool(row.calls)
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
            folds.append(range(start - 1 if _is_original(loop.steps, start - 1) else start, stop))
        start = stop
    return sorted(folds, key=lambda fold: fold.start)


def _is_original(steps: Sequence[Step], position: int) -> bool:
    """Whether the next step repeats this one. It then belongs in the fold, as it does in the alert's count."""
    if position < 0 or steps[position].status == ERROR or is_repeated(steps[position]):
        return False
    own, following = ([call.call_hash for call in step.calls] for step in steps[position : position + 2])
    return own == following
