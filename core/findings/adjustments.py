"""An adjustment as the totals take it: what it adds, and how its dollars fall on the rows that it settles."""

from collections import defaultdict
from collections.abc import Iterable

from ..model.fields import INPUT_IS_FLOOR, OUTPUT_IS_FLOOR, USD_IS_ESTIMATE, USD_IS_FLOOR
from ..model.shares import Adjustment
from ..model.trace import Trace
from .cost import Cost
from .prices import Charge, Prices, Settlement

_ALL_MODELS = object()


class Entry:
    def __init__(self, trace: Trace, prices: Prices, adjustment: Adjustment, is_priced: bool) -> None:
        """One that `is_priced` is made of steps, whose prices have been worked out already."""
        self.adjustment, self.position = adjustment, adjustment.position
        self.settles = [position for position in adjustment.settles if position < trace.rows]
        self.first = min(self.position, *self.settles) if self.settles else self.position
        self.last = max(self.position, *self.settles) if self.settles else self.position
        if is_priced:
            source = "list" if adjustment.flags & USD_IS_ESTIMATE else "trace"
            settlement = Settlement([] if adjustment.usd is None else [Charge(None, adjustment.usd, source)])
        else:
            settled = adjustment._replace(position=max(0, self.position), settles=tuple(self.settles))
            settlement = prices.of_adjustment(trace, settled)
        self.charges, self.replaces = settlement.charges, settlement.replaces
        self.cost = self._cost()
        self._prices = prices
        self._parts: dict[int, float] | None = None

    def _cost(self) -> Cost:
        shares, flags = self.adjustment.shares, self.adjustment.flags
        reported = [each.usd for each in self.charges if each.usd is not None and each.source == "trace"]
        estimated = [each.usd for each in self.charges if each.usd is not None and each.source != "trace"]
        unpriced = [each.model for each in self.charges if each.usd is None]
        return Cost(
            input_sum=sum(share.input for share in shares),
            output_sum=sum(share.output for share in shares),
            cache_read=sum(share.cache_read for share in shares),
            cache_write=sum(share.cache_write for share in shares),
            cache_write_1h=sum(share.cache_write_1h for share in shares),
            with_input=int(bool(shares)),
            with_output=int(bool(shares)),
            with_cache=int(any(share.cache_read for share in shares)),
            floors=int(bool(flags & (OUTPUT_IS_FLOOR | INPUT_IS_FLOOR))),
            input_floors=int(bool(flags & INPUT_IS_FLOOR)),
            reported_usd=sum(reported),
            estimated_usd=sum(estimated),
            with_reported_usd=len(reported),
            with_estimated_usd=len(estimated),
            usd_floors=len(unpriced) + int(bool(flags & USD_IS_FLOOR)),
            unpriced_models=frozenset(filter(None, unpriced)),
        )

    def parts(self, trace: Trace) -> dict[int, float]:
        """Each replaced row's part of the reported dollars. It takes list prices, so ask only for a real split."""
        if self._parts is None:
            self._parts = self._split(trace)
        return self._parts

    def _split(self, trace: Trace) -> dict[int, float]:
        reported = {each.model: each.usd or 0 for each in self.charges if each.source == "trace"}
        sizes = {position: trace.tokens(position, position + 1)[0] for position in self.replaces}
        is_by_model = all(trace.model[position] in reported for position, size in sizes.items() if size)
        pools = defaultdict[object, list[int]](list)
        for position, size in sizes.items():
            if size:
                pools[trace.model[position] if is_by_model else _ALL_MODELS].append(position)
        parts: dict[int, float] = {}
        for pool, positions in pools.items():
            usd = sum(each for model, each in reported.items() if pool in (model, _ALL_MODELS))
            shares = [share for share in self.adjustment.shares if pool in (share.model, _ALL_MODELS)]
            beyond_rows = max(0, sum(share.input + share.output for share in shares))
            weights = self._listed(trace, positions)
            if weights is None:
                weights = [sizes[position] for position in positions]
                whole = sum(weights) + beyond_rows
            else:
                # What is left over the list prices is for the tokens that no row has, if there are any.
                whole = max(sum(weights), usd) if beyond_rows else sum(weights)
            parts |= {position: usd * weight / whole for position, weight in zip(positions, weights, strict=True)}
        return parts

    def _listed(self, trace: Trace, positions: list[int]) -> list[float] | None:
        """What each of these rows would cost alone, if all have a price."""
        prices: list[float] = []
        for run in runs(positions):
            for position, estimate in zip(run, self._prices.estimates(trace, run.start, run.stop), strict=True):
                if (usd := trace.usd[position] if estimate is None else estimate) is None:
                    return None
                prices.append(usd)
        return prices if sum(prices) > 0 else None


def runs(positions: Iterable[int]) -> list[range]:
    """Positions, in their order, as stretches of neighbours."""
    edges: list[list[int]] = []
    for position in positions:
        if edges and edges[-1][1] == position:
            edges[-1][1] += 1
        else:
            edges.append([position, position + 1])
    return [range(start, stop) for start, stop in edges]
