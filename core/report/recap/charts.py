"""Charts as Mermaid's `xychart-beta`. They hold numbers and looptop's own words, and no text from a trace."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...findings.compare import Comparison
from ...findings.history import History
from ...findings.measures import DOLLARS, TOKENS, Measure
from ...findings.recap.facts import Recap
from ...findings.scores import Score, score
from ...live.snapshot import Snapshot
from ...model.loop import Loop
from ...text.i18n import later, tr
from ...text.spans import Line, phrase
from .story import quoted

_POINTS = 100
_HEADROOM = 1.06
# Mermaid's first colour is too pale to see. These show on GitHub's light and dark pages.
_GREY, _BLUE = "#8c959f", "#2f81f7"

_Curve = Sequence[float]


class MermaidChart(NamedTuple):
    source: str
    legend: Line


class _MermaidAxis(NamedTuple):
    title: str
    low: float
    high: float

    def statement(self, name: str) -> str:
        return f'{name}-axis "{self.title}" {_number(self.low)} --> {_number(self.high)}'


def chart_of(snapshot: Snapshot) -> MermaidChart | None:
    """The best score against the spend; with no gain, the context of each step or the cost of the cycles so far."""
    loop = snapshot.loop
    found, measure = score(loop), Recap(loop, snapshot.settings, snapshot.now).measure
    if found and found.gain:
        spent = _running_total(loop, measure, found.start)
        if spent[-1]:
            stops = [found.start + bisect_right(spent, spent[-1] * point / _POINTS) for point in range(_POINTS)]
            bests = [_best_before(found, stop) for stop in (*stops, len(loop.rows))]
            across = _MermaidAxis(_unit_of(measure) if measure else tr("cycles"), 0, spent[-1])
            return _score_chart(across, [bests])
    return _by_row([loop], measure)


def nights_chart(history: History) -> MermaidChart | None:
    """A bar a night, for the cost of a keep. A night with no keep has none."""
    nights = history.nights[-_POINTS:]
    unit, costs = tr("dollars"), [night.usd_per_keep or 0 for night in nights]
    if not any(costs):
        unit, costs = tr("tokens"), [night.tokens_per_keep or 0 for night in nights]
    if len(nights) < 2 or not any(costs):
        return None
    statements = [
        f'x-axis "{tr("night")}" [{_numbers([night.n for night in nights])}]',
        _from_zero(unit, [costs]).statement("y"),
        f"bar [{_numbers(costs)}]",
    ]
    legend = phrase(later("A night with no keep has no bar.")) if 0 in costs else []
    return MermaidChart(_source(tr("Cost of a keep"), statements, [_BLUE]), legend)


def comparison_chart(comparison: Comparison) -> MermaidChart | None:
    loops = [side.loop for side in comparison]
    measures = {Recap(side.loop, side.settings, time.time()).measure for side in comparison}
    shared = None
    if None not in measures:
        shared = DOLLARS if measures == {DOLLARS} else TOKENS
    chart = _best_scores(loops) or _by_row(loops, shared)
    if chart is None:
        return None
    a, b = map(quoted, comparison.names)
    return chart._replace(legend=phrase(later("Grey is {a}, and blue is {b}."), a=a, b=b))


def _best_scores(loops: Sequence[Loop]) -> MermaidChart | None:
    """Of one metric, over the cycles that all the loops have."""
    scores = [found for found in map(score, loops) if found and found.first is not None]
    if len(scores) < len(loops) or len({found.name for found in scores}) > 1:
        return None
    count = min(len(loop.rows) - found.start for loop, found in zip(loops, scores, strict=True))
    if count < 2:
        return None
    points = min(count, _POINTS)
    stops = [1 + (count - 1) * point // (points - 1) for point in range(points)]
    curves = [[_best_before(found, found.start + stop) for stop in stops] for found in scores]
    if len({value for curve in curves for value in curve}) < 2:
        return None
    return _score_chart(_MermaidAxis(tr("cycles"), 1, count), curves)


def _by_row(loops: Sequence[Loop], measure: Measure | None) -> MermaidChart | None:
    """Over the rows that all the loops have: Mermaid would stretch a shorter line to the axis's end."""
    curves: Sequence[_Curve]
    if loops[0].unit == "step":
        curves = [[step.context_size for step in loop.steps if step.context_size] for loop in loops]
        title, rows, unit = tr("Context at each step"), tr("steps"), tr("tokens")
    elif measure:
        curves = [_running_total(loop, measure, 0) for loop in loops]
        title, rows, unit = tr("Spent so far"), tr("cycles"), _unit_of(measure)
    else:
        return None
    count = min(map(len, curves))
    if count < 2:
        return None
    first = min(1, loops[0].number(0))  # a step log may count from 0
    curves = [_thinned(curve[:count]) for curve in curves]
    return _line_chart(title, _MermaidAxis(rows, first, first + count - 1), _from_zero(unit, curves), curves)


def _unit_of(measure: Measure) -> str:
    return tr("dollars") if measure.is_dollars else tr("tokens")


def _running_total(loop: Loop, measure: Measure | None, start: int) -> _Curve:
    if measure is None:
        return range(1, len(loop.rows) - start + 1)
    return list(accumulate(size or 0 for size in measure.of_rows(loop)[start:]))


def _best_before(found: Score, stop: int) -> float:
    """The baseline, until a keep beats it."""
    best = found.best_before(stop)
    if best is not None and found.gain_of(best):
        return best
    return found.first or 0


def _thinned(values: _Curve) -> _Curve:
    """Each point is the highest of those that it stands for, so no peak is lost."""
    if len(values) <= _POINTS:
        return values
    borders = [len(values) * point // _POINTS for point in range(_POINTS + 1)]
    return [max(values[start:stop]) for start, stop in pairwise(borders)]


def _from_zero(unit: str, curves: Sequence[_Curve]) -> _MermaidAxis:
    round_top = float(f"{max(map(max, curves)) * _HEADROOM:.2g}")
    return _MermaidAxis(unit, 0, round_top or 1)


def _score_chart(across: _MermaidAxis, curves: Sequence[_Curve]) -> MermaidChart:
    low, high = min(map(min, curves)), max(map(max, curves))
    margin = (high - low) / 20
    return _line_chart(tr("Best score so far"), across, _MermaidAxis(tr("score"), low - margin, high + margin), curves)


def _line_chart(title: str, across: _MermaidAxis, up: _MermaidAxis, curves: Sequence[_Curve]) -> MermaidChart:
    statements = [across.statement("x"), up.statement("y"), *(f"line [{_numbers(curve)}]" for curve in curves)]
    colours = [_BLUE] if len(curves) == 1 else [_GREY, _BLUE]
    return MermaidChart(_source(title, statements, colours), legend=[])


def _source(title: str, statements: list[str], colours: list[str]) -> str:
    look = '{"themeVariables": {"xyChart": {"plotColorPalette": "COLOURS"}}, "xyChart": {"height": 320}}'
    opening = "%%{init: " + look.replace("COLOURS", ", ".join(colours)) + "}%%"
    return "\n    ".join([f"{opening}\nxychart-beta", f'title "{title}"', *statements])


def _numbers(values: _Curve) -> str:
    return ", ".join(map(_number, values))


def _number(value: float) -> str:
    """To nine digits, and without an exponent, which Mermaid cannot read."""
    return format(Decimal(f"{value:.9g}"), "f")
