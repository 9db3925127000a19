"""Some whole lines, seen as JSON records or as text, whichever is asked for."""

from functools import cached_property

from ..model.values import COLOUR
from .json_text import ScannedBlock, Shortcut, find_records


class Block:
    def __init__(
        self, data: bytes | bytearray, first_line: int, more_to_come: bool = False, shortcut: Shortcut | None = None
    ) -> None:
        self.data = data
        self.first_line = first_line
        self._more_to_come = more_to_come
        self._shortcut = shortcut

    @cached_property
    def json(self) -> ScannedBlock:
        return find_records(self.data, self.first_line, self._more_to_come, self._shortcut)

    @cached_property
    def text(self) -> str:
        return COLOUR.sub("", self.data.decode(errors="replace")).replace("\ufeff", "")

    def finished(self) -> "Block":
        """Without the lines of a JSON value whose end is still to come, and without what was made of the bytes."""
        stop = len(self.data)
        for _ in range(self.json.held.count(b"\n")):
            stop = self.data.rfind(b"\n", 0, stop - 1) + 1
        return Block(self.data if stop == len(self.data) else self.data[:stop], self.first_line)
