"""Styled text, and how it is measured, cut and wrapped to a width in terminal cells.

A line is a list of spans. Text is never markup, so nothing in a trace can style or break it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from .i18n import tr

DOT = " · "
ELLIPSIS = "…"
QUOTED = "quoted"  # the role of text that comes from a trace: it has no look, but Markdown escapes it

# Chinese has no spaces. A line may break around any of its characters, but not before closing punctuation.
_WIDE = "\u3000-\u9fff\uff00-\uffef"
_CLOSING = "，。：；、！？）"
# These take 3 ms to compile, so that waits until a line is wrapped.
_PIECE = f" +|[{_WIDE}]|[^ {_WIDE}]+"
_WIDE_CHARACTER = f"[{_WIDE}]"
# A reason can be megabytes long, so only this many characters are looked at for each cell of room.
_CHARACTERS_PER_CELL = 4


class Span(NamedTuple):
    text: str
    role: str = ""  # names of looks with spaces between them, such as "bad bold"


Line = list[Span]


def text_of(line: Iterable[Span]) -> str:
    return "".join(span.text for span in line)


def width_of(line: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in line)


def quoted(text: str, role: str = "") -> Span:
    return Span(text, f"{role} {QUOTED}".strip())


def phrase(message: str, /, **values: str | int | Span | Line) -> Line:
    """As `tr`, for a message marked with `later`, with values that keep their roles."""
    # Each value's name is put between two NULs, so every second piece of the translation is a name.
    marked_names = {name: f"\0{name}\0" for name in values}
    pieces = tr(message, **marked_names).split("\0")
    line: Line = []
    for index, piece in enumerate(pieces):
        value = values[piece] if index % 2 else piece
        if isinstance(value, list):
            line += value
        elif isinstance(value, Span):
            line.append(value)
        else:
            line.append(Span(str(value)))
    return [span for span in line if span.text]


def join(parts: Iterable[Line], separator: str = DOT) -> Line:
    line: Line = []
    for part in filter(None, parts):
        if line and separator:
            line.append(Span(separator, "muted"))
        line += part
    return line


def listed(*parts: str | None) -> str:
    """The parts that have something to say, with dots between them."""
    return DOT.join(filter(None, parts))


def listed_within(parts: Iterable[str | None], width: int) -> str:
    """The first part, and as many of the others as fit."""
    line = ""
    for part in filter(None, parts):
        longer = listed(line, part)
        if not line or cell_len(longer) <= width:
            line = longer
    return line


def clip(text: str, width: int) -> str:
    """At most `width` cells, ending in an ellipsis if something was cut."""
    if width <= 0:
        return ""
    text = text[: _CHARACTERS_PER_CELL * width + 1]
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + ELLIPSIS


def clip_start(text: str, width: int) -> str:
    """For names that differ most at their end."""
    return clip(text[::-1], width)[::-1]


def left(text: str, width: int) -> str:
    """Exactly `width` cells, padded on the right."""
    return set_cell_size(clip(text, width), max(0, width))


def right(text: str, width: int) -> str:
    """Exactly `width` cells, padded on the left."""
    text = clip(text, width)
    return " " * (width - cell_len(text)) + text


def fitted(line: Line, width: int) -> Line:
    """As `clip`, for a line."""
    kept: Line = []
    room = width
    for index, span in enumerate(line):
        size = cell_len(span.text[: _CHARACTERS_PER_CELL * max(0, room) + 1])
        fills_the_room = size == room and any(later.text for later in line[index + 1 :])
        if size > room or fills_the_room:
            # The spaces stand for whatever follows, so that there is an ellipsis in either case.
            return [*kept, Span(clip(span.text + "  ", room), span.role)]
        kept.append(span)
        room -= size
    return kept


def spread(start: Line, end: Line, width: int, filler: Span = Span(" ")) -> Line:  # noqa: B008
    """`start` at the left and `end` at the right. It is `start` that gives way."""
    end = fitted(end, width)
    gap = 1 if end else 0
    start = fitted(start, max(0, width - width_of(end) - gap))
    between = width - width_of(start) - width_of(end)
    return [*start, Span(filler.text * between, filler.role), *end]


def wrap(line: Line, width: int, hanging: str = "", most_lines: int = 1000) -> list[Line]:
    """Breaks a line between words. Lines after the first begin with `hanging`; past `most_lines`, it is cut."""
    width = max(width, len(hanging) + 2)
    line = [Span(span.text[: 2 * width * most_lines], span.role) for span in line]
    if width_of(line) <= width:
        return [line]
    lines: list[Line] = [[]]
    used = 0
    for word in _words(line, longest=width - len(hanging)):
        size = width_of(word)
        if used + size > width and not word[0].text.isspace():
            lines.append([Span(hanging)])
            used = len(hanging)
        lines[-1] += word
        used += size
    lines = [each for each in lines if text_of(each).strip()] or [Line()]
    if len(lines) > most_lines:
        last, following = lines[most_lines - 1 : most_lines + 1]
        lines[most_lines - 1 :] = [fitted(last + following[1:], width)]
    return [_tidied(each) for each in lines]


def wrap_text(text: str, width: int, most_lines: int = 1000) -> list[str]:
    return [text_of(line) for line in wrap([Span(text)], width, most_lines=most_lines)]


def flow(parts: Sequence[Line], width: int, separator: str = DOT, hanging: str = "") -> list[Line]:
    """Joins parts, and breaks lines between them. Only a part that is too long by itself is wrapped."""
    lines: list[Line] = []
    for part in filter(None, parts):
        if lines:
            # A Chinese full stop brings its own space.
            needs_no_space = separator == " " and text_of(lines[-1]).endswith("。")
            longer = join([lines[-1], part], "" if needs_no_space else separator)
            if width_of(longer) <= width:
                lines[-1] = longer
                continue
        lines += wrap(part, width, hanging)
    return lines


def _words(line: Line, longest: int) -> Iterator[Line]:
    """What a line does not break in. A word can have several roles, as a figure and the full stop after it do."""
    words: list[Line] = []
    for span in line:
        for piece in re.findall(_PIECE, span.text):
            if not words or _may_break(words[-1][-1].text, piece):
                words.append([])
            words[-1].append(Span(piece, span.role))
    for word in words:
        if width_of(word) <= longest:
            yield word
        else:
            yield from ([Span(letters, span.role)] for span in word for letters in chop_cells(span.text, 2))


def _may_break(before: str, after: str) -> bool:
    if before.isspace() or after.isspace():
        return True
    if after in _CLOSING:
        return False
    return bool(re.match(_WIDE_CHARACTER, before) or re.match(_WIDE_CHARACTER, after))


def _tidied(pieces: Line) -> Line:
    """Without spaces at its end, and with neighbours of one role as one span."""
    while pieces and pieces[-1].text.isspace():
        pieces.pop()
    return [Span(text_of(alike), role) for role, alike in groupby(pieces, key=lambda piece: piece.role)]
