"""The lines that could not be read: where and why, never what they said."""

from array import array
from copy import copy
from enum import Enum
from typing import NamedTuple

from ..text.i18n import later, tr


class UnreadCause(Enum):
    DAMAGED = later("damaged or unfinished record")
    NOT_A_RECORD = later("not a record")
    TOO_LONG = later("longer than 64 MiB")
    TOO_DEEP = later("nested too deep")
    BAD_COUNT = later("a count is not a whole number")
    CELLS = later("wrong number of cells")
    BAD_VALUE = later("a duration or a cost is not understood")
    BAD_TIME = later("a time is not understood; write it as 2027-01-31T22:00:00")
    OTHER_FORMAT = later("has counts, but not in this file's format")


class UnreadLine(NamedTuple):
    line: int
    why: str
    file: str | None


class Unread:
    def __init__(self) -> None:
        self._lines = array("q")
        self._causes = array("I")
        self._cause_codes: dict[tuple[UnreadCause, str | None], int] = {}

    def __len__(self) -> int:
        return len(self._causes)

    def frozen(self) -> "Unread":
        frozen = copy(self)
        frozen._lines, frozen._causes = self._lines[:], self._causes[:]
        return frozen

    def add(self, line: int, why: UnreadCause, file: str | None = None) -> None:
        self._lines.append(line)
        self._causes.append(self._cause_codes.setdefault((why, file), len(self._cause_codes)))

    def rewind(self, length: int) -> None:
        del self._causes[length:], self._lines[length:]

    def forget(self, file: str | None) -> None:
        """For a file that is read again. A line that was too long to hold will not come a second time."""
        wanted = {code for (why, of), code in self._cause_codes.items() if of != file or why is UnreadCause.TOO_LONG}
        kept = [each for each in zip(self._lines, self._causes, strict=True) if each[1] in wanted]
        self._lines, self._causes = array("q", [line for line, _ in kept]), array("I", [cause for _, cause in kept])

    def listed(self, start: int = 0) -> list[UnreadLine]:
        found = list(zip(self._lines[start:], self._causes[start:], strict=False))
        causes = [(tr(why.value), file) for why, file in list(self._cause_codes)]
        return sorted(
            (UnreadLine(line, *causes[cause]) for line, cause in found), key=lambda each: (each.file or "", each.line)
        )
