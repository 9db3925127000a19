"""An agent that appends each session to a file of JSON lines. A session's key is its file's path."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

import orjson

from ..formats.recorder import Recorder
from ..model.values import Record, moment, record
from ..tail.files import open_regular
from ..tail.listing import FileListing, Obstacle
from .base import Agent, Feed

_LONGEST_START = 8 << 20  # bytes
_END_LENGTHS = (8 << 10, 1 << 20)  # bytes; the longer is read only if the shorter holds no whole line with a time


def first_records(path: str | Path, most: int = 1) -> Iterator[Record]:
    """The first whole lines of a log. One that is no JSON object is empty, and a log that has gone has none."""
    try:
        file = open_regular(path)
    except FileNotFoundError:
        return
    with file:
        for _ in range(most):
            line = file.readline(max(0, _LONGEST_START - file.tell()))
            parsed = _parsed(line)
            if parsed is None and not line.endswith(b"\n"):
                return
            yield parsed or {}


def _parsed(line: bytes) -> Record | None:
    try:
        return record(orjson.loads(line))
    except orjson.JSONDecodeError:
        return None


class _Listings:
    """The sessions below several folders, as one mapping that stays the same object until one of them changes."""

    def __init__(self, listings: list[FileListing]) -> None:
        self.listings = listings
        self.roots = [listing.root for listing in listings]
        self._parts: list[Mapping[str, float]] = []
        self._all: Mapping[str, float] = {}

    def look(self) -> Mapping[str, float]:
        parts = [listing.look() for listing in self.listings]
        if len(parts) == 1:
            return parts[0]
        if list(map(id, parts)) != list(map(id, self._parts)):
            self._parts = parts
            self._all = {key: modified for part in parts for key, modified in part.items()}
        return self._all


class FileAgent(Agent):
    stored_format: ClassVar[str]  # the name of the one of `formats` that its stored sessions are in
    depth: ClassVar[int]  # how many folders below a root a session's file can lie

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__(environ)
        self._listings: dict[Path | None, _Listings] = {}

    def roots(self, near: Path | None) -> list[Path]:
        """All the folders that it stores sessions in."""
        return [self.root]

    def is_session(self, name: str) -> bool:
        """By a file's name. Files that `companions` finds are not sessions."""
        return name.endswith(".jsonl")

    def may_hold(self, name: str, near: Path) -> bool:
        """Whether a folder of this name, right below a root, can hold sessions of `near` or of a folder below it."""
        return True

    def companions(self, log: Path) -> list[Path]:
        """The files of a session's subagents, where they can be found from its own."""
        return []

    def time_of(self, line: Record) -> float | None:
        return moment(line.get("timestamp"))

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        roots = list(dict.fromkeys(self.roots(near)))  # the agent's own settings can move them at any time
        if near not in self._listings or self._listings[near].roots != roots:
            may_lie_in = partial(self._may_lie_in, near)
            self._listings[near] = _Listings([FileListing(root, self.is_session, may_lie_in) for root in roots])
        return self._listings[near].look()

    def _may_lie_in(self, near: Path | None, folder: os.DirEntry[str], depth: int) -> bool:
        if depth >= self.depth:
            return False
        return depth > 0 or near is None or self.may_hold(folder.name, near)

    def obstacles(self, near: Path | None) -> list[Obstacle]:
        if near not in self._listings:
            return []
        return [obstacle for listing in self._listings[near].listings for obstacle in listing.obstacles.values()]

    def ended(self, key: str) -> float | None:
        with open_regular(key) as file:
            size = file.seek(0, os.SEEK_END)
            for length in _END_LENGTHS:
                file.seek(max(0, size - length))
                for line in reversed(file.read(length).split(b"\n")):
                    if time := self.time_of(_parsed(line) or {}):
                        return time
        return None

    def size(self, key: str) -> int:
        return os.path.getsize(key)

    def feed(self, recorder: Recorder) -> Feed:
        # Imported late: it needs the reader, which needs every agent's formats.
        from .logs import Logs

        return Logs(recorder, self.stored_format, self.companions)
