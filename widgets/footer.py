"""The line of keys. Each can be clicked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.message import Message

from ..core.text.i18n import tr
from .drawing.lines import Line, spread, width_of
from .pane import Pane

_GAP = "  "


class Key(NamedTuple):
    """A key, or a few that belong together. Its words are translated when they are shown."""

    name: str
    actions: Mapping[str, str]  # by Textual's names for the keys; a click in the footer runs the first
    in_help: str = ""
    in_footer: str = ""
    short_name: str = ""  # for the footer, if not `name`

    def saying(self, words: str) -> "Key":
        return self._replace(in_footer=words)


class Footer(Pane):
    @dataclass
    class Pressed(Message):
        action: str

    _targets: Sequence[tuple[int, Key]] = ()

    def draw(self, keys: Sequence[Key], last: Key | None, width: int, status: Line | None = None) -> None:
        """Shows as many keys as fit. `last` always does."""
        always = [last] if last else []
        room = width + len(_GAP) - sum(width_of(_entry(key)) for key in always)
        if status:
            room -= width_of(status) + 1
        shown: list[Key] = []
        for key in keys:
            room -= width_of(_entry(key))
            if room >= 0:
                shown.append(key)
        line: Line = []
        self._targets = []
        for key in shown + always:
            line += _entry(key)
            self._targets.append((width_of(line), key))
        self.show([spread(line[:-1], status or [], width)])

    def on_click(self, event: events.Click) -> None:
        clicked = next((key for end, key in self._targets if event.x < end), None)
        if clicked:
            self.post_message(self.Pressed(next(iter(clicked.actions.values()))))


def _entry(key: Key) -> Line:
    return [(key.short_name or key.name, "title"), (" " + tr(key.in_footer), "muted"), (_GAP, "")]
