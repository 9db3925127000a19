"""Desktop notifications, in the escape sequence that the terminal understands. docs/tmux.md has the table.

Only one is sent, since several terminals understand more than one and would show each.
"""

from collections.abc import Mapping

from ...core.model.values import text
from .tmux import passed_through

_DCS, _ST = "\x1bP", "\x1b\\"
_OSC_9 = "\x1b]9;looptop: {}\x1b\\"
_OSC_99 = "\x1b]99;;looptop: {}\x1b\\"
_OSC_777 = "\x1b]777;notify;looptop;{}\x1b\\"

# A word in the name that a terminal gives itself.
_BY_NAME = {
    "iterm": _OSC_9,
    "ghostty": _OSC_9,
    "wezterm": _OSC_9,
    "warp": _OSC_9,
    "kitty": _OSC_99,
    "vscode": _OSC_99,
    "foot": _OSC_777,
    "rxvt": _OSC_777,
}
# tmux replaces those names with its own, but passes these variables on.
# It gets OSC 9 otherwise, which kitty and foot understand too.
_BY_VARIABLE = {
    "VSCODE_GIT_IPC_HANDLE": _OSC_99,
    "VSCODE_INJECTION": _OSC_99,
    "KONSOLE_VERSION": _OSC_777,
    "VTE_VERSION": _OSC_777,
    "WT_SESSION": _OSC_777,
}


def notification(words: str, environ: Mapping[str, str]) -> str:
    # In OSC 777 a semicolon ends the text.
    sequence = _form(environ).format(text(words).replace(";", ","))
    if environ.get("TMUX"):
        return passed_through(sequence)
    if environ.get("STY"):
        # GNU screen passes on a DCS string, up to the first ST.
        return _DCS + sequence.replace(_ST, "\a") + _ST
    return sequence


def _form(environ: Mapping[str, str]) -> str:
    names = (environ.get(variable, "").lower() for variable in ("TERM_PROGRAM", "TERM", "LC_TERMINAL"))
    by_name = (form for name in names for word, form in _BY_NAME.items() if word in name)
    by_variable = (form for variable, form in _BY_VARIABLE.items() if variable in environ)
    return next(by_name, None) or next(by_variable, _OSC_9)
