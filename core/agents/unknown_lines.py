"""Tells when an agent has gone on writing lines that looptop does not understand.

Clients change their logs every month, and such a change must not pass for a quiet night. But they also write lines
that rightly mean nothing to us, so one or two unknown ones prove nothing, unless they count tokens.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from ..formats.base import RecordFormat, has_counts
from ..model.values import MINUTE, Record, moment, record
from ..tail.files import OpenFile

_END = 64 << 10  # bytes of a log that are looked at
# How much later than the last prompt or step an unknown line must be: one that counts tokens, and any other.
_LATE_WITH_COUNTS = MINUTE
_LATE = 15 * MINUTE
_ENOUGH_LINES = 5


def ends_in_unknown_work(path: Path, format: type[RecordFormat], understood: float | None) -> bool:
    """`understood` is the time of the last prompt or step that was recorded of its session."""
    unknown_at_the_end = 0
    has_met_a_known_line = False
    for time, line in _dated_lines_backwards(path):
        if understood and time < understood + _LATE_WITH_COUNTS:
            break
        if format.recognises(line, in_array=False):
            has_met_a_known_line = True
        elif has_counts(line):
            return True
        elif understood and time > understood + _LATE and not has_met_a_known_line:
            unknown_at_the_end += 1
    return unknown_at_the_end >= _ENOUGH_LINES


def _dated_lines_backwards(path: Path) -> Iterator[tuple[float, Record]]:
    try:
        with OpenFile(path) as file:
            end = file.read(max(0, file.size - _END), _END)
    except OSError:
        return
    for written in reversed(end.split(b"\n")):
        with suppress(orjson.JSONDecodeError):
            line = record(orjson.loads(written))
            if time := moment(line.get("timestamp")):
                yield time, line
