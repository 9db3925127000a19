"""What a loop's rows come to, and what a keep costs."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..model.loop import Loop, once_per_cycle, once_per_loop
from ..model.records import ERROR, KEEP, RUNNING, Cycle, Row, spent_on
from ..model.usage import NOT_BILLED, Usage, add_up, as_floor
from .blocks import RowBlock, blocks, of_each_row, once_per_block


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
    rows_before_keep: int = 0  # before the first; known only of a block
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
    parts = [_totals_of_block(block) for block in blocks(loop)]
    later_steps = _later_steps(loop)
    if later_steps:
        peak = _peak_input(later_steps)
        parts.append(Totals(usage=spent_on(later_steps), since_keep=spent_on(later_steps), peak_input=peak))
    total = _side_by_side(parts, is_floor=bool(loop.doubts))
    if loop.unit == "step":
        total = total._replace(commits=_standing_commits(loop.cycles))

    since_keep: list[Usage] = []
    rows_since_keep = longest = 0
    for part in parts:
        longest = max(longest, part.longest_without_keep, rows_since_keep + part.rows_before_keep)
        if part.keeps:
            since_keep, rows_since_keep = [], 0
        since_keep.append(part.since_keep)
        rows_since_keep += part.rows_since_keep
    return total._replace(since_keep=add_up(since_keep), rows_since_keep=rows_since_keep, longest_without_keep=longest)


def total_of(loops: Iterable[Loop], has_lost_one: bool = False) -> Totals:
    """Of several loops. Streaks and what was spent since a keep are one loop's, and are left empty."""
    return _side_by_side([totals(loop) for loop in loops], is_floor=has_lost_one)


def spent_in(block: RowBlock) -> Usage:
    return _totals_of_block(block).usage


@once_per_block
def _totals_of_block(rows: Sequence[Row]) -> Totals:
    all_statuses = [row.status for row in rows]
    keeps = [position for position, status in enumerate(all_statuses) if status == KEEP]
    dry_spells = _dry_spells(all_statuses)
    usage = spent_on(rows)
    return Totals(
        usage=usage,
        rows=len(rows),
        keeps=len(keeps),
        errors=all_statuses.count(ERROR),
        running=all_statuses.count(RUNNING),
        commits=_standing_commits(rows),
        rows_without_tokens=sum(row.usage.tokens is None for row in rows if row.usage.input is None),
        peak_input=_peak_input(rows),
        since_keep=spent_on(rows[keeps[-1] + 1 :]) if keeps else usage,
        rows_since_keep=dry_spells[-1],
        rows_before_keep=dry_spells[0],
        longest_without_keep=max(dry_spells),
    )


def _side_by_side(parts: Sequence[Totals], is_floor: bool) -> Totals:
    """Those totals that do not depend on the order of the parts."""
    usage = add_up(part.usage for part in parts)
    peaks = [part.peak_input for part in parts if part.peak_input is not None]
    return Totals(
        usage=as_floor(usage) if is_floor else usage,
        rows=sum(part.rows for part in parts),
        keeps=sum(part.keeps for part in parts),
        errors=sum(part.errors for part in parts),
        running=sum(part.running for part in parts),
        commits=sum(part.commits for part in parts),
        rows_without_tokens=sum(part.rows_without_tokens for part in parts),
        peak_input=max(peaks, default=None),
    )


def _dry_spells(all_statuses: list[str]) -> list[int]:
    """How many rows came before each keep, and after the last. A running row is in no spell."""
    ended = [status for status in all_statuses if status != RUNNING]
    keeps = [position for position, status in enumerate(ended) if status == KEEP]
    return [keep - before - 1 for before, keep in pairwise([-1, *keeps, len(ended)])]


def _standing_commits(rows: Sequence[Row]) -> int:
    return sum(row.standing_commits for row in rows if isinstance(row, Cycle) and (row.commits or row.saved))


def _peak_input(rows: Sequence[Row]) -> int | None:
    """Of one call where that is known, and else of a whole cycle."""
    inputs = [getattr(row, "peak_input", None) or row.usage.input for row in rows]
    return max([size for size in inputs if size is not None], default=None)


def _later_steps(loop: Loop) -> Sequence[Row]:
    return loop.later_steps if loop.unit == "cycle" else ()


def counted_rows(loop: Loop) -> Sequence[Row]:
    """The rows, and after them the steps of a join that are in no cycle yet."""
    return (*loop.rows, *_later_steps(loop))


def has_verdicts(loop: Loop) -> bool:
    """Whether its rows are keeps and discards, which steps never are."""
    return loop.unit == "cycle" and loop.has_verdicts


def cycles_are_turns(loop: Loop) -> bool:
    """Then every step is in a cycle, and what was worked out of a cycle can be kept until it changes."""
    return bool(loop.cycles) and loop.cycles[0].turn is not None


def cost_of(row: Row) -> float | None:
    """In dollars. A row that used no tokens has cost 0 at any price."""
    usage = row.usage
    if usage.usd is None and usage.tokens == 0 and usage.is_free:
        return 0.0
    return usage.usd


statuses = of_each_row(lambda row: row.status)
row_tokens = of_each_row(lambda row: row.usage.tokens)
_costs = of_each_row(cost_of)


@once_per_loop
def dollars(loop: Loop) -> list[float | None]:
    """What each row cost, if any row has a price."""
    if totals(loop).usd is None:
        return [None] * len(loop.rows)
    return _costs(loop)


@once_per_loop
def unpriced_models(loop: Loop) -> list[str]:
    usage = totals(loop).usage
    if usage.usd is not None and not usage.usd_is_floor:
        return []
    models = _unpriced_in(_later_steps(loop))
    for block in blocks(loop):
        models |= _unpriced_in_block(block)
    return sorted(models)


@once_per_block
def _unpriced_in_block(rows: Sequence[Row]) -> set[str]:
    models: set[str] = set()
    without_steps: list[Row] = []
    for row in rows:
        if isinstance(row, Cycle) and row.steps:
            models |= _unpriced_steps_of(row)
        else:
            without_steps.append(row)
    return models | _unpriced_in(without_steps)


@once_per_cycle
def _unpriced_steps_of(cycle: Cycle) -> set[str]:
    return _unpriced_in(cycle.steps)


def _unpriced_in(rows: Sequence[Row]) -> set[str]:
    shares = (share for row in rows if row.model or row.shares or row.remainder for share in row.parts + row.remainder)
    return {share.model for share in shares if share.model and share.usage.usd is None and share.usage.tokens}
