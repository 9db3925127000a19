"""The help: a screen's keys, and what the words and symbols mean."""

from collections.abc import Iterable, Sequence

from ..core.text.i18n import later, tr
from .drawing.lines import Line, heading, labelled
from .footer import Key

_FIRST_WORDS = (
    (later("cycle"), later("one attempt of the loop, from a prompt until the agent stops")),
    (later("keep"), later("a cycle whose change was kept, such as a commit that still stands")),
    (later("step"), later("one call to the model; a cycle is made of steps")),
)
_WORDS = (
    (later("discard"), later("a cycle whose change was not kept")),
    (later("a keep"), later("all that was spent, failed cycles included, divided by the keeps")),
    (later("since"), later("what was spent after the last keep")),
    (later("context"), later("all that the model reads in a step; the window is the most it can")),
    (later("ctx"), later("how much of the window the context fills")),
    (later("cached"), later("the share of the input that the provider had stored, and bills less for")),
    (later("ceiling"), later("your limit for one row")),
    (later("quota"), later("how much of your plan's allowance is used")),
)
_SYMBOLS = (
    ("● ○", later("a loop at work; idle or finished")),
    ("◆ ↻ ■", later("waiting for you; retrying; out of quota")),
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
    listed = labelled([(key.name, tr(key.in_help)) for key in keys if key.in_help], width, ("title", ""))
    if not explains_terms:
        return [heading(tr("Keys"), width), *listed]

    def explained(terms: Iterable[tuple[str, str]]) -> list[Line]:
        return labelled([(term, tr(meaning)) for term, meaning in terms], width, ("bold", ""))

    lines = explained((tr(word), meaning) for word, meaning in _FIRST_WORDS)
    words = explained((tr(word), meaning) for word, meaning in _WORDS)
    for title, part in ((tr("Keys"), listed), (tr("Words"), words), (tr("Symbols"), explained(_SYMBOLS))):
        lines += [[], heading(title, width), *part]
    return lines
