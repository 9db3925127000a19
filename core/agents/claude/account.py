"""A session's own totals settle those of its rows, which lack compaction calls, side calls and some output."""

from dataclasses import dataclass
from itertools import groupby

from ...model.fields import ASIDE
from ...model.shares import Adjustment, Share
from ...model.trace import Trace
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
        shares, positions = self.spent.shares, _rows_in(self.spent, self.positions, trace)
        if None in self.spent.by_model:
            model = trace.model[positions[0]] if positions else None
            shares = tuple(share._replace(model=model, usd=self.spent.usd) for share in shares)
        shares = (*shares, *_taken_back(trace, positions))
        self.adjustment = trace.adjust(
            Adjustment(trace.rows - 1, shares, self.spent.usd, tuple(self.positions), self.turn)
        )


def _rows_in(spent: Spent, positions: list[int], trace: Trace) -> list[int]:
    """A result with no `modelUsage` counts the main agent alone."""
    return [each for each in positions if not trace.flags[each] & ASIDE] if None in spent.by_model else positions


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
        """A stream's result holds the turns since the one before."""
        positions, self.pending = self.pending, []
        self._trace.save()
        if held := self._held_by(spent, positions):
            self._settle(Settlement(spent, held, turn))

    def settle_process(self, now: Spent, turn: int | None) -> None:
        """A `cost-state` line holds all that the session has spent, and all that its parent had."""
        of_row = self._settlements.of_row
        inherited = [of_row[position] for position in self.pending if position in of_row]
        positions = [position for position in dict.fromkeys(self.pending) if position not in of_row]
        before = self._running_total or (inherited[-1].running_total if inherited else None)
        has_restarted = before is not None and not now.usage.covers(before.usage)
        is_unknown = self.inherits_unknown or (has_restarted and bool(inherited))
        self._running_total, self.inherits_unknown, self.pending = now, False, []
        if is_unknown:
            return
        spent = now.since(before) if before and not has_restarted else now
        self._trace.save()
        held = self._held_by(spent, positions)
        if held or (before and not positions):
            self._settle(Settlement(spent, held, turn, now))

    def _held_by(self, spent: Spent, positions: list[int]) -> list[int]:
        """A process that was killed outright wrote no total, so the next one's leaves out its turns."""
        inputs = {position: self._trace.input[position] or 0 for position in _rows_in(spent, positions, self._trace)}
        surplus, skipped = sum(inputs.values()) - (spent.usage.input or 0), 0
        for _, of_one_turn in groupby(positions, self._trace.turn.__getitem__):
            if surplus <= 0:
                break
            for position in of_one_turn:
                surplus, skipped = surplus - inputs.get(position, 0), skipped + 1
        return positions[skipped:]

    def _settle(self, settlement: Settlement) -> None:
        if self._trace.rows and settlement.spent.usage.input:
            self._by_turn |= {self._trace.turn[position]: settlement for position in settlement.positions}
            self._settlements.add(settlement)
            self._settlements.apply(self._trace)
