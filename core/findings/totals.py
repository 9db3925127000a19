"""What a loop's rows come to, and what a keep costs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..model.loop import Loop, once_per_cycle, once_per_loop
from ..model.records import ERROR, KEEP, RUNNING, Cycle, Row, spent_on
from ..model.usage import NOT_BILLED, Usage, add_up, as_floor


class Totals(NamedTuple):
    usage: Usage = NOT_BILLED
    rows: int = 0
    keeps: int = 0
    errors: int = 0
    running: int = 0
    commits: int = 0  # that stand
    rows_without_tokens: int = 0
    peak_input: int | None = None
    since_keep: Usage = NOT_BILLED
    rows_since_keep: int = 0  # without those that are running
    longest_without_keep: int = 0

    @property
    def tokens(self) -> int | None:
        return self.usage.tokens

    @property
    def usd(self) -> float | None:
        return self.usage.rounded_usd

    @property
    def tokens_per_keep(self) -> int | None:
        if self.tokens is None or not self.keeps:
            return None
        return self.tokens // self.keeps

    @property
    def usd_per_keep(self) -> float | None:
        if self.usd is None or not self.keeps:
            return None
        return round(self.usd / self.keeps, 8)

    @property
    def tokens_per_row(self) -> int | None:
        """Over the rows that report any."""
        counted = self.rows - self.rows_without_tokens
        if self.tokens is None or not counted:
            return None
        return self.tokens // counted

    @property
    def tokens_since_keep(self) -> int | None:
        if self.tokens is not None and self.since_keep.is_free:
            return 0
        return self.since_keep.tokens

    @property
    def usd_since_keep(self) -> float | None:
        if self.usd is not None and self.since_keep.is_free:
            return self.since_keep.rounded_usd or 0.0
        return self.since_keep.rounded_usd


@once_per_loop
def totals(loop: Loop) -> Totals:
    rows = counted_rows(loop)
    counts = Counter(statuses(loop))
    dry_spells = _dry_spells(statuses(loop))
    usage = spent_on(rows)
    since_keep = spent_on(rows[_last_keep(loop) + 1 :]) if counts[KEEP] else usage
    return Totals(
        usage=as_floor(usage) if loop.doubts else usage,
        rows=len(loop.rows),
        keeps=counts[KEEP],
        errors=counts[ERROR],
        running=counts[RUNNING],
        commits=sum(cycle.standing_commits for cycle in loop.cycles if cycle.commits),
        rows_without_tokens=_count_without_tokens(loop),
        peak_input=_peak_input(loop),
        since_keep=since_keep,
        rows_since_keep=dry_spells[-1],
        longest_without_keep=max(dry_spells),
    )


def total_of(loops: Iterable[Loop], has_lost_one: bool = False) -> Totals:
    """Of several loops. Streaks and what was spent since a keep are one loop's, and are left empty."""
    each = [totals(loop) for loop in loops]
    usage = add_up(one.usage for one in each)
    peaks = [one.peak_input for one in each if one.peak_input is not None]
    return Totals(
        usage=as_floor(usage) if has_lost_one else usage,
        rows=sum(one.rows for one in each),
        keeps=sum(one.keeps for one in each),
        errors=sum(one.errors for one in each),
        running=sum(one.running for one in each),
        commits=sum(one.commits for one in each),
        rows_without_tokens=sum(one.rows_without_tokens for one in each),
        peak_input=max(peaks, default=None),
    )


def counted_rows(loop: Loop) -> Sequence[Row]:
    """The rows, and after them the steps of a join that are in no cycle yet."""
    if loop.unit == "cycle" and loop.later_steps:
        return (*loop.cycles, *loop.later_steps)
    return loop.rows


def has_verdicts(loop: Loop) -> bool:
    """Whether its rows are keeps and discards, which steps never are."""
    return loop.unit == "cycle" and loop.has_verdicts


def cycles_are_turns(loop: Loop) -> bool:
    """Then every step is in a cycle, and what was worked out of a cycle can be kept until it changes."""
    return bool(loop.cycles) and loop.cycles[0].turn is not None


@once_per_loop
def statuses(loop: Loop) -> list[str]:
    return [row.status for row in loop.rows]


@once_per_loop
def row_inputs(loop: Loop) -> list[int | None]:
    return [row.usage.input for row in loop.rows]


@once_per_loop
def row_tokens(loop: Loop) -> list[int | None]:
    return [row.usage.tokens for row in loop.rows]


@once_per_loop
def dollars(loop: Loop) -> list[float | None]:
    """What each row cost. Where any row has a price, one that used no tokens has cost 0."""
    costs = [row.usage.usd for row in loop.rows]
    if None not in costs or totals(loop).usd is None:
        return costs
    return [0.0 if _is_known_to_be_free(row.usage) else row.usage.usd for row in loop.rows]


@once_per_loop
def unpriced_models(loop: Loop) -> list[str]:
    usage = totals(loop).usage
    if usage.usd is not None and not usage.usd_is_floor:
        return []
    if loop.unit == "step":
        return sorted(_unpriced_in(loop.steps))
    models = _unpriced_in([cycle for cycle in loop.cycles if not cycle.steps])
    models |= _unpriced_in(loop.later_steps)
    for cycle in loop.cycles:
        if cycle.steps:
            models |= _unpriced_steps_of(cycle)
    return sorted(models)


@once_per_cycle
def _unpriced_steps_of(cycle: Cycle) -> set[str]:
    return _unpriced_in(cycle.steps)


def _unpriced_in(rows: Sequence[Row]) -> set[str]:
    shares = (share for row in rows if row.model or row.shares or row.remainder for share in row.parts + row.remainder)
    return {share.model for share in shares if share.model and share.usage.usd is None and share.usage.tokens}


def _is_known_to_be_free(usage: Usage) -> bool:
    return usage.usd is None and usage.tokens == 0 and usage.is_free


def _last_keep(loop: Loop) -> int:
    """There must be one."""
    newest_first = statuses(loop)[::-1]
    return len(newest_first) - 1 - newest_first.index(KEEP)


def _dry_spells(all_statuses: list[str]) -> list[int]:
    """How many rows came before each keep, and after the last. A running row is in no spell."""
    ended = [status for status in all_statuses if status != RUNNING]
    keeps = [position for position, status in enumerate(ended) if status == KEEP]
    return [keep - before - 1 for before, keep in pairwise([-1, *keeps, len(ended)])]


def _count_without_tokens(loop: Loop) -> int:
    if None not in row_inputs(loop):
        return 0
    return row_tokens(loop).count(None)


def _peak_input(loop: Loop) -> int | None:
    """Of one call where that is known, and else of a whole cycle."""
    inputs = row_inputs(loop)
    if loop.unit == "cycle":
        inputs = [cycle.peak_input or whole for cycle, whole in zip(loop.cycles, inputs, strict=True)]
        inputs += [step.usage.input for step in loop.later_steps]
    return max([size for size in inputs if size is not None], default=None)
