"""Questions on a line that takes the footer's place: the filter, the ceiling and the window."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual.geometry import Region, Size

from ...core.text.spans import Span, width_of
from ...widgets.drawing.lines import paragraph
from ...widgets.pane import Pane
from .page import Page, Placed

if TYPE_CHECKING:
    from textual.widgets import Input


class Question(NamedTuple):
    label: str
    value: str
    answer: Callable[[str], None]  # may raise ValueError, with a message for the user
    explanation: str = ""
    is_answered_as_typed: bool = False


class Asker:
    def __init__(self, page: Page) -> None:
        self.pane = Pane()
        self.questions: Sequence[Question] = ()  # the first is being asked
        self._page = page
        self._complaint = ""
        # Mounted at the first question and never removed, since a click may already be on its way to it.
        self._input: Input | None = None

    async def ask(self, questions: Sequence[Question]) -> None:
        if self._input is None:
            from textual.widgets import Input  # slow to import, and most watches never ask

            self._input = Input(compact=True)
            self._input.cursor_blink = False
            await self._page.mount(self._input)
        self._turn_to(questions)

    def draw(self, size: Size) -> list[Placed]:
        if not self.questions or self._input is None:
            return []
        question = self.questions[0]
        above = []
        if self._complaint:
            above = paragraph(self._complaint, size.width, "bad")
        elif question.explanation:
            above = paragraph(question.explanation, size.width, "muted")
        above = above[: max(0, size.height - 2)]
        label = [Span(question.label + " ", "accent bold")]
        self.pane.show([*above, label])
        start = min(width_of(label), size.width - 1)
        return [
            (self.pane, Region(0, size.height - 1 - len(above), size.width, len(above) + 1)),
            (self._input, Region(start, size.height - 1, size.width - start, 1)),
        ]

    def take_typing(self) -> None:
        if self._input and self.questions and self.questions[0].is_answered_as_typed:
            self.questions[0].answer(self._input.value)
            self._page.redraw()

    async def submit(self) -> None:
        try:
            self.questions[0].answer(await self._typed())
        except ValueError as error:
            self._complaint = str(error)
            if self._input:
                self._input.select_all()
            self._page.redraw()
        else:
            self._turn_to(self.questions[1:])

    async def cancel(self) -> None:
        await self._typed()
        if self.questions[0].is_answered_as_typed:
            self.questions[0].answer("")
        self._turn_to(())

    def _turn_to(self, questions: Sequence[Question]) -> None:
        self.questions = questions
        self._complaint = ""
        self._page.redraw()
        if self._input is None:
            return
        self._input.can_focus = bool(questions)
        if questions:
            self._input.value = questions[0].value
            self._input.select_all()
        self._page.set_focus(self._input if questions else None, scroll_visible=False)

    async def _typed(self) -> str:
        """The answer, once the keys that are on their way to it have arrived."""
        if self._input is None:
            return ""
        caught_up = asyncio.Event()
        if self._input.call_later(caught_up.set):
            await caught_up.wait()
        return self._input.value
