"""The pane of a chart. It draws anew only when what it shows has changed, and a click on it picks a row."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from textual import events
from textual.geometry import Size
from textual.message import Message

from ...core.findings.series import conversation_around
from ...core.model.loop import Loop
from ...core.model.settings import Settings
from ...core.text.spans import Line, listed
from ..background import Background
from ..drawing.chart import Chart
from ..drawing.content import Look
from ..pane import Pane, inside_frame
from .contents import Mode, charted
from .rows import Charted

_MOST_AT_ONCE = 2_000  # rows; more are charted away from the keys
_AROUND_A_LEGEND = 2  # columns


class _Drawn(NamedTuple):
    charted: Charted
    chart: Chart
    legend: Line  # for the frame


class ChartPane(Pane):
    @dataclass
    class Clicked(Message):
        position: int

    def __init__(self) -> None:
        super().__init__()
        self.is_framed = False
        self._asked: Hashable = None
        self._work: Callable[[], _Drawn] | None = None  # while it is being done in the background
        self._background = Background[_Drawn](self, self._show, rest=2)
        self._drawn: _Drawn | None = None
        self._cursor: int | None = None

    def draw_loop(
        self,
        loop: Loop,
        settings: Settings,
        mode: Mode,
        size: Size,
        look: Look,
        *,
        cursor: int | None = None,
        earlier: Loop | None = None,
        note: str = "",
    ) -> None:
        """`cursor` is the selected row, if the user has chosen one."""
        position = len(loop.rows) - 1 if cursor is None else cursor
        conversation = conversation_around(loop, position) if loop.unit == "step" else None

        def make() -> Charted:
            made = charted(loop, settings, mode, position, earlier)
            made.content.note = listed(made.content.note, note)
            return made

        subject = loop, settings, mode, conversation, earlier, note
        self.draw(subject, make, size, look, cursor=cursor, is_slow=len(loop.rows) > _MOST_AT_ONCE)

    def draw(
        self,
        subject: Hashable,
        make: Callable[[], Charted],
        size: Size,
        look: Look,
        *,
        cursor: int | None = None,
        is_slow: bool = False,
    ) -> None:
        """`subject` stands for all that `make` depends on. `size` includes the frame."""
        self._cursor = cursor
        asked = subject, size, look, self.is_framed
        if asked != self._asked:
            self._asked = asked
            work = partial(_drawn, make, size, look, self.is_framed)
            self._work = work if is_slow else None
            if not is_slow:
                self._drawn = work()
        self._show()

    def clear(self) -> None:
        self._asked = self._work = self._drawn = None
        self.show([])

    def _show(self) -> None:
        if self._work:
            self._drawn = self._background.latest(self._work, self._work) or self._drawn
        if self._drawn is None:
            return
        charted, chart, legend = self._drawn
        self.frame(charted.content.title if self.is_framed else None, legend)
        self.show(chart.lines(self._slot_of_cursor(charted)))

    def _slot_of_cursor(self, charted: Charted) -> int | None:
        """Scores of an earlier metric are not on the chart."""
        positions = charted.positions
        if self._cursor is None or not positions[0] <= self._cursor <= positions[-1]:
            return None
        return bisect_left(positions, self._cursor)

    def on_click(self, event: events.Click) -> None:
        if self._drawn is None:
            return
        (content, positions), chart, _ = self._drawn
        values = content.plots[0].values
        slots = [slot for slot in chart.slots_at(self.clicked_cell(event).x) if slot < len(positions)]
        # Many rows can share a column, and the one that shows there is the highest.
        highest = max(slots, key=lambda slot: values[slot] or 0, default=len(positions) - 1)
        self.post_message(self.Clicked(positions[highest]))


def _drawn(make: Callable[[], Charted], size: Size, look: Look, is_framed: bool) -> _Drawn:
    made = make()
    width, height = inside_frame(size) if is_framed else size
    chart = Chart(made.content, width, height, look, has_heading=not is_framed)
    return _Drawn(made, chart, legend=chart.legend(width - _AROUND_A_LEGEND))
