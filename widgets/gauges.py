"""Labelled gauges for what can run out: the context window, the plan's quota and the budget."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ..core.findings.growth import growth
from ..core.findings.measures import budget_measure
from ..core.findings.quota import ALARM, tightest_reading
from ..core.findings.states import status
from ..core.findings.totals import totals
from ..core.findings.windows import window
from ..core.live.snapshot import Snapshot
from ..core.model.loop import Loop
from ..core.text import figures, words
from ..core.text.i18n import tr
from ..core.text.spans import Line, Span, fitted, join, left, right, width_of
from .drawing.lines import share_block

_SHORTEST_BAR, _LONGEST_BAR = 4, 24
_BETWEEN = "  "


class Gauge(NamedTuple):
    kind: str  # as that of the alert about it
    label: str
    share: float
    detail: str | None  # what follows its percentage
    calm_role: str = "ink"

    @property
    def role(self) -> str:
        if self.share >= 1:
            return "bad"
        return "warn" if self.share > ALARM else self.calm_role

    def line(self, bar_width: int, with_detail: bool) -> Line:
        line = [Span(self.label + " ", "muted"), *self.bar(bar_width), Span(" " + self.percent, "bold")]
        if with_detail and self.detail:
            line.append(Span(" " + self.detail, "muted"))
        return line

    @property
    def percent(self) -> str:
        return figures.percent(min(self.share, 9.99))

    def bar(self, width: int) -> Line:
        """In one cell it stands upright."""
        if width == 1:
            return [Span(share_block(self.share), self.role)]
        filled = max(1, round(width * min(1, self.share))) if self.share > 0 else 0
        return [Span("■" * filled, self.role), Span("·" * (width - filled), "spent")]


def gauges_of(snapshot: Snapshot, loop: Loop) -> list[Gauge]:
    """`loop` is the snapshot's, with the rows that are listed."""
    found = (_context(snapshot, loop), _quota(snapshot), _budget(snapshot))
    return [gauge for gauge in found if gauge]


def _context(snapshot: Snapshot, loop: Loop) -> Gauge | None:
    """Beside cycles, it matters only while one is open."""
    now = status(snapshot.loop)
    if loop.unit == "cycle" and not (now and now.is_open):
        return None
    size = window(loop, snapshot.settings)
    latest = growth(loop).latest
    if size is None or latest is None:
        return None
    detail = tr("of {limit}", limit=words.window_size(size.tokens, size.is_guess))
    return Gauge("context", tr("context"), latest.size / size.tokens, detail, calm_role="in")


def _quota(snapshot: Snapshot) -> Gauge | None:
    reading = tightest_reading(snapshot.loop, snapshot.now)
    if reading is None:
        return None
    return Gauge("quota", tr("quota"), reading.used, words.resets(reading.resets, snapshot.now))


def _budget(snapshot: Snapshot) -> Gauge | None:
    measure = budget_measure(snapshot.settings)
    budget = measure.budget(snapshot.settings)
    spent = measure.of(totals(snapshot.loop).usage)
    if not budget or spent is None:
        return None
    return Gauge("budget", tr("budget"), spent / budget, tr("of {limit}", limit=measure.written(budget)))


def gauge_line(gauges: Sequence[Gauge], width: int) -> Line:
    """Side by side. Short of room, the calm ones lose their details, then the bars shrink, then the emptiest goes."""
    gauges = list(gauges)
    while gauges:
        all_details = [True] * len(gauges)
        urgent_details = [gauge.share > ALARM for gauge in gauges]
        for details, least_bar in ((all_details, _SHORTEST_BAR), (urgent_details, 1)):
            bar_width = min(_LONGEST_BAR, 1 + (width - width_of(_joined(gauges, 1, details))) // len(gauges))
            if bar_width >= least_bar:
                return _joined(gauges, bar_width if bar_width >= _SHORTEST_BAR else 1, details)
        if len(gauges) == 1:
            return fitted(gauges[0].line(1, with_detail=False), width)
        gauges.remove(min(gauges, key=lambda gauge: gauge.share))
    return []


def _joined(gauges: Sequence[Gauge], bar_width: int, details: Sequence[bool]) -> Line:
    return join((gauge.line(bar_width, detail) for gauge, detail in zip(gauges, details, strict=True)), _BETWEEN)


def gauge_column(gauges: Sequence[Gauge], width: int) -> list[Line]:
    """One below the other, with their bars in line."""
    label_width = max((cell_len(gauge.label) for gauge in gauges), default=0)
    detail_width = max((cell_len(gauge.detail or "") for gauge in gauges), default=0)
    bar_width = max(_SHORTEST_BAR, width - label_width - detail_width - len("  100% "))
    lines: list[Line] = []
    for gauge in gauges:
        label = Span(left(gauge.label, label_width + 1), "muted")
        figure = [Span(right(gauge.percent, 5), "bold"), Span(" " + (gauge.detail or ""), "muted")]
        lines.append(fitted([label, *gauge.bar(bar_width), *figure], width))
    return lines
