"""Tokens and dollars: of one model call, of a cycle or of a whole night. None means unknown."""

from collections import defaultdict
from collections.abc import Iterable
from math import fsum

from msgspec import Struct
from msgspec.structs import replace


class Usage(Struct, frozen=True, gc=False):
    input: int | None = None  # cache reads and writes included
    output: int | None = None  # reasoning included
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None  # the part of `cache_write` that is kept for an hour
    unsplit: int | None = None  # tokens of a log that gives only their total
    usd: float | None = None
    usd_is_estimate: bool = False
    usd_is_floor: bool = False  # a part has no price, or a price for too few tokens
    output_is_floor: bool = False
    input_is_floor: bool = False  # the log leaves out whole calls, so the output is short too
    was_billed: bool = True  # False for a refused call: it has no counts, and none are missing

    @property
    def tokens(self) -> int | None:
        if self.input is None and self.output is None:
            return self.unsplit
        return (self.input or 0) + (self.output or 0) + (self.unsplit or 0)

    @property
    def is_floor(self) -> bool:
        """Whether the true count of tokens may be higher."""
        return self.input_is_floor or self.output_is_floor

    @property
    def lacks_counts(self) -> bool:
        return (self.input is None or self.output is None) and self.unsplit is None and self.was_billed

    @property
    def is_free(self) -> bool:
        """Whether it costs nothing at any price."""
        return not self.tokens and not self.lacks_counts

    @property
    def rounded_usd(self) -> float | None:
        """Without the noise that sums of fractions leave. Adding 0.0 turns -0.0 into 0.0."""
        return None if self.usd is None else round(self.usd, 8) + 0.0

    @property
    def cached_share(self) -> float | None:
        if self.cache_read is None or not self.input:
            return None
        return min(1, self.cache_read / self.input)

    def plus(self, other: "Usage") -> "Usage":
        """The counts of two parts of one call. `add_up` is for totals."""
        return Usage(
            input=_sum_of_known(self.input, other.input),
            output=_sum_of_known(self.output, other.output),
            cache_read=_sum_of_known(self.cache_read, other.cache_read),
            cache_write=_sum_of_known(self.cache_write, other.cache_write),
            cache_write_1h=_sum_of_known(self.cache_write_1h, other.cache_write_1h),
        )

    def minus(self, other: "Usage") -> "Usage":
        """The counts that are left without a part. None falls below zero."""
        return Usage(
            input=_left_of(self.input, other.input),
            output=_left_of(self.output, other.output),
            cache_read=_left_of(self.cache_read, other.cache_read),
            cache_write=_left_of(self.cache_write, other.cache_write),
            cache_write_1h=_left_of(self.cache_write_1h, other.cache_write_1h),
        )

    def covers(self, other: "Usage") -> bool:
        return (self.input or 0) >= (other.input or 0) and (self.output or 0) >= (other.output or 0)


UNKNOWN = Usage()
NOT_BILLED = Usage(was_billed=False)


class Share(Struct, frozen=True, gc=False):
    """One model's part of some usage."""

    model: str | None
    usage: Usage


class ClientTotal(Struct, frozen=True, gc=False):
    """What a client says that some calls came to. It is trusted over the sum of their own lines."""

    shares: tuple[Share, ...]  # each with its dollars, if the client gives them by model
    usd: float | None = None  # for all of it; None leaves a share without dollars to be priced
    counts_asides: bool = True  # False if its tokens are the main agent's alone


def add_up(usages: Iterable[Usage]) -> Usage:
    """The total, which is a floor if a part is unknown. How the parts are grouped never changes it."""
    parts = [each for each in usages if each.was_billed]
    if not parts:
        return NOT_BILLED
    inputs = [each.input for each in parts if each.input is not None]
    outputs = [each.output for each in parts if each.output is not None]
    unsplit = [each.unsplit for each in parts if each.unsplit is not None]
    dollars = [each.usd for each in parts if each.usd is not None]

    has_counts = bool(inputs or outputs or unsplit)
    all_have_counts = len(inputs) == len(outputs) == len(parts)
    lacks_some_counts = has_counts and not all_have_counts and any(each.lacks_counts for each in parts)
    lacks_a_price = any(not each.is_free for each in parts if each.usd is None)
    return Usage(
        input=_total(inputs),
        output=_total(outputs),
        cache_read=_total([each.cache_read for each in parts if each.cache_read is not None]),
        cache_write=_total([each.cache_write for each in parts if each.cache_write]),
        cache_write_1h=_total([each.cache_write_1h for each in parts if each.cache_write_1h]),
        unsplit=_total(unsplit),
        usd=fsum(dollars) if dollars else None,
        usd_is_estimate=any(each.usd_is_estimate for each in parts if each.usd is not None),
        usd_is_floor=bool(dollars) and (lacks_a_price or any(each.usd_is_floor for each in parts)),
        output_is_floor=lacks_some_counts or any(each.output_is_floor for each in parts),
        input_is_floor=any(each.input_is_floor for each in parts),
    )


def as_floor(usage: Usage) -> Usage:
    """For a total that is known to leave something out."""
    return replace(usage, input_is_floor=True, usd_is_floor=usage.usd is not None, was_billed=True)


def by_model(shares: Iterable[Share]) -> dict[str | None, Usage]:
    parts = defaultdict[str | None, list[Usage]](list)
    for share in shares:
        parts[share.model].append(share.usage)
    return {model: add_up(usages) for model, usages in parts.items()}


def _total(counts: list[int]) -> int | None:
    return sum(counts) if counts else None


def _sum_of_known(*counts: int | None) -> int | None:
    return _total([each for each in counts if each is not None])


def _left_of(whole: int | None, part: int | None) -> int | None:
    return None if whole is None else max(0, whole - (part or 0))
