"""What CSV and TSV formats share: separators, titles, quotes, and headers that repeat or are missing."""

import csv
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..model.unread import UnreadCause
from ..model.values import Record, direction
from .base import HEADER_WITHIN, TextFormat
from .own_rows import OpenCycle, OwnLine, OwnRows
from .recorder import Mark
from .shape import Shape

# The comma is last because it also groups digits in cells that one of the others separates.
SEPARATORS = "\t;|,"
_LONGEST_NAME = 200
_LONGEST_LINE = 100_000
_STATED_DIRECTION = re.compile(
    r"\s*#.{0,80}?(?:((?:higher|lower)[ _-]is[ _-]better)|direction ?[:=] ?([a-z]{2,20}))", re.IGNORECASE
)
# An export puts an apostrophe before text that a spreadsheet would take for a formula.
_GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")
_COMMENT = re.compile(r"\s*#(?![A-ZÀ-Ý/0]+[!?]|N/?[ADV]\b|##)")  # but not a spreadsheet's #REF! or #N/A


class Header:
    """What a table's columns hold."""

    def __init__(self, separator: str, shape: Shape, is_padded: bool = False) -> None:
        """`is_padded` says that its writer puts spaces around the cells."""
        self.separator = separator
        self.shape = shape
        self.width = len(shape.keys)
        self.index_of = {field: shape.keys.index(meaning.key) for field, meaning in shape.sources.items()}
        self._index_of_key = {key: shape.keys.index(key) for key in shape.keys}  # the first, where a name repeats
        self._keys_to_strip = [shape.sources[field].key for field in ("label", "reason") if shape.has(field)]
        if shape.is_export and not is_padded:
            self._keys_to_strip = []  # an export has its text just as the trace had it

    def by_key(self, cells: list[str]) -> Record:
        if self.shape.is_export:
            cells = [_GUARD.sub("", cell) if cell.startswith("'") else cell for cell in cells]
        found = {key: cells[index] for key, index in self._index_of_key.items()}
        for key in self._keys_to_strip:
            found[key] = found[key].strip()
        return found


class _OpenQuote(NamedTuple):
    """A line that ended inside quotes, with the lines since, and how things stood before it."""

    text: str
    line: int
    mark: Mark
    open_cycle: OpenCycle | None
    unread: int


class TableFormat(OwnRows, TextFormat):
    header: Header | None = None
    _open_quote: _OpenQuote | None = None

    @classmethod
    def shape_of_header(cls, names: tuple[str, ...]) -> Shape | None:
        """What these cells say, if they are this format's header."""
        raise NotImplementedError

    def missing_header(self, line: str, number: int) -> Header | None:
        """What the columns must be, if this line can be the first row of a table that has no header."""
        return None

    def is_usual_row(self, cells: list[str], header: Header) -> bool:
        """A quick yes. Any other line is looked at closely."""
        raise NotImplementedError

    def is_remark(self, cells: list[str], header: Header) -> bool:
        """Whether a line that is no usual row is a remark or a sum, and so no row at all."""
        raise NotImplementedError

    @classmethod
    def may_start(cls, text: str, first_line: int) -> bool:
        return first_line <= HEADER_WITHIN

    @property
    def has_begun(self) -> bool:
        return super().has_begun or (self.header is not None and not self.is_tentative)

    def read_text(self, text: str, first_line: int) -> Collection[int]:
        rows: list[OwnLine] = []  # those not yet added
        taken: list[int] = []
        lines = _numbered_lines(text, first_line)
        if '"' in text or self._open_quote:
            lines = self._with_broken_rows_joined(lines, rows)
        for number, line in lines:
            cells = self._usual_row(line)
            if cells is None:
                if not line.strip(SEPARATORS + ' "'):
                    continue
                if self._read_header(line, number, rows) or self._read_direction(line, rows):
                    taken.append(number)
                    continue
                cells = self._unusual_row(line, number)
            if cells and self.header:
                rows.append((self.header.shape, self.header.by_key(cells), number))
                taken.append(number)
        self._flush(rows)
        return taken

    def _flush(self, rows: list[OwnLine]) -> None:
        if rows:
            self.add_lines(rows)
            rows.clear()

    def _usual_row(self, line: str) -> list[str] | None:
        if self.header is None:
            return None
        cells = split(line, self.header.separator)
        is_usual = len(cells) == self.header.width and self.is_usual_row(cells, self.header)
        return cells if is_usual else None

    def _read_header(self, line: str, number: int, rows: list[OwnLine]) -> bool:
        may_be_one = self.header or self.is_expected or number <= HEADER_WITHIN
        header = self._header_in(line) if may_be_one else None
        if header is None:
            return False
        self._flush(rows)
        if self.is_tentative and len(self.recorder.rows) == 1:
            self.recorder.clear()  # it was a stray line of numbers
        self.header, self.is_tentative = header, False
        return True

    def _header_in(self, line: str) -> Header | None:
        if len(line) >= _LONGEST_LINE or line.startswith("{"):
            return None
        for separator in filter(line.__contains__, SEPARATORS):
            names = tuple(cell.strip() for cell in split(line, separator))
            if max(map(len, names)) <= _LONGEST_NAME and (shape := self.shape_of_header(names)):
                return Header(separator, shape, is_padded=f"{separator} " in line)
        return None

    def _read_direction(self, line: str, rows: list[OwnLine]) -> bool:
        stated = _STATED_DIRECTION.match(line)
        if stated:
            self._flush(rows)
            self.stated_better = direction(stated[1] or stated[2]) or self.stated_better
        return bool(stated)

    def _unusual_row(self, line: str, number: int) -> list[str] | None:
        if _COMMENT.match(line):
            return None
        if self.header is None:
            self.header, self.is_tentative = self.missing_header(line, number), True
        header = self.header
        if header is None:
            return None
        cells = split(line, header.separator)
        if fitted := _fitted(cells, header):
            return None if self.is_remark(fitted, header) else fitted
        if _was_meant_as_a_row(line, header):
            self.unread(number, UnreadCause.CELLS)
        return None

    def _with_broken_rows_joined(
        self, lines: Iterator[tuple[int, str]], rows: list[OwnLine]
    ) -> Iterator[tuple[int, str]]:
        """A quoted cell may hold line breaks, but a quote may also never close.

        So each line is read as it stands, and taken back if a later one closes the quote and completes the row.
        """
        for number, line in lines:
            header, opened = self.header, self._open_quote
            self._open_quote = None
            has_odd_quote = line.count('"') % 2 == 1
            if header and opened and _may_continue(opened, line, header):
                joined = f"{opened.text} {line}" if line else opened.text
                if not has_odd_quote and len(joined) < _LONGEST_LINE:
                    self._open_quote = opened._replace(text=joined)
                elif has_odd_quote and len(_strictly_split(joined, header.separator)) == header.width:
                    self._flush(rows)
                    self._take_back(opened)
                    yield opened.line, joined
                    continue
            if header and has_odd_quote and not self.is_tentative:
                self._flush(rows)
                unread = len(self.recorder.unread)
                self._open_quote = _OpenQuote(line, number, self.recorder.mark(), self.open_cycle, unread)
            yield number, line

    def _take_back(self, opened: _OpenQuote) -> None:
        if len(self.recorder.rows) >= opened.mark.rows:  # which it is not in a twin, with a recorder of its own
            self.recorder.take_back(opened.mark)
        del self.recorder.unread[opened.unread :]
        self.kind = opened.mark.kind or self.kind
        self.open_cycle = opened.open_cycle

    @property
    def is_between_rows(self) -> bool:
        return self._open_quote is None


def split(line: str, separator: str) -> list[str]:
    """The cells of one line. A quote never reaches into the next line, or one left open would swallow rows."""
    if '"' not in line or len(line) > _LONGEST_LINE:
        return line.split(separator)
    if separator == "\t":  # whose writers seldom quote, so a quote is most often part of the text
        return _strictly_split(line, separator) or line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _strictly_split(line: str, separator: str) -> list[str]:
    """Empty if its quotes are not in order."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t", strict=True))
    except csv.Error:
        return []


def _numbered_lines(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    """A carriage return ends a row too, but only newlines are counted."""
    for number, line in enumerate(text.split("\n"), first_line):
        for part in line.split("\r"):
            yield number, part


def _may_continue(opened: _OpenQuote, line: str, header: Header) -> bool:
    """A line with all of a row's cells is a row of its own, unless the quote opened in the first cell."""
    has_all_cells = line.count(header.separator) >= header.width - 1
    return not has_all_cells or opened.text.startswith('"')


def _fitted(cells: list[str], header: Header) -> list[str] | None:
    """As many cells as the header has, if only some that do not matter are missing or to spare."""
    needed = max(header.index_of.values()) + 1
    while len(cells) > needed and not cells[-1].strip():
        cells.pop()
    last = header.width - 1
    if last in (header.index_of.get("label"), header.index_of.get("reason")):
        # Text in the last column may be left out, or hold the separator unquoted.
        needed = last
        if len(cells) > last:
            cells[last:] = [header.separator.join(cells[last:])]
    if not needed <= len(cells) <= header.width:
        return None
    return cells + [""] * (header.width - len(cells))


def _was_meant_as_a_row(line: str, header: Header) -> bool:
    if line.startswith("{"):
        return False
    cells = split(line.rstrip(header.separator), header.separator)
    has_cells = len(cells) > 1 and (header.separator == "\t" or any(cell.strip().isdigit() for cell in cells))
    return has_cells or line.lstrip(' "')[:1].isdigit()
