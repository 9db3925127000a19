"""Where the tokens went: by model, by agent and by tool."""

from typing import NamedTuple

from ..trace import Adjustment, Share
from .marks import Marks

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


class _LastStep(NamedTuple):
    size: int  # its input and output: what the next step would send if tools added nothing
    tools: tuple[str, ...] | None


def _spend(table: dict[str | None, Spending], key: str | None, rows: int, tokens: int, output: int) -> None:
    before = table.get(key) or Spending()
    table[key] = Spending(before.rows + rows, before.input + tokens, before.output + output)


def _use(table: dict[str, ToolUse], tool: str, calls: int = 0, failures: int = 0, added: int = 0) -> None:
    before = table.get(tool) or ToolUse()
    table[tool] = ToolUse(before.calls + calls, before.failures + failures, before.context_added + added)


class Breakdown(NamedTuple):
    """The key None is an unnamed model, or the main agent."""

    models: dict[str | None, Spending]
    agents: dict[str | None, Spending]
    tools: dict[str, ToolUse]
    last_steps: dict[str | None, _LastStep]

    @classmethod
    def empty(cls) -> "Breakdown":
        return cls({}, {}, {}, {})

    def busiest_tools(self) -> list[tuple[str, ToolUse]]:
        return sorted(self.tools.items(), key=lambda item: (-item[1].context_added, -item[1].calls, item[0]))

    def extended(self, marks: Marks, start: int, stop: int) -> "Breakdown":
        trace = marks.trace
        new = Breakdown(self.models.copy(), self.agents.copy(), self.tools.copy(), self.last_steps.copy())
        models, agents, tools, last_steps = new
        if not (trace.model or trace.agent or trace.tools):
            for table in (models, agents):
                _spend(table, None, stop - start, trace.input.total(start, stop), trace.output.total(start, stop))
            return new
        for position, model, agent, called, failed, tokens, output in zip(
            range(start, stop),
            *(column.values(start, stop) for column in (trace.model, trace.agent, trace.tools, trace.failed_tools)),
            trace.input.span(start, stop),
            trace.output.span(start, stop),
            strict=True,
        ):
            _spend(agents, agent, 1, tokens, output)
            for share in trace.shares.get(position) or (Share(model, tokens, output),):
                _spend(models, share.model, 1, share.input, share.output)
            for tool in called or ():
                _use(tools, tool, calls=1)
            for tool in failed or ():
                _use(tools, tool, failures=1)
            if trace.starts_run[position]:
                last_steps.clear()
            if marks.steps and tokens:
                last = last_steps.pop(agent, None)
                if last and last.tools and tokens > last.size:
                    for tool in last.tools:
                        _use(tools, tool, added=(tokens - last.size) // len(last.tools))
                if called:
                    last_steps[agent] = _LastStep(tokens + output, called)
        return new

    def adjusted(self, adjustment: Adjustment) -> "Breakdown":
        models, agents = self.models.copy(), self.agents.copy()
        for share in adjustment.shares:
            _spend(models, share.model, 0, share.input, share.output)
            _spend(agents, UNATTRIBUTED, 0, share.input, share.output)
        return self._replace(models=models, agents=agents)
