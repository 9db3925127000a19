"""Strokes to character cells, by plotext. Its axes are off: ours have to match the table's numbers and the mouse."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .lines import Span

Dot = tuple[float, float]  # in cells, from the bottom left

_PAINTED = re.compile(r"(?:\x1b\[0m|\x1b\[38;5;(\d+)m)([^\x1b]*)")
_FIRST_COLOUR = 17  # plotext only has to keep strokes apart; the theme's colours go on afterwards


class Stroke(NamedTuple):
    dots: Sequence[Dot | None]  # None is a gap
    role: str
    joined: bool = True
    marker: str | None = None


def warm_up() -> None:
    """Pays for the import."""
    rasterise([], 1, 1, True)


def rasterise(strokes: Sequence[Stroke], width: int, height: int, braille: bool) -> list[list[Span]]:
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
    for colour, stroke in enumerate(strokes, _FIRST_COLOUR):
        dots = [
            (dot, before is not None) for before, dot in zip([None, *stroke.dots], stroke.dots, strict=False) if dot
        ]
        if dots:
            marker = library.marker(stroke.marker or ("braille" if braille else "hd"), library.pixel(foreground=colour))
            signal = figure.signal([x for (x, _), _ in dots], [y for (_, y), _ in dots], marker=marker)
            for index, (_, continues) in enumerate(dots if stroke.joined else ()):
                signal.line(index, continues)
            figure.draw(signal)
    drawn: list[str] = figure.build().string().split("\n") if any(map(any, (s.dots for s in strokes))) else []
    return [_cells(drawn[y] if y < len(drawn) else "", strokes, width) for y in range(height)]


def _cells(line: str, strokes: Sequence[Stroke], width: int) -> list[Span]:
    cells = [
        (" ", "") if character in " \u2800" or not colour else (character, strokes[int(colour) - _FIRST_COLOUR].role)
        for colour, text in _PAINTED.findall("\x1b[0m" + line)
        for character in text
    ]
    return (cells + [(" ", "")] * width)[:width]
