"""Several loops, worst first, with a look into the selected one."""

import time
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from textual.geometry import Region, Size

from ...core.findings.totals import Totals
from ...core.live.snapshot import Snapshot, totals_of
from ...core.report import phrases
from ...core.report.agent_phrases import is_between_cycles, needs_a_look
from ...core.text import words
from ...core.text.i18n import later, tr, trn
from ...core.text.spans import Line, Span, fitted, join, listed_within
from ...widgets.background import Background
from ...widgets.charts.contents import Mode, modes_beside, modes_of
from ...widgets.charts.pane import ChartPane
from ...widgets.drawing.lines import figured, heading, paragraph
from ...widgets.footer import Key
from ...widgets.headline import figure_lines, full_name, title_line
from ...widgets.loop_list import EarlierSessions, Listed, LoopList
from ...widgets.notices import notice_lines
from ...widgets.pane import Pane, inside_frame, left_width
from ...widgets.recap import Layout, Recaps
from ...widgets.sheets import FIND_THE_AGENT, what_to_try
from ...widgets.status import Ages, health
from . import keys
from .arrangement import FRAMED_FROM, LEAST_CHART
from .page import FAR, Page, Placed, SheetText
from .watch import WatchScreen

_MOST_AT_ONCE = 200  # loops; more are ranked and added up away from the keys
# In rows
_TOTALS_FROM, _FOOTER_FROM, _AIRY_FROM = 6, 8, 20
_LEAST_PREVIEW = 5
_MOST_NOTICES = 5
_TWO_CHARTS_FROM = 24
_BORDER = 2


class _Standings(NamedTuple):
    loops: list[Snapshot]  # those that need a person first
    earlier: EarlierSessions | None  # the others, if there are several
    totals: Totals
    waiting: int
    in_trouble: int

    @property
    def all_loops(self) -> list[Snapshot]:
        return [*self.loops, *self.earlier.snapshots] if self.earlier else self.loops


def _standings(snapshots: Sequence[Snapshot]) -> _Standings:
    by_name = sorted(snapshots, key=lambda each: each.name)
    ranked = sorted(by_name, key=_urgency, reverse=True)
    current = [each for each in ranked if not _is_earlier_work(each)]
    earlier = [each for each in ranked if _is_earlier_work(each)]
    is_folded = len(earlier) > 1
    return _Standings(
        loops=current if is_folded else current + earlier,
        earlier=EarlierSessions(earlier, totals_of(earlier)) if is_folded else None,
        totals=totals_of(ranked),
        waiting=sum(each.needs_person for each in current),
        in_trouble=sum(needs_a_look(each) and not each.needs_person for each in current),
    )


def _urgency(snapshot: Snapshot) -> tuple[object, ...]:
    """A loop keeps its place between two cycles, or the list would never be still."""
    *trouble, is_going = snapshot.urgency
    return *trouble, is_going or is_between_cycles(snapshot)


def _is_earlier_work(snapshot: Snapshot) -> bool:
    return snapshot.part == "rest" and not snapshot.is_broken


def _recap_of_all(snapshots: Sequence[Snapshot]) -> Layout:
    """Slow to import and to work out, so it is for another thread."""
    from ...core.report.recap.layout import page_lines
    from ...core.report.recap.pages import loops_page

    return cache(partial(page_lines, loops_page(snapshots)))


class OverviewScreen(Page):
    KEYS = (*keys.MOVING, keys.OPEN_LOOP, keys.RECAP, keys.CHART, keys.MUTE, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self) -> None:
        self.loop_list = LoopList()
        self.preview = Pane()
        self.notices = Pane()
        self.charts = (ChartPane(), ChartPane())
        self.recap = Pane()
        super().__init__(self.loop_list, self.preview, self.notices, *self.charts, self.recap)
        self._snapshots: Sequence[Snapshot] = ()
        self._standings = _standings(())
        self._ranking = Background[_Standings](self, self._rank)
        self._whole_recap = Background[Layout](self, self.redraw)
        self._recap_of_earlier = Background[Layout](self, self.redraw)
        self._recaps = Recaps(self, self.redraw, is_brief=True)
        self._chosen: object = None  # an entry's identity; until the user picks one, the first is selected
        self._is_unfolded = False
        self._chart_turns = 0  # how often the next chart was asked for

    # What is listed

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        self._snapshots = snapshots
        self._rank()

    def tick(self) -> None:
        self.redraw()

    def _rank(self) -> None:
        if len(self._snapshots) <= _MOST_AT_ONCE:
            self._standings = _standings(self._snapshots)
        elif ranked := self._ranking.latest(self._snapshots, partial(_standings, self._snapshots)):
            self._standings = ranked
        self.redraw()

    def _entries(self) -> Sequence[Listed]:
        loops, earlier = self._standings.loops, self._standings.earlier
        if earlier is None:
            return loops
        if self._is_unfolded:
            return [*loops, earlier._replace(is_open=True), *earlier.snapshots]
        return [*loops, earlier]

    def _index_in(self, entries: Sequence[Listed]) -> int:
        return next((index for index, entry in enumerate(entries) if entry.identity is self._chosen), 0)

    def _selected(self) -> Listed | None:
        entries = self._entries()
        return entries[self._index_in(entries)] if entries else None

    # Drawing

    def draw(self, size: Size) -> Iterator[Placed]:
        head = self._head(size)
        self.head.show(head)
        above, body = size.region.split_horizontal(len(head))
        yield self.head, above
        if size.height >= _FOOTER_FROM:
            body = body.shrink((0, 0, 1, 0))
            yield self.draw_footer(self._offered_keys(), size)
        if self.open_sheet:
            yield from self.draw_sheet(body)
        elif self._entries():
            yield from self._draw_loops(body)
        elif not self._snapshots and not self.looptop.is_loading:
            said = paragraph(tr("No loop yet. New ones appear by themselves."), size.width, "bold")
            self.notices.show(said + what_to_try(size.width, FIND_THE_AGENT))
            yield self.notices, body

    def _head(self, size: Size) -> list[Line]:
        loops = self._standings.loops
        mark = health(loops[0]) if loops else Span("○", "muted")
        head = [title_line(words.loops(len(self._snapshots)), mark, self._status(), size.width)]
        if size.height >= _TOTALS_FROM and self.open_sheet != "recap":
            head.append(self._totals(size.width))
        if size.height >= _AIRY_FROM and size.width < FRAMED_FROM and not self.open_sheet:
            head.append([])
        return head

    def _status(self) -> Line:
        waiting, in_trouble = self._standings.waiting, self._standings.in_trouble
        said: list[Line] = []
        if waiting:
            said.append([Span(trn("{count} needs you", "{count} need you", waiting), "warn bold")])
        if in_trouble:
            said.append([Span(tr("{count} in trouble", count=in_trouble), "warn")])
        if not said and self._snapshots and not self.looptop.is_loading:
            said.append([Span(tr("no alert"), "muted")])
        if self.looptop.appearance.quiet:
            said.append([Span(tr("muted"), "muted")])
        return join(said)

    def _totals(self, width: int) -> Line:
        if self.looptop.is_loading:
            return fitted([Span(tr("still counting the totals…"), "muted")], width)
        total = self._standings.totals
        said = [phrases.total_dollars(total.usage, roomy=False)]
        if total.keeps:
            said.append(words.keeps(total.keeps))
        if total.tokens is not None:
            said.append(phrases.token_count(total.tokens, total.usage.is_floor))
        return fitted(figured(listed_within(said, width)), width)

    def _offered_keys(self) -> list[Key]:
        selected = self._selected()
        if selected is None:
            return []
        if isinstance(selected, EarlierSessions):
            return [keys.OPEN_LOOP.saying(later("fold") if selected.is_open else later("unfold")), keys.RECAP]
        return [keys.OPEN_LOOP, keys.RECAP, keys.CHART, keys.MUTE]

    def _draw_loops(self, body: Region) -> Iterator[Placed]:
        entries = self._entries()
        index = self._index_in(entries)
        is_framed = body.width >= FRAMED_FROM and body.height > _LEAST_PREVIEW
        ages = Ages(time.time(), are_many=len(entries) > 1)
        self.loop_list.frame(tr("Loops") if is_framed else None)
        self.loop_list.draw(entries, index, ages, inside_frame(body.size) if is_framed else body.size)
        self.looptop.tick_in(ages.next_change)

        taken = len(self.loop_list.lines) + (_BORDER if is_framed else 1)
        above, below = body.split_horizontal(min(taken, body.height))
        yield self.loop_list, above
        selected = entries[index]
        if below.height < _LEAST_PREVIEW:
            return
        if isinstance(selected, Snapshot):
            yield from self._draw_preview(selected, below, is_framed)
        else:
            yield self._draw_earlier(selected, below, is_framed)

    def _draw_earlier(self, earlier: EarlierSessions, region: Region, is_framed: bool) -> Placed:
        write = self._recap_of_earlier.latest(earlier.snapshots, partial(_recap_of_all, earlier.snapshots))
        size = inside_frame(region.size) if is_framed else region.size
        self.recap.frame(tr("Recap") if is_framed else None)
        self.recap.show(write(size.width, size.height) if write else [])
        return self.recap, region

    def _draw_preview(self, snapshot: Snapshot, region: Region, is_framed: bool) -> Iterator[Placed]:
        name = full_name(snapshot)
        width = inside_frame(region.size).width if is_framed else region.width
        lines = figure_lines(snapshot, snapshot.loop, width, with_growth=False)
        if not is_framed:
            lines.insert(0, heading(name, width))
        self.preview.frame(name if is_framed else None)
        self.preview.show(lines)
        above, rest = region.split_horizontal(len(lines) + (_BORDER if is_framed else 0))
        yield self.preview, above

        notices = notice_lines(snapshot, (), Size(rest.width, min(_MOST_NOTICES, rest.height)))[: rest.height]
        self.notices.show(notices)
        above, rest = rest.split_horizontal(len(notices))
        yield self.notices, above

        least = LEAST_CHART + (_BORDER if is_framed else 0)
        if rest.height < least or not snapshot.rows or snapshot.progress is not None:
            return
        if is_framed:
            rest, beside = rest.split_vertical(left_width(rest.width))
            yield self._draw_recap(snapshot, beside)
        yield from self._draw_charts(snapshot, rest, is_framed)

    def _draw_recap(self, snapshot: Snapshot, region: Region) -> Placed:
        recap = self._recaps.latest(snapshot) if self.looptop.is_warm else None
        self.recap.frame(tr("Recap"))
        self.recap.show(recap.in_a_pane(*inside_frame(region.size)) if recap else [])
        return self.recap, region

    def _draw_charts(self, snapshot: Snapshot, region: Region, is_framed: bool) -> Iterator[Placed]:
        modes = self._modes(snapshot, most=2 if region.height >= _TWO_CHARTS_FROM else 1)
        parts = region.split_horizontal(region.height // len(modes))
        for chart, part, mode in zip(self.charts, parts, modes, strict=False):
            chart.is_framed = is_framed
            chart.draw_loop(snapshot.loop, snapshot.settings, mode, part.size, self.looptop.look)
            yield chart, part

    def _modes(self, snapshot: Snapshot, most: int) -> list[Mode]:
        possible = modes_of(snapshot.loop, snapshot.settings)
        return modes_beside(possible[self._chart_turns % len(possible)], possible, most)

    def sheets(self) -> dict[str, SheetText]:
        return super().sheets() | {"recap": SheetText(tr("Recap"), self._write_recap)}

    def _write_recap(self, width: int) -> list[Line]:
        if not self._snapshots or self.looptop.is_loading:
            return [self._totals(width)]
        write = self._whole_recap.latest(self._standings, partial(_recap_of_all, self._standings.all_loops))
        return write(width, FAR) if write else []

    # Keys and clicks

    def move(self, lines: int) -> None:
        if entries := self._entries():
            index = min(max(0, self._index_in(entries) + lines), len(entries) - 1)
            self._chosen = entries[index].identity

    def action_next_chart(self) -> None:
        self._chart_turns += 1
        self.redraw()

    async def action_open(self) -> None:
        selected = self._selected()
        if selected is None or self.open_sheet or not self.is_active:
            return
        self._chosen = selected.identity
        if isinstance(selected, EarlierSessions):
            self._is_unfolded = not self._is_unfolded
            self.redraw()
        else:
            await self.looptop.push_screen(WatchScreen(selected))

    def on_list_pane_clicked(self, event: LoopList.Clicked) -> None:
        selected = self._index_in(self._entries())
        if event.index == selected:
            self.press("open")
        else:
            self.action_move(event.index - selected)

    def on_list_pane_wheeled(self, event: LoopList.Wheeled) -> None:
        self.action_move(event.lines)
