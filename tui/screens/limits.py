"""The questions that `l` asks."""

from collections.abc import Callable

from ...core.analysis.pace import suggested_ceiling
from ...core.analysis.summary import Summary
from ...core.model.settings import Settings, parse_count
from ...core.wording import figures
from ...core.wording.i18n import tr
from ..cli.values import parse_limit
from .asking import Question


def limit_questions(summary: Summary, change: Callable[[Callable[[Settings], Settings]], None]) -> list[Question]:
    def set_window(written: str) -> None:
        if written.strip():
            tokens = parse_count(written)
            change(lambda settings: settings._replace(window=tokens))

    def set_ceiling(written: str) -> None:
        if written.strip():
            tokens, usd = parse_limit(written)
            change(lambda settings: settings._replace(ceiling=tokens, ceiling_usd=usd, ceiling_is_for_cycles=False))

    suggestion, advice = suggested_ceiling(summary), tr("Tokens or dollars a row, like 50k or 2usd. 0 turns it off.")
    if suggestion:
        advice = tr("Suggested from the rows so far: {tokens}.", tokens=figures.exact(suggestion)) + " " + advice
    offered = summary.ceiling or (None if summary.rows_are_steps else suggestion)
    in_dollars = summary.settings.ceiling_usd
    written = f"{in_dollars:g}usd" if in_dollars else figures.exact(offered) if offered else ""
    questions = [Question(tr("ceiling"), written, set_ceiling, advice)]
    if summary.rows_are_steps:
        size = figures.exact(summary.window.tokens) if summary.window else ""
        questions.insert(0, Question(tr("window"), size, set_window, tr("The model's context size, like 200k or 1M.")))
    return questions
