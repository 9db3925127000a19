"""Running totals, and what a keep costs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..model.fields import ERROR, KEEP, OK, RUNNING
from ..model.trace import IS_KEEP
from .cost import Cost
from .ledger import Ledger

if TYPE_CHECKING:
    from .summary import Summary

_NOTHING = Cost()


@dataclass(frozen=True, repr=False)
class Totals(Cost):
    rows: int = 0
    keeps: int = 0
    errors: int = 0
    running: int = 0
    without_verdict: int = 0
    rows_without_tokens: int = 0
    since_keep: Cost = _NOTHING
    rows_since_keep: int = 0  # since the last keep, and not running
    longest_before_a_keep: int = 0  # the most rows in a row with no keep that a keep has ended

    @property
    def longest_without_keep(self) -> int:
        return max(self.longest_before_a_keep, self.rows_since_keep)

    @property
    def has_verdicts(self) -> bool:
        """False while rows only say ok or error."""
        return not self.without_verdict or self.without_verdict + self.errors + self.running < self.rows

    @property
    def tokens_per_keep(self) -> int | None:
        return self.tokens // self.keeps if self.tokens is not None and self.keeps else None

    @property
    def usd_per_keep(self) -> float | None:
        return round(self.usd / self.keeps, 8) if self.usd is not None and self.keeps else None

    @property
    def tokens_per_row(self) -> int | None:
        """Over the rows that report any."""
        counted = self.rows - self.rows_without_tokens
        return self.tokens // counted if self.tokens is not None and counted else None

    @property
    def tokens_since_keep(self) -> int | None:
        since = self.since_keep
        is_unknown = self.tokens is None or (since.tokens is None and since.is_floor)
        return None if is_unknown else since.tokens or 0

    @property
    def usd_since_keep(self) -> float | None:
        since = self.since_keep
        is_unknown = self.usd is None or (since.usd is None and since.usd_floors)
        return None if is_unknown else since.usd or 0.0

    def extended(self, ledger: Ledger, start: int, stop: int) -> "Totals":
        trace = ledger.trace
        status = trace.status[start:stop]
        is_keep = status.translate(IS_KEEP, delete=bytes([RUNNING]))
        keep = trace.status.rfind(KEEP, start, stop)
        totals, since_keep = self, self.since_keep
        after = ledger.cost_of_rows(max(start, keep + 1), stop)
        if keep >= 0:
            totals, since_keep = self + ledger.cost_of_rows(start, keep + 1), _NOTHING
        for entry in ledger.entries_in(start, stop):
            # An adjustment comes after the row at its position.
            if entry.position >= keep:
                after += entry.cost
            else:
                totals += entry.cost
        return replace(
            totals + after,
            rows=stop,
            keeps=self.keeps + is_keep.count(1),
            errors=self.errors + status.count(ERROR),
            running=self.running + status.count(RUNNING),
            without_verdict=self.without_verdict + status.count(OK),
            rows_without_tokens=self.rows_without_tokens + trace.has_tokens(start, stop).count(0),
            since_keep=since_keep + after,
            rows_since_keep=len(is_keep) - 1 - is_keep.rfind(1) if keep >= 0 else self.rows_since_keep + len(is_keep),
            longest_before_a_keep=self._longest_ended_in(is_keep),
        )

    def _longest_ended_in(self, is_keep: bytearray) -> int:
        """It searches only for a streak that is longer than the longest so far, which few are."""
        first, last = is_keep.find(1), is_keep.rfind(1)
        if first < 0:
            return self.longest_before_a_keep
        longest = max(self.longest_before_a_keep, self.rows_since_keep + first)
        while longest < last and (first := is_keep.find(bytes(longest + 1), first, last)) >= 0:
            longest = is_keep.find(1, first) - first
        return longest


def total_of(loops: Iterable["Summary"], has_lost_one: bool = False) -> Totals:
    """Of several loops. Streaks and what was spent since a keep are one loop's, and are left empty."""
    each = [loop.totals for loop in loops]
    # A loop that could not be read, or has rows but no price, leaves the sum short.
    unpriced = any(totals.rows and totals.usd is None for totals in each)
    missing = Totals(floors=int(has_lost_one), usd_floors=int(has_lost_one or unpriced))
    counts = ("rows", "keeps", "errors", "running", "without_verdict", "rows_without_tokens")
    return replace(sum(each, missing), **{name: sum(getattr(totals, name) for totals in each) for name in counts})
