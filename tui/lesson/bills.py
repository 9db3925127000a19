"""The pictures of what things cost: what the cache served, a bill for each way of pruning, and one real call."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ...core.text.figures import brief, grouped, short
from ...core.text.i18n import tr
from ...widgets.drawing.lines import Line, Span, bar, fitted, left, merged, right, spread
from .pictures import WIDE, Canvas, blank, flowed, legend_entry, step_name
from .simulation import Step, tokens_of, usd_of

MEASURED_INPUT, MEASURED_OUTPUT = 247_492, 364
_MEASURED_REQUEST = 500  # tokens: under 2 KB, at about four bytes each
_TOKENS_A_SQUARE, _SQUARES_A_ROW = 1_000, 25

# Cheap tokens lie low, so that a bar's area shows what it cost, with colour or without.
_CACHED, _UNCACHED, _PRUNED = ("▂", "good"), ("▆", "warn"), ("▼", "out")
_MOST_STEPS = 20


class Bill(NamedTuple):
    name: str
    steps: Sequence[Step]
    role: str


def _dollars(usd: float) -> str:
    return f"${usd:.2f}"


def cache_use(bills: Sequence[Bill], shown: int, around: int, longest: int, canvas: Canvas) -> list[Line]:
    """Of the last bill, the steps near step `around`, with `longest` tokens as the full width. Then all the bills."""
    steps, width = bills[-1].steps, canvas.width
    entries = [legend_entry(_CACHED, tr("cached")), legend_entry(_UNCACHED, tr("full price"))]
    if any(step.follows_pruning for step in steps):
        entries.append(legend_entry(_PRUNED, tr("pruned")))
    legend, table = flowed(entries, width), _bill_table(bills, shown, width)
    count = max(0, min(_MOST_STEPS, canvas.height - len(legend) - len(table) - 1))
    stop = around + 1 + min(3, count // 2)
    numbers = range(max(0, stop - count), stop)
    rows = [_step_line(number, steps[number], longest, width) if number < shown else [] for number in numbers]
    return [*legend, *rows, *blank(), *table] if rows else table


def _step_line(number: int, step: Step, longest: int, width: int) -> Line:
    name = left(step_name(number), cell_len(step_name(99)))
    figures: Line = [(right(short(step.input), 7), "muted")] if width >= WIDE else []
    figures.append((right(f"${step.usd:.3f}" if width >= WIDE else _dollars(step.usd), 8 if figures else 5), "bold"))
    room = max(2, width - cell_len(name) - (4 if width >= WIDE else 3) - sum(len(text) for text, _ in figures))
    cached, uncached = (max(size > 0, round(room * size / longest)) for size in (step.cached or 0, step.uncached))
    mark: Span = _PRUNED if step.follows_pruning else (" ", "")
    shades = [(_CACHED[0] * min(cached, room - uncached), _CACHED[1]), (_UNCACHED[0] * uncached, _UNCACHED[1])]
    return spread([(name + " ", "muted"), mark, (" " if width >= WIDE else "", ""), *shades], figures, width)


def _bill_table(bills: Sequence[Bill], shown: int, width: int) -> list[Line]:
    """The last bill is still being run up."""
    title = tr("first {count} steps", count=len(bills[-1].steps))
    names = max(cell_len(name) for name in (title, *(bill.name for bill in bills))) + 1
    columns = [max(7, cell_len(word) + 1) for word in (tr("tokens"), tr("cost"))]
    room, most = max(0, width - names - sum(columns)), max(usd_of(bill.steps) for bill in bills)
    titles = right(tr("tokens"), columns[0]) + right(tr("cost"), columns[1])
    lines = [spread([(title + " ", "title")], [(titles, "muted")], width)]
    for bill in bills:
        steps = bill.steps[:shown] if bill is bills[-1] else bill.steps
        line: Line = [
            (left(bill.name, names), "bold" if bill is bills[-1] else ""),
            (bar(usd_of(steps) / most, room) if room else "", bill.role),
            (right(short(tokens_of(steps)), columns[0]), ""),
            (right(_dollars(usd_of(steps)), columns[1]), f"{bill.role} bold"),
        ]
        lines.append(fitted(line, width))
    return lines


def measured_call(canvas: Canvas) -> list[Line]:
    """The call's input as a field of squares, with the count so far at the end of each row."""
    squares = round(MEASURED_INPUT / _TOKENS_A_SQUARE)
    is_large = canvas.width >= 4 * _SQUARES_A_ROW + 5 and canvas.height > 2 * (squares // _SQUARES_A_ROW + 1)
    square, size = ("██", 4) if is_large else ("■", 2) if canvas.width >= 2 * _SQUARES_A_ROW + 5 else ("▪", 1)
    request, added = ("◆", "good bold"), (square, "in")
    entries = [
        legend_entry(request, tr("the request, about {count} tokens", count=_MEASURED_REQUEST)),
        legend_entry(added, tr("{count} tokens added to it", count=grouped(_TOKENS_A_SQUARE))),
    ]
    cells = [(shape.ljust(size), role) for shape, role in (request, *[added] * squares)]
    field: list[Line] = []
    for start in range(0, len(cells), _SQUARES_A_ROW):
        so_far = min(MEASURED_INPUT, (start + _SQUARES_A_ROW) * _TOKENS_A_SQUARE)
        row = merged(cells[start : start + _SQUARES_A_ROW])
        field += [spread(row, [(brief(so_far), "muted")], size * _SQUARES_A_ROW + 5), *blank(is_large)]
    legend = flowed(entries, canvas.width)
    return [*legend, *blank(len(legend) + len(field) < canvas.height), *field]
