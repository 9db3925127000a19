"""The curve of a trace, with its keeps, errors and drops marked on it."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from textual import events
from textual.message import Message

from ..core.analysis.series import Point, SeriesCache
from ..core.analysis.summary import Summary
from ..core.model.fields import ERROR, KEEP
from ..core.model.trace import Trace
from ..core.text import phrases
from ..core.text.i18n import tr
from .curve_modes import Charted, Mode, Plotter, modes_of, value_at
from .drawing.chart import Chart
from .drawing.lines import Span, share_block
from .drawing.scale import has_room_for, marked_columns, rows_by_column
from .pane import Pane


class _Drawn(NamedTuple):
    summary: Summary
    asked: tuple[object, ...]
    charted: Charted
    chart: Chart


class Curve(Pane):
    @dataclass
    class Clicked(Message):
        position: int

    def __init__(self, mode: Mode | None = None, offers_ceiling: bool = False) -> None:
        """With no `mode`, or one that the rows have no figures for, it takes the first that suits them."""
        super().__init__()
        self.mode, self._offers_ceiling = mode, offers_ceiling
        self.least_margin = 0
        self._drawn: _Drawn | None = None
        self._series = SeriesCache()

    def mode_for(self, summary: Summary) -> Mode:
        modes = modes_of(summary)
        return self.mode if self.mode is not None and self.mode in modes else modes[0]

    def next_mode(self, summary: Summary) -> None:
        modes = modes_of(summary)
        self.mode = modes[(modes.index(self.mode_for(summary)) + 1) % len(modes)]

    def draw(
        self,
        summary: Summary,
        earlier: Trace | None,
        cursor: int | None,
        size: tuple[int, int],
        braille: bool,
        note: str = "",
    ) -> None:
        """`cursor` is the selected row, if the user has chosen one."""
        trace, mode, drawn = summary.trace, self.mode_for(summary), self._drawn
        position = summary.rows - 1 if cursor is None else cursor
        colourless = bool(self.palette and self.palette.colourless)
        conversation = trace.conversation[position] if summary.rows_are_steps else None
        asked = (conversation, earlier, mode, size, braille, colourless, note, self.least_margin)
        is_in_other_run = drawn and summary.rows_are_steps and position not in drawn.charted.rows
        if not drawn or drawn.summary is not summary or drawn.asked != asked or is_in_other_run:
            charted = Plotter(summary, position, size[0], self._series).charted(mode, earlier)
            content, settings = charted.content, summary.settings
            if colourless:  # so that the two lines can still be told apart
                content.plots = [plot._replace(marker="·") if plot.role == "out" else plot for plot in content.plots]
            content.note = phrases.listed(content.note, note)
            has_ceiling = summary.ceiling or settings.ceiling_usd
            if (
                self._offers_ceiling
                and mode in (Mode.TOKENS, Mode.COST)
                and not (has_ceiling or summary.rows_are_steps)
            ):
                content.note = content.note or tr("no ceiling: press l")
            drawn = self._drawn = _Drawn(summary, asked, charted, Chart(content, *size, braille, self.least_margin))
            if charted.spend_rows is None:
                _mark(drawn, mode)
        is_on_it = cursor is not None and cursor in drawn.charted.rows  # scores of an earlier metric are not
        self.show(drawn.chart.lines(_point_of(drawn, mode, position) if is_on_it else None))

    def clear(self) -> None:
        self._drawn = None
        self.show([])

    def on_click(self, event: events.Click) -> None:
        if self._drawn is None:
            return
        charted, under = self._drawn.charted, self._drawn.chart.positions_at(event.x)
        if charted.spend_rows:
            nearest = min(charted.spend_rows, key=lambda each: abs(each.position - under.start))
            self.post_message(self.Clicked(int(nearest.value)))
            return
        under = range(min(under.start, charted.rows[-1]), min(under.stop, charted.rows.stop))
        # Many rows can share a column; the one that shows there is the highest.
        points = filter(None, charted.main.points(under, 1))
        highest = max(points, key=lambda point: point.value, default=Point(under.start, 0))
        self.post_message(self.Clicked(highest.position))


def _point_of(drawn: _Drawn, mode: Mode, position: int) -> Point:
    value = value_at(drawn.summary, mode, position)
    if places := drawn.charted.spend_rows:
        position = next((place for place, row in places if row >= position), places[-1].position)
    return Point(position, float("-inf") if value is None else value)


def _mark(drawn: _Drawn, mode: Mode) -> None:
    """Marks sit on the curve while each row has room; after that they line the bottom edge."""
    summary, chart, rows = drawn.summary, drawn.chart, drawn.charted.rows
    status = summary.trace.status

    def mark_each(marks: bytearray, code: int, symbol: Span) -> None:
        for position in marked_columns(rows, chart.column, partial(marks.find, code)):
            chart.mark(position, value_at(summary, mode, position) if chart.is_sparse else None, symbol)

    mark_each(summary.annotations.drops, 1, ("▼", "warn"))
    if has_room_for(summary.totals.keeps, len(rows), chart.columns):
        mark_each(status, KEEP, ("✔", "good"))
    elif summary.totals.keeps:
        chart.explained.append(("▂▅", tr("keeps"), "good"))
        for part in rows_by_column(rows, chart.column):
            if keeps := status.count(KEEP, part.start, part.stop):
                chart.mark(part.start, None, (share_block(keeps / len(part)), "good"))
    if has_room_for(summary.totals.errors, len(rows), chart.columns):
        mark_each(status, ERROR, ("✖", "bad"))
        return
    # A mark for each would join into a line that reads as constant failure.
    for part in rows_by_column(rows, chart.column):
        if 2 * status.count(ERROR, part.start, part.stop) >= len(part):
            chart.mark(part.start, None, ("✖", "bad"))
