"""Folds with checkpoints. A new row, a revision and a seek all do the same: take the nearest and fold on from it."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

State = TypeVar("State")

CHECKPOINT_EVERY = 4096
_RECENT = 4  # states kept between checkpoints, since most revisions are of the last few rows
_MOST_FOLDS = 32  # each conversation's growth is a fold, and there can be thousands


class Checkpoints:
    """What each fold came to after some numbers of rows. It is only a cache, which any thread may use."""

    def __init__(self) -> None:
        self._folds: dict[Hashable, dict[int, Any]] = {}  # the one that was used last comes last
        self._lock = Lock()

    def fold(self, key: Hashable, rows: int, empty: State, extended: Callable[[State, int, int], State]) -> State:
        """The state after `rows` rows. `extended(state, start, stop)` returns a new state and leaves the old one be."""
        if not rows:
            return extended(empty, 0, 0)
        with self._lock:
            states = self._folds[key] = self._folds.pop(key, {})
            if len(self._folds) > _MOST_FOLDS:
                del self._folds[next(iter(self._folds))]
            start = max((count for count in states if count <= rows), default=0)
            state: State = states.get(start, empty)
        while start < rows:
            stop = min(rows, (start // CHECKPOINT_EVERY + 1) * CHECKPOINT_EVERY)
            state, start = extended(state, start, stop), stop
            with self._lock:
                states[stop] = state
                if stop % CHECKPOINT_EVERY:
                    for count in [count for count in states if count % CHECKPOINT_EVERY][:-_RECENT]:
                        del states[count]
        return state

    def before(self, revised: int) -> "Checkpoints":
        """Those that still hold once the row at this position has changed."""
        kept = Checkpoints()
        with self._lock:
            for key, states in self._folds.items():
                kept._folds[key] = {count: state for count, state in states.items() if count <= revised}
        return kept


def blocks(start: int, stop: int) -> list[tuple[int, int]]:
    """A stretch of rows in parts that are small enough to hold as lists."""
    return [(first, min(stop, first + CHECKPOINT_EVERY)) for first in range(start, stop, CHECKPOINT_EVERY)]


def last_within(rows: int, is_within: Callable[[int], bool]) -> int:
    """The largest count up to `rows` that passes, or 0. Checkpoints are tried first, as those cost nothing."""
    low = 0
    for step in (CHECKPOINT_EVERY, 1):
        counts = range(low + step, rows + 1, step)
        low += step * bisect_left(counts, True, key=lambda count: not is_within(count))
        rows = min(rows, low + step - 1)
    return low
