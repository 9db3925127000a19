"""Desktop notifications in the form that each terminal understands, and text that tmux will leave alone."""

import re
from collections.abc import Mapping

from ...core.model.values import text

_DCS = "\x1bP"
_ST = "\x1b\\"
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
# `#[` starts a style. In a status bar's command, tmux also expands `#{…}`, `#(…)`, `##`, `#,`, `#}` and such as `#H`.
_TMUX_MARKUP = re.compile(r"#(?=[\[{(#,}DFHIPSTWh])")


def notification(words: str, environ: Mapping[str, str]) -> str:
    """Just one form is sent, since several terminals understand more than one and would show each."""
    safe_words = text(words).replace(";", ",")  # in OSC 777 a semicolon ends the text
    sequence = _form(environ).format(safe_words)
    if environ.get("TMUX"):
        return _DCS + "tmux;" + sequence.replace("\x1b", "\x1b\x1b") + _ST
    if environ.get("STY"):
        # GNU screen passes on a DCS string, up to the first ST.
        return _DCS + sequence.replace(_ST, "\a") + _ST
    return sequence


def without_styles(words: str) -> str:
    """Puts a space after a `#` that tmux would act on. Doubling it would show, outside tmux."""
    return _TMUX_MARKUP.sub("# ", words)


def _form(environ: Mapping[str, str]) -> str:
    for variable in ("TERM_PROGRAM", "TERM", "LC_TERMINAL"):
        name = environ.get(variable, "").lower()
        for word, form in _BY_NAME.items():
            if word in name:
                return form
    for variable, form in _BY_VARIABLE.items():
        if variable in environ:
            return form
    return _OSC_9
