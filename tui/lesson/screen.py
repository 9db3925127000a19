"""`looptop demo context`: plays the lesson's beats."""

import time
from collections.abc import Iterator

from rich.cells import cell_len
from textual.geometry import Region
from textual.timer import Timer

from ...core.text.i18n import later, tr
from ...widgets.drawing.lines import Line, fitted, paragraph, spread, width_of
from ...widgets.footer import Footer, Key
from ...widgets.pane import Pane
from ..screens import keys
from ..screens.page import Page, Placed
from .pictures import Canvas, blank
from .script import BEATS, SCENES, Drive

_TOOLS = {
    "read": later("read a file"),
    "big": later("read a big file"),
    "search": later("search"),
    "test": later("run tests"),
}
_NEXT = Key("Space →", {"space,enter,right": "next"}, later("next"), later("next"), "Space")
_PREVIOUS = Key("←", {"left,backspace": "previous"}, later("back"), later("back"))
_CHOICES = tuple(
    Key(str(key), {str(key): f"use('{tool}')"}, name, name) for key, (tool, name) in enumerate(_TOOLS.items(), 1)
)
# A larger terminal gets margins, since long lines are hard to read.
_STAGE_WIDTH, _STAGE_HEIGHT = 112, 34


class LessonScreen(Page):
    KEYS = (_NEXT, _PREVIOUS, *_CHOICES, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)
    EXPLAINS_TERMS = False

    def __init__(self) -> None:
        super().__init__()
        self.picture, self.choices, self.more_choices = Pane(), Footer(), Footer()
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

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        beat, app = self._beat, self.looptop
        across, down = min(width, _STAGE_WIDTH), min(height, _STAGE_HEIGHT)
        stage = Region((width - across) // 2, (height - down) // 2, across, down)
        footer, _ = self.draw_footer(self._offered_keys(), across, down)
        stage, below = stage.split_horizontal(down - 1)
        yield footer, below
        head = self._head(across)
        above, body = stage.split_horizontal(min(len(head), stage.height))
        self.head.show(head)
        yield self.head, above
        if self.open_sheet:
            yield from self.draw_sheet(body)
            return
        choices = list(self._draw_choices(body)) if self._driven else []
        yield from choices
        room = max(0, body.height - max(1, len(choices)))
        canvas = Canvas(across, room, app.can_plot, app.appearance.braille, app.palette.colourless)
        self.picture.show(beat.picture(beat.shown, canvas))
        yield self.picture, body.split_horizontal(max(0, body.height - len(choices)))[0]

    def _head(self, width: int) -> list[Line]:
        """The outcome's lines are set aside from the start, so that the picture does not jump."""
        beat = self._beat
        status: Line = [(tr("simulated"), "out")] if beat.is_simulated else []
        opening, outcome = beat.words()
        said = paragraph(opening, width) if opening else []
        result = paragraph(outcome, width, "bold") if outcome else []
        said += blank(len(result)) if beat.is_playing else result
        title: Line = [(f"{beat.scene}/{SCENES} ", "title"), (beat.title, "bold")]
        shares_a_line = width_of(title + status) < width
        top = [spread(title, status, width), []] if shares_a_line else [fitted(title, width), spread([], status, width)]
        return [*top, *said, *blank(bool(said))]

    def _offered_keys(self) -> list[Key]:
        onward = later("skip ahead") if self._beat.is_playing else later("let it run") if self._driven else None
        offered = [_NEXT.saying(onward) if onward else _NEXT] if self._index < len(BEATS) - 1 else []
        return [*offered, _PREVIOUS] if self._index else offered

    def _draw_choices(self, body: Region) -> Iterator[Placed]:
        fits_a_line = cell_len("  ".join(f"{key.name} {tr(key.in_footer)}" for key in _CHOICES)) <= body.width
        rows = [_CHOICES] if fits_a_line else [_CHOICES[:2], _CHOICES[2:]]
        for index, (line, row) in enumerate(zip((self.choices, self.more_choices), rows, strict=False)):
            line.draw(row, None, body.width)
            yield line, Region(body.x, body.bottom - len(rows) + index, body.width, 1)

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
