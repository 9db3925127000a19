"""Alerts: the episodes of each rule. What an alert is lies here; how it reads is in `phrases`."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from .annotations import Annotations
from .streaks import START

KINDS = ("ceiling", "no_keep", "same_error", "errors", "context", "budget", "silence")
_ROWS_AT_ONCE = 4096
_WORST_FIRST = ("same_error", "errors", "silence", "budget", "context", "ceiling", "no_keep")


class Alert(NamedTuple):
    kind: str
    first: int  # positions, not the trace's own numbers
    last: int
    active: bool = True
    used: int = 0  # tokens at the peak; for silence, seconds
    limit: int = 0
    is_guess: bool = False

    @property
    def identity(self) -> tuple[str, int]:
        return self.kind, self.first

    @property
    def rows(self) -> int:
        return self.last - self.first + 1

    @property
    def percent(self) -> int:
        return 100 * self.used // self.limit if self.limit else 0

    @property
    def is_critical(self) -> bool:
        return self.kind in ("same_error", "errors", "silence") or (self.percent >= 100 and not self.is_guess)

    @property
    def urgency(self) -> tuple[bool, bool, bool, int]:
        return self.active, not self.is_guess, self.is_critical, -_WORST_FIRST.index(self.kind)


def episode(annotations: Annotations, kind: str, first: int, rows: int, so_far: Alert | None = None) -> Alert:
    """The alert that starts at `first`, as it stands after `rows` rows. `so_far` saves going over its rows again."""
    streaks, trace = annotations.streaks[kind], annotations.trace
    start = so_far.last if so_far else first
    end = streaks.end(start, rows)
    last = streaks.last_hit(start, end)
    alert = (so_far or Alert(kind, first, last))._replace(last=last, active=end == rows)
    if kind not in ("ceiling", "context"):
        return alert
    sizes = trace.tokens(start, last + 1) if kind == "ceiling" else trace.input.span(start, last + 1)
    peak = max(alert.used, *compress(sizes, streaks.hits(start, last + 1)), 0)
    window = annotations.window(trace.model[last]) if kind == "context" else None
    return alert._replace(
        used=peak, limit=window.tokens if window else annotations.ceiling, is_guess=bool(window and window.is_guess)
    )


def is_covered(annotations: Annotations, errors: Alert) -> bool:
    """Whether every row of an `errors` episode is in a `same_error` one."""
    same, stop = annotations.streaks["same_error"], errors.last + 1
    return same.marks.count(START, errors.first, stop) == same.count(errors.first + same.needed - 1, stop)


def each_row(annotations: Annotations, ceiling: Alert) -> Iterator[Alert]:
    """A ceiling episode, one alert a row."""
    # In parts, since an episode can be a million rows and a caller may want only the first.
    for start in range(ceiling.first, ceiling.last + 1, _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, ceiling.last + 1)
        rows = zip(range(start, stop), annotations.trace.tokens(start, stop), strict=True)
        for position, tokens in compress(rows, annotations.streaks["ceiling"].hits(start, stop)):
            is_active = ceiling.active and position == ceiling.last
            yield Alert("ceiling", position, position, is_active, tokens, ceiling.limit)
