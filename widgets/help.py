"""The help: a screen's keys, and what the words and symbols mean."""

from collections.abc import Sequence

from ..core.wording.i18n import later, tr
from .drawing.lines import Line, heading, labelled
from .footer import Key

_WORDS = (
    (later("cycle"), later("one attempt of the loop, from a prompt until the agent stops")),
    (later("step"), later("one call to the model; a cycle is made of steps")),
    (later("keep"), later("a cycle whose change was kept, such as a commit that still stands")),
    (later("discard"), later("a cycle whose change was not kept")),
    (later("a keep"), later("all that was spent, failed cycles included, divided by the keeps")),
    (later("since"), later("what was spent after the last keep")),
    (later("context"), later("all that the model reads in a step; the window is the most it can")),
    (later("ceiling"), later("your limit for one row")),
    (later("quota"), later("how much of your plan's allowance is used")),
)
_SYMBOLS = (
    ("✔ · ✖", later("keep, discard, error")),
    ("▸ ✔?", later("still running; a keep that may be another cycle's")),
    ("▲ △", later("a warning, or a costly row; a past alert")),
    ("▼", later("the context dropped")),
    ("» ↳", later("a new run; a subagent")),
    ("▂▅█", later("under a curve: the share of cycles kept")),
    ("↑ ↓", later("on a curve: a score that is off the scale")),
    ("– ≥", later("unknown; at least")),
    ("~ ?", later("an estimate; a guessed window")),
)


def help_lines(keys: Sequence[Key], explains_terms: bool, width: int) -> list[Line]:
    lines = labelled([(key.name, tr(key.in_help)) for key in keys if key.in_help], width, ("title", ""))
    if explains_terms:
        words = [(tr(word), tr(meaning)) for word, meaning in _WORDS]
        symbols = [(symbol, tr(meaning)) for symbol, meaning in _SYMBOLS]
        for title, entries in ((tr("Words"), words), (tr("Symbols"), symbols)):
            lines += [[], heading(title, width), *labelled(entries, width, ("bold", ""))]
    return lines
