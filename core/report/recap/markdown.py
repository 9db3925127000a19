"""The recap and the comparison in GitHub's Markdown, for a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ...analysis.recap.facts import Recap, recap_of
from ...live.snapshot import Snapshot
from ...text.i18n import later, tr
from .amounts import quoted
from .charts import Chart, chart_of, comparison_chart
from .layout import Page, Phrase, Section, Span, joined, more, phrase
from .pages import loops_page, price_notes, recap_page

if TYPE_CHECKING:
    from ...analysis.compare import Comparison

_MOST_CHARTS = 8  # a pull request's text has a limit
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$|#@]")
_BACKTICKS = re.compile("`+")


def recap_markdown(snapshot: Snapshot, notes: Iterable[str] | None = None) -> str:
    page = recap_page(snapshot, notes, is_dated=True)
    chart = chart_of(recap_of(snapshot.summary))
    sections = [block for section in page.sections for block in _section(section)]
    return _document([*_opening(page), *_chart(chart), *sections, *_notes(page.notes)])


def loops_markdown(snapshots: Sequence[Snapshot], notes: Iterable[str] = ()) -> str:
    if len(snapshots) == 1:
        return recap_markdown(snapshots[0], (*notes, *snapshots[0].notes))
    page = loops_page(snapshots, notes, is_dated=True)
    blocks = _opening(page)
    for index, (section, snapshot) in enumerate(zip(page.sections, snapshots, strict=False)):
        blocks += _section(section)
        blocks += _chart(chart_of(Recap(snapshot.summary))) if index < _MOST_CHARTS else []
    rest = page.left_out(len(page.sections)) if page.left_out else []
    return _document([*blocks, _inline(rest), *_notes(page.notes)])


def comparison_markdown(comparison: "Comparison") -> str:
    a, b = map(quoted, comparison.names)
    header = [[], [a], [b], [Span(tr("change"))]]
    rows = [[[Span(cell)] for cell in cells] for _, *cells in comparison.table()]
    note, prices = comparison.note(), price_notes([comparison.a, comparison.b])
    blocks = [
        "## " + _inline(phrase(later("{a} against {b}"), a=a, b=b)),
        _table(header, rows, is_figure=[False, True, True, True]),
        _inline([Span(note)]) if note else "",
        *_chart(comparison_chart(comparison)),
        *_notes(prices),
    ]
    return _document(blocks)


def _document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _opening(page: Page) -> list[str]:
    first, *rest = page.title
    return ["## " + _inline(first), _inline(joined(rest)), _inline(joined(page.lead, " "))]


def _notes(notes: Sequence[Phrase]) -> list[str]:
    return [f"<sub>{_inline(joined(notes, ' '))}</sub>"] if notes else []


def _section(section: Section) -> list[str]:
    texts = [joined(filter(None, item.parts)) for item in section.items]
    hidden = section.total - len(section.items)
    if section.columns:
        columns = [[[cell] for cell in cells] for cells in zip(*(item.cells for item in section.items), strict=True)]
        titles = [*(column.title for column in section.columns), section.text_title]
        used = [pair for pair in zip(titles, [*columns, texts], strict=True) if any(map(_inline, pair[1]))]
        rows = zip(*(cells for _, cells in used), strict=True)
        body = _table([[Span(title)] for title, _ in used], rows, [cells is not texts for _, cells in used])
    else:
        body = "\n".join("- " + _inline(text) for text in texts)
    return ["### " + _inline([section.heading]), body, _inline(more(hidden)) if hidden > 0 else ""]


def _table(header: Sequence[Phrase], rows: Iterable[Sequence[Phrase]], is_figure: Sequence[bool]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    head, *body = (line(_inline(cell, in_table=True) for cell in row) for row in (header, *rows))
    return "\n".join([head, line("--:" if each else ":--" for each in is_figure), *body])


def _chart(chart: Chart | None) -> list[str]:
    return [f"```mermaid\n{chart.mermaid}\n```", _inline(chart.legend)] if chart else []


def _inline(spans: Phrase, in_table: bool = False) -> str:
    return "".join(_pieces(spans, in_table))


def _pieces(spans: Phrase, in_table: bool) -> Iterator[str]:
    for span in spans:
        if span.is_quoted:
            yield _code(span.text).replace("|", r"\|") if in_table else _code(span.text)
        else:
            escaped = _MARKUP.sub(r"\\\g<0>", span.text)
            yield f"**{escaped}**" if span.tone in ("strong", "good", "warning", "bad") else escaped


def _code(text: str) -> str:
    """Backslashes would not stop GitHub from making mentions, links and emoji of a trace's text. A code span does."""
    text = " ".join(text.split())
    fence = "`" * (1 + max(map(len, _BACKTICKS.findall(text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""
