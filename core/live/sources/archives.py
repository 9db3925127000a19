"""A trace's rotated copy, once it has been compressed: logrotate's `compress` does that at once."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, cast

from .base import BLOCK
from .cursor import Cursor
from .siblings import Sibling, rotated_from

_SUFFIX = ".gz"
_ROUNDING = 10**9  # ns: an archive may have its original's time in whole seconds


class _Unzipped:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def read(self, offset: int, size: int) -> bytes:
        self._stream.seek(offset)
        return self._stream.read(size)


def find_in_archive(cursor: Cursor, name: str, beside: list[Sibling], take_rest: Callable[[bytes], None]) -> bool:
    """Whether an archive of the trace `name` begins with what was read. `take_rest` gets what was missed."""
    for each in beside:
        is_archive = each.path.endswith(_SUFFIX) and name in rotated_from(os.path.basename(each.path)[: -len(_SUFFIX)])
        is_recent = each.stamp.size and each.stamp.modified_ns > cursor.stamp.modified_ns - _ROUNDING
        if is_archive and is_recent and _read_past(cursor, each.path, take_rest):
            return True
    return False


def _read_past(cursor: Cursor, path: str, take_rest: Callable[[bytes], None]) -> bool:
    import gzip
    import zlib

    is_ours = False
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as stream:
        is_ours = cursor.read.matches(_Unzipped(cast(BinaryIO, stream)), cursor.read.blocks)
        # A cursor that still has the old file open reads the rest itself.
        while is_ours and cursor.is_spent and (rest := stream.read(BLOCK)):
            take_rest(rest)
    return is_ours
