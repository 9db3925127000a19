"""What tmux needs done to text and to escape sequences."""

import re

# `#[` starts a style. In a status bar's command, tmux also expands `#{…}`, `#(…)`, `##`, `#,`, `#}` and such as `#H`.
_MARKUP = re.compile(r"#(?=[\[{(#,}DFHIPSTWh])")


def without_styles(text: str) -> str:
    """Puts a space after a `#` that tmux would act on. Doubling it would show, outside tmux."""
    return _MARKUP.sub("# ", text)


def passed_through(sequence: str) -> str:
    """An escape sequence for the terminal that tmux runs in."""
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
