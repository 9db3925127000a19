"""The latest half of the spend has bought almost none of the gain."""

from bisect import bisect_left
from itertools import accumulate

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.records import KEEP, spent_on
from ...model.settings import Settings
from ...text import figures, words
from ...text.i18n import later, tr
from ..measures import DOLLARS, TOKENS
from ..scores import DIGITS, Score, score

_FEWEST_CYCLES = 20
_LITTLE = 0.05  # of the gain
_ROUNDING_SLACK = 1e-7


class Plateau(Rule):
    kind = "plateau"
    severity = 25
    word = later("plateau")
    advice = later("Stop here, or try a new direction")
    is_listed_when_past = False
    is_one_while_active = True

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        found = score(loop) if loop.unit == "cycle" else None
        if found is None or not found.gain:
            return []
        cycles = loop.cycles
        first, last = _start_of_latest_half(loop, found.start), len(cycles) - 1
        bought = _gain_from(found, first)
        if len(cycles) - first < _FEWEST_CYCLES or bought >= round(_LITTLE * found.gain, DIGITS):
            return []
        alert = Alert(
            rule=self,
            first=first,
            last=last,
            fired_at=last,
            rows=len(cycles) - first,
            used=bought,
            limit=found.gain,
            time=cycles[first].time,
            last_time=cycles[last].time,
            # A plateau that ends and comes back is the same one, unless the keep that ended it mattered.
            subject=found.payoff,
        )
        return [alert]

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        cycles = loop.cycles[alert.first : alert.last + 1]
        usage = spent_on(cycles)
        spent = DOLLARS.marked(usage) if usage.usd else words.rows("cycle", alert.rows)
        if alert.used:
            share = figures.percent(alert.used / alert.limit)
            return tr("{spent} bought {share} of the gain", spent=spent, share=share)
        # A keep is worth something, even one that has no score or no better one.
        if any(cycle.status == KEEP for cycle in cycles):
            return tr("{spent} brought no better score", spent=spent)
        return tr("{spent} bought nothing", spent=spent)


def _gain_from(found: Score, start: int) -> float:
    return round(found.gain_of(found.best) - found.gain_of(found.best_before(start)), DIGITS)


def _start_of_latest_half(loop: Loop, start: int) -> int:
    """The first of the rows from `start` on that lie wholly in the latest half of their dollars, else their tokens."""
    for measure in (DOLLARS, TOKENS):
        spent = list(accumulate(size or 0 for size in measure.of_rows(loop)[start:]))
        if spent[-1] > 0:
            return start + bisect_left(spent, spent[-1] / 2 - _ROUNDING_SLACK) + 1
    count = len(loop.rows)
    return count - (count - start) // 2
