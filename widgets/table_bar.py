"""The table's bar: how much of a limit each row takes, be that the ceiling or the window."""

from collections.abc import Sequence

from ..core.analysis.contexts import context_size
from ..core.analysis.measures import DOLLARS
from ..core.analysis.summary import Summary
from ..core.text import figures
from ..core.text.i18n import tr
from .drawing.grid import Column
from .drawing.lines import Span, bar

_LEAST, _LONGEST, _FIGURE = 12, 36, 5  # columns


def bar_column(summary: Summary, positions: Sequence[int], width: int = _LEAST) -> Column | None:
    """It grows only where there are no words to take the room."""
    trace = summary.trace
    if in_dollars := DOLLARS.ceiling(summary.settings, trace.unit):
        title, sort = tr("ceiling"), "usd"
        shares = [(summary.dollars(at, at + 1)[0] or 0) / in_dollars for at in positions]
    elif summary.ceiling:
        title, sort = tr("ceiling"), "tokens"
        shares = [trace.tokens(at, at + 1)[0] / summary.ceiling for at in positions]
    elif summary.window:
        title, sort = (tr("context"), "input") if summary.rows_are_steps else (tr("peak context"), "peak_input")
        shares = [_share_of_window(summary, at) for at in positions]
    else:
        return None
    grows_to = 0 if trace.label or trace.reason or trace.tools else _LONGEST
    return Column("bar", title, [_cell(share, width) for share in shares], width, True, grows_to, sort)


def _cell(share: float, width: int) -> Span:
    role = "bad" if share >= 1 else "warn" if share > 0.8 else "in"
    return f"{figures.percent(min(share, 9.99)):>4} {bar(share, width - _FIGURE, '┈')}" if share else "", role


def _share_of_window(summary: Summary, position: int) -> float:
    """Of a step's context, or of the largest in a cycle."""
    trace, steps = summary.trace, summary.of_steps
    if summary.rows_are_steps:
        step, size = position, context_size(trace, position)
    else:
        step, size = trace.last_step[position], trace.peak_input[position]
    if step is None or not size:
        return 0
    window = steps.annotations.window(steps.trace.model[step], steps.trace.provider[step])
    return size / window.tokens if window else 0
