"""Where the tokens and the dollars went: by model, by agent and by tool."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import chain, groupby
from math import fsum
from typing import Any, NamedTuple

from ..model.columns import Names
from ..model.shares import Joined
from .adjustments import Entry
from .annotations import Annotations
from .contexts import context_size
from .cost import Cost

# No agent has an empty name, so this key is free for usage that no row carries.
UNATTRIBUTED = ""


class Spending(NamedTuple):
    rows: int = 0
    input: int = 0
    output: int = 0
    unsplit: int = 0
    exact_usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.unsplit

    @property
    def usd(self) -> float | None:
        return None if self.exact_usd is None else round(self.exact_usd, 8) + 0.0

    def plus(self, other: "Spending") -> "Spending":
        priced = [each.exact_usd for each in (self, other) if each.exact_usd is not None]
        counts = self.rows + other.rows, self.input + other.input, self.output + other.output
        return Spending(*counts, self.unsplit + other.unsplit, sum(priced) if priced else None)


class ToolUse(NamedTuple):
    calls: int = 0
    failures: int = 0
    context_added: int = 0


class _LastStep(NamedTuple):
    size: int  # its context and its output
    tools: tuple[str, ...]


_Table = dict[str | None, Spending]


def _spend(table: _Table, key: str | None, spent: Spending) -> None:
    table[key] = table[key].plus(spent) if key in table else spent


class Breakdown(NamedTuple):
    """The key None is an unnamed model, or the main agent."""

    models: _Table
    agents: _Table
    tools: dict[str, ToolUse]
    last_steps: dict[tuple[str | None, str | None], _LastStep]  # by conversation and agent

    def busiest_tools(self) -> list[tuple[str, ToolUse]]:
        return sorted(self.tools.items(), key=lambda item: (-item[1].context_added, -item[1].calls, item[0]))

    def extended(self, annotations: Annotations, start: int, stop: int) -> "Breakdown":
        new = Breakdown(self.models.copy(), self.agents.copy(), self.tools.copy(), self.last_steps.copy())
        new._count_spending(annotations, start, stop)
        if annotations.trace.tools:
            new._count_tools(annotations, start, stop)
        return new

    def of_a_join(
        self, joined: Joined, steps: Annotations, step_count: int, own: Annotations, rows: int
    ) -> "Breakdown":
        """This one's tools, with the spending of only the steps that count and of the rows that have their own."""
        new = self._replace(models={}, agents={})
        stop = 0
        for scale, alike in groupby(joined.scales[:step_count]):
            start, stop = stop, stop + len(list(alike))
            if scale is None:
                continue
            part = Breakdown({}, {}, {}, {})
            part._count_spending(steps, start, stop)
            for table, of_part in ((new.models, part.models), (new.agents, part.agents)):
                for key, spent in of_part.items():
                    _spend(table, key, spent._replace(exact_usd=spent.exact_usd and spent.exact_usd * scale))
        trace = own.trace
        for position in joined.own_rows[: bisect_left(joined.own_rows, rows)]:
            counts = trace.input[position] or 0, trace.output[position] or 0, trace.unsplit[position] or 0
            spent = Spending(0, *counts, own.ledger.usd[position])
            _spend(new.models, trace.model[position], spent)
            _spend(new.agents, trace.agent[position] or UNATTRIBUTED, spent)
        return new

    def with_the_rest_of(self, totals: Cost) -> "Breakdown":
        """What the totals hold beyond it is of no known model or agent."""
        new = self._replace(models=self.models.copy(), agents=self.agents.copy())
        for table, key in ((new.models, None), (new.agents, UNATTRIBUTED)):
            known = reduce(Spending.plus, table.values(), Spending())
            usd = round((totals.usd or 0) - (known.exact_usd or 0), 7)
            counts = max(0, totals.input_sum - known.input), max(0, totals.output_sum - known.output)
            if usd > 0 or any(counts):
                _spend(table, key, Spending(0, *counts, exact_usd=usd if usd > 0 else None))
        return new

    def _count_spending(self, annotations: Annotations, start: int, stop: int) -> None:
        trace, ledger = annotations.trace, annotations.ledger
        columns: list[Sequence[Any]] = [each.span(start, stop) for each in (trace.input, trace.output, trace.unsplit)]
        columns.append(ledger.usd.values(start, stop) if ledger.usd else [None] * (stop - start))
        shared = [position for position in range(start, stop) if position in trace.shares] if trace.shares else []
        if start < stop:
            _spend_by_name(self.agents, trace.agent, start, columns, left_out=[])
            _spend_by_name(self.models, trace.model, start, columns, left_out=shared)
        for position in shared:
            self._count_shares(annotations, position)
        for entry in ledger.entries_in(start, stop):
            self._count_entry(annotations, entry)

    def _count_shares(self, annotations: Annotations, position: int) -> None:
        shares, is_priced = annotations.trace.shares[position], annotations.ledger.usd[position] is not None
        for share in shares:
            _spend(self.models, share.model, Spending(1, share.input, share.output))
        for charge in annotations.prices.of_row(annotations.trace, position) if is_priced else ():
            _spend(self.models, charge.model, Spending(exact_usd=charge.usd))

    def _count_entry(self, annotations: Annotations, entry: Entry) -> None:
        ledger, agent_of, cost = annotations.ledger, annotations.trace.agent, entry.cost
        for share in entry.adjustment.shares:
            _spend(self.models, share.model, Spending(0, share.input, share.output))
        for charge in entry.charges:
            _spend(self.models, charge.model, Spending(exact_usd=charge.usd))
        rows, rest = ledger.replaced_rows(entry), cost.usd
        agents = {agent_of[position] for position in rows}
        if rest is not None and len(agents) == 1 and not cost.tokens:
            _spend(self.agents, agents.pop(), Spending(exact_usd=rest))
            return
        for position in rows:
            if rest is not None and (part := ledger.part_of(position)) is not None:
                _spend(self.agents, agent_of[position], Spending(exact_usd=part))
                rest -= part
        if cost.tokens or round(rest or 0, 7):
            _spend(self.agents, UNATTRIBUTED, Spending(0, cost.input_sum, cost.output_sum, exact_usd=rest))

    def _count_tools(self, annotations: Annotations, start: int, stop: int) -> None:
        trace = annotations.trace
        added = self._context_added(annotations, start, stop) if annotations.steps else Counter[str]()
        calls, failures = (
            Counter(chain.from_iterable(filter(None, column.values(start, stop))))
            for column in (trace.tools, trace.failed_tools)
        )
        for tool in calls.keys() | added.keys():
            before = self.tools.get(tool) or ToolUse()
            self.tools[tool] = ToolUse(
                before.calls + calls[tool], before.failures + failures[tool], before.context_added + added[tool]
            )

    def _context_added(self, annotations: Annotations, start: int, stop: int) -> Counter[str]:
        """What a step's tools added shows in the next context of the same agent in the same conversation."""
        trace, last_steps, added = annotations.trace, self.last_steps, Counter[str]()
        speakers = zip(trace.conversation.values(start, stop), trace.agent.values(start, stop), strict=True)
        rows = zip(speakers, trace.tools.values(start, stop), trace.output.span(start, stop), strict=True)
        for position, (speaker, tools, output) in enumerate(rows, start):
            if trace.starts_run[position] and speaker[0] is None:
                last_steps.clear()
            if size := context_size(trace, position):
                before = last_steps.pop(speaker, None)
                if before and size > before.size:
                    for tool in before.tools:
                        added[tool] += (size - before.size) // len(before.tools)
                if tools:
                    last_steps[speaker] = _LastStep(size + output, tools)
        return added


def _spend_by_name(
    table: _Table, names: Names[str], start: int, columns: list[Sequence[Any]], left_out: list[int]
) -> None:
    """`columns` are the rows' inputs, outputs, unsplit tokens and dollars."""
    codes = names.codes(start, start + len(columns[0]))
    if not left_out and (not names or codes.count(codes[0]) == len(codes)):
        _spend(table, names[start], _sum_of(*columns))
        return
    indexes, skipped = defaultdict[int, list[int]](list), {position - start for position in left_out}
    for index, code in enumerate(codes):
        if index not in skipped:
            indexes[code].append(index)
    for code, own in indexes.items():
        _spend(table, names.distinct[code], _sum_of(*([column[index] for index in own] for column in columns)))


def _sum_of(
    inputs: Sequence[int], outputs: Sequence[int], unsplit: Sequence[int], dollars: Sequence[float | None]
) -> Spending:
    usd = fsum(filter(None, dollars)) if dollars.count(None) < len(dollars) else None
    return Spending(len(inputs), sum(inputs), sum(outputs), sum(unsplit), usd)
