"""The forms that a report is printed in. Each loads only its own code, since start-up is most of `--line`'s time."""

import os
from typing import TYPE_CHECKING, TextIO

from .model import Overview, Report

if TYPE_CHECKING:
    from ..findings.compare import Comparison

FORMS = ("summary", "markdown", "json", "csv", "line")  # each is a flag; with none, the form is text
_USUAL_WIDTH = 80
_WIDEST_RECAP = 100


def write(subject: Report | Overview, form: str | None, out: TextIO) -> None:
    match form:
        case "line":
            from .line import status_line

            out.write(status_line(subject) + "\n")
        case "json":
            from .data import write_json

            write_json(subject, out)
        case "csv":
            from .data import write_csv

            write_csv(subject, out)
        case "markdown":
            from .recap.markdown import report_markdown

            out.write(report_markdown(_alone_if_one(subject)))
        case "summary":
            from .recap.layout import page_text
            from .recap.pages import report_page

            out.write(page_text(report_page(_alone_if_one(subject)), _width_of(out)))
        case _:
            from .text import write_text

            write_text(subject, out)


def write_comparison(comparison: "Comparison", form: str | None, out: TextIO) -> None:
    from . import data, text
    from .recap.markdown import comparison_markdown

    match form:
        case "markdown":
            out.write(comparison_markdown(comparison))
        case "json":
            data.write_comparison(comparison, out)
        case _:
            text.write_comparison(comparison, out)


def _alone_if_one(subject: Report | Overview) -> Report | Overview:
    if isinstance(subject, Overview) and len(subject.reports) == 1:
        return subject.reports[0]
    return subject


def _width_of(out: TextIO) -> int:
    """A terminal that has not been told its size has 0 columns."""
    columns = os.get_terminal_size(out.fileno()).columns if out.isatty() else 0
    return min(columns, _WIDEST_RECAP) or _USUAL_WIDTH
