"""Draws docs/night.svg and docs/recap.svg from the real app on the demo night: python scripts/screenshot.py"""

import asyncio
import math
import sys
from collections.abc import Iterator
from datetime import datetime
from html import escape
from pathlib import Path
from unittest.mock import Mock, patch

from rich.segment import Segment

from looptop.core.live.monitor import Monitor
from looptop.core.model.settings import Settings
from looptop.tui.cli.settings import Appearance
from looptop.tui.demo.night import Night
from looptop.tui.launch import watch_app

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from screens import running  # noqa: E402

EVENING = datetime(2027, 1, 1, 22, 4).timestamp()
CELL, MARGIN, BACKGROUND = (9, 19), 16, "#11151c"
ARMS = {"l": "h-4.5", "r": "h4.5", "u": "v-9.5", "d": "v9.5"}
RULES = {"─": "lr", "│": "ud", "┤": "udl", "┬": "lrd", "└": "ur", "╭": "dr", "╮": "dl", "╰": "ur", "╯": "ul"}
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


class NightInProgress(Night):
    """Its last cycle is still running, so the loop has not ended."""

    is_told = False

    def finish(self) -> None:
        self.is_told = True

    def pump(self) -> bool:
        return not self.is_told and super().pump()


def shapes(segment: Segment, x: int, y: int) -> Iterator[str]:
    """Braille and rules are drawn, and each letter is placed, so the picture depends little on the reader's fonts."""
    style, (width, height) = segment.style, CELL
    ink, paper = style.color.name, style.bgcolor.name
    if paper != BACKGROUND:
        yield f'<rect x="{x}" y="{y}" width="{segment.cell_length * width + 1}" height="{height}" fill="{paper}"/>'
    dots, rules, words = [], [], [[]]
    for left, letter in zip(range(x, sys.maxsize, width), segment.text, strict=False):
        if "\u2800" <= letter <= "\u28ff":
            raised = (dot for bit, dot in enumerate(BRAILLE_DOTS) if ord(letter) >> bit & 1)
            dots += (f"M{left + 1 + 4.5 * column} {y + 1.5 + 4.75 * row}h2.6v2.6h-2.6z" for column, row in raised)
        elif letter in RULES:
            rules += (f"M{left + width / 2} {y + height / 2}{ARMS[arm]}" for arm in RULES[letter])
        elif letter != " ":
            words[-1].append((left, letter))
            continue
        words.append([])
    if dots:
        yield f'<path d="{"".join(dots)}" fill="{ink}"/>'
    if rules:
        yield f'<path d="{"".join(rules)}" stroke="{ink}"/>'
    for letters in filter(None, words):  # apart, since some viewers heed only the first place in a text
        weight = ' font-weight="bold"' if style.bold else ""
        places, text = " ".join(str(left) for left, _ in letters), "".join(letter for _, letter in letters)
        yield f'<text x="{places}" y="{y + 14}" fill="{ink}"{weight}>{escape(text)}</text>'


async def pane(left: int, size: tuple[int, int], keys: list[str], awaited: str) -> str:
    night = NightInProgress(math.inf, EVENING)
    while night.pump():
        pass
    clock = Mock(return_value=night.clock() + 4)  # the morning
    with patch("time.time", clock):
        async with running(watch_app(Monitor([night], Settings(), clock=clock), Appearance()), size) as screen:
            await screen.shows("cost a cycle")
            await screen.press(*keys)
            await screen.shows(awaited)
            drawn = []
            for row, strip in enumerate(screen.strips):
                x = left
                for segment in strip:
                    drawn += shapes(segment, x, MARGIN + row * CELL[1]) if segment.style else ()
                    x += segment.cell_length * CELL[0]
            return "".join(drawn)


async def picture(size: tuple[int, int], *panes: tuple[list[str], str]) -> str:
    """Panes side by side, each after its keys and once it shows its text."""
    step, height = size[0] * CELL[0] + 2 * MARGIN, size[1] * CELL[1] + 2 * MARGIN
    drawn = [await pane(MARGIN + index * step, size, *each) for index, each in enumerate(panes)]
    borders = (f'<path d="M{index * step} 0v{height}" stroke="#39404a"/>' for index in range(1, len(panes)))
    width = len(panes) * step
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="15" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">'
        f'<rect width="{width}" height="{height}" rx="10" fill="{BACKGROUND}"/>{"".join((*borders, *drawn))}</svg>\n'
    )


async def main() -> None:
    pictures = {
        "night": await picture((40, 29), ([], "cost a cycle"), (["up", "tab"], "━ in")),
        "recap": await picture((80, 25), (["r"], "Spent on")),
    }
    for name, svg in pictures.items():
        (ROOT / "docs" / f"{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
