"""The screen of one trace, be it watched or replayed."""

from collections.abc import Hashable, Iterator
from functools import partial

from textual.geometry import Region
from textual.widget import Widget

from ...core import figures, navigation, phrases
from ...core.analysis.fold import Summary
from ...core.analysis.pace import suggested_ceiling
from ...core.i18n import later, tr
from ...core.limits import Limits, parse_count
from ...core.loop import Snapshot
from ...widgets import details
from ...widgets.context import breakdown_view, context_view
from ...widgets.curve import Curve, Mode, spark
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, health, title_line
from ...widgets.lines import Line, clip, heading, paragraph, width_of
from ...widgets.notices import alert_line, change_key, notice_lines, source_notes
from ...widgets.pane import Pane
from ...widgets.sheet import Writer
from ...widgets.table import Table
from .arrangement import STRIP_BELOW, Arrangement, arrange, room_for_notices
from .page import Page, keys
from .prompt import Prompt, Question

READING = [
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
_SORT_NAMES = {"tokens": later("tokens"), "n": "#"}


class TraceScreen(Page):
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
        self.notices, self.details, self.aside, self.asking = Pane(), Pane(), Pane(), Pane()
        self.snapshot = snapshot
        self.dismissed: set[Hashable] = set()
        self._prompt: Prompt | None = None
        self._questions: list[Question] = []
        self._parts: Arrangement | None = None
        self._slow_parts_due = False

    def status(self) -> Line:
        raise NotImplementedError

    def offered_keys(self) -> list[Key]:
        raise NotImplementedError

    def set_limits(self, limits: Limits) -> None:
        raise NotImplementedError

    def banner(self, width: int) -> list[Line]:
        return []

    def draw_above_footer(self, width: int, y: int) -> list[tuple[Widget, Region]]:
        return []

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.trace is not self.snapshot.trace:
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
        if height < STRIP_BELOW and not self.open_sheet and not self._prompt:
            self.head.show(self._strip(head, width, height))
            yield self.head, Region(0, 0, width, height)
            return
        head = head[:1] if height < STRIP_BELOW else head
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        foot = self._draw_prompt(self._prompt, width, height) if self._prompt else self._draw_foot(width, height)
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
        self._parts = parts = arrange(body, len(notices), snapshot.rows + 1)
        self.notices.show(notices)
        self.table.draw(*parts.table.size)
        yield from zip((self.notices, self.curve, self.table, self.details, self.aside), parts, strict=True)
        if not self._slow_parts_due:
            # The new row reaches the screen first; the curve follows a frame later.
            self._slow_parts_due = self.call_after_refresh(self._draw_slow_parts)

    def _draw_slow_parts(self) -> None:
        self._slow_parts_due = False
        parts, snapshot, position = self._parts, self.snapshot, self.table.position
        if parts is None:
            return
        summary = snapshot.summary
        if parts.details and position is not None:
            title = heading(phrases.row(snapshot.trace, position), parts.details.width)
            self.details.show([title, *details.row_details(summary, position, parts.details.width)])
        if snapshot.progress is not None:
            self.curve.show_note([])
        elif parts.curve and self.looptop.can_plot:
            cursor = position if self.table.cursor is not None or self.table.sort else None
            self.curve.draw(summary, snapshot.earlier, cursor, parts.curve.size, self.looptop.appearance.braille)
        if parts.aside:
            self.aside.show(self._aside(summary, *parts.aside.size))

    def _aside(self, summary: Summary, width: int, height: int) -> list[Line]:
        if summary.marks.steps:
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

    def _strip(self, head: list[Line], width: int, height: int) -> list[Line]:
        snapshot, worst = self.snapshot, self.snapshot.worst()
        trouble = [alert_line(snapshot, worst, width)] if worst else []
        trouble = (trouble + source_notes(snapshot, self.dismissed, width))[: min(2, height - 1)]
        if not snapshot.rows:
            return [head[0], *filter(None, details.nothing_yet(snapshot, width))]
        lines = head[: max(1, min(len(head), max(2, height - 1 - len(trouble)), height - len(trouble)))] + trouble
        rest = min(4, height - len(lines))
        return lines + [[(line, "in")] for line in (spark(snapshot.summary, width, rest) if rest > 0 else ())]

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
        context = [Key("g", tr("context"), "sheet('context')")] * self.snapshot.summary.marks.steps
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

    def _draw_prompt(self, prompt: Prompt, width: int, height: int) -> list[tuple[Widget, Region]]:
        said = prompt.complaint or prompt.question.explanation
        above = paragraph(said, width, "bad" if prompt.complaint else "muted")[: max(0, height - 2)] if said else []
        label: Line = [(prompt.question.label + " ", "title")]
        self.asking.show([*above, label])
        start = min(width_of(label), width - 1)
        return [
            (prompt, Region(start, height - 1, width - start, 1)),
            (self.asking, Region(0, height - 1 - len(above), width, len(above) + 1)),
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

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._prompt is None or action == "back"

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

    def action_back(self) -> None:
        if self._prompt is None:
            super().action_back()
            return
        if self._prompt.question.as_typed:
            self._prompt.question.answer("")
        self._close_prompt()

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
        await self._ask(
            [Question("/", self.table.query_text, partial(setattr, self.table, "query_text"), as_typed=True)]
        )

    async def action_limits(self) -> None:
        summary = self.snapshot.summary
        suggestion, ceiling, window = suggested_ceiling(summary), summary.marks.ceiling, summary.window
        advice = (
            tr("Suggested from the rows so far: {tokens}.", tokens=figures.exact(suggestion)) + " "
            if suggestion
            else ""
        )
        offered = ceiling or (None if summary.marks.steps else suggestion)
        questions = [
            Question(
                tr("ceiling"),
                figures.exact(offered) if offered else "",
                partial(self._set_limit, "ceiling"),
                advice + tr("0 turns it off."),
            )
        ]
        if summary.marks.steps:
            size = figures.exact(window.tokens) if window else ""
            questions.insert(
                0,
                Question(
                    tr("window"),
                    size,
                    partial(self._set_limit, "window"),
                    tr("The model's context size, like 200k or 1M."),
                ),
            )
        await self._ask(questions)

    def _set_limit(self, name: str, written: str) -> None:
        if written.strip():
            self.set_limits(self.limits()._replace(**{name: parse_count(written)}))

    def limits(self) -> Limits:
        return self.snapshot.summary.marks.limits

    async def _ask(self, questions: list[Question]) -> None:
        self._prompt, self._questions = Prompt(questions[0]), questions[1:]
        await self.mount(self._prompt)
        self.set_focus(self._prompt)
        self.redraw()

    def _close_prompt(self) -> None:
        if self._prompt:
            self.set_focus(None)
            self._prompt.remove()
        self._prompt = None
        self.redraw()

    def on_input_changed(self, event: Prompt.Changed) -> None:
        if self._prompt and self._prompt.question.as_typed and event.value == self._prompt.value:
            self._prompt.question.answer(event.value)
            self.redraw()

    async def on_input_submitted(self, event: Prompt.Submitted) -> None:
        if self._prompt is None:
            return
        try:
            self._prompt.question.answer(event.value)
        except ValueError as error:
            self._prompt.complaint = str(error)
            self._prompt.select_all()
            self.redraw()
            return
        self._close_prompt()
        if self._questions:
            await self._ask(self._questions)

    def on_table_moved(self) -> None:
        self.redraw()

    def on_table_opened(self) -> None:
        self.action_sheet("row")

    def on_curve_clicked(self, event: Curve.Clicked) -> None:
        self.table.query_text = ""
        self.table.select(event.position)
        self.redraw()
