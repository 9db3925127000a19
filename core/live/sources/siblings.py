"""The files beside a trace that are named like it: what rotation leaves behind."""

import os
import re
import sys
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .disk import OpenFile, Stamp, stamp_of

# A count, a date or a time, as in `.1`, `-20270102` and `.2027-01-02T05-12`.
_MARK = r"[-._]\d[-\d._:T]*Z?"
_MARK_AT_THE_END = re.compile(f"{_MARK}$")
_COARSEST_CLOCK = 2.0  # seconds: a change this soon after another may leave a folder's time as it was


class Sibling(NamedTuple):
    path: str
    stamp: Stamp
    turn: int | None  # the digits of a rotated name, as one number; None for such as a backup


def is_named_alike(path: str, other: str) -> bool:
    """Whether two files' names differ only in a count, or only in a date."""
    one, two = (re.sub(r"\d+", "0", re.sub(r"\d{8,}", "date", os.path.basename(each))) for each in (path, other))
    return one == two


def rotated_from(name: str) -> Iterator[str]:
    """The names that a file of this name may have had before it was rotated: `t.jsonl` for `t.1.jsonl`."""
    stem, suffix = os.path.splitext(name)
    for marked, rest in ((name, ""), (stem, suffix)):
        for start in range(1, len(marked)):
            if _MARK_AT_THE_END.match(marked, start):
                yield marked[:start] + rest


def siblings(path: str | Path) -> list[Sibling]:
    """Oldest first."""
    folder, own_name = os.path.split(os.path.realpath(path))
    found: list[Sibling] = []
    stem = os.path.splitext(own_name)[0]
    for name in _names_starting(folder, stem):
        if name != own_name and not _is_another_word(stem, name):
            turn = int(re.sub(r"\D", "", name)) if own_name in rotated_from(name) else None
            with suppress(OSError):
                found.append(Sibling(beside := os.path.join(folder, name), stamp_of(os.stat(beside)), turn))
    return sorted(found, key=lambda each: each.stamp.modified_ns)


def _is_another_word(stem: str, name: str) -> bool:
    """`train.jsonl` is no sibling of `t.jsonl`, nor `loop10.jsonl` of `loop1.jsonl`."""
    following = name[len(stem) :][:1]
    return following.isalpha() or (following.isdigit() and stem[-1].isdigit())


def _names_starting(folder: str, start: str) -> list[str]:
    try:
        status = os.stat(folder)
        if time.time() - status.st_ctime < _COARSEST_CLOCK:
            return [name for name in os.listdir(folder) if name.startswith(start)]
        names = _sorted_names(folder, stamp_of(status), status.st_ctime_ns)
    except OSError:
        return []
    return names[bisect_left(names, start) : bisect_left(names, start + chr(sys.maxunicode))]


@lru_cache(maxsize=2)
def _sorted_names(folder: str, *_as_of: object) -> list[str]:
    """Kept, since logrotate turns all the files of a folder at once, and each would list it."""
    return sorted(os.listdir(folder))


def opened(files: list[Sibling]) -> Iterator[OpenFile]:
    """Those that can be read, one at a time. Each closes when it is let go."""
    for each in files:
        with suppress(OSError):
            yield OpenFile(each.path)
