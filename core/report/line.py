"""One line for a status bar. It holds no label, subject or reason."""

import time

from ..wording import figures, phrases
from ..wording.i18n import tr, trn
from ..wording.phrases import at_least
from .model import Overview, Report

LINE_WIDTH = 60


def status_line(report: Report) -> str:
    snapshot = report.snapshot
    worst, (rows, *rest) = snapshot.worst(), phrases.one_line(snapshot.summary)
    idle = f"{tr('idle')} {figures.span(time.time() - (snapshot.last_row_at or 0))}" if snapshot.is_idle else None
    unread = phrases.unread_count(snapshot.unread) if snapshot.unread else None
    parts = [worst and phrases.label(worst), rows, *rest[:1], idle, unread, *rest[1:]]
    mark = "○ " if idle and not worst else phrases.symbol(worst) + " "
    return mark + phrases.joined(parts, LINE_WIDTH - len(mark))


def grand_total(overview: Overview) -> list[str]:
    totals = overview.totals
    tokens = at_least(figures.short(totals["tokens"]), totals["tokens_are_floor"])
    return [
        trn("{count} loop", "{count} loops", len(overview.reports)),
        tr("{count} tokens", count=tokens),
        phrases.keeps(totals["keeps"]),
    ]


def overview_line(overview: Overview) -> str:
    return "● " + phrases.joined(grand_total(overview), LINE_WIDTH - 2)
