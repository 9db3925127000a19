"""Before and after."""

from collections.abc import Iterator
from functools import partial

from textual.geometry import Region, Size

from ...core.findings.compare import Comparison
from ...core.text.i18n import tr
from ...core.text.spans import Span, width_of
from ...widgets.charts.pane import ChartPane
from ...widgets.comparison import both_curves, change_lines, shared_curves
from ...widgets.headline import title_line
from ...widgets.pane import Pane, inside_frame
from ...widgets.short_names import short_names
from . import keys
from .arrangement import FRAMED_FROM, LEAST_CHART
from .page import Page, Placed

_QUARTERS_FROM = Size(120, 32)
_ARROW = " → "
_STATUS_FROM = 60  # columns
_AROUND_THE_NAMES = 3  # columns
_AROUND_THE_TABLE = 5  # rows: its border, its titles and a note


class CompareScreen(Page):
    KEYS = (keys.CHART, *keys.MOVING, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, comparison: Comparison) -> None:
        self.changes = Pane()
        self.charts = (ChartPane(), ChartPane(), ChartPane())
        super().__init__(self.changes, *self.charts)
        self._comparison = comparison
        self._table = comparison.table()
        self._note = comparison.note()
        self._curves = shared_curves(comparison)  # the first are shown

    def draw(self, size: Size) -> Iterator[Placed]:
        status = [Span(tr("compare"), "muted")] if size.width >= _STATUS_FROM else []
        for_each_name = (size.width - width_of(status) - len(_ARROW) - _AROUND_THE_NAMES) // 2
        names = _ARROW.join(short_names(self._comparison.names, for_each_name))
        self.head.show([title_line(names, Span("○", "muted"), status, size.width)])
        yield self.head, Region(0, 0, size.width, 1)
        yield self.draw_footer([keys.CHART] if len(self._curves) > 1 else [], size)
        body = Region(0, 1, size.width, max(0, size.height - 2))
        if self.open_sheet:
            yield from self.draw_sheet(body)
            return

        is_framed = size.width >= FRAMED_FROM and body.height > LEAST_CHART
        table, *charts = self._arrange(body, is_framed)
        self.changes.frame(tr("What changed") if is_framed else None)
        self.changes.show(change_lines(self._table, self._note, inside_frame(table.size) if is_framed else table.size))
        yield self.changes, table
        for chart, region, curve in zip(self.charts, charts, self._curves, strict=False):
            chart.is_framed = is_framed
            chart.draw(curve, partial(both_curves, self._comparison, curve), region.size, self.looptop.look)
            yield chart, region

    def _arrange(self, body: Region, is_framed: bool) -> list[Region]:
        """The table's place, and then those of the charts."""
        if not self._curves:
            return [body]
        return self._side_by_side(body) if is_framed else self._stacked(body)

    def _stacked(self, body: Region) -> list[Region]:
        table_height = len(change_lines(self._table, self._note, Size(body.width, 0)))
        if body.height - table_height < LEAST_CHART:
            return [body]
        chart, table = body.split_horizontal(body.height - table_height)
        return [table, chart]

    def _side_by_side(self, body: Region) -> list[Region]:
        middle = body.width // 2
        has_quarters = body.width >= _QUARTERS_FROM.width and body.height >= _QUARTERS_FROM.height
        if not has_quarters or len(self._curves) == 1:
            return list(body.split_vertical(middle))
        with_bars = 2 * len(self._table) + _AROUND_THE_TABLE
        top, bottom = body.split_horizontal(max(body.height // 2, min(with_bars, body.height * 2 // 3)))
        table, beside = top.split_vertical(middle)
        if len(self._curves) == 2:
            return [table, bottom, beside]
        return [table, beside, *bottom.split_vertical(middle)]

    def action_next_chart(self) -> None:
        self._curves = self._curves[1:] + self._curves[:1]
        self.redraw()
