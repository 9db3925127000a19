"""Help that is wrapped by its width on screen. Click counts characters, and a Chinese one takes two columns."""

from collections.abc import Iterable

import click


def _prewrapped(text: str, width: int) -> str:
    """Click leaves alone a paragraph that starts with a backspace."""
    if text.isascii():
        return text
    from ...widgets.drawing.lines import wrapped

    paragraphs = (each if "\b" in each else "\n".join(["\b", *wrapped(each, width)]) for each in text.split("\n\n"))
    return "\n\n".join(paragraphs)


class _Formatter(click.HelpFormatter):
    def write_text(self, text: str) -> None:
        super().write_text(_prewrapped(text, self.width - self.current_indent))

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        rows = list(rows)
        taken = self.current_indent + min(max(len(term) for term, _ in rows), col_max) + col_spacing
        room = max(self.width - taken, 10)
        super().write_dl([(term, _prewrapped(text, room)) for term, text in rows], col_max, col_spacing)


class _Context(click.Context):
    formatter_class = _Formatter


class Command(click.Command):
    context_class = _Context
