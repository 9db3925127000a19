"""The screen of one trace, be it watched or replayed."""

from collections.abc import Hashable, Iterator
from functools import partial

from textual.geometry import Region
from textual.widget import Widget

from ...core.analysis import navigation
from ...core.analysis.fold import Summary
from ...core.analysis.pace import suggested_ceiling
from ...core.live.loop import Snapshot
from ...core.model.settings import Settings, parse_count
from ...core.wording import figures, phrases
from ...core.wording.i18n import later, tr
from ...widgets import details
from ...widgets.context import breakdown_view, context_view
from ...widgets.curve import Curve, Mode
from ...widgets.drawing.lines import Line, clip, heading
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, health, title_line
from ...widgets.notices import change_key, notice_lines
from ...widgets.pane import Pane
from ...widgets.sheet import Writer
from ...widgets.strip import strip_lines
from ...widgets.table import Table
from .arrangement import STRIP_BELOW, Arrangement, arrange, room_for_notices
from .page import keys
from .prompt import AskingPage, Question

READING = [
    keys("enter", "submit"),
    keys("enter", "sheet('row')", "Enter", later("the row's details")),
    keys("d", "dismiss_alert", "d", later("dismiss the top alert")),
    keys("a", "sheet('alerts')", "a", later("alert history")),
    keys("n", "alert(1)", "n N", later("next and previous alert")),
    keys("N", "alert(-1)"),
    keys("slash", "filter", "/", later("filter by text or status")),
    keys("s", "sort", "s S", later("sort by the next column; reverse")),
    keys("S", "reverse"),
    keys("c", "curve_mode", "c", later("curve: one axis, own axes, running total")),
    keys("g", "sheet('context')", "g", later("what fills the context")),
    keys("b", "sheet('breakdown')", "b", later("totals by model, agent and tool")),
    keys("u", "sheet('unread')", "u", later("unread lines")),
    keys("l", "limits", "l", later("set the ceiling and the window")),
]
_TIME_TO_FLUSH = 0.003  # for the thread that writes a frame out, which the curve would otherwise hold up
_SORT_NAMES = {"tokens": later("tokens"), "n": "#"}


class TraceScreen(AskingPage):
    LEGEND = [
        ("✔ · ✖", later("keep, discard, error")),
        ("▲ △", later("a warning, or a dear row; a past alert")),
        ("▼", later("the context dropped")),
        ("» ↳", later("a new run; a subagent")),
        ("– ≥", later("unknown; at least")),
        ("~ ?", later("an estimate; a guessed window")),
    ]

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.table, self.curve = Table(), Curve(offers_ceiling=True)
        self.notices, self.details, self.aside = Pane(), Pane(), Pane()
        self.snapshot = snapshot
        self.dismissed: set[Hashable] = set()
        self._parts: Arrangement | None = None
        self._slow_parts_due = False

    def status(self) -> Line:
        raise NotImplementedError

    def offered_keys(self) -> list[Key]:
        raise NotImplementedError

    def set_settings(self, settings: Settings) -> None:
        raise NotImplementedError

    def banner(self, width: int) -> list[Line]:
        return []

    def draw_above_footer(self, width: int, y: int) -> list[tuple[Widget, Region]]:
        return []

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.trace.identity is not self.snapshot.trace.identity:
            self.dismissed.clear()
        self.snapshot = snapshot
        self.redraw()

    def title_line(self, width: int) -> Line:
        return title_line(self.snapshot.name, health(self.snapshot), self.status(), width)

    def tick(self) -> None:
        self.head.show([self.title_line(self.looptop.size.width), *self.head.lines[1:]])

    def draw(self, width: int, height: int) -> Iterator[tuple[Widget, Region]]:
        snapshot, self._parts = self.snapshot, None
        self.table.load(snapshot)
        head = [self.title_line(width), *figure_lines(snapshot.summary, width), *self.banner(width)]
        if height < STRIP_BELOW and not self.open_sheet and not self.prompt:
            self.head.show(strip_lines(snapshot, head, self.dismissed, width, height))
            yield self.head, Region(0, 0, width, height)
            return
        head = head[:1] if height < STRIP_BELOW else head
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        foot = self.draw_prompt(self.prompt, width, height) if self.prompt else self._draw_foot(width, height)
        yield from foot
        top = len(head) + (height >= 30)
        body = Region(0, top, width, max(0, min(region.y for _, region in foot) - top))
        if self.open_sheet or not snapshot.rows:
            # Alerts stay in view, a line each, whatever is being read.
            notices = notice_lines(snapshot, self.dismissed, width, room=2) if self.open_sheet != "alerts" else []
            above, below = body.split_horizontal(len(notices))
            self.notices.show(notices)
            yield self.notices, above
            yield self.draw_sheet(below, otherwise=("looptop", partial(details.nothing_yet, snapshot)))
            return
        notices = notice_lines(snapshot, self.dismissed, *room_for_notices(body))
        self._parts = parts = arrange(body, len(notices), snapshot.rows + 1, details.usual_height(snapshot.summary) + 2)
        self.notices.show(notices)
        self.table.draw(*parts.table.size)
        yield from zip((self.notices, self.curve, self.table, self.details, self.aside), parts, strict=True)
        if not self._slow_parts_due:
            # The new row reaches the screen first; the curve follows a frame later.
            self._slow_parts_due = self.call_after_refresh(self.set_timer, _TIME_TO_FLUSH, self._draw_slow_parts)

    def _draw_slow_parts(self) -> None:
        self._slow_parts_due = False
        parts, snapshot, position = self._parts, self.snapshot, self.table.position
        if parts is None:
            return
        summary = snapshot.summary
        if parts.details and position is not None:
            title = heading(phrases.row(snapshot.trace, position), parts.details.width)
            self.details.show([[], title, *details.row_details(summary, position, parts.details.width)])
        if snapshot.progress is not None:
            self.curve.clear()
        elif parts.curve and self.looptop.can_plot:
            cursor = position if self.table.cursor is not None or self.table.sort else None
            self.curve.draw(summary, snapshot.earlier, cursor, parts.curve.size, self.looptop.appearance.braille)
        if parts.aside:
            self.aside.show(self._aside(summary, *parts.aside.size))

    def _aside(self, summary: Summary, width: int, height: int) -> list[Line]:
        if summary.rows_are_steps:
            return [
                [],
                heading(tr("Context"), width),
                *context_view(summary, width),
                [],
                *breakdown_view(summary, width),
            ]
        lines = [[], heading(tr("Totals"), width), *details.totals_details(summary, width)]
        if self.snapshot.alerts():
            lines += [[], heading(tr("Alerts"), width), *details.alert_history(self.snapshot, width, height)]
        return lines

    def _draw_foot(self, width: int, height: int) -> list[tuple[Widget, Region]]:
        table, said = self.table, list[str]()
        if table.query_text:
            said.append(f"/{clip(table.query_text, 8)} {phrases.tally(table.length)}")
        if table.sort:
            said.append(("↓" if table.descending else "↑") + tr(_SORT_NAMES.get(table.sort, table.sort)))
        if table.arrived:
            said.append(tr("{count} new", count=phrases.tally(table.arrived)))
        offered = [Key("Esc", tr("reset"), "back")] * bool(said or table.cursor is not None) + self.offered_keys()
        status: Line = [(" ".join(said), "warn")] if said else []
        return [*self.draw_above_footer(width, height - 2), self.draw_footer(offered, width, height, status)]

    def reading_keys(self) -> list[Key]:
        context = [Key("g", tr("context"), "sheet('context')")] * self.snapshot.summary.rows_are_steps
        return [
            *[Key("d", tr("dismiss"), "dismiss_alert")] * bool(self._dismissible()),
            *context,
            Key("a", tr("alerts"), "sheet('alerts')"),
            Key("c", tr("curve"), "curve_mode"),
            Key("l", tr("limits"), "limits"),
            Key("/", tr("filter"), "filter"),
            Key("s", tr("sort"), "sort"),
            Key("b", tr("breakdown"), "sheet('breakdown')"),
            Key("Enter", tr("details"), "sheet('row')"),
        ]

    def sheets(self) -> dict[str, tuple[str, Writer]]:
        snapshot, summary, position = self.snapshot, self.snapshot.summary, self.table.position
        pages = super().sheets()
        pages["alerts"] = tr("Alerts"), partial(details.alert_history, snapshot)
        pages["unread"] = tr("Unread lines"), partial(details.unread_lines, snapshot)
        if snapshot.rows:
            position = snapshot.rows - 1 if position is None else position
            pages["row"] = phrases.row(snapshot.trace, position), partial(details.row_details, summary, position)
            pages["context"] = tr("Context"), partial(context_view, summary)
            pages["breakdown"] = tr("Totals"), partial(details.totals_and_breakdown, summary)
        return pages

    def move(self, lines: int) -> None:
        self.table.move(lines)

    def action_move(self, lines: int) -> None:
        if self.open_sheet == "row" and abs(lines) == 1:
            self.table.move(lines)
            self.redraw()
        else:
            super().action_move(lines)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(2, (self._parts.table.height if self._parts else self.sheet.size.height) - 1))

    def back(self) -> None:
        table = self.table
        if table.query_text or table.sort or table.cursor is not None:
            table.query_text, table.sort, table.cursor = "", None, None
        elif len(self.looptop.screen_stack) > 1:
            self.looptop.pop_screen()

    def _dismissible(self) -> list[Hashable]:
        notes = [change_key(self.snapshot)] * bool(self.snapshot.change)
        return [
            key for key in (*(alert.identity for alert in self.snapshot.alerts()), *notes) if key not in self.dismissed
        ]

    def action_dismiss_alert(self) -> None:
        self.dismissed.update(self._dismissible()[:1])
        self.redraw()

    def action_alert(self, direction: int) -> None:
        find = navigation.next_alert if direction > 0 else navigation.previous_alert
        summary, here = self.snapshot.summary, self.table.cursor
        found = None if here is None else find(summary, here)
        found = find(summary, -1 if direction > 0 else summary.rows) if found is None else found
        if found is not None:
            self.table.query_text = ""
            self.table.select(found)
            self.redraw()

    def action_sort(self) -> None:
        self.table.sort_by_next()
        self.redraw()

    def action_reverse(self) -> None:
        self.table.sort_by(self.table.sort or "n")
        self.redraw()

    def action_curve_mode(self) -> None:
        modes = list(Mode)
        self.curve.mode = modes[(modes.index(self.curve.mode) + 1) % len(modes)]
        self._draw_slow_parts()

    async def action_filter(self) -> None:
        self.open_sheet = None
        await self.ask(
            [Question("/", self.table.query_text, partial(setattr, self.table, "query_text"), as_typed=True)]
        )

    async def action_limits(self) -> None:
        summary = self.snapshot.summary
        suggestion, advice = suggested_ceiling(summary), tr("0 turns it off.")
        if suggestion:
            advice = tr("Suggested from the rows so far: {tokens}.", tokens=figures.exact(suggestion)) + " " + advice
        offered = summary.ceiling or (None if summary.rows_are_steps else suggestion)
        questions = [self._question("ceiling", tr("ceiling"), offered, advice)]
        if summary.rows_are_steps:
            size, advice = summary.window and summary.window.tokens, tr("The model's context size, like 200k or 1M.")
            questions.insert(0, self._question("window", tr("window"), size, advice))
        await self.ask(questions)

    def _question(self, limit: str, label: str, offered: int | None, advice: str) -> Question:
        return Question(label, figures.exact(offered) if offered else "", partial(self._set_limit, limit), advice)

    def _set_limit(self, name: str, written: str) -> None:
        if written.strip():
            settings = self.settings()._replace(**{name: parse_count(written)})
            self.set_settings(settings._replace(ceiling_is_for_cycles=False) if name == "ceiling" else settings)

    def settings(self) -> Settings:
        return self.snapshot.summary.settings

    def on_table_moved(self) -> None:
        self.redraw()

    def on_table_opened(self) -> None:
        self.action_sheet("row")

    def on_curve_clicked(self, event: Curve.Clicked) -> None:
        self.table.query_text = ""
        self.table.select(event.position)
        self.redraw()
