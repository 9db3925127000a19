"""Where the tokens and the dollars went: by model, by agent, by tool and by status."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from ..model.loop import Loop, once_per_cycle, once_per_loop
from ..model.records import Cycle, Row, Step
from ..model.usage import Usage, add_up
from .blocks import blocks, blocks_of_cycles, once_per_block
from .totals import cycles_are_turns

Name = TypeVar("Name")

# No agent has an empty name, so this key is free for usage that no row carries.
UNATTRIBUTED = ""
_ROUNDING = 7  # decimals of a dollar


class Spending(NamedTuple):
    rows: int
    usage: Usage


class ToolUse(NamedTuple):
    calls: int = 0
    failures: int = 0
    context_added: int = 0


class Breakdown(NamedTuple):
    """The key None is an unnamed model, or the main agent."""

    models: dict[str | None, Spending]
    agents: dict[str | None, Spending]
    tools: dict[str, ToolUse]

    def busiest_tools(self) -> list[tuple[str, ToolUse]]:
        return sorted(self.tools.items(), key=lambda item: (-item[1].context_added, -item[1].calls, item[0]))


@once_per_loop
def breakdown(loop: Loop) -> Breakdown:
    if cycles_are_turns(loop):
        return _merged([_of_turns(block) for block in blocks_of_cycles(loop)])
    if loop.unit == "step":
        return _of_rows(loop.steps, with_calls=loop.steps)
    if not loop.steps and not loop.later_steps:
        return _merged([_of_plain_cycles(block) for block in blocks(loop)])
    # In a join, a cycle's own counts stand for its steps, but its tools are still the agent's.
    spenders = [row for cycle in loop.cycles for row in cycle.steps or (cycle,)]
    return _of_rows([*spenders, *loop.later_steps], with_calls=loop.steps or loop.cycles)


def spending_by_status(loop: Loop) -> dict[str, Spending]:
    return _merged_spending(_by_status(block) for block in blocks(loop))


@once_per_block
def _by_status(rows: Sequence[Row]) -> dict[str, Spending]:
    usages = defaultdict[str, list[Usage]](list)
    for row in rows:
        usages[row.status].append(row.usage)
    return {status: Spending(len(each), add_up(each)) for status, each in usages.items()}


@once_per_block
def _of_turns(rows: Sequence[Row]) -> Breakdown:
    return _merged([_of_cycle(row) for row in rows if isinstance(row, Cycle)])


@once_per_block
def _of_plain_cycles(rows: Sequence[Row]) -> Breakdown:
    return _of_rows(rows, with_calls=rows)


@once_per_cycle
def _of_cycle(cycle: Cycle) -> Breakdown:
    if not cycle.steps and cycle.step_count == 0:
        return Breakdown({}, {}, {})
    rows = cycle.steps or (cycle,)
    return _of_rows(rows, with_calls=rows)


def _of_rows(rows: Sequence[Row], with_calls: Sequence[Row]) -> Breakdown:
    models = defaultdict[str | None, list[Usage]](list)
    agents = defaultdict[str | None, list[Usage]](list)
    for row in rows:
        agents[row.agent].append(row.usage)
        if row.shares:
            for share in row.shares:
                models[share.model].append(share.usage)
        else:
            models[row.model].append(row.usage)
    model_rows = Counter({model: len(usages) for model, usages in models.items()})
    agent_rows = Counter({agent: len(usages) for agent, usages in agents.items()})

    # What a client's total held beyond the rows is of a known model, but is no row and no agent's.
    for share in (share for row in rows for share in row.remainder):
        models[share.model].append(share.usage)
        if share.usage.tokens or round(share.usage.usd or 0, _ROUNDING):
            agents[UNATTRIBUTED].append(share.usage)
    return Breakdown(
        models={model: Spending(model_rows[model], add_up(usages)) for model, usages in models.items()},
        agents={agent: Spending(agent_rows[agent], add_up(usages)) for agent, usages in agents.items()},
        tools=_tool_uses(with_calls),
    )


def _tool_uses(rows: Sequence[Row]) -> dict[str, ToolUse]:
    all_calls = [call for row in rows for call in row.calls]
    if not all_calls:
        return {}
    calls = Counter(call.name for call in all_calls)
    failures = Counter(call.name for call in all_calls if call.failed)
    added = _context_added(row for row in rows if isinstance(row, Step))
    return {
        tool: ToolUse(calls=count, failures=failures[tool], context_added=added[tool]) for tool, count in calls.items()
    }


def _context_added(steps: Iterable[Step]) -> Counter[str]:
    """What a step's tools added shows in the next context of the same agent in the same conversation."""
    added = Counter[str]()
    latest: dict[tuple[str | None, str | None], Step] = {}
    for step in steps:
        if step.starts_run and step.conversation is None:
            latest.clear()
        if not _size_of(step):
            continue
        speaker = step.conversation, step.subagent or step.agent
        before = latest.get(speaker)
        latest[speaker] = step
        if before:
            rise = max(0, _size_of(step) - _size_of(before) - (before.usage.output or 0))
            for call in before.calls:
                added[call.name] += rise // len(before.calls)
    return added


def _size_of(step: Step) -> int:
    """Of its own context, be it the main agent's or a subagent's."""
    return step.context or step.usage.input or 0


def _merged(parts: list[Breakdown]) -> Breakdown:
    uses = defaultdict[str, list[ToolUse]](list)
    for part in parts:
        for tool, use in part.tools.items():
            uses[tool].append(use)
    return Breakdown(
        models=_merged_spending(part.models for part in parts),
        agents=_merged_spending(part.agents for part in parts),
        tools={tool: ToolUse(*map(sum, zip(*each, strict=True))) for tool, each in uses.items()},
    )


def _merged_spending(tables: Iterable[dict[Name, Spending]]) -> dict[Name, Spending]:
    by_name = defaultdict[Name, list[Spending]](list)
    for table in tables:
        for name, spending in table.items():
            by_name[name].append(spending)
    return {
        name: Spending(rows=sum(each.rows for each in parts), usage=add_up(each.usage for each in parts))
        for name, parts in by_name.items()
    }
