"""The screen of one trace, be it watched or replayed."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from textual.geometry import Region

from ...core.live.loop import Snapshot
from ...core.model.settings import Settings
from ...core.wording import phrases
from ...core.wording.i18n import later, tr
from ...widgets import details
from ...widgets.context import breakdown_view, context_view
from ...widgets.drawing.lines import Line, clip, heading
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, health, title_line
from ...widgets.notices import change_key, notice_lines
from ...widgets.pane import Pane
from ...widgets.strip import strip_lines
from ...widgets.table_columns import sort_title
from . import keys
from .arrangement import STRIP_BELOW, Arrangement, arrange, room_for_notices
from .browsing import BrowsingPage
from .limits import limit_questions
from .page import Placed, SheetText

_TIME_TO_FLUSH = 0.003  # for the thread that writes a frame out, which the curve would otherwise hold up
_AIRY_FROM = 30  # rows


class TraceScreen(BrowsingPage):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self.notices, self.details, self.aside = Pane(), Pane(), Pane()
        self.dismissed: set[Hashable] = set()
        self._parts: Arrangement | None = None
        self._slow_parts_due = False

    def status(self) -> Line:
        raise NotImplementedError

    def offered_keys(self) -> list[Key]:
        raise NotImplementedError

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        raise NotImplementedError

    def banner(self, width: int) -> list[Line]:
        return []

    def draw_above_footer(self, width: int, y: int) -> list[Placed]:
        return []

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.trace.identity != self.snapshot.trace.identity:
            self.dismissed.clear()
        self.snapshot = snapshot
        self.redraw()

    def title_line(self, width: int) -> Line:
        return title_line(self.snapshot.name, health(self.snapshot), self.status(), width)

    def tick(self) -> None:
        self.head.show([self.title_line(self.looptop.size.width), *self.head.lines[1:]])

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        snapshot, shown, self._parts = self.snapshot, self.shown, None
        head = [self.title_line(width), *figure_lines(shown, width), *self.banner(width)]
        if height < STRIP_BELOW and not self.open_sheet and not self.questions:
            self.head.show(strip_lines(snapshot, head, self.dismissed, width, height))
            yield self.head, Region(0, 0, width, height)
            return
        head = head[:1] if height < STRIP_BELOW else head
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        foot = self.draw_question(width, height) or self._draw_foot(width, height)
        yield from foot
        top = len(head) + (1 if height >= _AIRY_FROM else 0)
        body = Region(0, top, width, max(0, min(region.y for _, region in foot) - top))
        yield from self._draw_reading(body) if self.open_sheet or not shown.rows else self._draw_rows(body)

    def _draw_reading(self, body: Region) -> Iterator[Placed]:
        """A sheet. Alerts stay in view, a line each, whatever is being read."""
        snapshot = self.snapshot
        notices = [] if self.open_sheet == "alerts" else notice_lines(snapshot, self.dismissed, body.width, room=2)
        above, below = body.split_horizontal(min(len(notices), body.height))
        self.notices.show(notices)
        yield self.notices, above
        yield from self.draw_sheet(below, otherwise=SheetText("looptop", partial(details.nothing_yet, snapshot)))

    def _draw_rows(self, body: Region) -> Iterator[Placed]:
        view = self.view
        notices = notice_lines(self.snapshot, self.dismissed, *room_for_notices(body))
        self._parts = parts = arrange(body, len(notices), view.summary.rows + 1, details.usual_height(view.summary) + 2)
        self.notices.show(notices)
        self.table.draw(view, *parts.table.size)
        yield from zip((self.notices, self.curve, self.table, self.details, self.aside), parts, strict=True)
        if not self._slow_parts_due:
            # The new row reaches the screen first; the curve follows a frame later.
            self._slow_parts_due = self.call_after_refresh(self.set_timer, _TIME_TO_FLUSH, self.draw_slow_parts)

    def draw_slow_parts(self) -> None:
        self._slow_parts_due = False
        parts, snapshot, view = self._parts, self.snapshot, self.view
        summary, position = view.summary, view.position
        if parts is None or not summary.rows:
            return
        if position is None:
            self.details.show([])
        elif parts.details:
            title = heading(phrases.row(summary.trace, position), parts.details.width)
            self.details.show([[], title, *details.row_details(summary, position, parts.details.width)])
        if snapshot.progress is not None:
            self.curve.clear()
        elif parts.curve and self.looptop.can_plot:
            cursor = position if view.cursor is not None or view.sort else None
            self.curve.draw(summary, snapshot.earlier, cursor, parts.curve.size, self.looptop.appearance.braille)
        if parts.aside:
            self.aside.show(self._aside(*parts.aside.size))

    def _aside(self, width: int, height: int) -> list[Line]:
        summary = self.shown
        if summary.rows_are_steps:
            return [
                [],
                heading(tr("Context"), width),
                *context_view(summary, width),
                [],
                *breakdown_view(summary, width),
            ]
        return [[], heading(tr("Totals"), width), *details.totals_details(summary, width)]

    def _draw_foot(self, width: int, height: int) -> list[Placed]:
        view, said = self.view, list[str]()
        if view.query:
            said.append(f"/{clip(view.query, 8)} {phrases.tally(view.length)}")
        if view.sort:
            said.append(("↓" if view.sort.descending else "↑") + sort_title(view.sort.column))
        if view.arrived:
            said.append(tr("{count} new", count=phrases.tally(view.arrived)))
        offered = self.offered_keys()
        if not view.is_plain:
            offered = [keys.BACK.saying(later("reset")), *(key for key in offered if key.name != keys.BACK.name)]
        status: Line = [(" ".join(said), "warn")] if said else []
        return [*self.draw_above_footer(width, height - 2), self.draw_footer(offered, width, height, status)]

    def reading_keys(self) -> list[Key]:
        if not self.shown.rows:
            return []
        offered: list[Key] = []
        if len(self.view.selected) > 1:
            offered.append(keys.DETAILS.saying(later("unfold")))
        if self.has_both_units:
            offered.append(keys.SWITCH.saying(later("cycles")) if self.shown.rows_are_steps else keys.SWITCH)
        offered.append(keys.RECAP)
        if self._dismissible():
            offered.append(keys.DISMISS)
        if self.shown.rows_are_steps:
            offered.append(keys.CONTEXT)
        offered += [keys.CURVE, keys.ALERTS, keys.LIMITS, keys.FILTER, keys.SORT, keys.BREAKDOWN]
        return offered if len(self.view.selected) > 1 else [*offered, keys.DETAILS]

    def sheets(self) -> dict[str, SheetText]:
        snapshot, shown, position = self.snapshot, self.shown, self.view.position
        sheets = super().sheets()
        sheets["alerts"] = SheetText(tr("Alerts"), partial(details.alert_history, snapshot))
        sheets["unread"] = SheetText(tr("Unread lines"), partial(details.unread_lines, snapshot))
        if shown.rows:
            position = shown.rows - 1 if position is None else position
            sheets["row"] = SheetText(phrases.row(shown.trace, position), partial(details.row_details, shown, position))
            sheets["context"] = SheetText(tr("Context"), partial(context_view, snapshot.steps or shown))
            sheets["breakdown"] = SheetText(tr("Totals"), partial(details.totals_and_breakdown, snapshot.summary))
        return sheets

    def _dismissible(self) -> list[Hashable]:
        shown: list[Hashable] = [alert.identity for alert in self.snapshot.alerts()]
        if self.snapshot.change:
            shown.append(change_key(self.snapshot))
        return [key for key in shown if key not in self.dismissed]

    def action_dismiss_alert(self) -> None:
        self.dismissed.update(self._dismissible()[:1])
        self.redraw()

    def action_next_curve(self) -> None:
        self.curve.next_mode(self.shown)
        self.draw_slow_parts()

    async def action_limits(self) -> None:
        await self.ask(limit_questions(self.snapshot.summary, self.change_settings))
