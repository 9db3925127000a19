"""The panes of a loop's screen between its title and its footer, and what goes into each."""

from collections.abc import Container, Hashable, Iterator

from textual.geometry import Region, Size

from ...core.text.i18n import tr
from ...core.text.spans import Line, Span
from ...widgets.background import call_in
from ...widgets.charts.contents import Mode, modes_beside, modes_of
from ...widgets.charts.pane import ChartPane
from ...widgets.footer import Key
from ...widgets.gauges import gauge_column, gauges_of
from ...widgets.headline import figures_of, tile_lines
from ...widgets.notices import notice_lines
from ...widgets.pane import Pane, inside_frame, left_width
from ...widgets.recap import Recaps, is_small
from ...widgets.row_page import NO_PAGE, RowPages
from ...widgets.table.widget import Table
from . import keys
from .arrangement import Arrangement, Layout, is_roomy
from .browsing import Browser
from .page import Page, Placed

_TIME_TO_FLUSH = 0.003  # for the thread that writes a frame out, which the charts would otherwise hold up
_BORDER = 2  # rows


class Dashboard:
    def __init__(self, page: Page, browser: Browser) -> None:
        self.totals, self.gauges, self.notices, self.cycle, self.recap = Pane(), Pane(), Pane(), Pane(), Pane()
        self.table = Table()
        self.charts = [ChartPane(), ChartPane(), ChartPane()]
        self.panes = [self.totals, self.gauges, self.notices, *self.charts, self.table, self.cycle, self.recap]
        self._recaps = Recaps(page, page.redraw, is_brief=True)
        self.row_pages = RowPages(page, page.redraw)
        self._page = page
        self._browser = browser
        self._chosen_mode: Mode | None = None
        self._waiting: tuple[Arrangement, list[Mode]] | None = None  # for the slow parts to be drawn

    @property
    def is_behind(self) -> bool:
        """Whether the charts have yet to follow the table."""
        return self._waiting is not None

    def next_chart(self) -> None:
        modes = modes_of(self._browser.loop, self._browser.snapshot.settings)
        self._chosen_mode = modes[(modes.index(self._first_mode(modes)) + 1) % len(modes)]

    def _first_mode(self, modes: list[Mode]) -> Mode:
        return self._chosen_mode if self._chosen_mode and self._chosen_mode in modes else modes[0]

    def draw(self, screen: Size, body: Region, dismissed: Container[Hashable]) -> Iterator[Placed]:
        snapshot, loop = self._browser.snapshot, self._browser.loop
        if is_roomy(screen):
            placed = self._draw_totals(body)
            yield from placed
            _, body = body.split_horizontal(placed[0][1].height)
        layout = Layout(screen, body, has_steps=bool(loop.steps))

        notices = notice_lines(snapshot, dismissed, layout.room_for_notices(), with_past=False)
        self.notices.show(notices)
        modes: list[Mode] = []
        if snapshot.progress is None:
            possible = modes_of(loop, snapshot.settings)
            modes = modes_beside(self._first_mode(possible), possible, layout.most_charts)
        parts = layout.arrange(notices=len(notices), table=len(loop.rows) + 1, charts=len(modes))
        self._draw_table(parts.table.size, layout.is_framed)
        for chart in self.charts:
            chart.is_framed = layout.is_framed

        yield self.notices, parts.notices
        yield self.table, parts.table
        yield from zip(self.charts, parts.charts, strict=False)
        yield self.cycle, parts.cycle
        yield self.recap, parts.recap

        # Figures that stand side by side change together. The charts, and a large loop's pages, come a frame later.
        if is_small(loop):
            self._draw_pages(parts)
        if self._waiting is None:
            self._page.call_after_refresh(call_in, _TIME_TO_FLUSH, self._page, self.draw_slow_parts)
        self._waiting = parts, modes

    def _draw_totals(self, body: Region) -> list[Placed]:
        snapshot, loop = self._browser.snapshot, self._browser.loop
        gauges = gauges_of(snapshot, loop) if snapshot.progress is None else []
        row, _ = body.split_horizontal(max(2, len(gauges)) + _BORDER)
        left, right = row.split_vertical(left_width(row.width) if gauges else row.width)
        self.totals.frame(tr("This night") if snapshot.loop.is_night else tr("Totals"))
        if snapshot.progress is None:
            self.totals.show(tile_lines(figures_of(snapshot, loop), inside_frame(left.size).width))
        else:
            self.totals.show([[Span(tr("still counting the totals…"), "muted")]])
        self.gauges.frame(tr("Limits"))
        self.gauges.show(gauge_column(gauges, inside_frame(right.size).width))
        return [(self.totals, left), (self.gauges, right)]

    def _draw_table(self, size: Size, is_framed: bool) -> None:
        snapshot, view = self._browser.snapshot, self._browser.view
        title = tr("Steps") if view.loop.unit == "step" else tr("Cycles")
        self.table.frame(title if is_framed else None)
        self.table.draw(view, snapshot.settings, inside_frame(size) if is_framed else size, snapshot.is_preview)

    def draw_slow_parts(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting is None or not self._browser.loop.rows:
            return
        parts, modes = waiting
        browser, snapshot = self._browser, self._browser.snapshot
        for chart, region, mode in zip(self.charts, parts.charts, modes, strict=False):
            is_of_one_conversation = mode in (Mode.TOKENS, Mode.OWN_AXES)
            chart.draw_loop(
                browser.loop,
                snapshot.settings,
                mode,
                region.size,
                self._page.looptop.look,
                cursor=browser.cursor,
                earlier=snapshot.earlier,
                note=browser.whose_step() if is_of_one_conversation else "",
            )
        if not is_small(browser.loop):
            self._draw_pages(parts)

    def _draw_pages(self, parts: Arrangement) -> None:
        if parts.cycle:
            self._draw_cycle(inside_frame(parts.cycle.size))
        if parts.recap:
            self._draw_recap(inside_frame(parts.recap.size))

    def _draw_cycle(self, size: Size) -> None:
        snapshot, position = self._browser.snapshot, self._browser.view.position
        page = NO_PAGE
        if position is not None and snapshot.progress is None:
            page = self.row_pages.latest(self._browser.loop, snapshot.settings, position, size.width)
        self.cycle.frame(page.title, _hint(keys.DETAILS))
        self.cycle.show(page.in_a_pane(size.height))

    def _draw_recap(self, size: Size) -> None:
        snapshot = self._browser.snapshot
        is_due = snapshot.progress is None and self._page.looptop.is_warm
        recap = self._recaps.latest(snapshot) if is_due else None
        self.recap.frame(tr("Recap"), _hint(keys.RECAP))
        self.recap.show(recap.in_a_pane(size.width, size.height) if recap else [])


def _hint(key: Key) -> Line:
    """For the border of a pane that may not have room for all of its page."""
    return [Span(key.name, "accent bold"), Span(" " + tr("shows all"), "muted")]
