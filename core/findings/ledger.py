"""What each row and adjustment counts for. A row that an adjustment settles is counted through that, and not priced."""

from bisect import bisect_left
from collections.abc import Iterable
from copy import copy
from itertools import compress
from math import fsum
from operator import attrgetter

from ..model.columns import Numbers, both, either, one_where, one_where_flagged, put
from ..model.fields import INPUT_IS_FLOOR, USD_IS_ESTIMATE, USD_IS_FLOOR
from ..model.shares import Adjustment
from ..model.trace import IS_ERROR, IS_FLOOR, Trace
from .adjustments import Entry, runs
from .cost import Cost
from .prices import Prices

_POSITION = attrgetter("position")
_NOT = one_where(0)
_INPUT_IS_FLOOR = one_where_flagged(INPUT_IS_FLOOR)
_USD_IS_ESTIMATE, _USD_IS_FLOOR = one_where_flagged(USD_IS_ESTIMATE), one_where_flagged(USD_IS_FLOOR)


def _without(rows: bytes | bytearray, others: bytes | bytearray) -> bytes | bytearray:
    """Of two columns of 0s and 1s, where only the first has a 1."""
    return both(rows, others.translate(_NOT)) if 1 in others and 1 in rows else rows


def _span(marks: bytearray, start: int, stop: int) -> bytearray:
    return marks[start:stop].ljust(stop - start, b"\0")


class Ledger:
    def __init__(self, trace: Trace, prices: Prices, is_of_derived_rows: bool) -> None:
        self.trace, self.prices = trace, prices
        self.entries: list[Entry] = []  # by position
        self.usd = Numbers("d")  # unknown for a row that is replaced
        self._is_of_derived_rows = is_of_derived_rows
        self._is_estimate = bytearray()
        # These reach only as far as the last row that an entry settles.
        self._is_settled, self._is_replaced = bytearray(), bytearray()
        self._replaced_by: list[Entry | None] = []

    def following(self, trace: Trace, adjustments: list[Adjustment], changed: int) -> tuple["Ledger", int]:
        """A ledger for a later state of the trace, and the first row that it must be written from."""
        ledger = copy(self)
        ledger.trace, ledger.usd = trace, self.usd.view()
        kept = 0
        for entry, adjustment in zip(self.entries, adjustments, strict=False):
            if entry.adjustment is not adjustment or entry.last >= changed:
                break
            kept += 1
        added = [Entry(trace, self.prices, each, self._is_of_derived_rows) for each in adjustments[kept:]]
        if touched := self.entries[kept:] + added:
            changed = max(0, min(changed, *(entry.first for entry in touched)))
            ledger.entries = self.entries[:kept] + added
            ledger._mark_settled(changed)
        return ledger, changed

    def _mark_settled(self, start: int) -> None:
        later = [entry for entry in self.entries if entry.settles and entry.last >= start]
        room = max(start, *(entry.last + 1 for entry in later)) if later else min(start, len(self._is_settled))
        self._is_settled = self._is_settled[:start].ljust(room, b"\0")
        self._is_replaced = self._is_replaced[:start].ljust(room, b"\0")
        self._replaced_by = self._replaced_by[:start]
        self._replaced_by += [None] * (room - len(self._replaced_by))
        for entry in later:
            for position in entry.settles:
                self._is_settled[position] = 1
            for position in entry.replaces:
                self._is_replaced[position], self._replaced_by[position] = 1, entry

    def unshare(self) -> None:
        self.usd.unshare()
        self._is_estimate = self._is_estimate[:]

    def write(self, start: int, stop: int) -> None:
        trace, replaced = self.trace, _span(self._is_replaced, start, stop)
        if 1 in replaced:
            estimates: list[float | None] = [None] * (stop - start)
            for run in runs(compress(range(start, stop), replaced.translate(_NOT))):
                estimates[run.start - start : run.stop - start] = self.prices.estimates(trace, run.start, run.stop)
        else:
            estimates = self.prices.estimates(trace, start, stop)
        is_estimate = trace.flags[start:stop].translate(_USD_IS_ESTIMATE)
        if 1 in replaced or estimates.count(None) < len(estimates):
            reported = trace.usd.values(start, stop)
            choices = zip(estimates, reported, replaced, strict=True)
            self.usd.write(start, [usd if ours is None and not gone else ours for ours, usd, gone in choices])
            is_estimate = either(is_estimate, bytes([each is not None for each in estimates]))
        elif trace.usd or self.usd:
            is_complete = 0 not in trace.usd.known(start, stop)
            self.usd.write(start, (trace.usd.span if is_complete else trace.usd.values)(start, stop))
        put(self._is_estimate, start, is_estimate)

    def entries_in(self, start: int, stop: int) -> list[Entry]:
        """Those that follow these rows. The first row also has those that came before any row."""
        first = bisect_left(self.entries, start, key=_POSITION) if start > 0 else 0
        return self.entries[first : bisect_left(self.entries, stop, key=_POSITION)]

    def is_estimate(self, position: int) -> bool:
        return bool(self._is_estimate[position]) or self._replacing(position) is not None

    def dollars(self, start: int, stop: int) -> list[float | None]:
        """What each row cost. One that is replaced has its part of the adjustment's dollars."""
        dollars = self.usd.values(start, stop)
        for position in compress(range(start, stop), self._is_replaced[start:stop]):
            dollars[position - start] = self.part_of(position)
        return dollars

    def part_of(self, position: int) -> float | None:
        entry = self._replacing(position)
        return entry.parts(self.trace).get(position) if entry else None

    def replaced_rows(self, entry: Entry) -> list[int]:
        """Where two entries replace a row, it is the later one's."""
        return [position for position in entry.replaces if self._replaced_by[position] is entry]

    def _replacing(self, position: int) -> Entry | None:
        return self._replaced_by[position] if position < len(self._replaced_by) else None

    def cost_of_group(self, ranges: list[range], adjustments: Iterable[Adjustment]) -> Cost:
        """Where an entry and a row that it replaces are in different groups, the row's part goes with the row."""
        entries = [
            entry
            for adjustment in adjustments
            for entry in self.entries_in(adjustment.position, adjustment.position + 1)
            if entry.adjustment is adjustment
        ]
        costs = [self.cost_of_rows(rows.start, rows.stop) for rows in ranges] + [entry.cost for entry in entries]
        inside = {p for rows in ranges for p in compress(rows, self._is_replaced[rows.start : rows.stop])}
        paid_here = {position for entry in entries for position in self.replaced_rows(entry)}
        if gained := [part for part in map(self.part_of, inside - paid_here) if part is not None]:
            costs.append(Cost(reported_usd=fsum(gained), with_reported_usd=len(gained)))
        if lost := [part for part in map(self.part_of, paid_here - inside) if part is not None]:
            costs.append(Cost(reported_usd=-fsum(lost)))
        return sum(costs[1:], costs[0]) if costs else Cost()

    def cost_of_rows(self, start: int, stop: int) -> Cost:
        """Without their adjustments."""
        trace = self.trace
        has_input, has_output = trace.input.known(start, stop), trace.output.known(start, stop)
        has_unsplit, is_derived = trace.unsplit.known(start, stop), self._made_of_steps(start, stop)
        flags, is_settled = trace.flags[start:stop], _span(self._is_settled, start, stop)
        is_short = _without(flags.translate(IS_FLOOR), is_settled)
        incomplete = 0
        if 0 in has_input or 0 in has_output:
            excused = either(either(has_unsplit, is_derived), is_settled)
            if trace.unit == "step":
                excused = either(excused, self._refused_calls(start, stop))
            incomplete = either(both(has_input, has_output), excused).count(0)
        inputs = trace.input.span(start, stop).tolist()
        peaks = inputs
        if 1 in is_derived:
            peaks = [*compress(inputs, is_derived.translate(_NOT)), *trace.peak_input.span(start, stop)]
        is_priced = self.usd.known(start, stop)
        is_estimate = both(is_priced, self._is_estimate[start:stop]) if self.usd else b""
        estimated = fsum(compress(self.usd.span(start, stop), is_estimate)) if 1 in is_estimate else 0
        unpriced, unpriced_models = self._unpriced(start, stop, is_priced, is_derived)
        priced_short = _without(is_short, is_derived).count(1) + flags.translate(_USD_IS_FLOOR).count(1)
        return Cost(
            input_sum=sum(inputs),
            output_sum=trace.output.total(start, stop),
            unsplit=trace.unsplit.total(start, stop),
            cache_read=trace.cache_read.total(start, stop),
            cache_write=trace.cache_write.total(start, stop),
            cache_write_1h=trace.cache_write_1h.total(start, stop),
            with_input=has_input.count(1),
            with_output=has_output.count(1),
            with_unsplit=has_unsplit.count(1),
            with_cache=trace.cache_read.known(start, stop).count(1) if trace.cache_read else 0,
            floors=is_short.count(1),
            input_floors=both(is_short, flags.translate(_INPUT_IS_FLOOR)).count(1) if 1 in is_short else 0,
            incomplete=incomplete,
            reported_usd=self.usd.total(start, stop) - estimated,
            estimated_usd=estimated,
            with_reported_usd=is_priced.count(1) - is_estimate.count(1),
            with_estimated_usd=is_estimate.count(1),
            usd_floors=unpriced + priced_short,
            unpriced_models=unpriced_models,
            peak_input=max(peaks) if 1 in has_input else None,
        )

    def _made_of_steps(self, start: int, stop: int) -> bytes | bytearray:
        """A loop's own row may count its steps too. One from a saved report has their peak as well."""
        has_steps = self.trace.steps.known(start, stop)
        if self._is_of_derived_rows or 1 not in has_steps:
            return has_steps
        return both(has_steps, self.trace.peak_input.known(start, stop))

    def is_free(self, start: int, stop: int) -> bytes | bytearray:
        """Rows that say they used no tokens, and so cost nothing at any price."""
        trace, is_free = self.trace, bytearray(stop - start)
        is_split = both(trace.input.known(start, stop), trace.output.known(start, stop))
        counts = trace.input.span(start, stop), trace.output.span(start, stop), trace.unsplit.span(start, stop)
        is_counted = either(is_split, trace.unsplit.known(start, stop))
        # Such rows are few, and searching the bytes for an input of 0 is far quicker than looking at each row.
        inputs, width = counts[0].tobytes(), counts[0].itemsize
        found = inputs.find(bytes(width)) if 1 in is_counted else -1
        while found >= 0:
            index = (found + width - 1) // width
            is_free[index] = is_counted[index] and not any(column[index] for column in counts)
            found = inputs.find(bytes(width), (index + 1) * width)
        return is_free

    def _refused_calls(self, start: int, stop: int) -> bytes | bytearray:
        """Errors with no counts. A provider bills none; where it may have, the reader marks the row as short."""
        return _without(self.trace.status[start:stop].translate(IS_ERROR), self.trace.has_tokens(start, stop))

    def _unpriced(
        self, start: int, stop: int, is_priced: bytearray, is_derived: bytes | bytearray
    ) -> tuple[int, frozenset[str]]:
        """How many rows lack a price, or part of one, and the models that are to blame."""
        trace, count, models = self.trace, 0, set[str | None]()
        if 0 in is_priced:
            is_missing = _without(is_priced.translate(_NOT), either(_span(self._is_replaced, start, stop), is_derived))
            # A failed call is free. A cycle with no counts may have made many calls.
            if trace.unit == "step":
                is_missing = both(is_missing, trace.has_tokens(start, stop))
            if 1 in is_missing:
                is_missing = _without(is_missing, self.is_free(start, stop))
            count = is_missing.count(1)
            if count and trace.model:
                has_counts = both(is_missing, trace.has_tokens(start, stop))
                models |= {trace.model.distinct[c] for c in set(compress(trace.model.codes(start, stop), has_counts))}
        for position in filter(trace.shares.__contains__, range(start, stop) if trace.shares else ()):
            if self._is_estimate[position] and not is_derived[position - start]:
                missing = [charge.model for charge in self.prices.of_row(trace, position) if charge.usd is None]
                count += len(missing)
                models.update(missing)
        return count, frozenset(filter(None, models))
