"""Night against night, with what the latest change of model or prompt did."""

import threading
from collections.abc import Iterator, Sequence

from textual.geometry import Region, Size

from ...core.findings.history import History, Night
from ...core.live.past import histories, night_snapshot
from ...core.live.snapshot import Snapshot
from ...core.report.recap.nights import change_sentences
from ...core.text.i18n import later, tr, trn
from ...core.text.spans import Line, Span, flow
from ...widgets.background import raise_here
from ...widgets.charts.pane import ChartPane
from ...widgets.charts.rows import Charted
from ...widgets.drawing.lines import heading, paragraph
from ...widgets.headline import full_name, title_line
from ...widgets.nights import NightTable, nights_chart
from ...widgets.notices import alert_line
from ...widgets.pane import Pane, inside_frame
from ...widgets.status import health
from . import keys
from .arrangement import FRAMED_FROM, LEAST_CHART
from .page import Page, Placed
from .trace import TraceScreen

_USUAL_CHART, _TALLEST_CHART = 8, 24  # rows
_LEAST_TABLE = 5
_BORDER = 2


class HistoryScreen(Page):
    KEYS = (*keys.MOVING, keys.OPEN_NIGHT, keys.LEAVE_HISTORY, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, snapshot: Snapshot, note: Line | None = None) -> None:
        """`note` stands in the title in place of the number of nights."""
        self._note = note
        self.verdict, self.chart, self.table = Pane(), ChartPane(), NightTable()
        super().__init__(self.verdict, self.chart, self.table)
        self._snapshot = snapshot
        self._history: History | None = None
        self._from_the_end = 0  # which night is selected, counted so that it stays while older ones arrive
        self._is_wanted = True

    @property
    def _nights(self) -> Sequence[Night]:
        return self._history.nights if self._history else ()

    @property
    def _selected(self) -> int:
        return max(0, len(self._nights) - 1 - self._from_the_end)

    # Loading

    def on_mount(self) -> None:
        # A daemon, unlike a worker of Textual's, cannot keep `q` waiting.
        threading.Thread(target=self._load, name="history", daemon=True).start()

    def on_unmount(self) -> None:
        self._is_wanted = False

    def _load(self) -> None:
        try:
            for history in histories(self._snapshot, is_wanted=lambda: self._is_wanted):
                self.call_later(self._take, history)
        except Exception as error:
            self.call_later(raise_here, error)

    def _take(self, history: History) -> None:
        self._history = history
        self.redraw()

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        """The nights stay as they were read, but an alert of the one under way must not go unseen."""
        self._snapshot = next((each for each in snapshots if each.identity is self._snapshot.identity), self._snapshot)
        self.redraw()

    # Drawing

    def draw(self, size: Size) -> Iterator[Placed]:
        snapshot = self._snapshot
        head = [title_line(full_name(snapshot), health(snapshot), self._status(), size.width)]
        if snapshot.worst:
            head.append(alert_line(snapshot, snapshot.worst, size.width))
        self.head.show(head)
        above, body = Region(0, 0, size.width, max(1, size.height - 1)).split_horizontal(len(head))
        yield self.head, above
        yield self.draw_footer([keys.BACK] if self.open_sheet else [keys.OPEN_NIGHT, keys.BACK], size)
        if self.open_sheet:
            yield from self.draw_sheet(body)
        elif self._history and self._nights:
            yield from self._draw_nights(self._history, body)
        elif self._history and self._history.is_complete:
            said = tr("No nights to show. A night is made of unattended cycles, or of rows that have times.")
            self.verdict.frame(None)
            self.verdict.show([[], *paragraph(said, size.width, "muted")])
            yield self.verdict, body

    def _status(self) -> Line:
        if self._history is None or not self._history.is_complete:
            return [Span(tr("loading earlier nights…"), "muted")]
        return self._note or [Span(trn("{count} night", "{count} nights", len(self._nights)), "muted")]

    def _draw_nights(self, history: History, body: Region) -> Iterator[Placed]:
        is_framed = body.width >= FRAMED_FROM
        border = _BORDER if is_framed else 0

        def inside(region: Region) -> Size:
            return inside_frame(region.size) if is_framed else region.size

        # Until all the nights are in, the latest change may be among those that are not.
        said = change_sentences(history) if history.is_complete else []
        sentences = flow(said, inside(body).width, separator=" ")[: max(0, body.height // 2 - 1)]
        self.verdict.frame(tr("The latest change") if is_framed else None)
        self.verdict.show(sentences if is_framed else [heading(tr("The latest change"), body.width), *sentences])
        verdict_height = len(self.verdict.lines) + border if sentences else 0
        rest, verdict = body.split_horizontal(max(0, body.height - verdict_height))

        table_lines = 1 + border + sum(2 if night.changed else 1 for night in history.nights)
        chart_height = min(max(_USUAL_CHART, rest.height - table_lines), _TALLEST_CHART, rest.height - _LEAST_TABLE)
        chart, table = rest.split_horizontal(chart_height if chart_height >= LEAST_CHART else 0)
        if chart:
            self.chart.is_framed = is_framed
            charted = Charted(nights_chart(history, self._selected), positions=range(len(history.nights)))
            self.chart.draw((history.loop, self._selected), lambda: charted, chart.size, self.looptop.look)
        self.table.frame(tr("Nights") if is_framed else None)
        self.table.draw(history.nights, self._selected, inside(table))
        yield from ((self.chart, chart), (self.table, table), (self.verdict, verdict))

    # Keys and clicks

    def move(self, lines: int) -> None:
        self._from_the_end = max(0, min(self._from_the_end - lines, len(self._nights) - 1))

    def back(self) -> None:
        self.looptop.pop_screen()

    async def action_open(self) -> None:
        if self._nights and not self.open_sheet:
            screen = TraceScreen(night_snapshot(self._snapshot, self._nights[self._selected].loop))
            screen.back_to = later("nights")
            await self.looptop.push_screen(screen)

    def on_list_pane_clicked(self, event: NightTable.Clicked) -> None:
        if event.index == self._selected:
            self.press("open")
        else:
            self.action_move(event.index - self._selected)

    def on_list_pane_wheeled(self, event: NightTable.Wheeled) -> None:
        self.action_move(event.lines)

    def on_chart_pane_clicked(self, event: ChartPane.Clicked) -> None:
        self.action_move(event.position - self._selected)
