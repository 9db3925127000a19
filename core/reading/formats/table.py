"""What CSV and TSV formats share: separators, titles, and headers that repeat or are missing."""

import csv
import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from ...model.unread import UnreadCause
from ...model.values import plain_key
from .base import TextFormat

# The comma is last because it also groups digits in cells that one of the others separates.
SEPARATORS = "\t;|,"
_HEADER_WITHIN = 50  # lines
_COMMENT = re.compile(r"\s*#(?![A-ZÀ-Ý/0]+[!?]|N/?[ADV]\b|##)")  # but not a spreadsheet's #REF! or #N/A
_LONGEST_LINE = 100_000


class Layout(NamedTuple):
    separator: str
    width: int
    index_of: dict[str, int]
    names: tuple[str, ...] = ()


def split(line: str, separator: str) -> list[str]:
    """The cells of one line. A quote never reaches into the next line, or one left open would swallow rows."""
    if '"' not in line or len(line) > _LONGEST_LINE:
        return line.split(separator)
    if separator == "\t":
        return [cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell for cell in line.split("\t")]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def numbered_lines(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    if "\r" not in text:
        return enumerate(text.split("\n"), first_line)
    return ((number, part) for number, line in enumerate(text.split("\n"), first_line) for part in line.split("\r"))


class TableFormat(TextFormat):
    layout: Layout | None = None
    free_text: ClassVar[str | None] = None  # a field that, as the last, may hold the separator unquoted

    @classmethod
    def header_fields(cls, keys: list[str]) -> dict[str, int] | None:
        """Where each field is, if these cells are this format's header."""
        raise NotImplementedError

    @classmethod
    def layout_without_header(cls, line: str, number: int) -> Layout | None:
        return None

    def is_row(self, cells: list[str], layout: Layout) -> bool:
        """A quick yes for the usual row; any other line is looked at closely."""
        raise NotImplementedError

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        """Whether a line that is no usual row is a remark or a sum, and so no row at all."""
        raise NotImplementedError

    def read_rows(self, cells: dict[str, tuple[str, ...]], lines: list[int], layout: Layout) -> None:
        raise NotImplementedError

    @classmethod
    def find(cls, text: str, first_line: int) -> int | None:
        if first_line <= _HEADER_WITHIN:
            for number, line in numbered_lines(text, first_line):
                if number > _HEADER_WITHIN:
                    break
                if cls._header(line) or cls.layout_without_header(line, number):
                    return number
        return None

    @classmethod
    def _header(cls, line: str) -> Layout | None:
        for separator in SEPARATORS:
            if separator in line and len(line) < _LONGEST_LINE:
                names = tuple(cell.strip() for cell in split(line, separator))
                if index_of := cls.header_fields(list(map(plain_key, names))):
                    return Layout(separator, len(names), index_of, names)
        return None

    def read_text(self, text: str, first_line: int) -> None:
        rows: list[list[str]] = []
        lines: list[int] = []
        for number, line in numbered_lines(text, first_line):
            layout = self.layout
            cells = split(line, layout.separator) if layout else []
            if not (layout and len(cells) == layout.width and self.is_row(cells, layout)):
                if not line.strip(SEPARATORS + ' "'):
                    continue
                if header := self._header(line):
                    self._flush(rows, lines)
                    self.layout, self.tentative = header, False
                    continue
                cells = self._unusual_row(line, number)
            if cells:
                rows.append(cells)
                lines.append(number)
        self._flush(rows, lines)

    def _unusual_row(self, line: str, number: int) -> list[str] | None:
        if self.layout is None:
            self.layout, self.tentative = self.layout_without_header(line, 1), True
        layout = self.layout
        if layout is None or _COMMENT.match(line):
            return None
        cells = split(line, layout.separator)
        needed = max(layout.index_of.values()) + 1
        while len(cells) > needed and not cells[-1].strip():
            cells.pop()
        if layout.index_of.get(self.free_text or "") == layout.width - 1:
            needed = layout.width - 1
            cells[needed:] = [layout.separator.join(cells[needed:])] if len(cells) > needed else []
        if needed <= len(cells) <= layout.width:
            cells += [""] * (layout.width - len(cells))
            return None if self.is_note(cells, layout) else cells
        if line.lstrip(' "')[:1].isdigit() or (layout.separator == "\t" and len(cells) > 1):
            self.unread(number, UnreadCause.CELLS)
        return None

    def _flush(self, rows: list[list[str]], lines: list[int]) -> None:
        if rows and self.layout:
            columns = list(zip(*rows, strict=True))
            self.read_rows({field: columns[index] for field, index in self.layout.index_of.items()}, lines, self.layout)
            rows.clear()
            lines.clear()
