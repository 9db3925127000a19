"""Reports for people. Counts are plain digits, so that they can be searched for."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

from rich.cells import cell_len

from ..analysis.compare import Comparison
from ..analysis.fold import Summary
from ..live.loop import Snapshot
from ..wording import phrases
from ..wording.figures import UNKNOWN, span
from ..wording.i18n import tr, trn
from ..wording.phrases import DOT, at_least
from .data import row_batches

LINE_WIDTH = 60
_LISTED_UNREAD = 20


def _digits(value: int | None, is_floor: bool = False) -> str:
    return UNKNOWN if value is None else at_least(str(value), is_floor)


def _pad(cell: str, width: int) -> str:
    """A negative width aligns left."""
    spaces = " " * (abs(width) - cell_len(cell))
    return cell + spaces if width < 0 else spaces + cell


def _write_rows(summary: Summary, out: TextIO) -> None:
    trace, steps = summary.trace, summary.rows_are_steps
    shown = {"n": (tr("step") if steps else tr("cycle"), max(5, len(str(summary.rows)))), "status": (tr("status"), -7)}
    if trace.seconds:
        shown["seconds"] = tr("seconds"), 8
    if trace.input or trace.output or not trace.score:
        shown |= {"input": (tr("input"), 9), "output": (tr("output"), 7)}
    if trace.score:
        shown["score"] = tr("score"), 9
    has_words = trace.label or trace.reason or trace.tools or trace.agent
    titles = [_pad(*each) for each in shown.values()] + [tr("reason") if trace.reason else tr("note")] * bool(has_words)
    out.write("  ".join(titles) + "\n")
    layout = "  ".join("%s" if field == "status" else f"%{width}s" for field, (_, width) in shown.items()) + "%s\n"
    start = 0
    for columns in row_batches(summary):
        statuses = {word: _pad(phrases.status(word), -7) for word in set(columns["status"])}
        columns["status"] = list(map(statuses.__getitem__, columns["status"]))
        cells = [_known(columns[field]) for field in shown]
        out.write("".join(map(layout.__mod__, zip(*cells, _notes(summary, columns, start), strict=True))))
        start += len(columns["n"])


def _known(values: list[Any]) -> list[Any]:
    return [UNKNOWN if value is None else value for value in values] if None in values else values


def _notes(summary: Summary, columns: dict[str, list[Any]], start: int) -> list[str]:
    parts: list[Sequence[str | None]] = [columns["reason"], columns["label"]]
    if summary.rows_are_steps:
        positions, drop = range(start, start + len(columns["n"])), "▼ " + tr("drop")
        parts.append(
            [drop if dropped else None for dropped in summary.annotations.drops[positions.start : positions.stop]]
        )
    if summary.trace.tools or summary.trace.agent:
        parts.append([phrases.activity(summary.trace, start + index) for index in range(len(columns["n"]))])
    return ["  " + note if (note := DOT.join(filter(None, each))) else "" for each in zip(*parts, strict=True)]


def _totals(summary: Summary) -> Iterator[str]:
    totals = summary.totals
    tokens = _digits(totals.tokens, totals.is_floor)
    if summary.has_verdicts:
        yield trn(
            "total: {count} cycle · {keeps} · {tokens} tokens",
            "total: {count} cycles · {keeps} · {tokens} tokens",
            totals.rows,
            keeps=phrases.keeps(totals.keeps, str(totals.keeps)),
            tokens=tokens,
        )
        if totals.keeps:
            yield tr("cost per keep: {tokens} tokens", tokens=_digits(totals.tokens_per_keep, totals.is_floor))
        else:
            yield tr("cost per keep: no keep yet")
        since = _digits(totals.tokens_since_keep, totals.dry_without_tokens > 0)
        dry = phrases.rows("cycle", totals.longest_dry_spell)
        yield tr("since the last keep: {tokens} tokens · longest dry spell: {rows}", tokens=since, rows=dry)
    else:
        yield tr("total: {rows} · {tokens} tokens", rows=phrases.rows(summary.trace.unit, totals.rows), tokens=tokens)
    if totals.rows_without_tokens and totals.tokens is not None:
        yield tr("without token counts: {rows}", rows=phrases.rows(summary.trace.unit, totals.rows_without_tokens))
    yield from filter(None, [phrases.best_score(summary), DOT.join(phrases.money(summary, roomy=True))])


def _growth(summary: Summary) -> Iterator[str]:
    if summary.growth.first:
        said = (phrases.multiple(summary), phrases.per_step(summary), *phrases.history(summary))
        yield tr("growth: {figures}", figures=DOT.join(filter(None, said)))
        outlook = (phrases.window_use(summary, roomy=True), phrases.forecast(summary))
        yield tr("window: {figures}", figures=DOT.join(filter(None, outlook)) or tr("unknown; give it with --window"))


def write_report(summary: Summary, out: TextIO) -> None:
    if summary.rows:
        _write_rows(summary, out)
    out.writelines(f"{line}\n" for line in (*_totals(summary), *_growth(summary)))
    unread = summary.trace.unread.listed()
    for each in islice(unread, _LISTED_UNREAD):
        out.write(tr("unread: {where}", where=phrases.unread(each)) + "\n")
    if len(unread) > _LISTED_UNREAD:
        out.write(tr("unread: {count} more, listed by --json", count=len(unread) - _LISTED_UNREAD) + "\n")
    prefix, alerts = tr("ALERT: "), summary.reported_alerts()
    out.writelines(f"{prefix}{phrases.message(summary, alert)}\n" for alert in alerts)
    if not summary.has_alerts:
        out.write(tr("no alert") + "\n")


def status_line(snapshot: Snapshot) -> str:
    worst, (rows, *figures) = snapshot.worst(), phrases.one_line(snapshot.summary)
    idle = f"{tr('idle')} {span(time.time() - (snapshot.last_row_at or 0))}" if snapshot.is_idle else None
    unread = phrases.unread_count(snapshot.unread) if snapshot.unread else None
    parts = [worst and phrases.label(worst), rows, *figures[:1], idle, unread, *figures[1:]]
    mark = "○ " if idle and not worst else phrases.symbol(worst) + " "
    return mark + phrases.joined(parts, LINE_WIDTH - len(mark))


def write_overview(loops: list[Snapshot], out: TextIO) -> None:
    width = max((cell_len(loop.name) for loop in loops), default=0)
    for loop in sorted(loops, key=lambda loop: loop.urgency, reverse=True):
        out.write(f"{_pad(loop.name, -width)}  {status_line(loop)}\n")
    out.write(DOT.join(phrases.grand_total([loop.summary for loop in loops])) + "\n")


def write_comparison(comparison: Comparison, out: TextIO) -> None:
    table = [("", *comparison.names, tr("change")), *(line[1:] for line in comparison.table())]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    widths[0] *= -1
    out.writelines("  ".join(map(_pad, line, widths)) + "\n" for line in table)
    if note := comparison.note():
        out.write(note + "\n")
