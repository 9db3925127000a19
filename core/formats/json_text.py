"""Finds the JSON objects in a block of lines: one a line, pretty-printed, in arrays, or among other output."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import orjson

from ..model.unread import UnreadCause
from ..model.values import COLOUR, Record
from .repair import repair

# orjson reads whole documents only. The standard decoder can start mid-text and say where a value ends.
_LOOSE = json.JSONDecoder(strict=False)
_STRICT = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s\ufeff,]*(?:\][\s,]*)?(?:\[\s*(?:\]\s*)?)?")
_FIRST_KEY = r'\{\s*"[^"]{1,40}"\s*:'
_PIECE_OF_JSON = re.compile(r'" ?:')


class Shortcut(NamedTuple):
    """A format's way around parsing its long lines; see `RecordFormat.stand_in`."""

    long_line: int
    stand_in: Callable[[bytes | bytearray, int, int], Record | None]


class ScannedBlock:
    """What one block holds."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.lines: Sequence[int] = ()
        self.last_lines: dict[int, int] = {}  # of each record of several lines, by its first
        self.damaged: list[tuple[int, UnreadCause]] = []
        self.prose: list[int] = []
        self.is_repaired = False
        self.held = b""  # the start of a value whose other lines are still to come
        self.line_count = 0  # without the held ones

    def records_by_line(self) -> dict[int, list[Record]]:
        by_line: dict[int, list[Record]] = {}
        for number, record in zip(self.lines, self.records, strict=True):
            by_line.setdefault(number, []).append(record)
        return by_line

    @property
    def is_flawless(self) -> bool:
        return bool(self.records) and not (self.is_repaired or self.damaged or self.prose)

    def from_line(self, line: int) -> tuple[list[Record], Sequence[int]]:
        index = bisect_left(self.lines, line)
        return (self.records[index:], self.lines[index:]) if index else (self.records, self.lines)


def find_records(
    block: bytes | bytearray, first_line: int, more_to_come: bool, shortcut: Shortcut | None = None
) -> ScannedBlock:
    """`block` is whole lines, the last one with its newline."""
    found = ScannedBlock()
    if shortcut is None and (records := _one_a_line(block)):
        found.records, found.lines = records, range(first_line, first_line + len(records))
        found.line_count = len(records)
    else:
        _Scanner(found, shortcut).scan(block, first_line, more_to_come)
    return found


def _one_a_line(block: bytes | bytearray) -> list[Record] | None:
    """The usual block, parsed as one array: a call for each short line would take twice as long."""
    with_commas = block.replace(b"\n", b",\n")
    try:
        values = orjson.loads(b"".join((b"[", memoryview(with_commas)[:-2], b"]")))
    except orjson.JSONDecodeError:
        return None
    lines = len(with_commas) - len(block)
    return values if len(values) == lines and set(map(type, values)) == {dict} else None


class _Scanner:
    def __init__(self, found: ScannedBlock, shortcut: Shortcut | None) -> None:
        self._found = found
        self._shortcut = shortcut
        self._lines: list[int] = []
        found.lines = self._lines

    def scan(self, block: bytes | bytearray, first_line: int, more_to_come: bool) -> None:
        start, number, view = 0, first_line, memoryview(block)
        shortcut = self._shortcut
        records, lines = self._found.records, self._lines
        while start < len(block):
            stop = block.index(b"\n", start) + 1
            value = None
            is_long = shortcut and stop - start > shortcut.long_line
            if shortcut and is_long and block.startswith(b"{", start) and block.endswith(b"}\n", start, stop):
                value = shortcut.stand_in(block, start, stop - 1)
            try:
                value = orjson.loads(view[start:stop]) if value is None and stop - start > 2 else value
            except orjson.JSONDecodeError:
                value = None
            if type(value) is dict:
                records.append(cast(Record, value))
                lines.append(number)
                number += 1
            else:
                # A line that starts with a brace is never inside a value, so no bad line can swallow it.
                stop = block.find(b"\n{", stop - 1) + 1 or len(block)
                if not (stretch := block[start:stop]).isspace():
                    self._scan_stretch(stretch, number, more_to_come and stop == len(block))
                number += stretch.count(b"\n")
            start = stop
        self._found.line_count = number - first_line - self._found.held.count(b"\n")

    def _add(self, record: Any, line: int) -> None:
        self._found.records.append(record)
        self._lines.append(line)

    def _scan_stretch(self, stretch: bytes | bytearray, number: int, more_to_come: bool) -> None:
        text = COLOUR.sub("", stretch.decode(errors="replace"))
        start, spanning = 0, True
        while start < len(text):
            end = text.index("\n", start)
            line = text[start:end]
            column, why = self._scan_line(line, number)
            if why is UnreadCause.DAMAGED and spanning and line.rstrip().endswith(("{", "[", ",")):
                try:
                    value, end = _spanning_value(text, start + column)
                except RecursionError:
                    why, spanning = UnreadCause.TOO_DEEP, False
                except EOFError:
                    if more_to_come:
                        self._found.held = text[start + column :].encode()
                        return
                except ValueError:
                    pass
                else:
                    self._add(value, number)
                    self._found.last_lines[number] = number + text.count("\n", start, end)
                    number = self._found.last_lines[number]
                    start = end
                    continue
            if why:
                self._salvage(line[column:], number, why)
            start, number = end + 1, number + 1

    def _scan_line(self, line: str, number: int) -> tuple[int, UnreadCause | None]:
        """Takes the objects that a line holds. Returns where one failed, and why."""
        column, is_first = 0, True
        while True:
            start = _skip_separators(line, column)
            if start == len(line):
                return start, None
            if line[start] != "{":
                prefixed = line.find('{"', start)
                if prefixed < 0 or _PIECE_OF_JSON.search(line, start, prefixed):
                    self._note_text(line[start:], number)
                    return start, None
                start = prefixed
            try:
                value, column = _LOOSE.raw_decode(line, start)
            except RecursionError:
                return start, UnreadCause.TOO_DEEP
            except ValueError:
                return start, UnreadCause.DAMAGED
            after = _skip_separators(line, column)
            if is_first and line[after : after + 1] not in ("", "{") and (repaired := repair(line[start:])):
                value, column = repaired, len(line)  # the text only looked as if it closed the record
            self._add(value, number)
            is_first = False

    def _note_text(self, text: str, number: int) -> None:
        if text.startswith("[["):
            self._found.damaged.append((number, UnreadCause.TOO_DEEP))
        elif _PIECE_OF_JSON.search(text) and (text.startswith('"') or text.rstrip().endswith("}")):
            self._found.damaged.append((number, UnreadCause.DAMAGED))
        elif not text.startswith(("#", "//", "```")):
            self._found.prose.append(number)

    def _salvage(self, text: str, number: int, why: UnreadCause) -> None:
        """A writer that died mid-line leaves its half in front of the next record."""
        self._found.is_repaired = True
        opening = re.match(_FIRST_KEY, text)
        splice = text.rfind(opening[0], 1) if opening else text.rfind('{"', 1, 45)
        second = _whole(text[splice:]) if splice > 0 else None
        if second is not None:
            text = text[:splice]
        if (first := _whole(text)) is not None:
            self._add(first, number)
        else:
            self._found.damaged.append((number, why))
        if second is not None:
            self._add(second, number)


def _spanning_value(text: str, start: int) -> tuple[Any, int]:
    """A value of several lines, and where it ends. EOFError if the text ends first."""
    size = 2048  # a failure costs as much as the text is long, so it gets a little first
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


def _skip_separators(line: str, column: int) -> int:
    found = _BETWEEN_VALUES.match(line, column)
    return found.end() if found else column


def _whole(text: str) -> Record | None:
    text = text.rstrip()
    if text.endswith("}"):
        text = text[:-1].rstrip().removesuffix(",") + "}"  # a writer that puts a comma after every field
    try:
        return _LOOSE.decode(text)
    except (ValueError, RecursionError):
        return repair(text)
