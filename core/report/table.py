"""The rows of the text report. Their counts are plain digits, so that they can be searched for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TextIO

from rich.cells import cell_len

from ..findings.growth import drops_in
from ..findings.totals import dollars, statuses, totals
from ..model.loop import Loop
from ..model.records import Cycle, Row, Step
from ..text import figures, words
from ..text.i18n import tr
from ..text.spans import listed
from . import phrases

_STATUS_WIDTH = 7
_COMMIT_WIDTH = 8
_GAP = "  "


class _TextColumn(NamedTuple):
    title: str
    width: int  # the least; 0 if the title and the cells are padded already
    cells: Iterable[object]  # one for each row; None where it is unknown


def padded(cell: str, width: int) -> str:
    """Unlike on screen, a cell that is too long is never cut."""
    return cell + " " * (width - cell_len(cell))


def _aligned_right(cell: str, width: int) -> str:
    return " " * (width - cell_len(cell)) + cell


def write_table(lines: Sequence[Sequence[str]], out: TextIO, text_columns: Sequence[int] = ()) -> None:
    """A small table, with each column as wide as its widest cell. Figures stand at the right."""
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [
            padded(cell, width) if index in text_columns else _aligned_right(cell, width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ]
        out.write(_GAP.join(cells).rstrip() + "\n")


def first_and_last_time(rows: Sequence[Row]) -> tuple[float, float] | None:
    first = next((row.time for row in rows if row.time), None)
    if first is None:
        return None
    return first, next(row.time for row in reversed(rows) if row.time)


def clock_of(loop: Loop) -> Callable[[float], str]:
    """Local time, with the date if the rows span a day or more."""
    first, last = first_and_last_time(loop.rows) or (0, 0)
    # Neighbouring rows are often of the same minute.
    written = lru_cache(maxsize=1)(figures.dated if abs(last - first) >= figures.DAY else figures.clock)
    return lambda moment: written(moment - moment % figures.MINUTE)


def write_rows(loop: Loop, out: TextIO) -> None:
    rows, columns = loop.rows, list(_columns(loop))
    widths = [column.width and max(column.width, cell_len(column.title)) for column in columns]
    titles = [_aligned_right(column.title, width) for column, width in zip(columns, widths, strict=True)]
    if any(row.reason for row in rows) and not _counts_steps(rows):
        titles.append(tr("reason"))
    elif any(_notes(loop)):
        titles.append(tr("note"))
    out.write(_GAP.join(titles) + "\n")

    layout = _GAP.join(f"{{:>{width}}}" for width in widths)
    for note, *cells in zip(_notes(loop), *(column.cells for column in columns), strict=True):
        line = layout.format(*[figures.UNKNOWN if cell is None else cell for cell in cells])
        out.write(f"{line}{_GAP}{note}\n" if note else line + "\n")


def _counts_steps(rows: Sequence[Row]) -> bool:
    return any(isinstance(row, Cycle) and row.step_count is not None for row in rows)


def _columns(loop: Loop) -> Iterator[_TextColumn]:
    """Those for which some row has a value."""
    rows, usage = loop.rows, totals(loop).usage
    has_steps, has_scores = _counts_steps(rows), any(row.score is not None for row in rows)
    status_cells = {status: padded(words.status(status), _STATUS_WIDTH) for status in set(statuses(loop))}

    unit = tr("step") if loop.unit == "step" else tr("cycle")
    yield _TextColumn(unit, max(5, len(str(len(rows)))), map(loop.number, range(len(rows))))
    yield _TextColumn(padded(tr("status"), _STATUS_WIDTH), 0, (status_cells[row.status] for row in rows))
    if first_and_last_time(rows):
        clock = clock_of(loop)
        yield _TextColumn(tr("time"), len(clock(0)), (clock(row.time) if row.time else None for row in rows))
    if any(row.seconds is not None for row in rows):
        yield _TextColumn(tr("seconds"), 8, (_seconds(row, is_rounded=has_steps) for row in rows))
    if has_steps:
        yield _TextColumn(tr("steps"), 5, (cycle.step_count for cycle in loop.cycles))
    if usage.input is not None or usage.output is not None or not (has_scores or usage.unsplit is not None):
        yield _TextColumn(tr("input"), 9, (_count(row.usage.input, row.usage.input_is_floor) for row in rows))
        yield _TextColumn(tr("output"), 7, (_count(row.usage.output, _output_is_short(row)) for row in rows))
    if usage.unsplit is not None:
        yield _TextColumn(tr("tokens"), 9, (row.usage.unsplit for row in rows))
    if usage.usd is not None:
        yield _TextColumn(tr("cost"), 9, _costs(loop))
    if has_scores:
        yield _TextColumn(tr("score"), 9, (_number(row.score) for row in rows))
    if any(row.commit for row in rows):
        # A cell can also be a word, such as `baseline`.
        yield _TextColumn(tr("commit"), _COMMIT_WIDTH, (row.commit and row.commit[:_COMMIT_WIDTH] for row in rows))


def _number(value: float | None) -> str | None:
    """With all the digits that the trace gave."""
    if value is None:
        return None
    without_binary_noise = float(f"{value:.14g}") if isinstance(value, float) else value
    return figures.localized(str(without_binary_noise))


def _seconds(row: Row, is_rounded: bool) -> str | None:
    """A difference of two times has more digits than mean anything."""
    if is_rounded and row.seconds is not None:
        return _number(round(row.seconds, 1))
    return _number(row.seconds)


def _count(tokens: int | None, is_floor: bool) -> int | str | None:
    if tokens is not None and is_floor:
        return f"≥{tokens}"
    return tokens


def _output_is_short(row: Row) -> bool:
    return row.usage.is_floor or (isinstance(row, Step) and row.is_short)


def _costs(loop: Loop) -> Iterator[str | None]:
    costs = dollars(loop)
    written = figures.dollar_column(costs)
    for row, usd in zip(loop.rows, costs, strict=True):
        if usd is None:
            yield None
        else:
            yield phrases.row_usd(row, written) or written(usd)


def _notes(loop: Loop) -> Iterator[str]:
    drops = set(drops_in(loop.steps, range(len(loop.steps)))) if loop.unit == "step" else set[int]()
    for position, row in enumerate(loop.rows):
        parts = [row.reason, row.title]
        if position in drops:
            parts.append("▼ " + tr("drop"))
        if isinstance(row, Cycle):
            parts += _of_commits(row)
        if _has_activity(row):
            parts.append(phrases.activity(row))
        yield listed(*parts)


def _has_activity(row: Row) -> bool:
    """A cycle's steps may have made thousands of calls, which are too many to name."""
    if isinstance(row, Step):
        return bool(row.calls or row.agent or row.is_compacted)
    return bool(row.calls or row.agent) and not (isinstance(row, Cycle) and row.steps)


def _of_commits(cycle: Cycle) -> list[str]:
    parts: list[str] = []
    if cycle.commits and cycle.standing_commits > 1:
        parts.append(tr("{count} commits", count=cycle.standing_commits))
    if cycle.keep_is_guess:
        parts.append(tr("this keep is a guess"))
    return parts
