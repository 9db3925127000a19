"""The latest half of the spend has bought almost none of the gain."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...text import figures, phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from ..measures import DOLLARS, TOKENS
from .base import Rule

if TYPE_CHECKING:
    from ..summary import Summary

_FEWEST_CYCLES = 20
_LITTLE = 0.05  # of the gain


class Plateau(Rule):
    kind, severity = "plateau", 25
    word, advice = later("plateau"), later("Stop here, or try a new direction")
    is_listed_when_past = False
    is_one_while_active = True

    def find(self, summary: "Summary") -> Sequence[Alert]:
        score, rows = summary.score, summary.rows
        if summary.rows_are_steps or score is None or not (gain := score.gain):
            return []

        def bought_from(start: int) -> float:
            return round(gain - score.gain_of(score.best_before(start)), 12)

        little = round(_LITTLE * gain, 12)
        # Finding the half is the slow part, and its fewest cycles may have bought enough already.
        if bought_from(rows - _FEWEST_CYCLES) >= little:
            return []
        first = _start_of_latest_half(summary, score.start)
        if rows - first < _FEWEST_CYCLES or (bought := bought_from(first)) >= little:
            return []
        last = rows - 1
        # A plateau that ends and comes back is the same one, unless the keep that ended it mattered.
        alert = Alert(self, first, last, last, rows=rows - first, used=bought, limit=gain, subject=score.payoff)
        return [alert.between(summary.time_of(first), summary.time_of(last))]

    def is_critical(self, alert: Alert) -> bool:
        return False

    def label(self, alert: Alert) -> str:
        return tr("plateau")

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        cost = summary.totals_after(alert.last + 1) - summary.totals_after(alert.first)
        spent = phrases.dollars(cost, cost.usd) if cost.usd else phrases.rows("cycle", alert.rows)
        if not alert.used:
            return tr("{spent} bought nothing", spent=spent)
        return tr("{spent} bought {share} of the gain", spent=spent, share=figures.percent(alert.used / alert.limit))


def _start_of_latest_half(summary: "Summary", start: int) -> int:
    """The first of the rows from `start` on that lie wholly in the latest half of their dollars, else their tokens."""
    before = summary.totals_after(start) if start else None
    for measure in (DOLLARS, TOKENS):
        earlier, total = measure.of_cost(before) if before else 0, measure.of_cost(summary.totals)
        if total > earlier:
            return summary.rows_within(measure.of_cost, (earlier + total) / 2 - 1e-7) + 1
    return summary.rows - (summary.rows - start) // 2
