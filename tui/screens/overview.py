"""Several loops, worst first, with a look into the selected one."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.geometry import Region

from ...core.analysis.totals import Totals
from ...core.live.snapshot import Snapshot, totals_of
from ...core.text import figures, phrases
from ...core.text.i18n import tr, trn
from ...core.text.standing import needs_a_look
from ...widgets.ages import Ages
from ...widgets.curve import Curve
from ...widgets.details import what_to_try
from ...widgets.drawing.lines import Line, figured, fitted, heading, paragraph
from ...widgets.headline import figure_lines, full_name, title_line
from ...widgets.loop_list import LoopList
from ...widgets.notices import notice_lines
from ...widgets.pane import Pane
from ...widgets.sheet import Writer
from ...widgets.status import health
from . import keys
from .arrangement import LEAST_CURVE
from .background import Background, recap_of
from .page import Page, Placed, SheetText
from .watch import WatchScreen, rows_to_watch

if TYPE_CHECKING:
    from ...widgets.recap import Recap

_RECAP_FROM = 130  # columns
_LEAST_PREVIEW = 5
_MOST_AT_ONCE = 200  # loops; more are ranked and added up away from the keys
_AIRY_FROM, _FOOTER_FROM, _TOTALS_FROM = 20, 8, 6  # rows


class _Standings(NamedTuple):
    order: list[Snapshot]  # those that need a person first
    totals: Totals
    waiting: int
    in_trouble: int


def _standings(snapshots: Sequence[Snapshot]) -> _Standings:
    order = sorted(sorted(snapshots, key=lambda each: each.name), key=lambda each: each.urgency, reverse=True)
    totals = totals_of(order)
    others = [each for each in order if not each.needs_person]
    in_trouble = sum(map(needs_a_look, others))
    return _Standings(order, totals, len(order) - len(others), in_trouble)


class OverviewScreen(Page):
    KEYS = (*keys.MOVING, keys.OPEN_LOOP, keys.RECAP, keys.CURVE, keys.MUTE, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self) -> None:
        super().__init__()
        self.loop_list, self.preview, self.curve, self.aside = LoopList(), Pane(), Curve(), Pane()
        self._recap_of_chosen: Background[Recap] = Background(self, self.redraw)
        self._snapshots: Sequence[Snapshot] = ()
        self._standings = _standings(())
        self._ranking = Background[_Standings](self, self._rank)
        self._recap = Background[Writer](self, self.redraw)
        self._chosen: object = None  # a loop's identity; until the user picks one, it is the worst

    @property
    def _order(self) -> list[Snapshot]:
        return self._standings.order

    @property
    def _index(self) -> int:
        return next((index for index, each in enumerate(self._order) if each.identity == self._chosen), 0)

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        self._snapshots = snapshots
        self._rank()

    def _rank(self) -> None:
        rank = partial(_standings, self._snapshots)
        latest = rank() if len(self._snapshots) <= _MOST_AT_ONCE else self._ranking.latest(self._snapshots, rank)
        self._standings = latest or self._standings
        self.redraw()

    def tick(self) -> None:
        self.redraw()

    def _status(self) -> Line:
        waiting, in_trouble = self._standings.waiting, self._standings.in_trouble
        said: Line = []
        if waiting:
            said.append((trn("{count} needs you", "{count} need you", waiting), "out bold"))
        if in_trouble:
            said += [(phrases.DOT, "muted")] if said else []
            said.append((tr("{count} in trouble", count=in_trouble), "warn bold"))
        return said or [(tr("no alert") if self._order else "", "muted")]

    def _totals(self, width: int) -> Line:
        totals = self._standings.totals
        if self.looptop.is_loading:
            return [(tr("still counting the totals…"), "muted")]
        tokens = phrases.at_least(figures.short(totals.tokens), totals.is_floor)
        said = [
            phrases.total_dollars(totals, roomy=False),
            phrases.keeps(totals.keeps) if totals.keeps else None,
            None if totals.tokens is None else tr("{count} tokens", count=tokens),
        ]
        return figured(phrases.joined(said, width))

    def sheets(self) -> dict[str, SheetText]:
        return super().sheets() | {"recap": SheetText(tr("Recap"), self._write_recap)}

    def _write_recap(self, width: int) -> list[Line]:
        from ...widgets.recap import recap_of_all

        if not self._order or self.looptop.is_loading:
            return [self._totals(width)]
        write = self._recap.latest(self._order, partial(recap_of_all, self._order))
        return write(width) if write else []

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        loops = self._order
        count = phrases.loops(len(self._snapshots))
        head = [title_line(count, health(loops[0]) if loops else ("○", "muted"), self._status(), width)]
        if height >= _TOTALS_FROM and self.open_sheet != "recap":
            head.append(fitted(self._totals(width), width))
        if height >= _AIRY_FROM and not self.open_sheet:
            head.append([])
        self.head.show(head)
        yield self.head, Region(0, 0, width, len(head))
        if height >= _FOOTER_FROM:
            yield self.draw_footer([keys.OPEN_LOOP, keys.RECAP, keys.CURVE], width, height)
        body = Region(0, len(head), width, max(0, height - len(head) - (1 if height >= _FOOTER_FROM else 0)))
        if self.open_sheet:
            yield from self.draw_sheet(body)
        elif not loops:
            said = paragraph(tr("No loop yet. New ones appear by themselves."), width, "bold")
            self.preview.show(
                [] if self.looptop.is_loading or self._snapshots else said + what_to_try(width, offers_agents=False)
            )
            yield self.preview, body
        else:
            ages = Ages(time.time(), are_many=len(loops) > 1)
            self.loop_list.draw(loops, self._index, ages, *body.size)
            listed = len(self.loop_list.lines) + 1
            above, below = body.split_horizontal(listed if body.height - listed >= _LEAST_PREVIEW else body.height)
            self.looptop.tick_in(ages.next_change)
            yield self.loop_list, above
            if below:
                yield from self._draw_preview(loops[self._index], below)

    def _draw_preview(self, snapshot: Snapshot, region: Region) -> Iterator[Placed]:
        width = region.width
        lines = [heading(full_name(snapshot), width), *figure_lines(snapshot, snapshot.summary, width)]
        lines += notice_lines(snapshot, (), width, max(1, min(5, region.height - len(lines))))
        lines += [[]] if region.height >= _AIRY_FROM else []
        self.preview.show(lines)
        words, rest = region.split_horizontal(min(len(lines), region.height))
        yield self.preview, words
        if rest.height >= LEAST_CURVE and snapshot.rows and snapshot.progress is None and self.looptop.can_plot:
            if width >= _RECAP_FROM:
                rest, aside = rest.split_vertical(width // 2)
                aside = aside.shrink((0, 0, 0, 3))
                recap = self._recap_of_chosen.latest(snapshot, partial(recap_of, snapshot))
                is_ready = recap is not None and recap.identity == snapshot.identity
                self.aside.show(recap.beside_table(*aside.size) if recap and is_ready else [])
                yield self.aside, aside
            self.curve.draw(rows_to_watch(snapshot), snapshot.earlier, None, rest.size, self.looptop.appearance.braille)
            yield self.curve, rest

    def move(self, lines: int) -> None:
        if self._order:
            self._chosen = self._order[min(max(0, self._index + lines), len(self._order) - 1)].identity

    def action_next_curve(self) -> None:
        if self._order:
            self.curve.next_mode(rows_to_watch(self._order[self._index]))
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
