"""A page with a table of a snapshot's rows, and the keys and clicks that move through them."""

from ...core.analysis import navigation
from ...core.analysis.summary import Summary
from ...core.analysis.table_view import TableView
from ...core.live.snapshot import Snapshot
from ...core.model.fields import KEEP
from ...core.model.trace import Unit
from ...core.text import phrases
from ...widgets.curve import Curve
from ...widgets.table import Table
from .asking import AskingPage, Question


class BrowsingPage(AskingPage):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.table, self.curve = Table(), Curve(offers_ceiling=True)
        self.snapshot = snapshot
        self.chosen_unit: Unit | None = None  # by Tab
        self._views: dict[Unit, TableView] = {}

    def usual_rows(self) -> Summary:
        """What is listed until the user chooses."""
        return self.snapshot.summary

    @property
    def shown(self) -> Summary:
        chosen = {"cycle": self.snapshot.cycles, "step": self.snapshot.steps}.get(self.chosen_unit or "")
        return self.usual_rows() if chosen is None else chosen

    @property
    def has_both_units(self) -> bool:
        return all(each is not None and each.rows for each in (self.snapshot.cycles, self.snapshot.steps))

    @property
    def view(self) -> TableView:
        """Cycles and steps each keep their own filter, sort and cursor."""
        shown = self.shown
        view = self._views.setdefault(shown.trace.unit, TableView(shown))
        if view.summary is not shown:
            view.load(shown)
        return view

    def _counterpart(self, position: int, of: Summary) -> int | None:
        """A step's cycle, or a cycle's last step."""
        cycles, steps = self.snapshot.cycles, self.snapshot.steps
        if cycles is None or steps is None:
            return None
        if of.rows_are_steps:
            cycle = cycles.trace.row_of_step[position]
            return None if cycle is None else min(cycle, cycles.rows - 1)
        step = cycles.trace.last_step.last_before(position + 1)
        return min(step or 0, steps.rows - 1)

    def whose_step(self) -> str:
        """The cycle that the selected step is in, where there are several or it is a keep."""
        cycles, position = self.snapshot.cycles, self.view.position
        if cycles is None or not cycles.rows or position is None or not self.shown.rows_are_steps:
            return ""
        if (cycle := self._counterpart(position, self.shown)) is None:
            return ""
        if cycles.trace.status[cycle] == KEEP:
            return "✔ " + phrases.row(cycles.trace, cycle)
        return phrases.row(cycles.trace, cycle) if cycles.rows > 1 else ""

    def action_switch_rows(self) -> None:
        if not self.has_both_units:
            return
        before = self.view
        self.chosen_unit = "cycle" if before.summary.rows_are_steps else "step"
        is_following = before.cursor is None and not before.query and not before.sort
        position = (
            None if is_following or before.position is None else self._counterpart(before.position, before.summary)
        )
        if position is None:
            self.view.select(None)
        else:
            self.view.reveal(position)
        self.redraw()

    def move(self, lines: int) -> None:
        self.view.move(lines)

    def action_move(self, lines: int) -> None:
        if self.open_sheet == "row" and abs(lines) == 1:
            self.view.move(lines)
            self.redraw()
        else:
            super().action_move(lines)

    def page_height(self) -> int:
        return super().page_height() if self.open_sheet else self.table.size.height

    def back(self) -> None:
        if not self.view.is_plain:
            self.view.reset()
        elif len(self.looptop.screen_stack) > 1:
            self.looptop.pop_screen()

    def action_open(self) -> None:
        if not self.open_sheet and self.view.unfold():
            self.redraw()
        elif self.shown.rows:
            self.action_sheet("row")

    def action_alert(self, direction: int) -> None:
        """Goes to an alert's row, among the rows that the rules run on."""
        summary = self.snapshot.summary
        find = navigation.next_alert if direction > 0 else navigation.previous_alert
        here = self.view.cursor if self.shown is summary else None
        found = None if here is None else find(summary, here)
        if found is None:
            found = find(summary, -1 if direction > 0 else summary.rows)
        if found is not None:
            if self.shown is not summary:
                self.chosen_unit = summary.trace.unit
            self.view.reveal(found)
            self.redraw()

    def action_sort(self) -> None:
        self.view.sort_by_next()
        self.redraw()

    def action_reverse(self) -> None:
        self.view.sort_by(self.view.sort.column if self.view.sort else "n")
        self.redraw()

    async def action_filter(self) -> None:
        self.open_sheet = None
        await self.ask([Question("/", self.view.query, self._filter, as_typed=True)])

    def _filter(self, query: str) -> None:
        self.view.filter(query)

    # A click tells of what was drawn, and the rows may have changed since.

    def on_table_row_clicked(self, event: Table.RowClicked) -> None:
        view = self.view
        if view.length and event.position == view.position_at(view.selected[-1]):
            self.action_open()
        elif event.position < view.summary.rows:
            view.select(event.position)
            self.redraw()

    def on_table_title_clicked(self, event: Table.TitleClicked) -> None:
        self.view.sort_by(event.sort)
        self.redraw()

    def on_table_wheeled(self, event: Table.Wheeled) -> None:
        self.view.scroll(event.lines)
        self.redraw()

    def on_curve_clicked(self, event: Curve.Clicked) -> None:
        if event.position < self.shown.rows:
            self.view.reveal(event.position)
            self.redraw()
