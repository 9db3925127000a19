"""The forms that a report is printed in. Each loads only its own code, since start-up is most of `--line`'s time."""

from typing import TYPE_CHECKING, TextIO

from .model import Overview, Report

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

FORMS = ("summary", "markdown", "json", "csv", "line")  # each is a flag; with none, the form is text


def write(subject: Report | Overview, form: str | None, out: TextIO) -> None:
    if form == "line":
        from . import line

        out.write((line.status_line(subject) if isinstance(subject, Report) else line.overview_line(subject)) + "\n")
    elif form in ("json", "csv"):
        from . import data

        (data.write_json if form == "json" else data.write_csv)(subject, out)
    elif form:
        out.write(_recap(subject, as_markdown=form == "markdown"))
    else:
        from . import text

        text.write_text(subject, out)


def write_comparison(comparison: "Comparison", form: str | None, out: TextIO) -> None:
    from . import data, text

    if form == "markdown":
        from .markdown import comparison_markdown

        out.write(comparison_markdown(comparison))
    else:
        (data.write_comparison if form else text.write_comparison)(comparison, out)


def _recap(subject: Report | Overview, as_markdown: bool) -> str:
    from . import markdown, recap

    if isinstance(subject, Report):
        one = subject.name, subject.recap
        return markdown.recap_markdown(*one) if as_markdown else recap.page_text(recap.recap_page(*one))
    loops = [(report.name, report.recap) for report in subject.reports]
    return markdown.loops_markdown(loops) if as_markdown else recap.page_text(recap.loops_page(loops))
