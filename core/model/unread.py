"""The lines that could not be read: where and why, never what they said."""

from enum import Enum
from typing import NamedTuple

from ..text.i18n import later


class UnreadCause(Enum):
    """Each value is the cause in words, still to be translated."""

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
    why: UnreadCause
    file: str | None = None  # None for the loop's main file
