"""A page that can ask for some text, on a line that takes the footer's place."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual.geometry import Region

from ...widgets.drawing.lines import Line, paragraph, width_of
from ...widgets.pane import Pane
from .page import Page, Placed

if TYPE_CHECKING:
    from ...widgets.prompt import Prompt


class Question(NamedTuple):
    label: str
    value: str
    answer: Callable[[str], None]  # may raise ValueError, with a message for the user
    explanation: str = ""
    as_typed: bool = False


class AskingPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.asking = Pane()
        self.questions: Sequence[Question] = ()  # the first is being asked
        self._complaint = ""
        # Mounted at the first question and never removed, since a click may already be on its way to it.
        self._prompt: Prompt | None = None

    async def ask(self, questions: Sequence[Question]) -> None:
        if self._prompt is None:
            from ...widgets.prompt import Prompt  # slow to import, and most watches never ask

            self._prompt = Prompt()
            await self.mount(self._prompt)
        self._turn_to(questions)

    def _turn_to(self, questions: Sequence[Question]) -> None:
        self.questions, self._complaint = questions, ""
        if prompt := self._prompt:
            prompt.can_focus = bool(questions)
            if questions:
                prompt.value = questions[0].value
                prompt.select_all()
            self.set_focus(prompt if questions else None, scroll_visible=False)
        self.redraw()

    def draw_question(self, width: int, height: int) -> list[Placed]:
        if not self.questions or self._prompt is None:
            return []
        question = self.questions[0]
        said, role = (self._complaint, "bad") if self._complaint else (question.explanation, "muted")
        above = paragraph(said, width, role)[: max(0, height - 2)] if said else []
        label: Line = [(question.label + " ", "title")]
        self.asking.show([*above, label])
        start = min(width_of(label), width - 1)
        return [
            (self._prompt, Region(start, height - 1, width - start, 1)),
            (self.asking, Region(0, height - 1 - len(above), width, len(above) + 1)),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While there is a question, all keys but Enter and Esc are its answer."""
        return action in ("submit", "back") if self.questions else action != "submit"

    async def action_back(self) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        if not self.questions:
            super().action_back()
            return
        await self._typed()
        if self.questions[0].as_typed:
            self.questions[0].answer("")
        self._turn_to(())

    def on_input_changed(self, event: Prompt.Changed) -> None:
        if self.questions and self.questions[0].as_typed and event.value == event.input.value:
            self.questions[0].answer(event.value)
            self.redraw()

    async def action_submit(self) -> None:
        """A key of the page, not of the input, so that keys typed ahead of it and after it keep their order."""
        try:
            self.questions[0].answer(await self._typed())
        except ValueError as error:
            self._complaint = str(error)
            if self._prompt:
                self._prompt.select_all()
            self.redraw()
        else:
            self._turn_to(self.questions[1:])

    async def _typed(self) -> str:
        """The answer, once the keys that are on their way to it have arrived."""
        if self._prompt is None:
            return ""
        caught_up = asyncio.Event()
        if self._prompt.call_later(caught_up.set):
            await caught_up.wait()
        return self._prompt.value
