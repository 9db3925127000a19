"""The pictures of how a history grows: what it is made of, and its curve against the window."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rich.cells import cell_len

from ...core.findings.growth import Makeup
from ...core.report import phrases
from ...core.text import figures, words
from ...core.text.i18n import later, tr
from ...core.text.spans import Line, Span, fitted, flow, left, listed, right, spread, width_of
from ...widgets.drawing.axes import numbered
from ...widgets.drawing.chart import Chart
from ...widgets.drawing.content import AxisMark, ChartContent, Guide, Look, Plot
from ...widgets.drawing.lines import figured, side_by_side
from .simulation import WINDOW, Attempt, SimulatedCall, tokens_of

WIDE = 70  # columns
_LEAST_CHART = 5  # rows
_GAP = "  "
_FOR_USE = len("✖ 200,366 > 200k")  # columns, so that the gauge keeps its length
# For the parts of a `Makeup`
_PART_NAMES = (later("starting prompt"), later("its own earlier output"), later("tool results"))
_IN_COLOUR = (Span("█", "spent"), Span("█", "out"), Span("█", "in"))
_WITHOUT_COLOUR = (Span("░"), Span("█"), Span("▒"))


class Canvas(NamedTuple):
    width: int
    height: int
    look: Look = Look()

    @property
    def shades(self) -> Sequence[Span]:
        return _WITHOUT_COLOUR if self.look.is_colourless else _IN_COLOUR

    def below(self, lines: Sequence[Line]) -> "Canvas":
        return self._replace(height=self.height - len(lines))


def blank(lines: int = 1) -> list[Line]:
    return [[] for _ in range(lines)]


def legend(entries: Sequence[tuple[Span, str]], width: int) -> list[Line]:
    return flow([[symbol, Span(" " + name, "muted")] for symbol, name in entries], width, separator=_GAP)


# What the input is made of


def _stacked(makeup: Makeup, full: int, width: int, shades: Sequence[Span]) -> Line:
    """A bar of the three parts, `width` long at `full` tokens. A part that exists always shows."""
    edges = [round(width * size / full) for size in accumulate(makeup, initial=0)]
    cells = [stop - start for start, stop in pairwise(edges)]
    cells = [max(1, count) if size else 0 for count, size in zip(cells, makeup, strict=True)]
    cells[cells.index(max(cells))] -= max(0, sum(cells) - width)
    return [Span(shade.text * count, shade.role) for count, shade in zip(cells, shades, strict=True)]


def pile(calls: Sequence[SimulatedCall], shown: int, canvas: Canvas) -> list[Line]:
    """A bar a step, of what its input is made of, and its two counts."""
    key = legend([(shade, tr(name)) for shade, name in zip(canvas.shades, _PART_NAMES, strict=True)], canvas.width)
    for_input, for_output = (max(7, cell_len(title) + 1) for title in (tr("input"), tr("output")))
    titles = [Span(right(tr("input"), for_input), "in"), Span(right(tr("output"), for_output), "out")]
    for_name = cell_len(words.row("step", 0)) + 1
    for_bar = max(3, canvas.width - for_name - width_of(titles))
    lines_each = min(3, max(1, (canvas.height - len(key) - 1) // len(calls)))

    lines = [spread([], titles, canvas.width)]
    for number, call in enumerate(calls):
        if number >= shown:
            lines += blank(lines_each)
            continue
        bar = _stacked(call.makeup, calls[-1].input, for_bar - 1, canvas.shades)
        counts = [
            Span(right(figures.grouped(call.input), for_input), "in bold"),
            Span(right(figures.grouped(call.output), for_output), "out bold"),
        ]
        lines.append(spread([Span(left(words.row("step", number), for_name), "muted"), *bar], counts, canvas.width))
        if lines_each == 3:
            lines.append([Span(" " * for_name), *bar])
        if lines_each > 1:
            lines.append([])
    return lines + (blank() if lines_each == 1 else []) + key


def window_gauge(run: Attempt, shown: int, canvas: Canvas) -> list[Line]:
    """How full the window is. At the end of a run that overflows, it is of the step that was refused."""
    calls, window = run.calls[:shown], figures.brief(run.window)
    label = Span(tr("context") + " ", "muted")
    width = max(3, canvas.width - cell_len(label.text) - _FOR_USE - 1)
    if refused := run.refused_after(shown):
        use = [Span(f"✖ {figures.grouped(refused)} > {window}", "bad bold")]
        bar = [Span("█" * width, "bad")]
    else:
        percent = figures.percent(calls[-1].input / run.window)
        use = figured(tr("{percent} of {window}", percent=percent, window=window))
        bar = _stacked(calls[-1].makeup, run.window, width, canvas.shades)
    so_far = figured(listed(words.rows("step", len(calls)), phrases.token_count(tokens_of(calls))))
    track = Span("·" * (width - width_of(bar)), "spent")
    return [fitted(so_far, canvas.width), fitted([label, *bar, track, Span(" "), *use], canvas.width), []]


# Curves. Their axis is `length` steps long from the start, so that nothing moves but the curve.


def input_curve(
    run: Attempt, shown: int, length: int, canvas: Canvas, unpruned: Sequence[SimulatedCall] = ()
) -> list[Line]:
    inputs = [call.input for call in run.calls[:shown]]
    content = _over_steps(tr("Input") if canvas.width < 30 else tr("Input per step"), length)
    content.plots = [Plot("area", inputs, "area", tr("pruned") if unpruned else None)]
    if unpruned:
        content.plots.append(Plot("line", [call.input for call in unpruned], "muted", tr("not pruned")))
    content.guides = [Guide(run.window, tr("window"), "bad")]
    if run.window != WINDOW:
        content.guides.append(Guide(WINDOW, tr("old window"), "muted"))
    if run.refused_after(shown):
        content.marks = [AxisMark([shown], Span("✖", "bad bold"), tr("refused"))]
    return _chart(content, canvas)


def input_beside_total(run: Attempt, shown: int, length: int, canvas: Canvas) -> list[Line]:
    half = canvas._replace(width=(canvas.width - len(_GAP)) // 2)
    content = _over_steps(tr("Tokens so far"), length)
    content.plots = [Plot("area", list(accumulate(call.input + call.output for call in run.calls[:shown])), "area")]
    return side_by_side(input_curve(run, shown, length, half), _chart(content, half), half.width + len(_GAP))


def _over_steps(title: str, length: int) -> ChartContent:
    slots = length + 1  # one is for the step that is refused
    return ChartContent(title, slots, numbered(slots, lambda slot: slot))


def _chart(content: ChartContent, canvas: Canvas) -> list[Line]:
    if canvas.height < _LEAST_CHART:
        return []
    return Chart(content, canvas.width, canvas.height, canvas.look).lines()
