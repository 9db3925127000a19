"""Several loops, worst first, with a look into the selected one."""

import time
from collections.abc import Iterator

from textual.geometry import Region
from textual.widget import Widget

from ...core.live.loop import Loop
from ...core.live.monitor import Monitor
from ...core.wording import phrases
from ...core.wording.i18n import later, tr
from ...widgets.curve import Curve
from ...widgets.drawing.lines import Line, figured, heading, paragraph
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, health, title_line
from ...widgets.loop_list import LoopList
from ...widgets.notices import notice_lines
from ...widgets.pane import Pane
from .arrangement import LEAST_CURVE
from .page import EVERYWHERE, MOVING, Page, keys
from .watch import MUTE, WatchScreen

_LEAST_PREVIEW = 5


class OverviewScreen(Page):
    BINDINGS = [*MOVING, keys("enter", "open", "Enter", later("open the loop")), MUTE, *EVERYWHERE]

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.loop_list, self.preview, self.curve = LoopList(), Pane(), Curve()
        self._monitor = monitor
        self._order: list[Loop] = []
        self._chosen: Loop | None = None  # until the user picks one, it is the worst

    @property
    def _index(self) -> int:
        return self._order.index(self._chosen) if self._chosen in self._order else 0

    def catch_up(self) -> None:
        self.redraw()

    def tick(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> Iterator[tuple[Widget, Region]]:
        by_name = sorted(self._monitor.loops, key=lambda loop: loop.snapshot.name)
        self._order = sorted(by_name, key=lambda loop: loop.snapshot.urgency, reverse=True)
        snapshots = [loop.snapshot for loop in self._order]
        sick = sum(bool(each.worst() or each.is_broken) for each in snapshots)
        count, *totals = phrases.grand_total([each.summary for each in snapshots])
        status: Line = [(tr("{count} in trouble", count=sick), "warn bold") if sick else (tr("no alert"), "muted")]
        mark = health(snapshots[0]) if snapshots else ("○", "muted")
        head = [title_line(count, mark, status, width), figured(phrases.joined(totals, width))][: 1 + (height > 5)]
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        if height > 7:
            yield self.draw_footer([Key("Enter", tr("open"), "open")], width, height)
        body = Region(0, len(head), width, max(0, height - len(head) - (height > 7)))
        if self.open_sheet:
            yield self.draw_sheet(body)
        elif not snapshots:
            self.preview.show(
                [[], *paragraph(tr("No traces here yet. New ones appear by themselves."), width, "muted")]
            )
            yield self.preview, body
        else:
            listed = len(snapshots) + 2
            above, below = body.split_horizontal(listed if body.height - listed >= _LEAST_PREVIEW else body.height)
            self.loop_list.draw(snapshots, self._index, time.time(), *above.size)
            yield self.loop_list, above
            yield from self._draw_preview(self._order[self._index], below) if below else ()

    def _draw_preview(self, loop: Loop, region: Region) -> Iterator[tuple[Widget, Region]]:
        snapshot, width = loop.snapshot, region.width
        lines = [heading(snapshot.name, width), *figure_lines(snapshot.summary, width)]
        lines += notice_lines(snapshot, (), width, max(1, min(5, region.height - len(lines))))
        self.preview.show(lines)
        words, rest = region.split_horizontal(min(len(lines), region.height))
        yield self.preview, words
        if rest.height >= LEAST_CURVE and snapshot.rows and snapshot.progress is None and self.looptop.can_plot:
            self.curve.draw(snapshot.summary, snapshot.earlier, None, rest.size, self.looptop.appearance.braille)
            yield self.curve, rest

    def move(self, lines: int) -> None:
        if self._order:
            self._chosen = self._order[min(max(0, self._index + lines), len(self._order) - 1)]

    def action_open(self) -> None:
        if self._order:
            self._chosen = self._order[self._index]
            self.looptop.push_screen(WatchScreen(self._monitor, self._chosen))

    def on_loop_list_clicked(self, event: LoopList.Clicked) -> None:
        if event.index == self._index:
            self.action_open()
        else:
            self.action_move(event.index - self._index)
