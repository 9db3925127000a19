"""A scrolling page that takes the place of the table and the curve: help, details, history and the like."""

from collections.abc import Callable

from textual import events

from .drawing.lines import Line, heading, spread
from .pane import Pane

Writer = Callable[[int], list[Line]]  # given the width


class Sheet(Pane):
    top = 0
    _title = ""
    _page: list[Line] = []
    _width = _height = 0

    def draw(self, title: str, write: Writer, width: int, height: int) -> None:
        self._title, self._page, self._width, self._height = title, write(max(1, width - 2)), width, height
        self.move(0)

    def move(self, lines: int) -> None:
        room = max(1, self._height - 1)
        self.top = max(0, min(self.top + lines, len(self._page) - room))
        more = "↑" * (self.top > 0) + "↓" * (self.top + room < len(self._page))
        top = spread(
            heading(self._title, self._width - len(more) - bool(more)), [(more, "title")] if more else [], self._width
        )
        self.show([top, *([(" ", ""), *line] for line in self._page[self.top : self.top + room])])

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.move(3)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.move(-3)
