"""The line of keys at the bottom of a screen. Each can be clicked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.message import Message

from ..core.text.i18n import tr
from ..core.text.spans import Line, Span, spread, width_of
from .pane import Pane

_GAP = Span("  ")


class Key(NamedTuple):
    """A key, or a few that belong together. Its name and words are translated when they are shown."""

    name: str
    actions: Mapping[str, str]  # by Textual's names for the keys; a click in the footer runs the first
    in_help: str = ""
    in_footer: str = ""
    short_name: str = ""  # for the footer, if not `name`

    def saying(self, words: str) -> "Key":
        return self._replace(in_footer=words)

    def entry(self) -> Line:
        name = tr(self.short_name or self.name)
        return [Span(name, "accent bold"), Span(" " + tr(self.in_footer), "muted"), _GAP]


class Footer(Pane):
    @dataclass
    class Pressed(Message):
        action: str

    def __init__(self) -> None:
        super().__init__()
        self._shown: list[Key] = []

    def draw(self, keys: Sequence[Key], always: Sequence[Key], status: Line, width: int) -> None:
        """Shows as many of `keys` as fit before those that show `always`, with `status` at the right."""
        room = width + len(_GAP.text) - sum(width_of(key.entry()) for key in always)
        if status:
            room -= width_of(status) + 1
        self._shown = []
        for key in keys:
            room -= width_of(key.entry())
            if room >= 0:
                self._shown.append(key)
        self._shown += always
        line = [span for key in self._shown for span in key.entry()]
        self.show([spread(line[:-1], status, width)])

    def on_click(self, event: events.Click) -> None:
        end = 0
        for key in self._shown:
            end += width_of(key.entry())
            if event.x < end:
                self.post_message(self.Pressed(next(iter(key.actions.values()))))
                return
