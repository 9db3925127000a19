"""Before and after."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from ..live.loop import Unreadable
from ..wording import figures, phrases
from ..wording.i18n import later, tr
from .fold import Summary, analyse


class Measure(NamedTuple):
    key: str
    title: str
    read: Callable[[Summary], float | None]
    better: int = -1  # the sign of a change for the better; 0 if neither is


MEASURES = (
    Measure("rows", later("rows"), attrgetter("rows"), better=0),
    Measure("tokens", later("total tokens"), attrgetter("totals.tokens")),
    Measure("peak_input", later("peak input"), attrgetter("totals.peak_input")),
    Measure("per_step", later("rise per step"), attrgetter("growth.per_step")),
    Measure("steps_left", later("steps left"), attrgetter("steps_left"), better=1),
    Measure("tokens_per_keep", later("cost per keep"), attrgetter("totals.tokens_per_keep")),
    Measure("usd", later("dollars"), attrgetter("totals.usd")),
)


class Comparison(NamedTuple):
    a: Summary
    b: Summary
    names: tuple[str, str]

    def change(self, measure: Measure) -> float | None:
        """b / a − 1. From zero or less, a ratio would mislead."""
        before, after = measure.read(self.a), measure.read(self.b)
        return None if before is None or after is None or before <= 0 else after / before - 1

    def table(self) -> list[tuple[Measure, str, str, str, str]]:
        """With each measure that either side has: its title, before, after and the change."""
        return [
            (each, tr(each.title), _cell(each, self.a), _cell(each, self.b), figures.change(self.change(each)))
            for each in MEASURES
            if each.read(self.a) is not None or each.read(self.b) is not None
        ]

    def note(self) -> str | None:
        """Totals of unequal lengths are not like for like, so this gives the change over the rows both have."""
        if self.a.rows == self.b.rows:
            return None
        shared = min(self.a.rows, self.b.rows)
        before, after = (sum(side.trace.tokens(0, shared)) for side in (self.a, self.b))
        unit = self.a.trace.unit
        said = tr("Unequal lengths: {a} against {b}.", a=phrases.rows(unit, self.a.rows), b=self.b.rows)
        if not before:
            return said
        change = figures.change(after / before - 1)
        return said + " " + tr("Tokens over the first {count}: {change}.", count=shared, change=change)


def _cell(measure: Measure, summary: Summary) -> str:
    value = measure.read(summary)
    if value is None:
        return figures.UNKNOWN
    if measure.key == "usd":
        return phrases.usd(summary, value)
    is_floor = measure.key in ("tokens", "tokens_per_keep") and summary.totals.is_floor
    return figures.signed(value) if measure.key == "per_step" else phrases.at_least(figures.short(value), is_floor)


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
