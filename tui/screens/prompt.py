"""The line that takes the footer's place while something is typed."""

from collections.abc import Callable
from typing import NamedTuple

from textual.widgets import Input


class Question(NamedTuple):
    label: str
    value: str
    answer: Callable[[str], None]  # may raise ValueError, with a message for the user
    explanation: str = ""
    as_typed: bool = False


class Prompt(Input):
    DEFAULT_CSS = "Prompt, Prompt:focus { border: none; padding: 0; height: 1; }"

    def __init__(self, question: Question) -> None:
        super().__init__(question.value, compact=True)
        self.question = question
        self.complaint = ""
        self.cursor_blink = False
