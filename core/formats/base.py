"""What every format provides. An instance reads one file, and holds what it must remember between lines."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from ..model.loop import Kind
from ..model.records import DISCARD, KEEP, Row
from ..model.unread import UnreadCause
from ..model.usage import Usage
from ..model.values import Record
from .recorder import Recorder
from .usage_reading import Call, has_bad_count, read_call

HEADER_WITHIN = 50  # lines


class Format:
    kind: Kind  # an instance may revise it, as its rows show what they are
    # A shallow copy of such a format is a full save of it, so a half-written line can be shown and later taken back.
    is_retractable = False
    is_certain = False  # set on meeting a line that only this format has, which settles it without counts

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        self.recorder = recorder
        self.file = file

    @classmethod
    def family(cls) -> str:
        """An agent's formats share a package, and hold each other's records. Any other is a family by itself."""
        package = cls.__module__.rpartition(".")[0]
        return cls.__module__ if package == __package__ else package

    @property
    def is_between_rows(self) -> bool:
        """False while the next line could take back earlier ones, so that it must not be read before it is whole."""
        return True

    def unread(self, line: int, why: UnreadCause) -> None:
        self.recorder.could_not_read(line, why, self.file)

    def catch_up(self) -> None:
        """The writer has paused or ended: records whatever was put off while lines poured in."""

    def become(self, kind: Kind) -> None:
        self.kind = kind
        self.recorder.become(kind)

    def look_for_verdicts(self, new_rows: Sequence[Row]) -> None:
        """People's own rows are taken for steps until one of them is kept or discarded."""
        if not self.kind.verdicts and any(row.status in (KEEP, DISCARD) for row in new_rows):
            self.become(self.kind._replace(unit="cycle", verdicts=True))


class RecordFormat(Format):
    """A format made of JSON objects."""

    # Whether other output between the records is expected, and so is not listed as unreadable.
    amid_prose: ClassVar[bool] = True
    # Set where any line with counts would do, so that an agent's event is no proof of a second format in its log.
    takes_any_counts: ClassVar[bool] = False
    line = 0  # of the record that is being read

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        raise NotImplementedError

    @classmethod
    def is_lead_in(cls, record: Record) -> bool:
        """Whether a record that proves no format has something for the first one that does."""
        return False

    def read_record(self, record: Record) -> None:
        raise NotImplementedError

    def read_records(self, records: Sequence[Record], lines: Sequence[int]) -> list[tuple[int, Record]]:
        """Returns those that it made nothing of, each with its line."""
        unused: list[tuple[int, Record]] = []
        changes = self.recorder.changes
        for line, record in zip(lines, records, strict=True):
            self.line, changes_before = line, changes.count
            self.read_record(record)
            if changes.count == changes_before:
                unused.append((line, record))
        return unused

    def owns(self, record: Record) -> bool | None:
        """Whether a record is this format's, even if it gave no row. None leaves that to what other formats say."""
        return True if self.recognises(record, False) else None

    def checked_call(self, usage: Record) -> Call:
        """Reads a usage object, and lists the line if a count in it is damaged."""
        call = read_call(usage)
        if None in (call.usage.input, call.usage.output) and has_bad_count(usage):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        return call

    def checked_usage(self, usage: Record) -> Usage:
        return self.checked_call(usage).usage


class TextFormat(Format):
    """A format made of plain lines."""

    is_retractable = True
    reads_step_lines: ClassVar[bool] = False
    is_tentative = False  # while the only evidence is lines of bare numbers, which any program might print
    is_expected = False  # named by the user, so that it may start on any line

    @classmethod
    def may_start(cls, text: str, first_line: int) -> bool:
        """A quick no for text in which this format cannot have its first line."""
        raise NotImplementedError

    @property
    def has_begun(self) -> bool:
        return bool(self.recorder.rows)

    def read_text(self, text: str, first_line: int) -> Collection[int]:
        """Returns the lines that it took."""
        raise NotImplementedError

    def is_all_of(self, line: str) -> bool:
        """Whether a line that it took has nothing else on it."""
        return True
