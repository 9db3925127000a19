"""The help: a screen's keys, and what the words and symbols mean."""

from collections.abc import Iterable, Sequence

from ..core.text.i18n import later, tr
from ..core.text.spans import Line
from .drawing.lines import heading, labelled, paragraph
from .footer import Key

_FIRST_WORDS = (
    (later("cycle"), later("one attempt of the loop, from a prompt until the agent stops")),
    (later("keep"), later("a cycle whose change was kept, such as a commit that still stands")),
    (later("step"), later("one call to the model; a cycle is made of steps")),
)
_WORDS = (
    (later("discard"), later("a cycle whose change was not kept")),
    (later("per keep"), later("all that was spent, failed cycles included, divided by the keeps")),
    (later("night"), later("cycles that ran unattended, with no pause of over 8 hours")),
    (later("context"), later("all that the model reads in a step; the window is the most that fits")),
    (later("cached"), later("the share of the input that the provider had stored, and bills less for")),
    (later("repeat"), later("a tool call with the same arguments and result as an earlier one")),
    (later("ceiling"), later("your limit for one row")),
    (later("budget"), later("your limit for all rows together")),
    (later("quota"), later("how much of your plan's allowance is used")),
)
_SYMBOLS = (
    ("● ○", later("a loop at work; idle or finished")),
    ("◆ ↻ ■", later("waiting for you; retrying; out of quota")),
    ("✔ · ✖", later("keep, discard, error")),
    ("▸ ✔?", later("still running; a keep that may be another cycle's")),
    ("+3", later("after a commit: the cycle made three more")),
    ("▲ △", later("a warning, or a costly row; a past alert")),
    ("▼ ↺", later("the context dropped; a step that only repeats")),
    ("» ↳", later("a new run; a subagent")),
    ("↑ ↓", later("on a chart: a score that is off the scale")),
    ("– ≥ ~", later("unknown; at least; an estimate or a guess")),
)


def key_lines(keys: Sequence[Key], width: int) -> list[Line]:
    pairs = [(tr(key.name), tr(key.in_help)) for key in keys if key.in_help]
    return [heading(tr("Keys"), width), *labelled(pairs, width, "accent bold")]


def help_lines(keys: Sequence[Key], width: int, notes: Sequence[str] = ()) -> list[Line]:
    """`notes` say how the rows on this screen were made."""
    lines = _explained(((tr(word), meaning) for word, meaning in _FIRST_WORDS), width)
    if notes:
        lines += [[], heading(tr("About this loop"), width)]
        lines += [line for note in notes for line in paragraph(note, width)]
    lines += [[], *key_lines(keys, width)]
    lines += [[], heading(tr("Words"), width), *_explained(((tr(word), meaning) for word, meaning in _WORDS), width)]
    lines += [[], heading(tr("Symbols"), width), *_explained(_SYMBOLS, width)]
    return lines


def _explained(terms: Iterable[tuple[str, str]], width: int) -> list[Line]:
    return labelled([(term, tr(meaning)) for term, meaning in terms], width, "bold")
