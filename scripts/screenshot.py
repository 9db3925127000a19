"""Draws docs/looptop.svg from the real app on the sample traces: python scripts/screenshot.py"""

import asyncio
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from rich.segment import Segment

from looptop.sample_traces import FOLDER

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from screens import watching  # noqa: E402

SIZE, CELL, MARGIN = (40, 27), (9, 19), 16
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


def shapes(segment: Segment, x: int, y: int) -> Iterator[str]:
    """Braille is drawn as dots and each letter is placed, so the picture does not depend on the reader's fonts."""
    style = segment.style
    ink, paper = style.color.name, style.bgcolor.name
    yield f'<rect x="{x}" y="{y}" width="{segment.cell_length * CELL[0] + 1}" height="{CELL[1] + 1}" fill="{paper}"/>'
    placed = [(x + index * CELL[0], letter) for index, letter in enumerate(segment.text) if letter != " "]
    letters = [(left, letter) for left, letter in placed if not "\u2800" <= letter <= "\u28ff"]
    dots = "".join(
        f"M{left + 1 + 4.5 * column} {y + 1.5 + 4.75 * row}h2.4v2.4h-2.4z"
        for left, letter in placed
        for bit, (column, row) in enumerate(BRAILLE_DOTS)
        if (left, letter) not in letters and ord(letter) >> bit & 1
    )
    if dots:
        yield f'<path d="{dots}" fill="{ink}"/>'
    weight = ' font-weight="bold"' if style.bold else ""
    for left, letter in letters:
        yield f'<text x="{left}" y="{y + 14}" fill="{ink}"{weight}>{escape(letter)}</text>'


async def pane(left: int, *paths: Path, **settings: int) -> list[str]:
    async with watching(*paths, size=SIZE, **settings) as screen:
        await screen.shows("━ in")
        drawn = []
        for row, strip in enumerate(screen.app.screen._compositor.render_strips()):
            x = left
            for segment in strip:
                drawn += shapes(segment, x, MARGIN + row * CELL[1])
                x += segment.cell_length * CELL[0]
        return drawn


def copy(sample: str, lines: int, to: Path) -> Path:
    to.write_bytes(b"".join((FOLDER / sample).read_bytes().splitlines(keepends=True)[:lines]))
    return to


async def picture(folder: Path) -> str:
    night, steps = copy("night.jsonl", 140, folder / "rastros.jsonl"), copy("read-heavy.log", 26, folder / "steps.log")
    step = SIZE[0] * CELL[0] + 2 * MARGIN
    drawn = await pane(MARGIN, night, ceiling=50_000) + await pane(MARGIN + step, steps)
    width, height = 2 * step, SIZE[1] * CELL[1] + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="15" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">'
        f'<rect width="{width}" height="{height}" rx="10" fill="#11151c"/>'
        f'<path d="M{step} 0v{height}" stroke="#39404a"/>{"".join(drawn)}</svg>\n'
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (ROOT / "docs/looptop.svg").write_text(asyncio.run(picture(Path(scratch))), encoding="utf-8")
