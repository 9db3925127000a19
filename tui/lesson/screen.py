"""`looptop demo context`: plays the lesson's beats."""

import time
from collections.abc import Iterator
from functools import partial

from textual.geometry import Region, Size
from textual.timer import Timer

from ...core.text.i18n import later, tr
from ...core.text.spans import Line, Span, spread, width_of
from ...widgets.drawing.lines import banded, paragraph
from ...widgets.footer import Footer, Key
from ...widgets.help import key_lines
from ...widgets.pane import Pane
from ..screens import keys
from ..screens.page import Page, Placed, SheetText
from .pictures import Canvas, blank
from .script import BEATS, SCENES, Drive

_TOOLS = {
    "read": later("read a file"),
    "big": later("read a big file"),
    "search": later("search"),
    "test": later("run tests"),
}
_NEXT = Key(later("Space"), {"space,enter,right": "next"}, later("next"), later("next"))
_PREVIOUS = Key("←", {"left,backspace": "previous"}, later("back"), later("back"))
_CHOICES = tuple(
    Key(str(key), {str(key): f"use('{tool}')"}, name, name) for key, (tool, name) in enumerate(_TOOLS.items(), 1)
)
# A larger terminal gets margins, since long lines are hard to read.
_STAGE = Size(112, 34)


class LessonScreen(Page):
    KEYS = (_NEXT, _PREVIOUS, *_CHOICES, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self) -> None:
        self.picture = Pane()
        self.choices = (Footer(), Footer())  # the second is for those that the first has no room for
        super().__init__(self.picture, *self.choices)
        self._index = 0
        self._beat = BEATS[0]()
        self._player: Timer | None = None

    def on_mount(self) -> None:
        self._show(self._beat.shown)

    def _show(self, steps: int) -> None:
        """Plays on from there, by the clock: a slow terminal skips frames."""
        if self._player:
            self._player.stop()
        beat, began = self._beat, time.monotonic()

        def play_on() -> None:
            if beat is self._beat and beat.is_playing:
                beat.shown = min(beat.length, steps + round((time.monotonic() - began) / beat.pace))
                self.redraw()
            else:
                player.stop()

        beat.shown = steps
        if beat.is_playing:
            player = self._player = self.set_interval(beat.pace, play_on)
        self.redraw()

    def _turn_to(self, index: int) -> None:
        if 0 <= index < len(BEATS):
            self._index, self._beat = index, BEATS[index]()
            self._show(1)

    @property
    def _driven(self) -> Drive | None:
        """The beat, while it is the learner who picks the tools."""
        return self._beat if isinstance(self._beat, Drive) and self._beat.is_driving else None

    def sheets(self) -> dict[str, SheetText]:
        """The lesson explains its own words."""
        return {"help": SheetText(tr("Help"), partial(key_lines, self.KEYS))}

    def draw(self, size: Size) -> Iterator[Placed]:
        width, height = min(size.width, _STAGE.width), min(size.height, _STAGE.height)
        stage = Region((size.width - width) // 2, (size.height - height) // 2, width, height)
        footer, _ = self.draw_footer(self._offered_keys(), stage.size)
        stage, below = stage.split_horizontal(height - 1)
        yield footer, below

        head = self._head(width)
        above, body = stage.split_horizontal(min(len(head), stage.height))
        self.head.show(head)
        yield self.head, above
        if self.open_sheet:
            yield from self.draw_sheet(body)
            return

        choices = list(self._draw_choices(body)) if self._driven else []
        yield from choices
        above, _ = body.split_horizontal(max(0, body.height - len(choices)))
        # With no choices to show, a line stays free above the footer.
        canvas = Canvas(width, above.height if choices else above.height - 1, self.looptop.look)
        self.picture.show(self._beat.picture(self._beat.shown, canvas))
        yield self.picture, above

    def _head(self, width: int) -> list[Line]:
        beat = self._beat
        title = [Span(f"{beat.scene}/{SCENES} ", "muted"), Span(beat.title, "title")]
        status = [Span(tr("simulated"), "muted")] if beat.is_simulated else []
        if width_of(title + status) < width:
            lines = [banded(spread(title, status, width), width), []]
        else:
            lines = [banded(title, width), spread([], status, width)]

        opening, outcome = beat.words()
        if opening:
            lines += paragraph(opening, width)
        if outcome:
            # Its lines are set aside from the start, so that the picture does not jump.
            said = paragraph(outcome, width, "bold")
            lines += blank(len(said)) if beat.is_playing else said
        if opening or outcome:
            lines.append([])
        return lines

    def _offered_keys(self) -> list[Key]:
        offered: list[Key] = []
        if self._beat.is_playing:
            offered.append(_NEXT.saying(later("skip ahead")))
        elif self._driven:
            offered.append(_NEXT.saying(later("let it run")))
        elif self._index < len(BEATS) - 1:
            offered.append(_NEXT)
        if self._index > 0:
            offered.append(_PREVIOUS)
        return offered

    def _draw_choices(self, body: Region) -> Iterator[Placed]:
        fits_a_line = sum(width_of(key.entry()) for key in _CHOICES) <= body.width
        rows = [_CHOICES] if fits_a_line else [_CHOICES[:2], _CHOICES[2:]]
        for y, (line, row) in enumerate(zip(self.choices, rows, strict=False), body.bottom - len(rows)):
            line.draw(row, always=(), status=[], width=body.width)
            yield line, Region(body.x, y, body.width, 1)

    def action_next(self) -> None:
        beat = self._beat
        if drive := self._driven:
            drive.let_it_run()
            self._show(beat.shown)
        elif beat.is_playing:
            self._show(beat.length)
        else:
            self._turn_to(self._index + 1)

    def action_previous(self) -> None:
        self._turn_to(self._index - 1)

    def action_use(self, tool: str) -> None:
        if drive := self._driven:
            drive.use(tool)
            self.redraw()
