"""What CSV and TSV formats share: separators, titles, and headers that repeat or are missing."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ...model.fields import Better, direction
from ...model.unread import UnreadCause
from ..shape import Columns, Shape
from .base import HEADER_WITHIN, TextFormat

# The comma is last because it also groups digits in cells that one of the others separates.
SEPARATORS = "\t;|,"
_LONGEST_NAME = 200
_STATED_DIRECTION = re.compile(
    r"\s*#.{0,80}?(?:((?:higher|lower)[ _-]is[ _-]better)|direction ?[:=] ?([a-z]{2,20}))", re.IGNORECASE
)
_GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")
_COMMENT = re.compile(r"\s*#(?![A-ZÀ-Ý/0]+[!?]|N/?[ADV]\b|##)")  # but not a spreadsheet's #REF! or #N/A
_LONGEST_LINE = 100_000


class Layout(NamedTuple):
    separator: str
    shape: Shape
    width: int
    index_of: dict[str, int]  # by field


class _OpenRow(NamedTuple):
    """A line that ended inside quotes, with the lines since, and how far reading had come before it."""

    text: str
    line: int
    rows: int
    unread: int


def layout_of(separator: str, shape: Shape) -> Layout:
    index_of = {field: shape.keys.index(key) for field, (_, key) in shape.sources.items()}
    return Layout(separator, shape, len(shape.keys), index_of)


def split(line: str, separator: str) -> list[str]:
    """The cells of one line. A quote never reaches into the next line, or one left open would swallow rows."""
    if '"' not in line or len(line) > _LONGEST_LINE:
        return line.split(separator)
    if separator == "\t":  # whose writers seldom quote, so a quote is most often part of the text
        return _strictly_split(line, separator) or line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _strictly_split(line: str, separator: str) -> list[str] | None:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t", strict=True))
    except csv.Error:
        return None


def numbered_lines(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    if "\r" not in text:
        return enumerate(text.split("\n"), first_line)
    return ((number, part) for number, line in enumerate(text.split("\n"), first_line) for part in line.split("\r"))


class TableFormat(TextFormat):
    layout: Layout | None = None
    _better: Better | None = None  # as a comment gave it
    _open_row: _OpenRow | None = None

    @classmethod
    def header_shape(cls, names: tuple[str, ...]) -> Shape | None:
        """What these cells say, if they are this format's header."""
        raise NotImplementedError

    def layout_without_header(self, line: str, number: int) -> Layout | None:
        return None

    def row_test(self, layout: Layout) -> Callable[[list[str]], bool]:
        """A quick yes for the usual row; any other line is looked at closely."""
        raise NotImplementedError

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        """Whether a line that is no usual row is a remark or a sum, and so no row at all."""
        raise NotImplementedError

    def add_rows(self, columns: Columns, rows: int, layout: Layout) -> None:
        raise NotImplementedError

    @classmethod
    def may_start(cls, text: str, first_line: int) -> bool:
        return first_line <= HEADER_WITHIN

    @property
    def has_begun(self) -> bool:
        return self.trace.rows > 0 or (self.layout is not None and not self.tentative)

    def _header(self, line: str, number: int) -> Layout | None:
        if len(line) < _LONGEST_LINE and (self.layout or self.is_expected or number <= HEADER_WITHIN):
            for separator in SEPARATORS:
                if separator in line and not line.startswith("{"):
                    names = tuple(cell.strip() for cell in split(line, separator))
                    if max(map(len, names)) <= _LONGEST_NAME and (shape := self.header_shape(names)):
                        return layout_of(separator, shape)
        return None

    def read_text(self, text: str, first_line: int) -> Collection[int]:
        rows: list[list[str]] = []
        lines: list[int] = []
        taken: list[int] = []
        layout = self.layout
        is_row = layout and self.row_test(layout)
        numbered = numbered_lines(text, first_line)
        if '"' in text or self._open_row:
            numbered = self._with_broken_rows_joined(numbered, lambda: self._flush(rows, lines, taken))
        for number, line in numbered:
            cells = split(line, layout.separator) if layout else []
            if not (layout and is_row and len(cells) == layout.width and is_row(cells)):
                if not line.strip(SEPARATORS + ' "'):
                    continue
                header, stated = self._header(line, number), _STATED_DIRECTION.match(line)
                if header or stated:
                    self._flush(rows, lines, taken)
                    taken.append(number)
                if header:
                    if self.tentative and self.trace.rows == 1:
                        self.trace.clear()  # a stray line of numbers
                    self.layout, self.tentative = header, False
                elif stated:
                    self._better = direction(stated[1] or stated[2]) or self._better
                cells = None if header or stated else self._unusual_row(line, number)
                layout = self.layout
                is_row = layout and self.row_test(layout)
            if cells:
                rows.append(cells)
                lines.append(number)
        self._flush(rows, lines, taken)
        return taken

    def _with_broken_rows_joined(
        self, numbered: Iterator[tuple[int, str]], flush: Callable[[], None]
    ) -> Iterator[tuple[int, str]]:
        """A quoted cell may hold line breaks, but a quote may also never close.

        So each line is read as it stands, and taken back if a later one closes the quote and completes the row.
        """
        for number, line in numbered:
            layout, opened, is_odd = self.layout, self._open_row, line.count('"') % 2
            self._open_row = None
            is_a_row = layout and line.count(layout.separator) >= layout.width - 1
            if layout and opened and (not is_a_row or opened.text.startswith('"')):
                joined = f"{opened.text} {line}" if line else opened.text
                if not is_odd:
                    self._open_row = opened._replace(text=joined) if len(joined) < _LONGEST_LINE else None
                elif len(_strictly_split(joined, layout.separator) or ()) == layout.width:
                    flush()
                    self.trace.rewind(opened.rows)
                    self.trace.unread.rewind(opened.unread)
                    number, line, is_odd = opened.line, joined, False
            if layout and is_odd and not self.tentative:
                flush()
                self._open_row = _OpenRow(line, number, self.trace.rows, len(self.trace.unread))
            yield number, line

    def _unusual_row(self, line: str, number: int) -> list[str] | None:
        if _COMMENT.match(line):
            return None
        if self.layout is None:
            self.layout, self.tentative = self.layout_without_header(line, number), True
        layout = self.layout
        if layout is None:
            return None
        cells = split(line, layout.separator)
        needed = max(layout.index_of.values()) + 1
        while len(cells) > needed and not cells[-1].strip():
            cells.pop()
        if layout.width - 1 in (layout.index_of.get("label"), layout.index_of.get("reason")):
            # Text in the last column may be left out, or hold the separator unquoted.
            needed = layout.width - 1
            cells[needed:] = [layout.separator.join(cells[needed:])] if len(cells) > needed else []
        if needed <= len(cells) <= layout.width:
            cells += [""] * (layout.width - len(cells))
            return None if self.is_note(cells, layout) else cells
        has_cells = len(cells) > 1 and (layout.separator == "\t" or any(cell.strip().isdigit() for cell in cells))
        if (line.lstrip(' "')[:1].isdigit() or has_cells) and not line.startswith("{"):
            self.unread(number, UnreadCause.CELLS)
        return None

    def _flush(self, rows: list[list[str]], lines: list[int], taken: list[int]) -> None:
        taken += lines
        if rows and self.layout:
            shape, columns = self.layout.shape, list(zip(*rows, strict=True))
            cells = {key: columns[shape.keys.index(key)] for key in shape.wanted_keys}
            if shape.is_export:
                cells = {key: _without_guards(column) for key, column in cells.items()}
            else:
                texts = [shape.sources[field][1] for field in ("label", "reason") if field in shape.sources]
                cells |= {key: tuple(map(str.strip, cells[key])) for key in texts}
            read = shape.read(cells, len(lines), lambda index, why: self.unread(lines[index], why))
            if self._better:
                read.setdefault("better", [self._better] * len(lines))
            self.add_rows(read, len(lines), self.layout)
            rows.clear()
            lines.clear()


def _without_guards(cells: tuple[str, ...]) -> tuple[str, ...]:
    """An export puts an apostrophe before text that a spreadsheet would take for a formula."""
    return tuple(_GUARD.sub("", cell) for cell in cells) if "'" in "".join(cells) else cells
