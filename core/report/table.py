"""The rows of the text report. Their counts are plain digits, so that they can be searched for."""

import time
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TextIO

from rich.cells import cell_len

from ..model.fields import INPUT_IS_FLOOR, KEEP_IS_GUESS, OUTPUT_IS_FLOOR
from ..text import figures, phrases
from ..text.i18n import tr
from ..text.phrases import at_least
from .model import Report
from .rows import BATCH
from .scope import DATED

_STATUS_WIDTH, _COMMIT_WIDTH = 7, 8


class _Column(NamedTuple):
    title: str
    width: int  # 0 if the title and the cells are padded already
    cells: Callable[[int, int], Sequence[Any]]


def left(cell: str, width: int) -> str:
    return cell + " " * (width - cell_len(cell))


def right(cell: str, width: int) -> str:
    return " " * (width - cell_len(cell)) + cell


def period_of(report: Report) -> tuple[float, float] | None:
    """When its first and its last row with a time ended."""
    times, rows = report.trace.time, report.summary.rows
    first = next((at for at in map(times.__getitem__, range(rows if times else 0)) if at), None)
    return (first, times.last_before(rows)) if first else None


def clock_of(report: Report) -> Callable[[float], str]:
    """Local time, with the date if the rows span a day or more."""
    first, last = period_of(report) or (0, 0)
    pattern = DATED if abs(last - first) >= figures.DAY else "%H:%M"
    return lambda moment: _minute(pattern, moment // 60)


@lru_cache(maxsize=64)
def _minute(pattern: str, minute: float) -> str:
    return time.strftime(pattern, time.localtime(minute * 60))


def write_rows(report: Report, out: TextIO) -> None:
    columns, trace = _columns(report), report.trace
    titles = [right(column.title, column.width) for column in columns]
    if trace.label or trace.reason or trace.tools or trace.agent:
        titles.append(tr("reason") if trace.reason and not trace.steps else tr("note"))
    out.write("  ".join(titles) + "\n")
    # One format for the whole line keeps a million rows quick.
    layout = "  ".join(f"%{column.width}s" for column in columns) + "%s\n"
    for start, stop in report.rows.spans():
        cells = [_known(column.cells(start, stop)) for column in columns]
        out.write("".join([layout % row for row in zip(*cells, _notes(report, start, stop), strict=True)]))


def _columns(report: Report) -> list[_Column]:
    summary, trace = report.summary, report.trace

    def exported(name: str, title: str, width: int) -> _Column:
        return _Column(title, max(width, cell_len(title)), partial(report.rows.column, name))

    columns = [
        exported("n", tr("step") if summary.rows_are_steps else tr("cycle"), max(5, len(str(summary.rows)))),
        _Column(left(tr("status"), _STATUS_WIDTH), 0, partial(_statuses, report)),
    ]
    if trace.time:
        clock = clock_of(report)
        columns.append(_Column(tr("time"), max(len(clock(0)), cell_len(tr("time"))), partial(_times, report, clock)))
    if trace.seconds:
        columns.append(_Column(tr("seconds"), 8, partial(_seconds, report)))
    if trace.steps:
        columns.append(exported("steps", tr("steps"), 5))
    if trace.input or trace.output or not (trace.score or trace.unsplit):
        columns.append(_Column(tr("input"), 9, partial(_counts, report, "input", INPUT_IS_FLOOR)))
        columns.append(_Column(tr("output"), 7, partial(_counts, report, "output", INPUT_IS_FLOOR | OUTPUT_IS_FLOOR)))
    if trace.unsplit:
        columns.append(_Column(tr("tokens"), 9, trace.unsplit.values))
    if summary.totals.usd is not None:
        written = figures.dollar_column(summary.dollars(0, min(summary.rows, BATCH)))
        columns.append(_Column(tr("cost"), 9, partial(_dollars, report, written)))
    if trace.score:
        columns.append(exported("score", tr("score"), 9))
    if trace.commit:
        columns.append(_Column(tr("commit"), _COMMIT_WIDTH, partial(_commits, report)))
    return columns


def _known(values: Sequence[Any]) -> Sequence[Any]:
    return [figures.UNKNOWN if value is None else value for value in values] if None in values else values


def _statuses(report: Report, start: int, stop: int) -> list[str]:
    words = report.rows.column("status", start, stop)
    cells = {word: left(phrases.status(word), _STATUS_WIDTH) for word in set(words)}
    return [cells[word] for word in words]


def _times(report: Report, clock: Callable[[float], str], start: int, stop: int) -> list[str | None]:
    return [None if at is None else clock(at) for at in report.trace.time.values(start, stop)]


def _seconds(report: Report, start: int, stop: int) -> list[Any]:
    seconds = report.rows.column("seconds", start, stop)
    # A difference of two times has more digits than mean anything.
    return [each and round(each, 1) for each in seconds] if report.trace.steps else seconds


def _counts(report: Report, name: str, short_if: int, start: int, stop: int) -> list[Any]:
    counts, flags = report.rows.column(name, start, stop), report.trace.flags[start:stop]
    if not any(flags):
        return counts
    return [
        None if count is None else at_least(str(count), bool(each & short_if))
        for count, each in zip(counts, flags, strict=True)
    ]


def _dollars(report: Report, written: Callable[[float], str], start: int, stop: int) -> list[str | None]:
    summary = report.summary
    if summary.totals.usd_is_estimate or summary.totals.usd_is_floor:
        return [phrases.row_usd(summary, position, written) for position in range(start, stop)]
    return [None if usd is None else written(usd) for usd in summary.dollars(start, stop)]


def _commits(report: Report, start: int, stop: int) -> list[str | None]:
    """A cell can also be a word, such as `baseline`."""
    return [commit and commit[:_COMMIT_WIDTH] for commit in report.rows.column("commit", start, stop)]


def _notes(report: Report, start: int, stop: int) -> list[str]:
    summary, trace = report.summary, report.trace
    parts: list[Sequence[str | None]] = [report.rows.column(name, start, stop) for name in ("reason", "label")]
    if summary.rows_are_steps:
        drop = "▼ " + tr("drop")
        parts.append([drop if dropped else None for dropped in summary.annotations.drops[start:stop]])
    if summary.steps:
        guess = tr("this keep is a guess")
        parts.append([guess if flags & KEEP_IS_GUESS else None for flags in trace.flags[start:stop]])
    if trace.tools or trace.agent:
        parts.append([phrases.activity(trace, position) for position in range(start, stop)])
    return ["  " + note if (note := phrases.listed(*each)) else "" for each in zip(*parts, strict=True)]
