"""A cycle trace with the scores and commits of a second file, joined by cycle number."""

from collections import Counter
from collections.abc import Iterator

from ..model.trace import Trace
from .follower import Follower

_JOINED = ("score", "score_name", "better", "base", "commit")

Key = tuple[int, int]  # a cycle's number, and how often that number has come before


def _keys(trace: Trace) -> Iterator[Key]:
    seen = Counter[int]()
    for number in map(trace.number, range(trace.rows)):
        yield number, seen[number]
        seen[number] += 1


def matches(trace: Trace, table: Trace) -> list[int | None]:
    """For each row of the trace, its row in the table."""
    position_of = {key: position for position, key in enumerate(_keys(table))}
    return list(map(position_of.get, _keys(trace)))


def agrees(trace: Trace, table: Trace, matched: list[int | None]) -> bool:
    """Whether the table tells of the same cycles: some are in both, and each of those has one verdict."""
    pairs = [(ours, theirs) for ours, theirs in enumerate(matched) if theirs is not None]
    is_numbered = bool(trace.n and table.n)
    return is_numbered and bool(pairs) and all(trace.status[ours] == table.status[theirs] for ours, theirs in pairs)


class WithScores(Follower):
    def __init__(self, original: Trace, table: Trace) -> None:
        super().__init__(original)
        self.table = table
        self._matched: list[int | None] = []
        self._table_version = table.version

    def update(self, matched: list[int | None]) -> None:
        original, table, start = self.original, self.table, self._first_change()
        pairs = zip(range(start), matched, self._matched, strict=False)
        start = next((position for position, now, before in pairs if now != before), start)
        if table.version != self._table_version:
            start = 0
        self._matched, self._table_version = matched, table.version
        joined = {
            name: [
                theirs if at is not None and (theirs := table.columns[name][at]) is not None else ours
                for ours, at in zip(original.columns[name].values(start, original.rows), matched[start:], strict=True)
            ]
            for name in _JOINED
            if table.columns[name]
        }
        self._copy_from(start, **joined)
