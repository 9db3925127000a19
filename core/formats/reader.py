"""Takes one file's bytes in pieces of any size, and hands whole lines to the format that they are in."""

from collections.abc import Callable, Collection, Sequence
from copy import copy

from ..model.trace import Trace
from ..model.unread import UnreadCause
from ..text.i18n import tr
from . import leftovers
from .block import Block
from .formats.base import HEADER_WITHIN, Format, RecordFormat, TextFormat
from .head import Head
from .json_text import Shortcut
from .recognition import Recognition
from .registry import FORMATS

LONGEST_LINE = 64 << 20
_LONGEST_VALUE = 16 << 20  # spread over several lines
_LONGEST_PROVISIONAL_TEXT = 1 << 20
_LONGEST_SECOND_READING = 2 << 20  # how far back a format that takes over can start
_NO_CONTENT = b" \t\r\n\xef\xbb\xbf[]"


class Reader:
    def __init__(self, trace: Trace, format_name: str | None = None, file: str | None = None) -> None:
        """`file` names a file other than the main one, in the list of unread lines."""
        self.trace = trace
        self.lines = 0
        self.on_other_lines: Callable[[bytes], None] | None = None  # gets the lines that are no records, as written
        self._file = file
        self._format: Format | None = None
        self._is_forced = bool(format_name)
        if format_name:
            self._adopt(FORMATS[format_name])
        self._recognition = None if format_name else Recognition()  # until the format is settled
        self._undecided: list[tuple[Block, bytes]] = []  # what was read till then, and its other lines
        self._undecided_bytes = 0
        self._format_starts = 0  # a line
        self._columns: Sequence[str] = ()  # of a file in no format, to say what it lacks
        self._recognised = self._has_content = self._skipping = self._owes_newline = self._tail_settles = False
        self._settled = True
        self._first_record_line: int | None = None
        self._head = Head()
        self._held = bytearray()  # whole lines that wait for the rest of their value
        self._retry_at = 0
        self._tail = bytearray()  # a line that waits for its newline
        self._before_tail: tuple[int, Format | None] | None = None

    @property
    def unfinished(self) -> bytes:
        return bytes(self._held + self._tail)

    @property
    def finished_rows(self) -> int:
        """The rows that are not provisional."""
        return self._before_tail[0] if self._before_tail else self.trace.rows

    @property
    def is_tentative(self) -> bool:
        """Whether any program might have written the rows so far: they have no counts, or are bare numbers."""
        is_unsettled = self._recognition is not None and not (self._before_tail and self._tail_settles)
        return is_unsettled and self._format is not None and not self._format.kind.verdicts

    @property
    def is_hopeless(self) -> bool:
        """Whether this is no UTF-8 text at all, so that reading on is pointless."""
        return not self._recognised and self._head.is_no_text

    def twin(self) -> "Reader":
        """A reader to try bytes out on: it knows this one's format, and a table's columns, but has its own trace."""
        twin = Reader(Trace(), self.trace.kind.name if self.trace.kind else None)
        if self._format and self._format.retractable:
            twin._format = copy(self._format)
            twin._format.trace = twin.trace
        return twin

    def complaint(self) -> str | None:
        """Why there are no rows, if the content is to blame."""
        if self.trace.rows or self._recognised or not self._has_content:
            return None
        if complaint := self._head.complaint():
            return complaint
        if self._head.is_an_unfinished_record and self.lines <= 1:
            return None
        if self._format and self._is_forced:
            return tr("nothing here is in the {format} format", format=self._format.kind.name)
        from .refusal import refusal

        return refusal(self._columns)

    def feed(self, data: bytes) -> None:
        self._head.add(data)
        self._take(data)

    def _take(self, data: bytes) -> None:
        self._retract()
        self._settled = False
        if b"\0" in data:
            data = data.replace(b"\0", b"")  # a hole left by a crash, or by truncating under a writer
        self._has_content = self._has_content or bool(data.lstrip(_NO_CONTENT))
        first = data.find(b"\n")
        if not self._skipping and len(self._tail) + (len(data) if first < 0 else first) > LONGEST_LINE:
            self._tail, self._skipping = bytearray(), True
            self._read_held(more_to_come=False)
            self.trace.unread.add(self.lines + 1, UnreadCause.TOO_LONG, self._file)
        if first < 0:
            self._tail += b"" if self._skipping else data
            return
        last = data.rfind(b"\n") + 1
        if self._held:
            self._held += self._tail
        else:
            self._held = self._tail  # which spares a long line a copy
        self._held += memoryview(data)[first if self._skipping else 0 : last]
        self._tail, self._skipping = bytearray(memoryview(data)[last:]), False
        # A long value is tried again only once it has doubled, which keeps reading it linear.
        if len(self._held) >= min(self._retry_at, _LONGEST_VALUE):
            self._read_held(more_to_come=self._retry_at <= 2 * _LONGEST_VALUE)

    def settle(self) -> None:
        """The writer has paused: shows the last line if it is whole, though its newline has not come."""
        if self._settled:
            return
        self._settled = True
        self._read_held(more_to_come=True)
        self._read_tail()
        self._catch_up()

    def _read_tail(self) -> None:
        is_closed = self._tail[-100:].rstrip().endswith((b"}", b"]"))
        if (
            not self._tail
            or not (is_closed or len(self._tail) < _LONGEST_PROVISIONAL_TEXT)
            or self._head.forbids_reading
        ):
            return
        block = Block(self.unfinished + b"\n", self.lines + 1)
        likely = type(self._format) if self._format else self._guess(block)
        if likely and likely.retractable:
            self._show_provisionally(block, likely)
        elif likely and is_closed and block.json.is_flawless:
            self._held, self._tail = bytearray(block.data), bytearray()
            self._read_held(more_to_come=False)
            self.lines, self._owes_newline = self.lines - 1, True

    def finish(self) -> None:
        """Nothing more will be added to the last line."""
        if self._tail or self._skipping:
            self._take(b"\n")
        self._retract()
        self._read_held(more_to_come=False)
        self._catch_up()
        self._release(len(self._undecided))

    def flush_other_lines(self) -> None:
        """For one who stops feeding before the end: hands on what waits here, the unfinished last line too."""
        self._release(len(self._undecided))
        if self.on_other_lines and self.unfinished and self.finished_rows == self.trace.rows:
            self.on_other_lines(self.unfinished)

    def _catch_up(self) -> None:
        if self._format:
            self._format.catch_up()
            self.trace.save()

    def _guess(self, tail: Block) -> type[Format] | None:
        recognition = Recognition()
        recognition.judge(tail, self._head.opens_an_array)
        self._tail_settles = recognition.is_settled
        return recognition.leader

    def _show_provisionally(self, tail: Block, likely: type[Format]) -> None:
        self._before_tail, unread = (self.trace.rows, copy(self._format)), len(self.trace.unread)
        if self._format is None:
            self._adopt(likely)
            for block, _ in self._undecided if self.lines <= HEADER_WITHIN and issubclass(likely, TextFormat) else ():
                self._parse(block)
        self._parse(tail)
        self.trace.unread.rewind(unread)

    def _retract(self) -> None:
        if self._before_tail:
            rows, self._format = self._before_tail
            self.trace.kind = self._format.kind if self._format else None
            self.trace.rewind(rows)
            self._before_tail, self._tail_settles = None, False

    def _adopt(self, chosen: type[Format]) -> None:
        self._format = chosen(self.trace, self._file)
        self.trace.kind = chosen.kind
        if isinstance(self._format, TextFormat):
            self._format.is_expected = self._is_forced

    def _read_held(self, more_to_come: bool) -> None:
        if not self._held:
            return
        skims = self._format if isinstance(self._format, RecordFormat) and not self._recognition else None
        shortcut = Shortcut(skims.long_line, skims.stand_in) if skims and skims.long_line else None
        block = Block(self._held, self.lines + 1, more_to_come, shortcut)
        self._held = bytearray()
        if self._head.forbids_reading:
            self.lines += block.data.count(b"\n")
            self._hand_on(bytes(block.data))
            return
        if self._recognition:
            block = self._read_undecided(block, self._recognition)
        else:
            self._hand_on(self._read(block))
        if isinstance(self._format, TextFormat):
            self.lines += block.data.count(b"\n")
        else:
            self.lines += block.json.line_count
            self._held += block.json.held
        if not self._recognised and self._format:
            self._recognised = not self._is_forced or self._is_in_its_format(block)
        self._retry_at, self._owes_newline = 2 * len(self._held), False

    def _is_in_its_format(self, block: Block) -> bool:
        if isinstance(self._format, RecordFormat):
            return any(self._format.recognises(record, self._head.opens_an_array) for record in block.json.records)
        return isinstance(self._format, TextFormat) and self._format.has_begun

    def _read_undecided(self, block: Block, recognition: Recognition) -> Block:
        """Reads a block while the format may still change. Returns as much of it as was read."""
        recognition.judge(block, self._head.opens_an_array)
        leader = recognition.leader
        if leader and leader is not type(self._format):
            if self._format:
                self.trace.clear()
            self.trace.unread.forget(self._file)
            self._format_starts, self._first_record_line = recognition.first_lines[leader], None
            self._adopt(leader)
            if isinstance(self._format, RecordFormat):
                for record in recognition.lead_ins.get(leader, ()):
                    self._format.read_record(record)
            self._undecided = [(each.finished(), self._read(each)) for each, _ in self._undecided]
        if recognition.is_settled:
            self._recognition = None
            self._release(len(self._undecided))
            self._hand_on(self._read(block))
            return block
        if isinstance(self._format, TextFormat):
            self._held += block.json.held
            block = block.finished()
        if finished := block.finished() if block.json.line_count else None:
            self._undecided.append((finished, self._read(block)))
            self._undecided_bytes += len(finished.data)
        if not self._format and not self._columns and block.first_line <= HEADER_WITHIN:
            from .refusal import columns_in  # late, as it loads the tables

            self._columns = columns_in(block, [each for each, _ in self._undecided])
        if not self._format and (block.first_line > HEADER_WITHIN or block.json.is_flawless):
            self._release(len(self._undecided))  # no format can have started in them
        elif self._undecided_bytes > 2 * _LONGEST_SECOND_READING:
            self._release(len(self._undecided) // 2 + 1)
        return block

    def _release(self, blocks: int) -> None:
        """The oldest undecided blocks will not be read again."""
        for block, other_lines in self._undecided[:blocks]:
            self._hand_on(other_lines)
            self._undecided_bytes -= len(block.data)
        del self._undecided[:blocks]

    def _hand_on(self, other_lines: bytes) -> None:
        if other_lines and self.on_other_lines:
            self.on_other_lines(other_lines)

    def _read(self, block: Block) -> bytes:
        """Returns the lines that are no records, if anyone wants them."""
        rows = self.trace.rows
        taken = self._parse(block)
        if self.on_other_lines is None or leftovers.is_all_rows(block, self._format, self.trace.rows - rows):
            return b""
        other_lines = leftovers.other_lines(block, self._format, taken)
        ends_a_record = self._owes_newline and block.first_line > self.lines and block.data.startswith((b"\n", b"\r\n"))
        return other_lines.partition(b"\n")[2] if ends_a_record else other_lines

    def _parse(self, block: Block) -> Collection[int]:
        """Returns the lines that a text format took."""
        taken: Collection[int] = ()
        format = self._format
        if isinstance(format, TextFormat):
            taken = format.read_text(block.text, block.first_line)
        else:
            for line, why in block.json.damaged:
                self.trace.unread.add(line, why, self._file)
            if block.json.records and self._first_record_line is None:
                self._first_record_line = block.json.lines[0]
        if format is None:
            return taken
        with_counts = list(leftovers.with_counts(block, format, taken))
        for line in with_counts:
            format.unread(line, UnreadCause.OTHER_FORMAT)
        if isinstance(format, RecordFormat):
            records, lines = block.json.from_line(self._format_starts)
            if records:
                format.read_records(records, lines)
            for line in () if format.amid_prose else sorted(set(block.json.prose).difference(with_counts)):
                if line >= (self._first_record_line or line + 1):  # before the first record, it is a title
                    format.unread(line, UnreadCause.NOT_A_RECORD)
        self.trace.save()
        format.revise_kind()
        return taken
