"""Curves as Mermaid's `xychart-beta`. They hold numbers and looptop's own words, and no text from a trace."""

from bisect import bisect_right
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

from ...analysis.contexts import context_sizes
from ...analysis.measures import Measure
from ...analysis.recap.facts import Recap
from ...analysis.scores import Score
from ...analysis.summary import Summary
from ...text.i18n import later, tr
from .amounts import quoted
from .layout import Phrase, phrase

if TYPE_CHECKING:
    from ...analysis.compare import Comparison

_POINTS = 100
# Mermaid's first colour is too pale to see. These show on GitHub's light and dark pages.
_GREY, _BLUE = "#8c959f", "#2f81f7"


class Chart(NamedTuple):
    mermaid: str
    legend: Phrase


class _Axis(NamedTuple):
    title: str
    low: float
    high: float


def chart_of(recap: Recap) -> Chart | None:
    """The best score against the spend; with no gain, the context of each step or the cost of the cycles so far."""
    summary, score, measure = recap.summary, recap.summary.score, recap.measure
    if score and score.gain:
        spent = _running_total(summary, measure, score.start)
        across = _Axis(_unit_of(measure) if measure else tr("cycles"), 0, spent[-1])
        if across.high:
            stops = (bisect_right(spent, across.high * point / _POINTS) for point in range(_POINTS))
            bests = [*(_best(score, score.start + stop) for stop in stops), _best(score, summary.rows)]
            return _drawn(tr("Best score so far"), across, tr("score"), [bests], from_zero=False)
    return _by_row([summary], measure)


def comparison_chart(comparison: "Comparison") -> Chart | None:
    sides = comparison.a, comparison.b
    measures = [Recap(side).measure for side in sides]
    shared = min(filter(None, measures), key=lambda measure: measure.is_dollars) if all(measures) else None
    chart = _best_scores(sides) or _by_row(sides, shared)
    a, b = map(quoted, comparison.names)
    return chart and chart._replace(legend=phrase(later("Grey is {a}, and blue is {b}."), a=a, b=b))


def _best_scores(sides: Sequence[Summary]) -> Chart | None:
    """Of one metric, over the cycles that all sides have."""
    scores = [side.score for side in sides if side.score and side.score.first is not None]
    if len(scores) < len(sides) or len({score.name for score in scores}) > 1:
        return None
    count = min(side.rows - score.start for side, score in zip(sides, scores, strict=True))
    points = min(count, _POINTS)
    stops = [1 + (count - 1) * point // max(1, points - 1) for point in range(points)]
    lines = [[_best(score, score.start + stop) for stop in stops] for score in scores]
    if count < 2 or len({value for line in lines for value in line}) < 2:
        return None
    return _drawn(tr("Best score so far"), _Axis(tr("cycles"), 1, count), tr("score"), lines, from_zero=False)


def _by_row(sides: Sequence[Summary], measure: Measure | None) -> Chart | None:
    """Over the rows that all sides have: Mermaid would stretch a shorter line to the axis's end."""
    if sides[0].rows_are_steps:
        lines = [list(filter(None, context_sizes(side.trace, 0, side.rows))) for side in sides]
        title, across, up = tr("Context at each step"), tr("steps"), tr("tokens")
    elif measure:
        lines = [_running_total(side, measure, 0) for side in sides]
        title, across, up = tr("Spent so far"), tr("cycles"), _unit_of(measure)
    else:
        return None
    if (count := min(map(len, lines))) < 2:
        return None
    first = min(1, sides[0].trace.number(0))  # a step log may count from 0
    return _drawn(title, _Axis(across, first, first + count - 1), up, [_thinned(line[:count]) for line in lines])


def _unit_of(measure: Measure) -> str:
    return tr("dollars") if measure.is_dollars else tr("tokens")


def _running_total(summary: Summary, measure: Measure | None, start: int) -> Sequence[float]:
    if measure is None:
        return range(1, summary.rows - start + 1)
    return list(accumulate(measure.of_rows(summary.annotations, start, summary.rows)[0]))


def _best(score: Score, stop: int) -> float:
    best = score.best_before(stop)
    return best if best is not None and score.gain_of(best) else score.first or 0


def _thinned(values: Sequence[float]) -> Sequence[float]:
    """Each point is the highest of those that it stands for, so no peak is lost."""
    if len(values) <= _POINTS:
        return values
    return [max(values[a:b]) for a, b in pairwise(len(values) * point // _POINTS for point in range(_POINTS + 1))]


def _drawn(title: str, across: _Axis, unit: str, lines: Sequence[Sequence[float]], from_zero: bool = True) -> Chart:
    low, high = (pick(map(pick, lines)) for pick in (min, max))
    margin = (high - low) / 20
    up = _Axis(unit, 0, float(f"{high * 1.06:.2g}") or 1) if from_zero else _Axis(unit, low - margin, high + margin)
    colours = ", ".join((_GREY, _BLUE)[-len(lines) :])
    look = f'"themeVariables": {{"xyChart": {{"plotColorPalette": "{colours}"}}}}, "xyChart": {{"height": 320}}'
    statements = [
        f'title "{title}"',
        *(f'{name}-axis "{a.title}" {_number(a.low)} --> {_number(a.high)}' for name, a in (("x", across), ("y", up))),
        *(f"line [{', '.join(map(_number, line))}]" for line in lines),
    ]
    return Chart(f"%%{{init: {{{look}}}}}%%\nxychart-beta\n" + "\n".join("    " + each for each in statements), [])


def _number(value: float) -> str:
    """Mermaid reads no exponent."""
    return f"{Decimal(f'{value:.9g}'):f}"
