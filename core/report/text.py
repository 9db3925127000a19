"""Reports for people."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, TextIO

from rich.cells import cell_len

from ..wording import figures, i18n, phrases
from ..wording.i18n import tr, trn
from ..wording.phrases import DOT, at_least
from .line import status_line
from .model import Overview, Report
from .table import clock_of, left, right, write_rows

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

_LISTED_UNREAD = 20
_PATIENCE_FOR_COUNTING = 0.2  # seconds


def _digits(count: int) -> str:
    """Portuguese totals are as the course's script prints them, with no grouping."""
    return str(count) if i18n.language() == "pt" else figures.grouped(count)


def _tokens(count: int | None, is_floor: bool) -> str:
    return figures.UNKNOWN if count is None else at_least(_digits(count), is_floor)


def _totals(report: Report) -> Iterator[str]:
    summary, totals, unit = report.summary, report.totals, report.trace.unit
    rows, keeps, is_floor = totals["rows"], totals["keeps"], totals["tokens_are_floor"]
    tokens = _tokens(totals["tokens"], is_floor)
    if summary.has_verdicts:
        values = {"count": _digits(rows), "keeps": phrases.keeps(keeps, _digits(keeps)), "tokens": tokens}
        yield trn(
            "total: {count} cycle · {keeps} · {tokens} tokens",
            "total: {count} cycles · {keeps} · {tokens} tokens",
            rows,
            **values,
        )
        if keeps:
            yield tr("cost per keep: {tokens} tokens", tokens=_tokens(totals["tokens_per_keep"], is_floor))
        else:
            yield tr("cost per keep: no keep yet")
        yield tr(
            "since the last keep: {tokens} tokens · longest stretch with no keep: {rows}",
            tokens=_tokens(totals["tokens_since_keep"], summary.totals.dry_without_tokens > 0),
            rows=phrases.rows(unit, totals["longest_dry_spell"]),
        )
    else:
        yield tr("total: {rows} · {tokens} tokens", rows=phrases.rows(unit, rows, _digits(rows)), tokens=tokens)
    if totals["rows_without_tokens"] and totals["tokens"] is not None:
        yield tr("without token counts: {rows}", rows=phrases.rows(unit, totals["rows_without_tokens"]))
    yield from filter(None, [DOT.join(phrases.money(summary, roomy=True)), phrases.best_score(summary)])


def _growth(report: Report) -> Iterator[str]:
    steps = report.of_steps
    if steps and steps.growth.first:
        said = (phrases.multiple(steps), phrases.per_step(steps), *phrases.history(steps))
        if any(said):
            yield tr("growth: {figures}", figures=DOT.join(filter(None, said)))
        outlook = (phrases.window_use(steps), phrases.forecast(steps))
        yield tr("window: {figures}", figures=DOT.join(filter(None, outlook)) or tr("unknown; give it with --window"))


def _scope(report: Report) -> Iterator[str]:
    """What was counted, and how the rows were made."""
    if report.since:
        counted = tr("counted since {time}", time=time.strftime("%Y-%m-%d %H:%M", time.localtime(report.since)))
        earlier = report.earlier_sessions(_PATIENCE_FOR_COUNTING)
        if earlier:
            left_out = trn("{count} earlier session left out", "{count} earlier sessions left out", earlier)
            counted += DOT + left_out + " (--since all)"
        elif earlier is None and report.snapshot.range:
            counted += DOT + tr("any earlier sessions are left out") + " (--since all)"
        yield counted
    yield from report.snapshot.notes


def _unread(report: Report) -> Iterator[str]:
    unread = report.trace.unread.listed()
    for each in islice(unread, _LISTED_UNREAD):
        yield tr("unread: {where}", where=phrases.unread(each))
    if len(unread) > _LISTED_UNREAD:
        yield tr("unread: {count} more, listed by --json", count=len(unread) - _LISTED_UNREAD)


def _alerts(report: Report) -> Iterator[str]:
    prefix, clock = tr("ALERT: "), clock_of(report)
    for alert in report.alerts():
        at = report.alert_time(alert)
        yield prefix + phrases.message(report.summary, alert) + (f" ({clock(at)})" if at else "")
    if not report.summary.has_alerts:
        yield tr("no alert")


def write_text(subject: Report | Overview, out: TextIO) -> None:
    if isinstance(subject, Report):
        _write_report(subject, out)
    else:
        _write_overview(subject, out)


def _write_report(report: Report, out: TextIO) -> None:
    if report.summary.rows:
        write_rows(report, out)
    for part in (_totals, _growth, _scope, _unread, _alerts):
        out.writelines(f"{line}\n" for line in part(report))


def _write_overview(overview: Overview, out: TextIO) -> None:
    width = max((cell_len(report.name) for report in overview.reports), default=0)
    for report in overview.reports:
        line = status_line(report)
        # The line tells of active alerts only, yet a past one also sets the exit code.
        if not report.snapshot.worst() and (past := next(report.alerts(), None)):
            line += DOT + tr("earlier: {alert}", alert=phrases.label(past))
        out.write(f"{left(report.name, width)}  {line}\n")
    out.write(DOT.join(phrases.grand_total([report.summary for report in overview.reports])) + "\n")


def write_comparison(comparison: "Comparison", out: TextIO) -> None:
    table = [("", *comparison.names, tr("change")), *(line[1:] for line in comparison.table())]
    first_width, *widths = (max(map(cell_len, column)) for column in zip(*table, strict=True))
    for title, *cells in table:
        out.write("  ".join([left(title, first_width), *map(right, cells, widths)]) + "\n")
    if note := comparison.note():
        out.write(note + "\n")
