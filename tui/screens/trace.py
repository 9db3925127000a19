"""The screen of one loop. As it is, it shows a night that is over; a watch and a replay build on it."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from rich.cells import cell_len
from textual.geometry import Region, Size
from textual.widget import Widget

from ...core.live.snapshot import Snapshot, snapshot_of
from ...core.model.settings import Settings
from ...core.report import phrases
from ...core.text import figures
from ...core.text.i18n import later, tr, trn
from ...core.text.spans import Line, Span, wrap
from ...widgets import sheets
from ...widgets.background import Background
from ...widgets.charts.pane import ChartPane
from ...widgets.drawing.lines import paragraph
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, full_name, title_line
from ...widgets.help import help_lines
from ...widgets.notices import alert_history, dismissible, notice_lines, past_lines
from ...widgets.pane import Pane
from ...widgets.recap import Recaps
from ...widgets.row_page import session_of
from ...widgets.status import health
from ...widgets.strip import strip_lines
from ...widgets.table.widget import Table, view_words
from . import keys
from .arrangement import STRIP_BELOW, is_roomy
from .asking import Asker, Question
from .browsing import Browser, is_another_story
from .dashboard import Dashboard
from .limits import limit_questions
from .page import Page, Placed, SheetText

if TYPE_CHECKING:
    from textual.widgets import Input

_SMALL_PRINT_FROM = 20  # rows
_MOST_SMALL_PRINT = 3  # lines
_SMALL_PRINT = "small print"  # among the dismissed
_NARROW = 60  # columns
_ALERTS_OVER_A_SHEET = 2  # lines


class TraceScreen(Page):
    KEYS = (*keys.MOVING, *keys.READING, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, snapshot: Snapshot, *more_panes: Widget, lets_steps_stand_in: bool = False) -> None:
        self.browser = Browser(snapshot, lets_steps_stand_in, page=self)
        self.dashboard = Dashboard(self, self.browser)
        self.asker = Asker(self)
        self.small_print = Pane()
        super().__init__(*self.dashboard.panes, self.small_print, self.asker.pane, *more_panes)
        self.dismissed: set[Hashable] = set()
        self.back_to = later("back")  # what the footer says of Esc, if there is a screen under this one
        self._earlier_sessions = Background[int](self, self.redraw)
        self._recaps = Recaps(self, self.redraw, is_brief=False)
        self._copied: str | None = None  # a session's id

    @property
    def snapshot(self) -> Snapshot:
        return self.browser.snapshot

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if is_another_story(self.snapshot, snapshot):
            self.dismissed.clear()
        self.browser.show(snapshot)
        self.redraw()

    # What a watch and a replay do in their own ways

    def status(self, room: int) -> Line:
        """What stands at the right of the title."""
        since = self.snapshot.loop.since
        if not since:
            return []
        day = f"{figures.weekday(since)} {figures.date(since)}"
        return [Span(tr("night of {day}", day=day), "muted")]

    def offered_keys(self) -> list[Key]:
        return self.reading_keys()

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        old = self.snapshot
        new = snapshot_of(old.name, old.loop, change(old.settings), old.now)
        self.show_snapshot(replace(new, agent=old.agent))

    def draw_above_footer(self, region: Region) -> list[Placed]:
        """It may take the last line of `region`."""
        return []

    # Drawing

    def title_line(self, width: int) -> Line:
        name = full_name(self.snapshot)
        status = self.status(room=width - 4 - min(cell_len(name), width // 2))
        return title_line(name, health(self.snapshot), status, width)

    def redraw_title(self) -> None:
        self.head.show([self.title_line(self.looptop.size.width), *self.head.lines[1:]])

    def draw(self, size: Size) -> Iterator[Placed]:
        head = self._head(size)
        if size.height < STRIP_BELOW and not self.open_sheet and not self.asker.questions:
            self.head.show(strip_lines(self.snapshot, head, self.dismissed, size))
            yield self.head, size.region
            return
        self.head.show(head)
        above, body = size.region.split_horizontal(len(head))
        yield self.head, above
        foot = self.asker.draw(size) or self._draw_foot(size)
        yield from foot
        body = Region(0, body.y, size.width, max(0, min(region.y for _, region in foot) - body.y))
        if self.open_sheet or not self.browser.loop.rows:
            yield from self._draw_reading(body)
            return
        notes = self._small_print(size)
        self.small_print.show(notes)
        body, below = body.split_horizontal(max(0, body.height - len(notes)))
        yield self.small_print, below
        yield from self.dashboard.draw(size, body, self.dismissed)

    def _head(self, size: Size) -> list[Line]:
        title = self.title_line(size.width)
        is_low = size.height < STRIP_BELOW
        if self.open_sheet or is_roomy(size) or (is_low and self.asker.questions):
            return [title]
        alerted = [alert.kind for alert in self.snapshot.active_alerts if alert.identity not in self.dismissed]
        said_below = alerted if size.width < _NARROW else ()
        return [title, *figure_lines(self.snapshot, self.browser.loop, size.width, alerted=said_below)]

    def _small_print(self, size: Size) -> list[Line]:
        """Above the footer: the alerts that are over, and then notes on what is read."""
        if size.height < _SMALL_PRINT_FROM:
            return []
        past = past_lines(self.snapshot, self.dismissed, size.width)
        if _SMALL_PRINT in self.dismissed:
            return past
        notes = filter(None, [phrases.mine(self.snapshot.loop), *sheets.source_notes(self.snapshot)])
        lines = [line for note in notes for line in wrap([Span(note, "muted")], size.width - 1, most_lines=2)]
        return (past + [[Span(" "), *line] for line in lines])[:_MOST_SMALL_PRINT]

    def _left_out(self) -> tuple[str, ...]:
        """Counting the earlier sessions means looking at them all, so it waits until somebody reads the answer."""
        stretch = self.snapshot.range
        if stretch is None or self.snapshot.progress is not None or self.open_sheet not in ("help", "recap"):
            return ()
        earlier = self._earlier_sessions.latest(stretch, stretch.count_earlier)
        if not earlier:
            return ()
        return (trn("{count} earlier session left out", "{count} earlier sessions left out", earlier),)

    def _draw_reading(self, body: Region) -> Iterator[Placed]:
        """A sheet. Alerts stay in view, a line each, unless it tells of them itself."""
        notices: list[Line] = []
        if self.open_sheet not in ("alerts", "recap", "help"):
            room = Size(body.width, _ALERTS_OVER_A_SHEET if self.open_sheet else body.height // 3)
            notices = notice_lines(self.snapshot, self.dismissed, room, with_past=False)
        self.dashboard.notices.show(notices)
        above, below = body.split_horizontal(min(len(notices), body.height))
        yield self.dashboard.notices, above
        yield from self.draw_sheet(below, otherwise=SheetText("", partial(sheets.nothing_yet, self.snapshot)))

    def _draw_foot(self, size: Size) -> list[Placed]:
        offered = self.offered_keys()
        if self.open_sheet == "row" and self._session():
            offered = [keys.BACK, keys.COPY.saying(later("copied")) if self._is_copied() else keys.COPY, keys.MOVE]
        elif self.open_sheet:
            offered = [keys.BACK, keys.MOVE]
        elif not self.browser.view.is_plain:
            offered = [keys.BACK.saying(later("reset")), *offered]
        elif len(self.looptop.screen_stack) > 1:
            offered = [keys.BACK.saying(self.back_to), *offered]
        footer = self.draw_footer(offered, size, self._view_status())
        return [*self.draw_above_footer(Region(0, 0, size.width, size.height - 1)), footer]

    def _view_status(self) -> Line:
        said = [tr("copied")] if self._is_copied() and not self.open_sheet else []
        said += view_words(self.browser.view)
        return [Span(" ".join(said), "accent")] if said else []

    def reading_keys(self) -> list[Key]:
        """Those for the footer, the most useful first."""
        if not self.browser.loop.rows:
            return []
        is_on_a_fold = len(self.browser.view.selected) > 1
        offered = [keys.DETAILS.saying(later("unfold")) if is_on_a_fold else keys.DETAILS, keys.RECAP]
        if self.browser.can_switch and self.browser.loop.unit == "cycle":
            offered.append(keys.SWITCH)
        elif self.browser.can_switch:
            offered.insert(1 if is_on_a_fold else 0, keys.SWITCH.saying(later("cycles")))
        if dismissible(self.snapshot, self.dismissed):
            offered.append(keys.DISMISS)
        return [*offered, keys.CHART, keys.LIMITS, keys.ALERTS, keys.FILTER, keys.SORT, keys.BREAKDOWN]

    def sheets(self) -> dict[str, SheetText]:
        snapshot, loop = self.snapshot, self.browser.loop
        found = {
            "help": SheetText(tr("Help"), partial(help_lines, self.KEYS, notes=(*snapshot.notes, *self._left_out()))),
            "alerts": SheetText(tr("Alerts"), partial(alert_history, snapshot)),
            "unread": SheetText(tr("Not read"), partial(sheets.unread_sheet, snapshot)),
        }
        if snapshot.progress is not None:
            counting = partial(paragraph, tr("still counting the totals…"), role="muted")
            titles = {"recap": tr("Recap"), "breakdown": tr("Totals"), "row": ""}
            return found | {name: SheetText(title, counting) for name, title in titles.items()}
        if loop.rows:
            found["recap"] = SheetText(tr("Recap"), self._recap)
            found["breakdown"] = SheetText(tr("Totals"), partial(sheets.totals_sheet, snapshot))
        position = self.browser.view.position
        if position is not None and self.open_sheet == "row":
            width = max(1, self.looptop.size.width - 2)
            page = self.dashboard.row_pages.latest(loop, snapshot.settings, position, width)
            found["row"] = SheetText(
                page.title, partial(page.whole, room=self.looptop.size.height - 3, look=self.looptop.look)
            )
        return found

    def _recap(self, width: int) -> list[Line]:
        recap = self._recaps.latest(self.snapshot, self._left_out())
        return recap.lines(width, self.looptop.size.height - 3) if recap else []

    def _session(self) -> str | None:
        position = self.browser.view.position
        return None if position is None else session_of(self.browser.loop.rows[position])

    def _is_copied(self) -> bool:
        return self._copied is not None and self._copied == self._session()

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While there is a question, all keys but Enter and Esc are its answer."""
        if self.asker.questions:
            return action in ("submit", "back")
        return action != "submit"

    def move(self, lines: int) -> None:
        self.browser.view.move(lines)

    def page_height(self) -> int:
        return self.dashboard.table.size.height

    def back(self) -> None:
        if not self.browser.view.is_plain:
            self.browser.view.reset()
        elif len(self.looptop.screen_stack) > 1:
            self.looptop.pop_screen()

    async def action_back(self) -> None:
        if self.asker.questions:
            await self.asker.cancel()
        else:
            await super().action_back()

    def action_move(self, lines: int) -> None:
        """On a row's page, the arrows go from row to row."""
        if self.open_sheet == "row" and abs(lines) == 1:
            self.move(lines)
            self.redraw()
        else:
            super().action_move(lines)

    def action_open(self) -> None:
        if not self.open_sheet and self.browser.view.unfold():
            self.redraw()
        elif self.browser.view.length:
            self.action_sheet("row")

    def action_switch_rows(self) -> None:
        self.browser.switch_rows()
        self.redraw()

    def action_alert(self, direction: int) -> None:
        self.browser.go_to_alert(direction)
        self.redraw()

    def action_sort(self) -> None:
        self.browser.view.sort_by_next()
        self.redraw()

    def action_reverse(self) -> None:
        view = self.browser.view
        view.sort_by(view.sort.column if view.sort else "n")
        self.redraw()

    def action_next_chart(self) -> None:
        self.dashboard.next_chart()
        self.redraw()

    def action_dismiss_alert(self) -> None:
        self.dismissed.update(dismissible(self.snapshot, self.dismissed)[:1] or [_SMALL_PRINT])
        self.redraw()

    def action_copy_session(self) -> None:
        self._copied = self._session()
        if self._copied:
            self.looptop.copy_to_clipboard(self._copied)
        self.redraw()

    async def action_filter(self) -> None:
        self.open_sheet = None
        view = self.browser.view
        await self.asker.ask([Question("/", view.query, view.filter, is_answered_as_typed=True)])

    async def action_limits(self) -> None:
        await self.asker.ask(limit_questions(self.snapshot, self.change_settings))

    async def action_submit(self) -> None:
        """A key of the page, not of the input, so that keys typed ahead of it and after it keep their order."""
        await self.asker.submit()

    def on_input_changed(self, event: "Input.Changed") -> None:
        self.asker.take_typing()

    # Clicks. One tells of what was drawn, and the rows may have changed since.

    def on_table_row_clicked(self, event: Table.RowClicked) -> None:
        view = self.browser.view
        if view.length and event.position == view.position_at(view.selected[-1]):
            self.action_open()
        elif event.position < len(view.loop.rows):
            view.select(event.position)
            self.redraw()

    def on_table_title_clicked(self, event: Table.TitleClicked) -> None:
        self.browser.view.sort_by(event.sort)
        self.redraw()

    def on_table_wheeled(self, event: Table.Wheeled) -> None:
        self.browser.view.scroll(event.lines)
        self.redraw()

    def on_chart_pane_clicked(self, event: ChartPane.Clicked) -> None:
        if event.position < len(self.browser.loop.rows):
            self.browser.view.reveal(event.position)
            self.redraw()
