"""Before and after."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..text import figures, phrases
from ..text.i18n import later, tr
from .summary import Summary

_ROUNDING = 1e-9

_Cell = Callable[[Summary, float, Sequence[Summary]], str]  # one side, its value, and both sides


class Incomparable(Exception):
    """The message is for the user."""


def _tokens(side: Summary, value: float, _: Sequence[Summary]) -> str:
    return phrases.at_least(figures.short(value), side.totals.is_floor)


def _dollars(side: Summary, value: float, both: Sequence[Summary]) -> str:
    least = min(filter(None, (usd for each in both for usd in (each.totals.usd, each.totals.usd_per_keep))), default=0)
    return phrases.dollars(side.totals, value, figures.dollar_column([least]))


def _score(_: Summary, value: float, both: Sequence[Summary]) -> str:
    return figures.score_column(each.best_score for each in both)(value)


def _plainly(written: Callable[[float], str]) -> _Cell:
    return lambda _side, value, _both: written(value)


class Measure(NamedTuple):
    key: str
    title: str
    read: Callable[[Summary], float | None]
    cell: _Cell = _plainly(figures.short)
    better: int = -1  # the sign of a change for the better; 0 if neither is
    difference: Callable[[float], str] | None = None  # where b − a says more than a ratio


def _gain(difference: float) -> str:
    return ("+" if difference > 0 else "−" if difference else "") + figures.score(abs(round(difference, 12)))


def _points(difference: float) -> str:
    points = round(100 * difference)
    return tr("{change} pts", change=figures.signed(points) if points else 0)


_TOKENS = Measure("tokens", later("total tokens"), attrgetter("totals.tokens"), _tokens)
_USD = Measure("usd", later("dollars"), attrgetter("totals.usd"), _dollars)
_TOKENS_PER_KEEP = Measure("tokens_per_keep", later("tokens per keep"), attrgetter("totals.tokens_per_keep"), _tokens)
_USD_PER_KEEP = Measure("usd_per_keep", later("dollars per keep"), attrgetter("totals.usd_per_keep"), _dollars)
_SCORE = Measure("best_score", later("best score"), attrgetter("best_score"), _score, difference=_gain)
_MEASURES = (
    Measure("rows", later("rows"), attrgetter("rows"), better=0),
    _SCORE,
    _USD,
    _USD_PER_KEEP,
    _TOKENS,
    _TOKENS_PER_KEEP,
    Measure("cached_share", later("cached"), attrgetter("totals.cached_share"), _plainly(figures.percent), 1, _points),
    Measure("peak_input", later("peak input"), attrgetter("totals.peak_input")),
    Measure("per_step", later("rise per step"), attrgetter("growth.per_step"), _plainly(figures.signed)),
    Measure("steps_left", later("steps left"), attrgetter("steps_left"), better=1),
)


class Comparison(NamedTuple):
    a: Summary
    b: Summary
    names: tuple[str, str]

    def change(self, measure: Measure) -> float | None:
        """b / a − 1. From zero or less, a ratio would mislead."""
        values = self._values(measure)
        return values[1] / values[0] - 1 if values and values[0] > 0 else None

    def changes(self) -> dict[str, float | None]:
        return {measure.key: self.change(measure) for measure in _MEASURES}

    def has_improved(self, measure: Measure) -> bool | None:
        """None if it reads the same, or neither way is better."""
        values, better = self._values(measure), self._better_score() if measure is _SCORE else measure.better
        reads_the_same = self._change_in_words(measure) == (measure.difference or figures.change)(0)
        return (values[1] - values[0]) * better > 0 if values and better and not reads_the_same else None

    def table(self) -> list[tuple[Measure, str, str, str, str]]:
        """With each measure that either side has: its title, before, after and the change."""
        return [
            (each, tr(each.title), *self._cells(each), self._change_in_words(each))
            for each in _MEASURES
            if each.read(self.a) is not None or each.read(self.b) is not None
        ]

    def risen_over(self, share: float) -> list[str]:
        """The costs that rose by more than a share, in words."""
        if not self._values(_TOKENS) and not self._values(_USD):
            name = self.names[0] if self.a.totals.tokens is None else self.names[1]
            raise Incomparable(tr("{name} has no token counts for --max-rise to check", name=name))
        risen: list[str] = []
        for measure in (_USD, _USD_PER_KEEP, _TOKENS, _TOKENS_PER_KEEP):
            values = self._values(measure)
            if values and values[1] > values[0] * (1 + share + _ROUNDING):
                risen.append(f"{tr(measure.title)} {' → '.join(self._cells(measure))}")
        if self.a.totals.keeps and not self.b.totals.keeps and (self.b.totals.tokens or self.b.totals.usd):
            risen.append(tr("the cost per keep, since {name} has no keep", name=self.names[1]))
        return risen

    def note(self) -> str | None:
        """What is not like for like. It holds no text from a trace."""
        return " ".join(filter(None, (self._on_lengths(), self._on_scores(), self._on_prices()))) or None

    def _values(self, measure: Measure) -> tuple[float, float] | None:
        """None unless both sides have it, and it means the same on both."""
        before, after = measure.read(self.a), measure.read(self.b)
        if before is None or after is None or (measure is _SCORE and self._on_scores()):
            return None
        return before, after

    def _cells(self, measure: Measure) -> tuple[str, str]:
        def cell(side: Summary) -> str:
            value = measure.read(side)
            return figures.UNKNOWN if value is None else measure.cell(side, value, (self.a, self.b))

        return cell(self.a), cell(self.b)

    def _change_in_words(self, measure: Measure) -> str:
        if measure.difference and (values := self._values(measure)):
            return measure.difference(values[1] - values[0])
        return figures.change(self.change(measure))

    def _better_score(self) -> int:
        ways = {side.score.better for side in (self.a, self.b) if side.score} - {None}
        return 1 if ways == {"higher"} else -1 if ways == {"lower"} else 0

    def _on_lengths(self) -> str | None:
        """With the change over the rows that both have."""
        if self.a.rows == self.b.rows:
            return None
        shared = min(self.a.rows, self.b.rows)
        before, after = (sum(side.trace.tokens(0, shared)) for side in (self.a, self.b))
        said = tr("Unequal lengths: {a} against {b}.", a=phrases.rows(self.a.trace.unit, self.a.rows), b=self.b.rows)
        if not before or not any(self.b.trace.has_tokens(0, shared)):
            return said
        change = figures.change(after / before - 1)
        return said + " " + tr("Tokens over the first {count}: {change}.", count=shared, change=change)

    def _on_scores(self) -> str | None:
        a, b = (side.score and side.score.name for side in (self.a, self.b))
        return tr("The two scores are of different metrics.") if a and b and a != b else None

    def _on_prices(self) -> str | None:
        has_dollars = self.a.totals.usd is not None or self.b.totals.usd is not None
        is_short = has_dollars and (self.a.unpriced_models or self.b.unpriced_models)
        return tr("Some models have no price, so dollars leave them out.") if is_short else None


def two_traces(a: Summary, b: Summary, names: tuple[str, str]) -> Comparison:
    for name, summary in zip(names, (a, b), strict=True):
        if not summary.rows:
            raise Incomparable(tr("{name} has no rows to compare", name=name))
    if a.trace.unit != b.trace.unit:
        cycles, steps = names if a.trace.unit == "cycle" else reversed(names)
        raise Incomparable(tr("{a} has cycles and {b} has steps, which cannot be compared", a=cycles, b=steps))
    return Comparison(a, b, names)
