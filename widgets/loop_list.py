"""The overview's list: a line for each loop or, in a narrow pane with room for it, a card."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace
from textual.geometry import Size

from ..core.findings.totals import Totals
from ..core.live.snapshot import Snapshot
from ..core.report import phrases
from ..core.text.i18n import trn
from ..core.text.spans import DOT, Line, Span, fitted, join, width_of
from .drawing.lines import banded, highlighted, scrolled_to
from .loop_lines import loop_cards, loop_table
from .pane import ListPane
from .status import Ages, health

_MARGIN = 3  # columns, for the selection's bar and the state's symbol


class EarlierSessions(NamedTuple):
    """One line in place of those that have nothing but a person's finished sessions."""

    snapshots: Sequence[Snapshot]
    totals: Totals
    is_open: bool = False  # then their own lines follow it

    @property
    def identity(self) -> object:
        return EarlierSessions

    @property
    def name(self) -> str:
        # Two agents that worked in one folder have a line each.
        folders = {each.name.partition(DOT)[0] for each in self.snapshots}
        return trn("your earlier work in {count} folder", "your earlier work in {count} folders", len(folders))


Listed = Snapshot | EarlierSessions


class LoopList(ListPane):
    def draw(self, entries: Sequence[Listed], selected: int, ages: Ages, size: Size) -> None:
        """It takes only the lines that it needs."""
        width = size.width - _MARGIN
        room = max(1, size.height - 1)
        self._top = scrolled_to(selected, self._top, room, len(entries))
        in_view = entries[self._top : self._top + room]
        loops = [replace(each, now=ages.now) for each in in_view if isinstance(each, Snapshot)]

        lines: list[Line] = []
        texts = loop_cards(loops, ages, width) if len(in_view) == len(entries) else []
        card_lines = sum(map(len, texts)) + len(in_view) - len(loops)
        if loops and (not texts or card_lines > size.height):
            titles, *rows = loop_table(loops, ages, width)
            lines.append(banded([Span(" " * _MARGIN), *titles], size.width))
            texts = [[row] for row in rows]
        self._indices = [None] * len(lines)

        described = zip(loops, texts, strict=True)
        for index, entry in enumerate(in_view, self._top):
            if isinstance(entry, Snapshot):
                loop, text = next(described)
                marked = _with_mark(health(loop), text)
            else:
                marked = _with_mark(Span("▾" if entry.is_open else "▸", "accent"), [_fold_line(entry, width)])
            for line in marked:
                lines.append(highlighted(line, size.width) if index == selected else [Span(" "), *line])
                self._indices.append(index)
        self.show([fitted(line, size.width) for line in lines])


def _with_mark(mark: Span, text: list[Line]) -> list[Line]:
    first, *others = text
    return [[Span(mark.text + " ", mark.role), *first], *([Span("  "), *line] for line in others)]


def _fold_line(fold: EarlierSessions, width: int) -> Line:
    usage = fold.totals.usage
    spent = phrases.total_dollars(usage, roomy=False) or phrases.token_count(usage.tokens, usage.is_floor)
    name = [Span(fold.name, "muted")]
    with_cost = join([name, [Span(spent, "bold")]])
    return with_cost if width_of(with_cost) <= width else name
