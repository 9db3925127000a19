"""A session's own totals settle those of its rows, which lack compaction calls, side calls and some output."""

from dataclasses import dataclass
from itertools import groupby

from ...model.fields import ASIDE
from ...model.trace import Adjustment, Share, Trace
from .meter import Spent


@dataclass(slots=True, eq=False)
class Settlement:
    spent: Spent
    positions: list[int]
    turn: int | None
    running_total: Spent | None = None  # of a `cost-state` line, for a fork to start from
    adjustment: int | None = None

    def apply(self, trace: Trace) -> None:
        """Adds what was spent beyond the rows. It is applied again when a row of its turns comes or changes late."""
        trace.save()
        if self.adjustment is not None:  # it is moved, since adjustments are kept in the order of their positions
            trace.adjust(Adjustment(trace.adjustments[self.adjustment].position, ()), self.adjustment)
        shares, positions = self.spent.shares, self.positions
        if None in self.spent.by_model:  # plain `usage` is the main loop's alone
            positions = [position for position in positions if not trace.flags[position] & ASIDE]
            model = trace.model[positions[0]] if positions else None
            shares = tuple(share._replace(model=model, usd=self.spent.usd) for share in shares)
        shares = (*shares, *_taken_back(trace, positions))
        self.adjustment = trace.adjust(
            Adjustment(trace.rows - 1, shares, self.spent.usd, tuple(self.positions), self.turn)
        )


def _taken_back(trace: Trace, positions: list[int]) -> list[Share]:
    """The rows' counts by model, made negative."""
    columns = (trace.input, trace.output, trace.cache_read, trace.cache_write, trace.cache_write_1h)
    counts: dict[str | None, list[list[int]]] = {}
    for position in positions:
        for share in trace.shares.get(position, ()):
            row = [share.input, share.output, share.cache_read, share.cache_write, share.cache_write_1h]
            counts.setdefault(share.model, []).append(row)
        if position not in trace.shares:
            counts.setdefault(trace.model[position], []).append([column[position] or 0 for column in columns])
    taken: list[Share] = []
    for model, rows in counts.items():
        tokens, output, read, written, written_1h = (-sum(values) for values in zip(*rows, strict=True))
        taken.append(Share(model, tokens, output, read, None, written, written_1h))
    return taken


class Settlements:
    """Which settlement holds each row. The files of one trace share it."""

    def __init__(self) -> None:
        self.of_row: dict[int, Settlement] = {}
        self._due: dict[Settlement, None] = {}

    def add(self, settlement: Settlement) -> None:
        self.of_row.update(dict.fromkeys(settlement.positions, settlement))
        self._due[settlement] = None

    def join(self, settlement: Settlement, position: int) -> None:
        settlement.positions.append(position)
        self.of_row[position] = settlement
        self._due[settlement] = None

    def row_changed(self, position: int) -> None:
        if settlement := self.of_row.get(position):
            self._due[settlement] = None

    def apply(self, trace: Trace) -> None:
        for settlement in self._due:
            settlement.apply(trace)
        self._due.clear()


class Account:
    """One session's rows that await a total."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._settlements = trace.memory(Settlements)
        self.pending: list[int] = []  # in a fork, also the rows that it copied
        self.inherits_unknown = False  # it is a fork of a session that has not been read
        self._by_turn: dict[int | None, Settlement] = {}
        self._running_total: Spent | None = None

    def add_subagent_row(self, position: int, turn: int | None) -> None:
        """A subagent's file may be found only after the total that holds its calls."""
        if (settlement := self._by_turn.get(turn)) and settlement.running_total:
            self._settlements.join(settlement, position)
        else:
            self.pending.append(position)

    def settle_result(self, spent: Spent, turn: int) -> None:
        """A stream's result holds its turn, and none that a killed process left without a result."""
        self._trace.save()
        positions = [position for position in self.pending if self._trace.turn[position] == turn]
        self._settle(Settlement(spent, positions, turn))

    def settle_process(self, now: Spent, turn: int | None) -> None:
        """A `cost-state` line holds all that the session has spent, and all that its parent had."""
        trace, of_row = self._trace, self._settlements.of_row
        trace.save()
        before, self._running_total = self._running_total, now
        inherited = [of_row[position] for position in self.pending if position in of_row]
        positions = [position for position in dict.fromkeys(self.pending) if position not in of_row]
        is_unknown, self.inherits_unknown, self.pending = self.inherits_unknown, False, []
        if is_unknown:
            return
        before = before or (inherited[-1].running_total if inherited else None)
        spent = now.since(before) if before and now.usage.covers(before.usage) else now
        # A process that was killed outright wrote no total, so the next one's leaves out its turns.
        turns = [list(rows) for _, rows in groupby(positions, trace.turn.__getitem__)]
        surplus = sum(trace.input[position] or 0 for position in positions) - (spent.usage.input or 0)
        skipped = 0
        for rows in turns:
            if surplus > 0:
                surplus -= sum(trace.input[position] or 0 for position in rows)
                skipped += len(rows)
        if skipped < len(positions) or (before and not positions):
            self._settle(Settlement(spent, positions[skipped:], turn, now))

    def _settle(self, settlement: Settlement) -> None:
        self.pending = []
        if self._trace.rows and settlement.spent.usage.input:
            self._by_turn |= {self._trace.turn[position]: settlement for position in settlement.positions}
            self._settlements.add(settlement)
            self._settlements.apply(self._trace)
