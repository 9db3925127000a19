"""What each role looks like under a Textual theme."""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

_LEAST_CONTRAST = 0.35

THEMES = (
    Theme(
        "dark",
        primary="#6cb6ff",
        accent="#d9a0ff",
        success="#6fdd8b",
        warning="#f2c55c",
        error="#ff7b72",
        foreground="#dde4ec",
        background="#11151c",
    ),
    Theme(
        "light",
        primary="#0a5fc4",
        accent="#9333c4",
        success="#187a35",
        warning="#946200",
        error="#cb2431",
        foreground="#1f2630",
        background="#fbfbf8",
        dark=False,
    ),
)


class Palette(dict[str, Style]):
    """A role is one or more names, such as "bad bold"."""

    def __init__(self, theme: Theme, variables: dict[str, str], colourless: bool) -> None:
        ink, paper = Color.parse(variables["foreground"]).with_alpha(1), Color.parse(variables["background"])

        def tinted(name: str) -> Style:
            colour = Color.parse(variables[name])
            if not theme.ansi and abs(colour.brightness - paper.brightness) < _LEAST_CONTRAST:
                colour = Color.parse(variables[f"text-{name}"])  # some themes' colours are meant for fills
            return Style() if colourless else Style(color=colour.with_alpha(1).rich_color)

        plain = colourless or theme.ansi
        self._named = {
            "in": tinted("primary"),
            "out": tinted("accent"),
            "good": tinted("success"),
            "warn": tinted("warning"),
            "bad": tinted("error"),
            "title": tinted("primary") + Style(bold=True),
            "bold": Style(bold=True),
            "muted": Style(dim=True) if plain else Style(color=ink.blend(paper, 0.32).rich_color),
            "faint": Style(dim=True) if plain else Style(color=ink.blend(paper, 0.66).rich_color),
            "selected": Style(reverse=True) if plain else Style(bgcolor=paper.blend(ink, 0.12).rich_color),
        }
        self._base = Style() if plain else Style(color=ink.rich_color, bgcolor=paper.rich_color)
        self.colourless = colourless

    def __missing__(self, role: str) -> Style:
        style = self[role] = Style.chain(self._base, *map(self._named.__getitem__, role.split()))
        return style
