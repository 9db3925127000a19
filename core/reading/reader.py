"""Takes one file's bytes in pieces of any size, and hands whole lines to the format that they are in."""

import re
from copy import copy

from ..model.trace import Trace
from ..model.unread import UnreadCause
from ..wording.i18n import tr
from .block import Block
from .formats.base import Format, RecordFormat, TextFormat
from .formats.step_log import StepLog
from .registry import FORMATS

LONGEST_LINE = 64 << 20
_LONGEST_VALUE = 16 << 20  # spread over several lines
_LONGEST_PROVISIONAL_TEXT = 1 << 20
_HEAD = 512
# The first bytes are kept to tell what sort of file this is. Their shape is enough, and holds no prompt.
_WITHOUT_WORDS = bytes(byte if byte <= 32 or byte in b'[{}"\xef\xbb\xbf\xfe\xff' else ord("x") for byte in range(256))
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){4}")
_BINARY = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*\{")


class Reader:
    def __init__(self, trace: Trace, format_name: str | None = None, file: str | None = None) -> None:
        """`file` names a file other than the main one, in the list of unread lines."""
        self.trace = trace
        self.lines = 0
        self._file = file
        self._forced = FORMATS[format_name] if format_name else None
        self._format: Format | None = None
        if self._forced:
            self._adopt(self._forced)
        self._recognised = self._has_content = self._skipping = False
        self._settled = True
        self._first_record_line: int | None = None
        self._head = b""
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
        return isinstance(self._format, TextFormat) and self._format.tentative and not self._forced

    @property
    def is_hopeless(self) -> bool:
        """Whether this is no UTF-8 text at all, so that reading on is pointless."""
        return not self._recognised and bool(_UTF16.match(self._head) or len(_BINARY.findall(self._head)) > 1)

    def twin(self) -> "Reader":
        """A reader to try bytes out on: it knows this one's format, and a table's columns, but has its own trace."""
        twin = Reader(Trace(), self.trace.kind.name if self.trace.kind else None)
        if self._format and self._format.retractable:
            twin._format = copy(self._format)
            twin._format.trace = twin.trace
        return twin

    def complaint(self) -> str | None:
        """Why there are no rows, if the content is to blame."""
        first_record_is_underway = self._head.startswith(b'{"') and b"\n" not in self._head and self.lines <= 1
        if self.trace.rows or self._recognised or not self._has_content:
            return None
        if _UTF16.match(self._head):
            return tr("this is UTF-16 text; save it as UTF-8")
        if self.is_hopeless:
            return tr("this is a binary or compressed file, not a trace")
        if first_record_is_underway and len(self._head) < _HEAD and not self._head.endswith(b"}"):
            return None
        if self._forced:
            return tr("nothing here is in the {format} format", format=self._forced.kind.name)
        return tr("no cycles or steps: expected JSON records, `Step N: …` lines, or input and output columns")

    def feed(self, data: bytes) -> None:
        self._retract()
        self._settled = False
        self._head += data[: _HEAD - len(self._head)].translate(_WITHOUT_WORDS)
        if b"\0" in data:
            data = data.replace(b"\0", b"")  # a hole left by a crash, or by truncating under a writer
        self._has_content = self._has_content or bool(data.strip(b" \t\r\n\xef\xbb\xbf[]"))
        first = data.find(b"\n")
        if not self._skipping and len(self._tail) + (len(data) if first < 0 else first) > LONGEST_LINE:
            self._tail, self._skipping = bytearray(), True
            self._read_held(more_to_come=False)
            self.trace.unread.add(self.lines + 1, UnreadCause.TOO_LONG, self._file)
        if first < 0:
            self._tail += b"" if self._skipping else data
            return
        last = data.rfind(b"\n") + 1
        self._held += self._tail
        self._held += memoryview(data)[first if self._skipping else 0 : last]
        self._tail, self._skipping = bytearray(data[last:]), False
        # A long value is tried again only once it has doubled, which keeps reading it linear.
        if len(self._held) >= min(self._retry_at, _LONGEST_VALUE):
            self._read_held(more_to_come=self._retry_at <= 2 * _LONGEST_VALUE)

    def settle(self) -> None:
        """The writer has paused: shows the last line if it is whole, though its newline has not come."""
        if self._settled:
            return
        self._settled = True
        self._read_held(more_to_come=True)
        closed = self._tail[-100:].rstrip().endswith((b"}", b"]"))
        if not self._tail or not (closed or len(self._tail) < _LONGEST_PROVISIONAL_TEXT):
            return
        block = Block(self.unfinished + b"\n", self.lines + 1, more_to_come=False)
        before = self.trace.rows, copy(self._format)
        if self._format is None and (chosen := self._recognise(block)):
            self._adopt(chosen)
        if self._format and self._format.retractable:
            self._before_tail, unread = before, len(self.trace.unread)
            self._parse(block)
            self.trace.unread.rewind(unread)
        elif self._format and closed and block.json.is_flawless:
            self._parse(block)
            self._recognised = True
            self.lines += self._held.count(b"\n")
            self._held, self._tail, self._retry_at = bytearray(), bytearray(), 0
        elif before[1] is None:
            self._format = self.trace.kind = None

    def finish(self) -> None:
        """Nothing more will be added to the last line."""
        if self._tail or self._skipping:
            head = self._head
            self.feed(b"\n")
            self._head = head
        self._retract()
        self._read_held(more_to_come=False)

    def _retract(self) -> None:
        if self._before_tail:
            rows, self._format = self._before_tail
            self.trace.kind = self._format.kind if self._format else None
            self.trace.rewind(rows)
            self._before_tail = None

    def _adopt(self, chosen: type[Format]) -> None:
        self._format = chosen(self.trace, self._file)
        self.trace.kind = chosen.kind

    def _recognise(self, block: Block) -> type[Format] | None:
        if _UTF16.match(self._head):
            return None
        return block.earliest_format(
            [self._forced] if self._forced else FORMATS.values(), bool(_ARRAY.match(self._head))
        )

    def _read_held(self, more_to_come: bool) -> None:
        if not self._held:
            return
        block = Block(self._held, self.lines + 1, more_to_come)
        self._held = bytearray()
        chosen = None if self._recognised else self._recognise(block)
        self._recognised |= chosen is not None
        self._read_block(block, chosen)
        if self.is_tentative and StepLog.find(block.text, 1):
            self._read_block(block, StepLog)
        if isinstance(self._format, TextFormat):
            self.lines += block.data.count(b"\n")
        else:
            self.lines += block.json.line_count
            self._held += block.json.held
        self._retry_at = 2 * len(self._held)

    def _read_block(self, block: Block, chosen: type[Format] | None) -> None:
        if chosen and not self._forced:
            self.trace.rewind(0)
            self._adopt(chosen)
            if issubclass(chosen, TextFormat):
                self.trace.unread.keep_only(UnreadCause.TOO_LONG)  # what looked like damaged JSON was prose
        self._parse(block)

    def _parse(self, block: Block) -> None:
        if _UTF16.match(self._head):
            return
        if isinstance(self._format, TextFormat):
            self._format.read_text(block.text, block.first_line)
        else:
            found = block.json
            for line, why in found.damaged:
                self.trace.unread.add(line, why, self._file)
            if found.records and self._first_record_line is None:
                self._first_record_line = found.lines[0]
            if isinstance(self._format, RecordFormat):
                if found.records:
                    self._format.read_records(found.records, found.lines)
                for line in () if self._format.amid_prose else found.prose:
                    if line >= (self._first_record_line or line + 1):  # before the first record, it is a title
                        self.trace.unread.add(line, UnreadCause.NOT_A_RECORD, self._file)
        self.trace.save()
