"""The pictures of how a history grows: what it is made of, and its curve against the window."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ...core.analysis.series import Point
from ...core.text import figures, phrases
from ...core.text.figures import brief, grouped, short
from ...core.text.i18n import tr
from ...widgets.context import PARTS, stacked
from ...widgets.drawing.chart import Chart, Content, Guide, Plot
from ...widgets.drawing.lines import Line, Span, figured, fitted, right, spread, width_of
from .simulation import WINDOW, Attempt, Step, tokens_of

WIDE = 70
_LEAST_CHART = 5
_GAP = "  "


class Canvas(NamedTuple):
    width: int
    height: int
    can_plot: bool = True
    braille: bool = True
    colourless: bool = False


def blank(lines: int = 1) -> list[Line]:
    return [[] for _ in range(lines)]


def flowed(entries: Sequence[Line], width: int) -> list[Line]:
    """As many entries a line as fit."""
    lines: list[Line] = []
    for entry in entries:
        if lines and width_of([*lines[-1], (_GAP, ""), *entry]) <= width:
            lines[-1] += [(_GAP, ""), *entry]
        else:
            lines.append(fitted(entry, width))
    return lines


def legend_entry(symbol: Span, name: str) -> Line:
    return [symbol, (" " + name, "muted")]


def step_name(number: int) -> str:
    return tr("step {n}", n=number)


def pile(steps: Sequence[Step], shown: int, canvas: Canvas) -> list[Line]:
    """A bar a step, of what its input is made of."""
    width = canvas.width
    legend = flowed([legend_entry((shade, role), tr(name)) for shade, role, name in PARTS], width)
    spare = (canvas.height - len(legend)) // len(steps)
    thickness, gap = (2 if spare >= 3 else 1), (1 if spare >= 2 else 0)
    lines: list[Line] = []
    for number, step in enumerate(steps[:shown]):
        name = step_name(number) + " "
        counts: Line = [(right(grouped(step.input), 6), "in bold"), (" " + tr("in"), "muted")]
        if width >= WIDE:
            counts += [(right(str(step.output), 5), "out bold"), (" " + tr("out"), "muted")]
        bar = stacked(step.makeup, steps[-1].input, max(3, width - width_of([(name, ""), *counts]) - 1))
        lines.append(spread([(name, "muted"), *bar], counts, width))
        lines += [[(" " * width_of([(name, "")]), ""), *bar]] * (thickness - 1) + blank(gap)
    return lines + blank(len(steps) * (thickness + gap) + 1 - gap - len(lines)) + legend


def gauge(run: Attempt, shown: int, width: int) -> list[Line]:
    """How full the window is. At the end of a run that overflows, it is of the step that was refused."""
    steps = run.steps[:shown]
    refused = run.refused if shown == len(run.steps) else None
    window = brief(run.window)
    use = figured(tr("{percent} of {window}", percent=figures.percent(steps[-1].input / run.window), window=window))
    bar = stacked(steps[-1].makeup, run.window, width)
    if refused:
        use, bar = [(f"✖ {grouped(refused)} > {window}", "bad bold")], [("█" * width, "bad")]
    said = phrases.rows("step", len(steps)) + phrases.DOT + tr("{count} tokens", count=short(tokens_of(steps)))
    return [spread(figured(said), use, width), [*bar, ("·" * (width - width_of(bar)), "faint")]]


def _chart(content: Content, canvas: Canvas) -> Chart | None:
    if not canvas.can_plot or canvas.height < _LEAST_CHART:
        return None
    return Chart(content, canvas.width, canvas.height, canvas.braille)


def _over_steps(length: int, plots: list[Plot]) -> Content:
    """The axis is as long as the task from the start, so that nothing moves but the curve."""
    apart = 5 if length <= 20 else 10 * (length // 100 + 1)
    ticks = [(float(number), str(number)) for number in range(0, length + 1, apart)]
    return Content(range(length + 1), lambda _: ticks, plots, note=tr("by step"))


def _inputs(steps: Sequence[Step]) -> list[Point]:
    return [Point(number, step.input) for number, step in enumerate(steps)]


def input_curve(run: Attempt, shown: int, length: int, canvas: Canvas, behind: Sequence[Step] = ()) -> list[Line]:
    """`behind` is a run without pruning, to compare with."""
    points = _inputs(run.steps[:shown])
    refused = run.refused if shown == len(run.steps) else None
    plots = [Plot(points + ([Point(shown, refused)] if refused else []), "in", tr("pruned") if behind else tr("input"))]
    if behind:
        plots.insert(0, Plot(_inputs(behind), "out", tr("not pruned"), marker="·" if canvas.colourless else None))
    content = _over_steps(length, plots)
    content.guides.append(Guide(run.window, tr("window"), "bad"))
    if run.window != WINDOW:
        content.guides.append(Guide(WINDOW, tr("old window"), "faint"))
    chart = _chart(content, canvas)
    if chart and refused:
        chart.mark(shown, refused, ("✖", "bad bold"))
    return chart.lines() if chart else []


def total_curve(steps: Sequence[Step], length: int, canvas: Canvas) -> list[Line]:
    totals = [Point(*each) for each in enumerate(accumulate(step.input + step.output for step in steps))]
    chart = _chart(_over_steps(length, [Plot(totals, "out", tr("running total"))]), canvas)
    return chart.lines() if chart else []


def input_beside_total(run: Attempt, shown: int, length: int, canvas: Canvas) -> list[Line]:
    half = canvas._replace(width=(canvas.width - len(_GAP)) // 2)
    pairs = zip(input_curve(run, shown, length, half), total_curve(run.steps[:shown], length, half), strict=True)
    return [[*spread(near, [], half.width), (_GAP, ""), *far] for near, far in pairs]
