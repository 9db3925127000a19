"""The files beside a trace that are named like it: what rotation leaves behind."""

import os
import re
import sys
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .files import OpenFile, Stamp, stamp_of

# A count, a date or a time, as in `.1`, `-20270102` and `.2027-01-02T05-12`.
_ROTATION_MARK = re.compile(r"[-._]\d[-\d._:T]*Z?$")
_COARSEST_CLOCK = 2.0  # seconds: a change this soon after another may leave a folder's time as it was


class Sibling(NamedTuple):
    path: str
    stamp: Stamp
    number: int | None  # the digits of a rotated name; None for another name, such as a backup's

    @property
    def has_rotated_name(self) -> bool:
        return self.number is not None


def siblings(path: str | Path) -> list[Sibling]:
    """Oldest first."""
    folder, own_name = os.path.split(os.path.realpath(path))
    stem = os.path.splitext(own_name)[0]
    found: list[Sibling] = []
    for name in _names_starting(folder, stem):
        if name == own_name or _is_another_word(stem, name):
            continue
        number = None
        if own_name in names_before_rotation(name):
            number = int(re.sub(r"\D", "", name))
        beside = os.path.join(folder, name)
        with suppress(OSError):
            found.append(Sibling(beside, stamp_of(os.stat(beside)), number))
    return sorted(found, key=lambda each: each.stamp.modified_ns)


def opened(files: Iterable[Sibling]) -> Iterator[OpenFile]:
    """Those that can be read, one at a time."""
    for each in files:
        with suppress(OSError):
            yield OpenFile(each.path)


def names_before_rotation(name: str) -> Iterator[str]:
    """The names that a file of this name may have had: `t.jsonl` for `t.jsonl.1` and for `t.1.jsonl`."""
    stem, suffix = os.path.splitext(name)
    for marked, rest in ((name, ""), (stem, suffix)):
        for start in range(1, len(marked)):
            if _ROTATION_MARK.match(marked, start):
                yield marked[:start] + rest


def is_named_alike(path: str, other: str) -> bool:
    """Whether two files' names differ only in a count, or only in a date."""
    return _name_pattern(path) == _name_pattern(other)


def _name_pattern(path: str) -> str:
    without_dates = re.sub(r"\d{8,}", "date", os.path.basename(path))
    return re.sub(r"\d+", "0", without_dates)


def _is_another_word(stem: str, name: str) -> bool:
    """`train.jsonl` is no sibling of `t.jsonl`, nor `loop10.jsonl` of `loop1.jsonl`."""
    following = name.removeprefix(stem)[:1]
    return following.isalpha() or (following.isdigit() and stem[-1].isdigit())


def _names_starting(folder: str, start: str) -> list[str]:
    try:
        status = os.stat(folder)
        if time.time() - status.st_ctime < _COARSEST_CLOCK:
            return [name for name in os.listdir(folder) if name.startswith(start)]
        names = _sorted_names(folder, as_of=(stamp_of(status), status.st_ctime_ns))
    except OSError:
        return []
    first = bisect_left(names, start)
    stop = bisect_left(names, start + chr(sys.maxunicode))
    return names[first:stop]


@lru_cache(maxsize=2)
def _sorted_names(folder: str, as_of: tuple[Stamp, int]) -> list[str]:
    """Kept, since logrotate turns all the files of a folder at once, and each would list it."""
    return sorted(os.listdir(folder))
