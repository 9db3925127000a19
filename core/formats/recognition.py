"""Finds a file's format. A stray line may look like any of them, so each is tried on a trace of its own.

The first to yield counts or a verdict wins. Lines are judged one by one, so the outcome does not depend on where a
block ends.
"""

from collections import deque
from collections.abc import Iterator
from typing import cast

from ..model.fields import DISCARD, ERROR, KEEP
from ..model.trace import Trace
from ..model.values import Record
from .block import Block
from .formats.base import Format, RecordFormat, TextFormat
from .formats.own_lines import Cycles, is_surely_a_cycle
from .registry import FORMATS, OF_TEXT, record_formats

_ROWS_THAT_ARE_NO_STRAYS = 1000
_MOST_LEAD_INS = 1024
_REVISED_WITHIN = 50  # rows: a line may give counts to a row above the last


def _text_format(name: str) -> type[TextFormat]:
    return cast(type[TextFormat], FORMATS[name])


class Recognition:
    def __init__(self) -> None:
        self.is_settled = False
        self.first_lines: dict[type[Format], int] = {}  # of each format that has claimed one, in the order of claims
        self.lead_ins: dict[type[Format], deque[Record]] = {}  # of each format, from before its first line
        self._tried: dict[type[Format], Format] = {}
        self._record_readers: list[RecordFormat] = []

    @property
    def leader(self) -> type[Format] | None:
        """The winner; until there is one, the format with the most rows."""
        return max(self.first_lines, key=lambda each: self._tried[each].trace.rows, default=None)

    def judge(self, block: Block, in_array: bool) -> None:
        found = block.json
        records = found.records_by_line()
        # Most files are settled by their first line, which then spares loading the other formats.
        if not self.first_lines and self._try_first_line(block, records.pop(block.first_line, []), in_array):
            return
        prose = set(found.prose)
        for number, line, of_text in self._lines(block):
            begun = [each for each in of_text if each in self.first_lines]
            if any(self._try_line(each, line, number) for each in begun):
                return
            if any(self._try_record(record, number, in_array) for record in records.get(number, ())):
                return
            # An agent's records quote prompts, which may quote a step line or a table.
            is_text = number in prose or not self._record_readers
            if is_text and any(self._try_line(each, line, number) for each in of_text if each not in begun):
                return

    def _try_first_line(self, block: Block, records: list[Record], in_array: bool) -> bool:
        if records:
            return any(self._try_record(record, block.first_line, in_array) for record in records)
        line, steps = block.text[: block.text.find("\n") + 1], _text_format("steps")
        return steps.may_start(line, block.first_line) and self._try_line(steps, line, block.first_line)

    def _lines(self, block: Block) -> Iterator[tuple[int, str, list[type[TextFormat]]]]:
        """Each line, with the text formats to try on it. A block that none of them may read is not split."""
        found = block.json
        of_text = list(map(_text_format, OF_TEXT)) if found.prose or not self._record_readers else []
        of_text = of_text or [each for each in self.first_lines if issubclass(each, TextFormat)]
        of_text = [each for each in of_text if each in self.first_lines or each.may_start(block.text, block.first_line)]
        if not of_text:
            return ((number, "", of_text) for number in dict.fromkeys(found.lines))
        lines = block.text.split("\n")[: found.line_count]
        return ((number, line + "\n", of_text) for number, line in enumerate(lines, block.first_line))

    def _try_line(self, kind: type[TextFormat], line: str, number: int) -> bool:
        tried = self._tried.get(kind)
        if not isinstance(tried, TextFormat):
            tried = self._tried[kind] = kind(Trace())
        tried.read_text(line, number)
        tried.trace.save()
        if tried.has_begun:
            self.first_lines.setdefault(kind, number)
        is_sure = not tried.tentative or tried.trace.rows >= _ROWS_THAT_ARE_NO_STRAYS
        return tried.has_begun and is_sure and self._settle_on(tried, number)

    def _try_record(self, record: Record, number: int, in_array: bool) -> bool:
        candidates = [Cycles] if is_surely_a_cycle(record) else record_formats()
        claimant = next((each for each in candidates if each.recognises(record, in_array)), None)
        for each in () if claimant else candidates:
            if each not in self.first_lines and each.is_lead_in(record):
                self.lead_ins.setdefault(each, deque(maxlen=_MOST_LEAD_INS)).append(record)
        if claimant and claimant not in self.first_lines:
            self.first_lines[claimant] = number
            self._tried[claimant] = reader = claimant(Trace())
            self._record_readers.append(reader)
            if len(self._record_readers) > 1:
                # Of one agent's formats the one that came first stays first: its stream holds the other's records.
                families = [each.family() for each in record_formats()]
                self._record_readers.sort(key=lambda each: families.index(each.family()))
        for reader in self._record_readers:
            reader.read_records([record], [number])
            reader.trace.save()
            if self._settle_on(reader, number):
                return True
        return False

    def _settle_on(self, tried: Format, number: int) -> bool:
        trace = tried.trace
        has_counts = trace.adjustments or any(trace.tokens(max(0, trace.rows - _REVISED_WITHIN), trace.rows))
        has_verdict = tried.kind.verdicts and any(code in trace.status for code in (KEEP, DISCARD, ERROR))
        if has_counts or has_verdict or tried.is_certain or trace.rows >= _ROWS_THAT_ARE_NO_STRAYS:
            self.is_settled, self.first_lines = True, {type(tried): self.first_lines.get(type(tried), number)}
        return self.is_settled
