"""A recap's page, which knows nothing of a size, and how it is laid out in lines of some width."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from ...text import figures
from ...text.i18n import tr
from ...text.phrases import DOT

Tone = Literal["plain", "strong", "dim", "heading", "good", "warning", "bad"]

# Ranks of items. A narrow page keeps the USUAL ones.
# The WANTED are worth more than blank lines, and worth scrolling for.
ESSENTIAL, USUAL, WANTED = 0, 5, 7
TEXT_HEIGHT = 23  # which leaves a line of 24 for the prompt
_NARROWEST = 8
_SIDE_BY_SIDE = 64  # the least width at which headings stand to the left of their items
_WIDEST_HEADING = 24
_ROOM_FOR_TEXT = 24  # a column that may go does so, if it would leave less
_GAP = "  "
_HANGING = "  "  # sets off the further lines of an item that has no cells
_CHINESE = "\u4e00-\u9fff"  # which has no spaces, and may break after any character
_ALONE = re.compile(f" +|[{_CHINESE}][，。：；、）]?")
_PIECES = re.compile(f"{_ALONE.pattern}|[^ {_CHINESE}]+")


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"
    is_quoted: bool = False  # it comes from the trace


Phrase = list[Span]


class Column(NamedTuple):
    title: str
    may_go: bool = False


class Item(NamedTuple):
    parts: Sequence[Phrase]  # dots join them; a line breaks between them if it can
    cells: Sequence[Span] = ()  # one for each of the section's columns
    rank: int = ESSENTIAL  # where room is short, the highest go first
    most_lines: int = 9


class Section(NamedTuple):
    heading: Span
    items: Sequence[Item]
    columns: Sequence[Column] = ()
    text_title: str = ""  # of what follows the columns
    total: int = 0  # how many items there would be, if all were listed and the rest should be counted


class Page(NamedTuple):
    title: Sequence[Phrase]
    lead: Sequence[Phrase]  # sentences
    sections: Sequence[Section]
    notes: Sequence[Phrase] = ()
    left_out: Callable[[int], Phrase] | None = None  # what to say if only this many sections are shown


def phrase(message: str, /, **values: str | int | Span | Phrase) -> Phrase:
    """As `tr`, for a message marked with `later`, with values that keep their tones."""
    placeholders = {name: f"\0{name}\0" for name in values}
    pieces = tr(message, **placeholders).split("\0")
    spans: Phrase = []
    for index, piece in enumerate(pieces):
        value = values[piece] if index % 2 else piece
        spans += value if isinstance(value, list) else [value if isinstance(value, Span) else Span(str(value))]
    return [span for span in spans if span.text]


def joined(parts: Iterable[Phrase], separator: str = DOT) -> Phrase:
    return [span for part in parts for span in (Span(separator, "dim"), *part)][1:]


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def more(count: int) -> Phrase:
    return [Span(tr("and {count} more", count=figures.grouped(count)), "dim")]


def page_text(page: Page, width: int = 80) -> str:
    return "".join(text_of(line) + "\n" for line in page_lines(page, width, TEXT_HEIGHT))


def page_lines(page: Page, width: int, height: int | None = None) -> list[Phrase]:
    """With as many items as fit `height`. A narrow page keeps the usual ones even so, and has to scroll."""
    width = max(width, _NARROWEST)
    top = _flowed(page.title, width) + _flowed(page.lead, width, " ")
    notes = _flowed([[span._replace(tone="dim") for span in note] for note in page.notes], width, " ")
    headings = [cell_len(section.heading.text) for section in page.sections]
    gutter = min(max(headings, default=0), _WIDEST_HEADING) + len(_GAP) if width >= _SIDE_BY_SIDE else 0
    blocks = [_Block(section, width, gutter) for section in page.sections]

    def lines(rank: int, reach: int, is_spaced: bool) -> list[Phrase]:
        """The items of `rank` itself are shown only in the first `reach` sections."""
        shown = [each for at, block in enumerate(blocks) if (each := block.lines(rank if at < reach else rank - 1))]
        if page.left_out and (rest := page.left_out(len(shown))):
            shown.append(_wrapped(rest, width))
        body = _spaced(shown) if is_spaced else [line for each in shown for line in each]
        return _spaced([top, body, notes])

    least = (ESSENTIAL if gutter else USUAL, len(blocks))
    steps = {(item.rank, at + 1) for at, section in enumerate(page.sections) for item in section.items}
    fullest_first = sorted({least, *(step for step in steps if step > least)}, reverse=True)
    if height is None:
        return lines(*fullest_first[0], is_spaced=True)
    wanted = min((WANTED, len(blocks)), fullest_first[0])
    spaced = (lines(*step, is_spaced=True) for step in (*fullest_first, wanted) if step >= wanted)
    close = (lines(*step, is_spaced=False) for step in fullest_first)
    fitting = (each for each in chain(spaced, close) if len(each) <= height)
    return next(fitting, None) or (lines(*least, is_spaced=False) if gutter else lines(*wanted, is_spaced=True))


def _spaced(paragraphs: list[list[Phrase]]) -> list[Phrase]:
    return [line for paragraph in paragraphs if paragraph for line in (Phrase(), *paragraph)][1:]


class _Block:
    """A section's items in lines, from which those up to any rank can be taken."""

    def __init__(self, section: Section, width: int, gutter: int) -> None:
        self._section, self._width, self._gutter = section, width, gutter
        self._room = room = width - (gutter or 1)
        widths = {
            index: widest
            for index in range(len(section.columns))
            if (widest := max((cell_len(item.cells[index].text) for item in section.items), default=0))
        }
        wanted = min(_ROOM_FOR_TEXT, max((_width(joined(item.parts)) for item in section.items), default=0))
        for index in reversed(list(widths)):
            taken = sum(widths.values()) + len(_GAP) * len(widths)
            if room - taken < (wanted if section.columns[index].may_go else min(wanted, _NARROWEST)):
                del widths[index]
        self._items = [_item_lines(item, widths, room) for item in section.items]

    def lines(self, rank: int) -> list[Phrase]:
        section = self._section
        shown = [lines for item, lines in zip(section.items, self._items, strict=True) if item.rank <= rank]
        if not shown:
            return []
        hidden = section.total - len(shown)
        if hidden == 1 and len(section.items) == section.total:
            shown, hidden = self._items, 0  # it takes the line that would have counted it
        body = [line for lines in shown for line in lines] + ([cut(more(hidden), self._room)] if hidden > 0 else [])
        indented = [[Span(" " * (self._gutter or 1)), *line] for line in body]
        if (rest := self._gutter - cell_len(section.heading.text)) < len(_GAP):
            return [cut([section.heading], self._width), *indented]
        return [[section.heading, Span(" " * rest), *body[0]], *indented[1:]]


def _item_lines(item: Item, widths: dict[int, int], room: int) -> list[Phrase]:
    cells = [
        span
        for index, width in widths.items()
        for span in (Span(" " * (width - cell_len(item.cells[index].text))), item.cells[index], Span(_GAP))
    ]
    indent = _width(cells)
    if not any(item.parts):
        return [cut(cells[:-1], room)]
    lines = _flowed(item.parts, room - indent, hanging="" if cells else _HANGING)
    if len(lines) > item.most_lines:
        last = [*lines[item.most_lines - 1], Span(" …")] if item.most_lines > 1 else joined(item.parts)
        lines[item.most_lines - 1 :] = [cut(last, room - indent)]
    return [cut(line, room) for line in (cells + lines[0], *([Span(" " * indent), *line] for line in lines[1:]))]


def _width(spans: Iterable[Span]) -> int:
    return cell_len(text_of(spans))


def cut(spans: Phrase, width: int) -> Phrase:
    if _width(spans) <= width:
        return spans
    kept: Phrase = []
    for span in spans:
        if cell_len(span.text) >= width:
            return [*kept, span._replace(text=set_cell_size(span.text, width - 1).rstrip() + "…")]
        kept.append(span)
        width -= cell_len(span.text)
    return kept


def _flowed(parts: Sequence[Phrase], width: int, separator: str = DOT, hanging: str = "") -> list[Phrase]:
    lines: list[Phrase] = []
    for part in filter(None, parts):
        has_its_own_gap = separator == " " and lines and text_of(lines[-1]).endswith("。")
        if lines and _width(longer := joined([lines[-1], part], "" if has_its_own_gap else separator)) <= width:
            lines[-1] = longer
        else:
            lines += _wrapped(part, width, hanging)
    return lines


def _wrapped(spans: Phrase, width: int, hanging: str = "") -> list[Phrase]:
    if _width(spans) <= width:
        return [spans]
    lines: list[Phrase] = [[]]
    for word in _words(spans, longest=width - len(hanging)):
        if not word[0].text.isspace() and _width([*lines[-1], *word]) > width:
            lines.append([Span(hanging)])
        lines[-1] += word
    return [_merged(line) for line in lines if text_of(line).strip()]


def _words(spans: Phrase, longest: int) -> Iterator[Phrase]:
    """What a line does not break in. A word can have several tones, as a figure and the full stop after it do."""
    pieces = [span._replace(text=piece) for span in spans for piece in _PIECES.findall(span.text)]
    for stands_alone, alike in groupby(pieces, key=lambda piece: bool(_ALONE.fullmatch(piece.text))):
        word = list(alike)
        if stands_alone:
            yield from ([piece] for piece in word)
        elif _width(word) <= longest:
            yield word
        else:
            yield from ([piece._replace(text=letters)] for piece in word for letters in chop_cells(piece.text, 2))


def _merged(pieces: Phrase) -> Phrase:
    while pieces[-1].text.isspace():
        pieces.pop()
    return [Span(text_of(alike), *look) for look, alike in groupby(pieces, key=attrgetter("tone", "is_quoted"))]
