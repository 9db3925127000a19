"""The questions that `l` asks."""

from collections.abc import Callable

from ...core.analysis.measures import DOLLARS, TOKENS
from ...core.analysis.pace import suggested_ceiling
from ...core.analysis.summary import Summary
from ...core.model.settings import Settings, parse_count
from ...core.text import figures
from ...core.text.i18n import tr
from ..cli.values import parse_limit
from .asking import Question


def _as_typed(limit: float, in_dollars: bool) -> str:
    return f"{limit:.8f}".rstrip("0").rstrip(".") + "usd" if in_dollars else figures.exact(int(limit))


def _ceiling_question(summary: Summary, answer: Callable[[str], None]) -> Question:
    """It offers the ceiling that is set or else, for cycles, one that suits them: in dollars where those are known."""
    in_dollars = DOLLARS.ceiling(summary.settings, summary.trace.unit)
    measure = DOLLARS if in_dollars or (summary.totals.usd and not summary.ceiling) else TOKENS
    suggestion = suggested_ceiling(summary, measure)
    advice = tr("Dollars or tokens a row, like 2usd or 50k. 0 turns it off.")
    if suggestion:
        suggested = _as_typed(suggestion, measure.is_dollars)
        advice = tr("Suggested from the rows so far: {tokens}.", tokens=suggested) + " " + advice
    offered = in_dollars or summary.ceiling or (None if summary.rows_are_steps else suggestion)
    return Question(tr("ceiling"), _as_typed(offered, measure.is_dollars) if offered else "", answer, advice)


def limit_questions(summary: Summary, change: Callable[[Callable[[Settings], Settings]], None]) -> list[Question]:
    def set_window(written: str) -> None:
        if written.strip():
            tokens = parse_count(written)
            change(lambda settings: settings._replace(window=tokens))

    def set_ceiling(written: str) -> None:
        if written.strip():
            tokens, usd = parse_limit(written)
            change(lambda settings: settings._replace(ceiling=tokens, ceiling_usd=usd, ceiling_is_for_cycles=False))

    questions = [_ceiling_question(summary, set_ceiling)]
    if summary.of_steps.rows_are_steps:
        window = summary.window
        # A guess is offered to be confirmed only where the context is what is being watched.
        size = figures.exact(window.tokens) if window and (summary.rows_are_steps or not window.is_guess) else ""
        asked = Question(tr("window"), size, set_window, tr("The model's context size, like 200k or 1M."))
        questions.insert(0 if summary.rows_are_steps else 1, asked)
    return questions
