"""An agent that appends each session to a file of JSON lines. A session's key is its file's path."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

import orjson

from ..model.trace import Trace
from ..model.values import Record, moment, record
from ..sources.listing import Listing
from ..sources.stamps import last_stamp
from .base import Agent, Feed

_LONGEST_START = 8 << 20
_ENDS = (4 << 10, 1 << 20)


def first_records(path: str | Path, most: int = 1) -> Iterator[Record]:
    """The first whole lines of a log. One that is no JSON object is empty."""
    with suppress(OSError), open(path, "rb") as file:
        for _ in range(most):
            line = file.readline(max(0, _LONGEST_START - file.tell()))
            try:
                yield record(orjson.loads(line))
            except orjson.JSONDecodeError:
                if not line.endswith(b"\n"):
                    return
                yield {}


class FileAgent(Agent):
    stored_format: ClassVar[str]  # the name of the one of `formats` that its stored sessions are in
    depth: ClassVar[int]  # how many folders below `root` a session's file can lie

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._listings: dict[Path | None, Listing] = {}

    def is_session(self, name: str) -> bool:
        """By a file's name. Files that `companions` finds are not sessions."""
        return name.endswith(".jsonl")

    def may_hold(self, name: str, near: Path) -> bool:
        """Whether a folder of this name, right below `root`, can hold sessions of `near` or of a folder below it."""
        return True

    def companions(self, log: Path) -> list[Path]:
        """The files of a session's subagents, where they can be found from its own."""
        return []

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        if near not in self._listings:
            self._listings[near] = Listing(self.root, self.is_session, partial(self._may_lie_in, near))
        return self._listings[near].look()

    def _may_lie_in(self, near: Path | None, folder: os.DirEntry[str], depth: int) -> bool:
        return depth < self.depth and (depth > 0 or near is None or self.may_hold(folder.name, near))

    def ended(self, key: str) -> float | None:
        with suppress(OSError), open(key, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            for length in _ENDS:
                file.seek(max(0, size - length))
                if stamp := last_stamp(file.read(length)):
                    return moment(stamp.decode(errors="replace"))
        return None

    def size(self, key: str) -> int:
        return os.path.getsize(key)

    def feed(self, trace: Trace) -> Feed:
        from ..sources.logs import Logs  # it needs the reader, which needs every agent's formats

        return Logs(trace, self.stored_format, self.companions)
