"""Some whole lines, seen as JSON records or as text, whichever is asked for."""

from collections.abc import Iterable
from functools import cached_property

from ..model.values import COLOUR
from .formats.base import Format, RecordFormat, TextFormat
from .json_text import ScannedBlock, find_records


class Block:
    def __init__(self, data: bytes | bytearray, first_line: int, more_to_come: bool) -> None:
        self.data = data
        self.first_line = first_line
        self._more_to_come = more_to_come

    @cached_property
    def json(self) -> ScannedBlock:
        return find_records(self.data, self.first_line, self._more_to_come)

    @cached_property
    def text(self) -> str:
        return COLOUR.sub("", self.data.decode(errors="replace")).replace("\ufeff", "")

    def earliest_format(self, formats: Iterable[type[Format]], in_array: bool) -> type[Format] | None:
        """The format with the earliest line, so that the choice does not depend on where a block ends."""
        formats = list(formats)
        of_records = [each for each in formats if issubclass(each, RecordFormat)]
        claims = (
            (line, each)
            for line, record in zip(self.json.lines, self.json.records, strict=True)
            for each in of_records
            if each.recognises(record, in_array)
        )
        earliest, chosen = next(claims, (self.first_line + self.json.line_count, None))
        for each in formats if earliest > self.first_line else ():
            if issubclass(each, TextFormat) and (line := each.find(self.text, self.first_line)) and line < earliest:
                earliest, chosen = line, each
        if chosen and len(formats) > 1:
            self.json.drop_before(earliest)  # had the block ended there, they would have been passed over
        return chosen
