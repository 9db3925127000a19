"""Paces a search of the disk, so that a large tree is searched less often than a small one."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")

_SHARE_OF_A_CORE = 0.002


class Rescan(Generic[Item]):
    def __init__(self, search: Callable[[], list[Item]]) -> None:
        self._search = search
        self._due = 0.0

    def __call__(self, now: bool = False) -> list[Item] | None:
        """What the search finds, or None if it is too soon to look again."""
        if not now and time.monotonic() < self._due:
            return None
        started = time.thread_time()
        found = self._search()
        self._due = time.monotonic() + (time.thread_time() - started) / _SHARE_OF_A_CORE
        return found
