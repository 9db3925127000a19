"""The table's columns of words: what each row did, and why it ended as it did."""

from collections.abc import Sequence

from ..core.analysis.summary import Summary
from ..core.model.fields import DISCARD, ERROR, FIELDS, KEEP, OTHER, RUNNING
from ..core.text import phrases
from ..core.text.i18n import tr
from .drawing.grid import Column, widest
from .drawing.lines import Span

_ROLES = {KEEP: "good", ERROR: "bad", OTHER: "warn", RUNNING: "in"}
_LEAST_FOR_STEPS, _LEAST_FOR_CYCLES, _LEAST_FOR_REASONS = 8, 14, 20


def words_column(summary: Summary, positions: Sequence[int], is_beside_reasons: bool) -> Column | None:
    trace = summary.trace
    if summary.rows_are_steps and (trace.tools or trace.agent):
        name = "tools"
    else:
        name = next((name for name in ("label", "reason", "tools") if trace.columns[name]), None)
    if name is None and not trace.other_status and not trace.last_step:
        return None
    is_subject = name == "label" and trace.commit and trace.turn
    title = FIELDS["commit" if is_subject else name].heading if name else ""
    cells = [_words(summary, position, is_beside_reasons) for position in positions]
    least = _LEAST_FOR_STEPS if summary.rows_are_steps else _LEAST_FOR_CYCLES
    return Column("words", title, cells, least, True, widest(text for text, _ in cells), name)


def _words(summary: Summary, position: int, is_beside_reasons: bool) -> Span:
    """The change that the row tried, else its tools; for an error, the reason."""
    trace = summary.trace
    code, label, reason = trace.status[position], trace.label[position], trace.reason[position]
    steps = phrases.rows("step", count) if (count := trace.steps[position]) else None
    if code == RUNNING:
        words = phrases.listed(tr("running"), steps, label)
    elif is_beside_reasons:
        words = label or ""
    elif code == DISCARD and label and trace.turn:  # or its commit would seem to stand
        words = tr("undone: {subject}", subject=label)
    elif code == ERROR and reason:
        words = reason
    elif summary.rows_are_steps:
        words = phrases.activity(trace, position) or label or reason or ""
    else:
        words = label or reason or phrases.activity(trace, position) or steps or ""
    if code == OTHER:
        words = trace.status_word(position) + (phrases.DOT + words if words else "")
    return words, _ROLES.get(code, "" if words == label else "muted")


def reasons_column(summary: Summary, positions: Sequence[int]) -> Column | None:
    """For cycles that have both a label and a reason of their own."""
    trace = summary.trace
    if not (trace.label and trace.reason) or summary.rows_are_steps or trace.turn:
        return None
    cells = [(trace.reason[at] or "", "bad" if trace.status[at] == ERROR else "muted") for at in positions]
    title, needed = FIELDS["reason"].heading, widest(text for text, _ in cells)
    return Column("reason", title, cells, widest([title], min(needed, _LEAST_FOR_REASONS)), True, needed, "reason")
