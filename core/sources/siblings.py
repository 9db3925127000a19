"""The files beside a trace that are named like it: what rotation leaves behind."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .disk import OpenFile, Stamp, stamp_of

# A count, a date or a time, as in `.1`, `-20270102` and `.2027-01-02T05-12`.
_MARK = r"[-._]\d[-\d._:T]*Z?"
_MARK_AT_THE_END = re.compile(f"{_MARK}$")


class Sibling(NamedTuple):
    path: str
    stamp: Stamp
    turn: int | None  # the digits of a rotated name, as one number; None for such as a backup


def is_named_alike(path: str, other: str) -> bool:
    """Whether two files' names differ only in digits."""
    return re.sub(r"\d+", "0", os.path.basename(path)) == re.sub(r"\d+", "0", os.path.basename(other))


def rotated_from(name: str) -> Iterator[str]:
    """The names that a file of this name may have had before it was rotated: `t.jsonl` for `t.1.jsonl`."""
    stem, suffix = os.path.splitext(name)
    for marked, rest in ((name, ""), (stem, suffix)):
        for start in range(1, len(marked)):
            if _MARK_AT_THE_END.match(marked, start):
                yield marked[:start] + rest


def siblings(path: str | Path) -> list[Sibling]:
    """Oldest first."""
    path, found = Path(os.path.realpath(path)), list[Sibling]()
    stem, own_name = path.stem, path.name
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in entries:
            if entry.name.startswith(stem) and entry.name != own_name:
                is_rotated = own_name in rotated_from(entry.name)
                turn = int(re.sub(r"\D", "", entry.name)) if is_rotated else None
                with suppress(OSError):
                    found.append(Sibling(entry.path, stamp_of(entry.stat()), turn))
    return sorted(found, key=lambda each: each.stamp.modified_ns)


def opened(files: list[Sibling]) -> Iterator[OpenFile]:
    """Those that can be read, one at a time. Each closes when it is let go."""
    for each in files:
        with suppress(OSError):
            yield OpenFile(each.path)
