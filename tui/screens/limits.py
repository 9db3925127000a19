"""The questions that `l` asks: the ceiling for one row, and the size of the context window."""

from collections.abc import Callable

from ...core.findings.measures import DOLLARS, TOKENS, Measure
from ...core.findings.pace import suggested_ceiling
from ...core.findings.windows import window
from ...core.live.snapshot import Snapshot
from ...core.model.settings import Settings, parse_count
from ...core.text import figures
from ...core.text.i18n import tr
from ..cli.values import parse_limit
from .asking import Question

ChangeSettings = Callable[[Callable[[Settings], Settings]], None]


def limit_questions(snapshot: Snapshot, change: ChangeSettings) -> list[Question]:
    """An empty answer changes nothing."""
    ceiling = _ceiling_question(snapshot, change)
    if snapshot.loop.unit == "step":
        return [_window_question(snapshot, change), ceiling]
    if snapshot.loop.steps:
        return [ceiling, _window_question(snapshot, change)]
    return [ceiling]


def _ceiling_question(snapshot: Snapshot, change: ChangeSettings) -> Question:
    """It offers the ceiling that is set or else, for cycles, one that suits them."""

    def answer(written: str) -> None:
        if written.strip():
            tokens, usd = parse_limit(written)
            change(lambda settings: settings._replace(ceiling=tokens, ceiling_usd=usd, ceiling_is_for_cycles=False))

    loop, settings = snapshot.loop, snapshot.settings
    measure = _measure_for_ceiling(snapshot)
    offered = measure.ceiling(settings, loop.unit)
    advice = tr("Dollars or tokens a row, like 2usd or 50k. 0 turns it off.")
    if suggestion := suggested_ceiling(loop, measure):
        advice = tr("Suggested from the rows so far: {tokens}.", tokens=_as_typed(suggestion, measure)) + " " + advice
        if loop.unit == "cycle":
            offered = offered or suggestion
    return Question(tr("ceiling"), _as_typed(offered, measure) if offered else "", answer, advice)


def _measure_for_ceiling(snapshot: Snapshot) -> Measure:
    """That of the ceiling that is set, or else dollars where they are known."""
    for measure in (DOLLARS, TOKENS):
        if measure.ceiling(snapshot.settings, snapshot.loop.unit):
            return measure
    return DOLLARS if snapshot.totals.usd else TOKENS


def _as_typed(limit: float, measure: Measure) -> str:
    if measure.is_dollars:
        return f"{limit:.8f}".rstrip("0").rstrip(".") + "usd"
    return figures.exact(limit)


def _window_question(snapshot: Snapshot, change: ChangeSettings) -> Question:
    def answer(written: str) -> None:
        if written.strip():
            tokens = parse_count(written)
            change(lambda settings: settings._replace(window=tokens))

    size = window(snapshot.loop, snapshot.settings)
    offered = ""
    # A guess is offered to be confirmed only where the context is what is being watched.
    if size and (snapshot.loop.unit == "step" or not size.is_guess):
        offered = figures.exact(size.tokens)
    return Question(tr("window"), offered, answer, tr("The model's context size, like 200k or 1M."))
