"""Takes one file's bytes in pieces of any size, and hands whole lines to the format that they are in."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple

from ..model.unread import UnreadCause
from ..text.i18n import tr
from .base import HEADER_WITHIN, Format, RecordFormat, TextFormat
from .head import Head
from .json_text import Block
from .parsing import BlockParser
from .recognition import Recognition
from .recorder import Mark, Recorder
from .registry import Formats

LONGEST_RECORD = 64 << 20  # on one line or on several
_LONGEST_PROVISIONAL_TEXT = 1 << 20
_LONGEST_SECOND_READING = 2 << 20  # how far back a format that takes over can start
_LINE_OUTSIDE_A_VALUE = rb"(?m)^[^ \t}\]]"  # where values are indented
_NO_CONTENT = b" \t\r\n\xef\xbb\xbf[]"


class _BeforeTail(NamedTuple):
    """How things stood before a line with no newline was shown."""

    mark: Mark
    format: Format | None


class _UndecidedBlock(NamedTuple):
    """Read while the format might still change, and so kept to be read again."""

    block: Block
    other_lines: bytes


class Reader:
    def __init__(
        self, recorder: Recorder, formats: Formats, format_name: str | None = None, file: str | None = None
    ) -> None:
        """`file` names a file other than the main one, in the list of unreadable lines."""
        self.recorder = recorder
        self.lines: int = 0
        self.on_other_lines: Callable[[bytes], None] | None = None  # gets the lines that are no records, as written
        self._formats = formats
        self._file = file
        self._parser = BlockParser(recorder, formats, file)

        # Bytes that are not yet whole lines
        self._head = Head()
        self._has_content = False
        self._held = bytearray()  # whole lines that wait for the rest of their value
        self._retry_at = 0  # how many must be held before that is tried again
        self._tail = bytearray()  # a line that waits for its newline
        self._is_skipping = False  # the rest of a line that is too long
        self._is_skipping_a_value = False  # the other lines of a value that is too long
        self._has_news = False  # since the writer last paused
        self._before_tail: _BeforeTail | None = None
        self._tail_settles_format = False
        self._owes_newline = False  # a record was read for good before its newline came

        # Which format they are in
        self._format: Format | None = None
        self._is_forced = bool(format_name)
        self._is_recognised = False
        self._recognition = None if format_name else Recognition(formats)  # None once the format is settled
        self._undecided: list[_UndecidedBlock] = []
        self._undecided_bytes = 0
        self._columns: Sequence[str] = ()  # of a file in no format, to say what it lacks
        if format_name:
            self._adopt(formats[format_name])

    # What it has made of the file

    @property
    def unfinished(self) -> bytes:
        return bytes(self._held + self._tail)

    @property
    def finished_rows(self) -> int:
        """How many of the recorder's rows are not provisional."""
        return self._before_tail.mark.rows if self._before_tail else len(self.recorder.rows)

    @property
    def is_tentative(self) -> bool:
        """Whether any program might have written the rows so far: they have no counts, or are bare numbers."""
        is_settled = self._recognition is None or (self._before_tail is not None and self._tail_settles_format)
        return not is_settled and self._format is not None and not self._format.kind.verdicts

    @property
    def is_hopeless(self) -> bool:
        """Whether this is no UTF-8 text at all, so that reading on is pointless."""
        return not self._is_recognised and self._head.is_no_text

    def twin(self) -> "Reader":
        """A reader to try bytes out on. It knows this one's format and a table's columns, but has its own recorder."""
        kind = self.recorder.kind
        twin = Reader(Recorder(), self._formats, kind.name if kind else None)
        if self._format and self._format.is_retractable:
            twin._format = copy(self._format)
            twin._format.recorder = twin.recorder
            twin.recorder.become(self._format.kind)
        return twin

    def complaint(self) -> str | None:
        """Why there are no rows, if the content is to blame."""
        if self._is_recognised or not self._has_content or not self.recorder.is_empty:
            return None
        if complaint := self._head.complaint():
            return complaint
        if self._head.is_an_unfinished_record and self.lines <= 1:
            return None
        if self._format and self._is_forced:
            return tr("nothing here is in the {format} format", format=self._format.kind.name)
        if self._head.opens_json and self.recorder.unread and not self._columns:
            first = self.recorder.unread[0]
            return tr(
                "the JSON from line {line} on cannot be read: {cause}", line=first.line, cause=tr(first.why.value)
            )
        from .refusal import refusal  # late, as it loads the tables

        return refusal(self._columns)

    # Taking bytes

    def feed(self, data: bytes) -> None:
        self._head.add(data)
        self._take(data.replace(b"\0", b""))  # a crash leaves a hole of NULs, as does truncating under a writer

    def settle(self) -> None:
        """The writer has paused: shows the last line if it is whole, though its newline has not come."""
        if self._has_news:
            self._has_news = False
            self._read_held(more_to_come=True)
            self._read_tail()
            self._catch_up()

    def finish(self) -> None:
        """Nothing more will be added to the last line."""
        if self._tail or self._is_skipping:
            self._take(b"\n")
        self._retract()
        self._read_held(more_to_come=False)
        self._catch_up()
        self._release(len(self._undecided))

    def flush_other_lines(self) -> None:
        """For one who stops feeding before the end: hands on what waits here, the unfinished last line too."""
        self._release(len(self._undecided))
        before = self._before_tail
        if before is None or before.mark == self.recorder.mark()._replace(kind=before.mark.kind):
            self._hand_on(self.unfinished)

    def _take(self, data: bytes) -> None:
        self._retract()
        self._has_news = True
        self._has_content = self._has_content or bool(data.lstrip(_NO_CONTENT))
        first_newline = data.find(b"\n")
        rest_of_tail = len(data) if first_newline < 0 else first_newline
        if not self._is_skipping and len(self._tail) + rest_of_tail > LONGEST_RECORD:
            self._give_up_on_tail()
        if self._is_skipping:
            data = data[rest_of_tail:]
            self._is_skipping = not data
        whole_lines = data.rfind(b"\n") + 1
        if not whole_lines:
            self._tail += data
            return
        self._held += b"".join((self._tail, memoryview(data)[:whole_lines]))
        self._tail = bytearray(data[whole_lines:])
        if self._is_skipping_a_value:
            self._skip_value()
        # A long value is tried again only once it has doubled, which keeps reading it linear.
        if len(self._held) >= min(self._retry_at, LONGEST_RECORD):
            self._read_held(more_to_come=True)
        if len(self._held) >= LONGEST_RECORD:
            self._give_up_on_value()

    def _give_up_on_tail(self) -> None:
        self._tail, self._is_skipping = bytearray(), True
        self._read_held(more_to_come=False)
        self.recorder.could_not_read(self.lines + 1, UnreadCause.TOO_LONG, self._file)

    def _give_up_on_value(self) -> None:
        self.recorder.could_not_read(self.lines + 1, UnreadCause.TOO_LONG, self._file)
        self.lines += self._held.count(b"\n")
        self._held, self._retry_at, self._is_skipping_a_value = bytearray(), 0, True

    def _skip_value(self) -> None:
        after = re.search(_LINE_OUTSIDE_A_VALUE, self._held)
        stop = after.start() if after else len(self._held)
        self._is_skipping_a_value = after is None
        self.lines += self._held.count(b"\n", 0, stop)
        del self._held[:stop]

    def _catch_up(self) -> None:
        if self._format:
            self._format.catch_up()

    # A last line that has no newline

    def _read_tail(self) -> None:
        is_closed = self._tail[-100:].rstrip().endswith((b"}", b"]"))
        is_worth_trying = is_closed or 0 < len(self._tail) < _LONGEST_PROVISIONAL_TEXT
        if not is_worth_trying or self._head.forbids_reading or self._is_skipping_a_value:
            return
        if self._format and not self._format.is_between_rows:
            return
        block = Block(self.unfinished + b"\n", self.lines + 1)
        likely = type(self._format) if self._format else self._guess_format(block)
        if likely is None:
            return
        if likely.is_retractable:
            self._show_provisionally(block, likely)
        elif is_closed and block.json.is_flawless:
            self._held, self._tail = bytearray(block.data), bytearray()
            self._read_held(more_to_come=False)
            self.lines -= 1
            self._owes_newline = True

    def _guess_format(self, tail: Block) -> type[Format] | None:
        recognition = Recognition(self._formats)
        recognition.judge(tail, self._head.opens_an_array)
        self._tail_settles_format = recognition.is_settled
        return recognition.leader

    def _show_provisionally(self, tail: Block, likely: type[Format]) -> None:
        self._before_tail = _BeforeTail(self.recorder.mark(), copy(self._format))
        unread = len(self.recorder.unread)
        if self._format is None:
            self._adopt(likely)
            if issubclass(likely, TextFormat) and self.lines <= HEADER_WITHIN:
                for earlier in self._undecided:
                    self._parser.parse(earlier.block, self._format)
        self._parser.parse(tail, self._format)
        del self.recorder.unread[unread:]  # half a line is not yet a damaged one

    def _retract(self) -> None:
        if self._before_tail:
            self.recorder.take_back(self._before_tail.mark)
            self._format = self._before_tail.format
            self._before_tail, self._tail_settles_format = None, False

    # Whole lines

    def _read_held(self, more_to_come: bool) -> None:
        if not self._held:
            return
        block = Block(bytes(self._held), self.lines + 1, more_to_come)
        self._held = bytearray()
        if self._head.forbids_reading:
            self.lines += block.data.count(b"\n")
            self._hand_on(block.data)
            return
        if self._recognition:
            block = self._read_undecided(block, self._recognition)
        else:
            self._hand_on(self._read(block))
        if isinstance(self._format, TextFormat):
            self.lines += block.data.count(b"\n")
        else:
            self.lines += block.json.line_count
            self._held += block.json.unfinished
        if self._format and not self._is_recognised:
            self._is_recognised = not self._is_forced or self._is_in_its_format(block)
        self._retry_at, self._owes_newline = 2 * len(self._held), False

    def _is_in_its_format(self, block: Block) -> bool:
        if isinstance(self._format, RecordFormat):
            return any(self._format.recognises(record, self._head.opens_an_array) for record in block.json.records)
        return isinstance(self._format, TextFormat) and self._format.has_begun

    def _read(self, block: Block) -> bytes:
        """Returns the lines that are no records, if anyone wants them."""
        taken = self._parser.parse(block, self._format)
        if self.on_other_lines is None:
            return b""
        other_lines = self._parser.other_lines(block, self._format, taken)
        if self._owes_newline and block.first_line > self.lines and block.data.startswith((b"\n", b"\r\n")):
            _, _, other_lines = other_lines.partition(b"\n")  # it ends a record, and is no empty line
        return other_lines

    def _hand_on(self, other_lines: bytes) -> None:
        if other_lines and self.on_other_lines:
            self.on_other_lines(other_lines)

    # While the format may still change

    def _adopt(self, chosen: type[Format]) -> None:
        self._format = chosen(self.recorder, self._file)
        self.recorder.become(chosen.kind)
        if isinstance(self._format, TextFormat):
            self._format.is_expected = self._is_forced

    def _read_undecided(self, block: Block, recognition: Recognition) -> Block:
        """Returns as much of the block as was read."""
        recognition.judge(block, self._head.opens_an_array)
        leader = recognition.leader
        if leader and leader is not type(self._format):
            self._start_again_in(leader, recognition)
        if recognition.is_settled:
            self._recognition = None
            self._release(len(self._undecided))
            self._hand_on(self._read(block))
            return block
        if isinstance(self._format, TextFormat):
            self._held += block.json.unfinished
            block = block.finished()
        if block.json.line_count:
            finished = block.finished()
            self._undecided.append(_UndecidedBlock(finished, self._read(block)))
            self._undecided_bytes += len(finished.data)
        if self._format is None:
            self._note_columns(block)
        if self._format is None and (block.first_line > HEADER_WITHIN or block.json.is_flawless):
            self._release(len(self._undecided))  # no format can have started in them
        elif self._undecided_bytes > 2 * _LONGEST_SECOND_READING:
            self._release(len(self._undecided) // 2 + 1)
        return block

    def _start_again_in(self, leader: type[Format], recognition: Recognition) -> None:
        if self._format:
            self.recorder.clear()
        self._parser.start_again_at(recognition.first_lines[leader])
        self._adopt(leader)
        if isinstance(self._format, RecordFormat):
            for record in recognition.lead_ins.get(leader, ()):
                self._format.read_record(record)
        blocks = [each.block for each in self._undecided]
        self._undecided = [_UndecidedBlock(block.finished(), self._read(block)) for block in blocks]

    def _note_columns(self, block: Block) -> None:
        if not self._columns and block.first_line <= HEADER_WITHIN:
            from .refusal import columns_in  # late, as it loads the tables

            self._columns = columns_in(block, [each.block for each in self._undecided])

    def _release(self, blocks: int) -> None:
        """The oldest undecided blocks will not be read again."""
        for block, other_lines in self._undecided[:blocks]:
            self._hand_on(other_lines)
            self._undecided_bytes -= len(block.data)
        del self._undecided[:blocks]
