"""Draws the pictures in docs/ from the real app on the demo night: python scripts/screenshot.py

Blocks, braille and rules are drawn as shapes, and each letter is placed, so the reader's fonts matter little.
"""

import asyncio
import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from html import escape
from pathlib import Path
from typing import NamedTuple

from rich.segment import Segment

from looptop.core.live.snapshot import Snapshot
from looptop.core.text.spans import Line
from looptop.tui.cli.settings import Appearance
from looptop.tui.demo.apps import playing
from looptop.tui.demo.night import SETTINGS, NightDemo

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from screens import running  # noqa: E402

EVENING = datetime(2026, 12, 1, 22, 4)
BACKGROUND = "#11151c"
# In pixels
WIDTH, HEIGHT = 9, 18  # of a cell
BASELINE = 14
MARGIN = 16

RISING, WIDENING = "▁▂▃▄▅▆▇█", "▏▎▍▌▋▊▉"
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
# Filled, from a cell's top left corner
FILLS = {"▀": "h9v9h-9z", "■": "m1 5h7v8h-7z", "━": "m0 8h9v2h-9z"}
# Stroked, from a cell's middle
RULES = {
    "─": "m-4.5 0h9",
    "╌": "m-3 0h6",
    "│": "m0-9v18",
    "┤": "h-4.5m4.5-9v18",
    "┬": "v5m-4.5-5h9",
    "└": "m0-9v9h4.5",
    "╭": "m0 9v-4.5q0-4.5 4.5-4.5",
    "╮": "m0 9v-4.5q0-4.5-4.5-4.5",
    "╰": "m0-9v4.5q0 4.5 4.5 4.5",
    "╯": "m0-9v4.5q0 4.5-4.5 4.5",
}


class Shot(NamedTuple):
    size: tuple[int, int]
    keys: Sequence[str]
    awaited: Sequence[str]


# Several shots stand side by side.
PICTURES = {
    "night": [Shot((160, 48), [], ["Tokens per cycle", "the median", "a keep."])],
    "pane": [Shot((40, 24), [], ["Cost per cycle"]), Shot((40, 24), [*["up"] * 21, "enter"], ["WebFetch"])],
    "recap": [Shot((80, 28), ["r"], ["Spent on"])],
}


class Morning(NightDemo):
    def banner(self, snapshot: Snapshot, width: int) -> list[Line]:
        return []


def fill_of(letter: str, x: float, y: float) -> str | None:
    if letter in RISING:
        tall = HEIGHT * (RISING.index(letter) + 1) / 8
        return f"M{x} {y + HEIGHT}h{WIDTH}v-{tall:g}h-{WIDTH}z"
    if letter in WIDENING:
        wide = WIDTH * (WIDENING.index(letter) + 1) / 8
        return f"M{x} {y}h{wide:g}v{HEIGHT}h-{wide:g}z"
    if letter in FILLS:
        return f"M{x} {y}{FILLS[letter]}"
    if "\u2800" <= letter <= "\u28ff":
        raised = (dot for bit, dot in enumerate(BRAILLE_DOTS) if ord(letter) >> bit & 1)
        return "".join(f"M{x + 1 + 4.5 * column} {y + 1 + 4.5 * row}h2.6v2.6h-2.6z" for column, row in raised)
    return None


class Drawing:
    """All the shapes of a colour are one path, so that no seams show between cells."""

    def __init__(self) -> None:
        self.papers = defaultdict[str, str](str)
        self.fills = defaultdict[str, str](str)
        self.rules = defaultdict[str, str](str)
        self.texts: list[str] = []

    def add(self, segment: Segment, left: int, y: int) -> None:
        style = segment.style
        ink = style.color.name if style.color else BACKGROUND  # padding has none
        paper = style.bgcolor.name if style.bgcolor else BACKGROUND
        if paper != BACKGROUND:
            wide = segment.cell_length * WIDTH
            self.papers[paper] += f"M{left} {y}h{wide}v{HEIGHT}h-{wide}z"

        words: list[list[tuple[int, str]]] = [[]]
        for index, letter in enumerate(segment.text):
            x = left + index * WIDTH
            if letter in RULES:
                self.rules[ink] += f"M{x + WIDTH / 2} {y + HEIGHT / 2:g}{RULES[letter]}"
            elif (fill := fill_of(letter, x, y)) is not None:
                self.fills[ink] += fill
            elif letter != " ":
                words[-1].append((x, letter))
                continue
            words.append([])

        # Words are kept apart, since some viewers heed only the first place in a text.
        weight = ' font-weight="bold"' if style.bold else ""
        for word in filter(None, words):
            places = " ".join(str(x) for x, _ in word)
            text = escape("".join(letter for _, letter in word))
            self.texts.append(f'<text x="{places}" y="{y + BASELINE}" fill="{ink}"{weight}>{text}</text>')

    def elements(self) -> Iterator[str]:
        for colour, path in (*self.papers.items(), *self.fills.items()):
            yield f'<path d="{path}" fill="{colour}"/>'
        for colour, path in self.rules.items():
            yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.2"/>'
        yield from self.texts


async def take(shot: Shot, drawing: Drawing, left: int) -> None:
    async with running(playing(Morning(math.inf, EVENING), SETTINGS, Appearance()), shot.size) as screen:
        await screen.until(lambda: screen.app.is_warm)
        await screen.press(*shot.keys)
        await screen.shows(*shot.awaited)
        for row, strip in enumerate(screen.strips):
            x = left
            for segment in strip:
                if segment.style:
                    drawing.add(segment, x, MARGIN + row * HEIGHT)
                x += segment.cell_length * WIDTH


async def picture(shots: Sequence[Shot]) -> str:
    drawing = Drawing()
    height = max(shot.size[1] for shot in shots) * HEIGHT + 2 * MARGIN
    width = 0
    for shot in shots:
        if width:
            drawing.rules["#39404a"] += f"M{width} 0v{height}"
        await take(shot, drawing, left=width + MARGIN)
        width += shot.size[0] * WIDTH + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="15" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">'
        f'<rect width="{width}" height="{height}" rx="10" fill="{BACKGROUND}"/>{"".join(drawing.elements())}</svg>\n'
    )


async def main() -> None:
    for name, shots in PICTURES.items():
        (ROOT / "docs" / f"{name}.svg").write_text(await picture(shots), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
