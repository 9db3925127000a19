"""A line is a list of (text, role) spans. Text is never markup, so nothing in a trace can style or break it."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

Span = tuple[str, str]
Line = list[Span]

_FIGURE = re.compile(
    r"((?<![\w.-])[<≥~+−$]*\d(?:[\d.,]|:\d)*[kMB%×]?\??|(?<=[\u3000-\u9fff])[<≥~+−$]*\d[\d.,]*[kMB%×]?)"
)
# A word with its spaces, or one wide character with the punctuation that must not start a line.
_BREAKABLE = re.compile(r"[^\s\u3000-\u9fff\uff00-\uffef]+[，。：；、！？）]*\s*|\S[，。：；、！？）]*\s*|\s+")
_LEVELS = " ▁▂▃▄▅▆▇█"
_BRAILLE_DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # left and right, from the bottom up


def width_of(line: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in line)


def clip(text: str, width: int) -> str:
    text = text[: 4 * width + 1]  # a reason can be megabytes long
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…" if width > 0 else ""


def left(text: str, width: int) -> str:
    return set_cell_size(clip(text, width), max(0, width))


def right(text: str, width: int) -> str:
    text = clip(text, width)
    return " " * (width - cell_len(text)) + text


def fitted(line: Line, width: int) -> Line:
    kept: Line = []
    for index, (text, role) in enumerate(line):
        size = cell_len(text)
        if size > width or (size == width and width_of(line[index + 1 :])):
            return [*kept, (clip(text + "  ", width), role)]
        kept.append((text, role))
        width -= size
    return kept


def spread(start: Line, end: Line, width: int, filler: Span = (" ", "")) -> Line:
    """`start` at the left and `end` at the right. It is `start` that gives way."""
    end = fitted(end, width)
    start = fitted(start, max(0, width - width_of(end) - (1 if end else 0)))
    return [*start, (filler[0] * (width - width_of(start) - width_of(end)), filler[1]), *end]


def figured(text: str, role: str = "bold") -> Line:
    """Quiet words and loud numbers."""
    return [(part, role if index % 2 else "muted") for index, part in enumerate(_FIGURE.split(text)) if part]


def scrolled_to(selected: int, top: int, room: int, length: int) -> int:
    """The first line to show so that the selected one is in view, moving from `top` as little as it can."""
    return max(0, min(max(top, selected - room + 1), selected, length - room))


def wrapped(text: str, width: int, most: int = 1000) -> list[str]:
    width, lines = max(2, width), [""]
    for word in _BREAKABLE.findall(text[: width * most * 2]):
        for piece in chop_cells(word, width) if cell_len(word.rstrip()) > width else [word]:
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > most:
        lines[most - 1 :] = [clip("".join(lines[most - 1 : most + 1]), width)]
    return [line.rstrip() for line in lines]


def paragraph(text: str, width: int, role: str = "") -> list[Line]:
    return [[(line, role)] for line in wrapped(text, width)]


def heading(title: str, width: int) -> Line:
    return spread([(title, "title"), (" ", "")], [], width, ("─", "faint"))


def labelled(pairs: Sequence[tuple[str, str]], width: int, roles: tuple[str, str] = ("muted", "")) -> list[Line]:
    """Names in one column, and values wrapped in the next."""
    indent = min(width // 2, max((cell_len(name) for name, _ in pairs), default=0)) + 2
    return [
        [(left("" if index else name, indent - 1) + " ", roles[0]), (part, roles[1])]
        for name, value in pairs
        for index, part in enumerate(wrapped(value, width - indent))
    ]


def bar(share: float, width: int, track: str = " ") -> str:
    """Anything above nothing shows. `track` fills the rest."""
    full, half = divmod(max(1, round(2 * width * min(1, share))) if share > 0 else 0, 2)
    return ("━" * full + "╸" * half).ljust(width, track)


def sparkline(values: Sequence[float | None], height: int = 1) -> list[str]:
    top = max((value or 0 for value in values), default=0) or 1
    full = 8 * height - 2  # short of the line above
    levels = [0 if value is None else max(1, round(full * value / top)) for value in values]
    return ["".join(_LEVELS[min(8, max(0, level - 8 * row))] for level in levels) for row in reversed(range(height))]


def merged(cells: Iterable[Span]) -> Line:
    """Joins neighbours of one role, since each span costs an escape sequence."""
    line: Line = []
    for text, role in cells:
        if line and (role == line[-1][1] or (text == " " and "selected" not in role + line[-1][1])):
            line[-1] = (line[-1][0] + text, line[-1][1])
        else:
            line.append((text, role))
    return line


def highlighted(line: Line, width: int) -> Line:
    """The selected line of a list, with a bar in its first column."""
    padding = (" " * (width - 1 - width_of(line)), "")
    return [(text, f"{role} selected") for text, role in [("▌", "in"), *line, padding]]


def clip_start(text: str, width: int) -> str:
    """For names that differ most at their end."""
    return clip(text[::-1], width)[::-1]


def dotted_sparkline(values: Sequence[float | None]) -> str:
    """A thin line, two values a character. Blocks in a list would run into those of the lines above and below."""
    known = [value for value in values if value is not None]
    low, high = min([0, *known]), max(known, default=0)
    levels = [None if value is None else round(3 * (value - low) / (high - low or 1)) for value in values]
    dots = [0 if level is None else _BRAILLE_DOTS[index % 2][level] for index, level in enumerate(levels)]
    return "".join(chr(0x2800 + sum(dots[start : start + 2])) for start in range(0, len(dots), 2))


def share_block(share: float) -> str:
    """From ▁ for a few to █ for all."""
    return _LEVELS[max(1, int(8 * share))]
