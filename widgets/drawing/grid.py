"""Columns of cells: which of them fit in a width, and how a line of them is laid out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from .lines import Line, Span, left, right


class Column(NamedTuple):
    name: str
    title: str
    cells: Sequence[Span]
    width: int
    is_text: bool = False  # set to the left
    grows_to: int = 0  # if there is room to spare
    sort: str | None = None


def widest(texts: Iterable[str], at_least: int = 0, at_most: int = 200) -> int:
    return min(at_most, max(at_least, 0, *(cell_len(text[:at_most]) for text in texts)))


def figures_column(name: str, title: str, cells: Sequence[Span], at_least: int = 0, sort: str | None = None) -> Column:
    """One that is never cut."""
    return Column(name, title, cells, widest([title, *(text for text, _ in cells)], at_least), sort=sort)


def fitting(by_need: Iterable[Column], order: Sequence[str], width: int, gap: int = 1) -> list[Column]:
    """Takes each column that still fits, shares out the rest, and puts them in `order`. The first always shows.

    A column that comes again, wider, is widened as far as there is room.
    """
    taken: dict[str, Column] = {}
    spare = width + gap

    def widen(name: str, by: int) -> int:
        by = max(0, min(by, spare))
        taken[name] = taken[name]._replace(width=taken[name].width + by)
        return by

    for column in by_need:
        if column.name in taken:
            spare -= widen(column.name, column.width - taken[column.name].width)
        elif column.width + gap <= spare or not taken:
            taken[column.name] = column
            spare -= column.width + gap
    while spare > 0 and (narrow := [each.name for each in taken.values() if each.width < each.grows_to]):
        for name in narrow:
            spare -= widen(name, 1)
    return sorted(taken.values(), key=lambda column: order.index(column.name))


def laid_out(columns: Sequence[Column], cells: Sequence[Span], gap: int = 1) -> Line:
    return [
        ((" " * gap if index else "") + (left if column.is_text else right)(text, column.width), role)
        for index, (column, (text, role)) in enumerate(zip(columns, cells, strict=True))
    ]


def column_at(columns: Sequence[Column], x: int, gap: int) -> Column | None:
    for column in columns:
        x -= column.width + gap
        if x < 0:
            return column
    return None
