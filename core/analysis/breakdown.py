"""Where the tokens went: by model, by agent and by tool."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from ..model.trace import Adjustment
from .annotations import Annotations

# No agent has an empty name, so this key is free for usage that no row carries.
UNATTRIBUTED = ""


class Spending(NamedTuple):
    rows: int = 0
    input: int = 0
    output: int = 0

    @property
    def tokens(self) -> int:
        return self.input + self.output


class ToolUse(NamedTuple):
    calls: int = 0
    failures: int = 0
    context_added: int = 0


def _spend(table: dict[str | None, Spending], key: str | None, rows: int, tokens: int, output: int) -> None:
    before = table.get(key) or Spending()
    table[key] = Spending(before.rows + rows, before.input + tokens, before.output + output)


class Breakdown(NamedTuple):
    """The key None is an unnamed model, or the main agent."""

    models: dict[str | None, Spending]
    agents: dict[str | None, Spending]
    tools: dict[str, ToolUse]
    last_steps: dict[str | None, tuple[int, tuple[str, ...]]]  # by agent: input plus output, and the tools called

    @classmethod
    def empty(cls) -> "Breakdown":
        return cls({}, {}, {}, {})

    def busiest_tools(self) -> list[tuple[str, ToolUse]]:
        return sorted(self.tools.items(), key=lambda item: (-item[1].context_added, -item[1].calls, item[0]))

    def extended(self, annotations: Annotations, start: int, stop: int, spent: Spending) -> "Breakdown":
        """`spent` is what these rows come to, which is all there is to know where they name nobody."""
        trace = annotations.trace
        new = Breakdown(self.models.copy(), self.agents.copy(), self.tools.copy(), self.last_steps.copy())
        inputs, outputs = trace.input.span(start, stop), trace.output.span(start, stop)
        for table, names in ((new.models, trace.model), (new.agents, trace.agent)):
            if not names or len(set(codes := names.codes(start, stop))) == 1:
                _spend(table, names[start], *spent)
            else:
                for code, tokens, output in zip(codes, inputs, outputs, strict=True):
                    _spend(table, names.distinct[code], 1, tokens, output)
        for position in filter(trace.shares.__contains__, range(start, stop) if trace.shares else ()):
            _spend(new.models, trace.model[position], -1, -inputs[position - start], -outputs[position - start])
            for share in trace.shares[position]:
                _spend(new.models, share.model, 1, share.input, share.output)
        if trace.tools:
            new._count_tools(annotations, start, stop)
        return new

    def _count_tools(self, annotations: Annotations, start: int, stop: int) -> None:
        """What a step's tools added shows in the same agent's next input."""
        trace, last_steps, added = annotations.trace, self.last_steps, Counter[str]()
        called = trace.tools.values(start, stop)
        columns = (trace.agent.values(start, stop), trace.input.span(start, stop), trace.output.span(start, stop))
        for tools, starts_run, agent, tokens, output in zip(
            called, trace.starts_run[start:stop], *columns, strict=True
        ):
            if starts_run:
                last_steps.clear()
            if tokens and annotations.steps:
                size, earlier_tools = last_steps.pop(agent, (0, ()))
                for tool in earlier_tools if tokens > size else ():
                    added[tool] += (tokens - size) // len(earlier_tools)
                if tools:
                    last_steps[agent] = tokens + output, tools
        calls, failures = (
            Counter(chain(*filter(None, each))) for each in (called, trace.failed_tools.values(start, stop))
        )
        for tool in calls.keys() | added.keys():
            before = self.tools.get(tool) or ToolUse()
            self.tools[tool] = ToolUse(
                before.calls + calls[tool], before.failures + failures[tool], before.context_added + added[tool]
            )

    def adjusted(self, adjustment: Adjustment) -> "Breakdown":
        models, agents = self.models.copy(), self.agents.copy()
        for share in adjustment.shares:
            _spend(models, share.model, 0, share.input, share.output)
            _spend(agents, UNATTRIBUTED, 0, share.input, share.output)
        return self._replace(models=models, agents=agents)
