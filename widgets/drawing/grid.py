"""Columns of cells: which of them fit in a width, and how a line of them is laid out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ...core.text.spans import Line, Span, clip, left, right

_WIDEST = 200


class Column(NamedTuple):
    name: str
    title: str
    cells: Sequence[Span]
    width: int
    is_text: bool = False  # set to the left
    grows_to: int = 0  # if there is room to spare
    sort: str | None = None  # what a click on its title sorts by
    tails: Sequence[str] = ()  # an ending for each cell, which is kept when the cell is cut

    def cell(self, index: int) -> Span:
        text, role = self.cells[index]
        tail = self.tails[index] if self.tails else ""
        if not tail:
            return self.cells[index]
        return Span(clip(text, self.width - len(tail)) + tail, role)


def widest(texts: Iterable[str], at_least: int = 0, at_most: int = _WIDEST) -> int:
    longest = max((cell_len(text[:at_most]) for text in texts), default=0)
    return min(at_most, max(at_least, longest))


def figures_column(name: str, title: str, cells: Sequence[Span], at_least: int = 0, sort: str | None = None) -> Column:
    """One that is never cut."""
    width = widest([title, *(cell.text for cell in cells)], at_least)
    return Column(name, title, cells, width, sort=sort)


def fitting(by_need: Iterable[Column], order: Sequence[str], width: int, gap: int = 1) -> list[Column]:
    """Takes each column that still fits, shares out the rest, and puts them in `order`. The first always shows.

    A column that comes again, wider, is widened as far as there is room.
    """
    taken: dict[str, Column] = {}
    widths: dict[str, int] = {}
    spare = width + gap
    for column in by_need:
        if column.name in taken:
            more = max(0, min(column.width - widths[column.name], spare))
            widths[column.name] += more
            spare -= more
        elif column.width + gap <= spare or not taken:
            taken[column.name] = column
            widths[column.name] = column.width
            spare -= column.width + gap

    for _ in range(spare):
        growing = [name for name, column in taken.items() if widths[name] < column.grows_to]
        if not growing:
            break
        widths[min(growing, key=widths.__getitem__)] += 1
    return [taken[name]._replace(width=widths[name]) for name in order if name in taken]


def laid_out(columns: Sequence[Column], cells: Sequence[Span], gap: int = 1) -> Line:
    line: Line = []
    for column, cell in zip(columns, cells, strict=True):
        align = left if column.is_text else right
        before = " " * gap if line else ""
        line.append(Span(before + align(cell.text, column.width), cell.role))
    return line


def column_at(columns: Sequence[Column], x: int, gap: int) -> Column | None:
    for column in columns:
        x -= column.width + gap
        if x < 0:
            return column
    return None
