"""What every format provides. An instance reads one file, and holds what it must remember between lines."""

import re
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import orjson

from ...model.fields import DISCARD, KEEP
from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from ...model.usage import Call, Usage, has_bad_count, read_call
from ...model.values import Record

# A key that speaks of tokens, or a span's attribute that does, and then a number. In a string the quote is escaped.
COUNT_IN_JSON = re.compile(
    rb"(?:[tT]okens?(?:_?[cC]ount|_?[iI]n|_?[oO]ut|_[a-z]{3,9})?|eval_count|token_count\.[a-z]{1,12})"
    rb'"\s?(?::\s?"?\d|:\s?\{\s?"input"|,\s?"value")'
)
_LIMIT_IN_JSON = re.compile(rb'"(?:max|budget)[A-Za-z_]{0,30}"')
_MOST_SHAPES = 1000
HEADER_WITHIN = 50  # lines


def has_counts(record: Record) -> bool:
    try:
        return bool(COUNT_IN_JSON.search(_LIMIT_IN_JSON.sub(b"", orjson.dumps(record))))
    except orjson.JSONEncodeError:
        return False


class Format:
    kind: Kind  # an instance may revise it, as its rows show what they are
    # A shallow copy of such a format is a full save of it, so a line can be shown and later taken back.
    retractable: ClassVar[bool] = False
    # For people's own rows, which are taken for steps until one of them is kept or discarded.
    may_show_verdicts: ClassVar[bool] = False
    is_certain = False  # set on meeting a line that only this format has, which settles it without counts

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        self.trace = trace
        self.file = file
        self._rows_without_verdict = 0

    @classmethod
    def family(cls) -> str:
        """An agent's formats, which share a package, hold each other's records."""
        package = cls.__module__.rpartition(".")[0]
        return cls.__module__ if package == __package__ else package

    def unread(self, line: int, why: UnreadCause) -> None:
        self.trace.unread.add(line, why, self.file)

    def catch_up(self) -> None:
        """The writer has paused or ended: stores whatever was put off while lines poured in."""

    def become(self, kind: Kind) -> None:
        self.kind = self.trace.kind = kind

    def revise_kind(self) -> None:
        if self.may_show_verdicts and not self.kind.verdicts:
            statuses = self.trace.status[self._rows_without_verdict : self.trace.rows]
            self._rows_without_verdict = self.trace.rows
            if KEEP in statuses or DISCARD in statuses:
                self.become(self.kind._replace(unit="cycle", verdicts=True))


class RecordFormat(Format):
    """A format made of JSON objects."""

    # Whether other output between the records is expected, and so is not "unread".
    amid_prose: ClassVar[bool] = True
    # Set where any line with counts would do, so that an agent's event is no proof of a second format in its log.
    takes_any_counts: ClassVar[bool] = False
    long_line: ClassVar[int] = 0  # from how many bytes on a line is offered to `stand_in`
    line = 0

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._own_types: set[str] = set()
        self._harmless_shapes: set[tuple[Any, ...]] = set()

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        raise NotImplementedError

    @classmethod
    def is_lead_in(cls, record: Record) -> bool:
        """Whether a record that proves no format has something for the first one that does."""
        return False

    def stand_in(self, data: bytes | bytearray, start: int, stop: int) -> Record | None:
        """A small record to read in place of the long line `data[start:stop]`: `{}` skips it, and None parses it.

        It is asked before the lines above are read, so the answer may depend on this line alone.
        """
        return None

    def read_record(self, record: Record) -> None:
        raise NotImplementedError

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        own_types, trace = self._own_types, self.trace
        for self.line, record in zip(lines, records, strict=True):
            kind = record.get("type")
            if type(kind) is str and kind in own_types:
                self.read_record(record)
            elif record:
                rows, version = trace.next_position, trace.version
                self.read_record(record)
                is_taken = rows != trace.next_position or version != trace.version
                if not is_taken and self._is_foreign(record):
                    if has_counts(record):
                        self.unread(self.line, UnreadCause.OTHER_FORMAT)
                elif type(kind) is str and len(own_types) < _MOST_SHAPES:
                    own_types.add(kind)

    def owns(self, record: Record) -> bool:
        """Whether a record that gave no row is this format's all the same: an event, or a repeat."""
        if self.recognises(record, False):
            return True
        claimant = self._claimant(record)
        if claimant is None:
            return "type" in record
        is_response = "object" in record or record.get("type", "message") == "message"
        families = {each.family() for each in type(self).__mro__ if issubclass(each, Format)}
        return claimant.family() in families or (claimant.takes_any_counts and not is_response)

    def _claimant(self, record: Record) -> "type[RecordFormat] | None":
        from ..registry import record_formats  # which imports this module

        return next((each for each in record_formats() if each.recognises(record, False)), None)

    def _is_foreign(self, record: Record) -> bool:
        """Whether another format would take it. Records of one shape get one answer, if that is no."""
        shape = (*record, *map(type, record.values())) if "type" not in record else None
        if shape in self._harmless_shapes:
            return False
        if not self.owns(record) and self._claimant(record):
            return True
        if shape and len(self._harmless_shapes) < _MOST_SHAPES:
            self._harmless_shapes.add(shape)
        return False

    def checked_call(self, usage: Record) -> Call:
        call = read_call(usage)
        if (call.usage.input is None or call.usage.output is None) and has_bad_count(usage):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        return call

    def checked_usage(self, usage: Record) -> Usage:
        return self.checked_call(usage).usage


class TextFormat(Format):
    """A format made of plain lines."""

    retractable = True
    reads_steps: ClassVar[bool] = False  # lines such as `Step 3: …`
    # Set while the only evidence is lines of bare numbers, which any program might print.
    tentative = False
    is_expected = False  # named by the user, so that it may start on any line

    @classmethod
    def may_start(cls, text: str, first_line: int) -> bool:
        """A quick no for text in which this format cannot have its first line."""
        raise NotImplementedError

    @property
    def has_begun(self) -> bool:
        return self.trace.rows > 0

    def read_text(self, text: str, first_line: int) -> Collection[int]:
        """Returns the lines that it took, or has listed as unread."""
        raise NotImplementedError

    def is_all_of(self, line: str) -> bool:
        """Whether a line that it took has nothing else on it."""
        return True
