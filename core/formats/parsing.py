"""Gives blocks of whole lines to one file's format, and lists the lines that it could not read."""

from bisect import bisect_left
from collections.abc import Collection

from ..model.unread import UnreadCause
from . import leftovers
from .base import Format, RecordFormat, TextFormat
from .json_text import Block
from .recorder import Recorder
from .registry import Formats


class BlockParser:
    def __init__(self, recorder: Recorder, formats: Formats, file: str | None) -> None:
        self._recorder = recorder
        self._file = file
        self._strangers = leftovers.Strangers(formats)
        self._starts_at = 0  # the format's first line
        self._first_record_at: int | None = None

    def start_again_at(self, line: int) -> None:
        """Another format has taken over, and its lines will come a second time. One that was too long will not."""
        unread = self._recorder.unread
        unread[:] = [each for each in unread if each.file != self._file or each.why is UnreadCause.TOO_LONG]
        self._starts_at, self._first_record_at = line, None

    def other_lines(self, block: Block, format: Format | None, taken: Collection[int]) -> bytes:
        """The lines that are no records, as they were written. `taken` is what `parse` returned."""
        if isinstance(format, TextFormat):
            return leftovers.lines_besides_text(block, format, taken)
        if isinstance(format, RecordFormat):
            return leftovers.lines_besides_records(block, format, self._strangers)
        return block.finished().data

    def parse(self, block: Block, format: Format | None) -> Collection[int]:
        """Returns the lines that a text format took."""
        if isinstance(format, TextFormat):
            taken = format.read_text(block.text, block.first_line)
            self._list(leftovers.counts_among_text(block, format).difference(taken), UnreadCause.OTHER_FORMAT)
            return taken
        for line, why in block.json.damaged:
            self._recorder.could_not_read(line, why, self._file)
        if block.json.records and self._first_record_at is None:
            self._first_record_at = block.json.lines[0]
        if isinstance(format, RecordFormat):
            self._parse_records(block, format)
        return ()

    def _parse_records(self, block: Block, format: RecordFormat) -> None:
        found = block.json
        first = bisect_left(found.lines, self._starts_at)
        unused = format.read_records(found.records[first:], found.lines[first:])
        strangers = [line for line, record in unused if self._strangers.is_one(record, format)]
        step_lines = leftovers.steps_among_records(block)
        self._list([*strangers, *step_lines], UnreadCause.OTHER_FORMAT)
        if not format.amid_prose and self._first_record_at is not None:
            below_the_title = {line for line in found.prose if line >= self._first_record_at}
            self._list(below_the_title - step_lines, UnreadCause.NOT_A_RECORD)

    def _list(self, lines: Collection[int], why: UnreadCause) -> None:
        for line in sorted(lines):
            self._recorder.could_not_read(line, why, self._file)
