"""Two runs: their curves on one axis, and a table of what changed.

Everywhere the earlier run is a thin grey line and the later one stands out, as on a loop's own screen.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from msgspec.structs import replace
from textual.geometry import Size

from ..core.findings.compare import ComparedLine, Comparison
from ..core.findings.scores import score
from ..core.findings.totals import dollars, has_verdicts, row_tokens
from ..core.model.loop import Loop
from ..core.model.records import KEEP
from ..core.text.i18n import later, tr
from ..core.text.spans import Line, Span, fitted, left, right
from .charts.rows import Charted
from .charts.scores import best_so_far
from .drawing.axes import numbered
from .drawing.content import ChartContent, Plot, Series
from .drawing.grid import widest
from .drawing.lines import banded, paragraph, stroke

_CHANGE_ROLES = {True: "good bold", False: "bad bold", None: "muted"}
_BEFORE, _AFTER = Span("─", "muted"), Span("■", "ink")  # what the table's bars are made of
_BARS_FROM, _AIRY_FROM = 48, 60  # columns


# The curves


def _running(values: Iterable[float | None]) -> Series:
    return list(accumulate(value or 0 for value in values))


def _best_scores(loop: Loop) -> Series:
    found = score(loop)
    return best_so_far(found, range(found.start, len(loop.rows))) if found else []


def _keeps_so_far(loop: Loop) -> Series:
    return _running(row.status == KEEP for row in loop.rows) if has_verdicts(loop) else []


def _cost_so_far(loop: Loop) -> Series:
    return _running(dollars(loop)) if any(dollars(loop)) else []


def _tokens_so_far(loop: Loop) -> Series:
    return _running(row_tokens(loop)) if any(row_tokens(loop)) else []


def _inputs(loop: Loop) -> Series:
    """A subagent has a context of its own."""
    return [step.usage.input or step.usage.unsplit for step in loop.steps if not step.is_aside]


class Curve(NamedTuple):
    title: str
    values: Callable[[Loop], Series]
    role: str
    unit: Literal["tokens", "dollars", "score"] = "tokens"
    shape: Literal["area", "line"] = "area"  # what was spent is filled, and what it bought is a line


_BEST_SCORE = Curve(later("Best score"), _best_scores, "good", "score", shape="line")
_COST_SO_FAR = Curve(later("Cost so far"), _cost_so_far, "spent", "dollars")
_TOKENS_SO_FAR = Curve(later("Tokens so far"), _tokens_so_far, "area")
# Two curves of single cycles are a tangle, so the sums come first. Of steps, it is the context that is compared.
_CURVES = {
    "cycle": (
        _BEST_SCORE,
        _COST_SO_FAR,
        Curve(later("Keeps so far"), _keeps_so_far, "good", shape="line"),
        _TOKENS_SO_FAR,
        Curve(later("Cost per cycle"), dollars, "spent", "dollars"),
        Curve(later("Tokens per cycle"), row_tokens, "area"),
    ),
    "step": (
        Curve(later("Input per step"), _inputs, "area"),
        _COST_SO_FAR,
        _TOKENS_SO_FAR,
        Curve(later("Cost per step"), dollars, "spent", "dollars"),
        _BEST_SCORE,
    ),
}


def _plotted(comparison: Comparison) -> tuple[Loop, Loop]:
    """A single cycle makes no curve, so its steps stand in."""
    before, after = comparison.a.loop, comparison.b.loop
    if all(len(loop.rows) == 1 and loop.steps for loop in (before, after)):
        return replace(before, unit="step"), replace(after, unit="step")
    return before, after


def shared_curves(comparison: Comparison) -> list[Curve]:
    """Those that both sides have the figures for."""
    before, after = _plotted(comparison)

    def has(loop: Loop, curve: Curve) -> bool:
        return any(value is not None for value in curve.values(loop))

    return [curve for curve in _CURVES[before.unit] if has(before, curve) and has(after, curve)]


def both_curves(comparison: Comparison, curve: Curve) -> Charted:
    before, after = _plotted(comparison)
    plots = [
        Plot("line", curve.values(before), "muted", tr("before")),
        Plot(curve.shape, curve.values(after), curve.role, tr("after")),
    ]
    length = max(len(plot.values) for plot in plots)
    first_number = min(before.number(0), after.number(0), 1)
    ticks = numbered(length, lambda slot: first_number + slot)
    return Charted(ChartContent(tr(curve.title), length, ticks, plots, unit=curve.unit), positions=range(length))


# The table


def change_lines(table: Sequence[ComparedLine], note: str | None, size: Size) -> list[Line]:
    """A line for each figure or, where there is room, a pair of bars."""
    said = paragraph(note, size.width, "muted") if note else []
    for_each = (size.height - 1 - len(said)) // len(table)
    if size.width < _BARS_FROM or for_each < 2:
        return _as_columns(table, size.width) + said
    lines = _as_bars(table, size.width, are_spaced=for_each > 2)
    has_room_between = len(lines) + len(said) < size.height
    return lines + ([[]] if said and has_room_between else []) + said


def _as_columns(table: Sequence[ComparedLine], width: int) -> list[Line]:
    titles = (tr("before"), tr("after"), tr("change"))
    gap = 4 if width >= _AIRY_FROM else 1
    rows = [titles, *((line.before, line.after, line.change) for line in table)]
    for_before, for_after, for_change = (widest(cells) + gap for cells in zip(*rows, strict=True))
    for_titles = max(1, width - for_before - for_after - for_change)
    if width >= _AIRY_FROM:
        for_titles = min(for_titles, widest(line.title for line in table))

    def line_of(title: str, before: str, after: Span, change: Span) -> Line:
        cells = [
            Span(left(title, for_titles) + right(before, for_before), "muted"),
            Span(right(after.text, for_after), after.role),
            Span(right(change.text, for_change), change.role),
        ]
        return fitted(cells, width)

    lines = [banded(line_of("", titles[0], Span(titles[1], "muted"), Span(titles[2], "muted")), width)]
    for line in table:
        change = Span(line.change, _CHANGE_ROLES[line.has_improved])
        lines.append(line_of(line.title, line.before, Span(line.after, "bold"), change))
    return lines


def _as_bars(table: Sequence[ComparedLine], width: int, are_spaced: bool) -> list[Line]:
    for_titles = widest(line.title for line in table) + 2
    for_changes = widest([tr("change"), *(line.change for line in table)])
    for_figures = widest(cell for line in table for cell in (line.before, line.after)) + 3
    for_bars = max(0, width - for_titles - for_changes - for_figures - 1)

    key = [_BEFORE, Span(f" {tr('before')}  ", "muted"), _AFTER, Span(f" {tr('after')}", "muted")]
    titles = [Span(" " * for_titles + right(tr("change"), for_changes) + " " * (for_figures + 1), "muted"), *key]
    lines = [banded(titles, width)]
    for line in table:
        before, after = _bars(line, for_bars)
        name = Span(left(line.title, for_titles), "bold")
        change = Span(right(line.change, for_changes), _CHANGE_ROLES[line.has_improved])
        indent = Span(" " * (for_titles + for_changes))
        if are_spaced:
            lines.append([])
        lines.append([name, change, Span(right(line.before, for_figures) + " ", "muted"), before])
        lines.append([indent, Span(right(line.after, for_figures) + " ", "bold"), after])
    return [fitted(line, width) for line in lines]


def _bars(line: ComparedLine, width: int) -> list[Span]:
    """The larger value fills the width. There are none where one side lacks a value."""
    if line.values is None or max(line.values) <= 0:
        return [Span(""), Span("")]
    lengths = [len(stroke(value / max(line.values), width)) for value in line.values]
    return [Span(cell.text * length, cell.role) for cell, length in zip((_BEFORE, _AFTER), lengths, strict=True)]
