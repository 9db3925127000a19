"""Where the spend went: to rows of each status, and to the costliest rows."""

from heapq import nlargest
from itertools import chain, compress
from math import fsum
from operator import itemgetter
from typing import NamedTuple

from ...model.columns import both, one_where
from ...model.fields import DISCARD, ERROR, KEEP, OK, OTHER, RUNNING
from ..measures import Measure
from ..summary import Summary

_HAS_STATUS = {status: one_where(status) for status in (KEEP, DISCARD, ERROR, RUNNING, OK, OTHER)}


class Spent(NamedTuple):
    """None where none of the rows has such a figure."""

    rows: int = 0
    tokens: int | None = None
    usd: float | None = None

    def plus(self, other: "Spent") -> "Spent":
        return Spent(
            self.rows + other.rows,
            self.tokens if other.tokens is None else (self.tokens or 0) + other.tokens,
            self.usd if other.usd is None else (self.usd or 0) + other.usd,
        )


def spent_by_status(summary: Summary) -> dict[int, Spent]:
    trace = summary.trace

    def extended(so_far: dict[int, Spent], start: int, stop: int) -> dict[int, Spent]:
        statuses, spent = trace.status[start:stop], so_far.copy()
        tokens, has_tokens = trace.tokens(start, stop), trace.has_tokens(start, stop)
        dollars = summary.dollars(start, stop)
        for status, table in _HAS_STATUS.items():
            if status in statuses:
                is_such = statuses.translate(table)
                counted = sum(compress(tokens, is_such)) if 1 in both(is_such, has_tokens) else None
                prices = list(compress(dollars, is_such))
                usd = fsum(filter(None, prices)) if prices.count(None) < len(prices) else None
                spent[status] = spent[status].plus(Spent(len(prices), counted, usd))
        return spent

    return summary.annotations.checkpoints.fold(Spent, summary.rows, dict.fromkeys(_HAS_STATUS, Spent()), extended)


def costliest(summary: Summary, measure: Measure, count: int) -> list[tuple[float, int]]:
    """The costs and positions of the rows that cost most, the costliest first."""

    def extended(so_far: list[tuple[float, int]], start: int, stop: int) -> list[tuple[float, int]]:
        sizes, _ = measure.of_rows(summary.annotations, start, stop)
        return nlargest(count, chain(so_far, zip(sizes, range(start, stop), strict=True)), key=itemgetter(0))

    return summary.annotations.checkpoints.fold((costliest, measure, count), summary.rows, [], extended)
