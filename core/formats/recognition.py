"""Finds a file's format. A stray line may look like any of them, so each is tried with a recorder of its own.

The first to yield counts or a verdict wins. Lines are judged one by one, so the outcome does not depend on where a
block ends.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from ..model.records import DISCARD, ERROR, KEEP, Cycle, Row
from ..model.values import Record
from .base import Format, RecordFormat, TextFormat
from .drafts import TurnDraft
from .json_text import Block
from .own_lines import Cycles, is_surely_a_cycle
from .recorder import Recorder
from .registry import Formats

_ROWS_THAT_ARE_NO_STRAYS = 1000
_MOST_LEAD_INS = 1024
_REVISED_WITHIN = 50  # rows: a line may give counts to a row above the last

AnyFormat = TypeVar("AnyFormat", bound=Format)


class Recognition:
    def __init__(self, formats: Formats) -> None:
        self.is_settled = False
        self.first_lines: dict[type[Format], int] = {}  # of each format that has claimed one, in the order of claims
        self.lead_ins: dict[type[Format], deque[Record]] = {}  # of each format, from before its first line
        self._formats = formats
        self._text_readers: dict[type[TextFormat], TextFormat] = {}
        self._record_readers: list[RecordFormat] = []
        self._recorders: dict[type[Format], Recorder] = {}

    @property
    def leader(self) -> type[Format] | None:
        """The winner. Until there is one, the format with the most rows."""
        return max(self.first_lines, key=lambda each: len(rows_in(self._recorders[each])), default=None)

    def judge(self, block: Block, in_array: bool) -> None:
        records = block.json.records_by_line()
        # Most files are settled by their first line, which then spares loading the other formats.
        if not self.first_lines and self._try_first_line(block, records.pop(block.first_line, []), in_array):
            return
        prose = set(block.json.prose)
        text_formats = self._text_formats_for(block)
        for number, line in _lines_to_try(block, with_text=bool(text_formats)):
            begun = [each for each in text_formats if each in self.first_lines]
            if any(self._try_line(each, line, number) for each in begun):
                return
            if any(self._try_record(record, number, in_array) for record in records.get(number, ())):
                return
            # An agent's records quote prompts, which may quote a step line or a table.
            is_text = number in prose or not self._record_readers
            if is_text and any(self._try_line(each, line, number) for each in text_formats if each not in begun):
                return

    def _try_first_line(self, block: Block, records: list[Record], in_array: bool) -> bool:
        if records:
            return any(self._try_record(record, block.first_line, in_array) for record in records)
        from .step_log import StepLog  # slow to compile, and of no use for a file of records

        line = block.text[: block.text.find("\n") + 1]
        return StepLog.may_start(line, block.first_line) and self._try_line(StepLog, line, block.first_line)

    def _text_formats_for(self, block: Block) -> list[type[TextFormat]]:
        if self._record_readers and not block.json.prose:
            return [each for each in self._text_readers if each in self.first_lines]
        return [
            each
            for each in self._formats.of_text
            if each in self.first_lines or each.may_start(block.text, block.first_line)
        ]

    def _start(self, format_type: type[AnyFormat]) -> AnyFormat:
        recorder = self._recorders[format_type] = Recorder()
        recorder.become(format_type.kind)
        return format_type(recorder)

    def _try_line(self, format_type: type[TextFormat], line: str, number: int) -> bool:
        """These return whether the format is now settled."""
        if format_type not in self._text_readers:
            self._text_readers[format_type] = self._start(format_type)
        reader = self._text_readers[format_type]
        reader.read_text(line, number)
        if not reader.has_begun:
            return False
        self.first_lines.setdefault(format_type, number)
        if reader.is_tentative and len(reader.recorder.rows) < _ROWS_THAT_ARE_NO_STRAYS:
            return False
        return self._settle_on(reader)

    def _try_record(self, record: Record, number: int, in_array: bool) -> bool:
        claimant = Cycles if is_surely_a_cycle(record) else self._formats.claimant(record, in_array)
        if claimant is None:
            self._keep_as_lead_in(record)
        elif claimant not in self.first_lines:
            self.first_lines[claimant] = number
            self._add_record_reader(self._start(claimant))
        for reader in self._record_readers:
            reader.read_records([record], [number])
            if self._settle_on(reader):
                return True
        return False

    def _keep_as_lead_in(self, record: Record) -> None:
        for each in self._formats.of_records:
            if each not in self.first_lines and each.is_lead_in(record):
                self.lead_ins.setdefault(each, deque(maxlen=_MOST_LEAD_INS)).append(record)

    def _add_record_reader(self, reader: RecordFormat) -> None:
        self._record_readers.append(reader)
        if len(self._record_readers) > 1:
            # Of one agent's formats the one that came first stays first: its stream holds the other's records.
            families = [each.family() for each in self._formats.of_records]
            self._record_readers.sort(key=lambda each: families.index(each.family()))

    def _settle_on(self, reader: Format) -> bool:
        recorder = reader.recorder
        latest = _latest_rows(recorder)
        has_counts = bool(recorder.totals) or any(map(_has_tokens, latest))
        has_verdict = reader.kind.verdicts and any(row.status in (KEEP, DISCARD, ERROR) for row in latest)
        if has_counts or has_verdict or reader.is_certain or len(recorder.rows) >= _ROWS_THAT_ARE_NO_STRAYS:
            winner = type(reader)
            self.is_settled, self.first_lines = True, {winner: self.first_lines[winner]}
        return self.is_settled


def rows_in(recorder: Recorder) -> list[Row]:
    """All that a recorder holds: a trace's rows, and an agent's steps and whole turns."""
    turns = [turn for session in recorder.sessions.values() for turn in session.turns]
    return [*recorder.rows, *_rows_of(turns)]


def _latest_rows(recorder: Recorder) -> list[Row]:
    """Those that the last line may have added or revised. A table of a million lines must not be searched for each."""
    sessions = islice(reversed(recorder.sessions.values()), _REVISED_WITHIN)
    turns = [turn for session in sessions for turn in session.turns[-2:]]
    return [*recorder.rows[-_REVISED_WITHIN:], *_rows_of(turns, steps_from=-_REVISED_WITHIN)]


def _rows_of(turns: Iterable[TurnDraft], steps_from: int = 0) -> Iterator[Row]:
    for turn in turns:
        yield from (draft.step for draft in turn.steps[steps_from:])
        if turn.row:
            yield turn.row


def _has_tokens(row: Row) -> bool:
    steps = row.steps[-_REVISED_WITHIN:] if isinstance(row, Cycle) else ()
    return any(each.usage.tokens for each in (row, *steps))


def _lines_to_try(block: Block, with_text: bool) -> Iterator[tuple[int, str]]:
    """A block that no text format may read is not split, and only its records' lines are tried."""
    if not with_text:
        return ((number, "") for number in dict.fromkeys(block.json.lines))
    lines = block.text.split("\n")[: block.json.line_count]
    return ((number, line + "\n") for number, line in enumerate(lines, block.first_line))
