"""Where the money and the tokens went: by model, by agent and by tool, in tables that share their columns."""

from collections.abc import Mapping
from typing import NamedTuple

from ..core.analysis.breakdown import UNATTRIBUTED, Spending
from ..core.analysis.summary import Summary
from ..core.text import figures
from ..core.text.figures import UNKNOWN, short
from ..core.text.i18n import tr
from .cells import dollar_cells, model_name
from .drawing.grid import widest
from .drawing.lines import Line, clip, left, right

_LISTED = 12
_LONGEST_NAME = 32


class _Table(NamedTuple):
    rows: list[list[str]]  # the titles, and then a name and figures each
    is_of_models: bool = False


def _spending(title: str, spent: Mapping[str, Spending], summary: Summary) -> list[list[str]]:
    """Shares are of the dollars where those are known."""
    in_dollars = summary.totals.usd is not None
    sizes = {
        name: (each.usd or 0) if in_dollars else each.tokens for name, each in spent.items() if each.tokens or each.usd
    }
    names, total = sorted(sizes, key=lambda name: -sizes[name]), sum(sizes.values()) or 1
    cost_title = ("~" if summary.totals.usd_is_estimate else "") + tr("cost")
    rows = [[title, cost_title, "%", tr("in"), tr("out")]]
    for name, cost in zip(names, dollar_cells([spent[name].usd for name in names]), strict=True):
        each = spent[name]
        share = UNKNOWN if in_dollars and each.usd is None else figures.part(sizes[name] / total)
        is_split = each.input or each.output or not each.tokens
        rows.append([name, cost, share, *(short(count if is_split else None) for count in (each.input, each.output))])
    return rows if in_dollars else [[name, *rest] for name, _, *rest in rows]


def _tables(summary: Summary) -> list[_Table]:
    breakdown, tables = summary.breakdown, list[_Table]()
    if any(breakdown.models):
        models = {name or tr("unnamed"): each for name, each in breakdown.models.items()}
        tables.append(_Table(_spending(tr("model"), models, summary), is_of_models=True))
    if len(breakdown.agents) > 1:
        words = {None: tr("main"), UNATTRIBUTED: tr("unattributed")}
        agents = {name or words[name]: each for name, each in breakdown.agents.items()}
        tables.append(_Table(_spending(tr("agent"), agents, summary)))
    has_steps = summary.of_steps.rows_are_steps
    tools = [
        [name, short(use.calls), short(use.failures), short(use.context_added if has_steps else None)]
        for name, use in breakdown.busiest_tools()
    ]
    tables.append(_Table([[tr("tool"), tr("calls"), "✖", tr("added")], *tools]))
    return [table for table in tables if len(table.rows) > 1]


def breakdown_view(summary: Summary, width: int) -> list[Line]:
    tables = _tables(summary)
    listed = [row for table in tables for row in table.rows[: _LISTED + 1]]
    count = max(map(len, listed), default=1) - 1

    def figures_of(row: list[str]) -> list[str]:
        return [""] * (count + 1 - len(row)) + row[1:]

    gap = 1 if width < 50 else 2
    sizes = [widest(column) + gap for column in zip(*map(figures_of, listed), strict=True)]
    first = max(4, min(widest((row[0] for row in listed), 12, _LONGEST_NAME), width - sum(sizes)))
    lines: list[Line] = []
    for table in tables:
        shorten = model_name if table.is_of_models else clip
        lines.append([])
        for index, row in enumerate(table.rows[: _LISTED + 1]):
            name, cells = left(shorten(row[0], first), first), "".join(map(right, figures_of(row), sizes))
            lines.append([(name, ""), (cells, "bold")] if index else [(name, "title"), (cells, "muted")])
        if (more := len(table.rows) - 1 - _LISTED) > 0:
            lines.append([(tr("+{count} more", count=more), "muted")])
    return lines[1:]
