"""What fills the context window, and where the tokens went."""

from itertools import accumulate, pairwise

from rich.cells import cell_len

from ..core.analysis.breakdown import UNATTRIBUTED, Spending
from ..core.analysis.fold import Summary
from ..core.analysis.growth import Makeup
from ..core.wording import figures, phrases
from ..core.wording.figures import short
from ..core.wording.i18n import later, tr
from .drawing.lines import Line, bar, figured, heading, left, paragraph, right, spread

# The shades differ too, for a screen without colour.
PARTS = (
    ("█", "good", later("starting prompt")),
    ("▓", "out", later("its own earlier output")),
    ("▒", "in", later("tool results and the rest")),
)
_LISTED = 12


def stacked(makeup: Makeup, full: int, width: int) -> Line:
    """A bar of the three parts, `width` long at `full` tokens. A part that exists always shows."""
    edges = [round(width * size / max(1, full)) for size in accumulate(makeup, initial=0)]
    cells = [max(size > 0, stop - start) for size, (start, stop) in zip(makeup, pairwise(edges), strict=True)]
    cells[cells.index(max(cells))] -= max(0, sum(cells) - width)
    return [(shade * count, role) for count, (shade, role, _) in zip(cells, PARTS, strict=True)]


def gauge(summary: Summary, width: int) -> list[Line]:
    makeup, window = summary.growth.makeup, summary.window
    if makeup is None:
        return []
    size = sum(makeup)
    filled = stacked(makeup, max(size, window.tokens if window else 0), width)
    lines = [[*filled, ("·" * (width - sum(len(text) for text, _ in filled)), "faint")]]
    for tokens, (shade, role, name) in zip(makeup, PARTS, strict=True):
        figure: Line = [(short(tokens), "bold"), (right(figures.percent(tokens / size), 5), "muted")]
        lines.append(spread([(shade + " ", role), (tr(name), "")], figure, min(width, 48)))
    return lines


def context_view(summary: Summary, width: int) -> list[Line]:
    if not summary.rows_are_steps or summary.growth.makeup is None:
        return paragraph(tr("The context view needs steps: a cycle is many model calls."), width, "muted")
    outlook = phrases.joined([phrases.window_use(summary), phrases.forecast(summary)], width)
    lines = [figured(outlook or tr("window unknown: l sets it")), *gauge(summary, width)]
    lines += paragraph(tr("The split is an estimate, from the counts alone."), width, "muted")
    if history := phrases.history(summary):
        lines += [[], figured(phrases.joined(history, width))]
    jumps, trace = summary.growth.jumps, summary.trace
    if jumps:
        lines += [[], heading(tr("Biggest jumps"), width)]
        names = [phrases.row(trace, jump.position) for jump in jumps]
        indent = max(map(cell_len, names))
        for name, jump in zip(names, jumps, strict=True):
            tools = phrases.activity(trace, jump.cause)
            size = min(10 if trace.tools else 30, max(1, width - indent - 8) // (3 if trace.tools else 1))
            lines.append(
                spread(
                    [
                        (left(name, indent), "muted"),
                        (right(figures.signed(jump.rise), 7) + " ", "bold"),
                        (bar(jump.rise / jumps[0].rise, size), "in"),
                        (" " + tools if tools else "", ""),
                    ],
                    [],
                    width,
                )
            )
    return lines


def _grid(titles: list[str], rows: list[list[str]], width: int) -> list[Line]:
    sizes = [max(map(cell_len, column)) + 2 for column in list(zip(titles, *rows, strict=True))[1:]]
    first = max(4, min(32, width - sum(sizes)))
    return [
        [
            (left(name, first), "" if index else "title"),
            ("".join(map(right, cells, sizes)), "bold" if index else "muted"),
        ]
        for index, (name, *cells) in enumerate([titles, *rows[:_LISTED]])
    ] + ([[(tr("+{count} more", count=len(rows) - _LISTED), "muted")]] if len(rows) > _LISTED else [])


def _spending(title: str, table: dict[str | None, Spending], names: dict[str | None, str], width: int) -> list[Line]:
    total = sum(each.tokens for each in table.values()) or 1
    rows = [
        [names.get(key) or key or "", short(each.input), short(each.output), figures.percent(each.tokens / total)]
        for key, each in sorted(table.items(), key=lambda item: -item[1].tokens)
        if each.tokens
    ]
    return _grid([title, tr("in"), tr("out"), "%"], rows, width) if rows else []


def breakdown_view(summary: Summary, width: int) -> list[Line]:
    breakdown, trace = summary.breakdown, summary.trace
    agents = {None: tr("main"), UNATTRIBUTED: tr("unattributed")}
    tools = [
        [name, str(use.calls), str(use.failures), short(use.context_added if summary.rows_are_steps else None)]
        for name, use in breakdown.busiest_tools()
    ]
    sections = [
        _spending(tr("model"), breakdown.models, {None: tr("unnamed")}, width) if trace.model else [],
        _spending(tr("agent"), breakdown.agents, agents, width) if len(breakdown.agents) > 1 else [],
        _grid([tr("tool"), tr("calls"), "✖", tr("added")], tools, width) if tools else [],
    ]
    return [line for section in sections if section for line in [[], *section]][1:]
