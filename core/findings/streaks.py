"""Rows in a row that have something in common, such as one error, as several rules look for."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..model.alerts import Alert, Rule
from ..model.loop import Loop, once_per_loop
from ..model.records import ERROR, RUNNING
from .totals import statuses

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


def streaks(hits: Iterable[bool | None], needed: int) -> list[Streak]:
    """Those of `needed` rows or more. True adds a row to a streak, False ends it, and None does neither."""
    found: list[Streak] = []
    positions: list[int] = []
    for position, is_hit in enumerate(hits):
        if is_hit:
            positions.append(position)
        elif positions and is_hit is not None:
            if len(positions) >= needed:
                found.append(Streak(positions, goes_on=False))
            positions = []
    if len(positions) >= needed:
        found.append(Streak(positions, goes_on=True))
    return found


def error_streaks(loop: Loop, needed: int) -> list[Streak]:
    if ERROR not in statuses(loop):
        return []
    return streaks([None if status == RUNNING else status == ERROR for status in statuses(loop)], needed)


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
