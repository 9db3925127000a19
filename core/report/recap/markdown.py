"""The recap and the comparison in GitHub's Markdown, for a pull request."""

import re
from collections.abc import Iterable, Sequence

from ...findings.compare import Comparison
from ...live.snapshot import Snapshot
from ...text.i18n import later, tr
from ...text.spans import QUOTED, Line, Span, join, phrase
from ..model import Overview, Report
from .charts import MermaidChart, chart_of, comparison_chart, nights_chart
from .layout import RecapPage, Section, more
from .pages import loops_page, price_notes, report_page
from .story import quoted

_MOST_CHARTS = 8  # a pull request's text has a limit
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$|#@]")
_BACKTICKS = re.compile("`+")
_BOLD_ROLES = ("bold", "good", "warn", "bad")


def report_markdown(subject: Report | Overview) -> str:
    if isinstance(subject, Overview):
        return _loops_markdown(subject.snapshots, subject.notes)
    chart = nights_chart(subject.history) if subject.history else chart_of(subject.snapshot)
    return _page(report_page(subject, is_dated=True), chart)


def _loops_markdown(snapshots: Sequence[Snapshot], notes: Iterable[str]) -> str:
    page = loops_page(snapshots, notes, is_dated=True)
    blocks = _opening(page)
    for index, (section, snapshot) in enumerate(zip(page.sections, snapshots, strict=False)):
        blocks += _section(section)
        if index < _MOST_CHARTS:
            blocks += _chart(chart_of(snapshot))
    if page.left_out:
        blocks.append(_inline(page.left_out(len(page.sections))))
    return _document([*blocks, _notes(page.notes)])


def comparison_markdown(comparison: Comparison) -> str:
    a, b = map(quoted, comparison.names)
    header = [Line(), [a], [b], [Span(tr("change"))]]
    rows = [
        [[Span(cell)] for cell in (line.title, line.before, line.after, line.change)] for line in comparison.table()
    ]
    blocks = [
        "## " + _inline(phrase(later("{a} against {b}"), a=a, b=b)),
        _table(header, rows, is_figure=[False, True, True, True]),
        _inline([Span(comparison.note() or "")]),
        *_chart(comparison_chart(comparison)),
        _notes(price_notes([side.loop for side in comparison], comparison.a.settings)),
    ]
    return _document(blocks)


def _page(page: RecapPage, chart: MermaidChart | None) -> str:
    sections = [block for section in page.sections for block in _section(section)]
    return _document([*_opening(page), *_chart(chart), *sections, _notes(page.notes)])


def _document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _opening(page: RecapPage) -> list[str]:
    first, *rest = page.title
    return ["## " + _inline(first), _inline(join(rest)), _inline(join(page.lead, " "))]


def _notes(notes: Sequence[Line]) -> str:
    return f"<sub>{_inline(join(notes, ' '))}</sub>" if notes else ""


def _section(section: Section) -> list[str]:
    blocks = ["### " + _inline([section.heading])]
    if section.columns:
        blocks.append(_section_as_a_table(section))
    else:
        blocks.append("\n".join("- " + _inline(join(item.parts)) for item in section.items))
    if section.total > len(section.items):
        blocks.append(_inline(more(section.total - len(section.items))))
    return blocks


def _section_as_a_table(section: Section) -> str:
    """Without the columns that are empty."""
    titles = [*(column.title for column in section.columns), section.text_title]
    rows = [[*([cell] for cell in item.cells), join(item.parts)] for item in section.items]
    used = [index for index in range(len(titles)) if any(_inline(row[index]) for row in rows)]
    return _table(
        header=[[Span(titles[index])] for index in used],
        rows=[[row[index] for index in used] for row in rows],
        is_figure=[index < len(section.columns) for index in used],
    )


def _table(header: Sequence[Line], rows: Iterable[Sequence[Line]], is_figure: Sequence[bool]) -> str:
    lines = [[_inline(cell, in_table=True) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["--:" if each else ":--" for each in is_figure])
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def _chart(chart: MermaidChart | None) -> list[str]:
    return [f"```mermaid\n{chart.source}\n```", _inline(chart.legend)] if chart else []


def _inline(line: Line, in_table: bool = False) -> str:
    return "".join(_span(span, in_table) for span in line)


def _span(span: Span, in_table: bool) -> str:
    if QUOTED in span.role.split():
        code = _code(span.text)
        return code.replace("|", r"\|") if in_table else code
    escaped = _MARKUP.sub(r"\\\g<0>", span.text)
    return f"**{escaped}**" if escaped and span.role in _BOLD_ROLES else escaped


def _code(text: str) -> str:
    """Backslashes would not stop GitHub from making mentions, links and emoji of a trace's text. A code span does."""
    text = " ".join(text.split())
    if not text:
        return ""
    fence = "`" * (1 + max(map(len, _BACKTICKS.findall(text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
