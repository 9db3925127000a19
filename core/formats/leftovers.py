"""The lines of a block that its format did not take: those with counts are listed, and a pipe's are handed on."""

from collections.abc import Collection, Iterator

from ..model.values import COLOUR
from .block import Block
from .formats.base import COUNT_IN_JSON, Format, RecordFormat, TextFormat, has_counts


def with_counts(block: Block, format: Format, taken: Collection[int]) -> Iterator[int]:
    """Lines in the other sort of format: steps among JSON records, or records among lines of text."""
    if isinstance(format, RecordFormat):
        suspects = block.json.prose and set(block.json.prose).intersection(_step_lines(block))
        yield from sorted(suspects)
    elif isinstance(format, TextFormat):
        suspects = set[int]() if format.reads_steps or "tep" not in block.text else set(_step_lines(block))
        if "{" in block.text and COUNT_IN_JSON.search(block.data):
            found = block.json
            suspects |= {line for line, record in zip(found.lines, found.records, strict=True) if has_counts(record)}
        yield from sorted(suspects.difference(taken) if suspects else ())


def _step_lines(block: Block) -> Iterator[int]:
    from .formats.step_log import STEP  # slow to compile, and most traces have no prose

    line, counted_to = block.first_line, 0
    for found in STEP.finditer(block.text):
        line += block.text.count("\n", counted_to, found.start())
        counted_to = found.start()
        yield line


def is_all_rows(block: Block, format: Format | None, new_rows: int) -> bool:
    """The usual block of a large trace, which then need not be gone through line by line."""
    if not isinstance(format, RecordFormat) or not format.retractable:  # only those make one row of a record at most
        return False
    starts = block.data.count(b"\n{") + block.data.startswith(b"{")
    return block.json.is_flawless and new_rows == len(block.json.records) == block.json.line_count == starts


def other_lines(block: Block, format: Format | None, taken: Collection[int]) -> bytes:
    """What is no record, as it was written. A line that has a record amid other text keeps that text."""
    if format is None:
        return bytes(block.finished().data)
    lines = dict(enumerate(bytes(block.data).split(b"\n")[:-1], block.first_line))
    if isinstance(format, TextFormat):
        for number in lines.keys() & taken:  # a row with line breaks may have started in an earlier block
            if format.is_all_of(_plain(lines[number])):
                del lines[number]
    elif isinstance(format, RecordFormat):
        _drop_records(lines, block, format)
    return b"".join(line + b"\n" for line in lines.values())


def _drop_records(lines: dict[int, bytes], block: Block, format: RecordFormat) -> None:
    found = block.json
    dropped = set(range(block.first_line + found.line_count, block.first_line + len(lines)))  # they will come again
    # Half a record may hold a prompt as well as a whole one.
    dropped.update(number for number, _ in found.damaged if lines[number].lstrip().startswith(b'{"'))
    for number, on_line in found.records_by_line().items():
        before = lines[number][: lines[number].find(b"{")]
        has_prose = bool(_plain(before).strip(" \t[],"))
        if any(format.recognises(record, False) or (not has_prose and format.owns(record)) for record in on_line):
            dropped.update(range(number + 1 if has_prose else number, found.last_lines.get(number, number) + 1))
            lines[number] = before
    for number in dropped:
        del lines[number]


def _plain(line: bytes) -> str:
    return COLOUR.sub("", line.decode(errors="replace")).strip("\ufeff \t\r")
