"""Lines that many widgets draw: headings, paragraphs, pairs of a name and a value, bars and sparklines."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from rich.cells import cell_len

from ...core.text.spans import Line, Span, left, spread, width_of, wrap, wrap_text

LEVELS = " ▁▂▃▄▅▆▇█"
_WIDTHS = " ▏▎▍▌▋▊▉█"
# A number with its signs and its unit, unless it is part of a name such as "gpt-5".
_FIGURE = re.compile(r"((?<![A-Za-z0-9_.-])[<≥~+−$]*\d(?:[.,:]?\d)*[kMB%×]?)")


def figured(text: str, role: str = "bold") -> Line:
    """Quiet words and loud numbers."""
    line: Line = []
    for index, part in enumerate(_FIGURE.split(text)):
        is_figure = index % 2 == 1
        if part:
            line.append(Span(part, role if is_figure else "muted"))
    return line


def paragraph(text: str, width: int, role: str = "") -> list[Line]:
    return wrap([Span(text, role)], width)


def heading(title: str, width: int) -> Line:
    return spread([Span(title, "title"), Span(" ")], [], width, Span("─", "faint"))


def labelled(pairs: Sequence[tuple[str, str]], width: int, name_role: str = "muted") -> list[Line]:
    """Names in one column, and their values wrapped in the next."""
    longest = max((cell_len(name) for name, _ in pairs), default=0)
    indent = min(width // 2, longest) + 2
    lines: list[Line] = []
    for name, value in pairs:
        first, *others = wrap_text(value, width - indent, most_lines=12)
        lines.append([Span(left(name, indent - 1) + " ", name_role), Span(first)])
        lines += [[Span(" " * indent + text)] for text in others]
    return lines


def side_by_side(first: Sequence[Line], second: Sequence[Line], first_width: int) -> list[Line]:
    lines: list[Line] = []
    for y in range(max(len(first), len(second))):
        start = first[y] if y < len(first) else []
        end = second[y] if y < len(second) else []
        lines.append(spread(start, [], first_width) + end)
    return lines


def highlighted(line: Line, width: int) -> Line:
    """The selected line of a list, with a marker before it."""
    padding = Span(" " * (width - 1 - width_of(line)))
    return [Span(span.text, f"{span.role} selected") for span in [Span("▌", "accent"), *line, padding]]


def banded(line: Line, width: int) -> Line:
    """On a faint band from edge to edge, as the title of a screen or of a table's columns is."""
    return [Span(span.text, f"{span.role} band") for span in spread(line, [], width)]


def merged(cells: Iterable[Span]) -> Line:
    """Joins neighbours of one role, since each span costs an escape sequence."""
    runs = groupby(cells, key=attrgetter("role"))
    return [Span("".join([cell.text for cell in run]), role) for role, run in runs]


def scrolled_to(selected: int, top: int, room: int, length: int) -> int:
    """The first line to show so that the selected one is in view, moving from `top` as little as it can."""
    top = max(top, selected - room + 1)
    return max(0, min(top, selected, length - room))


def bar(share: float, width: int) -> str:
    """A thick bar, padded to `width`. Any share above nothing shows."""
    if share <= 0:
        return " " * width
    full, eighths = divmod(max(1, round(8 * width * min(1, share))), 8)
    return ("█" * full + _WIDTHS[eighths].strip()).ljust(width)


def stroke(share: float, width: int) -> str:
    """A thin bar, which stays apart from those of the lines above and below."""
    if share <= 0:
        return ""
    return "━" * max(1, round(width * min(1, share)))


def meter(share: float, width: int) -> str:
    """A thin bar on its track."""
    return stroke(share, width).ljust(width, "┈")


def share_block(share: float) -> str:
    """From ▁ for a few to █ for all."""
    return LEVELS[min(8, max(1, int(8 * share)))]


def sparkline(values: Sequence[float | None], height: int = 1) -> list[str]:
    """A bar a value, as lines from the top down."""
    top = max((value or 0 for value in values), default=0) or 1
    tallest = 8 * height - 2  # short of the line above
    levels = [0 if value is None else max(1, round(tallest * value / top)) for value in values]
    lines: list[str] = []
    for row in reversed(range(height)):
        lines.append("".join(LEVELS[min(8, max(0, level - 8 * row))] for level in levels))
    return lines
