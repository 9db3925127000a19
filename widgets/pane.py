"""The widget under all the others: it shows lines, and repaints only those that changed."""

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from .drawing.lines import Line
from .drawing.palette import Palette


def painted(line: Line, palette: Palette, width: int) -> Strip:
    return Strip([Segment(text, palette[role]) for text, role in line if text]).adjust_cell_length(width, palette[""])


class Pane(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.palette: Palette | None = None
        self._strips: dict[tuple[object, ...], Strip] = {}

    def restyle(self, palette: Palette) -> None:
        self.palette, self._strips = palette, {}
        self.refresh()

    def show(self, lines: list[Line]) -> None:
        before, self.lines = self.lines, lines
        changed = [y for y in range(max(len(before), len(lines))) if before[y : y + 1] != lines[y : y + 1]]
        if changed:
            self.refresh(Region(0, changed[0], self.size.width, changed[-1] - changed[0] + 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        # A pane has no border or padding, so Textual's styling pass would only cost time.
        if len(self._strips) > 4 * len(self.lines):
            self._strips = {}
        width = self.outer_size.width
        return [self._strip(y, width).crop(crop.x, crop.right) for y in crop.line_range]

    def _strip(self, y: int, width: int) -> Strip:
        line, palette = self.lines[y] if y < len(self.lines) else [], self.palette
        key = (width, *line)
        if palette is None:
            return Strip.blank(width)
        if key not in self._strips:
            self._strips[key] = painted(line, palette, width)
        return self._strips[key]
