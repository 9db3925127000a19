"""A line to type on."""

from textual.widgets import Input


class Prompt(Input):
    DEFAULT_CSS = "Prompt, Prompt:focus { border: none; padding: 0; height: 1; }"

    def __init__(self) -> None:
        super().__init__(compact=True)
        self.cursor_blink = False
