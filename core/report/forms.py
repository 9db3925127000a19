"""The forms that a report is printed in. Each loads only its own code, since start-up is most of `--line`'s time."""

import os
from typing import TYPE_CHECKING, TextIO

from .model import Overview, Report

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

FORMS = ("summary", "markdown", "json", "csv", "line")  # each is a flag; with none, the form is text
_USUAL_WIDTH, _WIDEST_RECAP = 80, 100


def write(subject: Report | Overview, form: str | None, out: TextIO) -> None:
    if form == "line":
        from .line import status_line

        out.write(status_line(subject) + "\n")
    elif form in ("json", "csv"):
        from . import data

        (data.write_json if form == "json" else data.write_csv)(subject, out)
    elif form == "markdown":
        out.write(_markdown(_alone_if_one(subject)))
    elif form == "summary":
        out.write(_summary(_alone_if_one(subject), _width_of(out)))
    else:
        from . import text

        text.write_text(subject, out)


def write_comparison(comparison: "Comparison", form: str | None, out: TextIO) -> None:
    from . import data, text

    if form == "markdown":
        from .recap.markdown import comparison_markdown

        out.write(comparison_markdown(comparison))
    else:
        (data.write_comparison if form else text.write_comparison)(comparison, out)


def _alone_if_one(subject: Report | Overview) -> Report | Overview:
    return subject.reports[0] if isinstance(subject, Overview) and len(subject.reports) == 1 else subject


def _summary(subject: Report | Overview, width: int) -> str:
    from .recap.layout import page_text
    from .recap.pages import loops_page, recap_page
    from .scope import scope_notes

    notes = scope_notes(subject)
    page = recap_page(subject.snapshot, notes) if isinstance(subject, Report) else loops_page(subject.snapshots, notes)
    return page_text(page, width)


def _markdown(subject: Report | Overview) -> str:
    from .recap.markdown import loops_markdown, recap_markdown
    from .scope import scope_notes

    if isinstance(subject, Report):
        return recap_markdown(subject.snapshot, scope_notes(subject))
    return loops_markdown(subject.snapshots, scope_notes(subject))


def _width_of(out: TextIO) -> int:
    """A terminal that has not been told its size has 0 columns."""
    columns = os.get_terminal_size(out.fileno()).columns if out.isatty() else 0
    return min(columns, _WIDEST_RECAP) or _USUAL_WIDTH
