"""What each role looks like under a Textual theme.

A colour means one thing on every screen:

    in       blue     input tokens, and so the context
    out      purple   output tokens
    good     green    a keep, or a loop that is well
    warn     amber    something to look at
    bad      red      an error, or a critical alert
    accent   teal     what can be pressed, and what is selected

All else, money included, is in shades of the text's own colour.
"""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

BEHIND = "on:"  # before a colour's role, makes it the background: "out on:area"

_LEAST_CONTRAST = 0.35
_THEME_COLOURS = {
    "in": "primary",
    "out": "accent",
    "good": "success",
    "warn": "warning",
    "bad": "error",
    "accent": "secondary",
}
# How far each shade of the text's colour has faded into the background.
_FADING = {"muted": 0.32, "spent": 0.58, "faint": 0.72}

THEMES = (
    Theme(
        "dark",
        primary="#6cb6ff",
        secondary="#56d4cd",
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
        secondary="#00787a",
        accent="#9333c4",
        success="#187a35",
        warning="#946200",
        error="#cb2431",
        foreground="#1f2630",
        background="#fbfbf8",
        dark=False,
    ),
)


class Palette:
    """Gives the style of a role, which is one or more names such as "bad bold"."""

    def __init__(self, theme: Theme, variables: dict[str, str], is_colourless: bool) -> None:
        self.is_colourless = is_colourless
        if is_colourless:
            self._styles = _terminal_shades() | dict.fromkeys([*_THEME_COLOURS, "area"], Style())
            self._styles["accent"] = Style(bold=True)
        elif theme.ansi:
            self._styles = _terminal_shades() | _terminal_colours(variables)
        else:
            self._styles = _blended(variables)
        self._styles |= {BEHIND + name: Style(bgcolor=style.color) for name, style in self._styles.items()}
        self._styles |= {"bold": Style(bold=True), "title": Style(bold=True), "quoted": Style()}

    def __getitem__(self, role: str) -> Style:
        if role not in self._styles:
            self._styles[role] = Style.chain(self._styles[""], *(self._styles[name] for name in role.split()))
        return self._styles[role]


def _terminal_shades() -> dict[str, Style]:
    """Where the terminal's own colours are not known, nothing can be blended."""
    styles = dict.fromkeys(["", "ink", "band"], Style()) | dict.fromkeys(_FADING, Style(dim=True))
    return styles | {"selected": Style(reverse=True)}


def _terminal_colours(variables: dict[str, str]) -> dict[str, Style]:
    styles = {role: Style(color=Color.parse(variables[name]).rich_color) for role, name in _THEME_COLOURS.items()}
    return styles | {"area": styles["in"]}


def _blended(variables: dict[str, str]) -> dict[str, Style]:
    ink = Color.parse(variables["foreground"]).with_alpha(1)
    paper = Color.parse(variables["background"])
    colours = {role: ink.blend(paper, fading) for role, fading in _FADING.items()}
    for role, name in _THEME_COLOURS.items():
        colour = Color.parse(variables[name])
        if abs(colour.brightness - paper.brightness) < _LEAST_CONTRAST:
            colour = Color.parse(variables[f"text-{name}"])  # some themes' colours are meant for fills
        colours[role] = colour.with_alpha(1)
    colours["ink"] = ink
    colours["area"] = colours["in"].blend(paper, 0.4)

    styles = {role: Style(color=colour.rich_color) for role, colour in colours.items()}
    styles[""] = styles["ink"]
    styles["band"] = Style(bgcolor=paper.blend(ink, 0.08).rich_color)
    styles["selected"] = Style(bgcolor=paper.blend(colours["accent"], 0.18).rich_color)
    return styles
