"""Usage that is not simply a row's: one model's part of it, and what no row carries."""

from collections.abc import Sequence
from typing import NamedTuple


class Share(NamedTuple):
    """One model's part of some usage."""

    model: str | None
    input: int
    output: int
    cache_read: int = 0
    usd: float | None = None
    cache_write: int = 0
    cache_write_1h: int = 0


class Joined(NamedTuple):
    """What the totals of a join are made of, where some rows have counts or dollars of their own."""

    scales: list[float | None]  # for each step, its row's own dollars over its steps'; None if it is not added
    own_rows: list[int]  # whose counts stand for their steps


class Adjustment(NamedTuple):
    """Usage that no row carries. It counts from the row at `position` on."""

    position: int
    shares: tuple[Share, ...]
    usd: float | None = None
    settles: tuple[int, ...] = ()  # rows whose floors, and with `usd` whose estimated prices, it replaces
    turn: int | None = None  # whose usage it is, if not the turn's of the row at `position`
    flags: int = 0  # as a row's, where it stands for steps

    def moved(self, position: int, settles: Sequence[int]) -> "Adjustment":
        """For a trace of only some of the rows."""
        moved = self._replace(position=position, settles=tuple(settles))
        if len(settles) == len(self.settles):
            return moved
        # Its dollars are also those of rows that are left out, so the rest stay at their estimates.
        return moved._replace(shares=tuple(share._replace(usd=None) for share in self.shares), usd=None)
