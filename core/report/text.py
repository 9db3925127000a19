"""Reports for people."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, TextIO

from rich.cells import cell_len

from ..text import agent_phrases, figures, i18n, phrases
from ..text.i18n import tr, trn
from ..text.phrases import DOT, at_least, listed
from .line import grand_total, status_line
from .model import Overview, Report
from .scope import dated, scope_notes
from .table import clock_of, left, period_of, right, write_rows

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

_LISTED_UNREAD = 20
_LOOP_LINE_WIDTH = 100


def _digits(count: int) -> str:
    """Portuguese totals are as the course's script prints them, with no grouping."""
    return str(count) if i18n.language() == "pt" else figures.grouped(count)


def _tokens(count: int | None, is_floor: bool) -> str:
    return figures.UNKNOWN if count is None else at_least(_digits(count), is_floor)


def _totals(report: Report) -> Iterator[str]:
    summary, totals = report.summary, report.summary.totals
    tokens = _tokens(totals.tokens, totals.is_floor)
    if summary.has_verdicts:
        yield trn(
            "total: {count} cycle · {keeps} · {tokens} tokens",
            "total: {count} cycles · {keeps} · {tokens} tokens",
            totals.rows,
            count=_digits(totals.rows),
            # Not `phrases.keeps`: in Portuguese this line is the course script's, which has no plurals.
            keeps=trn("{count} keep", "{count} keeps", totals.keeps, count=_digits(totals.keeps)),
            tokens=tokens,
        )
        if totals.keeps:
            yield tr("cost per keep: {tokens} tokens", tokens=_tokens(totals.tokens_per_keep, totals.is_floor))
        else:
            yield tr("cost per keep: no keep yet")
        yield tr(
            "since the last keep: {tokens} tokens · longest stretch with no keep: {rows}",
            tokens=_tokens(totals.tokens_since_keep, totals.since_keep.is_floor),
            rows=_rows(report, totals.longest_without_keep),
        )
    else:
        yield tr("total: {rows} · {tokens} tokens", rows=_rows(report, totals.rows), tokens=tokens)
    if totals.rows_without_tokens and totals.tokens is not None:
        yield tr("without token counts: {rows}", rows=_rows(report, totals.rows_without_tokens))


def _rows(report: Report, count: int) -> str:
    return phrases.rows(report.trace.unit, count, _digits(count))


def _money_and_score(report: Report) -> Iterator[str]:
    summary = report.summary
    since_keep = phrases.since_keep(summary) if summary.totals.usd_since_keep else None
    money = (phrases.total_dollars(summary.totals, roomy=True), phrases.dollars_per_keep(summary), since_keep)
    yield listed(*money, phrases.cached(summary), phrases.unpriced(summary))
    if (score := summary.score) and (best := phrases.best_score(summary)):
        yield listed(best, tr("began at {score}", score=figures.score(score.first)) if score.gain else None)


def _growth(report: Report) -> Iterator[str]:
    summary = report.summary
    if summary.growth.first:
        rise = listed(phrases.per_step(summary), *phrases.history(summary))
        if summary.steps and rise:
            yield tr("growth in the newest conversation: {figures}", figures=rise)
        elif not summary.steps and (growth := listed(phrases.multiple(summary), rise)):
            yield tr("growth: {figures}", figures=growth)
        outlook = listed(phrases.window_use(summary), phrases.forecast(summary))
        yield tr("window: {figures}", figures=outlook or tr("unknown; give it with --window"))


def _state(report: Report) -> Iterator[str]:
    snapshot, status = report.snapshot, report.summary.status
    if status:
        why = status.turn.retry_reason if status.is_open else status.turn.reason
        yield tr("state: {state}", state=listed(agent_phrases.state(snapshot), agent_phrases.doing(snapshot), why))
    for reading in report.summary.quota:
        used = figures.percent(reading.used)
        if reading.minutes:
            used = tr("{percent} of the {length} limit", percent=used, length=figures.span(60 * reading.minutes))
        reset = agent_phrases.resets(reading.resets, snapshot.now)
        yield tr("quota: {figures}", figures=listed(used, reset))


def _scope(report: Report) -> Iterator[str]:
    """The table's times may have no date."""
    if report.since is None and (period := period_of(report)):
        yield tr("last row: {time}", time=dated(period[1]))
    yield from scope_notes(report)


def _unread(report: Report) -> Iterator[str]:
    unread = report.trace.unread.listed()
    for each in islice(unread, _LISTED_UNREAD):
        yield tr("unread: {where}", where=phrases.unread(each))
    if len(unread) > _LISTED_UNREAD:
        yield tr("unread: {count} more, listed by --json", count=len(unread) - _LISTED_UNREAD)


def _alerts(report: Report) -> Iterator[str]:
    prefix, clock = tr("ALERT: "), clock_of(report)
    for alert in report.alerts():
        at = tr("at {time}", time=clock(alert.time)) if alert.time else None
        yield prefix + listed(phrases.message(report.summary, alert), at)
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
    for part in (_totals, _money_and_score, _growth, _state, _scope, _unread, _alerts):
        out.writelines(f"{line}\n" for line in part(report) if line)


def _write_overview(overview: Overview, out: TextIO) -> None:
    width = max((cell_len(report.name) for report in overview.reports), default=0)
    for report in overview.reports:
        line = status_line(report, _LOOP_LINE_WIDTH)
        # The line tells of active alerts only, yet a past one also sets the exit code.
        if not report.snapshot.worst() and (past := next(report.alerts(), None)):
            line += DOT + tr("earlier: {alert}", alert=phrases.label(past))
        out.write(f"{left(report.name, width)}  {line}\n")
    models = overview.unpriced_models
    unpriced = tr("no price for {models}", models=", ".join(models)) if models else None
    out.writelines(f"{line}\n" for line in (listed(*grand_total(overview), unpriced), *scope_notes(overview)))


def write_comparison(comparison: "Comparison", out: TextIO) -> None:
    table = [("", *comparison.names, tr("change")), *(tuple(cells) for _, *cells in comparison.table())]
    first_width, *widths = (max(map(cell_len, column)) for column in zip(*table, strict=True))
    for title, *cells in table:
        out.write("  ".join([left(title, first_width), *map(right, cells, widths)]) + "\n")
    if note := comparison.note():
        out.write(note + "\n")
