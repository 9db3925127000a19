"""Shapes to character cells: filled columns from block characters, and thin lines by plotext.

plotext's own axes are off. Ours have to match the table's numbers and the mouse.
"""

import re
import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...core.text.spans import Span
from .lines import LEVELS
from .palette import BEHIND

BLANK = Span(" ")
Dot = tuple[float, float]  # in cells, from the bottom left

_PAINTED = re.compile(r"(?:\x1b\[0m|\x1b\[38;5;(\d+)m)([^\x1b]*)")
_FIRST_COLOUR = 17  # plotext only has to keep paths apart; the theme's colours go on afterwards
_EMPTY_BRAILLE = "\u2800"
_ONE_FIGURE = threading.Lock()  # plotext has a single figure, and large charts are drawn on other threads
_LOWEST_FOOT = -0.25  # rows above the plot's edge
# Without colour, these fills get a texture.
TEXTURES = {"spent": "░", "area": "▒", "bad": "╳", "ink": "▓", "warn": "▚"}


class Layer(NamedTuple):
    top: float  # in rows above the bottom edge
    role: str


class Path(NamedTuple):
    dots: Sequence[Dot | None]  # None is a gap
    role: str
    is_joined: bool = True


def filled_column(layers: Sequence[Layer], height: int, is_colourless: bool) -> list[Span]:
    """Its cells from the bottom up. Lower layers stand in front of higher ones."""
    tops = sorted((round(8 * layer.top), layer.role) for layer in layers)
    cells: list[Span] = []
    for row in range(height):
        reaching = [(min(8, top - 8 * row), role) for top, role in tops if top > 8 * row]
        if not reaching:
            cells.append(BLANK)
        elif is_colourless:
            cells.append(_textured(reaching))
        else:
            cells.append(_coloured(reaching))
    return cells


def foot_of(layers: Sequence[Layer], is_colourless: bool) -> Span | None:
    """A column's cell in the axis. That runs through the middle of its row, half a row below the plot's edge."""
    if not layers:
        return None
    showing = [layer for layer in layers if layer.top >= _LOWEST_FOOT]
    if not showing:
        return Span("━", max(layers).role)
    role = min(showing).role
    if is_colourless:
        return Span(TEXTURES.get(role, "█"))  # a texture has no half
    return Span("▀", role)


def _coloured(reaching: Sequence[tuple[int, str]]) -> Span:
    """A cell has two colours: the block's, and the one behind it. Heights are in eighths of the cell."""
    front_height, front = reaching[0]
    back_height, back = reaching[-1]
    if front_height == 8 or len(reaching) == 1:
        return Span(LEVELS[front_height], front)
    if back_height >= 6:
        return Span(LEVELS[front_height], f"{front} {BEHIND}{back}")
    is_mostly_front = 2 * front_height > back_height
    return Span(LEVELS[back_height], front if is_mostly_front else back)


def _textured(reaching: Sequence[tuple[int, str]]) -> Span:
    """A texture fills a whole cell or none of it."""
    for height, role in reaching:
        if height >= 4:
            return Span(TEXTURES.get(role, LEVELS[height]))
    height, role = reaching[-1]
    return BLANK if role in TEXTURES else Span(LEVELS[height])


def as_stairs(dots: Sequence[Dot | None]) -> list[Dot | None]:
    """Level from each dot, and then straight up or down to the next."""
    stairs = list(dots[:1])
    for before, dot in pairwise(dots):
        if before and dot:
            stairs.append((dot[0], before[1]))
        stairs.append(dot)
    return stairs


def warm_up() -> None:
    """Pays for the import of plotext."""
    traced([Path([(0, 0)], "")], width=1, height=1, in_braille=True)


def traced(paths: Sequence[Path], width: int, height: int, in_braille: bool) -> dict[tuple[int, int], Span]:
    """The cells that the paths go through, by column and by row from the bottom."""
    paths = [path for path in paths if any(path.dots)]
    if not paths:
        return {}
    with _ONE_FIGURE:
        picture = _plotted(paths, width, height, in_braille)
    cells: dict[tuple[int, int], Span] = {}
    for y, line in enumerate(picture.split("\n")[:height]):
        x = 0
        for colour, text in _PAINTED.findall("\x1b[0m" + line):
            for character in text:
                if colour and character not in (" ", _EMPTY_BRAILLE) and x < width:
                    cells[x, height - 1 - y] = Span(character, paths[int(colour) - _FIRST_COLOUR].role)
                x += 1
    return cells


def _marker(path: Path, in_braille: bool) -> str:
    if in_braille:
        return "braille"
    return "hd" if path.is_joined else "·"  # "hd" is quarter blocks


def _plotted(paths: Sequence[Path], width: int, height: int, in_braille: bool) -> str:
    import plotext

    library: Any = plotext
    library.terminal.limit(False, False)
    figure = library.figure
    figure.clear()
    figure.plot_size(width, height)
    figure.axes(False)
    figure.canvas("default")
    for axis, size in (("x", width), ("y", height)):
        ruler = figure.ruler(axis)
        ruler.lim(0, size)
        ruler.ticks([])
        ruler.alignment(lim="edge")

    for colour, path in enumerate(paths, _FIRST_COLOUR):
        marker = library.marker(_marker(path, in_braille), library.pixel(foreground=colour))
        dots = [dot for dot in path.dots if dot]
        signal = figure.signal([x for x, _ in dots], [y for _, y in dots], marker=marker)
        if path.is_joined:
            dots_before = [before for before, dot in zip([None, *path.dots], path.dots, strict=False) if dot]
            for index, before in enumerate(dots_before):
                signal.line(index, before is not None)
        figure.draw(signal)
    return figure.build().string()
