"""The timestamps in an agent's lines, found without parsing them. ISO times sort as text."""

import re

_STAMP = re.compile(rb'"timestamp": ?"([^"]{1,40})"')


def first_stamp(lines: bytes) -> bytes:
    """A line without one sorts first, so it is never held back."""
    found = _STAMP.search(lines)
    return found[1] if found else b""


def last_stamp(lines: bytes) -> bytes:
    start = len(lines)
    while (start := lines.rfind(b'"timestamp"', 0, start)) >= 0:
        if found := _STAMP.match(lines, start):
            return found[1]
    return b""
