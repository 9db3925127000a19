"""The screen of one trace, be it watched or replayed."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len
from textual.geometry import Region

from ...core.live.snapshot import Snapshot
from ...core.model.settings import Settings
from ...core.text import phrases
from ...core.text.i18n import later, tr, trn
from ...widgets import details
from ...widgets.breakdown import breakdown_view
from ...widgets.context import context_view
from ...widgets.curve import Curve
from ...widgets.curve_modes import Mode, modes_of
from ...widgets.drawing.lines import Line, clip, heading, paragraph
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, full_name, title_line
from ...widgets.notices import change_key, note_lines, notice_lines
from ...widgets.pane import Pane
from ...widgets.status import health
from ...widgets.strip import strip_lines
from ...widgets.table_columns import sort_title
from . import keys
from .arrangement import STRIP_BELOW, Arrangement, Needs, arrange, left_width, room_for_notices
from .background import Background, call_in, recap_of
from .browsing import BrowsingPage
from .limits import limit_questions
from .page import Placed, SheetText

if TYPE_CHECKING:
    from ...widgets.recap import Recap

_TIME_TO_FLUSH = 0.003  # for the thread that writes a frame out, which the curve would otherwise hold up
_AIRY_FROM, _NOTES_FROM = 30, 20  # rows
_SHARED_MARGIN = 8  # columns, so that the axes of two curves are in line
_NOTES = "notes"  # among the dismissed


class TraceScreen(BrowsingPage):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self.notices, self.details, self.aside, self.small_print = Pane(), Pane(), Pane(), Pane()
        self.second_curve = Curve()
        self._recaps: Background[Recap] = Background(self, self.redraw)
        self._earlier_sessions = Background[int](self, self.redraw)
        self.dismissed: set[Hashable] = set()
        self._parts: Arrangement | None = None
        self._slow_parts_due = False

    def status(self, room: int) -> Line:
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
        if snapshot.trace.identity != self.snapshot.trace.identity and not self.snapshot.is_preview:
            self.dismissed.clear()
        self.snapshot = snapshot
        self.redraw()

    def title_line(self, width: int) -> Line:
        name = full_name(self.snapshot)
        return title_line(name, health(self.snapshot), self.status(width - 4 - min(cell_len(name), width // 2)), width)

    def redraw_title(self) -> None:
        self.head.show([self.title_line(self.looptop.size.width), *self.head.lines[1:]])

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        snapshot, shown, self._parts = self.snapshot, self.shown, None
        head = [self.title_line(width), *figure_lines(snapshot, shown, width), *self.banner(width)]
        if height < STRIP_BELOW and not self.open_sheet and not self.questions:
            self.head.show(strip_lines(snapshot, head, self.dismissed, width, height))
            yield self.head, Region(0, 0, width, height)
            return
        head = head[:1] if height < STRIP_BELOW or self.open_sheet == "recap" else head  # it gives the figures itself
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        foot = self.draw_question(width, height) or self._draw_foot(width, height)
        yield from foot
        top, bottom = len(head) + (1 if height >= _AIRY_FROM else 0), min(region.y for _, region in foot)
        if self.open_sheet or not shown.rows:
            yield from self._draw_reading(Region(0, top, width, max(0, bottom - top)))
            return
        notes = note_lines(self._notes(), width) if height >= _NOTES_FROM and _NOTES not in self.dismissed else []
        self.small_print.show(notes)
        yield self.small_print, Region(0, bottom - len(notes), width, len(notes))
        yield from self._draw_rows(Region(0, top, width, max(0, bottom - len(notes) - top)))

    def _notes(self) -> list[str]:
        """What to know of how the rows were made, and of what they leave out."""
        notes, stretch = list(self.snapshot.notes), self.snapshot.range
        may_count = stretch and self.snapshot.progress is None and self.looptop.can_plot  # the rows come first
        if stretch and may_count and (earlier := self._earlier_sessions.latest(stretch, stretch.count_earlier)):
            notes.append(trn("{count} earlier session left out", "{count} earlier sessions left out", earlier))
        return notes

    def _draw_reading(self, body: Region) -> Iterator[Placed]:
        """A sheet. Alerts stay in view, a line each, unless it tells of them itself."""
        snapshot = self.snapshot
        notices = (
            [] if self.open_sheet in ("alerts", "recap") else notice_lines(snapshot, self.dismissed, body.width, room=2)
        )
        above, below = body.split_horizontal(min(len(notices), body.height))
        self.notices.show(notices)
        yield self.notices, above
        yield from self.draw_sheet(below, otherwise=SheetText("looptop", partial(details.nothing_yet, snapshot)))

    def _draw_rows(self, body: Region) -> Iterator[Placed]:
        view = self.view
        notices = notice_lines(self.snapshot, self.dismissed, *room_for_notices(body, view.summary.rows + 1))
        needs = Needs(
            len(notices),
            view.summary.rows + 1,
            details.usual_height(view.summary, left_width(body)) + 2,
            bool(self._second_mode()),
        )
        self._parts = parts = arrange(body, needs, has_curve=self.snapshot.progress is None)
        self.notices.show(notices)
        self.table.draw(view, *parts.table.size, has_numbers=not self.snapshot.is_preview or bool(view.summary.trace.n))
        yield from zip(
            (self.notices, self.curve, self.table, self.details, self.second_curve, self.aside), parts, strict=True
        )
        if not self._slow_parts_due:
            # The new row reaches the screen first; the curve follows a frame later.
            self._slow_parts_due = self.call_after_refresh(self._after_frame)

    def _after_frame(self) -> None:
        call_in(_TIME_TO_FLUSH, self, self.draw_slow_parts)

    def _second_mode(self) -> Mode | None:
        """Where there is room for two curves, one is of the score and one of what it cost."""
        modes, first = modes_of(self.shown), self.curve.mode_for(self.shown)
        if Mode.SCORE not in modes:
            return None
        return next((mode for mode in modes if mode is not first), None) if first is Mode.SCORE else Mode.SCORE

    def draw_slow_parts(self) -> None:
        self._slow_parts_due = False
        parts, snapshot, view = self._parts, self.snapshot, self.view
        summary, position = view.summary, view.position
        if parts is None or not summary.rows:
            return
        if snapshot.progress is not None:
            self.curve.clear()
            self.second_curve.clear()
            self.details.show([])
            self.aside.show([])
            return
        if parts.details:
            self.details.show(self._below_table(*parts.details.size))
        self.second_curve.mode = self._second_mode()
        self.curve.least_margin = self.second_curve.least_margin = _SHARED_MARGIN if parts.second_curve else 0
        cursor = position if view.cursor is not None or view.sort else None
        for curve, region in ((self.curve, parts.curve), (self.second_curve, parts.second_curve)):
            if region and self.looptop.can_plot:
                curve.draw(
                    summary, snapshot.earlier, cursor, region.size, self.looptop.appearance.braille, self.whose_step()
                )
        if parts.aside and self.looptop.can_plot:
            self.aside.show(self._aside(*parts.aside.size))

    def _below_table(self, width: int, height: int) -> list[Line]:
        """The selected row and, if a short table leaves room, where the money went."""
        summary, position = self.shown, self.view.position
        if position is None:
            return []
        lines = [
            [],
            heading(phrases.row(summary.trace, position), width),
            *details.row_details(summary, position, width),
        ]
        steady = details.usual_height(summary, width) + 2
        if height > steady + 4 and (tables := breakdown_view(summary, width)):
            lines += [[]] * (steady - len(lines)) + [[], heading(tr("Breakdown"), width), *tables]
        return lines

    def _aside(self, width: int, height: int) -> list[Line]:
        summary = self.shown
        if summary.rows_are_steps:
            context = context_view(summary, width, is_brief=True)
            title = (
                tr("Context at {row}", row=phrases.row(summary.trace, latest.position))
                if (latest := summary.growth.latest)
                else tr("Context")
            )
            return [[], heading(title, width), *context]
        recap = self._recap()
        return [[], heading(tr("Recap"), width), *recap.beside_table(width, height - 2)] if recap else []

    def _recap(self) -> "Recap | None":
        """The latest that is ready."""
        return self._recaps.latest(self.snapshot, partial(recap_of, self.snapshot))

    def _write_recap(self, width: int) -> list[Line]:
        recap = self._recap()
        return recap.whole(self._notes(), width, self.looptop.size.height - 3) if recap else []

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
        of_all_rows = {
            "recap": SheetText(tr("Recap"), self._write_recap),
            "context": SheetText(
                tr("Context"), partial(context_view, snapshot.steps or shown, is_brief=shown.rows_are_steps)
            ),
            "breakdown": SheetText(tr("Totals"), partial(details.totals_and_breakdown, snapshot.summary)),
        }
        if snapshot.progress is not None:
            counting = partial(paragraph, tr("still counting the totals…"), role="muted")
            return sheets | {name: sheet._replace(write=counting) for name, sheet in of_all_rows.items()}
        return sheets | of_all_rows if shown.rows else sheets

    def _dismissible(self) -> list[Hashable]:
        shown: list[Hashable] = [alert.identity for alert in self.snapshot.alerts()]
        if self.snapshot.change:
            shown.append(change_key(self.snapshot))
        return [key for key in shown if key not in self.dismissed]

    def action_dismiss_alert(self) -> None:
        self.dismissed.update(self._dismissible()[:1] or [_NOTES])
        self.redraw()

    def action_next_curve(self) -> None:
        self.curve.next_mode(self.shown)
        self.redraw()

    async def action_limits(self) -> None:
        await self.ask(limit_questions(self.snapshot.summary, self.change_settings))
