"""What fills the context window."""

from itertools import accumulate, pairwise

from rich.cells import cell_len

from ..core.analysis.growth import Makeup
from ..core.analysis.summary import Summary
from ..core.text import figures, phrases
from ..core.text.figures import short
from ..core.text.i18n import later, tr
from .drawing.lines import Line, bar, figured, heading, left, paragraph, right, spread, wrapped

# The shades differ too, for a screen without colour.
PARTS = (
    ("█", "good", later("starting prompt")),
    ("▓", "out", later("its own earlier output")),
    ("▒", "in", later("tool results and the rest")),
)


def stacked(makeup: Makeup, full: int, width: int) -> Line:
    """A bar of the three parts, `width` long at `full` tokens. A part that exists always shows."""
    edges = [round(width * size / max(1, full)) for size in accumulate(makeup, initial=0)]
    cells = [max(1 if size else 0, stop - start) for size, (start, stop) in zip(makeup, pairwise(edges), strict=True)]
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


def context_view(summary: Summary, width: int, is_brief: bool = False) -> list[Line]:
    """A brief one leaves out what the headline says."""
    if not summary.rows_are_steps or summary.growth.makeup is None:
        return paragraph(tr("The context view needs steps: a cycle is many model calls."), width, "muted")
    outlook = phrases.joined([phrases.window_use(summary), phrases.forecast(summary)], width)
    lines = [] if is_brief else [figured(outlook or tr("window unknown: press l"))]
    lines += gauge(summary, width)
    lines += paragraph(tr("The split is an estimate, from the counts alone."), width, "muted")
    if resent := summary.growth.resent_share:
        said = tr(
            "Each step sends the whole context again: {percent} of the input so far was a repeat.",
            percent=figures.percent(resent),
        )
        lines += [[], *map(figured, wrapped(said, width))]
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
