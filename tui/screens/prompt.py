"""A page that can ask for some text, on a line that takes the footer's place."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Input

from ...widgets.drawing.lines import Line, paragraph, width_of
from ...widgets.pane import Pane
from .page import Page


class Question(NamedTuple):
    label: str
    value: str
    answer: Callable[[str], None]  # may raise ValueError, with a message for the user
    explanation: str = ""
    as_typed: bool = False


class Prompt(Input):
    DEFAULT_CSS = "Prompt, Prompt:focus { border: none; padding: 0; height: 1; }"

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__(questions[0].value, compact=True)
        self.question, *self.following = questions
        self.complaint = ""
        self.cursor_blink = False


class AskingPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.asking = Pane()
        self.prompt: Prompt | None = None

    async def ask(self, questions: Sequence[Question]) -> None:
        self.prompt = Prompt(questions)
        await self.mount(self.prompt)
        self.set_focus(self.prompt)
        self.redraw()

    def draw_prompt(self, prompt: Prompt, width: int, height: int) -> list[tuple[Widget, Region]]:
        said = prompt.complaint or prompt.question.explanation
        above = paragraph(said, width, "bad" if prompt.complaint else "muted")[: max(0, height - 2)] if said else []
        label: Line = [(prompt.question.label + " ", "title")]
        self.asking.show([*above, label])
        start = min(width_of(label), width - 1)
        return [
            (prompt, Region(start, height - 1, width - start, 1)),
            (self.asking, Region(0, height - 1 - len(above), width, len(above) + 1)),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "back" or (action == "submit") == (self.prompt is not None)

    def action_back(self) -> None:
        if self.prompt is None:
            super().action_back()
            return
        if self.prompt.question.as_typed:
            self.prompt.question.answer("")
        self._close(self.prompt)

    def on_input_changed(self, event: Prompt.Changed) -> None:
        if self.prompt and self.prompt.question.as_typed and event.value == self.prompt.value:
            self.prompt.question.answer(event.value)
            self.redraw()

    async def action_submit(self) -> None:
        """A key of the page, not of the input, so that keys typed ahead of it and after it keep their order."""
        if (prompt := self.prompt) is None:
            return
        caught_up = asyncio.Event()
        prompt.call_later(caught_up.set)
        await caught_up.wait()
        try:
            prompt.question.answer(prompt.value)
        except ValueError as error:
            prompt.complaint = str(error)
            prompt.select_all()
            self.redraw()
            return
        self._close(prompt)
        if prompt.following:
            await self.ask(prompt.following)

    def _close(self, prompt: Prompt) -> None:
        self.set_focus(None)
        prompt.remove()
        self.prompt = None
        self.redraw()
