"""Rows in a row that have something in common, such as one error, as several rules look for."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from ..model.alerts import Alert, Rule
from ..model.loop import Loop, once_per_loop
from ..model.records import ERROR, RUNNING, Row
from .blocks import RowBlock, blocks

Found = TypeVar("Found")

# It is compiled when two reasons first differ, which spares most runs a millisecond.
_INCIDENTAL = r"""
        \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b                                   # a UUID
      | \b(?:req|msg|resp|chatcmpl|call|toolu|run|trace)[_-](?=[a-z_-]{0,40}\d)[\w-]{4,}  # a prefixed id
      | \b(?:request|trace|correlation)[ _-]?id\W{0,6}[\w-]+                              # a named id
      | \b(?!0x)[0-9a-f]{16,}\b                                                           # a bare id
      | \b\d{4}[-/]\d\d[-/]\d\d(?:T|\b)                                                   # a date
      | (?<![\d:])\d\d?:\d\d                                                              # a time of day
        (?::\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\ ?[ap]m\b|(?![\d:]))
      | \b1\d{9}(?:\d{3}|\.\d+)?\b                                                        # seconds since 1970
      | \b(?:\d{1,9}(?:[.,]\d{1,9})?\ ?                                                   # a duration
        (?:[mµn]?s|secs?|seconds?|segundos?|m|mins?|minut[eo]s?|h|hours?|horas?)){1,3}\b
    """


class Streak(NamedTuple):
    positions: list[int]
    goes_on: bool  # no row has ended it

    def as_alert(
        self, rule: Rule, loop: Loop, needed: int, *, used: float = 0, limit: float = 0, facts: object = None
    ) -> Alert:
        """`needed` is how many rows it took to raise it."""
        first, last = self.positions[0], self.positions[-1]
        rows = loop.rows
        return Alert(
            rule=rule,
            first=first,
            last=last,
            fired_at=self.positions[needed - 1],
            active=self.goes_on,
            rows=len(self.positions),
            used=used,
            limit=limit,
            time=rows[first].time,
            last_time=rows[last].time,
            is_news=self.goes_on or rule.is_listed_when_past,
            facts=facts,
        )


@dataclass(frozen=True)
class Search(ABC, Generic[Found]):
    """What makes a streak, and what to make of one. Equal searches share what has been found in a block."""

    needed: int  # rows

    @abstractmethod
    def judge(self, row: Row) -> bool | None:
        """True adds a row to a streak, False ends the streak, and None does neither."""

    @abstractmethod
    def found(self, loop: Loop, streak: Streak) -> Found:
        """It may look at no other rows than the streak's."""


class _InBlock(NamedTuple, Generic[Found]):
    head: list[int]  # the rows that lengthen a streak from earlier blocks
    whole: list[Found]
    tail: list[int] | None  # those that begin one for later blocks; None if no row here ends a streak


def streaks(loop: Loop, search: Search[Found]) -> list[Found]:
    """Oldest first."""
    found: list[Found] = []
    positions: list[int] = []
    for block in blocks(loop):
        in_block: _InBlock[Found] | None = block.known.get(search)
        if in_block is None:
            in_block = block.known[search] = _search_block(loop, block, search)
        positions += in_block.head
        if in_block.tail is not None:
            if len(positions) >= search.needed:
                found.append(search.found(loop, Streak(positions, goes_on=False)))
            found += in_block.whole
            positions = in_block.tail.copy()
    if len(positions) >= search.needed:
        found.append(search.found(loop, Streak(positions, goes_on=True)))
    return found


def _search_block(loop: Loop, block: RowBlock, search: Search[Found]) -> _InBlock[Found]:
    head: list[int] = []
    whole: list[Found] = []
    positions = head
    for position, is_hit in enumerate(map(search.judge, block.rows), block.start):
        if is_hit:
            positions.append(position)
        elif is_hit is not None:
            if positions is not head and len(positions) >= search.needed:
                whole.append(search.found(loop, Streak(positions, goes_on=False)))
            positions = []
    return _InBlock(head, whole, tail=None if positions is head else positions)


class _Errors(Search[Streak]):
    def judge(self, row: Row) -> bool | None:
        if row.status == RUNNING:
            return None
        return row.status == ERROR

    def found(self, loop: Loop, streak: Streak) -> Streak:
        return streak


def error_streaks(loop: Loop, needed: int) -> list[Streak]:
    return streaks(loop, _Errors(needed))


def same_error_streaks(loop: Loop, needed: int) -> list[Streak]:
    """Errors in a row that have the same reason."""
    known = _known_same_errors(loop)
    if needed not in known:
        parts = (part for streak in error_streaks(loop, needed) for part in _split_by_reason(loop, streak))
        known[needed] = [part for part in parts if len(part.positions) >= needed]
    return known[needed]


@once_per_loop
def _known_same_errors(loop: Loop) -> dict[int, list[Streak]]:
    return {}


def _split_by_reason(loop: Loop, streak: Streak) -> list[Streak]:
    rows = loop.rows
    parts: list[list[int]] = [[]]
    before = rows[streak.positions[0]].reason
    for position in streak.positions:
        reason = rows[position].reason
        if reason != before and without_incidentals(reason) != without_incidentals(before):
            parts.append([])
        parts[-1].append(position)
        before = reason
    return [Streak(part, goes_on=streak.goes_on and part is parts[-1]) for part in parts]


@lru_cache(maxsize=4096)
def without_incidentals(reason: str | None) -> str:
    """An error's reason without what differs each time it happens. Exit and HTTP codes stay."""
    return re.sub(_INCIDENTAL, "…", reason or "", flags=re.VERBOSE | re.IGNORECASE)
