"""A scrolling page that takes the place of the table and the curve: help, details, history and the like."""

from collections.abc import Callable

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from .drawing.lines import Line
from .drawing.palette import Palette
from .pane import painted

Writer = Callable[[int], list[Line]]  # given the width


class Sheet(ScrollView, can_focus=False, inherit_bindings=False):
    DEFAULT_CSS = """
    Sheet {
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $primary 60%;
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.palette: Palette | None = None

    def restyle(self, palette: Palette) -> None:
        self.palette = palette
        self.refresh()

    def draw(self, write: Writer, width: int) -> None:
        """Leaves a column free at each side: the right one is the scroll bar's."""
        lines: list[Line] = [[(" ", ""), *line] for line in write(max(1, width - 2))]
        if lines != self.lines:
            self.lines, self.virtual_size = lines, Size(1, len(lines))
            self.refresh()

    def move(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + lines, animate=False, force=True)

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self.size.width
        if self.palette is None:
            return Strip.blank(width)
        return painted(self.lines[index] if index < len(self.lines) else [], self.palette, width)
