"""What every format provides. An instance reads one file, and holds what it must remember between lines."""

from collections.abc import Sequence
from typing import Any, ClassVar

from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from ...model.usage import Usage, has_bad_count, read_usage
from ...model.values import Record, counts, is_nothing


class Format:
    kind: ClassVar[Kind]
    # A shallow copy of such a format is a full save of it, so a line can be shown and later taken back.
    retractable: ClassVar[bool] = False

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        self.trace = trace
        self.file = file

    def unread(self, line: int, why: UnreadCause) -> None:
        self.trace.unread.add(line, why, self.file)

    def checked_counts(self, lines: Sequence[int], **cells: Sequence[Any]) -> dict[str, Sequence[int | None]]:
        """Each column as counts. A cell that is no count is unknown, and its line is listed as unread."""
        columns = {name: counts(values) for name, values in cells.items()}
        damaged = {
            line
            for name, column in columns.items()
            if isinstance(column, list) and None in column
            for line, value, cell in zip(lines, column, cells[name], strict=True)
            if value is None and not is_nothing(cell)
        }
        for line in sorted(damaged):
            self.unread(line, UnreadCause.BAD_COUNT)
        return columns


class RecordFormat(Format):
    """A format made of JSON objects."""

    # Whether other output between the records is expected, and so is not "unread".
    amid_prose: ClassVar[bool] = True
    line = 0

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        raise NotImplementedError

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        for self.line, record in zip(lines, records, strict=True):
            self.read_record(record)

    def read_record(self, record: Record) -> None:
        raise NotImplementedError

    def checked_usage(self, usage: Record) -> Usage:
        read = read_usage(usage)
        if (read.input is None or read.output is None) and has_bad_count(usage):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        return read


class TextFormat(Format):
    """A format made of plain lines."""

    retractable = True
    # Set where the only evidence is lines of bare numbers, which any program might print.
    tentative = False

    @classmethod
    def find(cls, text: str, first_line: int) -> int | None:
        """The number of the first line that can only be this format."""
        raise NotImplementedError

    def read_text(self, text: str, first_line: int) -> None:
        raise NotImplementedError
