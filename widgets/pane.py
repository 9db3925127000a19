"""The widgets that all the others are made of: a pane that shows lines, and a sheet that scrolls them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from ..core.text.spans import Line, Span
from .drawing.palette import Palette

Writer = Callable[[int], list[Line]]  # given the width

_FRAME = Size(4, 2)  # a border all round, and a column of padding at each side
_WIDEST_LEFT = 130  # columns


class _Themed(Protocol):
    palette: Palette


def palette_of(widget: Widget) -> Palette:
    return cast(_Themed, widget.app).palette  # pyright: ignore[reportUnknownMemberType]


def inside_frame(size: Size) -> Size:
    return Size(max(1, size.width - _FRAME.width), max(0, size.height - _FRAME.height))


def left_width(of: int) -> int:
    """Where two panes stand side by side."""
    return min(_WIDEST_LEFT, of * 23 // 40)


def _painted(widget: Widget, lines: list[Line], index: int) -> Strip:
    palette = palette_of(widget)
    line = lines[index] if index < len(lines) else []
    strip = Strip([Segment(span.text, palette[span.role]) for span in line if span.text])
    return strip.adjust_cell_length(widget.size.width).apply_style(widget.rich_style)


class Pane(Widget):
    DEFAULT_CSS = """
    Pane.framed {
        border: round $foreground 24%;
        border-title-color: $foreground;
        border-title-style: bold;
        border-subtitle-color: $foreground;
        padding: 0 1;
    }
    Pane.framed:ansi { border: round ansi_default; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._framed_with: tuple[str | None, list[tuple[str, Style]]] = None, []

    def frame(self, title: str | None, legend: Sequence[Span] = ()) -> None:
        """Gives it a border with this title, or none. `inside_frame` says how much room that leaves."""
        styled = [(span.text, palette_of(self)[span.role]) for span in legend]
        if (title, styled) != self._framed_with:
            self._framed_with = title, styled
            self.set_class(title is not None, "framed")
            self.border_title = Content(title or "")
            self.border_subtitle = Text.assemble(*styled)

    def show(self, lines: list[Line]) -> None:
        """Repaints only the lines that changed."""
        before, self.lines = self.lines, lines
        for y in range(max(len(before), len(lines))):
            if before[y : y + 1] != lines[y : y + 1]:
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        return _painted(self, self.lines, y)

    def clicked_cell(self, event: events.Click) -> Offset:
        """Counted from the first cell of its first line."""
        return event.get_content_offset_capture(self)


class ListPane(Pane):
    """A pane of entries, which a click selects and the wheel moves through."""

    @dataclass
    class Clicked(Message):
        index: int

    @dataclass
    class Wheeled(Message):
        lines: int

    def __init__(self) -> None:
        super().__init__()
        self._top = 0
        self._indices: list[int | None] = []  # of the entry on each line; None for a line such as the titles

    def on_click(self, event: events.Click) -> None:
        y = self.clicked_cell(event).y
        index = self._indices[y] if 0 <= y < len(self._indices) else None
        if index is not None:
            self.post_message(self.Clicked(index))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(-1))


class Sheet(ScrollView, can_focus=False, inherit_bindings=False):
    """A page of text that takes the place of the table and the chart: the help, the recap and the like."""

    DEFAULT_CSS = """
    Sheet {
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $secondary 60%;
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []

    def draw(self, write: Writer, width: int) -> None:
        """Leaves a column free at each side: the right one is the scroll bar's."""
        lines = [[Span(" "), *line] for line in write(max(1, width - 2))]
        if lines != self.lines:
            self.lines = lines
            self.virtual_size = Size(1, len(lines))
            self.refresh()

    def move(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + lines, animate=False, force=True)

    def render_line(self, y: int) -> Strip:
        return _painted(self, self.lines, self.scroll_offset.y + y)
