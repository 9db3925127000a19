"""Several loops, worst first, with a look into the selected one."""

import time
from collections.abc import Iterator, Sequence

from textual.geometry import Region

from ...core.live.loop import Snapshot
from ...core.wording import phrases
from ...core.wording.i18n import tr
from ...widgets.ages import Ages
from ...widgets.curve import Curve
from ...widgets.drawing.lines import Line, figured, heading, paragraph
from ...widgets.headline import figure_lines, health, title_line
from ...widgets.loop_list import LoopList
from ...widgets.notices import notice_lines
from ...widgets.pane import Pane
from . import keys
from .arrangement import LEAST_CURVE
from .page import Page, Placed
from .watch import WatchScreen

_LEAST_PREVIEW = 5
_FOOTER_FROM, _TOTALS_FROM = 8, 6  # rows


class OverviewScreen(Page):
    KEYS = (*keys.MOVING, keys.OPEN_LOOP, keys.RECAP, keys.CURVE, keys.MUTE, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self) -> None:
        super().__init__()
        self.loop_list, self.preview, self.curve = LoopList(), Pane(), Curve()
        self._order: list[Snapshot] = []
        self._totals = phrases.grand_total([])
        self._in_trouble = 0
        self._chosen: object = None  # a loop's identity; until the user picks one, it is the worst

    @property
    def _index(self) -> int:
        return next((index for index, each in enumerate(self._order) if each.identity == self._chosen), 0)

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        by_name = sorted(snapshots, key=lambda each: each.name)
        self._order = sorted(by_name, key=lambda each: each.urgency, reverse=True)
        self._totals = phrases.grand_total([each.summary for each in snapshots])
        self._in_trouble = sum(1 for each in snapshots if each.worst() or each.is_broken)
        self.redraw()

    def tick(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        loops, (count, *totals) = self._order, self._totals
        status: Line = [(tr("no alert"), "muted")]
        if self._in_trouble:
            status = [(tr("{count} in trouble", count=self._in_trouble), "warn bold")]
        head = [title_line(count, health(loops[0]) if loops else ("○", "muted"), status, width)]
        if height >= _TOTALS_FROM:
            head.append(figured(phrases.joined(totals, width)))
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        if height >= _FOOTER_FROM:
            yield self.draw_footer([keys.OPEN_LOOP, keys.RECAP, keys.CURVE], width, height)
        body = Region(0, len(head), width, max(0, height - len(head) - (1 if height >= _FOOTER_FROM else 0)))
        if self.open_sheet:
            yield from self.draw_sheet(body)
        elif not loops:
            said = tr("No traces here yet. New ones appear by themselves.")
            self.preview.show([[], *paragraph(said, width, "muted")])
            yield self.preview, body
        else:
            listed, ages = len(loops) + 2, Ages(time.time())
            above, below = body.split_horizontal(listed if body.height - listed >= _LEAST_PREVIEW else body.height)
            self.loop_list.draw(loops, self._index, ages, *above.size)
            self.looptop.tick_in(ages.next_change)
            yield self.loop_list, above
            if below:
                yield from self._draw_preview(loops[self._index], below)

    def _draw_preview(self, snapshot: Snapshot, region: Region) -> Iterator[Placed]:
        width = region.width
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
            self._chosen = self._order[min(max(0, self._index + lines), len(self._order) - 1)].identity

    def action_next_curve(self) -> None:
        if self._order:
            self.curve.next_mode(self._order[self._index].summary)
            self.redraw()

    async def action_open(self) -> None:
        if self._order and self.is_active:
            snapshot = self._order[self._index]
            self._chosen = snapshot.identity
            await self.looptop.push_screen(WatchScreen(snapshot))

    def on_loop_list_clicked(self, event: LoopList.Clicked) -> None:
        if event.index == self._index:
            self.press("open")
        else:
            self.action_move(event.index - self._index)

    def on_loop_list_wheeled(self, event: LoopList.Wheeled) -> None:
        self.action_move(event.lines)
