"""Where the user is in a loop: among its cycles or its steps, and at which row."""

from bisect import bisect_left, bisect_right

from ...core.assemble.cuts import in_unit
from ...core.live.snapshot import Snapshot
from ...core.model.loop import Loop, cycle_of_steps
from ...core.model.records import KEEP, Unit
from ...core.text import words
from ...widgets.background import Background
from ...widgets.notices import alert_positions
from ...widgets.row_page import cycle_position
from ...widgets.table.view import TableView
from .page import Page


def rows_to_watch(loop: Loop) -> Unit:
    """One cycle makes no table and no chart, so its steps stand in until there is a second."""
    if loop.has_both and loop.steps and len(loop.rows) <= 1:
        return "step"
    return loop.unit


def is_another_story(before: Snapshot, after: Snapshot) -> bool:
    """Whether the rows of one snapshot are not those of the other with more added: a new run, night or loop."""
    if before.identity is not after.identity or before.earlier is not after.earlier:
        return True
    return before.is_preview != after.is_preview or (after.loop.is_night and before.loop.since != after.loop.since)


class Browser:
    def __init__(self, snapshot: Snapshot, lets_steps_stand_in: bool, page: Page) -> None:
        self.snapshot = snapshot
        self._lets_steps_stand_in = lets_steps_stand_in
        self._page = page
        self._chosen_unit: Unit | None = None
        self._loops: dict[Unit, Loop] = {}  # the snapshot's, with each kind of row that has been asked for
        self._views: dict[Unit, TableView] = {}

    def show(self, snapshot: Snapshot) -> None:
        if is_another_story(self.snapshot, snapshot):
            for view in self._views.values():
                view.forget_rows()
        if snapshot.loop is not self.snapshot.loop:
            self._loops = {}
        self.snapshot = snapshot

    @property
    def can_switch(self) -> bool:
        loop = self.snapshot.loop
        return loop.has_both and bool(loop.cycles) and bool(loop.steps)

    @property
    def loop(self) -> Loop:
        """With the rows that are listed."""
        own = self.snapshot.loop
        unit = rows_to_watch(own) if self._lets_steps_stand_in else own.unit
        if self._chosen_unit and self.can_switch:
            unit = self._chosen_unit
        if unit not in self._loops:
            self._loops[unit] = in_unit(own, unit)
        return self._loops[unit]

    @property
    def view(self) -> TableView:
        """Cycles and steps each keep their own filter, sort and cursor."""
        loop = self.loop
        if loop.unit not in self._views:
            self._views[loop.unit] = TableView(loop, Background(self._page, self._page.redraw))
        view = self._views[loop.unit]
        view.load(loop, folds_errors=self.snapshot.settings.same_errors > 0)
        return view

    @property
    def cursor(self) -> int | None:
        """The selected row, unless that is simply the newest."""
        view = self.view
        return view.position if view.cursor is not None or view.sort else None

    def whose_step(self) -> str:
        """The cycle that the selected step is in, where there are several or it is a keep."""
        loop, position = self.loop, self.view.position
        if loop.unit != "step" or not self.can_switch or position is None:
            return ""
        index = cycle_position(loop, position)
        if index is None:
            return ""
        cycle = loop.cycles[index]
        name = words.row("cycle", index + 1 if cycle.n is None else cycle.n)
        if cycle.status == KEEP:
            return "✔ " + name
        return name if len(loop.cycles) > 1 else ""

    def switch_rows(self) -> None:
        """From a step to its cycle, and from a cycle to its last step."""
        if not self.can_switch:
            return
        before = self.view
        is_following = before.cursor is None and not before.query and not before.sort
        self._chosen_unit = "cycle" if before.loop.unit == "step" else "step"
        position = None
        if before.position is not None and not is_following:
            position = _counterpart(before.loop, before.position)
        if position is None:
            self.view.select(None)
        else:
            self.view.reveal(position)

    def go_to_alert(self, direction: int) -> None:
        """Among the rows that the rules run on. After the last alert comes the first."""
        own_unit = self.snapshot.loop.unit
        positions = alert_positions(self.snapshot)
        if not positions:
            return
        here = self.view.cursor if self.loop.unit == own_unit else None
        if here is None:
            index = 0 if direction > 0 else -1
        elif direction > 0:
            index = bisect_right(positions, here) % len(positions)
        else:
            index = bisect_left(positions, here) - 1
        if self.loop.unit != own_unit:
            self._chosen_unit = own_unit
        self.view.reveal(positions[index])


def _counterpart(loop: Loop, position: int) -> int | None:
    if loop.unit == "step":
        return cycle_position(loop, position)
    cycles = cycle_of_steps(loop)
    steps = reversed(range(len(cycles)))
    if loop.cycles[position].steps:
        return next((step for step in steps if cycles[step] == position), None)
    return next((step for step in steps if cycles[step] <= position), 0)
