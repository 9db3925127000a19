"""A recap's page, which knows nothing of a size, and how it is laid out in lines of some width."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ...text import figures
from ...text.i18n import tr
from ...text.spans import ELLIPSIS, Line, Span, fitted, flow, join, text_of, width_of, wrap

# Ranks of items: where room is short, the highest go first.
ESSENTIAL = 0  # always shown
USUAL = 5  # a narrow page keeps these, even if it has to scroll
WANTED = 7  # worth more than blank lines

TEXT_HEIGHT = 23  # which leaves a line of 24 for the prompt
_NARROWEST = 8
_SIDE_BY_SIDE = 64  # the least width at which headings stand to the left of their items
_WIDEST_HEADING = 24
_ROOM_FOR_TEXT = 24  # a column that may go does so, if it would leave less
_LEAST_BESIDE_CELLS = 12  # with less room than this, text goes under its cells
_GAP = "  "
_HANGING = "  "  # sets off the further lines of an item that has no cells


class PageColumn(NamedTuple):
    title: str
    may_go: bool = False


class Item(NamedTuple):
    parts: Sequence[Line]  # dots join them; a line breaks between them if it can
    cells: Sequence[Span] = ()  # one for each of the section's columns
    rank: int = ESSENTIAL
    most_lines: int = 9


class Section(NamedTuple):
    heading: Span
    items: Sequence[Item]
    columns: Sequence[PageColumn] = ()
    text_title: str = ""  # of what follows the columns
    total: int = 0  # how many items there are in all, if those that are not shown should be counted


class RecapPage(NamedTuple):
    title: Sequence[Line]
    lead: Sequence[Line]  # sentences
    sections: Sequence[Section]
    notes: Sequence[Line] = ()
    left_out: Callable[[int], Line] | None = None  # what to say if only this many sections are shown


class _Fullness(NamedTuple):
    """Shows the items below `rank`, and those of that rank in the first `sections`."""

    rank: int
    sections: int


def heading(text: str) -> Span:
    return Span(text, "title")


def more(count: int) -> Line:
    return [Span(tr("and {count} more", count=figures.grouped(count)), "muted")]


def muted(line: Line) -> Line:
    return [Span(span.text, "muted") for span in line]


def page_text(page: RecapPage, width: int = 80) -> str:
    return "".join(text_of(line) + "\n" for line in page_lines(page, width, TEXT_HEIGHT))


def page_lines(page: RecapPage, width: int, height: int | None = None) -> list[Line]:
    """With as many items as fit `height`. A narrow page keeps the usual ones even so, and has to scroll."""
    layout = _Layout(page, max(width, _NARROWEST))
    least = _Fullness(ESSENTIAL if layout.gutter else USUAL, len(page.sections))
    choices = {_Fullness(item.rank, at + 1) for at, section in enumerate(page.sections) for item in section.items}
    fullest_first = [*sorted((choice for choice in choices if choice > least), reverse=True), least]
    if height is None:
        return layout.lines(fullest_first[0], is_spaced=True)

    # Blank lines between the sections go before any wanted item does.
    wanted = min(_Fullness(WANTED, len(page.sections)), fullest_first[0])
    attempts = [(choice, True) for choice in (*fullest_first, wanted) if choice >= wanted]
    attempts += [(choice, False) for choice in fullest_first]
    for fullness, is_spaced in attempts:
        lines = layout.lines(fullness, is_spaced)
        if len(lines) <= height:
            return lines
    if layout.gutter:
        return layout.lines(least, is_spaced=False)
    return layout.lines(wanted, is_spaced=True)


class _Layout:
    """A page at one width. Its text is wrapped once, however many ways to fill the height are tried."""

    def __init__(self, page: RecapPage, width: int) -> None:
        self._page = page
        self._width = width
        self._top = flow(page.title, width) + flow(page.lead, width, " ")
        self._notes = flow([muted(note) for note in page.notes], width, " ")
        self.gutter = 0  # the room at the left for headings
        if width >= _SIDE_BY_SIDE:
            widest = max((cell_len(section.heading.text) for section in page.sections), default=0)
            self.gutter = min(widest, _WIDEST_HEADING) + len(_GAP)
        self._indent = self.gutter or 1
        self._wrapped = [_wrapped_items(section, width - self._indent) for section in page.sections]

    def lines(self, fullness: _Fullness, is_spaced: bool) -> list[Line]:
        blocks: list[list[Line]] = []
        for index, (section, wrapped) in enumerate(zip(self._page.sections, self._wrapped, strict=True)):
            rank = fullness.rank if index < fullness.sections else fullness.rank - 1
            if body := self._body(section, wrapped, rank):
                blocks.append(self._with_heading(section.heading, body))
        if self._page.left_out and (rest := self._page.left_out(len(blocks))):
            blocks.append(wrap(rest, self._width))
        body = _spaced(blocks) if is_spaced else [line for block in blocks for line in block]
        return _spaced([self._top, body, self._notes])

    def _body(self, section: Section, wrapped: list[list[Line]], rank: int) -> list[Line]:
        shown = [lines for item, lines in zip(section.items, wrapped, strict=True) if item.rank <= rank]
        if not shown:
            return []
        if section.total == len(section.items) == len(shown) + 1:
            shown = wrapped  # the last item takes the line that would have counted it
        body = [line for lines in shown for line in lines]
        if section.total > len(shown):
            body.append(fitted(more(section.total - len(shown)), self._width - self._indent))
        return body

    def _with_heading(self, title: Span, body: list[Line]) -> list[Line]:
        indented = [[Span(" " * self._indent), *line] for line in body]
        beside = self.gutter - cell_len(title.text)
        if beside < len(_GAP):
            return [fitted([title], self._width), *indented]
        return [[title, Span(" " * beside), *body[0]], *indented[1:]]


def _spaced(paragraphs: list[list[Line]]) -> list[Line]:
    lines: list[Line] = []
    for paragraph in filter(None, paragraphs):
        if lines:
            lines.append([])
        lines += paragraph
    return lines


def _wrapped_items(section: Section, room: int) -> list[list[Line]]:
    widths = _column_widths(section, room)
    return [_item_lines(item, widths, room) for item in section.items]


def _column_widths(section: Section, room: int) -> dict[int, int]:
    """By index, of the columns that are shown. Those that may go give way to the text, from the right."""
    widths: dict[int, int] = {}
    for index in range(len(section.columns)):
        if widest := max((cell_len(item.cells[index].text) for item in section.items), default=0):
            widths[index] = widest
    longest_text = max((width_of(join(item.parts)) for item in section.items), default=0)
    wanted_by_text = min(longest_text, _ROOM_FOR_TEXT)

    def taken() -> int:
        return sum(widths.values()) + len(_GAP) * len(widths)

    for index in reversed(list(widths)):
        if section.columns[index].may_go and room - taken() < wanted_by_text:
            del widths[index]
    while taken() - len(_GAP) > room:
        widths.popitem()
    return widths


def _item_lines(item: Item, widths: dict[int, int], room: int) -> list[Line]:
    cells: Line = []
    for index, width in widths.items():
        cell = item.cells[index]
        cells += [Span(" " * (width - cell_len(cell.text))), cell, Span(_GAP)]
    if not any(item.parts):
        return [fitted(cells[:-1], room)]
    indent = width_of(cells)
    if cells and room - indent < min(width_of(join(item.parts)), _LEAST_BESIDE_CELLS):
        under = _item_lines(item, widths={}, room=room - len(_HANGING))
        return [cells[:-1], *([Span(_HANGING), *line] for line in under)]
    lines = flow(item.parts, room - indent, hanging="" if cells else _HANGING)
    if len(lines) > item.most_lines == 1:
        lines = [join(item.parts)]
    elif len(lines) > item.most_lines:
        lines = lines[: item.most_lines]
        lines[-1] = [*lines[-1], Span(ELLIPSIS)]
    first, *others = lines
    return [fitted(cells + first, room), *(fitted([Span(" " * indent), *line], room) for line in others)]
