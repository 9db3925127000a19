"""Paces a search of the disk, so that a large tree is searched less often than a small one."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

Found = TypeVar("Found")

_SHORTEST_PAUSE = 0.4  # seconds


class Rescan(Generic[Found]):
    def __init__(self, search: Callable[[], Found], share_of_a_core: float = 0.002) -> None:
        self._search, self._share = search, share_of_a_core
        self._due = 0.0
        self._last_cost = 0.0

    def __call__(self) -> Found | None:
        """What the search finds, or None if it is too soon to look again."""
        if time.monotonic() < self._due:
            return None
        started = time.thread_time()
        found = self._search()
        # One costly search, such as the first, says little of the next.
        cost, before = time.thread_time() - started, self._last_cost
        self._last_cost = cost
        self._due = time.monotonic() + max(_SHORTEST_PAUSE, min(cost, before) / self._share)
        return found
