"""The line of keys. Each can be clicked."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events

from .drawing.lines import Line, spread, width_of
from .pane import Pane


class Key(NamedTuple):
    key: str
    label: str
    action: str


class Footer(Pane):
    _targets: Sequence[tuple[int, str]] = ()

    def draw(self, keys: Sequence[Key], last: Key | None, width: int, status: Line | None = None) -> None:
        """Shows as many keys as fit. `last` always does."""
        room = width - width_of(status or []) - (width_of(_entry(last)) - 2 if last else -2) - bool(status)
        shown: list[Key] = []
        for key in keys:
            room -= width_of(_entry(key))
            shown += [key] * (room >= 0)
        line: Line = []
        self._targets = []
        for key in shown + ([last] if last else []):
            line += _entry(key)
            self._targets.append((width_of(line), key.action))
        self.show([spread(line[:-1], status or [], width)])

    async def on_click(self, event: events.Click) -> None:
        if action := next((action for end, action in self._targets if event.x < end), None):
            await self.screen.run_action(action)


def _entry(key: Key) -> Line:
    return [(key.key, "title"), (" " + key.label, "muted"), ("  ", "")]
