"""Running totals, and what a keep costs."""

from typing import NamedTuple

from ..model.columns import both, either
from ..model.fields import ERROR, KEEP, OK
from ..model.trace import IS_FLOOR, Adjustment
from .annotations import Annotations


class Totals(NamedTuple):
    rows: int = 0
    keeps: int = 0
    errors: int = 0
    without_verdict: int = 0
    input_sum: int = 0
    output_sum: int = 0
    with_input: int = 0
    with_output: int = 0
    rows_without_tokens: int = 0
    floors: int = 0
    cache_read: int = 0
    with_cache: int = 0
    peak_input: int | None = None
    dry_rows: int = 0  # since the last keep
    dry_tokens: int = 0
    dry_without_tokens: int = 0
    longest_dry_spell: int = 0
    reported_usd: float = 0
    estimated_usd: float = 0
    with_reported_usd: int = 0
    with_estimated_usd: int = 0
    unpriced: int = 0

    @property
    def input(self) -> int | None:
        return self.input_sum if self.with_input else None

    @property
    def output(self) -> int | None:
        return self.output_sum if self.with_output else None

    @property
    def tokens(self) -> int | None:
        return self.input_sum + self.output_sum if self.with_input or self.with_output else None

    @property
    def is_floor(self) -> bool:
        return self.floors > 0 or min(self.with_input, self.with_output) < self.rows

    @property
    def has_verdicts(self) -> bool:
        """False while rows only say ok or error."""
        return not self.without_verdict or self.without_verdict + self.errors < self.rows

    @property
    def tokens_per_keep(self) -> int | None:
        return self.tokens // self.keeps if self.tokens is not None and self.keeps else None

    @property
    def tokens_per_row(self) -> int | None:
        """Over the rows that report any."""
        return None if self.tokens is None else self.tokens // (self.rows - self.rows_without_tokens)

    @property
    def tokens_since_keep(self) -> int | None:
        return None if self.tokens is None or 0 < self.dry_rows == self.dry_without_tokens else self.dry_tokens

    @property
    def cached_share(self) -> float | None:
        return min(1, self.cache_read / self.input_sum) if self.with_cache and self.input_sum else None

    @property
    def usd(self) -> float | None:
        priced = self.with_reported_usd or self.with_estimated_usd
        return round(self.reported_usd + self.estimated_usd, 8) + 0.0 if priced else None

    @property
    def usd_per_keep(self) -> float | None:
        return round(self.usd / self.keeps, 8) if self.usd is not None and self.keeps else None

    @property
    def usd_is_floor(self) -> bool:
        return self.usd is not None and (self.unpriced > 0 or self.floors > 0)

    def extended(self, annotations: Annotations, stop: int) -> "Totals":
        trace, start = annotations.trace, self.rows
        status, counted = trace.status[start:stop], trace.has_tokens(start, stop)
        inputs = trace.input.span(start, stop).tolist()
        with_input = self.with_input + trace.input.known(start, stop).count(1)
        spells = list(map(len, status.split(bytes([KEEP]))))
        dry = stop - spells[-1]
        before = self if len(spells) == 1 else Totals()
        spells[0] += self.dry_rows
        reported, estimated = trace.usd.known(start, stop), annotations.estimated_usd.known(start, stop)
        # A failed call is free. A cycle with no counts may have made many calls.
        billed = counted if annotations.steps else b"\1" * len(counted)
        return Totals(
            rows=stop,
            keeps=self.keeps + len(spells) - 1,
            errors=self.errors + status.count(ERROR),
            without_verdict=self.without_verdict + status.count(OK),
            input_sum=self.input_sum + sum(inputs),
            output_sum=self.output_sum + trace.output.total(start, stop),
            with_input=with_input,
            with_output=self.with_output + trace.output.known(start, stop).count(1),
            rows_without_tokens=self.rows_without_tokens + counted.count(0),
            floors=self.floors + trace.flags[start:stop].translate(IS_FLOOR).count(1),
            cache_read=self.cache_read + trace.cache_read.total(start, stop),
            with_cache=self.with_cache + trace.cache_read.known(start, stop).count(1),
            peak_input=max(self.peak_input or 0, max(inputs)) if with_input else None,
            dry_rows=spells[-1],
            dry_tokens=before.dry_tokens + trace.input.total(dry, stop) + trace.output.total(dry, stop),
            dry_without_tokens=before.dry_without_tokens + counted.count(0, dry - start),
            longest_dry_spell=max(self.longest_dry_spell, max(spells)),
            reported_usd=self.reported_usd + trace.usd.total(start, stop),
            estimated_usd=self.estimated_usd + annotations.estimated_usd.total(start, stop),
            with_reported_usd=self.with_reported_usd + reported.count(1),
            with_estimated_usd=self.with_estimated_usd + estimated.count(1),
            unpriced=self.unpriced + billed.count(1) - both(billed, either(reported, estimated)).count(1),
        )

    def adjusted(self, annotations: Annotations, adjustment: Adjustment) -> "Totals":
        trace, shares = annotations.trace, adjustment.shares
        totals = self._replace(
            input_sum=self.input_sum + sum(share.input for share in shares),
            output_sum=self.output_sum + sum(share.output for share in shares),
            cache_read=self.cache_read + sum(share.cache_read for share in shares),
            floors=self.floors - sum(IS_FLOOR[trace.flags[position]] for position in adjustment.settles),
        )
        if adjustment.usd is None:
            return totals._replace(unpriced=self.unpriced + any(share.input or share.output for share in shares))
        guesses = [annotations.estimated_usd[p] for p in adjustment.settles if trace.has_tokens(p, p + 1)[0]]
        return totals._replace(
            reported_usd=self.reported_usd + adjustment.usd,
            with_reported_usd=self.with_reported_usd + 1,
            estimated_usd=self.estimated_usd - sum(filter(None, guesses)),
            with_estimated_usd=self.with_estimated_usd - len(guesses) + guesses.count(None),
            unpriced=self.unpriced - guesses.count(None),
        )
