"""Finds the JSON objects in a block of lines: one a line, pretty-printed, in arrays, or among other output."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from ..model.unread import UnreadCause
from ..model.values import COLOUR, Record
from .repair import repair

# orjson reads whole documents only. The standard decoder can start mid-text and say where a value ends.
_LOOSE = json.JSONDecoder(strict=False)
_STRICT = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s\ufeff,]*(?:\][\s,]*)?(?:\[\s*(?:\]\s*)?)?")
_PIECE_OF_JSON = re.compile(r'" ?:')
_FIRST_KEY = r'\{\s*"[^"]{1,40}"\s*:'
_COMMENT_MARKS = ("#", "//", "```")


@dataclass(slots=True)
class BlockAsJson:
    """What a block holds, if it is taken for JSON. Lines are given by their numbers in the file."""

    records: list[Record] = field(default_factory=list[Record])
    lines: Sequence[int] = ()  # where each record starts
    last_lines: dict[int, int] = field(default_factory=dict[int, int])  # of each record of several, by its first
    damaged: list[tuple[int, UnreadCause]] = field(default_factory=list[tuple[int, UnreadCause]])
    prose: list[int] = field(default_factory=list[int])
    is_repaired: bool = False
    unfinished: bytes = b""  # the start of a value whose other lines are still to come
    line_count: int = 0  # without those of the unfinished value

    @property
    def is_flawless(self) -> bool:
        return bool(self.records) and not (self.is_repaired or self.damaged or self.prose)

    def records_by_line(self) -> dict[int, list[Record]]:
        by_line: dict[int, list[Record]] = {}
        for number, record in zip(self.lines, self.records, strict=True):
            by_line.setdefault(number, []).append(record)
        return by_line


class Block:
    """Whole lines, the last one with its newline, seen as JSON or as text, whichever is asked for."""

    def __init__(self, data: bytes, first_line: int, more_to_come: bool = False) -> None:
        self.data = data
        self.first_line = first_line
        self._more_to_come = more_to_come

    @cached_property
    def json(self) -> BlockAsJson:
        records = _one_a_line(self.data)
        if records is None:
            return _Scanner().scan(self.data, self.first_line, self._more_to_come)
        lines = range(self.first_line, self.first_line + len(records))
        return BlockAsJson(records=records, lines=lines, line_count=len(records))

    @cached_property
    def text(self) -> str:
        return plain_text(self.data).replace("\ufeff", "")

    def finished(self) -> "Block":
        """A fresh block without the lines of a JSON value whose end is still to come."""
        stop = len(self.data)
        for _ in range(self.json.unfinished.count(b"\n")):
            stop = self.data.rfind(b"\n", 0, stop - 1) + 1
        return Block(self.data[:stop], self.first_line)


def plain_text(data: bytes) -> str:
    return COLOUR.sub("", data.decode(errors="replace"))


def _one_a_line(data: bytes) -> list[Record] | None:
    """The usual block, in which every line is a sound record."""
    try:
        values = list(map(orjson.loads, io.BytesIO(data)))
    except orjson.JSONDecodeError:
        return None
    return values if set(map(type, values)) == {dict} else None


def _sound_record(line: bytes) -> Record | None:
    found = _one_a_line(line)
    return found[0] if found else None


class _Scanner:
    """Goes through a block that has something other than sound records in it."""

    def __init__(self) -> None:
        self._lines: list[int] = []
        self._found = BlockAsJson(lines=self._lines)

    def scan(self, data: bytes, first_line: int, more_to_come: bool) -> BlockAsJson:
        start, number = 0, first_line
        while start < len(data):
            stop = data.index(b"\n", start) + 1
            record = _sound_record(data[start:stop])
            if record is None:
                # A line that starts with a brace is never inside a value, so no bad line can swallow it.
                stop = data.find(b"\n{", stop - 1) + 1 or len(data)
                self._scan_text(plain_text(data[start:stop]), number, more_to_come and stop == len(data))
            else:
                self._add(record, number)
            number += data.count(b"\n", start, stop)
            start = stop
        self._found.line_count = number - first_line - self._found.unfinished.count(b"\n")
        return self._found

    def _add(self, record: Record, line: int) -> None:
        self._found.records.append(record)
        self._lines.append(line)

    def _scan_text(self, text: str, number: int, more_to_come: bool) -> None:
        if text.isspace():
            return
        start, may_span_lines = 0, True
        while start < len(text):
            end = text.index("\n", start)
            line = text[start:end]
            column, fault = self._scan_line(line, number)
            if fault is UnreadCause.DAMAGED and may_span_lines and line.rstrip().endswith(("{", "[", ",")):
                try:
                    start, number = self._take_lines_of_a_value(text, start + column, number)
                    continue
                except RecursionError:
                    fault, may_span_lines = UnreadCause.TOO_DEEP, False
                except EOFError:
                    if more_to_come:
                        self._found.unfinished = text[start + column :].encode()
                        return
                except ValueError:
                    pass
            if fault:
                self._salvage(line[column:], number, fault)
            start, number = end + 1, number + 1

    def _take_lines_of_a_value(self, text: str, start: int, number: int) -> tuple[int, int]:
        """Returns where the value ends, and on which line."""
        value, end = _value_at(text, start)
        last_line = number + text.count("\n", start, end)
        self._add(value, number)
        self._found.last_lines[number] = last_line
        return end, last_line

    def _scan_line(self, line: str, number: int) -> tuple[int, UnreadCause | None]:
        """Takes the objects that a line holds. Returns where one failed, and why."""
        column = 0
        while True:
            start = _after_separators(line, column)
            if start == len(line):
                return start, None
            if line[start] != "{":
                after_prefix = line.find('{"', start)
                if after_prefix < 0 or _PIECE_OF_JSON.search(line, start, after_prefix):
                    self._note_text(line[start:], number)
                    return start, None
                start = after_prefix
            try:
                value, end = _LOOSE.raw_decode(line, start)
            except RecursionError:
                return start, UnreadCause.TOO_DEEP
            except ValueError:
                return start, UnreadCause.DAMAGED
            # Unescaped text may only look as if it closed the record.
            if column == 0 and _is_text_at(line, end) and (repaired := repair(line[start:])):
                value, end = repaired, len(line)
            self._add(value, number)
            column = end

    def _note_text(self, text: str, number: int) -> None:
        if text.startswith("[["):
            self._found.damaged.append((number, UnreadCause.TOO_DEEP))
        elif _PIECE_OF_JSON.search(text) and (text.startswith('"') or text.rstrip().endswith("}")):
            self._found.damaged.append((number, UnreadCause.DAMAGED))
        elif not text.startswith(_COMMENT_MARKS):
            self._found.prose.append(number)

    def _salvage(self, text: str, number: int, fault: UnreadCause) -> None:
        """Takes what it can of a damaged line. A writer that died leaves half a record in front of the next."""
        self._found.is_repaired = True
        splice = _start_of_second_record(text)
        second = _mended(text[splice:]) if splice > 0 else None
        first = _mended(text if second is None else text[:splice])
        if first is None:
            self._found.damaged.append((number, fault))
        for record in (first, second):
            if record is not None:
                self._add(record, number)


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """A value of several lines, and where it ends. Raises EOFError if the text ends first."""
    size = 2048  # a failure costs as much as the text is long, so the decoder gets a little at first
    while True:
        stop = text.find("\n", start + size) + 1 or len(text)
        try:
            value, length = _STRICT.raw_decode(text[start:stop])
        except json.JSONDecodeError as error:
            if error.pos < stop - start:
                raise
            if stop == len(text):
                raise EOFError from None
            size *= 16
        else:
            return value, start + length


def _after_separators(line: str, column: int) -> int:
    found = _BETWEEN_VALUES.match(line, column)
    return found.end() if found else column


def _is_text_at(line: str, column: int) -> bool:
    following = _after_separators(line, column)
    return following < len(line) and line[following] != "{"


def _start_of_second_record(text: str) -> int:
    """A writer starts each record with the same key. -1 if there is no second one."""
    opening = re.match(_FIRST_KEY, text)
    if opening:
        return text.rfind(opening[0], 1)
    return text.rfind('{"', 1, 45)  # the first was cut within its first key


def _mended(text: str) -> Record | None:
    text = text.rstrip()
    if text.endswith("}"):
        text = text[:-1].rstrip().removesuffix(",") + "}"  # some writers put a comma after every field
    try:
        return _LOOSE.decode(text)
    except (ValueError, RecursionError):
        return repair(text)
