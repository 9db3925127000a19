"""Before and after."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from ..live.loop import Unreadable
from ..wording import figures, phrases
from ..wording.i18n import later, tr
from .fold import Summary, analyse

_ROUNDING = 1e-9


def _plain(summary: Summary, value: float) -> str:
    return figures.short(value)


def _tokens(summary: Summary, value: float) -> str:
    return phrases.at_least(figures.short(value), summary.totals.is_floor)


def _of_steps(summary: Summary) -> Summary:
    return summary.steps or summary


class Measure(NamedTuple):
    key: str
    title: str
    read: Callable[[Summary], float | None]
    cell: Callable[[Summary, float], str] = _plain
    better: int = -1  # the sign of a change for the better; 0 if neither is
    difference: Callable[[float], str] | None = None  # where b − a says more than a ratio


_TOKENS = Measure("tokens", later("total tokens"), attrgetter("totals.tokens"), _tokens)
_USD = Measure("usd", later("dollars"), attrgetter("totals.usd"), phrases.usd)
_TOKENS_PER_KEEP = Measure("tokens_per_keep", later("tokens a keep"), attrgetter("totals.tokens_per_keep"), _tokens)
_USD_PER_KEEP = Measure("usd_per_keep", later("dollars a keep"), attrgetter("totals.usd_per_keep"), phrases.usd)
_SCORE = Measure(
    "best_score",
    later("best score"),
    attrgetter("best_score"),
    lambda _, score: figures.score(score),
    difference=lambda gain: f"{gain:+.4g}".replace("-", "−", 1 if gain < 0 else 0),
)
MEASURES = (
    Measure("rows", later("rows"), attrgetter("rows"), better=0),
    _SCORE,
    _USD,
    _USD_PER_KEEP,
    _TOKENS,
    _TOKENS_PER_KEEP,
    Measure(
        "cached_share",
        later("cached"),
        attrgetter("totals.cached_share"),
        lambda _, share: figures.percent(share),
        better=1,
        difference=lambda share: tr("{change} pts", change=figures.signed(round(100 * share))),
    ),
    Measure("peak_input", later("peak input"), attrgetter("totals.peak_input")),
    Measure(
        "per_step",
        later("rise per step"),
        lambda side: _of_steps(side).growth.per_step,
        lambda _, rise: figures.signed(rise),
    ),
    Measure("steps_left", later("steps left"), lambda side: _of_steps(side).steps_left, better=1),
)


class Comparison(NamedTuple):
    a: Summary
    b: Summary
    names: tuple[str, str]

    def _values(self, measure: Measure) -> tuple[float, float] | None:
        """None unless both sides have it, and it means the same on both."""
        before, after = measure.read(self.a), measure.read(self.b)
        if before is None or after is None or (measure.key == _SCORE.key and _metric(self.a) != _metric(self.b)):
            return None
        return before, after

    def change(self, measure: Measure) -> float | None:
        """b / a − 1. From zero or less, a ratio would mislead."""
        values = self._values(measure)
        return values[1] / values[0] - 1 if values and values[0] > 0 else None

    def _change_in_words(self, measure: Measure) -> str:
        if measure.difference and (values := self._values(measure)):
            return measure.difference(values[1] - values[0])
        return figures.change(self.change(measure))

    def table(self) -> list[tuple[Measure, str, str, str, str]]:
        """With each measure that either side has: its title, before, after and the change."""
        measures = [each._replace(better=_better_score(self.a)) if each is _SCORE else each for each in MEASURES]
        return [
            (each, tr(each.title), _cell(each, self.a), _cell(each, self.b), self._change_in_words(each))
            for each in measures
            if each.read(self.a) is not None or each.read(self.b) is not None
        ]

    def risen_over(self, share: float) -> list[str]:
        """The costs that rose by more than a share, in words."""
        if not self._values(_TOKENS) and not self._values(_USD):
            name = self.names[0] if self.a.totals.tokens is None else self.names[1]
            raise Unreadable(tr("{name} has no token counts to hold to --max-rise", name=name))
        risen: list[str] = []
        for measure in (_USD, _USD_PER_KEEP, _TOKENS, _TOKENS_PER_KEEP):
            values = self._values(measure)
            if values and values[1] > values[0] * (1 + share + _ROUNDING):
                risen.append(f"{tr(measure.title)} {_cell(measure, self.a)} → {_cell(measure, self.b)}")
        if self.a.totals.keeps and not self.b.totals.keeps and (self.b.totals.tokens or self.b.totals.usd):
            risen.append(tr("the cost per keep, since {name} has no keep", name=self.names[1]))
        return risen

    def note(self) -> str | None:
        """Totals of unequal lengths are not like for like, so this gives the change over the rows both have."""
        if self.a.rows == self.b.rows:
            return None
        shared = min(self.a.rows, self.b.rows)
        before, after = (sum(side.trace.tokens(0, shared)) for side in (self.a, self.b))
        unit = self.a.trace.unit
        said = tr("Unequal lengths: {a} against {b}.", a=phrases.rows(unit, self.a.rows), b=self.b.rows)
        if not before or not any(self.b.trace.has_tokens(0, shared)):
            return said
        change = figures.change(after / before - 1)
        return said + " " + tr("Tokens over the first {count}: {change}.", count=shared, change=change)


def _cell(measure: Measure, summary: Summary) -> str:
    value = measure.read(summary)
    return figures.UNKNOWN if value is None else measure.cell(summary, value)


def _metric(summary: Summary) -> str | None:
    return summary.trace.score_name[summary.rows - 1]


def _better_score(summary: Summary) -> int:
    return 1


def two_traces(a: Summary, b: Summary, names: tuple[str, str]) -> Comparison:
    for name, summary in zip(names, (a, b), strict=True):
        if not summary.rows:
            raise Unreadable(tr("{name} has no rows to compare", name=name))
    if a.trace.unit != b.trace.unit:
        cycles, steps = names if a.trace.unit == "cycle" else reversed(names)
        raise Unreadable(tr("{a} has cycles and {b} has steps, which cannot be compared", a=cycles, b=steps))
    return Comparison(a, b, names)


def last_two_runs(whole: Summary, name: str) -> Comparison:
    trace = whole.trace
    latest = trace.run_around(whole.rows - 1, whole.rows) if whole.rows else range(0)
    if not latest.start:
        raise Unreadable(tr("{name} has only one run; give a second trace to compare it with", name=name))
    runs = (trace.run_around(latest.start - 1, whole.rows), latest)
    a, b = (analyse(trace.part(run), whole.annotations.settings).summary for run in runs)
    return Comparison(a, b, (tr("previous run"), tr("latest run")))
