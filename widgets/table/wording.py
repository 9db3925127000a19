"""The table's columns of words: what each row did, and why it ended as it did."""

from collections.abc import Container, Sequence

from ...core.findings.circles import is_repeated, is_repeating
from ...core.model.fields import FIELDS
from ...core.model.loop import Loop
from ...core.model.records import DISCARD, ERROR, KEEP, RUNNING, Cycle, Holds, Row
from ...core.report import phrases
from ...core.text import words
from ...core.text.i18n import tr
from ...core.text.spans import Span, listed
from ..drawing.grid import Column, widest

# Columns, at the least
_FOR_STEPS = 8
_FOR_CYCLES = 14
_FOR_REASONS = 20


def words_column(
    loop: Loop, positions: Sequence[int], fields: Container[str], is_beside_reasons: bool
) -> Column | None:
    """What each row tried. `fields` are the names of those that the loop has."""
    if loop.unit == "step" and ("tools" in fields or "agent" in fields):
        name = "tools"
    else:
        name = next((name for name in ("label", "reason", "tools") if name in fields), None)
    cells = [_words(loop, position, is_beside_reasons) for position in positions]
    if name is None and not any(cell.text for cell in cells):
        return None
    title = FIELDS[name].heading if name else ""
    if name in ("label", "reason") and loop.unit == "cycle" and loop.cycles[0].turn:
        title = tr("result")
    least = _FOR_STEPS if loop.unit == "step" else _FOR_CYCLES
    tails = [_more_commits(loop.rows[position]) for position in positions]
    needed = widest(cell.text + tail for cell, tail in zip(cells, tails, strict=True))
    return Column("words", title, cells, least, is_text=True, grows_to=needed, sort=name, tails=tails)


def reasons_column(loop: Loop, positions: Sequence[int], fields: Container[str]) -> Column | None:
    """For a trace whose cycles have both a label and a reason of their own."""
    if "label" not in fields or "reason" not in fields or loop.unit == "step" or loop.cycles[0].turn:
        return None
    rows = [loop.rows[position] for position in positions]
    cells = [Span(row.reason or "", "bad" if row.status == ERROR else "muted") for row in rows]
    title = FIELDS["reason"].heading
    needed = widest(cell.text for cell in cells)
    least = widest([title], at_least=min(needed, _FOR_REASONS))
    return Column("reason", title, cells, least, is_text=True, grows_to=needed, sort="reason")


def _words(loop: Loop, position: int, is_beside_reasons: bool) -> Span:
    row = loop.rows[position]
    title = row.title
    if row.status == RUNNING:
        if loop.unit == "cycle" and is_repeating(loop, position):
            return Span(listed(tr("repeating"), title), "warn bold")
        return Span(listed(tr("running"), title), "bold")
    if row.status == ERROR:
        # What was tried comes first. Why it failed is in the alert too.
        tried = row.label or (phrases.activity(row) if loop.unit == "step" else None)
        return Span(listed(tried, None if is_beside_reasons else row.reason), "bad")

    if is_beside_reasons:
        text = title or ""
    elif loop.unit == "step":
        text = phrases.activity(row) or title or row.reason or ""
    elif isinstance(row, Cycle) and row.status == DISCARD and row.commits and not row.label:
        text = _why_not_kept(row)
    else:
        text = title or row.reason or phrases.activity(row) or ""

    if row.status not in words.STATUS_WORDS:
        return Span(listed(row.status, text), "warn")
    if row.status == KEEP:
        return Span(text, "good")
    if is_repeated(row):
        return Span(text, "warn")
    return Span(text, "" if text == title or loop.unit == "step" else "muted")


def _why_not_kept(cycle: Cycle) -> str:
    """A bare subject would read as a commit that stands."""
    if any(commit.holds is Holds.WORK for commit in cycle.commits):
        return tr("undone: {subject}", subject=cycle.title)
    return cycle.reason or ""


def _more_commits(row: Row) -> str:
    if not isinstance(row, Cycle) or row.status != KEEP:
        return ""
    more = (FIELDS["commits"].value(row) or 0) - 1
    return f" +{more}" if more > 0 else ""
