"""Two runs: their curves on one axis, and a table of what changed."""

from collections.abc import Sequence

from rich.cells import cell_len

from ..core.analysis.compare import Comparison
from ..core.analysis.series import Point, Series, costs
from ..core.analysis.summary import Summary
from ..core.text.i18n import later, tr
from .curve_modes import Mode, best_so_far, modes_of
from .drawing.chart import Chart, Content, Plot
from .drawing.lines import Line, clip_start, left, paragraph, right
from .drawing.ticks import numbered

ROLES = ("out", "in")
# Two lines of single cycles are a tangle, so the sums come first.
_NAMES = {
    Mode.RUNNING_COST: later("cost so far"),
    Mode.SCORE: later("best score"),
    Mode.RUNNING_TOTAL: later("input so far"),
    Mode.COST: later("cost"),
    Mode.TOKENS: later("input"),
}
_IN_DOLLARS = (Mode.COST, Mode.RUNNING_COST)


def _plotted(comparison: Comparison) -> tuple[Summary, Summary]:
    """A single cycle makes no curve, so its steps stand in."""
    a, b = comparison.a, comparison.b
    if a.rows == b.rows == 1 and a.steps and b.steps and a.steps.rows and b.steps.rows:
        return a.steps, b.steps
    return a, b


def shared_modes(comparison: Comparison) -> list[Mode]:
    """The curves that both sides have the figures for."""
    (a, b), order = _plotted(comparison), [*_NAMES]
    if a.rows_are_steps:  # what is compared is how the context grows
        order.sort(key=lambda mode: mode is not Mode.TOKENS)
    return [mode for mode in order if mode in modes_of(a) and mode in modes_of(b)] or [Mode.TOKENS]


def _points(side: Summary, mode: Mode, room: int) -> Sequence[Point | None]:
    trace, rows = side.trace, range(side.rows)
    if mode is Mode.SCORE and side.score:
        return best_so_far(side.score, rows, room)
    series = Series(trace, costs(side) if mode in _IN_DOLLARS else trace.input or trace.unsplit)
    return (series.running_total if mode in (Mode.RUNNING_COST, Mode.RUNNING_TOTAL) else series.points)(rows, room)


def both_curves(
    comparison: Comparison, width: int, height: int, braille: bool, colourless: bool, mode: Mode
) -> list[Line]:
    sides, note = _plotted(comparison), tr(_NAMES[mode])
    name_width = max(4, (width - cell_len(note) - 8) // 2)
    plots = [
        Plot(_points(side, mode, width), role, clip_start(name, name_width), marker=marker)
        for side, role, name, marker in zip(
            sides, ROLES, comparison.names, ("·" if colourless else None, None), strict=True
        )
    ]
    longer = max(sides, key=lambda side: side.rows)
    rows = range(longer.rows)
    content = Content(rows, numbered(longer.trace, rows, rows), plots, note=note, legend_order=ROLES)
    content.from_zero, content.in_dollars = mode is not Mode.SCORE, mode in _IN_DOLLARS
    return Chart(content, width, height, braille).lines()


def change_table(comparison: Comparison, width: int) -> list[Line]:
    table = comparison.table()
    size = max(11 if width >= 60 else 8, *(cell_len(cell) + 1 for _, _, *cells in table for cell in cells))
    first = max(1, min(width - 3 * size, max(cell_len(title) for _, title, *_ in table) + 1))
    titles = zip((tr("before"), tr("after"), tr("change")), (*ROLES, "muted"), strict=True)
    lines: list[Line] = [[(" " * first, ""), *((right(title, size), role) for title, role in titles)]]
    for measure, title, before, after, said in table:
        verdict = {True: "good bold", False: "bad bold", None: "muted"}[comparison.has_improved(measure)]
        lines.append(
            [
                (left(title, first), "muted"),
                (right(before, size) + right(after, size), ""),
                (right(said, size), verdict),
            ]
        )
    note = comparison.note()
    return lines + (paragraph(note, width, "muted") if note else [])
