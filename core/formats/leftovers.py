"""The lines of a block that its format did not take: those with counts are listed, and a pipe's are handed on."""

import re
from collections.abc import Collection, Hashable

import orjson

from ..model.values import Record
from .base import Format, RecordFormat, TextFormat
from .json_text import Block, plain_text
from .registry import Formats

# A key that speaks of tokens, or a span's attribute that does, and then a number. In a string the quote is escaped.
_COUNT_IN_JSON = re.compile(
    rb"(?:[tT]okens?(?:_?[cC]ount|_?[iI]n|_?[oO]ut|_[a-z]{3,9})?|eval_count|token_count\.[a-z]{1,12})"
    rb'"\s?(?::\s?"?\d|:\s?\{\s?"input"|,\s?"value")'
)
_LIMIT_IN_JSON = re.compile(rb'"(?:max|budget)[A-Za-z_]{0,30}"')
_MOST_SORTS = 1000


def has_counts(record: Record) -> bool:
    try:
        written = orjson.dumps(record)
    except orjson.JSONEncodeError:
        return False
    return bool(_COUNT_IN_JSON.search(_LIMIT_IN_JSON.sub(b"", written)))


class Strangers:
    """Tells which of the records that one file's format made nothing of are another format's, with counts."""

    def __init__(self, formats: Formats) -> None:
        self._formats = formats
        self._harmless_sorts: set[Hashable] = set()  # most lines of an agent's log are of a few sorts

    def is_one(self, record: Record, format: RecordFormat) -> bool:
        kind = record.get("type")
        sort = kind if type(kind) is str else (*record, *map(type, record.values()))
        if sort in self._harmless_sorts:
            return False
        if not self.belongs(record, format) and self._formats.claimant(record):
            return has_counts(record)
        if len(self._harmless_sorts) < _MOST_SORTS:
            self._harmless_sorts.add(sort)
        return False

    def belongs(self, record: Record, format: RecordFormat) -> bool:
        """Whether a record is this format's even if it gave no row, as an event or a repeat is."""
        owned = format.owns(record)
        if owned is not None:
            return owned
        claimant = self._formats.claimant(record)
        if claimant is None:
            return "type" in record
        own_families = {each.family() for each in type(format).__mro__ if issubclass(each, Format)}
        is_a_response = "object" in record or record.get("type", "message") == "message"
        return claimant.family() in own_families or (claimant.takes_any_counts and not is_a_response)


def steps_among_records(block: Block) -> set[int]:
    if not block.json.prose:
        return set()
    return _step_lines(block).intersection(block.json.prose)


def counts_among_text(block: Block, format: TextFormat) -> set[int]:
    """The lines of records that have counts, and step lines unless the format reads those."""
    lines = set[int]() if format.reads_step_lines else _step_lines(block)
    if "{" in block.text and _COUNT_IN_JSON.search(block.data):
        found = zip(block.json.lines, block.json.records, strict=True)
        lines.update(line for line, record in found if has_counts(record))
    return lines


def _step_lines(block: Block) -> set[int]:
    if "step" not in block.text.lower():
        return set()
    from .step_log import step_lines  # slow to compile, and most traces have no prose

    return step_lines(block.text, block.first_line)


def lines_besides_text(block: Block, format: TextFormat, taken: Collection[int]) -> bytes:
    """What is no row, as it was written. A line that has a row amid other text stays whole."""
    lines = _numbered_lines(block)
    for number in lines.keys() & taken:  # a row with line breaks may have started in an earlier block
        if format.is_all_of(_stripped(lines[number])):
            del lines[number]
    return _joined(lines)


def lines_besides_records(block: Block, format: RecordFormat, strangers: Strangers) -> bytes:
    """What is no record, as it was written. A line that has a record after other text keeps that text."""
    lines, found = _numbered_lines(block), block.json
    # The lines of an unfinished value will come again, and half a record may hold a prompt as well as a whole one.
    dropped = set(range(block.first_line + found.line_count, block.first_line + len(lines)))
    dropped.update(number for number, _ in found.damaged if lines[number].lstrip().startswith(b'{"'))
    for number, on_line in found.records_by_line().items():
        before, _, _ = lines[number].partition(b"{")
        its_lines = range(number, found.last_lines.get(number, number) + 1)
        if before and _stripped(before).strip(" \t[],"):
            if any(format.recognises(record, False) for record in on_line):
                lines[number] = before
                dropped.update(its_lines[1:])
        elif any(strangers.belongs(record, format) or format.recognises(record, False) for record in on_line):
            dropped.update(its_lines)
    return _joined({number: line for number, line in lines.items() if number not in dropped})


def _numbered_lines(block: Block) -> dict[int, bytes]:
    return dict(enumerate(block.data.split(b"\n")[:-1], block.first_line))


def _joined(lines: dict[int, bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines.values())


def _stripped(line: bytes) -> str:
    return plain_text(line).strip("\ufeff \t\r")
