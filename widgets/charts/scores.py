"""Charts of scores: each with the best so far, and the best against what was spent."""

from bisect import bisect_left
from collections.abc import Sequence

from ...core.findings.measures import measure_of
from ...core.findings.scores import Score
from ...core.findings.series import column
from ...core.findings.totals import totals
from ...core.model.loop import Loop
from ...core.text.i18n import tr
from ..drawing import axes
from ..drawing.content import ChartContent, Plot
from .rows import Charted, added_up, content_of_rows

_NEAR_MISS = 0.5  # of the keeps' range
_SPEND_SLOTS = 1000


def score_chart(loop: Loop, found: Score) -> Charted:
    positions = range(found.start, len(loop.rows))
    scores = column(loop, "score")[found.start :]
    content = content_of_rows(found.name or tr("Score"), loop, positions)
    content.unit = "score"
    content.plots = [Plot("dots", scores, "muted"), Plot("line", best_so_far(found, positions), "good", tr("best"))]
    keeps = [
        value for value, role in zip(scores, content.verdicts, strict=True) if role == "good" and value is not None
    ]
    content.limits = fitted_range(keeps, [value for value in scores if value is not None])
    return Charted(content, positions)


def best_so_far(found: Score, positions: range) -> list[float | None]:
    """For each of these rows."""
    bests: list[float | None] = []
    best = None
    for record, value in zip((*found.records, positions.stop), (*found.values, None), strict=True):
        bests += [best] * (min(record, positions.stop) - positions.start - len(bests))
        best = value
    return bests


def fitted_range(keeps: Sequence[float], scores: Sequence[float]) -> tuple[float, float]:
    """What the axis covers: the keeps and the near misses, so that one broken run cannot flatten the rest."""
    if not scores:
        return 0, 0
    if not keeps:
        keeps = [sorted(scores)[len(scores) // 2]]
    low, high = min(keeps), max(keeps)
    margin = _NEAR_MISS * (high - low)
    if not margin:
        misses = sorted(abs(value - low) for value in scores if value != low) or [0]
        margin = 3 * misses[(len(misses) - 1) // 2]
    return low - margin, high + margin


def payoff_chart(loop: Loop, found: Score) -> Charted:
    """Each slot stands for an equal share of what was spent."""
    measure = measure_of(totals(loop).usage)
    spent = added_up(measure.of_rows(loop)[found.start :])
    total = spent[-1] or 1
    shares = (slot / (_SPEND_SLOTS - 1) for slot in range(_SPEND_SLOTS))
    positions = [found.start + min(len(spent) - 1, bisect_left(spent, total * share)) for share in shares]
    # A row's score counts from when the row has been paid for.
    bests = [found.best_before(position) for position in positions[:-1]] + [found.best]
    if measure.is_dollars:
        title, written = tr("Best score by dollars spent"), axes.dollar_labels([next(axes.round_steps(total / 20))])
    else:
        title, written = tr("Best score by tokens spent"), axes.count_label
    ticks = axes.amounts(total, _SPEND_SLOTS, written)
    return Charted(ChartContent(title, _SPEND_SLOTS, ticks, [Plot("line", bests, "good")], unit="score"), positions)
