"""Two loops side by side: before and after."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from ..model.loop import Loop
from ..model.settings import Settings
from ..text import figures, words
from ..text.figures import Written
from ..text.i18n import later, tr
from .growth import growth
from .scores import DIGITS, best_score, score
from .states import is_over
from .totals import Totals, has_verdicts, row_tokens, totals, unpriced_models
from .windows import steps_left

_ROUNDING_SLACK = 1e-9
_LOWER, _NEITHER, _HIGHER = -1, 0, 1  # which is better


class Incomparable(Exception):
    """The message is for the user."""


class Side(NamedTuple):
    name: str
    loop: Loop
    settings: Settings

    @property
    def totals(self) -> Totals:
        return totals(self.loop)


class ComparedLine(NamedTuple):
    title: str
    before: str
    after: str
    change: str
    has_improved: bool | None  # None if it reads the same, or neither way is better
    values: tuple[float, float] | None  # None unless both are known, and one can be a share of the other


class _Quantity(Struct, frozen=True):
    key: str
    title: str
    read: Callable[[Side], float | None]
    better: int = _LOWER
    written: Written = figures.short
    difference: Callable[[float, float], str] | None = None  # where b − a says more than a ratio


def _keeps(side: Side) -> int | None:
    return side.totals.keeps if has_verdicts(side.loop) else None


def _keep_rate(side: Side) -> float | None:
    """Of the cycles that have ended."""
    ended = side.totals.rows - side.totals.running
    if not has_verdicts(side.loop) or not ended:
        return None
    return side.totals.keeps / ended


def _signed_score(before: float, after: float) -> str:
    difference = after - before
    size = figures.score(abs(round(difference, DIGITS)))
    if not difference:
        return size
    return ("+" if difference > 0 else "−") + size


def _points(before: float, after: float) -> str:
    """Between the two figures as they are shown."""
    points = figures.whole_percent(after) - figures.whole_percent(before)
    return tr("{change} pts", change=figures.signed(points) if points else 0)


_ROWS = _Quantity("rows", later("cycles"), lambda side: side.totals.rows, _NEITHER)
_KEEPS = _Quantity("keeps", later("keeps"), _keeps, _NEITHER)
_KEEP_RATE = _Quantity("keep_rate", later("keep rate"), _keep_rate, _HIGHER, figures.percent, _points)
_SCORE = _Quantity("best_score", later("best score"), lambda side: best_score(side.loop), difference=_signed_score)
_USD = _Quantity("usd", later("dollars"), lambda side: side.totals.usd)
_USD_PER_KEEP = _Quantity("usd_per_keep", later("dollars per keep"), lambda side: side.totals.usd_per_keep)
_TOKENS = _Quantity("tokens", later("total tokens"), lambda side: side.totals.tokens)
_TOKENS_PER_KEEP = _Quantity("tokens_per_keep", later("tokens per keep"), lambda side: side.totals.tokens_per_keep)
_CACHED = _Quantity(
    "cached_share", later("cached"), lambda side: side.totals.usage.cached_share, _HIGHER, figures.percent, _points
)
_PEAK = _Quantity("peak_input", later("peak input"), lambda side: side.totals.peak_input)
_RISE = _Quantity("per_step", later("rise per step"), lambda side: growth(side.loop).per_step, written=figures.signed)
_STEPS_LEFT = _Quantity("steps_left", later("steps left"), lambda side: steps_left(side.loop, side.settings), _HIGHER)

_COSTS = (_USD, _USD_PER_KEEP, _TOKENS, _TOKENS_PER_KEEP)
_QUANTITIES = (_ROWS, _KEEPS, _KEEP_RATE, _SCORE, *_COSTS, _CACHED, _PEAK, _RISE, _STEPS_LEFT)


class Comparison(NamedTuple):
    a: Side
    b: Side

    @property
    def names(self) -> tuple[str, str]:
        return self.a.name, self.b.name

    def changes(self) -> dict[str, float | None]:
        return {quantity.key: self._ratio(quantity) for quantity in _QUANTITIES}

    def table(self) -> list[ComparedLine]:
        return [self._line(quantity) for quantity in _QUANTITIES if self._is_shown(quantity)]

    def risen_over(self, share: float) -> list[str]:
        """The costs that rose by more than a share, in words."""
        if not self._values(_TOKENS) and not self._values(_USD):
            uncounted = self.a if self.a.totals.tokens is None else self.b
            raise Incomparable(tr("{name} has no token counts for --max-rise to check", name=uncounted.name))
        risen: list[str] = []
        for quantity in _COSTS:
            values = self._values(quantity)
            if values and values[1] > values[0] * (1 + share + _ROUNDING_SLACK):
                line = self._line(quantity)
                risen.append(f"{line.title} {line.before} → {line.after}")
        after = self.b.totals
        if self.a.totals.keeps and not after.keeps and (after.tokens or after.usd):
            risen.append(tr("the cost per keep, since {name} has no keep", name=self.b.name))
        return risen

    def note(self) -> str | None:
        """What is not like for like. It holds no text from a trace."""
        notes = [self._on_lengths()]
        if self._has_two_metrics():
            notes.append(tr("The two scores are of different metrics."))
        has_dollars = any(side.totals.usd is not None for side in self)
        if has_dollars and any(unpriced_models(side.loop) for side in self):
            notes.append(tr("Some models have no price, so dollars leave them out."))
        return " ".join(filter(None, notes)) or None

    def _is_shown(self, quantity: _Quantity) -> bool:
        if quantity in (_KEEPS, _KEEP_RATE):
            return self.a.loop.unit == "cycle"
        # Growth is one conversation's, which says nothing of many cycles.
        if quantity in (_RISE, _STEPS_LEFT) and self.a.loop.unit == "cycle" and self.a.totals.rows > 1:
            return False
        return any(quantity.read(side) is not None for side in self)

    def _values(self, quantity: _Quantity) -> tuple[float, float] | None:
        """None unless both sides have it, and it means the same on both."""
        before, after = quantity.read(self.a), quantity.read(self.b)
        if before is None or after is None or (quantity is _SCORE and self._has_two_metrics()):
            return None
        return before, after

    def _ratio(self, quantity: _Quantity) -> float | None:
        """b / a − 1. From zero or less, a ratio would mislead."""
        values = self._values(quantity)
        if not values or values[0] <= 0:
            return None
        return values[1] / values[0] - 1

    def _line(self, quantity: _Quantity) -> ComparedLine:
        values = self._values(quantity)
        if values and quantity.difference:
            change, no_change = quantity.difference(*values), quantity.difference(0, 0)
        else:
            change, no_change = figures.change(self._ratio(quantity)), figures.change(0)
        better = self._better_score() if quantity is _SCORE else quantity.better
        has_improved = None
        if values and better != _NEITHER and change != no_change:
            has_improved = (values[1] - values[0]) * better > 0
        title = tr("steps") if quantity is _ROWS and self.a.loop.unit == "step" else tr(quantity.title)
        return ComparedLine(
            title=title,
            before=self._cell(quantity, self.a),
            after=self._cell(quantity, self.b),
            change=change,
            has_improved=has_improved,
            values=None if quantity is _SCORE else values,
        )

    def _cell(self, quantity: _Quantity, side: Side) -> str:
        value, usage = quantity.read(side), side.totals.usage
        if value is None:
            if quantity is _STEPS_LEFT and growth(side.loop).shape in ("bounded", "flat") and not is_over(side.loop):
                return tr("not filling")
            return figures.UNKNOWN
        if quantity is _SCORE:
            return figures.score_column(best_score(each.loop) for each in self)(value)
        if quantity in (_TOKENS, _TOKENS_PER_KEEP):
            return figures.at_least(figures.short(value), usage.is_floor)
        if quantity in (_USD, _USD_PER_KEEP):
            amounts = [usd for each in self for usd in (each.totals.usd, each.totals.usd_per_keep) if usd]
            figure = figures.dollar_column([min(amounts, default=0)])(value)
            return figures.marked(figure, is_estimate=usage.usd_is_estimate, is_floor=usage.usd_is_floor)
        return quantity.written(value)

    def _better_score(self) -> int:
        ways = {found.better for side in self if (found := score(side.loop)) and found.better}
        if len(ways) != 1:
            return _NEITHER
        return _HIGHER if "higher" in ways else _LOWER

    def _has_two_metrics(self) -> bool:
        return len({found.name for side in self if (found := score(side.loop)) and found.name}) > 1

    def _on_lengths(self) -> str | None:
        """With the change over the rows that both have."""
        rows_before, rows_after = self.a.totals.rows, self.b.totals.rows
        if rows_before == rows_after:
            return None
        said = tr("Unequal lengths: {a} against {b}.", a=words.rows(self.a.loop.unit, rows_before), b=rows_after)
        shared = min(rows_before, rows_after)
        before, after = ([each for each in row_tokens(side.loop)[:shared] if each is not None] for side in self)
        if not sum(before) or not after:
            return said
        change = figures.change(sum(after) / sum(before) - 1)
        return said + " " + tr("Tokens over the first {count}: {change}.", count=shared, change=change)


def two_traces(a: Side, b: Side) -> Comparison:
    """Refuses sides that cannot be compared."""
    for side in (a, b):
        if not side.loop.rows:
            raise Incomparable(tr("{name} has no rows to compare", name=side.name))
    if a.loop.unit != b.loop.unit:
        cycles, steps = (a, b) if a.loop.unit == "cycle" else (b, a)
        message = tr("{a} has cycles and {b} has steps, which cannot be compared", a=cycles.name, b=steps.name)
        raise Incomparable(message)
    return Comparison(a, b)
