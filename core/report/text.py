"""Reports for people, as plain text."""

from collections.abc import Iterable, Iterator
from typing import TextIO

from rich.cells import cell_len

from ..findings.compare import Comparison
from ..findings.growth import growth
from ..findings.history import History, Night
from ..findings.quota import latest_readings
from ..findings.scores import luck, score
from ..findings.states import is_over, status
from ..findings.totals import has_verdicts, totals
from ..model.loop import Loop
from ..text import figures, i18n, words
from ..text.i18n import tr, trn
from ..text.spans import listed, text_of
from . import agent_phrases, phrases
from .line import grand_total, line_among_others
from .model import Overview, Report
from .recap.cycle import cycle_lines, session_lines
from .recap.nights import change_sentences
from .table import clock_of, first_and_last_time, padded, write_rows, write_table

_LISTED_UNREAD = 20
_CYCLE_PAGE_WIDTH = 80


def write_text(subject: Report | Overview, out: TextIO) -> None:
    if isinstance(subject, Overview):
        _write_overview(subject, out)
        return
    if subject.history:
        _write_nights(subject.history, out)
    else:
        _write_loop(subject, out)
    for part in (_state, _scope, _unread, _alerts):
        _write_lines(part(subject), out)


def _write_lines(lines: Iterable[str | None], out: TextIO) -> None:
    out.writelines(f"{line}\n" for line in lines if line)


def _write_loop(report: Report, out: TextIO) -> None:
    loop = report.loop
    if loop.rows:
        write_rows(loop, out)
    if found := report.cycle_among_others():
        page = cycle_lines(*found, _CYCLE_PAGE_WIDTH) + session_lines(loop.cycles[0], _CYCLE_PAGE_WIDTH)
        out.writelines(text_of(line).rstrip() + "\n" for line in ([], *page, []))
    _write_lines(_totals(loop), out)
    _write_lines(_money_and_score(loop), out)
    _write_lines(_growth(report), out)


def _digits(count: int) -> str:
    """Portuguese totals are as the course's script prints them, with no grouping."""
    return str(count) if i18n.language() == "pt" else figures.grouped(count)


def _tokens(count: int | None, is_floor: bool) -> str:
    return figures.UNKNOWN if count is None else figures.at_least(_digits(count), is_floor)


def _rows(loop: Loop, count: int) -> str:
    return words.rows(loop.unit, count, _digits(count))


def _totals(loop: Loop) -> Iterator[str]:
    total = totals(loop)
    tokens = _tokens(total.tokens, total.usage.is_floor)
    if has_verdicts(loop):
        yield trn(
            "total: {count} cycle · {keeps} · {tokens} tokens",
            "total: {count} cycles · {keeps} · {tokens} tokens",
            total.rows,
            count=_digits(total.rows),
            # Not `words.keeps`: in Portuguese this line is the course script's, which has no plurals.
            keeps=trn("{count} keep", "{count} keeps", total.keeps, count=_digits(total.keeps)),
            tokens=tokens,
        )
        if total.keeps:
            yield tr("cost per keep: {tokens} tokens", tokens=_tokens(total.tokens_per_keep, total.usage.is_floor))
        else:
            yield tr("cost per keep: no keep yet")
        yield tr(
            "since the last keep: {tokens} tokens · longest stretch with no keep: {rows}",
            tokens=_tokens(total.tokens_since_keep, total.since_keep.is_floor),
            rows=_rows(loop, total.longest_without_keep),
        )
    else:
        yield tr("total: {rows} · {tokens} tokens", rows=_rows(loop, total.rows), tokens=tokens)
    if total.rows_without_tokens and total.tokens is not None:
        yield tr("without token counts: {rows}", rows=_rows(loop, total.rows_without_tokens))


def _money_and_score(loop: Loop) -> Iterator[str]:
    total = totals(loop)
    yield listed(
        phrases.total_dollars(total.usage, roomy=True),
        phrases.dollars_per_keep(loop),
        phrases.since_keep(loop) if total.usd_since_keep else None,
        phrases.cached(loop),
        phrases.unpriced(loop),
    )
    found, chance = score(loop), luck(loop)
    if found and found.best is not None:
        yield listed(
            phrases.best_score(loop),
            tr("began at {score}", score=figures.score(found.first)) if found.gain else None,
            tr("the gain could be luck") if chance and chance.could_be_luck else None,
        )


def _growth(report: Report) -> Iterator[str]:
    loop, settings = report.loop, report.settings
    if not growth(loop).first:
        return
    if loop.unit == "cycle" and is_over(loop):
        return  # the last cycle's context is gone with it
    grown = listed(phrases.multiple(loop), phrases.per_step(loop), *phrases.history(loop))
    if loop.unit == "step" and grown:
        yield tr("growth: {figures}", figures=grown)
    outlook = listed(phrases.window_use(loop, settings), phrases.forecast(loop, settings))
    yield tr("context: {figures}", figures=outlook or tr("its window is unknown; give it with --window"))


def _state(report: Report) -> Iterator[str]:
    snapshot = report.snapshot
    if found := status(report.loop):
        why = found.turn.retry_reason if found.is_open else found.turn.reason
        yield tr("state: {state}", state=listed(agent_phrases.state(snapshot), agent_phrases.doing(snapshot), why))
    for reading in latest_readings(report.loop):
        used = figures.percent(reading.used)
        if reading.minutes:
            length = figures.span(reading.minutes * figures.MINUTE)
            used = tr("{percent} of the {length} limit", percent=used, length=length)
        yield tr("quota: {figures}", figures=listed(used, words.resets(reading.resets, snapshot.now)))


def _scope(report: Report) -> Iterator[str | None]:
    times = first_and_last_time(report.loop.rows)
    if report.since is None and times:
        yield tr("last row: {time}", time=figures.dated(times[1]))  # the table's times may have no date
    yield from report.scope_notes()
    yield phrases.mine(report.loop)


def _unread(report: Report) -> Iterator[str]:
    unread = phrases.unread_in_order(report.loop)
    for each in unread[:_LISTED_UNREAD]:
        yield tr("unreadable: {where}", where=phrases.unread(each))
    if len(unread) > _LISTED_UNREAD:
        yield tr("unreadable: {count} more, listed by --json", count=len(unread) - _LISTED_UNREAD)


def _alerts(report: Report) -> Iterator[str]:
    prefix, clock = tr("ALERT: "), clock_of(report.loop)
    for alert in report.alerts():
        tells_its_time = alert.kind == "stuck"
        at = tr("at {time}", time=clock(alert.time)) if alert.time and not tells_its_time else None
        yield prefix + listed(alert.message(report.loop), at)
    if not report.has_alerts:
        yield tr("no alert")


# Night against night


def _write_nights(history: History, out: TextIO) -> None:
    if not history.nights:
        out.write(tr("There are no nights, as no row has a time.") + "\n")
        return
    columns = {
        tr("night"): [str(night.n) for night in history.nights],
        tr("from"): [f"{figures.weekday(night.started)} {figures.dated(night.started)}" for night in history.nights],
        tr("to"): [figures.clock(night.ended) for night in history.nights],
        **_figures_of(history.nights),
        tr("model"): [night.model for night in history.nights],
        tr("prompt"): [night.prompt for night in history.nights],
    }
    known = {title: cells for title, cells in columns.items() if any(cells)}
    lines = [[cell or figures.UNKNOWN for cell in line] for line in zip(*known.values(), strict=True)]
    text_columns = [index for index, title in enumerate(known) if title in (tr("from"), tr("model"), tr("prompt"))]
    write_table([list(known), *lines], out, text_columns)
    loop = history.loop
    money = listed(
        phrases.total_dollars(totals(loop).usage, roomy=True), phrases.dollars_per_keep(loop), phrases.unpriced(loop)
    )
    _write_lines([next(_totals(loop)), money], out)
    _write_lines(map(text_of, change_sentences(history)), out)


def _figures_of(nights: Iterable[Night]) -> dict[str, list[str | None]]:
    def cells(night: Night) -> dict[str, str | None]:
        usage = night.usage
        return {
            tr("cycles"): str(night.cycles),
            tr("keeps"): None if night.keeps is None else str(night.keeps),
            tr("errors"): str(night.errors),
            tr("input"): None if usage.input is None else figures.at_least(str(usage.input), usage.input_is_floor),
            tr("output"): None if usage.output is None else figures.at_least(str(usage.output), usage.is_floor),
            tr("cost"): None if usage.usd is None else phrases.dollars(usage, usage.usd),
            tr("per keep"): None if night.usd_per_keep is None else phrases.dollars(usage, night.usd_per_keep),
        }

    lines = list(map(cells, nights))
    return {title: [line[title] for line in lines] for title in lines[0]}


# Several loops


def _write_overview(overview: Overview, out: TextIO) -> None:
    width = max((cell_len(report.name) for report in overview.reports), default=0)
    for report in overview.reports:
        line = line_among_others(report)
        # The line tells of active alerts only, yet a past one also sets the exit code.
        if not report.snapshot.worst and (past := next(report.alerts(), None)):
            line = listed(line, tr("earlier: {alert}", alert=past.label))
        out.write(f"{padded(report.name, width)}  {line}\n")
    total = listed(*grand_total(overview), phrases.no_price_for(overview.unpriced_models))
    _write_lines([total, *overview.scope_notes()], out)


def write_comparison(comparison: Comparison, out: TextIO) -> None:
    lines = [(line.title, line.before, line.after, line.change) for line in comparison.table()]
    write_table([("", *comparison.names, tr("change")), *lines], out, text_columns=[0])
    _write_lines([comparison.note()], out)
