"""What some rows and adjustments come to. Every total is a sum of these, so grouping rows changes none."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Self

from ..model.fields import INPUT_IS_FLOOR, OUTPUT_IS_FLOOR, USD_IS_ESTIMATE, USD_IS_FLOOR, Row
from ..model.shares import Adjustment, Share

if TYPE_CHECKING:
    from .summary import Summary


@dataclass(frozen=True, repr=False)
class Cost:
    """A field named `with_…` counts the rows and adjustments that gave such a figure."""

    input_sum: int = 0
    output_sum: int = 0
    unsplit: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    with_input: int = 0
    with_output: int = 0
    with_unsplit: int = 0
    with_cache: int = 0
    floors: int = 0  # how many are known to be short
    input_floors: int = 0  # how many of those leave out whole calls
    incomplete: int = 0  # how many lack an input or an output
    reported_usd: float = 0
    estimated_usd: float = 0
    with_reported_usd: int = 0
    with_estimated_usd: int = 0
    usd_floors: int = 0  # how many have no price, or a price for too few tokens
    unpriced_models: frozenset[str] = frozenset()
    peak_input: int | None = None

    def __add__(self, other: "Cost") -> Self:
        # Much quicker than `replace`, and a night takes some for each of its cycles.
        total = object.__new__(type(self))
        summed, theirs = vars(total), vars(other)
        summed.update(vars(self))
        summed.update({name: summed[name] + theirs[name] for name in _SUMMED if theirs[name]})
        summed["unpriced_models"] = self.unpriced_models | other.unpriced_models
        if other.peak_input is not None:
            summed["peak_input"] = max(self.peak_input or 0, other.peak_input)
        return total

    def __sub__(self, part: "Cost") -> "Cost":
        """What the other rows come to. Their peak and their unpriced models cannot be told."""
        mine, theirs = vars(self), vars(part)
        return Cost(**{name: mine[name] - theirs[name] for name in _SUMMED})

    @property
    def input(self) -> int | None:
        return self.input_sum if self.with_input else None

    @property
    def output(self) -> int | None:
        return self.output_sum if self.with_output else None

    @property
    def tokens(self) -> int | None:
        is_known = self.with_input or self.with_output or self.with_unsplit
        return self.input_sum + self.output_sum + self.unsplit if is_known else None

    @property
    def is_floor(self) -> bool:
        return self.floors > 0 or self.incomplete > 0

    @property
    def tokens_are_floor(self) -> bool:
        """As `is_floor`, but not where the rows simply have no counts."""
        return self.floors > 0 if self.tokens is None else self.is_floor

    @property
    def cached_share(self) -> float | None:
        return min(1, self.cache_read / self.input_sum) if self.with_cache and self.input_sum else None

    @property
    def usd(self) -> float | None:
        is_known = self.with_reported_usd or self.with_estimated_usd
        # Adding 0.0 turns the -0.0 that rounding can leave into 0.0.
        return round(self.reported_usd + self.estimated_usd, 8) + 0.0 if is_known else None

    @property
    def usd_is_estimate(self) -> bool:
        return self.with_estimated_usd > 0

    @property
    def usd_is_floor(self) -> bool:
        return self.usd is not None and self.usd_floors > 0

    @property
    def flags(self) -> int:
        """What a row that stands for all this must say of itself."""
        holds = {
            INPUT_IS_FLOOR: self.input_floors,
            OUTPUT_IS_FLOOR: self.is_floor,
            USD_IS_ESTIMATE: self.usd_is_estimate,
            USD_IS_FLOOR: self.usd_floors,
        }
        return sum(flag for flag, is_so in holds.items() if is_so)

    def fill(self, row: Row) -> Row:
        row.input, row.output, row.peak_input = self.input, self.output, self.peak_input
        row.unsplit = self.unsplit if self.with_unsplit else None
        row.cache_read = self.cache_read if self.with_cache else None
        row.cache_write, row.cache_write_1h = self.cache_write or None, self.cache_write_1h or None
        row.usd = self._exact_usd()
        row.flags |= self.flags
        return row

    def as_adjustment(self, position: int) -> Adjustment:
        """For steps that lie in no row of a trace that is made of steps."""
        cache = {"cache_read": self.cache_read, "cache_write": self.cache_write, "cache_write_1h": self.cache_write_1h}
        shares = () if self.tokens is None else (Share(None, self.input_sum + self.unsplit, self.output_sum, **cache),)
        return Adjustment(position, shares, self._exact_usd(), flags=self.flags)

    def _exact_usd(self) -> float | None:
        """Not rounded, since it will be summed again."""
        return None if self.usd is None else self.reported_usd + self.estimated_usd


_SUMMED = [each.name for each in fields(Cost) if each.default == 0]


def cost_of_steps(steps: "Summary", ranges: Iterable[range], adjustments: Iterable[Adjustment] = ()) -> Cost:
    """One group's part of the totals, such as a cycle's."""
    return steps.annotations.ledger.cost_of_group(list(ranges), adjustments)
