"""The pictures of what things cost: what the cache served, a bill for each way of pruning, and one real call."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ...core.text import figures, words
from ...core.text.i18n import tr
from ...core.text.spans import Line, Span, fitted, left, right, spread, width_of
from ...widgets.drawing.lines import merged, stroke
from .pictures import WIDE, Canvas, blank, legend
from .simulation import SimulatedCall, tokens_of, usd_of

MEASURED_INPUT = 247_492
MEASURED_OUTPUT = 364
_MEASURED_REQUEST = 500  # tokens: under 2 KB, at about four bytes each
_TOKENS_A_SQUARE = 1_000
_SQUARES_A_ROW = 25

# Cheap tokens lie low, so that a bar's area shows what it cost, with colour or without.
_CACHED = Span("▂", "area")
_UNCACHED = Span("▆", "in")
_PRUNED = Span("▼", "warn")
_MOST_STEPS = 20
STEPS_AFTER = 3  # the one that a picture is about
# In columns
_FOR_TOKENS, _FOR_DOLLARS, _FOR_COUNT = 5, 7, 5


class Bill(NamedTuple):
    name: str
    calls: Sequence[SimulatedCall]


def cache_use(bills: Sequence[Bill], shown: int, around: int, longest: int, canvas: Canvas) -> list[Line]:
    """Of the last bill, the steps near step `around`, with `longest` tokens as the full width. Then all the bills."""
    calls, width = bills[-1].calls, canvas.width
    entries = [(_CACHED, tr("cached")), (_UNCACHED, tr("full price"))]
    if any(call.follows_pruning for call in calls):
        entries.append((_PRUNED, tr("pruned")))
    key, table = legend(entries, width), _bill_table(bills, shown, width)

    count = min(_MOST_STEPS, canvas.height - len(key) - len(table) - 1)
    if count <= 0:
        return table
    stop = around + 1 + min(STEPS_AFTER, count // 2)
    rows: list[Line] = []
    for number in range(max(0, stop - count), stop):
        rows.append(_step_line(number, calls[number], longest, width) if number < shown else [])
    return [*key, *rows, [], *table]


def _step_line(number: int, call: SimulatedCall, longest: int, width: int) -> Line:
    name = left(words.row("step", number), cell_len(words.row("step", 99)) + 1)
    start = [Span(name, "muted"), _PRUNED if call.follows_pruning else Span(" "), Span(" ")]
    end = [Span(right("$" + figures.decimal(call.usd, 3), _FOR_DOLLARS), "bold")]
    if width >= WIDE:
        end.insert(0, Span(right(figures.short(call.input), _FOR_TOKENS + 1), "in"))
    room = max(2, width - width_of(start + end) - 1)

    def cells(tokens: int) -> int:
        return max(1, round(room * tokens / longest)) if tokens else 0

    uncached = cells(call.uncached)
    cached = min(cells(call.cached or 0), room - uncached)
    bar = [Span(_CACHED.text * cached, _CACHED.role), Span(_UNCACHED.text * uncached, _UNCACHED.role)]
    return spread(start + bar, end, width)


def _bill_table(bills: Sequence[Bill], shown: int, width: int) -> list[Line]:
    """Tokens and dollars each have a bar, since the point is that they differ. The last bill is still being run up."""
    title = words.rows("step", len(bills[-1].calls))
    for_names = max(cell_len(name) for name in (title, *(bill.name for bill in bills)))
    for_bar = max(0, (width - for_names - _FOR_TOKENS - _FOR_DOLLARS - 3) // 2)
    most_tokens = max(tokens_of(bill.calls) for bill in bills)
    most_usd = max(usd_of(bill.calls) for bill in bills)

    titles = "  " + left(tr("tokens"), _FOR_TOKENS + for_bar + 2) + tr("cost")
    lines = [[Span(left(title, for_names), "title"), Span(titles, "muted")]]
    for bill in bills:
        is_latest = bill is bills[-1]
        calls = bill.calls[:shown] if is_latest else bill.calls
        tokens, usd = tokens_of(calls), usd_of(calls)
        line = [
            Span(left(bill.name, for_names), "bold" if is_latest else ""),
            Span(right(figures.short(tokens), _FOR_TOKENS + 1) + " ", "in bold"),
            Span(left(stroke(tokens / most_tokens, for_bar), for_bar), "in"),
            Span(right("$" + figures.decimal(usd, 2), _FOR_DOLLARS) + " ", "bold"),
            Span(stroke(usd / most_usd, for_bar), "ink"),
        ]
        lines.append(line)
    return [fitted(line, width) for line in lines]


def measured_call(canvas: Canvas) -> list[Line]:
    """The call's input as a field of squares, with the count so far at the end of each row."""
    squares = round(MEASURED_INPUT / _TOKENS_A_SQUARE)
    rows = squares // _SQUARES_A_ROW + 1
    room_for_each = (canvas.width - _FOR_COUNT) // _SQUARES_A_ROW
    is_large = room_for_each >= 4 and canvas.height > 2 * rows
    if is_large:
        shape, size = "██", 4
    elif room_for_each >= 2:
        shape, size = "■", 2
    else:
        shape, size = "▪", 1

    request, added = Span("◆", "bold"), Span(shape, "in")
    entries = [
        (request, tr("the request, about {count} tokens", count=_MEASURED_REQUEST)),
        (added, tr("{count} tokens added to it", count=figures.grouped(_TOKENS_A_SQUARE))),
    ]
    cells = [Span(cell.text.ljust(size), cell.role) for cell in (request, *[added] * squares)]
    field: list[Line] = []
    for start in range(0, len(cells), _SQUARES_A_ROW):
        so_far = min(MEASURED_INPUT, (start + _SQUARES_A_ROW) * _TOKENS_A_SQUARE)
        row = merged(cells[start : start + _SQUARES_A_ROW])
        field.append(spread(row, [Span(figures.brief(so_far), "muted")], size * _SQUARES_A_ROW + _FOR_COUNT))
        if is_large:
            field.append([])
    key = legend(entries, canvas.width)
    has_room_between = len(key) + len(field) < canvas.height
    return key + (blank() if has_room_between else []) + field
